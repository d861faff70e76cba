-- Returns a game's state, one request's receipt and the last few events, as of one moment.
-- With `mark`, it adds the newest of the events that are not known to have reached the replicas.

local state, events, receipts = unpack(KEYS)
local request, tail, mark, most = unpack(ARGV)

local unconfirmed = {}
if mark then
  local confirmed = redis.call('HGET', receipts, mark) or 0
  local first = math.max(confirmed, redis.call('LLEN', events) - most)
  unconfirmed = redis.call('LRANGE', events, first, -1)
end

return {
  redis.call('GET', state),
  request ~= '' and redis.call('HGET', receipts, request),
  tail ~= '0' and redis.call('LRANGE', events, '-' .. tail, -1) or {},
  unconfirmed,
}
