"""Who is connected to a game, as Redis records it.

A game's presence is one value, which is kept among its receipts so that it is deleted with the
game. The value is no part of the game's state. It is 16 digits that grow with every change, so the
greater of two values is the newer, followed by a JSON object with these members:

    "resumed": time               when play started, or when the game's last pause ended
    "acted SEAT": time            when the seat's person last changed the game
    "SEAT": time                  when the seat was last taken
    "SEAT:OCCUPANT": time         when this occupant's last stream ended
    "SEAT:OCCUPANT:WORKER": ""    this worker has a stream for this occupant

SEAT is the seat's first number, so presence follows a seat that moves when open seats are dropped.

While a seat shows as connected, its "acted SEAT" is a field of the receipts instead, and joins the
presence when the seat's stream is released. A connected person's move thus changes no presence.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Final, NamedTuple

import orjson

from cardhall.v1.event_pb2 import CAUSE_PLAYER
from cardhall_engine.table import Change, Seating
from cardhall_engine.table.stops import outage_for
from cardhall_server.store.codec import Snapshot

FIELD: Final = b"presence"
NUMBER: Final = slice(16)


class Away(NamedTuple):
    """A person who has no stream open."""

    since: int
    counts_from: int
    """When the game's `away_time` began to run. It starts anew with play, after a pause, and
    whenever the person acts, as by moving or by taking the seat back from autoplay."""
    was_connected: bool
    """False if the person has had no stream since taking the seat."""


def occupancy(seating: Seating, seat: int) -> str:
    """Names a seat together with its occupant, whose streams must not count for the next one."""
    return f"{seating.first_number(seat)}:{seating[seat].occupant.hex()}"


def presence_in(snapshot: Snapshot) -> Mapping[int, Away | None]:
    """Each seat in which a person sits, with None if the person is connected. A finished game has
    no presence."""
    if snapshot.table.outcome is not None:
        return {}
    return _read(snapshot.presence, snapshot.table.seating, snapshot.created)


def departed(snapshot: Snapshot) -> dict[int, Away]:
    """The people who have been connected and now are not, in a game with an `away_time`. Someone
    who never had a stream may be playing through a back end, and so has not departed."""
    return {seat: away for seat, away in _away(snapshot).items() if away.was_connected}


def runs_out(snapshot: Snapshot, away: Away) -> int:
    """When a person will have been away for the game's `away_time`, not counting outages."""
    end = away.counts_from + snapshot.table.seating.away_time
    outage = outage_for(snapshot.outages, away.counts_from, end)
    return end + (outage.duration.ToMicroseconds() if outage else 0)


def claimable_times(snapshot: Snapshot) -> dict[int, int]:
    """When `away_time` runs out for each person who is away while the game waits for them."""
    return {
        seat: runs_out(snapshot, away)
        for seat, away in _away(snapshot).items()
        if seat in snapshot.table.people_to_act
    }


def absent(snapshot: Snapshot, now: int) -> set[int]:
    """The seats whose people a stranger should not be sent to play with: those who have departed,
    and those who have let the game's `away_time` run out without opening a stream."""
    return {
        seat
        for seat, away in _away(snapshot).items()
        if away.was_connected or runs_out(snapshot, away) <= now
    }


def is_deserted(snapshot: Snapshot, now: int) -> bool:
    """Whether all of a table's people are absent. An empty table is deserted only if it was
    created with someone at it."""
    seating = snapshot.table.seating
    if seating.empty:
        named = any(not (spec.open or spec.bot or spec.reserved) for spec in seating.as_dealt.seats)
        return named and seating.away_time > 0 and not snapshot.table.started
    return seating.seated == absent(snapshot, now)


def stamps(before: Snapshot, change: Change) -> list[str]:
    """The members of the presence that a change sets to its own time."""
    table = change.table
    old, new, names = before.table.seating, table.seating, []
    if new.away_time:
        starts = table.started and not before.table.started
        if starts or (before.table.paused and not table.paused):
            names.append("resumed")
    if new is not old:
        stayed = {occupancy(old, seat) for seat in old.seated}
        names += [
            str(new.first_number(seat)) for seat in new.seated if occupancy(new, seat) not in stayed
        ]
    return names


def actor(before: Snapshot, change: Change) -> str | None:
    """The occupancy of the person whose `away_time` a change starts anew."""
    seating, event = before.table.seating, change.event
    acts = before.table.started and event.cause == CAUSE_PLAYER and event.seat in seating.seated
    return occupancy(seating, event.seat) if acts else None


def after_restore(stored: bytes, saved: int, now: int) -> bytes:
    """The presence of a game that is restored `now` from a backup that was `saved` earlier. Every
    stream ended with the backup, and `away_time` starts anew."""
    record: dict[str, str] = orjson.loads(stored[NUMBER.stop :] or b"{}")
    saved = max(saved, int(stored[NUMBER] or 0))  # No stream ended before it had begun.
    ended = {name.rpartition(":")[0]: f"{saved:016}" for name, time in record.items() if not time}
    kept = {name: time for name, time in record.items() if time}
    return b"%016d%b" % (now, orjson.dumps(kept | ended | {"resumed": f"{now:016}"}))


def _away(snapshot: Snapshot) -> dict[int, Away]:
    """The people for whom the game's `away_time` is running, if it has one."""
    seats = presence_in(snapshot) if snapshot.table.seating.away_time else {}
    return {seat: away for seat, away in seats.items() if away}


@lru_cache(maxsize=4096)  # A move changes none of the arguments, so it decodes nothing.
def _read(stored: bytes, seating: Seating, created: int) -> Mapping[int, Away | None]:
    record: dict[str, str] = orjson.loads(stored[NUMBER.stop :] or b"{}")
    connected = {name.rpartition(":")[0] for name, value in record.items() if not value}
    seats: dict[int, Away | None] = {}
    for seat in seating.seated:
        name, number = occupancy(seating, seat), seating.first_number(seat)
        seated = int(record.get(str(number), created))
        left, *restarts = (int(record.get(key, 0)) for key in (name, "resumed", f"acted {number}"))
        away = Away(max(seated, left), max(seated, left, *restarts), left > seated)
        seats[seat] = None if name in connected else away
    return seats
