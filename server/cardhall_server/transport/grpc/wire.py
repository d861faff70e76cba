"""Handlers take and give bytes, so that a bad request gets our error and not gRPC's, and so
that a message for many streams is encoded once."""

from functools import lru_cache
from typing import Final, NoReturn, TypeAlias, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message

from cardhall.v1.service_pb2 import StreamStateResponse
from cardhall_server.errors import InvalidRequest, Refusal
from cardhall_server.transport.status import rpc_status

M = TypeVar("M", bound=Message)
Context: TypeAlias = "grpc.aio.ServicerContext[bytes, bytes]"

encode_update: Final = StreamStateResponse.SerializeToString


def decode(kind: type[M], data: bytes) -> M:
    try:
        return kind.FromString(data)
    except DecodeError:
        raise InvalidRequest("request", f"is not a valid {kind.DESCRIPTOR.name}") from None


async def abort(context: Context, refusal: Refusal) -> NoReturn:
    await context.abort(grpc.StatusCode[refusal.status], refusal.message, details(refusal))


@lru_cache(maxsize=1)
def details(refusal: Refusal) -> tuple[tuple[str, bytes]]:
    """Under overload, one refusal is sent over and over."""
    return (("grpc-status-details-bin", rpc_status(refusal).SerializeToString()),)
