"""GameService's methods, as gRPC calls them."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing
from typing import Any, Final, cast
from urllib.parse import unquote

import grpc
from google.protobuf.message_factory import GetMessageClass

from cardhall.v1 import service_pb2 as api
from cardhall_server.errors import Refusal
from cardhall_server.pacing import regroup
from cardhall_server.service.access import Credentials
from cardhall_server.service.games import GameService
from cardhall_server.transport.calls import Call, Calls, Method
from cardhall_server.transport.grpc.play import Play
from cardhall_server.transport.grpc.wire import Context, abort, decode, encode_update
from cardhall_server.transport.origin import Networks, client_address

SERVICE: Final = api.DESCRIPTOR.services_by_name["GameService"]

_Body = Callable[[Any, Context, Credentials], Awaitable[bytes | None]]


class Handlers:
    def __init__(self, service: GameService, calls: Calls, trusted_proxies: Networks) -> None:
        self._service = service
        self._calls = calls
        self._trusted_proxies = trusted_proxies
        self._played_move = Method(calls, "SubmitMove", "grpc", streams=False)

    def generic(self) -> grpc.GenericRpcHandler:
        handlers: dict[str, Any] = {
            name: grpc.unary_unary_rpc_method_handler(self._call(name, self._unary(name)))
            for name in self._service.unary
        }
        for name, kind, body in (
            ("StreamState", grpc.unary_stream_rpc_method_handler, self._stream_state),
            ("StreamChanges", grpc.unary_stream_rpc_method_handler, self._stream_changes),
            ("Play", grpc.stream_stream_rpc_method_handler, self._play),
        ):
            handlers[name] = kind(self._call(name, body))
        return grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)

    def _call(self, name: str, body: _Body) -> Callable[[Any, Any], Any]:
        streams = SERVICE.methods_by_name[name].server_streaming
        method = Method(self._calls, name, "grpc", streams=streams)

        async def handle(request: Any, context: Context) -> bytes | None:
            headers = cast(Mapping[str, str], dict(context.invocation_metadata() or ()))
            credentials = Credentials(
                headers.get("authorization"),
                headers.get("cardhall-seat"),
                lambda: self._address(context),
            )
            try:
                with Call(method, headers):
                    try:
                        return await body(request, context, credentials)
                    except grpc.aio.InternalError:  # How a write to a caller who has gone fails.
                        raise asyncio.CancelledError from None
            except Refusal as refusal:
                await abort(context, refusal)

        return handle

    def _unary(self, name: str) -> _Body:
        kind = GetMessageClass(SERVICE.methods_by_name[name].input_type)
        answer = self._service.unary[name]

        async def body(request: bytes, _: Context, credentials: Credentials) -> bytes:
            await regroup()
            encoded = (await answer(decode(kind, request), credentials)).SerializeToString()
            await regroup()
            return encoded

        return body

    async def _stream_state(self, request: bytes, context: Context, who: Credentials) -> None:
        streams = self._service.streams
        async with streams.follow(decode(api.StreamStateRequest, request), who) as follower:
            while not follower.done:
                await context.write(await follower.next(encode_update))

    async def _stream_changes(self, request: bytes, context: Context, who: Credentials) -> None:
        changes = self._service.streams.changes(decode(api.StreamChangesRequest, request), who)
        async with aclosing(changes):
            async for message in changes:
                await context.write(message.SerializeToString())

    async def _play(self, _: object, context: Context, who: Credentials) -> None:
        await Play(self._service, self._played_move, context, who).run()

    def _address(self, context: Context) -> str:
        peer = unquote(context.peer()).partition(":")[2].rpartition(":")[0].strip("[]")
        metadata = context.invocation_metadata() or ()
        forwarded = (str(value) for key, value in metadata if key == "x-forwarded-for")
        return client_address(peer, forwarded, self._trusted_proxies)
