"""Playing the bots' turns."""

import asyncio
from contextlib import suppress
from random import SystemRandom
from time import monotonic
from typing import Final

from cardhall.v1.event_pb2 import CAUSE_BOT, CAUSE_PLAYER, CAUSE_TIMEOUT
from cardhall.v1.service_pb2 import StreamStateResponse
from cardhall_engine.table import Change, Table
from cardhall_server.core.feature import Parts
from cardhall_server.core.scheduler import Due
from cardhall_server.features.bots.process import Audience, BotFailed, BotProcess, seen_by, try_move
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.queues import LEASE, redis_clock
from cardhall_server.telemetry import logs

_CHECK_WITHIN: Final = 0.05
"""Seconds for which the bots' process may stand idle while Redis is asked about a game."""
_STAND_IN_PAUSE: Final = 2_000_000
"""Microseconds for which a bot waits before it moves for a person, who can then follow the game and
take the seat back."""


class BotTurns:
    def __init__(self, parts: Parts, process: BotProcess) -> None:
        self._store = parts.store
        self._writer = parts.writer
        self._process = process
        self._chance = SystemRandom()

    async def play(self, due: Due) -> None:
        snapshot = due.snapshot or (await self._store.load(due.game_id)).snapshot
        if snapshot is None:
            await self._writer.delete(due.game_id, None)
        elif seat := snapshot.table.bot_to_act:
            stands_in = seat not in snapshot.table.seating.bots
            # A turn that is too early stays in its queue, and comes up again when its lease ends.
            if not stands_in or snapshot.updated + _STAND_IN_PAUSE <= redis_clock.now():
                await self._move(snapshot)

    async def _move(self, snapshot: Snapshot) -> None:
        """Plays one move. If the commit loses a race, the worker that won plays any next turn."""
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
        if change is not None:
            await self._writer.commit(snapshot, change)

    async def _think(self, snapshot: Snapshot) -> Change | None:
        """Returns None if the game moved on while its turn waited for the process."""
        table, seat = snapshot.table, snapshot.table.bot_to_act
        bot = table.seating[seat].bot or table.seating[seat].autoplay
        seen, asked = await seen_by(seat, snapshot, self._store), monotonic()
        async with self._process.reserved(table.seating.game_id, _audience(table, seen)):
            # Once the lease has run out, another worker may have played this turn.
            if monotonic() - asked > LEASE / 1e6 and await self._has_moved_on(snapshot):
                return None
            move = await self._process.choose(bot, seen)
        return try_move(table, seat, move)

    async def _has_moved_on(self, snapshot: Snapshot) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(_CHECK_WITHIN):
                stored = (await self._store.load(snapshot.table.seating.game_id)).snapshot
                return stored is None or stored.tag != snapshot.tag
        return False


def _audience(table: Table, seen: StreamStateResponse) -> Audience:
    """Who waits for this turn. The newest moves decide, since people leave without resigning."""
    if not table.seating.attended:
        return Audience.NOBODY
    kind = table.seating.rules.field
    causes = {event.cause for event in seen.events if event.WhichOneof("change") == kind}
    if CAUSE_PLAYER in causes:
        return Audience.PLAYING
    return Audience.NOBODY if CAUSE_TIMEOUT in causes else Audience.EXPECTED
