"""Playing the bots' turns."""

from random import SystemRandom

from cardhall.v1.event_pb2 import CAUSE_BOT
from cardhall_engine.table import Change
from cardhall_server import errors
from cardhall_server.service.bots.process import BotFailed, BotProcess
from cardhall_server.service.bots.questions import seen_by
from cardhall_server.service.jobs.scheduler import Due
from cardhall_server.service.write.writer import Writer
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.games import GameStore
from cardhall_server.telemetry import logs


class BotTurns:
    def __init__(self, store: GameStore, writer: Writer, process: BotProcess) -> None:
        self._store = store
        self._writer = writer
        self._process = process
        self._chance = SystemRandom()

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
        table, seat = snapshot.table, snapshot.table.bot_to_act
        bot = table.seating[seat].bot or table.seating[seat].autoplay
        move = await self._process.choose(bot, await seen_by(seat, snapshot, self._store))
        try:
            return table.move(seat, table.seating.rules.parse(move), CAUSE_BOT)
        except errors.Refusal as refusal:  # Its message may name a card.
            raise BotFailed(f"its move was refused with {refusal.reason}") from None
