-- Returns the time, whether more timers are waiting, and the games due in each kind of queue.
-- A lease puts a game off for a while: if the worker that claimed it dies, it comes due again.
--
-- The keys come in threes: a partition's timers, bots and exhibitions.

local lease, limits = ARGV[1], { unpack(ARGV, 3) }
local clock = redis.call('TIME')
local now = string.format('%.0f', clock[1] * 1000000 + clock[2])
local more, claimed = 0, { {}, {}, {} }

-- This write changes nothing, but a full Redis refuses it. Then only expiry can succeed, so the
-- timers are gone through slowly, and the bots' turns are left until there is room.
local refusal = redis.pcall('ZADD', KEYS[1], 'XX', 0, '')
local full = type(refusal) == 'table' and string.find(refusal.err or '', 'OOM')
if full then lease, limits = ARGV[2], { 1, 0, 0 } end

for i, queue in ipairs(KEYS) do
  local kind = (i - 1) % 3 + 1
  local due = redis.call('ZRANGEBYSCORE', queue, '-inf', now, 'LIMIT', 0, limits[kind])
  for rank, game_id in ipairs(due) do
    table.insert(claimed[kind], game_id)
    -- Games must still expire from a full Redis, so those ahead of them need their leases. It
    -- allows this write, which removes nothing, and never refuses a script that has written.
    redis.call('ZREM', queue, '')
    redis.call('ZADD', queue, string.format('%.0f', now + lease), game_id)
    if kind == 1 and not full and rank == tonumber(limits[kind]) then more = 1 end
  end
end
return { now, more, claimed[1], claimed[2], claimed[3] }
