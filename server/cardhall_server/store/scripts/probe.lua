-- Fails wherever a commit would, and returns the number of partitions that Redis was laid out for.
--
-- keys: format
-- args: partitions

redis.call('SET', format, partitions, 'NX')
redis.call('SPUBLISH', format, '')
return redis.call('GET', format)
