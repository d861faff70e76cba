-- The one way in which a game changes. Returns the game's times followed by its presence, or nil if
-- the worker's picture of the game or of the request was out of date. If the script is run again,
-- it finds its own commit and gives the same times.
--
-- Scripts do not roll back. So every check comes before the first write, and the first write
-- is one that a full Redis refuses, unless the change is to be stored even then.
--
-- A head is a format and a tag. `created` is 0 for a new game. The `stamps` are members of the
-- presence that get the commit's time. `other_keys`, if given, are another game's state and a hash,
-- and the receipt is then stored in that hash instead of this game's receipts.
--
-- A plain move needs none of the `options`, which are names and values in turn:
--
--   deadline_at    the new deadline, which is moved if need be to lie between
--                  `deadline_least` and `deadline_most` from now
--   on_the_clock   a timer is set for the deadline
--   counts_time    the partition must watch for outages
--   known_end      the end of the last outage with which the game has been credited
--   old_presence   the presence that the change depends on
--   actor          the occupancy that made the change, whose `away_time` starts anew
--   old_receipt    the receipt that this request's receipt replaces
--   other_head     what the other game's state must begin with
--   lease          for how long the `queued` queues leave the game to this worker
--   expires        when the game expires, in place of `keep_for` from now
--   finished       the game is over, and so has no presence
--   even_if_full   the change is stored in a full Redis too
--
-- keys: state events receipts counter changes timers leavers uptime clocked
-- keys: *other_keys *queued *unqueued *indexed *unindexed
-- args: game_id version old_head head sealed_table sealed_event request receipt created keep_for
-- args: *leavings *rewrites *stamps *options

local given = {}
for i = 1, #options, 2 do given[options[i]] = options[i + 1] end

local function times_at(now)
  local deadline = tonumber(given.deadline_at or 0)
  if given.deadline_least then deadline = math.max(deadline, now + given.deadline_least) end
  if given.deadline_most and (deadline == 0 or now + given.deadline_most < deadline) then
    deadline = now + given.deadline_most
  end
  if created == '0' then created = now end
  local expires = tonumber(given.expires or now + keep_for)
  local due = given.on_the_clock and math.min(deadline, expires) or expires
  return string.format('%016.0f%016.0f%016.0f%016.0f', created, now, deadline, expires), due
end

if is_damaged(state, events, receipts) then return DAMAGED end
local own_receipts, presence = receipts, redis.call('HGET', receipts, PRESENCE) or ''
if redis.call('GETRANGE', state, 0, #head - 1) ~= old_head then
  local event = redis.call('LINDEX', events, version - 1) or ''
  if string.sub(event, 1, #head) ~= head then return false end
  write_nothing(receipts, counter)
  return times_at(tonumber(string.sub(event, #head + 1, #head + 16))) .. presence
end
if (given.old_presence or presence) ~= presence then return false end
if other_keys[1] then
  local other_head = redis.call('GETRANGE', other_keys[1], 0, #head - 1)
  if other_head ~= (given.other_head or '') then return false end
  receipts = other_keys[2]
end
if request ~= '' and redis.call('HGET', receipts, request) ~= (given.old_receipt or false) then
  return false
end
if redis.call('LLEN', events) ~= version - 1 then return DAMAGED end

local now = time_now()
if given.even_if_full then write_even_if_full(receipts) end
local noted, last_end = end_outage(uptime, changes, counter, now)
if (given.known_end or last_end) ~= last_end then return false end

local times, due = times_at(now)
local count = next_number(counter, now)

local new_event = head .. string.sub(times, 17, 32) .. sealed_event
local new_state = head .. times .. sealed_table

redis.call('RPUSH', events, new_event)
rewrite_events(events, rewrites)
redis.call('SET', state, new_state)
if request ~= '' then redis.call('HSET', receipts, request, receipt) end

redis.call('SET', counter, count)
redis.call('ZADD', changes, count, game_id)

for _, queue in ipairs(unqueued) do redis.call('ZREM', queue, game_id) end
redis.call('ZADD', timers, digits(due), game_id)
for _, queue in ipairs(queued) do
  redis.call('ZADD', queue, digits(math.min(due, now + given.lease)), game_id)
end

local entry = string.sub(times, 1, 16) .. game_id
move_entry(entry, indexed, unindexed, leavers, leavings)
if given.counts_time and not noted then -- The partition was idle, or release 0.2 made the game.
  redis.call('ZADD', clocked, 0, entry)
  redis.call('HSET', uptime, 'note', digits(now) .. last_end)
end

if given.actor and string.find(presence, '"' .. given.actor .. ':', 1, true) then
  -- The seat's last stream may have ended already. `hold.lua` stamps this time when it is told so.
  redis.call('HSET', own_receipts, acted(given.actor), digits(now))
elseif given.actor then
  stamps[#stamps + 1] = acted(given.actor)
end
if given.finished then
  end_presence(own_receipts, tonumber(version) <= 512)
elseif stamps[1] then
  presence = write_presence(state, own_receipts, head, presence, stamped(presence, stamps, now), now)
end

redis.call('SPUBLISH', state, old_head .. ' ' .. #new_event .. ' ' .. new_event .. new_state)
return times .. presence
