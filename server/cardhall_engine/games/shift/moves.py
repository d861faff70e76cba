"""Every move in its one clean form. Most moves are built once and shared, so never change them."""

from collections.abc import Sequence
from functools import cache
from typing import Final

from cardhall.v1.game_pb2 import Move
from cardhall.v1.shift_pb2 import End, ShiftMove, Suit
from cardhall_engine.errors import InvalidRequest
from cardhall_engine.games.requests import no_action
from cardhall_engine.games.shift.hands import ENDS, SUITS, as_suits

SEAT_COUNTS: Final = range(3, 11)
ROTATE_COUNTS: Final = (1, 2)


def arrange(hand: bytes) -> Move:
    return Move(shift=ShiftMove(arrange=ShiftMove.Arrange(suits=as_suits(hand))))


KEEP_ORDER: Final = arrange(b"")


@cache
def rotate(from_end: End.ValueType, count: int) -> Move:
    return Move(shift=ShiftMove(rotate=ShiftMove.Rotate(from_end=from_end, count=count)))


@cache
def swipe(target: int, suit: Suit.ValueType) -> Move:
    return Move(shift=ShiftMove(swipe=ShiftMove.Swipe(target=target, suit=suit)))


@cache
def give(end: End.ValueType) -> Move:
    return Move(shift=ShiftMove(give=ShiftMove.Give(end=end)))


@cache
def place(end: End.ValueType) -> Move:
    return Move(shift=ShiftMove(place=ShiftMove.Place(end=end)))


def parse(move: ShiftMove) -> Move:
    match move.WhichOneof("action"):
        case "arrange":
            return arrange(_read_order("move.shift.arrange.suits", move.arrange.suits))
        case "rotate":
            rotation = move.rotate
            return rotate(
                _read_end("move.shift.rotate.from_end", rotation.from_end),
                _read_count("move.shift.rotate.count", rotation.count),
            )
        case "swipe":
            request = move.swipe
            return swipe(
                _read_seat("move.shift.swipe.target", request.target),
                _read_suit("move.shift.swipe.suit", request.suit),
            )
        case "give":
            return give(_read_end("move.shift.give.end", move.give.end))
        case "place":
            return place(_read_end("move.shift.place.end", move.place.end))
    raise no_action(move, "shift")


def read_suits(field: str, suits: Sequence[Suit.ValueType]) -> bytes:
    return bytes(_read_suit(f"{field}[{index}]", suit) for index, suit in enumerate(suits))


def _read_order(field: str, suits: Sequence[Suit.ValueType]) -> bytes:
    if len(suits) not in (0, 6, 8):
        raise InvalidRequest(
            field, f"needs 8 suits, 6 in Short-Shift or none to keep the order, not {len(suits)}"
        )
    return read_suits(field, suits)


def _read_suit(field: str, suit: Suit.ValueType) -> Suit.ValueType:
    if suit not in SUITS:
        raise _refusal(field, "SUIT_HEARTS, SUIT_SPADES, SUIT_CLUBS or SUIT_DIAMONDS", suit)
    return suit


def _read_end(field: str, end: End.ValueType) -> End.ValueType:
    if end not in ENDS:
        raise _refusal(field, "END_LEFT or END_RIGHT", end)
    return end


def _read_count(field: str, count: int) -> int:
    if count not in ROTATE_COUNTS:
        raise _refusal(field, "1 or 2", count)
    return count


def _read_seat(field: str, seat: int) -> int:
    if not 1 <= seat <= SEAT_COUNTS[-1]:
        raise _refusal(field, "the number of another seat", seat)
    return seat


def _refusal(field: str, wanted: str, sent: int) -> InvalidRequest:
    """A field that was left out arrives as 0."""
    return InvalidRequest(field, f"needs {wanted}, not {sent}" if sent else f"needs {wanted}")
