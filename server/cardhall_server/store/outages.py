"""The times at which no worker could store a move, which no clock counts.

Each partition keeps its own outages, because a cluster can lose one shard. Workers keep noting that
they can write to a partition, and the first script to run after a gap in those notes records the
gap. A worker's copy of the outages may be out of date. Every read of a game corrects it, and a
commit fails if its game has not been credited with the last outage.
"""

import asyncio
from collections.abc import Sequence
from copy import copy
from typing import Final

import structlog

from cardhall_engine.table import stops
from cardhall_engine.table.stops import Span
from cardhall_server.redis.nodes import Nodes
from cardhall_server.redis.replicas import TooFewReplicas
from cardhall_server.redis.topology import PARTITIONS, partition_of
from cardhall_server.store import codec, scripts
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.keys import Keys
from cardhall_server.store.polling import poll
from cardhall_server.store.queues import redis_clock
from cardhall_server.telemetry import metrics

log = structlog.get_logger()

_NOTE_EVERY: Final = 0.5
_NOTED_KEYS: Final = "uptime", "clocked", "timers", "changes", "counter"


def credited(snapshot: Snapshot, outages: Sequence[Span]) -> Snapshot:
    """The same version of the game, with its clocks stopped during `outages`."""
    stored = snapshot.uncredited or snapshot
    runs = stored.table.timed and not stored.table.paused
    outage = stops.outage_for(outages, stored.as_of, stored.deadline) if runs else None
    result = stored if outage is None else copy(stored)
    result.outages, result.presence, result.common = outages, snapshot.presence, None
    if outage is not None:
        result.table = stops.credit(stored.table, outage)
        result.deadline += outage.duration.ToMicroseconds()
        result.uncredited = stored
    return result


class Outages:
    def __init__(self, nodes: Nodes, keys: Keys) -> None:
        self.changed = asyncio.Event()
        """Set whenever the worker learns of an outage."""
        self._nodes = nodes
        self._keys = keys
        self._spans: list[Sequence[Span]] = [()] * PARTITIONS
        self._replicated = [(True, True)] * PARTITIONS
        """Whether the note before last, and the last note, reached the replicas."""
        self._started = redis_clock.now()
        self._counted_until = 0

    def credit(self, snapshot: Snapshot) -> Snapshot:
        """The game as it stands after every outage that this worker knows of."""
        outages = self._spans[partition_of(snapshot.table.seating.game_id)]
        return snapshot if snapshot.outages is outages else credited(snapshot, outages)

    def known_end(self, partition: int) -> bytes:
        return codec.last_end(self._spans[partition])

    def learn(self, partition: int, stored: bytes | None) -> None:
        """Takes the outages that a script has returned. None means that there is nothing new."""
        if stored is not None:
            self._spans[partition] = spans = codec.read_outages(stored)
            self.changed.set()
            if spans and spans[-1].end > max(self._started, self._counted_until):
                self._count(spans[-1])

    async def run(self) -> None:
        await poll(self._note, lambda: self._nodes.groups, _NOTE_EVERY)

    async def _note(self, group: range) -> None:
        before_last, last = self._replicated[group[0]]
        note = scripts.NOTE(
            self._keys.partitions[group[0]],
            keys=[self._keys.partitions[each][name] for each in group for name in _NOTED_KEYS],
            serving=int(last),
            just_ended=int(last and not before_last),
            known_ends=list(map(self.known_end, group)),
        )
        try:
            found = await self._nodes.run(note, group[0], durable=True)
        except TooFewReplicas:  # Redis takes writes, but no move can be acknowledged.
            self._replicated[group[0]] = last, False
            return
        self._replicated[group[0]] = last, True
        for partition, stored in zip(group, found, strict=True):
            self.learn(partition, stored)

    def _count(self, outage: Span) -> None:
        """Counts an outage once, however many partitions it struck."""
        if outage.start > self._counted_until:
            metrics.outages.inc()
            seconds = round((outage.end - outage.start) / 1e6, 1)
            log.info(
                "no move could be stored for a while, so the clocks stood still", seconds=seconds
            )
        metrics.outage_time.inc((outage.end - max(outage.start, self._counted_until)) / 1e6)
        self._counted_until = outage.end
