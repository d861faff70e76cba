"""The calls that run a table. An API key may use them at any time, a host until play starts."""

from collections.abc import Callable
from math import ceil
from typing import Any

import orjson

from cardhall.v1 import service_pb2 as api
from cardhall_engine.table import Change, Seating, Table, Viewer, hosting, stops
from cardhall_server import errors
from cardhall_server.access.admission import Priority
from cardhall_server.access.permissions import Caller, Credentials, check_operator_field
from cardhall_server.access.tokens import invite_token, occupants_token
from cardhall_server.core import game_config, validation
from cardhall_server.core.feature import Feature, Parts, UnaryCall
from cardhall_server.core.receipts import Lifetime, Request, fingerprint, request_key
from cardhall_server.core.responses import game_and_event
from cardhall_server.core.writer import Ensured
from cardhall_server.store import join_codes
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.queues import redis_clock


def build(parts: Parts) -> Feature:
    host = Hosting(parts)
    return Feature(
        calls={
            "GetInvite": UnaryCall(Priority.VIEW, host.get_invite),
            "AssignSeat": UnaryCall(Priority.MOVE, host.assign_seat),
            "StartGame": UnaryCall(Priority.SETUP, host.start_game),
            "EndGame": UnaryCall(Priority.MOVE, host.end_game),
            "PauseGame": UnaryCall(Priority.MOVE, host.pause_game),
            "ResumeGame": UnaryCall(Priority.MOVE, host.resume_game),
        }
    )


