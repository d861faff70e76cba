"""The moves of Shift. An end or a suit is its enum value or its name: `"left"`, `"hearts"`."""

from cardhall._requests import enum_value
from cardhall.v1.game_pb2 import Move
from cardhall.v1.shift_pb2 import End, ShiftMove, Suit

__all__ = ["arrange", "give", "place", "rotate", "swipe"]


def arrange(*suits: Suit.ValueType | str) -> Move:
    """Order your hand, left to right. With no suits, keep the dealt order."""
    order = ShiftMove.Arrange(suits=[enum_value(Suit, suit) for suit in suits])
    return Move(shift=ShiftMove(arrange=order))


def rotate(from_end: End.ValueType | str, count: int = 1) -> Move:
    """Carry one or two cards from one end round to the other."""
    rotation = ShiftMove.Rotate(from_end=enum_value(End, from_end), count=count)
    return Move(shift=ShiftMove(rotate=rotation))


def swipe(target: int, suit: Suit.ValueType | str) -> Move:
    """Ask seat `target` for a suit."""
    return Move(shift=ShiftMove(swipe=ShiftMove.Swipe(target=target, suit=enum_value(Suit, suit))))


def give(end: End.ValueType | str) -> Move:
    """Hand over the card that you were asked for."""
    return Move(shift=ShiftMove(give=ShiftMove.Give(end=enum_value(End, end))))


def place(end: End.ValueType | str) -> Move:
    """Put the card in transit at an end of your hand."""
    return Move(shift=ShiftMove(place=ShiftMove.Place(end=enum_value(End, end))))
