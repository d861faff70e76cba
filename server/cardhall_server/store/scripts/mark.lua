-- Notes that a commit has reached the replicas, so that no reader need ask them again.
--
-- keys: events receipts
-- args: version tag mark

if tag_at(events, version) ~= tag then return end
if tonumber(redis.call('HGET', receipts, mark) or 0) < tonumber(version) then
  redis.call('HSET', receipts, mark, version)
end
