-- Notes that a commit has reached the replicas, so that no reader need ask them again. If the
-- commit `discloses` something, the workers that are holding back its news are told as well.
--
-- keys: state events receipts
-- args: version tag mark discloses

if tag_at(events, version) ~= tag then return end
if discloses == '1' then redis.call('SPUBLISH', state, 'safe 0 00' .. tag .. mark) end
if tonumber(redis.call('HGET', receipts, mark) or 0) < tonumber(version) then
  redis.call('HSET', receipts, mark, version)
end
