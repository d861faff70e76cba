"""Idempotency: a receipt is stored with each change, so that a repeated request is known as one."""

from collections.abc import Callable
from enum import Enum, auto
from hashlib import blake2b, sha256
from secrets import token_bytes
from typing import NamedTuple

from cardhall_engine.records.v1.table_pb2 import Receipt
from cardhall_engine.table import Change, Seating, Table, Viewer
from cardhall_server import errors


class Lifetime(Enum):
    """What becomes of a request id when the seat that it acted for changes hands."""

    OCCUPANT = auto()
    """It is forgotten, and free for the next occupant."""
    SEATING = auto()
    """For a request that takes a seat. It is forgotten if its person left, and refused if they
    were put out, so that a retry cannot undo that."""
    SEAT = auto()
    """A repeat is still known as one. For a credential that outlives the occupant, whose retry
    must not act for the next."""
    GAME = auto()
    """Nothing: the request ran the table, and acted for no seat."""


class Request(NamedTuple):
    """A caller's wish to change a game."""

    game_id: str
    key: bytes
    """The request id, within its scope."""
    fingerprint: bytes
    admit: Callable[[Seating], Viewer]
    apply: Callable[[Table], Change | None]
    """None if the game is as asked already."""
    lifetime: Lifetime = Lifetime.OCCUPANT

    def receipt(self, change: Change, tag: bytes) -> Receipt:
        receipt = Receipt(version=change.table.version, fingerprint=self.fingerprint, tag=tag)
        if self.lifetime is not Lifetime.GAME:
            receipt.seat = seat = change.event.seat
            # A leaver's receipt is dead from the start: no occupant has this for a mark.
            left = change.event.HasField("left")
            receipt.occupant = tag if left else change.table.seating[seat].occupant
        return receipt

    def repeats(self, receipt: Receipt, seating: Seating) -> bool:
        same = receipt.fingerprint == self.fingerprint
        if receipt.seat and (seat := seating[receipt.seat]).occupant != receipt.occupant:
            if self.lifetime is Lifetime.SEATING and seat.assigned_version > receipt.version:
                raise errors.NotAllowed("the seat that this request took has been reassigned")
            return same and self.lifetime is Lifetime.SEAT
        if not same:
            raise request_id_reused()
        return True


def request_id_reused() -> errors.RequestIdReused:
    return errors.RequestIdReused("this request_id was used for something else: make a new one")


def request_key(scope: str, request_id: str) -> bytes:
    """One-way, since a create's or join's id is a secret. Without an id, a random one."""
    if not request_id:
        return token_bytes(16)
    return sha256(f"{scope}\n{request_id}".encode()).digest()[:16]


def fingerprint(content: bytes) -> bytes:
    return blake2b(content, digest_size=8).digest()
