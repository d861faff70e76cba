"""The Play stream: StreamState and SubmitMove over one call."""

import asyncio
from uuid import uuid4

from google.protobuf.message import DecodeError

from cardhall.v1.service_pb2 import PlayRequest, PlayResponse
from cardhall_server.errors import InvalidRequest, Refusal
from cardhall_server.pacing import regroup
from cardhall_server.service.access.permissions import Credentials
from cardhall_server.service.game_service import GameService
from cardhall_server.service.messages import validation
from cardhall_server.service.streams.follower import Follower, Update
from cardhall_server.transport.calls import Call, Method
from cardhall_server.transport.grpc.wire import Context, decode, encode_update
from cardhall_server.transport.status import rpc_status


class Play:
    """One task answers submits, and another sends the rest of the news. They take turns, and a
    submit keeps the turn until it is answered, so its event and its answer share a message."""

    def __init__(
        self, service: GameService, submit: Method, context: Context, credentials: Credentials
    ) -> None:
        self._service = service
        self._submit = submit
        self._context = context
        self._credentials = credentials
        self._turn = asyncio.Lock()

    async def run(self, first: bytes) -> None:
        step = decode(PlayRequest, first)
        if not step.HasField("attach"):
            raise InvalidRequest("attach", "must be the first message, and come at once")
        async with self._service.streams.follow(step.attach, self._credentials) as follower:
            await self._send_news(follower)
            answering = asyncio.create_task(self._answer_submits(follower))
            try:
                while not follower.done:
                    await follower.wait()
                    await self._send_news(follower)
            finally:
                answering.cancel()

    async def _send_news(self, follower: Follower) -> None:
        async with self._turn:
            if follower.has_news and not follower.done:
                await self._send(await follower.take())

    async def _answer_submits(self, follower: Follower) -> None:
        try:
            while isinstance(data := await self._context.read(), bytes):
                async with self._turn:
                    if follower.done:
                        return
                    await self._send_answer(follower, *await self._answer(data, follower))
        except Exception as error:
            follower.stop(error)

    async def _send_answer(
        self, follower: Follower, answer: PlayResponse, legal_moves: bool
    ) -> None:
        update = await follower.take(legal_moves=legal_moves)
        while follower.version < answer.move_version and follower.has_news:
            await self._send(update)
            update = await follower.take(legal_moves=legal_moves)
        await self._send(update, answer.SerializeToString())

    async def _answer(self, data: bytes, follower: Follower) -> tuple[PlayResponse, bool]:
        """What a message adds to answer a submit, and whether that asked for legal moves."""
        step, answer = PlayRequest(), PlayResponse()
        try:
            step.ParseFromString(data)
        except DecodeError:
            step.Clear()
        # The request id is noted first, because even a refusal for overload must carry it.
        submit, game_id = step.submit, follower.game_id
        answer.request_id = submit.request_id or str(uuid4())
        try:
            async with Call(self._submit, {}):
                if not step.HasField("submit"):
                    decode(PlayRequest, data)  # To say so, if it is no PlayRequest at all.
                    raise InvalidRequest("submit", "must be every message after the first")
                submit.request_id = answer.request_id
                if (
                    submit.game_id not in ("", game_id)
                    and validation.game_id(submit.game_id) != game_id
                ):
                    raise InvalidRequest("game_id", "is not the game that was attached")
                submission = validation.submission(submit)
                await regroup()
                written = await self._service.commands.move(game_id, follower.caller, submission)
            answer.move_version = written.entry.event.version
        except Refusal as refusal:
            answer.error.CopyFrom(rpc_status(refusal))
        return answer, submit.include_legal_moves

    async def _send(self, update: Update, answer: bytes = b"") -> None:
        """A PlayResponse begins as a StreamStateResponse does, and messages concatenate."""
        message = update.encoded(encode_update) + answer
        await regroup()
        await self._context.write(message)
