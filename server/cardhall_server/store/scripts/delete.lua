-- Removes every trace of a game, or returns nil if it has changed since the worker read it.
-- The first write is one that a full Redis allows.

local state, events, receipts = unpack(KEYS, 1, 3)
local game_id, head, index_entry = unpack(ARGV)

if redis.call('GETRANGE', state, 0, 17) ~= head then return false end

redis.call('UNLINK', state, events, receipts)
if head == '' then -- Nothing was there, and WAIT needs a write that reaches the replicas.
  redis.call('SET', state, '')
  redis.call('UNLINK', state)
end
-- Four sets hold the game's id: changes, timers and the bot queues. The rest are indexes.
for i = 4, #KEYS do
  redis.call('ZREM', KEYS[i], i <= 7 and game_id or index_entry)
end
redis.call('SPUBLISH', state, '')
return 1
