"""The interface that every card game implements. docs/adding-a-game.md is the tutorial."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING, Final, Generic, TypeVar

from google.protobuf.message import Message

from cardhall.v1 import event_pb2, game_pb2
from cardhall.v1.game_pb2 import Game, Outcome, Reason
from cardhall_engine.errors import IllegalMove
from cardhall_engine.games.deal import Dealer
from cardhall_engine.games.encoding import Encoding

if TYPE_CHECKING:
    from cardhall_engine.games.oracle import Oracle

Options = TypeVar("Options", bound=Message)
Move = TypeVar("Move", bound=Message)
Event = TypeVar("Event", bound=Message)
View = TypeVar("View", bound=Message)
State = TypeVar("State")
Card = TypeVar("Card")

WATCHER: Final = 0
"""The viewer who has no seat. Any other viewer is a seat's number, or `ALL_SEEING`."""

ALL_SEEING: Final = -1
"""The viewer from whom nothing is hidden. Every viewer counts as this one once a game is over."""


def shuffled(cards: Sequence[Card], seed: str, label: str) -> list[Card]:
    """Shuffles at most 256 cards from the deal's seed, in a way that anyone can check after the
    game. Give each shuffle of one game its own label, or players could foresee its order."""
    return [cards[i] for i in Dealer(seed, label).shuffled(bytes(range(len(cards))))]


@dataclass(frozen=True)
class Setup(Generic[Options]):
    """All that a game starts from."""

    options: Options
    seats: int
    """The number of seats. Seats count from 1."""
    first_seat: int
    """The seat that the creator or else the seed picked to go first."""
    max_turns: int
    seed: str
    """The deal's secret seed. A game that shuffles again keeps it in its state, and never shows it.
    It is empty if the options give a `position`."""

    def shuffled(self, cards: Sequence[Card], label: str = "deal") -> list[Card]:
        """Calls `shuffled` with this deal's seed."""
        return shuffled(cards, self.seed, label)


