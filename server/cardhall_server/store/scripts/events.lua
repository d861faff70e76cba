-- Returns events `first` to `last` of the history that led to a commit, or nil if the game no
-- longer has that commit.
--
-- keys: state events receipts
-- args: version tag first last

if is_damaged(state, events, receipts) then return DAMAGED end
if redis.call('GETRANGE', state, 2, 17) ~= tag and tag_at(events, version) ~= tag then
  return false
end
return redis.call('LRANGE', events, first - 1, last - 1)
