"""GetHint: the move that the game's best bot would make in the caller's seat."""

import asyncio
from collections import OrderedDict
from typing import Final

from cardhall.v1.game_pb2 import GAME_KIND_CUSTOM, Move
from cardhall.v1.service_pb2 import GetHintRequest, GetHintResponse
from cardhall_server import errors
from cardhall_server.access.permissions import Credentials
from cardhall_server.core import validation
from cardhall_server.core.feature import Parts
from cardhall_server.features.bots.process import Audience, BotFailed, BotProcess, seen_by, try_move
from cardhall_server.store.codec import Snapshot
from cardhall_server.telemetry import logs

_PATIENCE: Final = 2.0
"""Seconds for which a hint waits for its table's turn with the bots' process."""
_REMEMBERED: Final = 1024
_BUSY: Final = "this worker's bots are too busy to give a hint: try again shortly"


class Hints:
    def __init__(self, parts: Parts, process: BotProcess) -> None:
        self._authenticator = parts.authenticator
        self._store = parts.store
        self._process = process
        self._waiting: dict[object, asyncio.Task[Move]] = {}
        self._given: OrderedDict[object, Move] = OrderedDict()
        """Recent hints, so that a caller who asks again gets the same hint at no cost."""

    async def get_hint(self, request: GetHintRequest, credentials: Credentials) -> GetHintResponse:
        game_id = validation.game_id(request.game_id)
        caller = await self._authenticator.caller(credentials)
        snapshot = (await self._store.load(game_id)).found()
        table = snapshot.table
        seat = caller.player(table.seating).seat
        if not table.seating.allows_hints:
            raise errors.NotAllowed("hints take a game that was created with `allow_hints`")
        if not table.seating.definition.strategies:
            raise errors.NotAllowed("this card game has no greedy or strong bot to give hints")
        table.check_not_over()
        table.check_started()
        table.check_not_paused()
        table.check_not_resigned(seat)
        table.check_turn(seat)
        return GetHintResponse(move=await self._hint(snapshot, seat), version=table.version)

    async def _hint(self, snapshot: Snapshot, seat: int) -> Move:
        # The key includes the time, because a failover can give a version to a different state.
        key = snapshot.table.seating.game_id, snapshot.table.version, snapshot.updated, seat
        if key in self._given:
            return self._given[key]
        if key not in self._waiting:
            self._waiting[key] = task = asyncio.create_task(self._think(snapshot, seat))
            task.add_done_callback(lambda task: self._remember(key, task))
        # Cancelling a question stops the bots' process, so a caller who hangs up must not cancel.
        return await asyncio.shield(self._waiting[key])

    async def _think(self, snapshot: Snapshot, seat: int) -> Move:
        seating = snapshot.table.seating
        *_, bot = seating.definition.strategies
        seen = await seen_by(seat, snapshot, self._store)
        try:
            async with (
                asyncio.timeout(_PATIENCE) as waiting,
                self._process.reserved(seen.game.game_id, Audience.PLAYING),
            ):
                waiting.reschedule(None)
                move = await self._process.choose(bot, seen, is_hint=True)
            try_move(snapshot.table, seat, move)
            return move
        except TimeoutError:
            raise errors.Overloaded(_BUSY) from None
        except BotFailed as failure:
            logs.warn_seldom("a bot gave no hint", game_id=seen.game.game_id, why=str(failure))
            if seating.rules.kind == GAME_KIND_CUSTOM:
                raise errors.GameFault(seating.rules.name, "its bot gave no legal move") from None
            raise errors.Internal from None

    def _remember(self, key: object, task: asyncio.Task[Move]) -> None:
        del self._waiting[key]
        if not task.cancelled() and task.exception() is None:
            self._given[key] = task.result()
            if len(self._given) > _REMEMBERED:
                self._given.popitem(last=False)
