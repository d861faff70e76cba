"""Views and events as they are sent: what the table shows, with the store's times added."""

from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game
from cardhall_engine.table import Viewer, show_common, show_event, show_own
from cardhall_server.access.permissions import Caller
from cardhall_server.access.tokens import occupants_token
from cardhall_server.store.codec import Entry, Snapshot
from cardhall_server.store.presence import claimable_times, presence_in
from cardhall_server.store.queues import redis_clock


def game_for(
    snapshot: Snapshot, viewer: Viewer, legal_moves: bool = False, into: Game | None = None
) -> Game:
    """The game as `viewer` may see it. Pass a field of the response as `into` to save a copy."""
    if snapshot.common is None:
        snapshot.common = _common_view(snapshot)
    game = Game() if into is None else into
    game.CopyFrom(snapshot.common)
    show_own(snapshot.table, viewer, game, legal_moves=legal_moves)
    return game


def _common_view(snapshot: Snapshot) -> Game:
    table = snapshot.table
    game = show_common(table)
    set_times(game, snapshot, updated=snapshot.as_of)
    if table.on_the_clock:
        _set_time(game.deadline, snapshot.deadline)
    seats = game.seats
    for seat, away in presence_in(snapshot).items():
        if away is None:
            seats[seat - 1].connected = True
        else:
            _set_time(seats[seat - 1].away_since, away.since)
    if table.seating.away_time:
        for seat, time in claimable_times(snapshot).items():
            _set_time(seats[seat - 1].claimable_time, time)
    return game


def event_for(snapshot: Snapshot, entry: Entry, viewer: Viewer, into: Event | None = None) -> Event:
    event = show_event(snapshot.table, entry.event, viewer, into)
    _set_time(event.time, entry.time)
    return event


def game_and_event(snapshot: Snapshot, entry: Entry | None, viewer: Viewer) -> dict[str, Any]:
    """The fields that a write's response begins with."""
    return {
        "game": game_for(snapshot, viewer),
        "event": entry and event_for(snapshot, entry, viewer),
    }


def set_server_time(field: Timestamp, snapshot: Snapshot) -> None:
    _set_time(field, max(redis_clock.now(), snapshot.updated))


def set_times(game: Game, snapshot: Snapshot, *, updated: int) -> None:
    _set_time(game.create_time, snapshot.created)
    _set_time(game.update_time, updated)
    _set_time(game.expire_time, snapshot.expires)


def _set_time(field: Timestamp, microseconds: int) -> None:
    field.seconds = microseconds // 1_000_000
    field.nanos = microseconds % 1_000_000 * 1000


def seat_taken(snapshot: Snapshot, seat: int, caller: Caller) -> dict[str, Any]:
    """The fields of the response to a call that took a seat. In `snapshot`, the caller must still
    be that seat's occupant, because the response holds the occupant's token."""
    seating = snapshot.table.seating
    return {
        "game": game_for(snapshot, caller.seeing(seat)),
        "seat": seat,
        "seat_token": "" if caller.player_id else occupants_token(seating, seat),
    }
