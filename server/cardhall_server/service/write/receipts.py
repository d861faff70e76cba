"""Idempotency: a receipt is stored with each change, so that a repeated request is known as one."""

from collections.abc import Callable
from hashlib import blake2b, sha256
from secrets import token_bytes
from typing import NamedTuple

from cardhall_engine.records.v1.table_pb2 import Receipt
from cardhall_engine.table import Change, Seating, Table, Viewer
from cardhall_server import errors


class Request(NamedTuple):
    """A caller's wish to change a game."""

    game_id: str
    key: bytes
    """The request id, within its scope."""
    fingerprint: bytes
    admit: Callable[[Seating], Viewer]
    apply: Callable[[Table], Change]
    outlives_occupant: bool = False
    """Whether a repeat is still known as one after the seat has changed hands."""

    def receipt(self, change: Change, tag: bytes) -> Receipt:
        seat = change.event.seat
        return Receipt(
            version=change.table.version,
            fingerprint=self.fingerprint,
            seat=seat,
            # A leaver's receipt is dead from the start: no occupant has this for a mark.
            occupant=tag if change.event.HasField("left") else change.table.seating[seat].occupant,
            tag=tag,
        )

    def repeats(self, receipt: Receipt, seating: Seating) -> bool:
        same = receipt.fingerprint == self.fingerprint
        if seating[receipt.seat].occupant != receipt.occupant:
            return same and self.outlives_occupant
        if not same:
            raise errors.RequestIdReused(
                "this request_id was used for something else: make a new one"
            )
        return True


def request_key(scope: str, request_id: str) -> bytes:
    """One-way, since a create's or join's id is a secret. Without an id, a random one."""
    if not request_id:
        return token_bytes(16)
    return sha256(f"{scope}\n{request_id}".encode()).digest()[:16]


def fingerprint(content: bytes) -> bytes:
    return blake2b(content, digest_size=8).digest()
