"""A seat that plays on, over one Play stream."""

from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Self

from google.protobuf.message import Message

from cardhall._requests import move_request
from cardhall._retry import Attempts, Session
from cardhall._status import from_status
from cardhall._streams import ResumingStream
from cardhall.errors import (
    CardhallError,
    GameOver,
    GamePaused,
    NotYourTurn,
    OutcomeUnknown,
    SeatResigned,
    Unauthenticated,
    VersionConflict,
)
from cardhall.v1.game_pb2 import Game
from cardhall.v1.service_pb2 import (
    PlayRequest,
    PlayResponse,
    StreamStateRequest,
    StreamStateResponse,
    SubmitMoveRequest,
    SubmitMoveResponse,
)


class AsyncPlayer:
    """One seat in one game. Get it from `play`, and use it from one task or thread at a time.

    It reads only while you wait on it, so `game` never changes under a move that you are choosing.
    """

    def __init__(self, caller: Session, attach: StreamStateRequest) -> None:
        self._session = caller
        self._include_legal_moves = attach.include_legal_moves
        self._stream = ResumingStream(caller, "Play", attach)
        self._game: Game | None = None
        self._unread: StreamStateResponse | None = None
        self._busy = Lock()

    async def __aenter__(self) -> Self:
        await self._attach()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Ends the stream. The seat stays in the game."""
        self._stream.hang_up()

    @property
    def game(self) -> Game:
        """The newest view that has been read."""
        if self._game is None:
            raise RuntimeError("no view has been read yet: enter the player in a `with` block")
        return self._game

    async def updates(self) -> AsyncGenerator[StreamStateResponse, None]:
        """Yields what `stream_state` would. What arrives during a `submit` comes as one update."""
        while self._unread or await self._read():
            update, self._unread = self._unread, None
            if update:
                yield update

    async def turns(self) -> AsyncGenerator[Game, None]:
        """Yields the game whenever this seat may move, until the game is over."""
        await self._attach()
        while True:
            self._unread = None
            if _may_move(self.game):
                yield self.game
            elif not await self._read():
                return

    async def play_out(self, choose: Callable[[Game], Message]) -> Game:
        """Submits `choose(game)` at every turn, and returns the finished game.

        If a clock or a resignation overtakes a move, it chooses again.
        """
        async with self:
            if not self.game.viewer_seat:
                raise ValueError("playing takes a seat: use `using(token)` or `acting_for(seat)`")
            async for game in self.turns():
                move = choose(game)
                try:
                    await self.submit(move)
                except (VersionConflict, NotYourTurn, SeatResigned, GamePaused, GameOver):
                    if self.game.version == game.version:
                        await self._read()
        return self.game

    async def submit(
        self, move: Message, *, request_id: str | None = None, timeout: float | None = None
    ) -> SubmitMoveResponse:
        """Makes a move in `game`, and returns once it is stored. After a refusal, play on."""
        await self._attach()
        request = move_request(self.game, move, request_id, self._include_legal_moves)
        attempts = self._session.attempts("SubmitMove", timeout)
        with self._alone():
            try:
                version = await self._submit(request, attempts)
            except CardhallError as error:
                error.request_id = request.request_id
                raise
            for event in reversed(self._unread.events if self._unread else ()):
                if event.version == version:
                    return SubmitMoveResponse(game=self.game, event=event)
            # The game ended before the answer came, or the move is a repeat whose event went by
            # long ago. Either way, the same id fetches the verdict.
            response: SubmitMoveResponse = await self._session.keep_calling(request, attempts)
            return response

    async def _submit(self, request: SubmitMoveRequest, attempts: Attempts) -> int | None:
        """Returns the version that the move made, or None if the stream ended first."""
        while True:
            try:
                # On a new stream, listen first. A game that is over ends it at once, and in
                # grpc.aio a write that fails takes the unread messages with it.
                if not self._stream.is_open and (
                    first := await self._stream.read(attempts.patience)
                ):
                    self._take(first)
                self._stream.send(PlayRequest(submit=request))
                while message := await self._stream.read(attempts.patience):
                    self._take(message)
                    if message.request_id == request.request_id:
                        if message.HasField("error"):
                            raise from_status(message.error)
                        return int(message.move_version)
                return None
            except CardhallError as error:
                # This worker has lost Redis or is leaving, or the stream's token was refused.
                if isinstance(error, OutcomeUnknown | Unauthenticated):
                    self._stream.hang_up()
                await attempts.failed(error)

    async def _attach(self) -> None:
        while self._game is None:
            await self._read()

    async def _read(self) -> bool:
        with self._alone():
            message = await self._stream.next()
        if message:
            self._take(message)
        return message is not None

    def _take(self, message: PlayResponse) -> None:
        if not message.HasField("game"):
            return
        self._game = message.game
        if self._unread is None or message.history_lost:
            self._unread = StreamStateResponse(history_lost=message.history_lost)
        self._unread.game.CopyFrom(message.game)
        self._unread.events.extend(message.events)
        self._unread.cursor = message.cursor
        if message.HasField("server_time"):
            self._unread.server_time.CopyFrom(message.server_time)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        if not self._busy.acquire(blocking=False):
            raise RuntimeError(
                "this player is already being waited on: to watch and move at the same time, "
                "use the client's stream_state and submit_move"
            )
        try:
            yield
        finally:
            self._busy.release()


def _may_move(game: Game) -> bool:
    """The server moves for a seat that is on autoplay, or has resigned and is still due a move."""
    if game.viewer_seat not in game.to_act:
        return False
    seat = game.seats[game.viewer_seat - 1]
    return not (seat.resigned or seat.autoplay)
