"""A game's rules as the table uses them: on the API's messages, which wrap the game's own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from google.protobuf.message import Message

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, GameKind, Move, Outcome, Reason
from cardhall_engine.errors import InvalidRequest
from cardhall_engine.games.deal import first_seat
from cardhall_engine.games.rules import ALL_SEEING, Rules, Setup


class Binding(ABC):
    """Each method does what the method of `Rules` with the same name does. The table never changes
    a state, and never changes a move that a binding returns, because both are shared."""

    field: str
    """The game's field in every `oneof` that lists the games."""
    kind: GameKind.ValueType

    to_act: Callable[[Any], tuple[int, ...]]
    legal_moves: Callable[[Any, int], Sequence[Move]]
    turn_number: Callable[[Any], int]
    outcome: Callable[[Any], Outcome | None]
    resign: Callable[[Any, int], Any]
    stop: Callable[[Any, Reason.ValueType], Any]
    encode: Callable[[Any], bytes]
    decode: Callable[[bytes], Any]

    def __init__(self, name: str, own: Rules[Any, Any, Any, Any, Any]) -> None:
        self.name = name
        self.own = own
        self.seat_counts = own.seat_counts
        self._positions = "position" in own.options_type.DESCRIPTOR.fields_by_name

    @abstractmethod
    def fields(self, own: Message) -> dict[str, Any]:
        """Returns the arguments that put one of the game's messages into one of the API's."""

    @abstractmethod
    def options(self, created: Event.Created) -> Any:
        """Returns the game's own options. Raises `InvalidRequest`."""

    @abstractmethod
    def start(self, created: Event.Created, seed: str) -> Any: ...

    @abstractmethod
    def parse(self, move: Move) -> Move: ...

    @abstractmethod
    def forced_move(self, state: Any, seat: int, chance: Random) -> Move: ...

    @abstractmethod
    def play(self, state: Any, seat: int, move: Move) -> tuple[Any, Event]: ...

    @abstractmethod
    def move_of(self, event: Event) -> Move: ...

    @abstractmethod
    def discloses(self, event: Event) -> bool: ...

    @abstractmethod
    def show(self, state: Any, into: Game) -> None: ...

    @abstractmethod
    def reveal(self, state: Any, viewer: int, into: Game) -> None: ...

    @abstractmethod
    def show_event(self, state: Any, event: Event, viewer: int, into: Event) -> None: ...

    def sample(self, game: Game, events: Sequence[Event], chance: Random) -> Any:
        return self.own.sample(game, events, chance)

    def stored_options(self, created: Event.Created) -> Any:
        """Returns the options of a stored game, for which no caller is to blame."""
        return self.options(created)

    def has_position(self, created: Event.Created) -> bool:
        """Whether the creator gave a position, so that nothing is dealt."""
        return self._positions and self.options(created).HasField("position")

    def show_options(self, created: Event.Created, into: Game) -> None:
        """Fills in the view of a game that has not started."""
        view = self.own.view_type()
        if "options" in view.DESCRIPTOR.fields_by_name:
            view.options.CopyFrom(self._public_options(created))
            view.options.SetInParent()
        into.MergeFrom(Game(**self.fields(view)))

    def show_created(self, created: Event.Created, viewer: int, into: Event.Created) -> None:
        """Fills in the game's options, in their clean form. Only `ALL_SEEING` gets the position."""
        if viewer == ALL_SEEING:
            options = self._parse_options(self._copy_options(created), len(created.seats))
        else:
            options = self._public_options(created)
        into.MergeFrom(Event.Created(**self.fields(options)))

    def _parse_options(self, options: Any, seats: int) -> Any:
        return self.own.parse_options(options, seats)

    def _copy_options(self, created: Event.Created) -> Any:
        options = self.own.options_type()
        options.CopyFrom(self.options(created))
        options.DiscardUnknownFields()
        return options

    def _public_options(self, created: Event.Created) -> Any:
        options = self._copy_options(created)
        if self._positions:
            options.ClearField("position")
        return options

    def setup(self, created: Event.Created, seed: str) -> Setup[Any]:
        positioned = self.has_position(created)
        first = (created.first_seat or 1) if positioned else first_seat(created, seed)
        return Setup(self.options(created), len(created.seats), first, created.max_turns, seed)


def wrong_game(sent: str | None, game: Binding) -> InvalidRequest:
    """Returns the refusal for a move whose field `sent` holds no move of this game."""
    wanted = f"move.{game.field}"
    if game.field != game.name:
        wanted += f" to a {game.own.move_type.DESCRIPTOR.full_name}"
    field = f"move.{sent}" if sent else "move"
    return InvalidRequest(field, f"this is a game of {game.name.title()}, so set {wanted}")
