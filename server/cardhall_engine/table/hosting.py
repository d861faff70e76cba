"""What whoever runs a table can do to it. Each gives None if the table is as asked already."""

from cardhall.v1.event_pb2 import CAUSE_PLAYER, Cause, Event
from cardhall.v1.game_pb2 import REASON_AWARDED, REASON_CALLED_OFF, Bot, SeatSpec
from cardhall_engine import errors
from cardhall_engine.table.seating import seat_from
from cardhall_engine.table.table import Change, Table


def assign(table: Table, number: int, spec: SeatSpec, occupant: bytes) -> Change | None:
    """The hand, the clock and a resignation stay with the seat. A person is always a change,
    because a new `occupant` makes a new token."""
    table.check_seat("seat", number)
    table.check_not_over()
    if spec.open and table.started:
        raise errors.InvalidRequest("occupant.open", "play has started: seat a person or a bot")
    old, new = table.seating[number], seat_from(spec)
    same = all(
        getattr(old, part) == getattr(new, part) for part in SeatSpec.DESCRIPTOR.fields_by_name
    )
    if same and (spec.open or spec.bot):
        return None
    if not table.started:
        table.check_lobby_limit()
    new.occupant, new.assigned_version = occupant, table.version + 1
    new.resigned, new.timed_out = old.resigned, old.timed_out
    event = Event(assigned=Event.Assigned(occupant=spec))
    return table.then(table.seating.reseat(number, new), table.state, event, number)


def start(table: Table, bot: Bot.ValueType, cause: Cause.ValueType = CAUSE_PLAYER) -> Change | None:
    """Puts `bot` in every open seat."""
    table.check_not_over()
    seating = table.seating
    if not seating.open_seats:
        return None
    for number in seating.open_seats:
        seating = seating.reseat(number, seat_from(SeatSpec(bot=bot)))
    return table.then(seating, table.state, Event(started=Event.Started(bot=bot)), 0, cause)


def end(table: Table, winner: int = 0, cause: Cause.ValueType = CAUSE_PLAYER) -> Change | None:
    """Awards the game to `winner` or, with none, calls it off."""
    seating, reason = table.seating, REASON_AWARDED if winner else REASON_CALLED_OFF
    if winner:
        table.check_seat("winner", winner)
    if table.outcome is not None and (table.outcome.reason, table.outcome.winner) == (
        reason,
        winner,
    ):
        return None
    table.check_not_over()
    if winner:
        table.check_started()
        table.check_not_resigned(winner)
        seating = seating.amend(winner, awarded=True)
    state = seating.rules.stop(table.state, reason)
    return table.then(seating, state, Event(ended=Event.Ended()), 0, cause)
