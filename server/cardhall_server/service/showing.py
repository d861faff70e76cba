"""Views and events as they are sent: the table's, with the store's times."""

from google.protobuf.timestamp_pb2 import Timestamp

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game
from cardhall_server.store.records import Entry, Snapshot
from cardhall_server.table import Viewer, show_event, show_game


def game_for(snapshot: Snapshot, viewer: Viewer, legal_moves: bool = False) -> Game:
    """Built once for each viewer, and shared: do not change it."""
    key = (viewer, legal_moves and viewer.seat in snapshot.table.to_act)
    game: Game | None = snapshot.shown.get(key)
    if game is None:
        game = snapshot.shown[key] = show_game(snapshot.table, viewer, legal_moves=legal_moves)
        set_times(game, snapshot, updated=snapshot.updated)
        if snapshot.deadline:
            _set_time(game.deadline, snapshot.deadline)
    return game


def event_for(snapshot: Snapshot, entry: Entry, viewer: Viewer) -> Event:
    event = show_event(snapshot.table, entry.event, viewer)
    _set_time(event.time, entry.time)
    return event


def set_times(game: Game, snapshot: Snapshot, *, updated: int) -> None:
    _set_time(game.create_time, snapshot.created)
    _set_time(game.update_time, updated)
    _set_time(game.expire_time, snapshot.expires)


def _set_time(field: Timestamp, microseconds: int) -> None:
    field.seconds = microseconds // 1_000_000
    field.nanos = microseconds % 1_000_000 * 1000
