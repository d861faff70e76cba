"""What the server does unasked: timeouts, owed moves and expiry. Every worker keeps every game."""

import asyncio
from collections.abc import Coroutine
from random import SystemRandom
from typing import Final

from cardhall_server.service.jobs.bot_turns import BotTurns
from cardhall_server.service.write.writer import ATTEMPTS, Writer
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.games import GameStore
from cardhall_server.store.queues import Timers
from cardhall_server.telemetry import metrics
from cardhall_server.telemetry.failures import log_failures

TICK: Final = 0.2
"""With the lease, this bounds how late a timer is when the worker that claimed it dies."""
_BATCH: Final = 8


class Scheduler:
    def __init__(self, store: GameStore, timers: Timers, writer: Writer, bots: BotTurns) -> None:
        self._store = store
        self._timers = timers
        self._writer = writer
        self._bots = bots
        self._chance = SystemRandom()
        self._jobs: dict[range | str, asyncio.Task[None]] = {}
        """By game or group of partitions, so that a slow Redis node holds up no other's timers."""

    async def run(self) -> None:
        try:
            while True:
                for group in self._timers.groups:
                    if group not in self._jobs:
                        self._start(group, self._poll(group))
                await asyncio.sleep(TICK)
        finally:
            for job in self._jobs.values():
                job.cancel()

    def follow_up(self, snapshot: Snapshot) -> None:
        """Takes up at once whatever a commit of this worker's left for the server to do."""
        table = snapshot.table
        game_id = table.seating.game_id
        if table.owes_move and game_id not in self._jobs:
            self._start(game_id, self._attend(game_id, now=0))
        if table.bot_to_act:
            self._bots.offer(snapshot)

    def _start(self, key: range | str, job: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = self._jobs[key] = asyncio.create_task(job)
        task.add_done_callback(lambda _: self._jobs.pop(key))
        return task

    async def _poll(self, group: range) -> None:
        with log_failures():
            more = True
            while more:
                due = await self._timers.claim(group, timers=_BATCH, **self._bots.appetite())
                self._bots.take(due.bots, due.exhibitions)
                fresh = [game_id for game_id in due.timers if game_id not in self._jobs]
                jobs = [self._start(game_id, self._attend(game_id, due.now)) for game_id in fresh]
                await asyncio.gather(*jobs)
                more = due.more and bool(fresh)

    async def _attend(self, game_id: str, now: int) -> None:
        """Makes every change that is due. Each new deadline runs from the moment of its commit,
        so after an outage nobody loses more than the turn that they were on."""
        with log_failures(game_id):
            snapshot = None
            for _ in range(ATTEMPTS):
                snapshot = snapshot or (await self._store.load(game_id)).snapshot
                if snapshot is None or snapshot.expires <= now:
                    await self._writer.delete(game_id, snapshot)
                    return
                table, deadline = snapshot.table, snapshot.deadline
                if table.owes_move:
                    snapshot = await self._writer.commit(
                        snapshot, table.make_owed_move(self._chance)
                    )
                elif 0 < deadline <= now:
                    snapshot = await self._writer.commit(snapshot, table.time_out(self._chance))
                    if snapshot is not None:
                        metrics.timer_lag.observe((snapshot.updated - deadline) / 1_000_000)
                else:
                    return
