-- Records that a worker has a stream for a seat's occupant or, if `ended` is a time, that its last
-- such stream ended then. Returns the tag of the game's last commit, and the game's presence.
--
-- `lease` is 0 if the hold is another worker's, and is being released because its lease ran out.
-- A full Redis allows all of this, because the number of open streams bounds what it adds.
--
-- keys: state receipts holds hold_leases hold_checksums vacancies
-- args: worker game_id occupancy checksum lease ended vacates

local now, held = time_now(), ended == '0'
if lease == '0' and tonumber(redis.call('ZSCORE', hold_leases, worker) or 0) > now then
  return { '', '' } -- The worker is back.
end

write_even_if_full(hold_checksums)
local entry = worker .. ' ' .. game_id .. ' ' .. occupancy
if held then
  redis.call('ZADD', hold_leases, digits(now + lease), worker)
  if redis.call('ZADD', holds, 0, entry) == 1 then
    redis.call('HINCRBY', hold_checksums, worker, checksum)
  end
elseif redis.call('ZREM', holds, entry) == 1 then
  if redis.call('HINCRBY', hold_checksums, worker, '-' .. checksum) == 0 then
    redis.call('HDEL', hold_checksums, worker)
    redis.call('ZREM', hold_leases, worker)
  end
end

if is_not('string', state) or is_not('hash', receipts) then return { '', '' } end
local head = redis.call('GETRANGE', state, 0, 17)
if head == '' then return { '', '' } end

local presence, name = redis.call('HGET', receipts, PRESENCE) or '', occupancy .. ':' .. worker
local record = read_presence(presence)
local last_act = not held and redis.call('HGET', receipts, acted(occupancy))
if last_act then
  redis.call('HDEL', receipts, acted(occupancy))
  record[acted(occupancy)] = digits(math.max(last_act, record[acted(occupancy)] or 0))
end
if held ~= (record[name] ~= nil) then
  record[name] = held and '' or nil
  if not held then
    record[occupancy] = digits(math.max(tonumber(ended), tonumber(record[occupancy] or 0)))
    if vacates == '1' then redis.call('ZADD', vacancies, digits(now), game_id) end
  end
  presence = write_presence(state, receipts, head, presence, record, now)
end
return { string.sub(head, 3), presence }
