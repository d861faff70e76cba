"""A time limit and a cap for calls that open and then send nothing.

gRPC runs a unary handler only once its message has come, and would wait for that for ever. So
every method is served as if its requests were a stream, and reads the first one here.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, Final

import grpc

from cardhall_server.errors import InvalidRequest, Refusal
from cardhall_server.telemetry import logs
from cardhall_server.transport.calls import REQUEST_WITHIN
from cardhall_server.transport.grpc.wire import Context, abort

_OTHER_SERVICES: Final = "/grpc."


class FirstMessages(grpc.aio.ServerInterceptor):
    """As an interceptor, it does the same for the stock services: health and reflection."""

    def __init__(self, most_waiting: int) -> None:
        self._most_waiting = most_waiting
        self._waiting: dict[asyncio.Timeout, None] = {}

    async def read(self, context: Context, field: str = "request") -> Any:
        """Beyond the cap, it is the call that has waited longest that is given up."""
        if len(self._waiting) >= self._most_waiting:
            del self._waiting[oldest := next(iter(self._waiting))]
            if not oldest.expired():
                oldest.reschedule(0)
        limit = asyncio.timeout(REQUEST_WITHIN)
        self._waiting[limit] = None
        try:
            async with limit:
                if not isinstance(message := await context.read(), type(grpc.aio.EOF)):
                    return message
        except TimeoutError:
            logs.warn_seldom("ended a gRPC call that sent no message", waiting=len(self._waiting))
        finally:
            self._waiting.pop(limit, None)
        raise InvalidRequest(field, "must be the first message, and come at once")

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], details: grpc.HandlerCallDetails
    ) -> Any:
        stock = await continuation(details)
        if stock is None or not details.method.startswith(_OTHER_SERVICES):
            return stock

        async def requests(first: Any, rest: AsyncIterator[Any]) -> AsyncIterator[Any]:
            yield first
            async for request in rest:
                yield request

        async def handle(rest: AsyncIterator[Any], context: Any) -> None:
            try:
                first = await self.read(context)
            except Refusal as refusal:
                await abort(context, refusal)
            if stock.unary_unary:
                await context.write(await stock.unary_unary(first, context))
            elif stock.unary_stream:
                await stock.unary_stream(first, context)
            else:
                async for response in stock.stream_stream(requests(first, rest), context):
                    await context.write(response)

        return grpc.stream_stream_rpc_method_handler(
            handle, stock.request_deserializer, stock.response_serializer
        )
