-- Notes, in each partition that has a game with a clock, that a move could be stored now. Returns
-- each partition's outages, or nil for a partition whose last outage ended at its `known_ends`.
--
-- `keys` holds five keys of each partition in turn. A worker that is not `serving`, for lack of
-- replicas, notes nothing. Other scripts still run then, and may record the outage as over. So the
-- worker's first note afterwards says that the outage has `just_ended`.
--
-- keys: failures *keys
-- args: serving just_ended *known_ends

local NOTE_AFTER = 250000 -- Further workers add no further writes.

-- This write changes nothing, but a Redis that would refuse a move refuses it.
local writable = type(redis.pcall('ZADD', keys[2], 'XX', 0, '')) ~= 'table'
local now, found = time_now(), {}

for i, known_end in ipairs(known_ends) do
  local uptime, clocked, timers, changes, counter = unpack(keys, 5 * i - 4, 5 * i)
  local noted, last_end = nil, known_end
  if writable and serving == '1' then
    noted, last_end = end_outage(uptime, changes, counter, now, just_ended == '1')
    local entry = redis.call('ZRANGEBYLEX', clocked, '-', '+', 'LIMIT', 0, 1)[1]
    if not entry then
      if noted then redis.call('UNLINK', uptime) end
    elseif not redis.call('ZSCORE', timers, string.sub(entry, 17)) then
      redis.call('ZREM', clocked, entry) -- Release 0.2 has deleted the game.
    end
    if entry and now - (noted or 0) >= NOTE_AFTER then
      redis.call('HSET', uptime, 'note', digits(now) .. last_end)
    end
  end
  found[i] = outages_unless(known_end, last_end, uptime)
end
if serving ~= '1' then write_nothing(failures, keys[5]) end
return found
