"""The installed card games, and what they share. See docs/adding-a-game.md.

rules       the interface that a game implements
binding     the same rules on the API's messages, for the table
typed       the binding of Shift and Gridlock
custom      the binding of a game from another package
definition  one installed game
time_limit  what stops a game's endless loop on a server
shift, gridlock   the games that come with Cardhall
"""

from collections.abc import Iterator, Mapping, ValuesView
from contextlib import contextmanager
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Final

from google.protobuf.message import Message

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, Move
from cardhall_engine.errors import GameNotInstalled, InvalidRequest, quote
from cardhall_engine.games.definition import GameDefinition
from cardhall_engine.games.rules import Rules

GROUP: Final = "cardhall.games"

_OWN: Final = (
    EntryPoint("shift", f"{__name__}.shift:Shift", GROUP),
    EntryPoint("gridlock", f"{__name__}.gridlock:Gridlock", GROUP),
)
"""Cardhall's own entry points. The API has fields for these two games, so they come first, and are
there even when Cardhall runs from a folder that was never installed."""


class GameClash(Exception):
    """Two packages offer games that cannot be told apart."""


class Catalog(Mapping[str, GameDefinition]):
    """The games that installed packages offer, by name.

    They are loaded at first use, and not at import, because each of them imports the engine.
    """

    def __init__(self) -> None:
        self._broken: dict[str, str] = {}

    def __getitem__(self, name: str) -> GameDefinition:
        return self._games[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._games)

    def __len__(self) -> int:
        return len(self._games)

    def values(self) -> ValuesView[GameDefinition]:
        return self._games.values()

    def load(self) -> None:
        """Imports every game now. Raises `GameClash`."""
        len(self._games)

    @property
    def broken(self) -> Mapping[str, str]:
        """Why each game that could not be loaded failed, by the game's name."""
        self.load()
        return self._broken

    def named(self, name: str) -> GameDefinition:
        """Raises `GameNotInstalled`."""
        if name not in self._games:
            raise GameNotInstalled(name, broken=name in self._broken)
        return self._games[name]

    def of(self, message: Game | Event.Created) -> GameDefinition:
        """Returns the game that a view or a stored game's first event belongs to."""
        oneof = "view" if isinstance(message, Game) else "options"
        name = message.game_name or message.WhichOneof(oneof)  # type: ignore[arg-type]
        if not name:
            raise ValueError("the message names no game")
        return self.named(name)

    def using(self, type_name: str) -> GameDefinition | None:
        """Returns the game whose options or moves are the message with this full name."""
        return next((game for game in self.values() if type_name in _identity(game)), None)

    @contextmanager
    def offering(self, name: str, rules: type[Rules[Any, Any, Any, Any, Any]]) -> Iterator[None]:
        """Has the catalog hold these rules under this name for a while, for a test."""
        games, game = self._games, GameDefinition(name, rules)
        others = {n: g for n, g in games.items() if _identity(g).isdisjoint(_identity(game))}
        self._games = others | {name: game}
        try:
            yield
        finally:
            self._games = games

    @cached_property
    def _games(self) -> dict[str, GameDefinition]:
        """Raises `GameClash`. A game that cannot be loaded is left out, and harms no other."""
        points = {point.name: point for point in _OWN}
        for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
            first = points.setdefault(point.name, point)
            if first is not point and not (first in _OWN and first.value == point.value):
                raise GameClash(
                    f"{_package(first)} and {_package(point)} both offer a game named "
                    f"{point.name}: uninstall one of them"
                )
        games: dict[str, GameDefinition] = {}
        for name, point in points.items():
            try:
                game = GameDefinition(name, point.load())
            except (Exception, SystemExit) as error:
                self._broken[name] = f"{point.value}: {type(error).__name__}: {error}"
                continue
            for other in games.values():
                if shared := _identity(game) & _identity(other):
                    raise GameClash(
                        f"the games {other.name} and {name} both use the message {min(shared)}: "
                        "each game needs options and moves of its own"
                    )
            games[name] = game
        return games


def _identity(game: GameDefinition) -> set[str]:
    return {kind.DESCRIPTOR.full_name for kind in game.message_types[:2]}


def _package(point: EntryPoint) -> str:
    return point.dist.name if point.dist else "cardhall"


GAMES: Final = Catalog()


def pack(move: Message) -> Move:
    """Wraps one of a game's own moves in the API's `Move`. A `Move` is returned as it is."""
    if isinstance(move, Move):
        return move
    game = GAMES.using(move.DESCRIPTOR.full_name) if isinstance(move, Message) else None
    if game is None or not isinstance(move, game.own.move_type):
        raise TypeError(f"a move must be a cardhall.Move, not {type(move).__name__}")
    return Move(**game.rules.fields(move))


def unpack(message: Game | Move | Event) -> Any:
    """Returns the game's own message inside a view, a move or an event. Returns None for an event
    that is not a move."""
    for game in GAMES.values():
        if message.HasField(field := game.rules.field):  # type: ignore[arg-type]
            inner = getattr(message, field)
            if field != "custom":
                return inner
            for kind in game.message_types:
                if inner.Is(kind.DESCRIPTOR):
                    return kind.FromString(inner.value)
    if message.HasField("custom"):
        raise InvalidRequest("custom", f"no installed game has {quote(message.custom.TypeName())}")
    return None
