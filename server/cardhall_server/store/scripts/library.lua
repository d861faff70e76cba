-- Every script begins with these definitions. Times are microseconds since 1970, by Redis's clock.

local DAMAGED = 'DAMAGED'
local QUEUED = 'queued' -- A migration's record, once every stored game has entered its queue.
local PRESENCE = 'presence' -- The field of a game's receipts that `presence.py` describes.

local function digits(time) return string.format('%016.0f', time) end

local function time_now()
  local clock = redis.call('TIME')
  return clock[1] * 1000000 + clock[2]
end

-- The tag of the commit that made a version, or '' if the log does not reach that far.
local function tag_at(events, version)
  return string.sub(redis.call('LINDEX', events, version - 1) or '', 3, 18)
end

local function is_not(type, key)
  local found = redis.call('TYPE', key).ok
  return found ~= type and found ~= 'none'
end

local function is_damaged(state, events, receipts)
  return is_not('string', state) or is_not('list', events) or is_not('hash', receipts)
end

-- A full Redis allows this write, which removes nothing, and then the rest of the script.
local function write_even_if_full(hash) redis.call('HDEL', hash, '') end

-- WAIT covers only its own connection's writes. A script that has nothing to write calls this
-- function, so that a following WAIT covers what the script has read.
local function write_nothing(receipts, counter)
  write_even_if_full(receipts)
  redis.call('SET', counter, redis.call('GET', counter) or 0)
end

-- The number for a change. Numbers keep up with the clock, so that the same number is not handed
-- out twice after a failover.
local function next_number(counter, now)
  return digits(math.max(now, (redis.call('GET', counter) or 0) + 1))
end

-- While a partition has a game with a clock, workers note twice a second that they could store a
-- move there. A longer gap than this between two notes is an outage.
local LONGEST_GAP = 2000000
local OUTAGES_KEPT = 1024

-- Records the outage, if any, that has lasted until now. Returns the time of the partition's last
-- note, or nil if it has none, and the end of its last outage. With `just_ended`, an outage that
-- no note has followed lasts until now, however short the gap.
local function end_outage(uptime, changes, counter, now, just_ended)
  local note = redis.call('HGET', uptime, 'note')
  if not note then return nil, '0000000000000000' end
  local noted, last_end = tonumber(string.sub(note, 1, 16)), string.sub(note, 17)
  local went_on = just_ended and digits(noted) == last_end
  if now - noted <= LONGEST_GAP and not went_on then return noted, last_end end

  -- Release 0.2 notes nothing, so a change in the gap shows that one of its workers was serving.
  if redis.call('ZRANGEBYSCORE', changes, digits(noted + LONGEST_GAP), '+inf', 'LIMIT', 0, 1)[1] then
    noted = tonumber(redis.call('GET', counter))
    if now - noted <= LONGEST_GAP then return noted, last_end end
  end
  local outages = redis.call('HGET', uptime, 'outages') or ''
  if digits(noted) == last_end then -- No worker has noted anything since, so that outage went on.
    outages = string.sub(outages, 1, -17) .. digits(now)
  else
    outages = string.sub(outages .. digits(noted) .. digits(now), -32 * OUTAGES_KEPT)
  end
  local reply = redis.pcall('HSET', uptime, 'note', digits(now) .. digits(now), 'outages', outages)
  if type(reply) == 'table' then return noted, last_end end -- Redis is full, so it is not over.
  return now, digits(now)
end

-- A partition's outages, or nil if the worker already knows the last of them.
local function outages_unless(known_end, last_end, uptime)
  return known_end ~= last_end and (redis.call('HGET', uptime, 'outages') or '')
end

-- A partition's first few changes after a number, each as { number, game id, 1 if it is gone }.
-- A deleted game can be created again, and is then in both sets.
local function changes_after(changes, deleted, after, count)
  local found = {}
  for _, set in ipairs({ changes, deleted }) do
    for _, id in ipairs(redis.call('ZRANGEBYSCORE', set, '(' .. after, '+inf', 'LIMIT', 0, count)) do
      local gone = set == deleted and not redis.call('ZSCORE', changes, id)
      found[#found + 1] = { tonumber(redis.call('ZSCORE', set, id)), id, gone and 1 or 0 }
    end
  end
  table.sort(found, function(a, b) return a[1] < b[1] end)
  return { unpack(found, 1, math.min(#found, tonumber(count))) }
end

-- The number of a game's last change or of its deletion, or 0 if it is forgotten.
local function last_change(changes, deleted, id)
  return tonumber(redis.call('ZSCORE', changes, id) or redis.call('ZSCORE', deleted, id) or 0)
end

local function starting_with(set, prefix, count)
  return redis.call('ZRANGEBYLEX', set, '[' .. prefix, '(' .. prefix .. '~', 'LIMIT', 0, count)
end

-- Moves a game's entry between indexes. `leavers` lists each player who gave up a seat under two
-- entries, so that it can be searched by player and by game.
local function move_entry(entry, indexed, unindexed, leavers, leavings)
  for _, index in ipairs(unindexed) do redis.call('ZREM', index, entry) end
  for _, index in ipairs(indexed) do redis.call('ZADD', index, 0, entry) end
  for _, leaving in ipairs(leavings) do
    local digest = string.sub(leaving, 2)
    local by_player, by_game = 'p' .. digest .. entry, 'g' .. entry .. digest
    if string.sub(leaving, 1, 1) == '+' then
      redis.call('ZADD', leavers, 0, by_player, 0, by_game)
    else
      redis.call('ZREM', leavers, by_player, by_game)
    end
  end
end

-- A rewrite is a version in ten digits, followed by a sealed event. The stored event keeps its
-- format, tag and time.
local function rewrite_events(events, rewrites)
  for _, rewrite in ipairs(rewrites) do
    local place = string.sub(rewrite, 1, 10) - 1
    local kept = string.sub(redis.call('LINDEX', events, place), 1, 34)
    redis.call('LSET', events, place, kept .. string.sub(rewrite, 11))
  end
end

-- The name under which a presence records when an occupancy's seat last changed the game.
local function acted(occupancy) return 'acted ' .. string.match(occupancy, '^%d+') end

local function read_presence(presence)
  return presence == '' and {} or cjson.decode(string.sub(presence, 17))
end

-- The members of a presence, with those named in `stamps` set to `now`.
local function stamped(presence, stamps, now)
  local record = read_presence(presence)
  for _, stamp in ipairs(stamps) do
    for name in pairs(record) do -- A seat that is taken forgets when its earlier occupants left.
      if string.find(name, '^' .. stamp .. ':%x*$') then record[name] = nil end
    end
    record[stamp] = digits(now)
  end
  return record
end

-- Once a small hash has held a value as long as a presence, Redis keeps it in a form of twice the
-- size. Writing the hash anew brings the compact form back.
local function end_presence(receipts, is_small)
  if redis.call('HDEL', receipts, PRESENCE) == 0 or not is_small then return end
  local kept = redis.call('HGETALL', receipts)
  redis.call('UNLINK', receipts)
  if kept[1] then redis.call('HSET', receipts, unpack(kept)) end
end

-- Stores and publishes a game's presence, and returns it. The news has the shape of a commit that
-- is already known, so release 0.2 passes over it.
local function write_presence(state, receipts, head, old_presence, record, now)
  local number = math.max(now, (tonumber(string.sub(old_presence, 1, 16)) or 0) + 1)
  local presence = digits(number) .. cjson.encode(record)
  redis.call('HSET', receipts, PRESENCE, presence)
  redis.call('SPUBLISH', state, 'presence 0 ' .. head .. presence)
  return presence
end
