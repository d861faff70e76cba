-- The one way in which a game changes. Returns its times, or nil if the worker's picture of
-- the game or of the request was out of date. Run again, it finds its commit and answers alike.
--
-- Scripts do not roll back. So every check comes before the first write, and the first write
-- is one that a full Redis refuses.

local state, events, receipts, counter, changes, timers, bots, exhibitions = unpack(KEYS, 1, 8)
local old_head, head, sealed_table, sealed_event, request, old_receipt, receipt, terms = unpack(ARGV)
-- The small arguments travel as one, because a worker pays for each argument that it packs.
local game_id, version, created, deadline, move_time, keep_for, lease, owed, bot_queue, unlisted =
  string.match(terms, '^' .. string.rep('(%S+) ', 9) .. '(%S+)$')

local function digits(microseconds) return string.format('%016.0f', microseconds) end

local function times_at(now)
  created = created == '0' and now or tonumber(created)
  deadline = move_time == '0' and tonumber(deadline) or now + move_time
  return digits(created) .. digits(now) .. digits(deadline) .. digits(now + keep_for)
end

if redis.call('GETRANGE', state, 0, #head - 1) ~= old_head then
  local event = redis.call('LINDEX', events, version - 1) or ''
  if string.sub(event, 1, #head) ~= head then return false end
  -- WAIT needs a write on this connection. After the first, a full Redis allows the second.
  redis.call('HDEL', receipts, '')
  redis.call('SET', counter, redis.call('GET', counter) or 0)
  return times_at(tonumber(string.sub(event, #head + 1, #head + 16)))
end
if request ~= '' and (redis.call('HGET', receipts, request) or '') ~= old_receipt then return false end
if redis.call('LLEN', events) ~= version - 1 then return redis.error_reply('DAMAGED log') end

local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]
local times, expires = times_at(now), now + keep_for
-- The counter keeps up with the clock, so a failover cannot hand out a number a second time.
local count = digits(math.max(now, (redis.call('GET', counter) or 0) + 1))

local new_event = head .. digits(now) .. sealed_event
local new_state = head .. times .. sealed_table

redis.call('RPUSH', events, new_event)
redis.call('SET', state, new_state)
if request ~= '' then redis.call('HSET', receipts, request, receipt) end

redis.call('SET', counter, count)
redis.call('ZADD', changes, count, game_id)

local due = deadline > 0 and math.min(deadline, expires) or expires
if owed == '1' then due = math.min(due, now + lease) end
redis.call('ZADD', timers, digits(due), game_id)
for name, queue in pairs({ bots = bots, exhibitions = exhibitions }) do
  if name == bot_queue then
    redis.call('ZADD', queue, digits(now + lease), game_id)
  else
    redis.call('ZREM', queue, game_id)
  end
end

-- Any further keys are indexes: first those that the game leaves, then those that it enters.
for i = 9, #KEYS do
  if i - 8 <= tonumber(unlisted) then
    redis.call('ZREM', KEYS[i], digits(created) .. game_id)
  else
    redis.call('ZADD', KEYS[i], 0, digits(created) .. game_id)
  end
end

redis.call('SPUBLISH', state, old_head .. ' ' .. #new_event .. ' ' .. new_event .. new_state)
return times
