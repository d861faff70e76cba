"""Messages as protobuf, for gRPC and WebSocket.

Both handle bytes, so that a bad request gets our error and not a library's, and so that a message
for many streams is encoded once.
"""

from typing import Final, TypeVar

from google.protobuf.message import DecodeError, Message

from cardhall.v1.service_pb2 import PlayRequest, PlayResponse, StreamStateResponse
from cardhall_server.errors import InvalidRequest
from cardhall_server.service.play import Answer, Malformed
from cardhall_server.service.streams.follower import Update
from cardhall_server.transport.status import rpc_status

M = TypeVar("M", bound=Message)

encode_update: Final = StreamStateResponse.SerializeToString


def decode(kind: type[M], data: bytes) -> M:
    try:
        return kind.FromString(data)
    except DecodeError:
        raise InvalidRequest("request", f"is not a valid {kind.DESCRIPTOR.name}") from None


def decode_step(data: bytes) -> PlayRequest | Malformed:
    try:
        return decode(PlayRequest, data)
    except InvalidRequest as refusal:
        return Malformed(refusal)


def encode_play(update: Update, answer: Answer | None) -> bytes:
    """A PlayResponse begins as a StreamStateResponse does, and messages concatenate."""
    message = update.encoded(encode_update)
    if answer is None:
        return message
    request_id, version, refusal = answer
    error = refusal and rpc_status(refusal)
    added = PlayResponse(request_id=request_id, move_version=version, error=error)
    return message + added.SerializeToString()
