"""A game's seat, invite and host tokens. They are derived from the game's secret, so no token is
stored."""

import hmac
from functools import lru_cache

from cardhall_engine.table import Seating


def seat_token(seating: Seating, seat: int, occupant: bytes) -> str:
    """`seat` is the number that the seat had when the game was created."""
    return _token(seating, f"seat{seat}", occupant)


@lru_cache(maxsize=4096)
def occupants_token(seating: Seating, seat: int) -> str:
    """The token of whoever has this seat now."""
    return seat_token(seating, seating.first_number(seat), seating[seat].occupant)


def invite_token(seating: Seating) -> str:
    return _token(seating, "invite", b"")


def host_token(seating: Seating) -> str:
    return _token(seating, "host", b"")


def rematch_id(seating: Seating, lapsed: int = 0) -> str:
    """The id of the game's rematch, after `lapsed` offers have run out. It lies in the same
    partition, so that one commit can reach both games."""
    offer = b"rematch %d" % lapsed if lapsed else b"rematch"
    return seating.game_id[:2] + hmac.digest(seating.config.secret, offer, "sha256")[:15].hex()


def _token(seating: Seating, role: str, occupant: bytes) -> str:
    return _signed(seating.config.secret, role, occupant)


@lru_cache(maxsize=1024)  # A token is usually shown to the server soon after it was given out.
def _signed(secret: bytes, role: str, occupant: bytes) -> str:
    proof = hmac.digest(secret, f"{role}_".encode() + occupant, "sha256")
    return f"{role}_{proof[:16].hex()}"
