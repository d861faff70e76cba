-- Fails if Redis would take no write. Returns the number of partitions that it was laid out for.
-- `group` has a key of each partition that one script is expected to reach, so that shards behind
-- one address are found out before a worker is ready.
--
-- keys: format *group
-- args: partitions

redis.call('SET', format, partitions, 'NX')
redis.call('SPUBLISH', format, '') -- Something for WAIT to wait for.
return redis.call('GET', format)
