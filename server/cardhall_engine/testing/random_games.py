"""Whole games, played at random with resignations and forced moves, for the checks to read."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from random import Random
from typing import Any, NamedTuple, TypeVar

from google.protobuf.message import Message

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, Move, SeatSpec
from cardhall_engine.errors import IllegalMove
from cardhall_engine.games.custom import Progress
from cardhall_engine.games.definition import GameDefinition
from cardhall_engine.games.oracle import Oracle
from cardhall_engine.games.requests import DEFAULT_TURNS
from cardhall_engine.games.rules import ALL_SEEING

T = TypeVar("T")


class Step(NamedTuple):
    state: Any
    seat: int
    move: Move
    after: Any


class RandomGame:
    """States and moves are as the table has them. `own` gives the game's own state or move."""

    def __init__(self, definition: GameDefinition, oracle: Oracle[Any], number: int) -> None:
        self.definition, self.rules, self.oracle = definition, definition.rules, oracle
        self.number = number
        self.chance = chance = Random(f"{definition.name}:{number}")
        counts = self.rules.seat_counts
        self.seats = range(1, counts[number % len(counts)] + 1)
        self.variants = {variant: chance.random() < 0.5 for variant in definition.variants}
        position = chance.random() < 0.5 and oracle.position(self.variants, len(self.seats), chance)
        options = definition.own.options_type(
            **self.variants, **({"position": position} if position else {})
        )
        longest = DEFAULT_TURNS if self.rules.field == "custom" else 60
        self.created = Event.Created(
            seats=[SeatSpec()] * len(self.seats),
            first_seat=chance.randint(0, len(self.seats)),
            max_turns=chance.choice([longest, 15, 3, 1]) if number else longest,
        )
        # As on a server, the game starts from the clean form of its options.
        asked = Event.Created(seats=self.created.seats, **self.rules.fields(options))
        self.rules.show_created(asked, ALL_SEEING, self.created)
        self.seed = "" if position else str(chance.random())
        self.states = [self.rules.start(self.created, self.seed)]
        self.moves: list[Step] = []
        self.resigned: dict[int, int] = {}
        """The turn in which each seat resigned."""
        self._play(resigning=chance.choice([0, 0.03, 0.2]) if number else 0)
        self.end = self.states[-1]

    def __str__(self) -> str:
        return f"random game {self.number}, with {len(self.seats)} seats and {self.variants}"

    def _play(self, resigning: float) -> None:
        rules, chance, state = self.rules, self.chance, self.states[0]
        longest = self.created.max_turns * self.oracle.moves_per_turn + 2 * len(self.seats)
        while to_act := rules.to_act(state):
            require(len(self.states) <= longest, "the game does not end")
            seat = chance.choice(to_act)
            if chance.random() < resigning:
                seat = chance.choice([s for s in (*self.seats, seat) if s not in self.resigned])
                self.resigned[seat] = rules.turn_number(state)
                after = rules.resign(state, seat)
            else:
                if seat in self.resigned or chance.random() < 0.2:
                    move = rules.forced_move(state, seat, chance)
                else:
                    move = chance.choice(rules.legal_moves(state, seat))
                after, _ = rules.play(state, seat, move)
                self.moves.append(Step(state, seat, move, after))
            self.states.append(state := after)

    def some(self, items: Sequence[T], count: int) -> list[T]:
        return self.chance.sample(items, min(count, len(items)))

    def candidates(self) -> Sequence[Move]:
        if given := _candidates(self.definition, self.oracle):
            return given
        listed = (self.rules.legal_moves(step.state, step.seat) for step in self.moves)
        return [move for moves in listed for move in self.some(moves, 5)]

    def own(self, whole: Any) -> Any:
        """The game's own part of a state, a move, an event or a view."""
        if isinstance(whole, Progress):
            return self.definition.own.decode(whole.record.state)
        if not isinstance(whole, Move | Event | Game):
            return whole
        if self.rules.field != "custom":
            return getattr(whole, self.rules.field)
        own = self.definition.own
        kind = {Move: own.move_type, Event: own.event_type, Game: own.view_type}[type(whole)]
        return kind.FromString(whole.custom.value)

    def with_own(self, state: Any, own: Any) -> Any:
        """Returns `state` with another of the game's own states in it."""
        if not isinstance(state, Progress):
            return own
        record = deepcopy(state.record)
        record.state = self.definition.own.encode(own)
        return self.rules.decode(record.SerializeToString())

    def wrapped(self, own: Message) -> Move:
        return self.rules.parse(Move(**self.rules.fields(own)))

    def twin(self, state: Any, viewer: int) -> Any:
        """Returns a state that the viewer must not be able to tell from this one."""
        return self.with_own(state, self.oracle.disguised(self.own(state), viewer, self.chance))

    def view(self, state: Any, viewer: int) -> Any:
        game = Game()
        self.rules.show(state, game)
        self.rules.reveal(state, viewer, game)
        return self.own(game)

    def cards(self, state: Any) -> Sequence[Any]:
        return self.oracle.cards(self.own(state), self.view(state, ALL_SEEING))

    def event(self, state: Any, seat: int, move: Move, viewer: int) -> Any:
        after, event = self.rules.play(state, seat, move)
        event.seat, shown = seat, Event()
        self.rules.show_event(after, event, viewer, shown)
        return self.own(shown)

    def refusal(self, state: Any, seat: int, move: Move) -> tuple[str, str] | None:
        try:
            self.rules.play(state, seat, move)
        except IllegalMove as refusal:
            return refusal.rule, refusal.message
        return None


@cache
def _candidates(definition: GameDefinition, oracle: Oracle[Any]) -> list[Move]:
    return [Move(**definition.rules.fields(move)) for move in oracle.candidates()]


def require(holds: object, problem: str) -> None:
    """Pytest does not explain an `assert` in a library, and `python -O` would drop one."""
    if not holds:
        raise AssertionError(problem)


def require_same(one: object, other: object, problem: str) -> None:
    if one != other:
        raise AssertionError(f"{problem}:\n\n{one}\nis not\n\n{other}")
