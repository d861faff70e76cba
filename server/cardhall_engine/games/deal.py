"""Shuffling that anyone can check. docs/deal.md specifies it, and it must never change."""

import hashlib
import hmac
import secrets
from itertools import chain, count

from cardhall.v1.event_pb2 import Event


def new_seed() -> str:
    """Returns a secret seed of 64 hex digits.

    A seed must never be longer. HMAC replaces a key of over 64 bytes by its SHA-256, and that hash
    is the public commitment, so anyone could then deal the cards.
    """
    return secrets.token_hex(32)


def commitment(seed: str) -> str:
    """Returns the hash that is published in place of a secret seed until the game is over."""
    return hashlib.sha256(seed.encode()).hexdigest()


class Dealer:
    """Draws random numbers from the endless stream of bytes that a seed gives for one label."""

    def __init__(self, seed: str, label: str) -> None:
        key = seed.encode()
        blocks = (hmac.digest(key, f"{label}:{counter}".encode(), "sha256") for counter in count())
        self._stream = chain.from_iterable(blocks)

    def below(self, bound: int) -> int:
        """Returns a uniformly random number from 0 to `bound` - 1. `bound` is at most 256."""
        unbiased = 256 - 256 % bound
        while (byte := next(self._stream)) >= unbiased:
            pass
        return byte % bound

    def shuffled(self, cards: bytes) -> bytes:
        """The cards after a Fisher-Yates shuffle, which draws its numbers as `below` does."""
        pack, left = list(cards), len(cards)
        while left > 1:
            if (byte := next(self._stream)) < 256 - 256 % left:
                last, other = left - 1, byte % left
                pack[last], pack[other] = pack[other], pack[last]
                left = last
        return bytes(pack)


def first_seat(created: Event.Created, seed: str) -> int:
    """Returns the seat that the creator named to go first, or else picks a seat from the seed.
    Picking a seat does not change the cards."""
    return created.first_seat or 1 + Dealer(seed, "first-seat").below(len(created.seats))
