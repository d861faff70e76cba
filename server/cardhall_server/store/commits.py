"""What a commit writes: the game's records, a receipt, times, and changes to queues and indexes."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, Final, NamedTuple

from cardhall.v1.game_pb2 import STATUS_FINISHED
from cardhall_engine.records.v1.pointer_pb2 import Pointer
from cardhall_engine.records.v1.table_pb2 import Receipt
from cardhall_engine.table import Change
from cardhall_engine.table.deadlines import deadline_after
from cardhall_server.store import codec
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.indexing import Indexing
from cardhall_server.store.keys import Keys
from cardhall_server.store.presence import stamps
from cardhall_server.store.queues import LEASE, due_at_once

_MICROSECOND: Final = timedelta(microseconds=1)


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

    def arguments(
        self, before: Snapshot | None, change: Change, receipt_write: ReceiptWrite | None
    ) -> dict[str, Any]:
        """The arguments of `commit.lua`, apart from the game's id, the heads and the presence."""
        table = change.table
        keys, queued = self._keys.game(table.seating.game_id), due_at_once(table)
        index_changes = self._indexing.for_change(before.table if before else None, change)

        request = old_receipt = receipt = other_head = b""
        other_keys: Sequence[str] = ()
        if receipt_write is not None:
            request, receipt = receipt_write.request, codec.write_record(receipt_write.receipt)
            old_receipt = codec.write_record(receipt_write.replaces)
            if other := receipt_write.stored_with:
                others = self._keys.game(other.table.seating.game_id)
                other_keys, other_head = (others["state"], others["receipts"]), other.head
        elif before is None and (name := table.seating.config.request_key.hex()):
            # A create's receipt is a pointer to the game. Releases 0.1 and 0.2 used the pointer's
            # name as the game's id, so the commit also checks that no game has that id.
            request = name.encode()
            receipt = codec.write_record(Pointer(game_id=table.seating.game_id))
            other_keys = self._keys.game(name)["state"], keys["pointer_values"]

        paused_since = before.updated if before and before.table.paused else 0
        deadline = deadline_after(change, before.deadline if before else 0, paused_since)
        finished = table.status == STATUS_FINISHED
        return {
            "version": table.version,
            "sealed_table": codec.seal(table.encode()),
            "sealed_event": codec.seal(change.event.SerializeToString()),
            "request": request,
            "old_receipt": old_receipt,
            "receipt": receipt,
            "other_keys": other_keys,
            "other_head": other_head,
            "created": before.created if before else 0,
            "deadline_at": deadline.at,
            "deadline_least": deadline.least,
            "deadline_most": deadline.most,
            "on_the_clock": int(table.on_the_clock),
            "counts_time": int(table.counts_time),
            "known_end": before.known_end if before and before.table.counts_time else b"",
            "stamps": stamps(before, change) if before else (),
            "keep_for": self._keep_finished if finished else self._keep_unfinished,
            "lease": LEASE,
            "queued": [keys[queue] for queue in queued],
            "unqueued": [keys[queue] for queue in due_at_once(before.table) - queued]
            if before
            else (),
            "indexed": index_changes.indexed,
            "unindexed": index_changes.unindexed,
            "leavings": index_changes.leavings,
            "even_if_full": int(change.withdrawal or change.erasure is not None),
            "expires_at": before.expires if before and change.erasure else 0,
            "rewrites": codec.write_rewrites(change.erasure.rewritten) if change.erasure else (),
        }
