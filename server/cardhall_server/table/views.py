"""The one place where a game or an event is made fit to leave the server.

Both are built field by field, so a new stored field is secret until it is added here.
"""

from typing import NamedTuple

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import REASON_CANCELLED, Game
from cardhall_server.games.rules import ALL_SEEING, WATCHER
from cardhall_server.table.table import Table


class Viewer(NamedTuple):
    seat: int = WATCHER
    operator: bool = False
    """Holds an API key, and so sees player ids and labels."""


def is_revealed(table: Table) -> bool:
    return table.outcome is not None and table.cut_short != REASON_CANCELLED


def show_game(
    table: Table, viewer: Viewer, *, legal_moves: bool = False, revealed: bool = False
) -> Game:
    """The viewer's view, without times. `revealed` says that the game has since ended."""
    lineup, rules = table.lineup, table.lineup.rules
    game = Game()
    game.CopyFrom(lineup.public)
    game.version = table.version
    game.status = table.status
    game.to_act.extend(table.to_act)
    game.turn_number = table.turn_number
    game.viewer_seat = viewer.seat

    if table.outcome is not None:
        game.outcome.CopyFrom(table.outcome)
        if is_revealed(table):
            game.deal_seed, revealed = lineup.charter.seed, True

    if lineup.open_seats:
        rules.show_options(table.state, game)
    else:
        rules.show(table.state, ALL_SEEING if revealed else viewer.seat, game)

    if legal_moves and viewer.seat in table.to_act and viewer.seat not in lineup.resigned:
        game.legal_moves.extend(rules.legal_moves(table.state, viewer.seat))

    if viewer.operator:
        game.labels.update(lineup.charter.labels)
        for shown, seat in zip(game.seats, lineup.seats, strict=True):
            shown.player_id = seat.player_id
    return game


def show_event(table: Table, event: Event, viewer: Viewer) -> Event:
    """A stored event as the viewer may know it, now that the game stands at `table`."""
    rules = table.lineup.rules
    eyes = ALL_SEEING if is_revealed(table) else viewer.seat
    shown = Event(version=event.version, seat=event.seat, cause=event.cause)
    if event.HasField("outcome"):
        shown.outcome.CopyFrom(event.outcome)

    match event.WhichOneof("change"):
        case rules.name:
            rules.show_event(table.state, event, eyes, shown)
        case "created":
            _show_created(event.created, viewer, shown.created)
            rules.show_created(event.created, eyes, shown.created)
        case "joined":
            shown.joined.name = event.joined.name
            shown.joined.player_id = event.joined.player_id if viewer.operator else ""
        case "left" | "resigned" | "cancelled" as change:
            getattr(shown, change).SetInParent()
    return shown


def _show_created(created: Event.Created, viewer: Viewer, into: Event.Created) -> None:
    into.first_seat = created.first_seat
    into.max_turns = created.max_turns
    into.visibility = created.visibility
    if created.HasField("clock"):
        into.clock.CopyFrom(created.clock)
    for seat in created.seats:
        player_id = seat.player_id if viewer.operator else ""
        into.seats.add(name=seat.name, player_id=player_id, open=seat.open, bot=seat.bot)
