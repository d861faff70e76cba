-- Fails wherever a commit would, and returns the number of partitions that Redis was laid out for.

redis.call('SET', KEYS[1], ARGV[1], 'NX')
redis.call('SPUBLISH', KEYS[1], '')
return redis.call('GET', KEYS[1])
