"""The bytes of each stored value. The scripts write the times; the worker writes the rest.

    state    format tag created updated deadline expires crc Table
    event    format tag time                             crc Event
    receipt  format                                      crc Receipt
    pointer  format                                      crc Pointer
    outages  start end, for each outage, oldest first

The format is 2 digits, a tag 16 hex digits, and a time 16 digits of microseconds since 1970 by
Redis's clock. The CRC-32 of the protobuf message that follows it is 4 bytes, big-endian.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Final, NamedTuple, TypeVar
from zlib import crc32

from google.protobuf.message import DecodeError

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game
from cardhall_engine.records.parsing import TooNew, parse
from cardhall_engine.records.v1.pointer_pb2 import Pointer
from cardhall_engine.records.v1.table_pb2 import Receipt
from cardhall_engine.table import Change, Table, stops
from cardhall_server import errors
from cardhall_server.telemetry import metrics

T = TypeVar("T")
Record = TypeVar("Record", Receipt, Pointer)

FIRST_FORMAT: Final = b"01"
USUAL_FORMAT: Final = b"02"
NEWEST_FORMAT: Final = b"03"
_HEAD: Final = re.compile(rb"(?!00)[0-9]{2}(?:[0-9a-f]{16}[0-9]+)?")
_TAG: Final = slice(2, 18)
_STATE_TIMES: Final = slice(18, 82)
_EVENT_TIME: Final = slice(18, 34)
_chance: Final = Random()
"""The source of tags, seeded by the system. A tag must be unique, but need not be secret."""


def new_tag() -> bytes:
    """Names one commit. After a failover a version can come round again, but a tag cannot."""
    return b"%016x" % _chance.getrandbits(64)


def format_for(change: Change) -> bytes:
    """The lowest format in which a change may be stored.

    A game stays in format 2, which release 0.2 shares during a rolling upgrade, until it uses
    something that 0.2 would misread or misplay. This function need only notice the first such
    change, because a game's format never goes down.
    """
    event = change.event
    match event.WhichOneof("change"):
        case "created":
            reserves = any(seat.reserved for seat in event.created.seats)
            forfeits = event.created.wait.forfeit or change.table.seating.away_time
            is_new = reserves or forfeits or event.created.HasField("custom")
        case "assigned":
            is_new = event.assigned.occupant.reserved
        case "started":
            is_new = bool(event.started.kept_seats) or event.started.reservations_ended
        case kind:
            is_new = kind == "paused"
    return NEWEST_FORMAT if is_new else USUAL_FORMAT


@dataclass(slots=True, eq=False)
class Snapshot:
    """A game as Redis held it after one commit."""

    table: Table
    format: bytes
    """The format that the game is stored in. A game's format never goes down."""
    tag: bytes
    created: int
    updated: int
    deadline: int
    """0 if no clock is running."""
    expires: int
    presence: bytes = b""
    """Who was connected at the last news, as `presence.py` describes it."""
    common: Game | None = None
    """The part of the game's view that every viewer shares, once it has been built."""
    outages: Sequence[stops.Span] = ()
    """The outages of the game's partition that `table` and `deadline` allow for, oldest first."""
    uncredited: "Snapshot | None" = None
    """The snapshot as it is stored, if an outage has changed `table` and `deadline`."""

    def __post_init__(self) -> None:
        self.table = self.table.at(self.updated)

    @property
    def as_of(self) -> int:
        """The time from which a bank runs. It is later than `updated` only after an outage."""
        return self.table.banks.time if self.table.banks else self.updated

    @property
    def erasures(self) -> int:
        """How many erasures have rewritten the game's events. Events that were read earlier are
        stale once this count has changed, although their tags stay the same."""
        return self.table.seating.config.erasures

    @property
    def head(self) -> bytes:
        """The format and the tag, with which the stored state begins."""
        return self.format + self.tag


class Entry(NamedTuple):
    """One event of a game's log."""

    event: Event
    tag: bytes
    time: int


def seal(message: bytes) -> bytes:
    return crc32(message).to_bytes(4) + message


def read_times(times: bytes) -> tuple[int, int, int, int]:
    return int(times[:16]), int(times[16:32]), int(times[32:48]), int(times[48:])


def read_state(stored: bytes) -> Snapshot:
    table = _unseal(stored, _STATE_TIMES.stop, Table.decode)
    return Snapshot(table, stored[:2], stored[_TAG], *read_times(stored[_STATE_TIMES]))


def read_entry(stored: bytes) -> Entry:
    event = _unseal(stored, _EVENT_TIME.stop, partial(parse, Event))
    return Entry(event, stored[_TAG], int(stored[_EVENT_TIME]))


def skim_event(stored: bytes) -> Event:
    """A stored event, without the checks of `read_entry`. It is empty if it cannot be parsed."""
    try:
        return Event.FromString(stored[_EVENT_TIME.stop + 4 :])
    except DecodeError:
        return Event()


def write_commit(
    change: Change, head: bytes, created: int, updated: int, deadline: int, expires: int
) -> tuple[bytes, bytes]:
    """The state and the event that `commit.lua` would store for a change, with these times."""
    times = b"%016d" * 4 % (created, updated, deadline, expires)
    event = b"%b%016d%b" % (head, updated, seal(change.event.SerializeToString()))
    return head + times + seal(change.table.encode()), event


def with_expiry(state: bytes, expires: int) -> bytes:
    return b"%b%016d%b" % (state[: _STATE_TIMES.stop - 16], expires, state[_STATE_TIMES.stop :])


def read_outages(stored: bytes) -> list[stops.Span]:
    places = range(0, len(stored), 32)
    return [stops.Span(int(stored[at : at + 16]), int(stored[at + 16 : at + 32])) for at in places]


def last_end(outages: Sequence[stops.Span]) -> bytes:
    """The end of the last outage, by which a script can tell whether there has been another."""
    return b"%016d" % (outages[-1].end if outages else 0)


def write_rewrites(events: Iterable[Event]) -> list[bytes]:
    return [b"%010d%b" % (event.version, seal(event.SerializeToString())) for event in events]


def write_record(record: Receipt | Pointer | None) -> bytes:
    """Encodes a receipt or a pointer. The scripts compare these bytes, and take empty bytes to mean
    that there is no record."""
    if record is None:
        return b""
    return FIRST_FORMAT + seal(record.SerializeToString(deterministic=True))


def read_record(kind: type[Record], stored: bytes) -> Record:
    return _unseal(stored, len(FIRST_FORMAT), kind.FromString)


def damaged() -> errors.GameDamaged:
    metrics.unreadable_games.inc()
    return errors.GameDamaged("the stored game is damaged, and has been left as it is")


def _too_new(how: str) -> errors.FormatTooNew:
    metrics.unreadable_games.inc()
    return errors.FormatTooNew(f"the game {how}: upgrade it")


def _unseal(stored: bytes, start: int, decode: Callable[[bytes], T]) -> T:
    format, message = stored[:2], stored[start + 4 :]
    if format > NEWEST_FORMAT and format.isdigit():
        newest = int(NEWEST_FORMAT)
        raise _too_new(f"is in format {int(format)}, and this worker reads up to {newest}")
    if not (message and _HEAD.fullmatch(stored, 0, start) and seal(message) == stored[start:]):
        raise damaged()
    try:
        return decode(message)
    except TooNew as part:
        raise _too_new(f"holds something that this worker does not know, in {part}") from None
    except (DecodeError, LookupError, ValueError):
        # The checksum is right, but no worker of this release wrote the message.
        raise damaged() from None
