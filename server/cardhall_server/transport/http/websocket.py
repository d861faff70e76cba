"""The Play stream over WebSocket: one message in each frame, as protobuf or JSON."""

import asyncio
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Final, Literal, NamedTuple, cast

from aiohttp import WSCloseCode, WSMsgType, web

from cardhall.v1.service_pb2 import PlayRequest, PlayResponse
from cardhall_server.access.permissions import Credentials
from cardhall_server.core.play import Answer, Malformed, PlaySession
from cardhall_server.core.streams.channel import Update
from cardhall_server.errors import Draining, InvalidRequest, Refusal, Retryable
from cardhall_server.json.encode import encode
from cardhall_server.service import GameService
from cardhall_server.transport import json_streams as json
from cardhall_server.transport import protobuf
from cardhall_server.transport.calls import (
    MAX_REQUEST_BYTES,
    REQUEST_WITHIN,
    Call,
    Calls,
    Method,
    resumes,
)
from cardhall_server.transport.http.connection import Connection
from cardhall_server.transport.http.cors import Cors
from cardhall_server.transport.http.listener import awaiting_caller
from cardhall_server.transport.status import rpc_status

PATH: Final = "/v1/play"

_CALLERS_FRAME_HEADER: Final = 6
_CLOSE_WITHIN: Final = 1.0
"""Seconds that a caller has to answer our close, before the connection is closed anyway."""
_PING_EVERY: Final = 8.0
_PINGS_TO_BE_AWAY: Final = 3


class _Encoding(NamedTuple):
    frame: WSMsgType
    decode_step: Callable[[bytes], PlayRequest | Malformed]
    encode_play: Callable[[Update, Answer | None], bytes]
    encode: Callable[[PlayResponse], bytes]


_JSON: Final = _Encoding(WSMsgType.TEXT, json.decode_step, json.encode_play, encode)
_PROTOBUF: Final = _Encoding(
    WSMsgType.BINARY, protobuf.decode_step, protobuf.encode_play, PlayResponse.SerializeToString
)
_SUBPROTOCOLS: Final = {"cardhall.v1.proto": _PROTOBUF, "cardhall.v1.json": _JSON}


class PlaySockets:
    def __init__(self, service: GameService, calls: Calls) -> None:
        self._service = service
        self._play = Method(calls, "Play", "websocket", streams=True)
        self._submit = Method(calls, "SubmitMove", "websocket", streams=False)

    async def serve(
        self, request: web.BaseRequest, who: Credentials, cors: Cors
    ) -> web.StreamResponse:
        """Raises a `Refusal` only for a bad handshake. A browser cannot read a handshake's error,
        so every other refusal is sent as a message."""
        request = _with_one_offer(request)
        socket = _Socket(request, self._submit)
        with suppress(ConnectionError):
            await socket.accept(request)
            try:
                # A call counts only once it has attached, so a silent caller takes no place.
                with awaiting_caller(request):
                    first = await socket.read_first()
                async with Call(self._play, request.headers, resumes=resumes(first)):
                    if isinstance(first, PlayRequest) and not first.credential:
                        cors.check_sender(request)  # Browsers apply no CORS to a WebSocket.
                    session = PlaySession(self._service.streams, self._service.commands, socket)
                    with socket.pinging(session.set_present):
                        await session.run(first, who)
            except Refusal as refusal:
                await socket.end(_close_code(refusal), refusal)
            else:
                await socket.end(WSCloseCode.OK)
        return socket


