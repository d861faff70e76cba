"""Runs the work that no call asks for. Any worker may serve any queue.

A new kind of work is a name in `Queue` and a `Job` here.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Final, NamedTuple

from cardhall_server import errors
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.keys import Queue
from cardhall_server.store.polling import poll
from cardhall_server.store.queues import Lease, Queues, due_at_once
from cardhall_server.telemetry.failures import report

TICK: Final = 0.2
"""The mean seconds between polls. Together with the lease, this bounds how late a timer fires when
the worker that claimed it dies, unless every worker is behind with its calls."""
_BACKLOG: Final = 32
"""When this many games are waiting for a job, the worker leaves even the work of its own commits in
Redis. There the oldest work is served first, and other workers can help."""


class Due(NamedTuple):
    """A game that a queue has brought up, or that this worker has just stored."""

    game_id: str
    lease: Lease | None = None
    snapshot: Snapshot | None = None


class Job(NamedTuple):
    handle: Callable[[Due], Awaitable[None]]
    """Does the work. It must take the game out of the queue or make the game due later, as a commit
    does."""
    at_once: int
    """How many games the job works on together."""
    batch: int
    """How many games to claim at a time from each partition."""
    wanted: Callable[[], bool] = lambda: True
    """Whether the job's queue is worth polling at present."""


class _JobRunner:
    """Runs one job on its games in order of arrival, and never twice at once on the same game."""

    def __init__(self, job: Job, queues: Queues) -> None:
        self.job = job
        self.waiting: dict[str, Due] = {}
        self.running: dict[str, asyncio.Task[None]] = {}
        self._queues = queues

    def add(self, due: Due) -> None:
        self.waiting[due.game_id] = due
        self._start_next()

    def _start_next(self) -> None:
        if len(self.running) < self.job.at_once:
            game_id = next((each for each in self.waiting if each not in self.running), None)
            if game_id is not None:
                self.running[game_id] = asyncio.create_task(self._run(self.waiting.pop(game_id)))

    async def _run(self, due: Due) -> None:
        try:
            await self.job.handle(due)
        except errors.Retryable:
            pass  # The store logs what is wrong with Redis, and the lease runs out.
        except Exception as error:
            report(due.game_id, error)
            # A game that another worker can serve is not put off.
            if due.lease and not isinstance(error, errors.FOR_ANOTHER_WORKER):
                with suppress(errors.Retryable):
                    await self._queues.back_off(due.lease)
        del self.running[due.game_id]
        self._start_next()


class Scheduler:
    def __init__(self, queues: Queues, jobs: Mapping[Queue, Job]) -> None:
        self._queues = queues
        self._runners = {queue: _JobRunner(job, queues) for queue, job in jobs.items()}

    async def run(self) -> None:
        try:
            await poll(self._poll, lambda: self._queues.groups, TICK, can_wait=True)
        finally:
            for runner in self._runners.values():
                for task in runner.running.values():
                    task.cancel()

    def follow_up(self, snapshot: Snapshot) -> None:
        """Takes up at once whatever a commit of this worker's left for the server to do."""
        for queue in due_at_once(snapshot.table):
            if len(self._runners[queue].waiting) < _BACKLOG:
                self._runners[queue].add(Due(snapshot.table.seating.game_id, snapshot=snapshot))

    async def _poll(self, group: range) -> None:
        while await self._claim(group):
            pass

    async def _claim(self, group: range) -> bool:
        """Claims the games that are due, and returns whether to claim again at once."""
        limits = {
            queue: runner.job.batch
            for queue, runner in self._runners.items()
            if len(runner.waiting) < 2 * _BACKLOG and runner.job.wanted()
        }
        if not limits:
            return False
        leases, more = await self._queues.claim(group, limits)
        # Work that outlasts its lease is not done twice.
        fresh = [each for each in leases if each.game_id not in self._runners[each.queue].running]
        for lease in fresh:
            self._runners[lease.queue].add(Due(lease.game_id, lease))
        return more and bool(fresh)
