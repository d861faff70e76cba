-- Writes something harmless if a commit is still there, and otherwise returns nil. WAIT covers
-- only its own connection's writes, so the answer to a retry needs one to wait for.

local events, counter = unpack(KEYS)
local version, tag = unpack(ARGV)

if string.sub(redis.call('LINDEX', events, version - 1) or '', 3, 18) ~= tag then return false end
redis.call('SET', counter, redis.call('GET', counter) or 0)
return 1
