"""Reading, changing and deleting one game.

No snapshot leaves here while a failover could undo something that it discloses. So whatever a
caller has from `load` or `commit`, it may show, refuse by, or hand to a bot.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Final, NamedTuple

from cardhall.v1.game_pb2 import STATUS_FINISHED
from cardhall_engine.records.v1.table_pb2 import Receipt
from cardhall_engine.table import Change, Table
from cardhall_engine.table.disclosure import discloses
from cardhall_server import errors
from cardhall_server.redis.nodes import Nodes, Script
from cardhall_server.redis.partitions import partition_of
from cardhall_server.store import codec
from cardhall_server.store.codec import FORMAT, Entry, Snapshot
from cardhall_server.store.keys import Keys
from cardhall_server.store.queues import LEASE

_LOAD: Final = Script("load")
_EVENTS: Final = Script("events")
_COMMIT: Final = Script("commit")
_CONFIRM: Final = Script("confirm")
_MARK: Final = Script("mark")
_DELETE: Final = Script("delete")
_UNCONFIRMED: Final = 16
"""A reader looks through fewer unconfirmed events than this. With more, it asks the replicas."""
_NO_HEAD: Final = b"-"
"""No state begins so, and a commit that claims to follow it can only be found, never made."""
_MICROSECOND: Final = timedelta(microseconds=1)


class Loaded(NamedTuple):
    snapshot: Snapshot | None
    """None if there is no such game."""
    receipt: Receipt | None
    tail: Sequence[Entry]

    def found(self) -> Snapshot:
        """For a call that names a game, and is refused if there is none."""
        if self.snapshot is None:
            raise errors.GameNotFound
        return self.snapshot


class ReceiptWrite(NamedTuple):
    """A receipt to store with a commit."""

    request: bytes
    receipt: Receipt
    replaces: Receipt | None
    """The dead receipt, if any, that was found under the same request id."""


class HistoryChanged(errors.StoreUnavailable):
    """The commit that was being read from is gone: deleted, or undone by a failover."""

    def __init__(self) -> None:
        super().__init__("the game changed while it was being read: try again")


class GameStore:
    def __init__(
        self, nodes: Nodes, keys: Keys, keep_unfinished: timedelta, keep_finished: timedelta
    ) -> None:
        self._nodes = nodes
        self._keys = keys
        self._keep_unfinished = keep_unfinished // _MICROSECOND
        self._keep_finished = keep_finished // _MICROSECOND
        self.waits = nodes.wait_replicas > 0
        """Whether a change is only safe once replicas have it."""
        self._mark = f"replicas:{nodes.wait_replicas}"
        """The field, among a game's receipts, for the last version known to be safe."""

    async def load(
        self, game_id: str, *, request: bytes = b"", tail: int = 0, again: bool = True
    ) -> Loaded:
        """The game, with the receipt for `request` and the last `tail` events. If it goes
        while the replicas are being asked, it is read `again`."""
        args = (request, tail, self._mark, _UNCONFIRMED) if self.waits else (request, tail)
        state, receipt, events, unconfirmed = await self._nodes.run(
            _LOAD, partition_of(game_id), self._keys.game(game_id), args
        )
        if state is None:
            return Loaded(None, None, ())
        snapshot = codec.read_state(state)
        if unconfirmed and _may_disclose(unconfirmed, snapshot.table):
            try:
                await self.confirm(snapshot)
            except HistoryChanged:
                if not again:
                    raise
                return await self.load(game_id, request=request, tail=tail, again=False)
        version = snapshot.table.version
        return Loaded(
            snapshot,
            None if receipt is None else codec.read_receipt(receipt),
            _read_log(events, range(max(version - tail, 0) + 1, version + 1)),
        )

    async def events(self, snapshot: Snapshot, first: int, count: int) -> list[Entry]:
        """Up to `count` of the events that led to `snapshot`, from version `first` on."""
        game_id, version = snapshot.table.seating.game_id, snapshot.table.version
        versions = range(first, min(first + count, version + 1))
        if not versions:
            return []
        args = (version, snapshot.tag, first, versions[-1])
        keys = self._keys.game(game_id)[:2]
        stored = await self._nodes.run(_EVENTS, partition_of(game_id), keys, args)
        if stored is None:
            raise HistoryChanged
        return _read_log(stored, versions)

    async def commit(
        self,
        before: Snapshot | None,
        change: Change,
        tag: bytes,
        receipt_write: ReceiptWrite | None,
    ) -> Snapshot | None:
        """Stores a change, or returns None if `before` or `receipt_write` is out of date."""
        return await self._commit(
            FORMAT + before.tag if before else b"", before, change, tag, receipt_write
        )

    async def find(self, before: Snapshot | None, change: Change, tag: bytes) -> Snapshot | None:
        """What an interrupted `commit` would have returned, or None if it stored nothing."""
        return await self._commit(_NO_HEAD, before, change, tag, None)

    async def _commit(
        self,
        old_head: bytes,
        before: Snapshot | None,
        change: Change,
        tag: bytes,
        receipt_write: ReceiptWrite | None,
    ) -> Snapshot | None:
        table = change.table
        game_id = table.seating.game_id
        partition = partition_of(game_id)
        leaves, enters = self._index_moves(before.table if before else None, table)

        request = old_receipt = receipt = b""
        if receipt_write is not None:
            request, receipt = receipt_write.request, codec.write_receipt(receipt_write.receipt)
            if receipt_write.replaces is not None:
                old_receipt = codec.write_receipt(receipt_write.replaces)

        deadline = move_time = 0
        if table.on_the_clock:
            if before and change.keeps_deadline:
                deadline = before.deadline
            else:
                move_time = table.seating.move_time

        keep_for = self._keep_finished if table.status == STATUS_FINISHED else self._keep_unfinished
        # This worker takes up a bot's turn or an owed move at once, so it starts with the lease.
        queue = ("bots" if table.seating.people else "exhibitions") if table.bot_to_act else "none"
        times = await self._nodes.run(
            _COMMIT,
            partition,
            (*self._keys.game(game_id), *self._keys.partitions[partition], *leaves, *enters),
            (
                old_head,
                FORMAT + tag,
                codec.seal(table.encode()),
                codec.seal(change.event.SerializeToString()),
                request,
                old_receipt,
                receipt,
                f"{game_id} {table.version} {before.created if before else 0} {deadline} "
                f"{move_time} {keep_for} {LEASE} {table.owes_move:d} {queue} {len(leaves)}",
            ),
            durable=True,
        )
        if times is None:
            return None
        if self.waits:
            self._mark_safe(game_id, table.version, tag)
        return Snapshot(table, tag, *codec.read_times(times))

    async def confirm(self, snapshot: Snapshot) -> None:
        """Returns once the snapshot is as safe as a commit that has just been acknowledged."""
        if self.waits:
            commit = snapshot.table.seating.game_id, snapshot.table.version, snapshot.tag
            await self._confirm(*commit)
            self._mark_safe(*commit)

    async def confirm_gone(self, game_id: str) -> None:
        """Returns once no failover can bring a deleted game back."""
        if self.waits:
            await self._confirm(game_id, 0, b"")

    async def delete(self, game_id: str, snapshot: Snapshot | None) -> bool:
        """False if `snapshot` is out of date. None clears up after a game that has no state."""
        partition = partition_of(game_id)
        keys = [*self._keys.game(game_id), *self._keys.partitions[partition][1:]]
        args: tuple[str | bytes, ...] = (game_id, b"", "")
        if snapshot is not None:
            keys += self._keys.indexes_of(snapshot.table)
            args = (game_id, FORMAT + snapshot.tag, f"{snapshot.created:016}{game_id}")
        return bool(await self._nodes.run(_DELETE, partition, keys, args, durable=True))

    async def _confirm(self, game_id: str, version: int, tag: bytes) -> None:
        partition = partition_of(game_id)
        keys = (*self._keys.game(game_id)[1:], self._keys.partitions[partition].counter)
        if await self._nodes.run(_CONFIRM, partition, keys, (version, tag), durable=True) is None:
            raise HistoryChanged

    def _mark_safe(self, game_id: str, version: int, tag: bytes) -> None:
        keys = self._keys.game(game_id)[1:]
        self._nodes.post(_MARK, partition_of(game_id), keys, (version, tag, self._mark))

    def _index_moves(self, before: Table | None, after: Table) -> tuple[set[str], set[str]]:
        """The indexes that a game leaves, and those that it enters."""
        if before and before.seating is after.seating and before.status == after.status:
            return set(), set()
        old = self._keys.indexes_of(before) if before else set()
        new = self._keys.indexes_of(after)
        return old - new, new - old


def _may_disclose(unconfirmed: list[bytes], table: Table) -> bool:
    return len(unconfirmed) == _UNCONFIRMED or any(
        discloses(codec.read_entry(value).event, table) for value in unconfirmed
    )


def _read_log(stored: list[bytes], versions: range) -> list[Entry]:
    entries = [codec.read_entry(value) for value in stored]
    if [entry.event.version for entry in entries] != list(versions):
        raise codec.damaged()
    return entries
