"""An HTTP listener for the API or the admin port, with a cap on its connections and on the
memory that they hold."""

import asyncio
import socket
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from ssl import SSLContext
from typing import Any, Final, cast

from aiohttp import web

from cardhall_server.telemetry import logs, metrics
from cardhall_server.transport.budget import Budget
from cardhall_server.transport.calls import IDLE_TIMEOUT, MAX_HEADER_BYTES
from cardhall_server.transport.http.connection import (
    HEADERS_TOO_LARGE,
    UNSENT_IN_KERNEL,
    Connection,
    head_size,
)
from cardhall_server.transport.http.refusals import refuse

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

_ACCEPTS_AT_ONCE: Final = 64
_PAUSE: Final = 0.1
_BUDGET: Final = 32 << 20
_TCP_NOTSENT_LOWAT: Final = 0x201 if sys.platform == "darwin" else 25
"""A Python that was built for old systems too, as conda's is, has no name for this option."""
_IDLE: Final = web.RequestKey("idle", dict[Connection, None])


@contextmanager
def awaiting_caller(request: web.BaseRequest) -> Iterator[None]:
    """Within this context the connection counts as idle, so it may be dropped to make room."""
    connection = cast(Connection, request.protocol)
    request[_IDLE][connection] = None
    connection.keep(head_size(request))
    try:
        yield
    finally:
        request[_IDLE].pop(connection, None)
        connection.keep(0)


class Listener(web.Server):
    """At the cap, a new connection replaces the connection that has gone longest without sending a
    whole request. So callers who send nothing cannot lock out other callers."""

    def __init__(
        self, handler: Handler, bound: socket.socket, *, cap: int, tls: SSLContext | None = None
    ) -> None:
        super().__init__(self._serve, handler_cancellation=True)
        self._event_loop = asyncio.get_running_loop()
        self._handler = handler
        self._bound = bound
        self._cap = cap
        self._tls = tls
        self._budget = Budget(_BUDGET, self._drop)
        self._open_connections: set[Connection] = set()
        self._idle: dict[Connection, None] = {}
        """The connections that have no whole request under way, with the oldest first."""
        self._opening: set[asyncio.Task[None]] = set()
        bound.setblocking(False)
        bound.setsockopt(socket.IPPROTO_TCP, _TCP_NOTSENT_LOWAT, UNSENT_IN_KERNEL)
        bound.listen(4096)
        self._listen()

    async def stop(self, grace: float) -> None:
        """Waits at most twice `grace` for calls under way."""
        self._event_loop.remove_reader(self._bound)
        self._bound.close()
        for opening in self._opening:
            opening.cancel()
        await asyncio.sleep(0)  # Requests that have been read already may start.
        self.pre_shutdown()
        await self.shutdown(grace)

    def connection_lost(self, handler: Any, exc: BaseException | None = None) -> None:
        self._forget(handler)
        super().connection_lost(handler, exc)

    async def _serve(self, request: web.BaseRequest) -> web.StreamResponse:
        connection, request[_IDLE] = cast(Connection, request.protocol), self._idle
        content, size = request.content, head_size(request)

        def arrived() -> None:
            self._idle.pop(connection, None)
            connection.taken(size)

        def finished() -> None:
            connection.taken(content.total_bytes)
            connection.expect_head()
            if connection in self._open_connections:
                self._idle[connection] = None

        connection.head_arrived()
        self._idle.pop(connection, None)
        self._idle[connection] = None  # It is the newest idle connection until its body arrives.
        content.on_eof(arrived)
        try:
            if size > MAX_HEADER_BYTES:
                return refuse(HEADERS_TOO_LARGE, {})
            return await self._handler(request)
        finally:
            content.on_eof(finished)

    def _listen(self) -> None:
        if self._bound.fileno() >= 0:
            self._event_loop.add_reader(self._bound, self._accept)

    def _accept(self) -> None:
        for _ in range(_ACCEPTS_AT_ONCE):
            try:
                accepted = self._bound.accept()[0]
            except (BlockingIOError, ConnectionError):
                return
            except OSError as error:
                logs.warn_seldom("cannot accept a connection", why=error.strerror)
                self._event_loop.remove_reader(self._bound)
                self._event_loop.call_later(_PAUSE, self._listen)
                return
            at_cap = len(self._open_connections) >= self._cap
            if at_cap and not self._make_room():
                accepted.close()
                continue
            connection = Connection(
                self,
                accepted,
                self._budget,
                access_log=None,
                auto_decompress=False,
                keepalive_timeout=IDLE_TIMEOUT,
                lingering_time=1.0,
                max_headers=64,
                max_line_size=MAX_HEADER_BYTES,
                max_field_size=MAX_HEADER_BYTES,
            )
            self._open_connections.add(connection)
            self._idle[connection] = None
            self._opening.add(opening := asyncio.create_task(self._open(connection, accepted)))
            opening.add_done_callback(self._opening.discard)
            if at_cap:
                return  # The dropped connection needs a moment to give back its file.

    async def _open(self, connection: Connection, accepted: socket.socket) -> None:
        try:
            await connection.open(self._tls)
        except OSError as error:
            logs.warn_seldom("a TLS handshake failed", why=str(error) or type(error).__name__)
            self._forget(connection)
            accepted.close()

    def _make_room(self) -> bool:
        logs.warn_seldom("at the limit of HTTP connections, and dropping some", limit=self._cap)
        if not self._idle:
            metrics.dropped_connections.inc()
            return False
        self._drop(next(iter(self._idle)))
        return True

    def _drop(self, connection: Connection) -> None:
        metrics.dropped_connections.inc()
        connection.drop()
        self._forget(connection)

    def _forget(self, connection: Connection) -> None:
        self._open_connections.discard(connection)
        self._idle.pop(connection, None)

    @property
    def connection_count(self) -> int:
        return len(self._open_connections)
