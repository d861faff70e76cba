-- Returns events `first` to `last` of the history that led to a commit, or nil if the game no
-- longer has that commit.

local state, events = unpack(KEYS)
local version, tag, first, last = unpack(ARGV)

local function tag_of(value) return value and string.sub(value, 3, 18) end

local is_newest = tag_of(redis.call('GETRANGE', state, 0, 17)) == tag
if not is_newest and tag_of(redis.call('LINDEX', events, version - 1)) ~= tag then return false end
return redis.call('LRANGE', events, first - 1, last - 1)
