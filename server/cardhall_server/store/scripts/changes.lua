-- Returns the number to resume from, and the first few games that changed after a number.
--
-- keys: counter changes
-- args: after count

local games = redis.call('ZRANGEBYSCORE', changes, '(' .. after, '+inf', 'LIMIT', 0, count)
if #games == tonumber(count) then
  return { redis.call('ZSCORE', changes, games[#games]), games }
end
return { redis.call('GET', counter) or '0', games }
