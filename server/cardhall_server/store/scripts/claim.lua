-- Returns the time, whether leases were taken, and for each queue the games that are due.
-- A lease puts a game off for a while: if the worker that claimed it dies, it comes due again.

local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]
local reply = { string.format('%.0f', now), 1 }

for i, queue in ipairs(KEYS) do
  local due = redis.call('ZRANGEBYSCORE', queue, '-inf', reply[1], 'LIMIT', 0, ARGV[i + 1])
  for _, game_id in ipairs(due) do
    -- A full Redis refuses the lease, but must still let games expire.
    if redis.pcall('ZADD', queue, string.format('%.0f', now + ARGV[1]), game_id) ~= 0 then
      reply[2] = 0
    end
  end
  reply[#reply + 1] = due
end
return reply
