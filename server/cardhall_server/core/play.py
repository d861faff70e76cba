"""The Play stream: StreamState and SubmitMove over one connection, whatever carries it."""

import asyncio
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol
from uuid import uuid4

from cardhall.v1.service_pb2 import PlayRequest, SubmitMoveRequest
from cardhall_server.access.permissions import Credentials
from cardhall_server.core import validation
from cardhall_server.core.commands import Commands
from cardhall_server.core.streams.channel import Update
from cardhall_server.core.streams.follower import Follower
from cardhall_server.core.streams.open_streams import Streams
from cardhall_server.errors import InvalidRequest, Refusal


class Answer(NamedTuple):
    """The fields that a Play message gains when it answers a submit."""

    request_id: str
    move_version: int = 0
    refusal: Refusal | None = None


class Malformed(NamedTuple):
    """A message that could not be parsed."""

    refusal: InvalidRequest
    request_id: str = ""


class PlayConnection(Protocol):
    """What a transport gives a session."""

    async def read(self) -> PlayRequest | Malformed | None:
        """The next message, or None if the caller will send no more but still listens."""

    async def send(self, update: Update, answer: Answer | None = None) -> None: ...

    def submitting(self) -> AbstractAsyncContextManager[None]:
        """A context that admits and records one submit as if it were a call of its own."""


class PlaySession:
    """One task answers submits, and another task sends all other changes to the game. The tasks
    take turns. A submit keeps the turn until it is answered, so the move's event and its answer
    go out in one message."""

    def __init__(self, streams: Streams, commands: Commands, connection: PlayConnection) -> None:
        self._streams = streams
        self._commands = commands
        self._connection = connection
        self._turn = asyncio.Lock()
        self._follower: Follower | None = None

    def set_present(self, present: bool) -> None:
        """For a transport to say that the caller has stopped answering, or answers again."""
        if self._follower is not None:
            self._follower.set_present(present)

    async def run(self, first: PlayRequest | Malformed, credentials: Credentials) -> None:
        if isinstance(first, Malformed):
            raise first.refusal
        if not first.HasField("attach"):
            raise InvalidRequest("attach", "must be the first message, and come at once")
        if first.credential:
            credentials = _with_credential(credentials, first.credential)
        async with self._streams.follow(first.attach, credentials) as follower:
            await self._connection.send(await follower.take())
            self._follower = follower
            answering = asyncio.create_task(self._answer_submits(follower))
            try:
                # A task of its own wakes faster than this one, which is deep in a transport's code.
                await asyncio.create_task(self._send_news(follower))
            finally:
                self._follower = None
                answering.cancel()

    async def _send_news(self, follower: Follower) -> None:
        while not follower.done:
            await follower.wait()
            async with self._turn:
                if follower.has_news and not follower.done:
                    await self._connection.send(await follower.take())

    async def _answer_submits(self, follower: Follower) -> None:
        try:
            while (step := await self._connection.read()) is not None:
                await asyncio.sleep(0)  # A flood of messages must not hold up other callers.
                async with self._turn:
                    if follower.done:
                        return
                    follower.muted = True
                    await self._answer(follower, step)
                follower.unmute()
        except Exception as error:
            follower.stop(error)
        finally:
            follower.unmute()

    async def _answer(self, follower: Follower, step: PlayRequest | Malformed) -> None:
        if isinstance(step, Malformed):
            submit = SubmitMoveRequest(request_id=step.request_id)
        elif step.HasField("ping"):
            await self._connection.send(await follower.take())
            return
        else:
            submit = step.submit
        # The request id is noted first, because even a refusal for overload must carry it.
        request_id = submit.request_id or str(uuid4())
        try:
            async with self._connection.submitting():
                answer = Answer(request_id, await self._move(follower, step, request_id))
        except Refusal as refusal:
            answer = Answer(request_id, refusal=refusal)

        update = await follower.take(legal_moves=submit.include_legal_moves)
        while follower.version < answer.move_version and follower.has_news:
            await self._connection.send(update)
            update = await follower.take(legal_moves=submit.include_legal_moves)
        await self._connection.send(update, answer)

    async def _move(
        self, follower: Follower, step: PlayRequest | Malformed, request_id: str
    ) -> int:
        """Makes the move, and returns the game's version after the move."""
        if isinstance(step, Malformed):
            raise step.refusal
        if not step.HasField("submit"):
            raise InvalidRequest("submit", "or ping must be every message after the first")
        if step.credential:
            raise InvalidRequest("credential", "belongs only in the first message")
        submit, game_id = step.submit, follower.game_id
        if submit.game_id not in ("", game_id) and validation.game_id(submit.game_id) != game_id:
            raise InvalidRequest("game_id", "is not the game that was attached")
        submit.request_id = request_id
        submission = validation.submission(submit)
        written = await self._commands.move(game_id, follower.caller, submission)
        return written.entry.event.version


def _with_credential(headers: Credentials, credential: str) -> Credentials:
    authorization = f"Bearer {credential}"
    if headers.authorization not in (None, authorization):
        raise InvalidRequest("credential", "differs from the authorization header: send only one")
    return headers._replace(authorization=authorization)
