"""The change feed: every game that has changed since a cursor, for an operator's back end."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from time import monotonic
from typing import Final

from cardhall.v1.game_pb2 import Game
from cardhall.v1.service_pb2 import StreamChangesRequest, StreamChangesResponse
from cardhall_engine.table import Viewer
from cardhall_server import errors
from cardhall_server.redis.partitions import PARTITIONS
from cardhall_server.service.access.permissions import Authenticator, Credentials
from cardhall_server.service.messages import cursors
from cardhall_server.service.messages.responses import game_for
from cardhall_server.service.read.pages import Pages
from cardhall_server.store.indexes import Indexes

_POLL: Final = 0.2


class Changes:
    def __init__(
        self, authenticator: Authenticator, pages: Pages, indexes: Indexes, heartbeat: float
    ) -> None:
        self._authenticator = authenticator
        self._pages = pages
        self._indexes = indexes
        self._heartbeat = heartbeat
        self._draining = asyncio.Event()

    async def stream(
        self, request: StreamChangesRequest, credentials: Credentials
    ) -> AsyncGenerator[StreamChangesResponse]:
        positions = cursors.read_changes(request.cursor) if request.cursor else [0] * PARTITIONS
        self._authenticator.admit_operator(
            await self._authenticator.caller(credentials), "streaming changes"
        )
        next_heartbeat = 0.0
        while not self._draining.is_set():
            game_ids, positions, more = await self._indexes.changed(positions)
            if game_ids or monotonic() >= next_heartbeat:
                yield await self._changed(game_ids, positions)
                next_heartbeat = monotonic() + self._heartbeat - _POLL
            if not more:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._draining.wait(), _POLL)
        raise errors.Draining

    def drain(self) -> None:
        self._draining.set()

    async def _changed(self, game_ids: list[str], positions: list[int]) -> StreamChangesResponse:
        message = StreamChangesResponse(cursor=cursors.for_changes(positions))
        too_new = await self._pages.read(
            game_ids, lambda game: game_for(game, Viewer(operator=True), into=message.games.add())
        )
        message.games.extend(Game(game_id=game_id) for game_id in too_new)
        return message
