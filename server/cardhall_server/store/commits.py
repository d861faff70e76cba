"""What a commit writes: the game's records, a receipt, times, and changes to queues and indexes."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import chain
from typing import Final, NamedTuple

from cardhall_engine.records.v1.pointer_pb2 import Pointer
from cardhall_engine.records.v1.table_pb2 import Receipt
from cardhall_engine.table import Change
from cardhall_engine.table.deadlines import deadline_after
from cardhall_server.redis.link import Word
from cardhall_server.redis.script import Invocation
from cardhall_server.store import codec, scripts
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.indexing import Indexing
from cardhall_server.store.keys import Keys
from cardhall_server.store.presence import actor, stamps
from cardhall_server.store.queues import LEASE, due_at_once

_MICROSECOND: Final = timedelta(microseconds=1)
_IMPOSSIBLE_HEAD: Final = b"-"
"""No stored state begins with this head. So a commit that claims to follow it writes nothing, and
can only find an earlier commit with the same tag."""


class ReceiptWrite(NamedTuple):
    """A receipt to store with a commit."""

    request: bytes
    receipt: Receipt
    replaces: Receipt | None
    """The outdated receipt, if any, that was found under the same request id."""
    stored_with: Snapshot | None = None
    """Another game of the same partition, if the receipt is to be stored with that game instead.
    The commit fails if that game has changed."""


class Commits:
    def __init__(
        self, keys: Keys, indexing: Indexing, keep_unfinished: timedelta, keep_finished: timedelta
    ) -> None:
        self._keys = keys
        self._indexing = indexing
        self._keep_unfinished = keep_unfinished // _MICROSECOND
        self._keep_finished = keep_finished // _MICROSECOND

    def script(
        self,
        before: Snapshot | None,
        change: Change,
        head: bytes,
        receipt_write: ReceiptWrite | None,
        find_only: bool,
        same_presence: bool,
    ) -> Invocation:
        """A call of `commit.lua`, which describes each argument and each option."""
        table, old = change.table, before.table if before else None
        keys = self._keys.game(table.seating.game_id)
        options = _clock_options(before, change) if table.seating.limits_time else {}

        request = receipt = b""
        other_keys: Sequence[str] = ()
        if receipt_write is not None:
            request, receipt = receipt_write.request, codec.write_record(receipt_write.receipt)
            if receipt_write.replaces is not None:
                options["old_receipt"] = codec.write_record(receipt_write.replaces)
            if other := receipt_write.stored_with:
                others = self._keys.game(other.table.seating.game_id)
                other_keys = others["state"], others["receipts"]
                options["other_head"] = other.head
        elif before is None and (name := table.seating.config.request_key.hex()):
            # A create's receipt is a pointer to the game. Releases 0.1 and 0.2 used the pointer's
            # name as the game's id, so the commit also checks that no game has that id.
            request = name.encode()
            receipt = codec.write_record(Pointer(game_id=table.seating.game_id))
            other_keys = self._keys.game(name)["state"], keys["pointer_values"]

        if before and same_presence:
            options["old_presence"] = before.presence
        if table.outcome is not None:
            options["finished"] = 1
        elif before and table.seating.away_time and (occupancy := actor(before, change)):
            options["actor"] = occupancy
        if change.withdrawal or change.erasure:
            options["even_if_full"] = 1
        if before and change.erasure:
            options["expires"] = before.expires
        if queued := due_at_once(table):
            options["lease"] = LEASE
        unqueued = due_at_once(old) - queued if old else ()
        indexed, unindexed, leavings = self._indexing.for_change(old, change)
        return scripts.COMMIT(
            keys,
            game_id=table.seating.game_id,
            version=table.version,
            old_head=_IMPOSSIBLE_HEAD if find_only else before.head if before else b"",
            head=head,
            sealed_table=codec.seal(table.encode()),
            sealed_event=codec.seal(change.event.SerializeToString()),
            request=request,
            receipt=receipt,
            created=before.created if before else 0,
            keep_for=self._keep_unfinished if table.outcome is None else self._keep_finished,
            other_keys=other_keys,
            queued=[keys[queue] for queue in queued] if queued else (),
            unqueued=[keys[queue] for queue in unqueued] if unqueued else (),
            indexed=indexed,
            unindexed=unindexed,
            leavings=leavings,
            rewrites=codec.write_rewrites(change.erasure.rewritten) if change.erasure else (),
            stamps=stamps(before, change) if before else (),
            options=[*chain(*options.items())] if options else (),
        )


def _clock_options(before: Snapshot | None, change: Change) -> dict[str, Word]:
    """The options for a game in which time matters."""
    paused_since = before.updated if before and before.table.paused else 0
    at, least, most = deadline_after(change, before.deadline if before else 0, paused_since)
    options: dict[str, Word] = {
        "deadline_at": at,
        "deadline_least": least,
        "deadline_most": most,
        "on_the_clock": int(change.table.on_the_clock),
        "counts_time": int(change.table.counts_time),
    }
    if before and before.table.counts_time:
        options["known_end"] = codec.last_end(before.outages)
    return {name: value for name, value in options.items() if value}
