"""Admission control: which calls a busy worker starts first, and which it refuses.

Calls of each priority wait in a lane. Each pass of the event loop starts only a few calls from each
lane, and fewest from the lanes of costly calls. So passes stay short, and the waiting happens here,
where it can be measured. A burst of calls simply waits. Once waits have stayed long for a while, as
in CoDel, the lane is overloaded, and it refuses calls for as long as it takes to keep the wait
short. Moves are refused only to keep their number within bounds.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from enum import IntEnum
from math import ceil, inf
from operator import call
from time import perf_counter
from typing import Final, NamedTuple

from cardhall_server.errors import Overloaded
from cardhall_server.telemetry import logs, metrics


class Priority(IntEnum):
    MOVE = 0
    """Changes a game that is under way, or resumes a stream that its players may be waiting on."""
    VIEW = 1
    """Reads one game as it stands, or opens a new stream."""
    SETUP = 2
    """Creates, joins or deletes a game."""
    BULK = 3
    """Reads history, or many games."""


class _Policy(NamedTuple):
    share: float
    """How many calls are started in each pass of the event loop."""
    patience: float
    """The longest wait, in seconds, while the lane is overloaded."""
    room: float
    """The lane takes no more calls once this share of `--max-calls` is in flight."""


_POLICIES: Final = {
    # A game sends its next move only once this one is answered, and must send a refused move again.
    # So refusing a move for its wait would shed no load, and only lose the move its place.
    Priority.MOVE: _Policy(share=64, patience=inf, room=1),
    Priority.VIEW: _Policy(share=16, patience=0.2, room=0.9),
    Priority.SETUP: _Policy(share=4, patience=0.05, room=0.75),
    Priority.BULK: _Policy(share=1 / 8, patience=0.05, room=0.75),
}
_LONG_WAIT: Final = 0.2
_PATIENCE_OUTSIDE: Final = 3.0
"""The longest wait for a move in a transport's own queue, which `--max-calls` does not bound."""
_SHORT_PASS_SHARE: Final = 1 / 8
"""gRPC needs several passes to hand over one call. While its moves fall behind, the lanes start
calls more slowly than that, or callers on other transports would take all of the worker's time."""
_BURST: Final = 0.5
"""Seconds for which every wait must be long before a lane is overloaded."""
_RECOVERY: Final = 1.0
"""A lane stops being overloaded after this many seconds without a refusal."""
_LONG_READS: Final = 2
LONG_READ_PATIENCE: Final = 2.0


class _Lane:
    def __init__(self, priority: Priority, max_calls: int) -> None:
        self.share, self.patience, room = _POLICIES[priority]
        self._full_share = self.share
        self.max_calls = ceil(max_calls * room)
        self.credit = self.max_credit = max(self.share, 1)
        self.queue: deque[tuple[float, asyncio.Future[None]]] = deque()
        self.shed = metrics.shed_calls.labels(priority.name.lower())
        self._long_since = inf
        self._last_long = self._last_refusal = -inf
        self._left_waiting: float | None = None
        """When the last pass was, if it left calls in the queue."""
        self._pass_time = 0.0
        """A moving average of the seconds between such passes."""

    def oldest(self) -> float:
        return self.queue[0][0] if self.queue else inf

    def refuses(self, since: float) -> bool:
        """Whether to refuse a call. `since` is when the longest-waiting call arrived."""
        now = perf_counter()
        if (waited := now - since) <= self.patience:
            self._long_since = inf
            return False
        if waited < _LONG_WAIT or now - self._last_long > _RECOVERY:
            self._long_since = inf
        if waited >= _LONG_WAIT:
            self._long_since, self._last_long = min(self._long_since, now), now
        if overloaded := now - self._long_since > _BURST or now - self._last_refusal < _RECOVERY:
            self._last_refusal = now
        return overloaded

    def is_full(self) -> bool:
        """Whether an overloaded lane holds all the calls that it can start in time. Refusing the
        next call at once costs far less than refusing it after it has waited."""
        now, wait = perf_counter(), len(self.queue) / self.share * self._pass_time
        if full := wait > self.patience / 2 and now - self._last_refusal < _RECOVERY:
            self._last_refusal = now
        return full

    def advance(self, *, short_pass: bool) -> bool:
        """Starts this pass's share of calls, and says whether the lane needs another pass."""
        if self._left_waiting is not None:
            self._pass_time += (perf_counter() - self._left_waiting - self._pass_time) / 8
        self.share = min(self._full_share, _SHORT_PASS_SHARE) if short_pass else self._full_share
        self.max_credit = max(self.share, 1)
        self.credit = min(self.credit + self.share, self.max_credit)
        while self.queue and self.credit >= 1:
            _, turn = self.queue.popleft()
            if not turn.cancelled():
                turn.set_result(None)
                self.credit -= 1
        self._left_waiting = perf_counter() if self.queue else None
        return self.credit < self.max_credit


