"""A gRPC call as the connection of a Play session."""

from cardhall.v1.service_pb2 import PlayRequest, PlayResponse
from cardhall_server.errors import InvalidRequest
from cardhall_server.pacing import regroup
from cardhall_server.service.play import Answer
from cardhall_server.service.streams.follower import Update
from cardhall_server.transport.calls import Call, Method
from cardhall_server.transport.grpc.wire import Context, decode, encode_update
from cardhall_server.transport.status import rpc_status


class PlayConnection:
    def __init__(self, context: Context, submit: Method) -> None:
        self._context = context
        self._submit = submit

    def submitting(self) -> Call:
        return Call(self._submit, {})

    async def read(self) -> PlayRequest | InvalidRequest | None:
        data = await self._context.read()
        if not isinstance(data, bytes):
            return None
        try:
            step = decode(PlayRequest, data)
        except InvalidRequest as refusal:
            return refusal
        await regroup()
        return step

    async def send(self, update: Update, answer: Answer | None = None) -> None:
        """A PlayResponse begins as a StreamStateResponse does, and messages concatenate."""
        message = update.encoded(encode_update)
        if answer is not None:
            message += PlayResponse(
                request_id=answer.request_id,
                move_version=answer.move_version,
                error=answer.refusal and rpc_status(answer.refusal),
            ).SerializeToString()
        await regroup()
        await self._context.write(message)
