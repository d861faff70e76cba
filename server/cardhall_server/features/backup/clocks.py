"""What the time between a backup and its restore does to a game.

That time is an outage, so no clock counts it. An outage of one game, unlike an outage of a whole
partition, must be recorded by an event straight away. That event is a pause, which a resumption
follows at once if the game is to go on. Both are stored in the same step as the game, so no timer
or bot ever sees the game as it was saved.
"""

from collections.abc import Sequence
from typing import NamedTuple

from cardhall_engine.records.v1.backup_pb2 import Batch
from cardhall_engine.table import stops
from cardhall_engine.table.deadlines import deadline_after
from cardhall_server.store import codec
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.outages import credited


class Carried(NamedTuple):
    snapshot: Snapshot
    state: bytes
    """The snapshot, as it is to be stored."""
    new_events: Sequence[bytes] = ()


def carry_over(
    game: Batch.Game, outages: Sequence[stops.Span], now: int, *, resume: bool
) -> Carried:
    """The game as it is to be stored at `now`. `outages` are those that came before the backup."""
    saved = codec.read_state(game.state)
    table, now = saved.table, max(now, saved.updated)  # Another Redis has another clock.
    # A waiting table is held too: it already has its seed, so it would deal the same cards again.
    holds = table.outcome is None and not resume
    if table.paused or not (holds or table.timed):
        if saved.expires > now:
            return Carried(saved, game.state)
        # The game would be deleted as soon as it was restored, so it keeps the time it had left.
        state = codec.with_expiry(game.state, now + saved.expires - game.time)
        return Carried(codec.read_state(state), state)

    stopped = credited(saved, [*outages, stops.Span(game.time, now)])
    carried = _set_paused(Carried(stopped, game.state), True, now)
    return carried if holds else _set_paused(carried, False, now)


def _set_paused(carried: Carried, paused: bool, now: int) -> Carried:
    before = carried.snapshot
    change = stops.set_paused(before.table, paused)
    assert change is not None
    deadline = deadline_after(change, before.deadline, 0 if paused else before.updated).given(now)
    times = before.created, now, deadline, now + before.expires - before.updated
    format, tag = max(codec.format_for(change), before.format), codec.new_tag()
    state, event = codec.write_commit(change, format + tag, *times)
    return Carried(Snapshot(change.table, format, tag, *times), state, [*carried.new_events, event])
