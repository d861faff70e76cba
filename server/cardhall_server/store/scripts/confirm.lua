-- Writes something harmless if a commit is still there, and otherwise returns nil. WAIT covers
-- only its own connection's writes, so whoever did not make the commit needs one to wait for.
-- Version 0 with no tag stands for there being no such game.

local events, receipts, counter = unpack(KEYS)
local version, tag = unpack(ARGV)

if string.sub(redis.call('LINDEX', events, version - 1) or '', 3, 18) ~= tag then return false end
-- A full Redis allows this write, which removes nothing, and then allows the script's others.
redis.call('HDEL', receipts, '')
redis.call('SET', counter, redis.call('GET', counter) or 0)
return 1
