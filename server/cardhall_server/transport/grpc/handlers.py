"""GameService's methods, as gRPC calls them."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing
from typing import Any, Final, cast

import grpc
from google.protobuf.message_factory import GetMessageClass

from cardhall.v1 import service_pb2 as api
from cardhall_server.access.admission import Priority
from cardhall_server.access.permissions import Credentials
from cardhall_server.core.play import Answer, Malformed, PlaySession
from cardhall_server.core.streams.channel import Update
from cardhall_server.errors import Refusal
from cardhall_server.service import GameService
from cardhall_server.transport.calls import Call, Calls, Method, resumes
from cardhall_server.transport.grpc.context import Context, abort, peer
from cardhall_server.transport.grpc.first_message import FirstMessages
from cardhall_server.transport.grpc.queue_delay import QueueDelay, is_probe
from cardhall_server.transport.grpc.replies import Replies
from cardhall_server.transport.origin import Networks, client_address, has_proxy_header
from cardhall_server.transport.protobuf import decode, decode_step, encode_play, encode_update

SERVICE: Final = api.DESCRIPTOR.services_by_name["GameService"]

_BUSIEST: Final = ("SubmitMove", "GetGame", "CreateGame")
"""These methods get queues of their own in gRPC, so that a flood of creates cannot delay a move.
The other methods share one queue, because each queue adds a little to the cost of every call."""

_Body = Callable[[bytes, Context, Credentials], Awaitable[bytes | None]]


class Handlers:
    def __init__(
        self,
        service: GameService,
        calls: Calls,
        first_messages: FirstMessages,
        replies: Replies,
        own_channel: grpc.aio.Channel,
        trusted_proxies: Networks,
    ) -> None:
        self._service = service
        self._calls = calls
        self._first_messages = first_messages
        self._replies = replies
        self._trusted_proxies = trusted_proxies
        self._played_move = Method(calls, "SubmitMove", "grpc", streams=False)
        self._own_channel = own_channel
        self._shared_queue = self._watch_queue("ListGames", Priority.SETUP)
        calls.admission.make_way_for(self._shared_queue.oldest)  # Streams resume through it.

    def register(self, server: grpc.aio.Server) -> None:
        handlers: dict[str, Any] = {
            name: grpc.stream_unary_rpc_method_handler(self._call(name, self._unary(name)))
            for name in self._service.unary
        }
        for name, body in (
            ("StreamState", self._stream_state),
            ("StreamChanges", self._stream_changes),
            ("Play", self._play),
        ):
            handlers[name] = grpc.stream_stream_rpc_method_handler(self._call(name, body))
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)]
        )
        server.add_registered_method_handlers(
            SERVICE.full_name, {name: handlers[name] for name in _BUSIEST}
        )

    def _watch_queue(self, name: str, priority: Priority) -> QueueDelay:
        queue = QueueDelay(self._own_channel, f"/{SERVICE.full_name}/{name}")
        self._calls.admission.watch(priority, queue.oldest)
        if priority is Priority.MOVE:
            self._calls.admission.make_way_for(queue.oldest)
        return queue

    def _call(self, name: str, body: _Body) -> Callable[[Any, Any], Any]:
        streams = SERVICE.methods_by_name[name].server_streaming
        method = Method(self._calls, name, "grpc", streams=streams)
        queue = self._watch_queue(name, method.priority) if name in _BUSIEST else self._shared_queue
        first_field = "attach" if name == "Play" else "request"

        async def handle(_: object, context: Context) -> bytes | None:
            headers = cast(Mapping[str, str], dict(context.invocation_metadata() or ()))
            if is_probe(headers):
                return b""
            waited = queue.note_call()
            # A stream's priority is not known until its first message has been read.
            if not streams and (overloaded := method.turn_away(headers, waited)):
                await abort(context, overloaded)
            credentials = Credentials(
                headers.get("authorization"),
                headers.get("cardhall-seat"),
                lambda: self._address(context),
                relayed="authorization" not in headers and has_proxy_header(headers),
            )
            try:
                # A call counts only once its request has come, so a silent call takes no place.
                request = await self._first_messages.read(context, first_field)
                resuming = streams and _resumes(name, request)
                async with Call(method, headers, resumes=resuming, has_queued=True):
                    if context.time_remaining() == 0:
                        raise asyncio.CancelledError
                    try:
                        return await body(request, context, credentials)
                    except grpc.aio.InternalError:  # The caller went away during a write.
                        raise asyncio.CancelledError from None
            except Refusal as refusal:
                await abort(context, refusal)

        return handle

    def _unary(self, name: str) -> _Body:
        kind = GetMessageClass(SERVICE.methods_by_name[name].input_type)
        answer = self._service.unary[name]

        async def body(request: bytes, context: Context, who: Credentials) -> bytes:
            reply = (await answer(decode(kind, request), who)).SerializeToString()
            self._replies.returning(context, reply)
            return reply

        return body

    async def _stream_state(self, request: bytes, context: Context, who: Credentials) -> None:
        streams = self._service.streams
        async with streams.follow(decode(api.StreamStateRequest, request), who) as follower:
            while not follower.done:
                await follower.wait()
                await self._replies.write(context, (await follower.take()).encoded(encode_update))

    async def _stream_changes(self, request: bytes, context: Context, who: Credentials) -> None:
        stream = self._service.streaming["StreamChanges"]
        changes = stream(decode(api.StreamChangesRequest, request), who)
        async with aclosing(changes):
            async for message in changes:
                await self._replies.write(context, message.SerializeToString())
                del message  # Otherwise an idle stream would keep its last page.

    async def _play(self, request: bytes, context: Context, who: Credentials) -> None:
        connection = _PlayCall(context, self._played_move, self._replies)
        session = PlaySession(self._service.streams, self._service.commands, connection)
        await session.run(decode_step(request), who)

    def _address(self, context: Context) -> str:
        metadata = context.invocation_metadata() or ()
        forwarded = (str(value) for key, value in metadata if key == "x-forwarded-for")
        return client_address(peer(context)[0], forwarded, self._trusted_proxies)


class _PlayCall:
    """A gRPC call as the connection of a Play session."""

    def __init__(self, context: Context, submit: Method, replies: Replies) -> None:
        self._context = context
        self._submit = submit
        self._replies = replies

    def submitting(self) -> Call:
        return Call(self._submit, {})

    async def read(self) -> api.PlayRequest | Malformed | None:
        data = await self._context.read()
        return decode_step(data) if isinstance(data, bytes) else None

    async def send(self, update: Update, answer: Answer | None = None) -> None:
        await self._replies.write(self._context, encode_play(update, answer))


def _resumes(name: str, request: bytes) -> bool:
    try:
        return resumes(decode(GetMessageClass(SERVICE.methods_by_name[name].input_type), request))
    except Refusal:
        return False  # The request is refused later, when the call has been admitted.
