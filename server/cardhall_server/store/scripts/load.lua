-- Returns a game's state, one request's receipt and the last few events, as of one moment.

local state, events, receipts = unpack(KEYS)
local request, tail = unpack(ARGV)

return {
  redis.call('GET', state),
  request ~= '' and redis.call('HGET', receipts, request),
  tail ~= '0' and redis.call('LRANGE', events, '-' .. tail, -1) or {},
}
