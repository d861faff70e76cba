-- Returns the partition's counter, and the first few changes after a number.
--
-- keys: counter changes deleted
-- args: after count

return { redis.call('GET', counter) or '0', changes_after(changes, deleted, after, count) }
