"""The calls that change a game. Each checks in the API's order: shape, credential, then the
write path's request id, game over, version, turn and rule."""

from secrets import token_bytes

import orjson

from cardhall.v1 import service_pb2 as api
from cardhall_engine.games import GAMES
from cardhall_engine.games.deal import new_seed
from cardhall_engine.records.v1.table_pb2 import Charter
from cardhall_engine.table import Change, Seating, Table, Viewer
from cardhall_server import errors
from cardhall_server.pacing import regroup
from cardhall_server.service.access.permissions import (
    Authenticator,
    Caller,
    Credentials,
    check_operator_field,
)
from cardhall_server.service.access.rate_limit import RateLimit
from cardhall_server.service.access.tokens import host_token, invite_token, seat_token
from cardhall_server.service.messages import validation
from cardhall_server.service.messages.responses import event_for, game_for
from cardhall_server.service.write.receipts import Request, fingerprint, request_key
from cardhall_server.service.write.writer import ATTEMPTS, Writer, Written, contended
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.games import GameStore


class Commands:
    def __init__(
        self, authenticator: Authenticator, store: GameStore, writer: Writer, creates: RateLimit
    ) -> None:
        self._authenticator = authenticator
        self._store = store
        self._writer = writer
        self._anonymous_creates = creates

    async def create_game(
        self, request: api.CreateGameRequest, credentials: Credentials
    ) -> api.CreateGameResponse:
        created = validation.created(request)
        caller = await self._authenticator.caller(credentials)
        self._authenticator.admit_to_lobby(caller, "creating a game")
        check_operator_field(caller, "labels", request.labels)
        check_operator_field(caller, "player_id", any(seat.player_id for seat in request.seats))
        if not caller.operator:
            self._anonymous_creates.spend(credentials.address())

        positioned = GAMES[str(created.WhichOneof("options"))].rules.has_position(created)
        extras = orjson.dumps([request.seed, sorted(request.labels.items())])
        charter = Charter(
            # A retry makes the same id, so it finds its game on any worker and any Redis.
            game_id=request_key(f"create {_scope(caller)}", request.request_id).hex(),
            created=created,
            seed="" if positioned else request.seed or new_seed(),
            preset=positioned or bool(request.seed),
            secret=token_bytes(16),
            fingerprint=fingerprint(extras + created.SerializeToString()),
            labels=request.labels,
        )
        snapshot = await self._create_once(charter)
        seating = snapshot.table.seating
        return api.CreateGameResponse(
            game=game_for(snapshot, Viewer(operator=caller.operator)),
            seat_tokens=[
                api.SeatToken(seat=number, token=seat_token(seating, number, occupant=b""))
                for number, seat in enumerate(created.seats, start=1)
                if not (seat.open or seat.bot)
            ],
            invite_token=invite_token(seating),
            host_token=host_token(seating),
        )

    async def submit_move(
        self, request: api.SubmitMoveRequest, credentials: Credentials
    ) -> api.SubmitMoveResponse:
        submission, game_id = validation.submission(request), validation.game_id(request.game_id)
        caller = await self._authenticator.caller(credentials)
        snapshot, entry, viewer = await self.move(game_id, caller, submission)
        await regroup()
        response = api.SubmitMoveResponse()
        game_for(snapshot, viewer, request.include_legal_moves, response.game)
        event_for(snapshot, entry, viewer, response.event)
        return response

    async def move(
        self, game_id: str, caller: Caller, submission: validation.Submission
    ) -> Written:
        """What SubmitMove and Play share."""
        move, game, expected, request_id = submission

        def admit(seating: Seating) -> Viewer:
            viewer = caller.player(seating)
            if game != seating.rules.name:
                raise errors.InvalidRequest(f"move.{game}", f"the game is {seating.rules.name}")
            return viewer

        return await self._writer.write(
            Request(
                game_id,
                request_key(f"seat {caller.seat}", request_id),
                fingerprint(move.SerializeToString()),
                admit,
                lambda table: table.move(caller.seat, move, expected_version=expected),
            )
        )

    async def resign(
        self, request: api.ResignRequest, credentials: Credentials
    ) -> api.ResignResponse:
        request_id = validation.short_text("request_id", request.request_id, validation.MAX_ID)
        game_id = validation.game_id(request.game_id)
        caller = await self._authenticator.caller(credentials)

        def resign(table: Table) -> Change:
            if caller.seat in table.seating.open_seats:
                raise errors.GameNotStarted(f"seat {caller.seat} is open: nobody is there to leave")
            return table.resign(caller.seat)

        snapshot, entry, viewer = await self._writer.write(
            Request(
                game_id,
                request_key(f"seat {caller.seat}", request_id),
                fingerprint(b"resign"),
                caller.player,
                resign,
                # A key outlives the leaver, and its retry must not turn out the next occupant.
                outlives_occupant=caller.operator,
            )
        )
        if entry.event.HasField("left"):
            viewer = viewer._replace(seat=0)
        return api.ResignResponse(
            game=game_for(snapshot, viewer), event=event_for(snapshot, entry, viewer)
        )

    async def join_game(
        self, request: api.JoinGameRequest, credentials: Credentials
    ) -> api.JoinGameResponse:
        name = validation.name("name", request.name)
        player_id = validation.short_text("player_id", request.player_id, validation.MAX_ID)
        request_id = validation.short_text("request_id", request.request_id, validation.MAX_ID)
        game_id = validation.game_id(request.game_id)
        caller = await self._authenticator.caller(credentials)
        check_operator_field(caller, "player_id", player_id)

        occupant = token_bytes(8)
        snapshot, entry, viewer = await self._writer.write(
            Request(
                game_id,
                request_key(f"join {_scope(caller)}", request_id),
                fingerprint(orjson.dumps([name, player_id])),
                lambda seating: self._authenticator.admit_joiner(caller, seating),
                lambda table: table.join(name, player_id, occupant),
            )
        )
        seating, seat = snapshot.table.seating, entry.event.seat
        return api.JoinGameResponse(
            game=game_for(snapshot, viewer._replace(seat=seat)),
            seat=seat,
            seat_token=seat_token(seating, seat, seating[seat].occupant),
        )

    async def delete_game(
        self, request: api.DeleteGameRequest, credentials: Credentials
    ) -> api.DeleteGameResponse:
        game_id = validation.game_id(request.game_id)
        self._authenticator.admit_operator(
            await self._authenticator.caller(credentials), "deleting a game"
        )
        for attempt in range(ATTEMPTS):
            snapshot = (await self._store.load(game_id)).snapshot
            # Even with no game there: to a retry, NOT_FOUND is the acknowledgement.
            if not await self._writer.delete(game_id, snapshot):
                continue
            # If it has gone since the first attempt, that may be our doing, with the reply lost.
            if snapshot is None and not attempt:
                raise errors.GameNotFound
            return api.DeleteGameResponse()
        raise contended()

    async def _create_once(self, charter: Charter) -> Snapshot:
        change = Table.create(charter)
        for _ in range(ATTEMPTS):
            if snapshot := await self._writer.commit(None, change):
                return snapshot
            if snapshot := (await self._store.load(charter.game_id)).snapshot:
                if snapshot.table.seating.charter.fingerprint != charter.fingerprint:
                    raise errors.RequestIdReused("this request_id made another game: use a new one")
                await self._store.confirm(snapshot)
                return snapshot
        raise contended()


def _scope(caller: Caller) -> str:
    """Keeps a caller with no key from replaying an operator's request to get its tokens."""
    return "operator" if caller.operator else "anonymous"
