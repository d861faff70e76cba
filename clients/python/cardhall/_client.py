"""Every call of the API. `Client` runs these same methods without an event loop."""

from collections.abc import AsyncGenerator, Iterable, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Self

from cardhall._connection import Connection
from cardhall._player import AsyncPlayer
from cardhall._requests import id_or_new, move_request, seat_specs
from cardhall._streams import Feed
from cardhall._wire import AsyncWire
from cardhall.errors import NotFound
from cardhall.v1 import game_pb2 as games
from cardhall.v1 import service_pb2 as api
from cardhall.v1.event_pb2 import Event
from cardhall.v1.gridlock_pb2 import GridlockOptions
from cardhall.v1.shift_pb2 import ShiftOptions

if TYPE_CHECKING:
    from cardhall.v1.service_pb2_grpc import GameServiceAsyncStub


class AsyncClient(Connection):
    """Cardhall for asyncio.

    async with AsyncClient("localhost:50051") as client:
        game = await client.get_game(game_id)
    """

    _wire_type = AsyncWire

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Ends every call and stream. Does nothing on a client from `using` or `acting_for`."""
        if self._owns_wire:
            await self._caller.wire.close()

    @property
    def stub(self) -> "GameServiceAsyncStub":
        """The generated stub, with no retries. Pass it `metadata=client.metadata`."""
        stub: GameServiceAsyncStub = self._caller.wire.stub
        return stub

    async def create_game(
        self,
        options: ShiftOptions | GridlockOptions,
        seats: Iterable[str | games.SeatSpec],
        *,
        first_seat: int = 0,
        max_turns: int = 0,
        seed: str = "",
        visibility: games.Visibility.ValueType = games.VISIBILITY_UNSPECIFIED,
        move_time: timedelta | None = None,
        on_timeout: games.OnTimeout.ValueType = games.ON_TIMEOUT_UNSPECIFIED,
        labels: Mapping[str, str] | None = None,
        request_id: str | None = None,
        timeout: float | None = None,
    ) -> api.CreateGameResponse:
        """Creates the game that `options` names. A seat is a name, `bot()` or `open_seat()`."""
        request = api.CreateGameRequest(
            seats=seat_specs(seats),
            first_seat=first_seat,
            max_turns=max_turns,
            seed=seed,
            visibility=visibility,
            labels=labels,
            request_id=id_or_new(request_id),
        )
        if isinstance(options, ShiftOptions):
            request.shift.CopyFrom(options)
        elif isinstance(options, GridlockOptions):
            request.gridlock.CopyFrom(options)
        else:
            raise TypeError(f"options is ShiftOptions() or GridlockOptions(), not {options!r}")
        if move_time is not None:
            request.clock.move_time.FromTimedelta(move_time)
        if on_timeout:
            request.clock.on_timeout = on_timeout
        return await self._caller.call("CreateGame", request, api.CreateGameResponse, timeout)

    async def join_game(
        self,
        game_id: str,
        name: str,
        *,
        player_id: str = "",
        request_id: str | None = None,
        timeout: float | None = None,
    ) -> api.JoinGameResponse:
        """Takes the first open seat."""
        request = api.JoinGameRequest(
            game_id=game_id, name=name, player_id=player_id, request_id=id_or_new(request_id)
        )
        return await self._caller.call("JoinGame", request, api.JoinGameResponse, timeout)

    async def get_game(
        self,
        game_id: str,
        *,
        include_legal_moves: bool = False,
        at_version: int | None = None,
        timeout: float | None = None,
    ) -> games.Game:
        """The caller's view of a game, now or as it stood at a past version."""
        request = api.GetGameRequest(
            game_id=game_id, include_legal_moves=include_legal_moves, at_version=at_version
        )
        return (await self._caller.call("GetGame", request, api.GetGameResponse, timeout)).game

    async def submit_move(
        self,
        game: games.Game,
        move: games.Move,
        *,
        include_legal_moves: bool = False,
        request_id: str | None = None,
        timeout: float | None = None,
    ) -> api.SubmitMoveResponse:
        """Makes a move that was chosen in `game`, or raises `VersionConflict` if that has changed.

        Only the id and version are read, so `Game(game_id=..., version=...)` will do.
        """
        request = move_request(game, move, request_id, include_legal_moves)
        return await self._caller.call("SubmitMove", request, api.SubmitMoveResponse, timeout)

    async def resign(
        self, game_id: str, *, request_id: str | None = None, timeout: float | None = None
    ) -> api.ResignResponse:
        """Resigns the caller's seat or, before the start, leaves it."""
        request = api.ResignRequest(game_id=game_id, request_id=id_or_new(request_id))
        return await self._caller.call("Resign", request, api.ResignResponse, timeout)

    async def delete_game(self, game_id: str, *, timeout: float | None = None) -> None:
        """Deletes a game for good."""
        attempts = self._caller.attempts("DeleteGame", timeout)
        try:
            await self._caller.keep_calling(api.DeleteGameRequest(game_id=game_id), attempts)
        except NotFound:
            # After a try whose answer was lost, a missing game is the success that went unheard.
            if not attempts.doubt:
                raise

    async def list_games(
        self,
        *,
        kind: games.GameKind.ValueType = games.GAME_KIND_UNSPECIFIED,
        status: games.Status.ValueType = games.STATUS_UNSPECIFIED,
        player_id: str = "",
        page_size: int = 0,
    ) -> AsyncGenerator[games.Game, None]:
        """Yields games, newest first, fetching each page when it is reached."""
        request = api.ListGamesRequest(
            kind=kind, status=status, player_id=player_id, page_size=page_size
        )
        async for page in self._caller.pages("ListGames", request):
            for game in page.games:
                yield game

    async def list_events(
        self, game_id: str, *, after_version: int | None = None, page_size: int = 0
    ) -> AsyncGenerator[Event, None]:
        """Yields a game's history, oldest first, fetching each page when it is reached."""
        request = api.ListEventsRequest(
            game_id=game_id, after_version=after_version, page_size=page_size
        )
        async for page in self._caller.pages("ListEvents", request):
            for event in page.events:
                yield event

    def stream_state(
        self,
        game_id: str,
        *,
        after_version: int | None = None,
        cursor: str = "",
        include_legal_moves: bool = False,
    ) -> AsyncGenerator[api.StreamStateResponse, None]:
        """Yields the game now and as it changes, with every event once and in order.

        It resumes by itself, and ends only after the outcome. A heartbeat has no events. On
        `history_lost`, forget the events so far: they start again from version 1.
        """
        request = api.StreamStateRequest(
            game_id=game_id,
            after_version=after_version,
            cursor=cursor,
            include_legal_moves=include_legal_moves,
        )
        return Feed(self._caller, "StreamState", request).messages()

    def stream_changes(
        self, *, cursor: str = ""
    ) -> AsyncGenerator[api.StreamChangesResponse, None]:
        """Yields the games that changed after `cursor`, for ever. It resumes by itself."""
        request = api.StreamChangesRequest(cursor=cursor)
        return Feed(self._caller, "StreamChanges", request).messages()

    def play(
        self,
        game_id: str,
        *,
        after_version: int | None = None,
        cursor: str = "",
        include_legal_moves: bool = True,
    ) -> AsyncPlayer:
        """The caller's seat, following the game and moving in it over one stream."""
        attach = api.StreamStateRequest(
            game_id=game_id,
            after_version=after_version,
            cursor=cursor,
            include_legal_moves=include_legal_moves,
        )
        return AsyncPlayer(self._caller, attach)
