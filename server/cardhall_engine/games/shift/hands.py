"""A card is its `Suit`, and a hand is `bytes`, from left to right."""

from collections.abc import Iterable
from functools import cache
from itertools import permutations
from operator import ne
from typing import Final, cast

from cardhall.v1.shift_pb2 import (
    END_LEFT,
    END_RIGHT,
    SUIT_CLUBS,
    SUIT_DIAMONDS,
    SUIT_HEARTS,
    SUIT_SPADES,
    End,
    Suit,
)

ENDS: Final = (END_LEFT, END_RIGHT)
SUITS: Final = (SUIT_HEARTS, SUIT_SPADES, SUIT_CLUBS, SUIT_DIAMONDS)


def suits_in_play(short_shift: bool) -> tuple[Suit.ValueType, ...]:
    return SUITS[:3] if short_shift else SUITS


def two_of_each(short_shift: bool) -> bytes:
    """The cards that every seat is dealt, in order of suit."""
    return bytes(sorted(suits_in_play(short_shift) * 2))


def as_suits(hand: bytes) -> Iterable[Suit.ValueType]:
    return cast("Iterable[Suit.ValueType]", hand)


def suit_name(suit: Suit.ValueType) -> str:
    return Suit.Name(suit).removeprefix("SUIT_").lower()


def is_scattered(hand: bytes) -> bool:
    """Whether no neighbours share a suit. The two ends are not neighbours."""
    return all(map(ne, hand, hand[1:]))


@cache
def scattered_orders(short_shift: bool) -> list[bytes]:
    """Every order that a hand can begin in, sorted."""
    return sorted(filter(is_scattered, map(bytes, set(permutations(two_of_each(short_shift))))))


def is_paired(hand: bytes, distinct_pairs: bool) -> bool:
    """Whether cards 1 and 2 are a pair, 3 and 4, and so on."""
    pairs = hand[::2]
    return pairs == hand[1::2] and (not distinct_pairs or len(set(pairs)) == len(pairs))


def card_at(hand: bytes, end: End.ValueType) -> Suit.ValueType:
    return Suit.ValueType(hand[0] if end == END_LEFT else hand[-1])


def ends_with(hand: bytes, suit: Suit.ValueType) -> list[End.ValueType]:
    """Returns the ends of the hand that hold this suit."""
    return [end for end in ENDS if card_at(hand, end) == suit]


def opposite(end: End.ValueType) -> End.ValueType:
    return END_RIGHT if end == END_LEFT else END_LEFT


def rotated(hand: bytes, from_end: End.ValueType, count: int) -> bytes:
    cut = count if from_end == END_LEFT else -count
    return hand[cut:] + hand[:cut]


def taken_from(hand: bytes, end: End.ValueType) -> bytes:
    return hand[1:] if end == END_LEFT else hand[:-1]


def placed_at(hand: bytes, end: End.ValueType, card: Suit.ValueType) -> bytes:
    return bytes((card, *hand) if end == END_LEFT else (*hand, card))
