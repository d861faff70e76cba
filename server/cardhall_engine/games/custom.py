"""How the table runs a game from another package.

Its messages travel as `Any`. The table keeps track of turns, resignations and endings for it. Its
code is not trusted to be right: whatever goes wrong there becomes a `GameFault` that names the
game, and nothing is stored.
"""

import hashlib
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from random import Random
from typing import Any, Final, TypeVar

from google.protobuf import any_pb2
from google.protobuf.message import DecodeError, Message

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import (
    GAME_KIND_CUSTOM,
    REASON_CANCELLED,
    REASON_COMPLETED,
    REASON_LAST_SEAT_LEFT,
    REASON_TURN_LIMIT,
    Game,
    Move,
    Outcome,
    Reason,
)
from cardhall_engine.errors import GameFault, IllegalMove, InvalidRequest, quote
from cardhall_engine.games.binding import Binding, wrong_game
from cardhall_engine.games.rules import ALL_SEEING, WATCHER
from cardhall_engine.games.seats import all_seats, outcome_for, still_playing, without
from cardhall_engine.games.time_limit import TIME_LIMIT, OutOfTime
from cardhall_engine.records.parsing import parse
from cardhall_engine.records.v1.custom_pb2 import CustomState

T = TypeVar("T")
M = TypeVar("M", bound=Message)

_MOVES_PER_TURN: Final = 32
"""A game also reaches its turn limit after this many moves for each turn that it is allowed, so
that rules whose turns never end cannot fill the store."""


@dataclass(slots=True)
class Progress:
    """A custom game at one moment. Everything but `record` is worked out from the record."""

    record: CustomState
    own: Any = field(compare=False)
    """The game's own state, which must not be changed."""
    to_act: tuple[int, ...] = field(default=(), compare=False)
    outcome: Outcome | None = field(default=None, compare=False)
    event: Event | None = field(default=None, compare=False)
    """The move that led here, if it was made in this process."""
    views: dict[int, any_pb2.Any] = field(default_factory=dict, compare=False)
    legal_moves: dict[int, list[Move]] = field(default_factory=dict, compare=False)


class _Nonsense(Exception):
    """The rules returned something that they must not. The message holds nothing of the state."""


