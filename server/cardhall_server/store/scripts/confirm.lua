-- Gives WAIT something to wait for if a commit is still there, and otherwise returns nil.
-- Version 0 with no tag stands for there being no such game.
--
-- keys: state events receipts counter
-- args: version tag

if is_damaged(state, events, receipts) then return DAMAGED end
if tag_at(events, version) ~= tag then return false end
write_nothing(receipts, counter)
return 1
