"""Spans that no clock counts: pauses and outages.

A pause lies between two events of the game. An outage is known only to the store, and adds no
version: the table is credited with it when it is read, and the game's next event records it.
"""

from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import Final, NamedTuple

from cardhall.v1.event_pb2 import Event
from cardhall_engine.table.table import Change, Table

GRACE: Final = 10_000_000
"""The microseconds that players have at least to come back after an outage."""


class Span(NamedTuple):
    """Both times are in microseconds since 1970."""

    start: int
    end: int


def set_paused(table: Table, paused: bool) -> Change | None:
    """Pauses or resumes the game. Returns None if nothing changes."""
    table.check_not_over()
    if table.paused == paused:
        return None
    event = Event(paused=Event.Paused()) if paused else Event(resumed=Event.Resumed())
    return table.then(table.seating, table.state, event, 0, paused=paused)


def outage_for(outages: Sequence[Span], since: int, deadline: int) -> Event.Outage | None:
    """What `outages`, oldest first, do to a clock that runs from `since` until `deadline`.

    The clock stands still through each outage, and for as much longer as leaves it `GRACE` after
    the outage's end. A deadline that passed before an outage stands.
    """
    stood, went_on = 0, since
    for outage in outages[bisect_right(outages, since - GRACE, key=attrgetter("end")) :]:
        stopped = max(outage.start, went_on)
        left = deadline + stood - stopped
        if left <= 0:
            break
        if (end := outage.end + max(GRACE - left, 0)) > stopped:
            stood, went_on = stood + end - stopped, end
    if not stood:
        return None
    total = Event.Outage()
    total.duration.FromMicroseconds(stood)
    total.end_time.FromMicroseconds(went_on)
    return total


def credit(table: Table, outage: Event.Outage) -> Table:
    """Returns the same version of a settled table, as it stands when its clocks go on after an
    outage. The event of whatever change follows will record the outage."""
    banks = table.banks
    if banks is not None and table.on_bank:
        end = outage.end_time.ToMicroseconds()
        used = max(end - banks.time - outage.duration.ToMicroseconds(), 0)
        banks = banks.charge(table.on_bank, used, table.seating)._replace(time=end)
    return Table(table.seating, table.version, table.state, banks, table.paused, outage)


def before(event: Event, table: Table) -> Table:
    """Returns the table to which `event` happened, given the table of the version before."""
    return credit(table, event.outage) if event.HasField("outage") else table
