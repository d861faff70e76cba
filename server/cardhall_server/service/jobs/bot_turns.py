"""Playing the bots' turns."""

import asyncio
from random import SystemRandom

from cardhall.v1.event_pb2 import CAUSE_BOT
from cardhall_engine import bots
from cardhall_engine.table import Change, Viewer
from cardhall_server import errors
from cardhall_server.service.jobs.bot_process import BotFailed, BotProcess
from cardhall_server.service.jobs.scheduler import Due
from cardhall_server.service.messages.responses import event_for, game_for
from cardhall_server.service.write.writer import Writer
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.games import GameStore
from cardhall_server.telemetry import logs


class BotTurns:
    def __init__(self, store: GameStore, writer: Writer) -> None:
        self._store = store
        self._writer = writer
        self._process = BotProcess()
        self._chance = SystemRandom()

    async def run(self) -> None:
        """Keeps the bots' process until cancelled."""
        async with self._process:
            await asyncio.Future()

    async def play(self, due: Due) -> None:
        snapshot = due.snapshot or (await self._store.load(due.game_id)).snapshot
        if snapshot is None:
            await self._writer.delete(due.game_id, None)
        elif snapshot.table.bot_to_act:
            await self._move(snapshot)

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