class Rules(ABC, Generic[Options, Move, Event, View, State]):
    """One card game, as functions of its state. A subclass's docstring is shown to players.

    Rules see no clock, store or global randomness, and know nothing of versions, tokens or open
    seats. A game names its messages and writes the abstract methods. Everything else has a default.
    A viewer sees nothing of the state or of an event unless `show`, `reveal` or `show_event`
    copies it.
    """

    seat_counts: range
    options_type: type[Options]
    """Each `bool` field is a variant. A field named `position` fixes the cards in place of a deal,
    and is secret until the game is over. Every other field is public."""
    move_type: type[Move]
    event_type: type[Event]
    """Either `move_type` itself, or a message with a field `move` of that type."""
    view_type: type[View]
    """If the view has a field `options`, the table fills that field in until the game starts."""
    state_type: type[State]
    """A protobuf message, unless the game has its own `encode` and `decode`."""

    title = ""
    """The name to show to a person. The default is the game's name with capitals."""
    lowest_score_wins = False

    # What every game writes.

    @abstractmethod
    def start(self, setup: Setup[Options]) -> State:
        """Deals, with all chance taken from `setup`. Raises `InvalidRequest` for a bad position."""

    @abstractmethod
    def to_act(self, state: State) -> Sequence[int]:
        """Returns the seats that must move. Several seats move at once, in any order. With no seat,
        the game is over."""

    @abstractmethod
    def legal_moves(self, state: State, seat: int) -> Sequence[Move]:
        """Returns what a seat in `to_act` may play: each move once, and always in one order."""

    @abstractmethod
    def play(self, state: State, seat: int, move: Move) -> tuple[State, Event]:
        """Makes a move that has passed `check`, and returns the next state and an event that hides
        nothing. `state` is a copy, which this method may change and return."""

    @abstractmethod
    def show(self, state: State, view: View) -> None:
        """Fills in the view with what is never a secret."""

    # Who may know what.

    def reveal(self, state: State, viewer: int, view: View) -> None:
        """Adds the secrets that the viewer may know to a view that `show` has filled in."""

    def show_event(self, state: State, event: Event, seat: int, viewer: int, into: Event) -> None:
        """Fills in what the viewer may know of a move that `seat` made. `state` is any later state.

        By default a seat sees its own move, and other viewers learn only that the seat moved.
        """
        if viewer == seat:
            self.move_of(into).CopyFrom(self.move_of(event))

    def discloses(self, event: Event) -> bool:
        """Whether the event can tell anyone about a hidden card. An event that cannot do so may be
        shown while a failover could still undo it."""
        return True

    # Requests.

    def parse_options(self, options: Options, seats: int) -> Options:
        """Returns the options in their one clean form. Raises `InvalidRequest`."""
        return options

    def parse(self, move: Move) -> Move:
        """Returns the move in its one clean form, as `legal_moves` would list it, whatever the
        state. Raises `InvalidRequest`."""
        return move

    def check(self, state: State, seat: int, move: Move) -> None:
        """Raises `IllegalMove` unless the seat may make the move. `play` may raise it too."""
        if move not in self.legal_moves(state, seat):
            raise IllegalMove("NOT_A_LEGAL_MOVE", "that move is not among your legal moves")

    # Turns and results.

    def scores(self, state: State) -> Sequence[int]:
        """Returns each seat's score so far, seat 1 first. By default every score is 0."""
        return ()

    def outcome(self, state: State) -> Outcome | None:
        """Returns how the game ended, or None while it goes on. If a game that is over has None,
        the best score among the seats that have not resigned wins."""
        return None

    def turn_number(self, state: State) -> int | None:
        """Returns the turn under way, which is 0 before the first turn. By default each move is a
        turn, and so are the moves that several seats make at once."""
        return None

    def forced_move(self, state: State, seat: int, chance: Random) -> Move:
        """Returns the move that the server makes for a seat that ran out of time or resigned."""
        return chance.choice(self.legal_moves(state, seat))

    def resign(self, state: State, seat: int) -> State:
        """Takes a seat out of play. By default the seat stays in turn, and gets forced moves. In
        either case it loses, and the game ends when one seat is left."""
        return state

    def stop(self, state: State, reason: Reason.ValueType) -> State:
        """Tells the game that it ends as it stands, for a reason from outside the rules."""
        return state

    # Storing.

    def encode(self, state: State) -> bytes:
        """Returns the state as it is stored. Every later release of the game must read it."""
        assert isinstance(state, Message), "a state that is not a message needs encode and decode"
        return state.SerializeToString(deterministic=True)

    def decode(self, stored: bytes) -> State:
        assert issubclass(self.state_type, Message)
        return self.state_type.FromString(stored)

    # Bots. A game always has the random bot, and has each of these bots if it writes the method.

    def greedy(
        self, game: Game, events: Sequence[event_pb2.Event], chance: Random
    ) -> Move | game_pb2.Move:
        """Picks a move from one seat's view and newest events, which `unpack` opens."""
        raise NotImplementedError

    def strong(
        self, game: Game, events: Sequence[event_pb2.Event], chance: Random
    ) -> Move | game_pb2.Move:
        """Like `greedy`, for the strong bot."""
        raise NotImplementedError

    def sample(self, game: Game, events: Sequence[event_pb2.Event], chance: Random) -> State:
        """Draws a random state that agrees with one viewer's view and events of a game in play."""
        raise NotImplementedError

    recall = 1
    """How many of the newest events a bot is given. It must be at least 1."""
    preparations: Sequence[Callable[[], object]] = ()
    """Work that a bot's first move would otherwise do, in small pieces for an idle moment."""
    encoding: Encoding | None = None
    """The game as numbers, which PettingZoo needs."""
    oracle: "Oracle[State] | None" = None
    """What `cardhall_engine.testing` needs to know of the game's cards and secrets."""

    def move_of(self, event: Event) -> Move:
        """Returns the move that an event records."""
        move: Move = event if isinstance(event, self.move_type) else event.move  # type: ignore[attr-defined]
        return move