class _Socket(web.WebSocketResponse[Literal[False]]):
    """The connection of a Play session."""

    def __init__(self, request: web.BaseRequest, submit: Method) -> None:
        super().__init__(
            timeout=_CLOSE_WITHIN,
            protocols=_SUBPROTOCOLS,
            autoping=False,  # aiohttp would answer a flood of pings before anyone else ran.
            compress=False,
            max_msg_size=MAX_REQUEST_BYTES + 1,  # This is the smallest size that aiohttp refuses.
            writer_limit=sys.maxsize,  # `_write` waits for the caller, after counting the bytes.
            decode_text=False,
        )
        self._encoding = _chosen_encoding(request)
        self._submit = submit
        self._protocol = cast(Connection, request.protocol)
        self._drain = request.writer.drain
        self._set_present: Callable[[bool], None] | None = None
        self._unanswered = 0

    async def accept(self, request: web.BaseRequest) -> None:
        if request.rel_url.raw_query_string:
            raise InvalidRequest("query", "is not read: send it all in the first message")
        if request.method != "GET" or not self.can_prepare(request):
            raise InvalidRequest("Upgrade", f"{PATH} takes only a WebSocket handshake")
        await self.prepare(request)
        self._protocol.upgraded()

    @contextmanager
    def pinging(self, set_present: Callable[[bool], None]) -> Iterator[None]:
        """Pings the caller, whose seat is away while the pings go unanswered. The socket stays
        open, because some libraries answer a ping only when their program next reads."""
        self._set_present, pings = set_present, asyncio.create_task(self._keep_pinging())
        try:
            yield
        finally:
            self._set_present = None  # Otherwise only the garbage collector could free the socket.
            pings.cancel()

    async def _keep_pinging(self) -> None:
        while True:
            await asyncio.sleep(_PING_EVERY)
            self._unanswered += 1
            if self._unanswered < _PINGS_TO_BE_AWAY:
                with suppress(ConnectionError):
                    await self.ping()
            elif self._unanswered == _PINGS_TO_BE_AWAY and self._set_present:
                self._set_present(False)

    def _on_pong(self) -> None:
        if self._unanswered >= _PINGS_TO_BE_AWAY and self._set_present:
            self._set_present(True)
        self._unanswered = 0

    def submitting(self) -> Call:
        return Call(self._submit, {})

    async def read_first(self) -> PlayRequest | Malformed:
        try:
            async with asyncio.timeout(REQUEST_WITHIN):
                return await self.read()
        except TimeoutError:
            return PlayRequest()

    async def read(self) -> PlayRequest | Malformed:
        kind, data, _ = await self.receive()
        while kind is WSMsgType.PING or kind is WSMsgType.PONG:
            self._protocol.taken(_CALLERS_FRAME_HEADER + len(data), whole=False)
            if kind is WSMsgType.PING:
                await self._write(data, WSMsgType.PONG)
            else:
                self._on_pong()
            await asyncio.sleep(0)  # A flood of pings must not hold up other callers.
            kind, data, _ = await self.receive()
        if kind is WSMsgType.TEXT and not (data.isascii() or _is_utf8(data)):
            await self.end(WSCloseCode.INVALID_TEXT, InvalidRequest("request", "is not UTF-8"))
            raise ConnectionResetError
        if kind is WSMsgType.BINARY or kind is self._encoding.frame:
            self._protocol.taken(_CALLERS_FRAME_HEADER + len(data))
            return self._encoding.decode_step(data)
        if kind is WSMsgType.TEXT:
            self._protocol.taken(_CALLERS_FRAME_HEADER + len(data))
            return Malformed(InvalidRequest("request", "must be a binary frame, to be protobuf"))
        raise ConnectionResetError

    async def send(self, update: Update, answer: Answer | None = None) -> None:
        await self._write(self._encoding.encode_play(update, answer), self._encoding.frame)

    async def end(self, code: int, refusal: Refusal | None = None) -> bool:
        """Sends the refusal, if there is one, and closes the socket."""
        if refusal is not None:
            message = self._encoding.encode(PlayResponse(error=rpc_status(refusal)))
            with suppress(ConnectionError):
                await self.send_frame(message, self._encoding.frame)
        reason = refusal.reason.encode() if refusal else b""
        return await super().close(code=code, message=reason, drain=False)

    async def close(self, *, code: int = WSCloseCode.OK, **_: object) -> bool:
        """aiohttp calls this when the caller closes, or sends a frame that cannot be read."""
        if code == WSCloseCode.OK:  # That code would say that the game is over.
            return await self.end(WSCloseCode.GOING_AWAY)
        too_big = code == WSCloseCode.MESSAGE_TOO_BIG
        problem = f"is over the limit of {MAX_REQUEST_BYTES} bytes" if too_big else "is a bad frame"
        return await self.end(code, InvalidRequest("request", problem))

    async def _write(self, data: bytes, kind: WSMsgType) -> None:
        """Waits while the caller is not reading, so that unread frames cannot pile up."""
        await self.send_frame(data, kind)
        self._protocol.wrote(len(data))
        if self._protocol.writing_paused:
            await self._drain()


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _with_one_offer(request: web.BaseRequest) -> web.BaseRequest:
    """A caller may offer subprotocols in several headers, but aiohttp reads only the first."""
    offers = request.headers.getall("Sec-WebSocket-Protocol", ())
    if len(offers) < 2:
        return request
    headers = request.headers.copy()
    headers["Sec-WebSocket-Protocol"] = ",".join(offers)
    return request.clone(headers=headers)


def _chosen_encoding(request: web.BaseRequest) -> _Encoding:
    """The first subprotocol that the caller offers and the server knows."""
    offered = request.headers.get("Sec-WebSocket-Protocol")
    if offered is None:
        return _JSON
    for name in offered.split(","):
        if encoding := _SUBPROTOCOLS.get(name.strip()):
            return encoding
    raise InvalidRequest("Sec-WebSocket-Protocol", f"must offer {' or '.join(_SUBPROTOCOLS)}")


def _close_code(refusal: Refusal) -> WSCloseCode:
    if isinstance(refusal, Draining):
        return WSCloseCode.SERVICE_RESTART
    if isinstance(refusal, Retryable):
        return WSCloseCode.TRY_AGAIN_LATER
    if refusal.status in ("INTERNAL", "DATA_LOSS"):
        return WSCloseCode.INTERNAL_ERROR
    return WSCloseCode.POLICY_VIOLATION
