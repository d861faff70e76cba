"""The Play stream's messages as JSON."""

import orjson

from cardhall.v1.service_pb2 import PlayRequest, StreamStateResponse
from cardhall_server.errors import InvalidRequest
from cardhall_server.service.play import Answer, Malformed
from cardhall_server.service.streams.follower import Update
from cardhall_server.transport.json.decode import decode_message
from cardhall_server.transport.json.encode import as_json, encode
from cardhall_server.transport.status import rpc_status


def decode_step(data: bytes) -> PlayRequest | Malformed:
    try:
        return decode_message(PlayRequest, data)
    except InvalidRequest as refusal:
        return Malformed(refusal, _request_id(data))


def encode_play(update: Update, answer: Answer | None) -> bytes:
    """A PlayResponse is a StreamStateResponse with more fields."""
    if answer is None:
        return update.encoded(_encode_news)
    added: dict[str, object] = {"requestId": answer.request_id, "moveVersion": answer.move_version}
    if answer.refusal is not None:
        added["error"] = as_json(rpc_status(answer.refusal))
    return b"%b,%b" % (update.encoded(encode)[:-1], orjson.dumps(added)[1:])


def _encode_news(message: StreamStateResponse) -> bytes:
    return encode(message)[:-1] + b',"requestId":"","moveVersion":0}'


def _request_id(data: bytes) -> str:
    """The id of a submit that is wrong in some other field: its sender is waiting for that id."""
    try:
        submit = orjson.loads(data)["submit"]
        request_id = submit.get("requestId") or submit["request_id"]
    except (ValueError, LookupError, TypeError, AttributeError):
        return ""
    return request_id if isinstance(request_id, str) else ""
