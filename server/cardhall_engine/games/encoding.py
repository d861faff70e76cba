"""A game as numbers, for reinforcement learning. docs/bots.md has each game's layout."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, Move


class Encoding(NamedTuple):
    """A game's actions and observations.

    Both functions take one seat's view, so neither can leak a secret. The length of the list that
    each returns depends only on the options and the number of seats.
    """

    actions: Callable[[Game], list[Move | None]]
    """Returns the move that each action stands for, or None if that move is not legal now."""
    observation: Callable[[Game, Sequence[Event]], list[float]]
    """Returns numbers from 0 to 1 that describe the view and the newest events."""


def where_legal(game: Game, moves: Iterable[Move | None]) -> list[Move | None]:
    """Returns the moves, with None in the place of each move that is not legal."""
    legal = {move.SerializeToString() for move in game.legal_moves}
    return [move if move and move.SerializeToString() in legal else None for move in moves]


def seats_from_viewer(game: Game) -> list[int]:
    """Lists the seats in turn order from the viewer's seat, so that one policy can play any
    seat."""
    count = len(game.seats)
    return [(game.viewer_seat - 1 + step) % count + 1 for step in range(count)]


def one_hot(value: object, among: Iterable[object]) -> list[float]:
    return [value == option for option in among]
