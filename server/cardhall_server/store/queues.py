"""Games that need the server's attention, in leased queues that any worker may serve.

A queue is a sorted set in each partition, of game ids by when they fall due.
"""

import asyncio
from collections.abc import Awaitable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from random import uniform
from time import time_ns
from typing import Final, TypeVar

from cardhall_engine.table import Table
from cardhall_server import errors
from cardhall_server.redis.nodes import Nodes
from cardhall_server.redis.topology import partition_of
from cardhall_server.store import scripts
from cardhall_server.store.keys import Keys, Queue, failure_count

T = TypeVar("T")

LEASE: Final = 500_000
"""The microseconds for which other workers leave a claimed game alone. A lease only saves duplicate
work. It is the commit that makes each timer fire just once."""
_LEASE_WHEN_FULL: Final = 6 * LEASE
_SERVED_WHEN_FULL: Final = {Queue.TIMERS, Queue.REINDEX, Queue.REINDEX_RETRIES}
_NO_QUEUES: Final = frozenset[Queue]()
_TIMERS: Final = frozenset({Queue.TIMERS})
_RENEWED_LEASE: Final = 3_000_000
_RENEW_EVERY: Final = 1.0
_FIRST_PAUSE: Final = 1_000_000
_LONGEST_PAUSE: Final = 300_000_000


def due_at_once(table: Table) -> frozenset[Queue]:
    """The queues that have work at a table as soon as it is stored."""
    queues = _TIMERS if table.owes_move else _NO_QUEUES
    if table.bot_to_act:
        queues |= {Queue.BOTS if table.seating.attended else Queue.EXHIBITIONS}
    return queues


@dataclass(slots=True)
class Lease:
    queue: Queue
    game_id: str
    claimed: int
    """When the game was claimed. Like `until`, this is in microseconds by Redis's clock."""
    until: int


class Queues:
    def __init__(self, nodes: Nodes, keys: Keys) -> None:
        self._nodes = nodes
        self._keys = keys

    @property
    def groups(self) -> Sequence[range]:
        return self._nodes.groups

    async def claim(self, group: range, limits: Mapping[Queue, int]) -> tuple[list[Lease], bool]:
        """Leases the due games, oldest first, up to each queue's limit in each partition. Also
        returns whether more games may be waiting.

        In a full Redis only expiry and migrations can succeed, so no other queue is served there.
        """
        kinds = list(limits)
        claim = scripts.CLAIM(
            {},
            queues=[self._keys.partitions[each][kind] for each in group for kind in kinds],
            lease=LEASE,
            limits=limits.values(),
            lease_when_full=_LEASE_WHEN_FULL,
            limits_when_full=[int(kind in _SERVED_WHEN_FULL) for kind in kinds],
        )
        asked = redis_clock.now()
        now, until, batches = await self._nodes.run(claim, group[0])
        if group[0] == 0:
            redis_clock.correct(int(now), asked)
        leases = [
            Lease(kinds[kind], game_id.decode(), int(now), int(until))
            for kind, game_ids in batches
            for game_id in game_ids
        ]
        return leases, any(len(game_ids) == limits[kinds[kind]] for kind, game_ids in batches)

    async def renew(self, lease: Lease, duration: int = _RENEWED_LEASE) -> bool:
        """Makes a lease last for `duration` microseconds from now. Returns False if the game has
        been claimed again."""
        partition = partition_of(lease.game_id)
        renew = scripts.RENEW(
            {"queue": self._keys.partitions[partition][lease.queue]},
            game_id=lease.game_id,
            leased_until=lease.until,
            lease=duration,
        )
        if until := await self._nodes.run(renew, partition):
            lease.until = int(until)
        return bool(until)

    async def hold(self, lease: Lease, work: Awaitable[T]) -> T:
        """Keeps a lease that has just been renewed for as long as `work` takes."""
        task = asyncio.ensure_future(work)
        try:
            while True:
                await asyncio.wait([task], timeout=_RENEW_EVERY)
                if task.done():
                    return task.result()
                with suppress(errors.Retryable):
                    await self.renew(lease)
        finally:
            task.cancel()

    async def postpone(self, lease: Lease, due: int) -> None:
        """Has a leased game come due again at a given time or, if that is 0, leave its queue."""
        partition = partition_of(lease.game_id)
        postpone = scripts.POSTPONE(
            {"queue": self._keys.partitions[partition][lease.queue]},
            game_id=lease.game_id,
            leased_until=lease.until,
            due=due,
        )
        await self._nodes.run(postpone, partition)

    async def back_off(self, lease: Lease) -> None:
        """Puts off work that failed, for longer each time. Each pause is stretched at random, so
        that games which failed together are not tried again together."""
        jitter = uniform(1, 1.25)
        partition = partition_of(lease.game_id)
        keys = self._keys.partitions[partition]
        release = scripts.RELEASE(
            {**keys, "queue": keys[lease.queue], "retries": keys[lease.queue.retries]},
            game_id=lease.game_id,
            leased_until=lease.until,
            failure=failure_count(lease.queue, lease.game_id),
            first_pause=int(_FIRST_PAUSE * jitter),
            longest_pause=int(_LONGEST_PAUSE * jitter),
        )
        await self._nodes.run(release, partition)


class RedisClock:
    """Redis's clock, as well as this worker can tell it without asking. Polling the queues keeps it
    right. Every stored time and deadline is by this clock, so clients are told its time too."""

    def __init__(self) -> None:
        self._ahead = 0

    def now(self) -> int:
        """In microseconds since 1970."""
        return time_ns() // 1000 + self._ahead

    def correct(self, told: int, asked: int) -> None:
        """Corrects the clock. Redis has just `told` the time, in answer to a call that was sent
        when `now` gave `asked`. Redis read its clock between then and now, so only an error beyond
        that span is corrected."""
        self._ahead += max(told - self.now(), 0) + min(told - asked, 0)


redis_clock = RedisClock()
