-- Notes that a commit has reached the replicas, so that no reader need ask them again.

local events, receipts = unpack(KEYS)
local version, tag, mark = unpack(ARGV)

if string.sub(redis.call('LINDEX', events, version - 1) or '', 3, 18) ~= tag then return end
if tonumber(redis.call('HGET', receipts, mark) or 0) < tonumber(version) then
  redis.call('HSET', receipts, mark, version)
end
