"""The change feed: every game that has changed since a cursor, for an operator's back end."""

import asyncio
import struct
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from time import monotonic
from typing import Final, TypeVar

from google.protobuf.duration_pb2 import Duration

from cardhall.v1 import service_pb2 as api
from cardhall_engine.table import Viewer
from cardhall_server import errors
from cardhall_server.access.admission import Priority
from cardhall_server.access.permissions import Credentials
from cardhall_server.core import cursors, validation
from cardhall_server.core.feature import Feature, Parts, StreamingCall, UnaryCall
from cardhall_server.core.responses import game_for
from cardhall_server.redis.topology import PARTITIONS
from cardhall_server.store.changes import Changed
from cardhall_server.store.queues import redis_clock

_POLL: Final = 0.2
_IN_A_MESSAGE: Final = 128
_LONGEST_WAIT: Final = 30
_CURSOR: Final = struct.Struct(f">{PARTITIONS}Q")
"""A cursor holds the reader's position in each partition."""

_Message = TypeVar("_Message", api.StreamChangesResponse, api.ListChangesResponse)


def build(parts: Parts) -> Feature:
    changes = Changes(parts)
    return Feature(
        calls={"ListChanges": UnaryCall(Priority.BULK, changes.list_changes)},
        streaming_calls={"StreamChanges": StreamingCall(Priority.VIEW, changes.stream)},
        drain=changes.drain,
    )


class Changes:
    def __init__(self, parts: Parts) -> None:
        self._authenticator = parts.authenticator
        self._admission = parts.admission
        self._pages = parts.pages
        self._store = parts.store
        self._index = parts.change_index
        self._heartbeat = max(parts.settings.heartbeat.total_seconds() - _POLL, _POLL)
        self._draining = asyncio.Event()

    async def stream(
        self, request: api.StreamChangesRequest, credentials: Credentials
    ) -> AsyncGenerator[api.StreamChangesResponse]:
        changed = await self._index.after(await self._start(request, credentials), _IN_A_MESSAGE)
        while not self._draining.is_set():
            message = await self._show(changed, api.StreamChangesResponse())
            message.server_time.FromMicroseconds(redis_clock.now())
            yield message
            changed = await self._next(changed, _IN_A_MESSAGE, self._heartbeat)
        raise errors.Draining

    async def list_changes(
        self, request: api.ListChangesRequest, credentials: Credentials
    ) -> api.ListChangesResponse:
        size, wait = validation.page_of_games(request.page_size), _seconds(request.wait)
        changed = await self._index.after(await self._start(request, credentials), size)
        if wait and changed.is_empty:
            with self._admission.long_poll():
                changed = await self._next(changed, size, wait)
        return await self._show(changed, api.ListChangesResponse(more=changed.more))

    def drain(self) -> None:
        self._draining.set()

    async def _start(
        self, request: api.StreamChangesRequest | api.ListChangesRequest, credentials: Credentials
    ) -> Sequence[int]:
        positions = _read_cursor(request.cursor) if request.cursor else None
        caller = await self._authenticator.caller(credentials)
        self._authenticator.admit_operator(caller, "reading changes")
        return positions or (await self._index.now() if request.from_now else [0] * PARTITIONS)

    async def _next(self, last: Changed, count: int, wait: float) -> Changed:
        """Waits for changes after `last`. Returns none if `wait` ends or the worker drains."""
        ends = monotonic() + wait
        while True:
            if not last.more:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._draining.wait(), min(_POLL, ends - monotonic()))
            if self._draining.is_set():
                return Changed([], [], last.positions, last.more)
            last = await self._index.after(last.positions, count)
            if not last.is_empty or monotonic() >= ends:
                return last

    async def _show(self, changed: Changed, message: _Message) -> _Message:
        message.cursor = cursors.wrap(_CURSOR.pack(*changed.positions), "changes")
        unreadable = await self._pages.read(
            changed.game_ids,
            lambda game: game_for(game, Viewer(operator=True), into=message.games.add()),
        )
        for game_id in unreadable:
            message.games.add(game_id=game_id)
        # A deletion is reported only once no failover can bring the game back.
        await asyncio.gather(*map(self._store.confirm_gone, changed.deleted_ids))
        message.deleted_game_ids.extend(changed.deleted_ids)
        return message


def _read_cursor(cursor: str) -> Sequence[int]:
    return _CURSOR.unpack(cursors.unwrap("cursor", cursor, _CURSOR.size, "changes"))


def _seconds(wait: Duration) -> float:
    seconds = wait.seconds + wait.nanos / 1e9
    if not 0 <= seconds <= _LONGEST_WAIT:
        raise errors.InvalidRequest("wait", f"must be from 0 to {_LONGEST_WAIT} seconds")
    return seconds