class CustomBinding(Binding):
    field = "custom"
    kind = GAME_KIND_CUSTOM

    def fields(self, own: Message) -> dict[str, Any]:
        return {"custom": packed(own)}

    def options(self, created: Event.Created) -> Any:
        return _unpacked(created.custom, self.own.options_type, "custom")

    def stored_options(self, created: Event.Created) -> Any:
        return self._stored(created.custom, self.own.options_type)

    def show_created(self, created: Event.Created, viewer: int, into: Event.Created) -> None:
        super().show_created(created, viewer, into)
        into.game_name = self.name

    def start(self, created: Event.Created, seed: str) -> Progress:
        setup = self.setup(created, seed)
        record = CustomState(
            seats=setup.seats,
            playing=all_seats(setup.seats),
            max_turns=setup.max_turns,
            salt=hashlib.sha256(f"forced moves:{seed}".encode()).digest()[:16],
        )
        with self.guard("start", seed, InvalidRequest):
            own = self._state(self.own.start(setup))
        return self._next(record, own, new_turn=True)

    def sample(self, game: Game, events: Sequence[Event], chance: Random) -> Progress:
        record = CustomState(
            seats=len(game.seats),
            playing=still_playing(game),
            max_turns=game.max_turns,
            turn=game.turn_number,
        )
        return self._next(record, self.own.sample(game, events, chance))

    def parse(self, move: Move) -> Move:
        if not move.custom.Is(self.own.move_type.DESCRIPTOR):
            raise wrong_game(move.WhichOneof("game"), self)
        sent = _unpacked(move.custom, self.own.move_type, "move.custom")
        sent.DiscardUnknownFields()
        with self.guard("parse", move.custom.value, InvalidRequest):
            return self._wrap(self.own.parse(sent))

    def to_act(self, state: Progress) -> tuple[int, ...]:
        return state.to_act

    def turn_number(self, state: Progress) -> int:
        return state.record.turn

    def outcome(self, state: Progress) -> Outcome | None:
        return state.outcome and _copy(state.outcome)

    def legal_moves(self, state: Progress, seat: int) -> Sequence[Move]:
        if seat not in state.legal_moves:
            with self.guard("legal_moves", state.record.state):
                moves = [self._wrap(move) for move in self.own.legal_moves(state.own, seat)]
                if not moves:
                    raise _Nonsense("gave no move for a seat that must act")
            state.legal_moves[seat] = moves
        return state.legal_moves[seat]

    def forced_move(self, state: Progress, seat: int, chance: Random) -> Move:
        """The chance comes from the deal's seed, so that a forced move can be verified."""
        seeded = Random(state.record.salt + state.record.moves.to_bytes(4))
        with self.guard("forced_move", state.record.state):
            move = _a(self.own.move_type, self.own.forced_move(state.own, seat, seeded))
            self.own.check(state.own, seat, move)
            return self._wrap(move)

    def play(self, state: Progress, seat: int, move: Move) -> tuple[Progress, Event]:
        rules, own, record = self.own, self._decode(state.record), _copy(state.record)
        sent = rules.move_type.FromString(move.custom.value)
        attempt = record.state, move.custom.value
        with self.guard("check", attempt, IllegalMove):
            rules.check(own, seat, sent)
        with self.guard("play", attempt, IllegalMove):
            if not (isinstance(made := rules.play(own, seat, sent), tuple) and len(made) == 2):
                raise _Nonsense("did not return a state and an event")
            own, report = self._state(made[0]), made[1]
            # A replay needs the move as it was made, whatever the rules put in its place.
            recorded = rules.move_of(report := _copy(_a(rules.event_type, report)))
            recorded.ParseFromString(move.custom.value)
            recorded.SetInParent()
            event = Event(custom=packed(report))
        record.moves += 1
        after = self._next(record, own, new_turn=True, still_to_move={*state.to_act} - {seat})
        after.event = Event(seat=seat, custom=event.custom)
        return after, event

    def resign(self, state: Progress, seat: int) -> Progress:
        own, record = self._decode(state.record), _copy(state.record)
        record.playing = without(record.playing, seat)
        with self.guard("resign", record.state):
            own = self._state(self.own.resign(own, seat))
        after = self._next(record, own)
        return self.stop(after, REASON_LAST_SEAT_LEFT) if len(record.playing) <= 1 else after

    def stop(self, state: Progress, reason: Reason.ValueType) -> Progress:
        own, record = self._decode(state.record), _copy(state.record)
        record.ending = reason
        with self.guard("stop", record.state):
            own = self._state(self.own.stop(own, reason))
        return self._next(record, own)

    def move_of(self, event: Event) -> Move:
        return self._wrap(self.own.move_of(self._stored(event.custom, self.own.event_type)))

    def discloses(self, event: Event) -> bool:
        try:
            with self.guard("discloses", event.custom.value):
                return self.own.discloses(self.own.event_type.FromString(event.custom.value))
        except GameFault:
            return True  # The safe answer, and the move may already be stored.

    def show(self, state: Progress, into: Game) -> None:
        """An `Any` cannot be added to, so `reveal` builds each viewer's view whole."""
        into.custom.CopyFrom(self._view(state, WATCHER))

    def reveal(self, state: Progress, viewer: int, into: Game) -> None:
        into.custom.CopyFrom(self._view(state, viewer))

    def show_event(self, state: Progress, event: Event, viewer: int, into: Event) -> None:
        whole, shown = self._stored(event.custom, self.own.event_type), self.own.event_type()
        if viewer == ALL_SEEING:
            into.custom.CopyFrom(event.custom)
            return
        with self.guard("show_event", state.record.state):
            self.own.show_event(state.own, whole, event.seat, viewer, shown)
            into.custom.CopyFrom(packed(shown))

    def encode(self, state: Progress) -> bytes:
        """First does all that a reader of the state will do, so that a state which the rules cannot
        show is never stored."""
        for viewer in range(ALL_SEEING, state.record.seats + 1):
            self._view(state, viewer)
            if state.event:
                self.show_event(state, state.event, viewer, Event())
        for seat in state.to_act:
            self.legal_moves(state, seat)
        return state.record.SerializeToString()

    def decode(self, stored: bytes) -> Progress:
        record = parse(CustomState, stored)
        if not record.seats:
            raise DecodeError(f"the record holds no whole game of {self.name}")
        state = self._settled(self._opened(record))
        # Lists of games show these views, so a fault in them must fail this one game's reading.
        for viewer in (WATCHER, ALL_SEEING) if state.outcome else (WATCHER,):
            self._view(state, viewer)
        return state

    @contextmanager
    def guard(self, method: str, given: Hashable, *allowed: type[Exception]) -> Iterator[None]:
        """An exception's text may name a hidden card, so only the fault's cause holds that text.
        `given` tells this call of the method from calls for other tables."""
        try:
            with TIME_LIMIT.on((self.name, method, given)):
                yield
        except allowed:
            raise
        except _Nonsense as nonsense:
            raise GameFault(self.name, f"{method} {nonsense}") from None
        except OutOfTime as error:
            raise GameFault(self.name, f"{method} did not return in time") from error
        except (Exception, SystemExit) as error:
            raise GameFault(self.name, f"{method} raised {type(error).__name__}") from error

    def _parse_options(self, options: Any, seats: int) -> Any:
        with self.guard("parse_options", options.SerializeToString(), InvalidRequest):
            return _a(self.own.options_type, self.own.parse_options(options, seats))

    def _next(
        self,
        record: CustomState,
        own: Any,
        *,
        new_turn: bool = False,
        still_to_move: set[int] | None = None,
    ) -> Progress:
        """Completes a new record with the game's state. The game goes on from the state as it is
        read back, so it plays the same on every worker."""
        with self.guard("encode", record.state):
            record.state = _a(bytes, self.own.encode(own))
        state = self._opened(record)
        with self.guard("turn_number", record.state):
            if (turn := self.own.turn_number(state.own)) is None:
                same = not state.to_act or {*state.to_act} <= (still_to_move or set())
                turn = max(record.turn + (new_turn and not same), 1)
            too_long = turn > record.max_turns or record.moves >= record.max_turns * _MOVES_PER_TURN
            record.turn = max(record.turn, min(turn, record.max_turns))
        if too_long and state.to_act:
            return self.stop(state, REASON_TURN_LIMIT)
        return self._settled(state)

    def _stored(self, wrapper: any_pb2.Any, kind: type[M]) -> M:
        """Opens a message that an earlier release of the game's package may have written."""
        try:
            return _unpacked(wrapper, kind, "custom")
        except InvalidRequest:
            stored, wanted = quote(wrapper.TypeName()), kind.DESCRIPTOR.full_name
            raise GameFault(self.name, f"a stored {stored} cannot be read as {wanted}") from None

    def _decode(self, record: CustomState) -> Any:
        with self.guard("decode", record.state):
            return self._state(self.own.decode(record.state))

    def _state(self, own: object) -> Any:
        kind = getattr(self.own, "state_type", None)
        return _a(kind, own) if isinstance(kind, type) else own

    def _opened(self, record: CustomState) -> Progress:
        state = Progress(record, self._decode(record))
        if not record.ending:
            with self.guard("to_act", record.state):
                state.to_act = tuple(sorted({_a(int, s) for s in self.own.to_act(state.own)}))
                if not all(1 <= seat <= record.seats for seat in state.to_act):
                    raise _Nonsense("named a seat that the game does not have")
        return state

    def _settled(self, state: Progress) -> Progress:
        if not state.to_act:
            state.outcome = self._outcome(state)
        return state

    def _outcome(self, state: Progress) -> Outcome:
        record = state.record
        if record.ending == REASON_CANCELLED:  # Even a score could tell of a hidden card.
            return outcome_for((), record.ending, [0] * record.seats)
        with self.guard("outcome", record.state):
            if (outcome := self.own.outcome(state.own)) is not None:
                if bytes(each.seat for each in _a(Outcome, outcome).results) != all_seats(
                    record.seats
                ):
                    raise _Nonsense("did not give one result for each seat, in order")
                if record.ending in (0, outcome.reason):
                    return outcome
        with self.guard("scores", record.state):
            scores = list(self.own.scores(state.own)) or [0] * record.seats
            if len(scores) != record.seats:
                raise _Nonsense("did not give one score for each seat")
            pick = min if self.own.lowest_score_wins else max
            best = pick((scores[seat - 1] for seat in record.playing), default=0)
            leaders = [seat for seat in record.playing if scores[seat - 1] == best]
            return outcome_for(leaders, record.ending or REASON_COMPLETED, scores)

    def _view(self, state: Progress, viewer: int) -> any_pb2.Any:
        if viewer not in state.views:
            view = self.own.view_type()
            with self.guard("show", state.record.state):
                self.own.show(state.own, view)
            with self.guard("reveal", state.record.state):
                self.own.reveal(state.own, viewer, view)
                state.views[viewer] = packed(view)
        return state.views[viewer]

    def _wrap(self, own: Message) -> Move:
        return Move(custom=packed(_a(self.own.move_type, own)))


def packed(message: Message) -> any_pb2.Any:
    """Equal messages give equal bytes, so packed messages can be compared."""
    wrapper = any_pb2.Any()
    wrapper.Pack(message, deterministic=True)
    return wrapper


def _unpacked(wrapper: any_pb2.Any, kind: type[M], field: str) -> M:
    name = kind.DESCRIPTOR.full_name
    if wrapper.TypeName() != name:
        raise InvalidRequest(field, f"needs a {name}, not {quote(wrapper.TypeName())}")
    try:
        return kind.FromString(wrapper.value)
    except DecodeError:
        raise InvalidRequest(field, f"is not a valid {name}") from None


def _a(kind: type[T], value: object) -> T:
    if not isinstance(value, kind):
        raise _Nonsense(f"gave a {type(value).__name__} where a {kind.__name__} belongs")
    return value


def _copy(message: M) -> M:
    copy = type(message)()
    copy.CopyFrom(message)
    return copy
