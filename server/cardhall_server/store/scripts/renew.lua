-- Extends a lease and returns its new end, or nil if the game has been claimed again.
--
-- keys: queue
-- args: game_id leased_until lease

if tonumber(redis.call('ZSCORE', queue, game_id) or 0) ~= tonumber(leased_until) then return end

local new_end = digits(time_now() + lease)
redis.call('ZADD', queue, new_end, game_id)
return new_end
