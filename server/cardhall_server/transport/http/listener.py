"""An HTTP listener with a cap on connections, for the API and for the admin port."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from ssl import SSLContext
from typing import Any, Final

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.http_exceptions import LineTooLong

from cardhall_server import errors
from cardhall_server.telemetry import logs, metrics
from cardhall_server.transport.calls import IDLE_TIMEOUT, REQUEST_WITHIN
from cardhall_server.transport.http.refusals import refuse

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

_ACCEPTS_AT_ONCE: Final = 64
_PAUSE: Final = 0.1
_IDLE: Final = web.RequestKey("idle", dict[object, None])


def _not_malformed_http(record: logging.LogRecord) -> bool:
    """aiohttp reports a malformed request by quoting it, and it may hold a token."""
    error = record.exc_info and record.exc_info[1]
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)


logging.getLogger("aiohttp.server").addFilter(_not_malformed_http)


@contextmanager
def awaiting_caller(request: web.BaseRequest) -> Iterator[None]:
    """Meanwhile, the connection counts as one that has not sent a whole request."""
    request[_IDLE][request.protocol] = None
    try:
        yield
    finally:
        request[_IDLE].pop(request.protocol, None)


class _Connection(web.RequestHandler):
    __slots__ = ()

    def handle_error(
        self,
        request: web.BaseRequest,
        status: int = 500,
        exc: BaseException | None = None,
        message: str | None = None,
    ) -> web.StreamResponse:
        """aiohttp would answer an overlong token by quoting it, and give no reason."""
        if isinstance(exc, LineTooLong) and "bearer " in str(exc.args[0]).lower():
            why = f"the credential is too long: a header may have {self.max_field_size} bytes"
            response = refuse(errors.BadCredential(why), {})
            response.force_close()
            return response
        return super().handle_error(request, status, exc, message)


class Listener(web.Server):
    """At the cap, a new connection takes the place of the one that has gone longest without a
    whole request, so callers who send nothing cannot lock out those who do."""

    def __init__(
        self, handler: Handler, bound: socket.socket, *, cap: int, tls: SSLContext | None = None
    ) -> None:
        super().__init__(
            self._serve,
            handler_cancellation=True,
            access_log=None,
            auto_decompress=False,
            keepalive_timeout=IDLE_TIMEOUT,
            lingering_time=1.0,
            max_headers=64,
        )
        self._handler = handler
        self._bound = bound
        self._cap = cap
        self._tls = tls
        self._sockets: dict[object, socket.socket] = {}
        self._idle: dict[object, None] = {}
        """Oldest first."""
        self._opening: set[asyncio.Task[None]] = set()
        bound.setblocking(False)
        bound.listen(4096)
        self._listen()

    def __call__(self) -> web.RequestHandler:
        return _Connection(self, loop=self._loop, **self._kwargs)

    async def stop(self, grace: float) -> None:
        """Waits at most twice `grace` for calls under way."""
        self._loop.remove_reader(self._bound)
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
        connection, request[_IDLE] = request.protocol, self._idle
        self._idle.pop(connection, None)
        if not request.content.is_eof():
            self._idle[connection] = None
            request.content.on_eof(lambda: self._idle.pop(connection, None))
        try:
            return await self._handler(request)
        finally:
            if connection in self._sockets:
                self._idle[connection] = None

    def _listen(self) -> None:
        if self._bound.fileno() >= 0:
            self._loop.add_reader(self._bound, self._accept)

    def _accept(self) -> None:
        for _ in range(_ACCEPTS_AT_ONCE):
            try:
                accepted = self._bound.accept()[0]
            except (BlockingIOError, ConnectionError):
                return
            except OSError as error:
                logs.warn_seldom("cannot accept a connection", why=error.strerror)
                self._loop.remove_reader(self._bound)
                self._loop.call_later(_PAUSE, self._listen)
                return
            at_cap = len(self._sockets) >= self._cap
            if at_cap and not self._make_room():
                accepted.close()
                continue
            connection = self()
            self._sockets[connection], self._idle[connection] = accepted, None
            self._opening.add(opening := asyncio.create_task(self._open(connection, accepted)))
            opening.add_done_callback(self._opening.discard)
            if at_cap:
                return  # The one that made room needs a moment to give back its file.

    async def _open(self, connection: asyncio.Protocol, accepted: socket.socket) -> None:
        try:
            await self._loop.connect_accepted_socket(
                lambda: connection,
                accepted,
                ssl=self._tls,
                ssl_handshake_timeout=REQUEST_WITHIN if self._tls else None,
            )
        except OSError as error:
            logs.warn_seldom("a TLS handshake failed", why=str(error) or type(error).__name__)
            self._forget(connection)
            accepted.close()

    def _make_room(self) -> bool:
        metrics.dropped_connections.inc()
        logs.warn_seldom("at the limit of HTTP connections, and dropping some", limit=self._cap)
        if not self._idle:
            return False
        oldest = next(iter(self._idle))
        with suppress(OSError):  # It is closing already.
            self._sockets[oldest].shutdown(socket.SHUT_RDWR)
        self._forget(oldest)
        return True

    def _forget(self, connection: object) -> None:
        self._sockets.pop(connection, None)
        self._idle.pop(connection, None)

    @property
    def connection_count(self) -> int:
        return len(self._sockets)