class Admission:
    def __init__(self, max_calls: int, max_streams: int) -> None:
        self.calls = self.streams = 0
        """How many calls and streams are open. The transports keep these counts."""
        self._max_streams = max_streams
        self._lanes = [_Lane(priority, max_calls) for priority in Priority]
        self._queues: list[list[Callable[[], float]]] = [
            [lane.oldest for lane in self._lanes[: priority + 1]] for priority in Priority
        ]
        self._outside: list[Callable[[], float]] = []
        """The queues in which a transport keeps moves before they reach their lane."""
        self._short_passes_until = -inf
        self._advancing = False
        self._long_reads = asyncio.Semaphore(_LONG_READS)
        # These refusals are made once, so that a transport has to encode each only once.
        self._slow = _overloaded("has more work than it can do in time")
        self._no_streams = _overloaded(f"is at its limit of {max_streams} open streams")
        self._no_calls = _overloaded(f"is near its limit of {max_calls} calls in flight")
        metrics.calls_in_flight.set_function(lambda: self.calls)

    def watch(self, priority: Priority, oldest: Callable[[], float]) -> None:
        """Counts a wait in this queue against calls of that priority and of every lower one.
        `oldest` gives the `perf_counter` time at which its first call arrived."""
        for queues in self._queues[priority:]:
            queues.append(oldest)

    def make_way_for(self, oldest: Callable[[], float]) -> None:
        """Keeps passes short whenever a queue that can hold moves falls behind."""
        self._outside.append(oldest)

    def refusal(self, priority: Priority, *, stream: bool, waited: float = 0) -> Overloaded | None:
        """Why a call that has `waited` in its transport cannot be taken now, or None if it can. The
        refusal is shared between calls, so send it and do not raise it."""
        if waited > _PATIENCE_OUTSIDE and priority is Priority.MOVE:
            return self._shed(priority, self._slow)
        if stream and self.streams >= self._max_streams:
            return self._shed(priority, self._no_streams)
        lane = self._lanes[priority]
        if not stream and self.calls >= lane.max_calls:
            return self._shed(priority, self._no_calls)
        longest_waiting = min(map(call, self._queues[priority]))
        if lane.refuses(longest_waiting) or (lane.queue and lane.is_full()):
            return self._shed(priority, self._slow)
        return None

    async def admit(self, priority: Priority, *, has_queued: bool = False) -> None:
        """Waits until a new call may start. Raises `Overloaded` if that took too long. A move that
        `has_queued` in its transport starts at once, or it would wait twice as long as others."""
        if has_queued and priority is Priority.MOVE:
            return
        lane, arrived = self._lanes[priority], perf_counter()
        # A short wait here must not count as recovery, since the call may have waited elsewhere.
        is_late = await self.turn(priority) and perf_counter() - arrived > lane.patience
        if is_late and lane.refuses(arrived):
            raise self._shed(priority, Overloaded(self._slow.message))

    async def turn(self, priority: Priority) -> bool:
        """Waits until the next step of a call may run, and returns whether it had to wait."""
        lane = self._lanes[priority]
        if not self._advancing:
            self._advancing = True
            asyncio.get_running_loop().call_soon(self._advance)
        if lane.credit >= 1 and not lane.queue:
            lane.credit -= 1
            return False
        turn = asyncio.get_running_loop().create_future()
        lane.queue.append((perf_counter(), turn))
        await turn
        return True

    @asynccontextmanager
    async def long_read(self, patience: float | None) -> AsyncIterator[None]:
        """Surrounds a read of many steps. Only a few long reads run at once, so that they leave
        room in the lane for short reads."""
        try:
            async with asyncio.timeout(patience):
                await self._long_reads.acquire()
        except TimeoutError:
            refusal = _overloaded("is busy reading long histories")
            raise self._shed(Priority.BULK, refusal) from None
        try:
            yield
        finally:
            self._long_reads.release()

    @contextmanager
    def long_poll(self) -> Iterator[None]:
        """Counts a call that only waits as a stream, so that it takes no other call's place."""
        if self.streams >= self._max_streams:
            raise self._shed(Priority.BULK, Overloaded(self._no_streams.message))
        self.calls, self.streams = self.calls - 1, self.streams + 1
        try:
            yield
        finally:
            self.calls, self.streams = self.calls + 1, self.streams - 1

    def _shed(self, priority: Priority, refusal: Overloaded) -> Overloaded:
        """Counts and logs a refusal, and returns it."""
        self._lanes[priority].shed.inc()
        logs.warn_seldom("overloaded, and refusing calls", why=refusal.message)
        return refusal

    def _advance(self) -> None:
        now = perf_counter()
        if any(now - oldest() > _LONG_WAIT for oldest in self._outside):
            self._short_passes_until = now + _RECOVERY
        short = now < self._short_passes_until
        self._advancing = any([lane.advance(short_pass=short) for lane in self._lanes])  # noqa: C419
        if self._advancing:
            asyncio.get_running_loop().call_soon(self._advance)


def _overloaded(why: str) -> Overloaded:
    return Overloaded(f"this worker {why}: try again shortly")
