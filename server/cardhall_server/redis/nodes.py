"""Runs a script on a partition's primary, through restarts, failovers and reshardings."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from time import monotonic, perf_counter
from typing import Any, Final, Literal

import structlog
from redis import exceptions

from cardhall_server import errors
from cardhall_server.redis.cluster import Cluster
from cardhall_server.redis.info import Info
from cardhall_server.redis.link import Link, cause_of
from cardhall_server.redis.replicas import OnlineReplicas, Replicas, TooFewReplicas
from cardhall_server.redis.script import Invocation
from cardhall_server.redis.sentinel import Sentinel
from cardhall_server.redis.single_flight import SingleFlight
from cardhall_server.redis.topology import PARTITIONS, UNREACHABLE, Topology
from cardhall_server.redis.url import Address, RedisUrl
from cardhall_server.telemetry import logs, metrics

log = structlog.get_logger()

_TOPOLOGIES: Final = {"single": Topology, "sentinel": Sentinel, "cluster": Cluster}
_PAUSES: Final = (0.0, 0.02, 0.1, 0.3)
"""The seconds to pause before each retry. These retries ride out a brief fault. In a longer outage
the call fails, and its caller retries."""
_PATIENCE: Final = 2.0
"""Seconds after which no retry is begun, and no connection is waited for."""
_ALL_TOGETHER: Final = (range(PARTITIONS),)
_EACH_APART: Final = tuple(range(each, each + 1) for each in range(PARTITIONS))
_SPANS_SLOTS: Final = re.compile("cross.?slot|same slot", re.IGNORECASE)
"""Matches the error for a script whose keys lie in several slots. Each proxy words that error in
its own way, often under the plain code ERR."""
_IN_DOUBT: Final = (
    "a Redis replica has vanished, and may have replaced its primary: try again with the same "
    "request id"
)


@dataclass
class _Primary:
    address: Address
    replicas: Replicas
    info: Info = field(default_factory=Info)
    links: dict[bool, Link] = field(default_factory=dict)
    """The open links, by whether they wait for replicas. WAIT blocks its connection, so the writes
    that wait have a link of their own."""

    def waits(self, durable: bool) -> bool:
        return durable and self.replicas.wanted > 0

    def link(self, durable: bool) -> Link | None:
        """The link that a durable or a plain call should use, or None if that link is not open."""
        link = self.links.get(self.waits(durable))
        return None if link is None or link.closed else link

    def close(self, why: str) -> None:
        for link in self.links.values():
            link.close(why)

    def depose(self) -> None:
        self.close("no longer the primary")
        if self.replicas.is_alone:
            event = "Redis failed over while its replicas were away, so changes may have been lost"
            log.error(event, redis=str(self.address))


class Nodes:
    def __init__(
        self, url: RedisUrl, wait_replicas: int | Literal["auto"], *, accepts_loss: bool = False
    ) -> None:
        self.topology = _TOPOLOGIES[url.mode](url)
        self.refuses_risks = not accepts_loss
        """While this is set, a node that could lose games is not used."""
        self.hides_shards = False
        """Whether one address has turned out to lead to a sharded Redis."""
        self.has_refused = False
        """Set when Redis refuses a command. The health check clears it, and finds out which
        command."""
        self._accepts_loss = accepts_loss
        self._wait_replicas = wait_replicas
        self._primaries: dict[Address, _Primary] = {}
        self._histories: set[str] = set()
        """The replication id of every primary that has been used."""
        self._shared: SingleFlight[Any] = SingleFlight()

    @property
    def groups(self) -> Sequence[range]:
        """The partitions, in groups such that one script can reach the keys of a whole group."""
        sharded = self.hides_shards or self.topology.url.mode == "cluster"
        return _EACH_APART if sharded else _ALL_TOGETHER

    def replicas(self, partition: int) -> int:
        """How many replicas must have a change before it is acknowledged. A primary that has not
        been reached yet is assumed to have one replica."""
        if self._wait_replicas != "auto":
            return self._wait_replicas
        primary = self._primaries.get(self.topology.primaries[partition])
        return primary.replicas.wanted if primary else 1

    def may_hear_undone(self, partition: int) -> bool:
        """Whether a failover could throw away a change that has been published.

        This is true of a newly promoted primary too, although it has no replica yet. A subscriber
        may still be listening to the old primary, and a cluster's bus delivers the old primary's
        messages late.
        """
        if self.replicas(partition) or self._wait_replicas != "auto":
            return self.replicas(partition) > 0
        return self._primaries[self.topology.primaries[partition]].info.had_replicas

    def info(self, partition: int) -> Info:
        """What the primary said about itself at the last probe."""
        primary = self._primaries.get(self.topology.primaries[partition])
        return primary.info if primary else Info()

    async def run(self, call: Invocation, partition: int, *, durable: bool = False) -> Any:
        """Runs a script and returns its reply. If `durable` is set and the reply is not nil, the
        script's writes have reached the replicas.

        Raises a `Refusal`. Its `__cause__` is meant for the operator, and not for the caller.
        """
        began = perf_counter()
        reply, primary, link, wanted = await self._send(call, partition, durable)
        if wanted and reply is not None:
            await primary.replicas.wait(link, wanted)
        call.script.duration.observe(perf_counter() - began)
        return reply

    async def probe(self, call: Invocation, partition: int) -> Any:
        """Inspects the primary, and then runs a script as a durable `run` does.

        Unlike `run`, a probe is sent even to a primary that is in doubt, because a probe is what
        ends the doubt. Raises redis-py's errors as well as a `Refusal`.
        """
        primary, link = await self._connect(partition, durable=False)
        await self._shared.run(link, lambda: self._inspect(primary, link))
        sent = monotonic()
        reply, primary, link, _ = await self._send(call, partition, durable=True, probing=True)
        since = primary.replicas.missing_since
        if since is not None and await self.topology.vouches(primary.address, link, since, sent):
            primary.replicas.go_on_with(primary.info)
        if primary.replicas.wanted:
            try:
                await primary.replicas.wait(link, primary.replicas.wanted)
            except TooFewReplicas as error:
                raise errors.StoreUnavailable(primary.replicas.explain(error.count)) from None
        return reply

    def post(self, call: Invocation, partition: int) -> None:
        """Runs a script that nobody waits for, and whose failure does no harm."""
        self._shared.start(call, lambda: self.run(call, partition))

    async def link(self, partition: int) -> Link:
        """An open link to the partition's primary."""
        return (await self._connect(partition, durable=False))[1]

    async def refresh(self) -> None:
        await self._shared.run("topology", self.topology.refresh)
        for address in self._primaries.keys() - set(self.topology.primaries):
            self._primaries.pop(address).depose()

    def close(self) -> None:
        self.topology.close()
        self._shared.cancel()
        for primary in self._primaries.values():
            primary.close("closed")

    async def _send(
        self, call: Invocation, partition: int, durable: bool, probing: bool = False
    ) -> tuple[Any, _Primary, Link, int]:
        """Sends a script, with retries. Returns the reply, the primary and the link that it came
        from, and how many replicas were wanted when the script was sent."""
        (script, words), began, retries = call, perf_counter(), 0
        while True:
            address = self.topology.primaries[partition]
            primary = self._primaries.get(address)
            link = primary.link(durable) if primary else None
            try:
                if primary is None or link is None:
                    async with asyncio.timeout(None if probing else _PATIENCE):
                        primary, link = await self._connect(partition, durable)
                if self.refuses_risks and primary.info.risk:
                    raise errors.StoreUnsafe(primary.info.risk)
                if primary.replicas.missing_since and not probing:
                    raise errors.StoreUnavailable(_IN_DOUBT)
                wanted = primary.replicas.wanted if durable else 0
                try:
                    reply = await link.send("EVALSHA", script.sha, *words)
                except exceptions.NoScriptError:
                    reply = await link.send("EVAL", script.source, *words)
                return reply, primary, link, wanted
            except (exceptions.RedisError, OSError) as error:
                self._recover(error, partition, address)
                if retries == len(_PAUSES) or perf_counter() - began > _PATIENCE:
                    raise errors.StoreUnavailable from error
            await asyncio.sleep(_PAUSES[retries])
            retries += 1

    async def _connect(self, partition: int, durable: bool) -> tuple[_Primary, Link]:
        refreshed = False
        while True:
            address = self.topology.primaries[partition]
            primary = self._primaries.get(address)
            if primary and (link := primary.link(durable)):
                return primary, link
            if refreshed:
                waits = primary is not None and primary.waits(durable)
                await self._shared.run((address, waits), partial(self._open, address, waits))
            else:  # A primary that was lost may be back, empty or stale, and no longer the primary.
                await self.refresh()
            refreshed = not refreshed

    async def _open(self, address: Address, waits: bool) -> None:
        if address in self._primaries and self._primaries[address].link(waits):
            return
        link = Link(await self.topology.connector.connect(address))
        try:
            if await _is_replica(link):
                raise exceptions.ReadOnlyError(f"{address} is a replica")
            info = await Info.of(link)
        except BaseException:
            link.close("not a primary")
            raise
        if address not in self._primaries:
            fixed = self._wait_replicas
            replicas = OnlineReplicas(address) if fixed == "auto" else Replicas(fixed)
            self._primaries[address] = _Primary(address, replicas)
        self._observe(self._primaries[address], info)
        self._primaries[address].links[waits] = link

    async def _inspect(self, primary: _Primary, link: Link) -> None:
        self._observe(primary, await Info.of(link))

    def _observe(self, primary: _Primary, info: Info) -> None:
        promoted = info.previous_history in self._histories and info.history not in self._histories
        self._histories.add(info.history)
        if promoted:  # Behind one address, a link may still lead to the old primary.
            primary.depose()
        primary.info = info
        primary.replicas.observe(info, promoted=promoted and self.topology.promotion_is_final)
        if info.risk and not (self.refuses_risks or self._accepts_loss):
            logs.warn_seldom("Redis can now lose games", redis=str(primary.address), why=info.risk)

    def _recover(self, error: Exception, partition: int, address: Address) -> None:
        """Prepares for a retry, or raises a `Refusal` if no retry can help."""
        match error:
            case exceptions.MovedError() if self.topology.url.mode == "cluster":
                kind = "moved"
                self.topology.moved(partition, Address(error.host, error.port))
            case exceptions.MovedError():
                raise errors.StoreUnavailable from ValueError(
                    "it is a cluster: use redis+cluster://"
                )
            case exceptions.AskError() | exceptions.TryAgainError():
                kind = "resharding"  # The partition's keys are split until its slot has moved.
            case exceptions.ReadOnlyError() | exceptions.ClusterDownError():
                kind = "failover"
                if primary := self._primaries.get(address):  # Reads must not stay on a replica.
                    primary.close(str(error))
            case _ if isinstance(error, UNREACHABLE):
                kind = "connection"
            case exceptions.OutOfMemoryError():
                metrics.redis_errors.labels("full").inc()
                raise errors.StoreFull("Redis is out of memory; nothing was changed") from error
            case _ if _SPANS_SLOTS.search(str(error)):
                self.hides_shards = True
                raise errors.StoreUnavailable from error
            case _:
                self.has_refused = True
                metrics.redis_errors.labels("refused").inc()
                logs.warn_seldom("Redis refused a command", redis=str(address), why=cause_of(error))
                raise errors.StoreUnavailable from error
        if kind in ("resharding", "failover"):
            logs.warn_seldom(f"waiting for Redis's {kind}", redis=str(address), why=cause_of(error))
        metrics.redis_errors.labels(kind).inc()


async def _is_replica(link: Link) -> bool:
    try:
        hello = await link.send("HELLO")
    except exceptions.ResponseError:
        # A managed service's proxy may lack HELLO, and always leads to a primary.
        return False
    return (b"role", b"replica") in zip(hello[::2], hello[1::2], strict=False)
