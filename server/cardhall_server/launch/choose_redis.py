"""Chooses the Redis in which the server keeps its games."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

from cardhall_server.config.settings import Settings
from cardhall_server.launch import CannotStart, data_folder
from cardhall_server.launch.own_redis import own_redis
from cardhall_server.redis.url import RedisUrl, parse_url


class ChosenRedis(NamedTuple):
    url: RedisUrl
    whereabouts: str
    """Where games are kept, for a person to read."""


@contextmanager
def redis_for(settings: Settings, *, share: bool = False) -> Iterator[ChosenRedis]:
    """Gives the Redis that the settings name, or else starts the server's own Redis. With `share`,
    a running server's own Redis is used as it is."""
    if settings.redis_url:
        redis = _given_redis(settings.redis_url, settings)
        if settings.scrub_aof and redis.mode != "single":
            raise CannotStart("--scrub-aof is for a single Redis, not for Sentinel or Cluster")
        yield ChosenRedis(redis, f"in Redis at {redis}")
        return
    folder = data_folder.path(settings)
    running = data_folder.running_redis(folder) if share else None
    with nullcontext(running) if running else own_redis(settings) as url:
        yield ChosenRedis(parse_url(url), f"in {folder}")


def _given_redis(url: str, settings: Settings) -> RedisUrl:
    file = settings.redis_password_file
    try:
        password = settings.redis_password or file
        redis = parse_url(
            url, password, settings.redis_sentinel_password, settings.redis_sentinel_user
        )
        if file and redis.password != file:
            raise CannotStart("give Redis's password once: --redis-password-file is a second")
        if file and not redis.current_password():
            raise CannotStart("--redis-password-file: the file is empty")
    except ValueError as problem:
        raise CannotStart(f"--redis-url: {problem}") from None
    except OSError as problem:
        raise CannotStart(f"--redis-password-file: {problem.strerror}") from None
    return redis
