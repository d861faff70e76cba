"""Whether Redis would take a move now, and whether it is set up to keep one."""

import asyncio
from contextlib import suppress
from typing import Final

import structlog
from redis.exceptions import AskError, RedisError, TryAgainError

from cardhall_server import errors
from cardhall_server.redis.causes import cause_of
from cardhall_server.redis.nodes import Nodes
from cardhall_server.redis.partitions import PARTITIONS
from cardhall_server.redis.url import Address
from cardhall_server.store import scripts
from cardhall_server.store.keys import Keys
from cardhall_server.telemetry import logs, metrics

log = structlog.get_logger()

_INTERVAL: Final = 0.5


class Health:
    def __init__(self, nodes: Nodes, keys: Keys) -> None:
        self.problem: str | None = "Redis has not answered yet"
        """None while every primary takes writes."""
        self.checked = asyncio.Event()
        """Set once the first check is over."""
        self._nodes = nodes
        self._keys = keys
        self._inspected: set[Address] = set()

    async def run(self) -> None:
        """Logs each change of health once. This is also how a quiet failover is noticed."""
        redis = str(self._nodes.topology.url)
        while True:
            problem = await self._check()
            first = not self.checked.is_set()
            if problem and (first or not self.problem):
                log.error("cannot use Redis; not ready, and trying again", redis=redis, why=problem)
            elif problem and problem != self.problem:
                logs.warn_seldom("Redis has another problem", redis=redis, why=problem)
            elif self.problem and not problem and not first:
                log.info("Redis is available", redis=redis)
            if problem:
                self._nodes.topology.doubt()
            self.problem = problem
            metrics.redis_up.set(problem is None)
            self.checked.set()
            await asyncio.sleep(_INTERVAL)

    async def _check(self) -> str | None:
        with suppress(RedisError, OSError):  # Logged. Play goes on without the sentinels.
            await self._nodes.refresh()
        primaries = self._nodes.topology.primaries
        partitions = map(primaries.index, set(primaries))
        return next(filter(None, await asyncio.gather(*map(self._probe, partitions))), None)

    async def _probe(self, partition: int) -> str | None:
        keys = self._keys.partitions[partition]
        try:
            probe = scripts.PROBE(keys, partitions=PARTITIONS)
            laid_out = await self._nodes.run(probe, partition, durable=True)
        except errors.Refusal as refusal:
            return _explain(refusal)
        if laid_out != str(PARTITIONS).encode():
            return f"{keys['format']} says that games are not laid out in {PARTITIONS} partitions"
        await self._inspect(partition)
        return None

    async def _inspect(self, partition: int) -> None:
        """Warns, once for each node, of settings that lose games."""
        address = self._nodes.topology.primaries[partition]
        if address in self._inspected:
            return
        self._inspected.add(address)
        try:
            link = await self._nodes.link(partition)
            reply = await link.send("CONFIG", "GET", "maxmemory-policy", "appendonly")
        except (RedisError, OSError) as error:
            log.info(
                "cannot read Redis's eviction and persistence settings",
                redis=str(address),
                why=cause_of(error),
            )
            return
        config = dict(zip(reply[::2], reply[1::2], strict=True))
        if config.get(b"maxmemory-policy", b"noeviction") != b"noeviction":
            log.warning(
                "Redis may evict games: set maxmemory-policy noeviction", redis=str(address)
            )
        if config.get(b"appendonly") == b"no":
            log.warning(
                "Redis lacks persistence, so its restart loses moves: set appendonly yes",
                redis=str(address),
            )


def _explain(refusal: errors.Refusal) -> str | None:
    match refusal.__cause__:
        case None:
            return refusal.message
        case AskError() | TryAgainError():
            return None  # One slot is moving. That is no reason to turn every caller away.
        case cause:
            return cause_of(cause)
