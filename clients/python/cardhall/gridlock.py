"""The moves of Gridlock. Cells run from `"a1"` to `"e5"`, and cards read `"10H"`."""

from cardhall.v1.game_pb2 import Move
from cardhall.v1.gridlock_pb2 import GridlockMove

__all__ = ["discard", "draw", "replace", "skip", "swap"]


def swap(first: str, second: str) -> Move:
    """Exchange the cards of two cells."""
    return Move(gridlock=GridlockMove(swap=GridlockMove.Swap(first=first, second=second)))


def replace(cell: str, card: str) -> Move:
    """Put a card from your hand on a cell."""
    return Move(gridlock=GridlockMove(replace=GridlockMove.Replace(cell=cell, card=card)))


def draw() -> Move:
    """Take the top card of the deck. A `discard` follows."""
    return Move(gridlock=GridlockMove(draw=GridlockMove.Draw()))


def discard(card: str) -> Move:
    """Give up a card after a `draw`."""
    return Move(gridlock=GridlockMove(discard=GridlockMove.Discard(card=card)))


def skip() -> Move:
    """Pass, once the deck is empty."""
    return Move(gridlock=GridlockMove(skip=GridlockMove.Skip()))
