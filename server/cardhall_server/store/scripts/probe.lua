-- Fails if Redis would take no write. Returns the number of partitions that it was laid out for.
--
-- keys: format
-- args: partitions

redis.call('SET', format, partitions, 'NX')
redis.call('SPUBLISH', format, '') -- Something for WAIT to wait for.
return redis.call('GET', format)
