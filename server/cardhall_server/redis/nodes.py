"""Runs a script on a partition's primary, through restarts, failovers and reshardings."""

import asyncio
import re
from collections.abc import Sequence
from time import perf_counter
from typing import Any, Final

from redis import exceptions

from cardhall_server import errors
from cardhall_server.redis.causes import cause_of
from cardhall_server.redis.link import Link
from cardhall_server.redis.partitions import PARTITIONS
from cardhall_server.redis.script import Invocation
from cardhall_server.redis.single_flight import SingleFlight
from cardhall_server.redis.topology import UNREACHABLE, Topology
from cardhall_server.redis.url import Address, RedisUrl
from cardhall_server.telemetry import logs, metrics

_PAUSES: Final = (0.0, 0.02, 0.1, 0.3)
"""Seconds before each retry. A blip is ridden out; an outage soon becomes the caller's to retry."""
_PATIENCE: Final = 2.0
"""Seconds after which no retry is begun, and no connection is waited for."""
_ALL_TOGETHER: Final = (range(PARTITIONS),)
_EACH_APART: Final = tuple(range(each, each + 1) for each in range(PARTITIONS))
_SPANS_SLOTS: Final = re.compile("cross.?slot|same slot", re.IGNORECASE)
"""Each proxy words this refusal in its own way, often under the plain code ERR."""


class Nodes:
    def __init__(self, url: RedisUrl, wait_replicas: int) -> None:
        self.topology = Topology.of(url)
        self.wait_replicas = wait_replicas
        self.hides_shards = False
        """Whether one address has turned out to lead to a sharded Redis."""
        self.has_refused = False
        """Set when Redis refuses a command. Whoever looks into it clears it."""
        self._links: dict[tuple[Address, bool], Link] = {}
        """WAIT blocks its connection, so writes that wait for replicas have one of their own."""
        self._shared: SingleFlight[Any] = SingleFlight()

    @property
    def groups(self) -> Sequence[range]:
        """The partitions that one script can reach."""
        sharded = self.hides_shards or self.topology.url.mode == "cluster"
        return _EACH_APART if sharded else _ALL_TOGETHER

    async def run(self, call: Invocation, partition: int, *, durable: bool = False) -> Any:
        """The script's reply. If `durable`, a reply other than nil has reached the replicas.

        Raises a `Refusal`, whose `__cause__` is for the operator's eyes.
        """
        waits = durable and self.wait_replicas > 0
        (script, words), began, retries = call, perf_counter(), 0
        while True:
            address = self.topology.primaries[partition]
            link = self._links.get((address, waits))
            try:
                if link is None or link.closed:
                    async with asyncio.timeout(_PATIENCE):
                        link = await self.link(partition, waits)
                try:
                    reply = await link.send("EVALSHA", script.sha, *words)
                except exceptions.NoScriptError:
                    reply = await link.send("EVAL", script.source, *words)
                break
            except (exceptions.RedisError, OSError) as error:
                self._recover(error, partition, address)
                if retries == len(_PAUSES) or perf_counter() - began > _PATIENCE:
                    raise _unavailable() from error
            await asyncio.sleep(_PAUSES[retries])
            retries += 1
        if waits and reply is not None:
            await self._replicate(link)
        script.duration.observe(perf_counter() - began)
        return reply

    def post(self, call: Invocation, partition: int) -> None:
        """Runs a script that nobody waits for, and whose failure does no harm."""
        self._shared.start(call, lambda: self.run(call, partition))

    async def link(self, partition: int, waits: bool = False) -> Link:
        """An open link to the partition's primary."""
        link = self._links.get((self.topology.primaries[partition], waits))
        if link is None or link.closed:
            # A primary that was lost may be back, empty or stale, and no longer the primary.
            await self.refresh()
            key = (self.topology.primaries[partition], waits)
            link = await self._shared.run(key, lambda: self._open(*key))
        return link

    async def refresh(self) -> None:
        await self._shared.run("topology", self.topology.refresh)

    def close(self) -> None:
        self.topology.close()
        self._shared.cancel()
        for link in self._links.values():
            link.close("closed")

    async def _open(self, address: Address, waits: bool) -> Link:
        self._links = {key: link for key, link in self._links.items() if not link.closed}
        if link := self._links.get((address, waits)):
            return link
        link = Link(await self.topology.connector.connect(address))
        try:
            if await _is_replica(link):
                raise exceptions.ReadOnlyError(f"{address} is a replica")
        except BaseException:
            link.close("not a primary")
            raise
        self._links[address, waits] = link
        return link

    def _recover(self, error: Exception, partition: int, address: Address) -> None:
        """Prepares for a retry, or raises if none can help."""
        match error:
            case exceptions.MovedError() if self.topology.url.mode == "cluster":
                kind = "moved"
                self.topology.moved(partition, Address(error.host, error.port))
            case exceptions.MovedError():
                raise _unavailable() from ValueError("it is a cluster: use redis+cluster://")
            case exceptions.AskError() | exceptions.TryAgainError():
                kind = "resharding"  # The partition's keys are split until its slot has moved.
            case exceptions.ReadOnlyError() | exceptions.ClusterDownError():
                kind = "failover"
                for waits in False, True:  # Reads must not stay behind on a replica.
                    if link := self._links.get((address, waits)):
                        link.close(str(error))
            case _ if isinstance(error, UNREACHABLE):
                kind = "connection"
            case exceptions.OutOfMemoryError():
                metrics.redis_errors.labels("full").inc()
                raise errors.StoreFull("Redis is out of memory; nothing was changed") from error
            case _ if _SPANS_SLOTS.search(str(error)):
                self.hides_shards = True
                raise _unavailable() from error
            case _:
                self.has_refused = True
                metrics.redis_errors.labels("refused").inc()
                logs.warn_seldom("Redis refused a command", redis=str(address), why=cause_of(error))
                raise _unavailable() from error
        if kind in ("resharding", "failover"):
            logs.warn_seldom(f"waiting for Redis's {kind}", redis=str(address), why=cause_of(error))
        metrics.redis_errors.labels(kind).inc()

    async def _replicate(self, link: Link) -> None:
        """Never retried: WAIT on another connection would say nothing of this write."""
        try:
            count = await link.count_replicas(self.wait_replicas)
        except (exceptions.RedisError, OSError) as error:
            metrics.redis_errors.labels("connection").inc()
            raise _unavailable() from error
        if count < self.wait_replicas:
            metrics.redis_errors.labels("replicas").inc()
            raise errors.StoreUnavailable(
                f"only {count} of {self.wait_replicas} Redis replicas have the change, so it may "
                "be lost: try again with the same request id"
            )


async def _is_replica(link: Link) -> bool:
    try:
        hello = await link.send("HELLO")
    except exceptions.ResponseError:  # A managed service's proxy, which leads to a primary.
        return False
    return (b"role", b"replica") in zip(hello[::2], hello[1::2], strict=False)


def _unavailable() -> errors.StoreUnavailable:
    return errors.StoreUnavailable("Redis is not available: try again with the same request id")
