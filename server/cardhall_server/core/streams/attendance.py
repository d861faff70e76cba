"""Tells Redis which seats this worker has streams for.

A seat costs one call when its first stream opens, and one after its last stream has closed. In
between, the worker's lease stands for all of its seats. Those calls may fail, or be undone by a
failover: each renewal of the lease puts right whatever differs.
"""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass
from math import inf
from time import monotonic
from typing import Final

from cardhall.v1.game_pb2 import STATUS_WAITING
from cardhall_server.core.streams.follower import Follower
from cardhall_server.core.streams.hub import Hub
from cardhall_server.redis.topology import PARTITIONS, partition_of
from cardhall_server.store.holds import Hold, Holds
from cardhall_server.store.polling import poll
from cardhall_server.store.queues import redis_clock
from cardhall_server.telemetry import metrics
from cardhall_server.telemetry.failures import log_failures

_LINGER: Final = 3.0
"""Seconds for which a seat stays connected after its last stream, so that a quick reconnection to
any worker shows nothing."""
_RENEW_EVERY: Final = 4.0
_STEADY_AFTER: Final = 8.0
"""Seconds for which a worker must have kept renewing its lease before it releases other workers'
holds. After an outage every lease has run out, and the other workers and their callers need time to
return."""
_AT_ONCE: Final = 8


@dataclass(slots=True)
class _Seat:
    claimable: bool
    """Whether the game has an `away_time`. If so, a failover must not undo the seat's return."""
    streams: int = 0
    release: asyncio.TimerHandle | None = None


class Attendance:
    def __init__(self, holds: Holds, hub: Hub) -> None:
        self._holds = holds
        self._hub = hub
        self._followers: dict[Follower, Hold] = {}
        self._seats: list[dict[Hold, _Seat]] = [{} for _ in range(PARTITIONS)]
        self._checksums = [0] * PARTITIONS
        self._renewed = [(-inf, -inf)] * PARTITIONS
        """The times of the first and the last renewal in each partition's unbroken run."""
        self._calls: set[asyncio.Task[None]] = set()
        self._draining = False
        metrics.connected_seats.set_function(lambda: sum(map(len, self._seats)))

    async def arrive(self, follower: Follower) -> None:
        """Counts a new stream, whose first message will then show its own seat as connected."""
        if hold := self._count(follower):
            await self._store(hold)

    def update(self, follower: Follower) -> None:
        """Notes that a stream may have closed, changed seats, fallen silent or been heard again."""
        if hold := self._count(follower):
            self._start(self._store(hold))

    def drain(self) -> None:
        """The streams that a drain ends will resume on other workers. Their seats stay connected
        until this worker's lease runs out, which gives them the time to do so."""
        self._draining = True

    async def run(self) -> None:
        await poll(self._renew, lambda: range(PARTITIONS), _RENEW_EVERY)

    def _count(self, follower: Follower) -> Hold | None:
        """Counts a stream for its present seat. Returns the hold, if Redis has yet to be told."""
        occupancy, old = follower.occupancy, self._followers.pop(follower, None)
        hold = Hold(self._holds.worker, follower.game_id, occupancy) if occupancy else None
        if hold:
            self._followers[follower] = hold
        if hold == old:
            return None
        if old:
            self._leave(old, follower)
        if hold is None:
            return None
        partition = partition_of(hold.game_id)
        seats = self._seats[partition]
        if is_new := hold not in seats:
            seats[hold] = _Seat(claimable=follower.table.seating.away_time > 0)
            self._checksums[partition] += hold.checksum
        seats[hold].streams += 1
        if release := seats[hold].release:
            release.cancel()
        return hold if is_new else None

    def _leave(self, hold: Hold, follower: Follower) -> None:
        seat = self._seats[partition_of(hold.game_id)][hold]
        seat.streams -= 1
        if seat.streams or self._draining:
            return
        table, ended = follower.table, redis_clock.now()
        vacates = seat.claimable and table.status == STATUS_WAITING
        seat.release = asyncio.get_running_loop().call_later(
            _LINGER if table.outcome is None else 0, self._release, hold, ended, vacates
        )

    def _release(self, hold: Hold, ended: int, vacates: bool) -> None:
        partition = partition_of(hold.game_id)
        seat = self._seats[partition].pop(hold)
        self._checksums[partition] -= hold.checksum
        self._start(self._store(hold, ended, vacates, seat))

    async def _store(
        self, hold: Hold, ended: int = 0, vacates: bool = True, seat: _Seat | None = None
    ) -> None:
        """Makes Redis agree with this worker on whether the hold exists now."""
        held = self._seats[partition_of(hold.game_id)].get(hold)
        seat = held or seat
        tag, presence = await self._holds.set(
            hold,
            ended=0 if held else ended or redis_clock.now(),
            vacates=vacates,
            durable=seat is not None and seat.claimable,
        )
        self._hub.on_presence(hold.game_id, tag, presence)

    def _start(self, call: Coroutine[None, None, None]) -> None:
        self._calls.add(task := asyncio.create_task(_logging_failures(call)))
        task.add_done_callback(self._calls.discard)

    async def _renew(self, partition: int) -> None:
        while True:
            stored, lapsed = await self._holds.renew(partition, self._checksums[partition])
            now, (since, last) = monotonic(), self._renewed[partition]
            since = since if now - last < 2 * _RENEW_EVERY else now
            self._renewed[partition] = since, now
            if stored is not None:
                await self._correct("lost", stored ^ set(self._seats[partition]))
            if not lapsed or now - since < _STEADY_AFTER:
                return
            await self._correct("lapsed", lapsed)

    async def _correct(self, cause: str, holds: set[Hold]) -> None:
        while batch := [holds.pop() for _ in range(min(len(holds), _AT_ONCE))]:
            await asyncio.gather(*map(self._store, batch))
            metrics.presence_corrections.labels(cause).inc(len(batch))


async def _logging_failures(call: Coroutine[None, None, None]) -> None:
    with log_failures():
        await call
