-- Every script begins with these. Times are microseconds since 1970, by Redis's clock.

local DAMAGED = 'DAMAGED'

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

-- WAIT covers only its own connection's writes, so a script that has none to make calls this.
-- A full Redis allows the first write, which removes nothing, and then allows the second.
local function write_nothing(receipts, counter)
  redis.call('HDEL', receipts, '')
  redis.call('SET', counter, redis.call('GET', counter) or 0)
end