class Hosting:
    def __init__(self, parts: Parts) -> None:
        self._authenticator = parts.authenticator
        self._store = parts.store
        self._writer = parts.writer

    async def get_invite(
        self, request: api.GetInviteRequest, credentials: Credentials
    ) -> api.GetInviteResponse:
        game_id = validation.game_id(request.game_id)
        caller = await self._authenticator.caller(credentials)
        table = (await self._store.load(game_id)).found().table
        caller.host(table.seating)
        return api.GetInviteResponse(
            invite_token=invite_token(table.seating), join_code=join_codes.code_of(table)
        )

    async def assign_seat(
        self, request: api.AssignSeatRequest, credentials: Credentials
    ) -> api.AssignSeatResponse:
        seat = validation.at_least("seat", request.seat, 1)
        spec = game_config.seat_spec("occupant", request.occupant)
        target = validation.target(request)
        caller = await self._authenticator.caller(credentials)
        check_operator_field(caller, "player_id", spec.player_id)
        # The occupant's id comes from the request's key, which a game never uses twice. A repeat
        # can therefore tell whether the person whom it seated is still in the seat.
        occupant = _request_key(caller, target)[:8]

        def assign(table: Table) -> Change | None:
            _check_may_change(caller, table)
            if caller.player_id and not (spec.open or spec.bot):
                raise errors.NotAllowed("a player seats only a bot, or nobody", field="occupant")
            game_config.offered("occupant.bot", spec.bot, table.seating.rules.name)
            table.check_version(target.expected_version)
            return hosting.assign(table, seat, spec, occupant)

        call = "reserve" if spec.reserved else "assign"
        content = [call, seat, spec.name, spec.player_id, spec.open, spec.bot]
        ensured = await self._write(caller, target, content, assign)
        response = api.AssignSeatResponse(**game_and_event(*ensured))
        seating = ensured.snapshot.table.seating
        for number in seating.token_holders:
            if seating[number].occupant == occupant:
                response.seat_token = occupants_token(seating, number)
        return response

    async def start_game(
        self, request: api.StartGameRequest, credentials: Credentials
    ) -> api.StartGameResponse:
        bot, target = game_config.bot("bot", request.bot), validation.target(request)
        if bot and request.drop_open_seats:
            raise errors.InvalidRequest("drop_open_seats", "leaves no seat for `bot`: set only one")
        caller = await self._authenticator.caller(credentials)

        def admit(seating: Seating) -> Viewer:
            """Two kinds of table have no host. Whoever has accepted a rematch may start it. A
            person who is alone in a quick match may call early for the bots that are to come."""
            viewer, created = caller.viewer(seating), seating.config.created
            has_accepted = created.rematch and viewer.seat in seating.seated
            is_alone = created.matched and created.wait.bot and seating.seated == {viewer.seat}
            return viewer if has_accepted or is_alone else caller.host(seating)

        def start(table: Table) -> Change | None:
            game_config.offered("bot", bot, table.seating.rules.name)
            table.check_version(target.expected_version)
            seating = table.seating
            is_rematch = seating.config.created.rematch
            if request.drop_open_seats:
                return hosting.drop_open_seats(table, end_reservations=is_rematch)
            # A key that acts for no seat only fills the open seats, as at any other table.
            ends = is_rematch and caller.seat_in(seating) in seating.seated
            return hosting.start(table, bot or seating.default_bot, end_reservations=ends)

        def check_waited(snapshot: Snapshot) -> None:
            seating = snapshot.table.seating
            if seating.config.created.rematch and caller.seat_in(seating):
                _check_offer_has_stood(snapshot)

        content = ["drop" if request.drop_open_seats else "start", bot]
        ensured = await self._write(caller, target, content, start, admit, check_waited)
        return api.StartGameResponse(**game_and_event(*ensured))

    async def end_game(
        self, request: api.EndGameRequest, credentials: Credentials
    ) -> api.EndGameResponse:
        winner = validation.at_least("winner", request.winner, 0)
        target = validation.target(request)
        caller = await self._authenticator.caller(credentials)

        def end(table: Table) -> Change | None:
            _check_may_change(caller, table)
            table.check_version(target.expected_version)
            return hosting.end(table, winner)

        ensured = await self._write(caller, target, ["end", winner], end)
        return api.EndGameResponse(**game_and_event(*ensured))

    async def pause_game(
        self, request: api.PauseGameRequest, credentials: Credentials
    ) -> api.PauseGameResponse:
        ensured = await self._set_paused(validation.target(request), credentials, True)
        return api.PauseGameResponse(**game_and_event(*ensured))

    async def resume_game(
        self, request: api.ResumeGameRequest, credentials: Credentials
    ) -> api.ResumeGameResponse:
        ensured = await self._set_paused(validation.target(request), credentials, False)
        return api.ResumeGameResponse(**game_and_event(*ensured))

    async def _set_paused(
        self, target: validation.Target, credentials: Credentials, paused: bool
    ) -> Ensured:
        caller = await self._authenticator.caller(credentials)

        def admit(seating: Seating) -> Viewer:
            viewer = caller.viewer(seating)
            self._authenticator.admit_operator(caller, "pausing or resuming a game")
            return viewer

        def set_paused(table: Table) -> Change | None:
            table.check_version(target.expected_version)
            return stops.set_paused(table, paused)

        return await self._write(caller, target, ["pause", paused], set_paused, admit)

    async def _write(
        self,
        caller: Caller,
        target: validation.Target,
        content: list[Any],
        apply: Callable[[Table], Change | None],
        admit: Callable[[Seating], Viewer] | None = None,
        check: Callable[[Snapshot], None] | None = None,
    ) -> Ensured:
        """`content` tells the call from others that have the same request id. The caller must be
        the host, unless `admit` is given. `check` may refuse a change, in view of the snapshot."""
        request = Request(
            target.game_id,
            _request_key(caller, target),
            fingerprint(orjson.dumps(content)),
            admit or caller.host,
            apply,
            Lifetime.GAME,
            target.stays_refused,
            check,
        )
        snapshot, entry, viewer = await self._writer.ensure(request)
        # A player may have given their own seat to a bot.
        return Ensured(
            snapshot, entry, viewer._replace(seat=caller.seat_in(snapshot.table.seating))
        )


def _request_key(caller: Caller, target: validation.Target) -> bytes:
    """The key includes the caller, so a host cannot repeat an operator's request for a token."""
    scope = caller.seat_scope if caller.token and caller.seat else caller.scope
    return request_key(f"table {scope}", target.request_id)


def _check_may_change(caller: Caller, table: Table) -> None:
    """This runs after the check for a repeat, so a repeat is answered even once play starts."""
    if table.started and not caller.operator:
        raise errors.NotAllowed("play has started, so only an API key may change the table")


def _check_offer_has_stood(snapshot: Snapshot) -> None:
    """The others get `away_time` in which to accept a rematch. The time is measured against the
    offer's deadline, which outages and pauses have already moved."""
    seating = snapshot.table.seating
    if not seating.away_time:
        raise errors.NotAllowed("starting a rematch early takes a game with an away_time")
    now = snapshot.updated if snapshot.table.paused else redis_clock.now()
    if (left := snapshot.deadline - seating.wait + seating.away_time - now) > 0:
        seconds = ceil(left / 1_000_000)
        raise errors.NotAllowed(f"the others have {seconds} s left in which to accept")
