"""How the table runs Shift and Gridlock, which have fields of their own in the API."""

from abc import abstractmethod
from collections.abc import Sequence
from random import Random
from typing import Any, final

from google.protobuf.message import Message

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, GameKind, Move
from cardhall_engine.games import rules
from cardhall_engine.games.binding import Binding, wrong_game


class TypedRules(rules.Rules[rules.Options, rules.Move, rules.Event, rules.View, rules.State]):
    """The rules of a game that has a field in the API's `Move`.

    A turn can have over a hundred legal moves, and wrapping them would cost as much as finding
    them. So such a game builds each of its moves once, already wrapped in a `Move`.

    The table adds nothing to the game's state, so the rules write `turn_number`, `outcome`,
    `resign` and `stop`, and never change a state.
    """

    field: str

    @abstractmethod
    def parse_wrapped(self, move: rules.Move) -> Move:
        """Like `parse`, but returns a shared `Move`."""

    @abstractmethod
    def legal_moves_wrapped(self, state: rules.State, seat: int) -> Sequence[Move]:
        """Like `legal_moves`, but returns shared `Move`s."""

    @abstractmethod
    def play_into(
        self, state: rules.State, seat: int, move: rules.Move, report: rules.Event
    ) -> rules.State:
        """Like `play`, but fills in `report`, which is already wrapped in an `Event`."""

    @final
    def parse(self, move: rules.Move) -> Any:
        return getattr(self.parse_wrapped(move), self.field)

    @final
    def legal_moves(self, state: rules.State, seat: int) -> Sequence[rules.Move]:
        return [getattr(move, self.field) for move in self.legal_moves_wrapped(state, seat)]

    @final
    def play(
        self, state: rules.State, seat: int, move: rules.Move
    ) -> tuple[rules.State, rules.Event]:
        event = self.event_type()
        return self.play_into(state, seat, move, event), event

    @final
    def check(self, state: rules.State, seat: int, move: rules.Move) -> None:
        """`play` refuses an illegal move itself, and names the rule."""


class TypedBinding(Binding):
    own: TypedRules[Any, Any, Any, Any, Any]

    def __init__(self, name: str, own: TypedRules[Any, Any, Any, Any, Any]) -> None:
        super().__init__(name, own)
        self.field, self.kind = name, GameKind.Value(f"GAME_KIND_{name.upper()}")
        self.to_act, self.turn_number = own.to_act, own.turn_number  # type: ignore[assignment]
        self.legal_moves = own.legal_moves_wrapped
        self.outcome, self.resign, self.stop = own.outcome, own.resign, own.stop
        self.encode, self.decode = own.encode, own.decode

    def fields(self, own: Message) -> dict[str, Any]:
        return {self.field: own}

    def options(self, created: Event.Created) -> Any:
        return getattr(created, self.field)

    def start(self, created: Event.Created, seed: str) -> Any:
        return self.own.start(self.setup(created, seed))

    def parse(self, move: Move) -> Move:
        if (sent := move.WhichOneof("game")) != self.field:
            raise wrong_game(sent, self)
        return self.own.parse_wrapped(getattr(move, self.field))

    def forced_move(self, state: Any, seat: int, chance: Random) -> Move:
        return Move(**self.fields(self.own.forced_move(state, seat, chance)))

    def play(self, state: Any, seat: int, move: Move) -> tuple[Any, Event]:
        event, field = Event(), self.field
        return self.own.play_into(state, seat, getattr(move, field), getattr(event, field)), event

    def move_of(self, event: Event) -> Move:
        return Move(**self.fields(self.own.move_of(getattr(event, self.field))))

    def discloses(self, event: Event) -> bool:
        return self.own.discloses(getattr(event, self.field))

    def show(self, state: Any, into: Game) -> None:
        self.own.show(state, getattr(into, self.field))

    def reveal(self, state: Any, viewer: int, into: Game) -> None:
        self.own.reveal(state, viewer, getattr(into, self.field))

    def show_event(self, state: Any, event: Event, viewer: int, into: Event) -> None:
        field = self.field
        self.own.show_event(state, getattr(event, field), event.seat, viewer, getattr(into, field))
