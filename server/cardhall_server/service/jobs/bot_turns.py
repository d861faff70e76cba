"""Playing the bots' turns, with tables where a person waits ahead of tables of bots alone."""

import asyncio
from collections.abc import Iterable
from random import SystemRandom
from typing import Final

from cardhall.v1.event_pb2 import CAUSE_BOT
from cardhall_engine import bots
from cardhall_engine.table import Change, Viewer
from cardhall_server import errors
from cardhall_server.service.jobs.bot_process import BotFailed, BotProcess
from cardhall_server.service.messages.responses import event_for, game_for
from cardhall_server.service.write.writer import Writer
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.games import GameStore
from cardhall_server.telemetry import logs
from cardhall_server.telemetry.failures import log_failures

_BACKLOG: Final = 32
"""Beyond this many turns in hand, a worker leaves its own games' turns in Redis, where the
oldest is served first and other workers can help."""


class _Line:
    """Games in order of arrival, each once, with their snapshot if it is at hand."""

    def __init__(self, players: int) -> None:
        self.players = players
        self.waiting: dict[str, Snapshot | None] = {}
        self.in_play: set[str] = set()
        self._order: asyncio.Queue[str] = asyncio.Queue()

    def add(self, game_id: str, snapshot: Snapshot | None) -> None:
        if game_id not in self.waiting:
            self._order.put_nowait(game_id)
        self.waiting[game_id] = snapshot

    async def next(self) -> tuple[str, Snapshot | None]:
        game_id = await self._order.get()
        return game_id, self.waiting.pop(game_id)


class BotTurns:
    def __init__(self, store: GameStore, writer: Writer) -> None:
        self._store = store
        self._writer = writer
        self._process = BotProcess()
        self._chance = SystemRandom()
        # The thinker serves players in turn, so a flood of exhibitions gets one share in nine.
        self._with_people = _Line(players=8)
        self._exhibitions = _Line(players=1)

    def offer(self, snapshot: Snapshot) -> None:
        seating = snapshot.table.seating
        line = self._with_people if seating.people else self._exhibitions
        if len(line.waiting) < _BACKLOG:
            line.add(seating.game_id, snapshot)

    def appetite(self) -> dict[str, int]:
        """How many turns to claim from each of a partition's queues."""
        lines = {"bots": self._with_people, "exhibitions": self._exhibitions}
        return {name: 2 * (len(line.waiting) < 2 * _BACKLOG) for name, line in lines.items()}

    def take(self, with_people: Iterable[str], exhibitions: Iterable[str]) -> None:
        for line, game_ids in (self._with_people, with_people), (self._exhibitions, exhibitions):
            for game_id in game_ids:
                # Or a turn that outlasts its lease would be thought through twice.
                if game_id not in line.in_play:
                    line.add(game_id, None)

    async def run(self) -> None:
        async with self._process, asyncio.TaskGroup() as players:
            for line in self._with_people, self._exhibitions:
                for _ in range(line.players):
                    players.create_task(self._play(line))

    async def _play(self, line: _Line) -> None:
        while True:
            game_id, snapshot = await line.next()
            line.in_play.add(game_id)
            with log_failures(game_id):
                snapshot = snapshot or (await self._store.load(game_id)).snapshot
                if snapshot is None:
                    await self._writer.delete(game_id, None)
                elif snapshot.table.bot_to_act:
                    await self._move(snapshot)
            line.in_play.discard(game_id)

    async def _move(self, snapshot: Snapshot) -> None:
        """If the commit loses a race, the worker that won it follows up."""
        table = snapshot.table
        try:
            change = await self._think(snapshot)
        except BotFailed as failure:
            logs.warn_seldom(
                "a bot failed, so its turn gets the forced move",
                game_id=table.seating.game_id,
                seat=table.bot_to_act,
                why=str(failure),
            )
            change = table.force(table.bot_to_act, CAUSE_BOT, self._chance)
        await self._writer.commit(snapshot, change)

    async def _think(self, snapshot: Snapshot) -> Change:
        table, rules = snapshot.table, snapshot.table.seating.rules
        viewer = Viewer(table.bot_to_act)
        recall = bots.recall(rules.kind)
        entries = await self._store.events(snapshot, max(table.version - recall, 0) + 1, recall)
        move = await self._process.choose(
            game_for(snapshot, viewer, legal_moves=True),
            [event_for(snapshot, entry, viewer) for entry in entries],
        )
        try:
            return table.move(viewer.seat, rules.parse(move), CAUSE_BOT)
        except errors.Refusal as refusal:  # Its message may name a card.
            raise BotFailed(f"its move was refused with {refusal.reason}") from None
