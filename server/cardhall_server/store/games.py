"""Reading, changing and deleting one game.

The store never returns a snapshot while a failover could undo something that the snapshot
discloses. So a caller may show whatever it gets from `load` or `commit`, base a refusal on it, or
hand it to a bot.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Any, Final, NamedTuple

from cardhall.v1.event_pb2 import Event
from cardhall_engine.records.v1.table_pb2 import Receipt
from cardhall_engine.table import Change, Table
from cardhall_engine.table.disclosure import discloses
from cardhall_server import errors
from cardhall_server.redis.nodes import Nodes
from cardhall_server.redis.script import Script
from cardhall_server.redis.topology import partition_of
from cardhall_server.store import codec, scripts
from cardhall_server.store.codec import Entry, Snapshot
from cardhall_server.store.commits import Commits, ReceiptWrite
from cardhall_server.store.indexing import IndexChanges, Indexing
from cardhall_server.store.keys import Keys, Queue, failure_count
from cardhall_server.store.outages import Outages

_UNCONFIRMED: Final = 16
"""A read checks unconfirmed events for disclosures if there are fewer than this many. Otherwise it
waits for the replicas."""
_REFUSALS_KEPT: Final = 16
"""How many refusals a game remembers for each seat, for its hosts, and for callers who try to
join."""
_FULL_FOR_NEW_GAMES: Final = 0.9
_FULL_FOR_ANONYMOUS_GAMES: Final = 0.75


class Loaded(NamedTuple):
    snapshot: Snapshot | None
    """None if there is no such game."""
    receipt: Receipt | None
    tail: Iterable[Entry]
    """Most readers have these events already, so they are decoded only on demand."""

    def found(self) -> Snapshot:
        """The snapshot. Raises `GameNotFound` if there is no such game."""
        if self.snapshot is None:
            raise errors.GameNotFound
        return self.snapshot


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
        self.indexing = Indexing(keys)
        self.outages = Outages(nodes, keys)
        self._commits = Commits(keys, self.indexing, keep_unfinished, keep_finished)

    def waits(self, game_id: str) -> bool:
        """Whether a change to the game is only safe once replicas have it."""
        return self._nodes.replicas(partition_of(game_id)) > 0

    def mark(self, game_id: str) -> str:
        """The name of the field, among a game's receipts, that holds the last version known to have
        reached the replicas. It is empty if the worker waits for no replica."""
        replicas = self._nodes.replicas(partition_of(game_id))
        return f"replicas:{replicas}" if replicas else ""

    def doubts_news(self, game_id: str) -> bool:
        """Whether the feed may tell of a change to the game that a failover throws away."""
        return self._nodes.may_hear_undone(partition_of(game_id))

    async def load(
        self, game_id: str, *, request: bytes = b"", tail: int = 0, again: bool = True
    ) -> Loaded:
        """The game, with the receipt for `request` and the last `tail` events.

        If it finds no game, no failover can bring the game back. If the game changes while the
        replicas are being asked, it is read once more, unless `again` is False.
        """
        partition = partition_of(game_id)
        state, presence, receipt, events, unconfirmed, outages = await self._run(
            scripts.LOAD,
            game_id,
            request=request,
            tail=tail,
            mark=self.mark(game_id),
            most_unconfirmed=_UNCONFIRMED,
            known_end=self.outages.known_end(partition),
        )
        self.outages.learn(partition, outages)
        snapshot = None if state is None else codec.read_state(state)
        try:
            if snapshot is None:  # A primary that has been deposed does not know of newer games.
                await self.confirm_gone(game_id)
                return Loaded(None, None, ())
            if unconfirmed and _may_disclose(unconfirmed, snapshot.table):
                await self.confirm(snapshot)
        except HistoryChanged:
            if not again:
                raise
            return await self.load(game_id, request=request, tail=tail, again=False)
        snapshot.presence = presence
        version = snapshot.table.version
        return Loaded(
            self.outages.credit(snapshot),
            None if receipt is None else codec.read_record(Receipt, receipt),
            _read_log(events, range(max(version - tail, 0) + 1, version + 1)),
        )

    async def events(self, snapshot: Snapshot, first: int, count: int) -> list[Entry]:
        """Up to `count` of the events that led to `snapshot`, from version `first` on."""
        game_id, version = snapshot.table.seating.game_id, snapshot.table.version
        versions = range(first, min(first + count, version + 1))
        if not versions:
            return []
        stored = await self._run(
            scripts.EVENTS,
            game_id,
            version=version,
            tag=snapshot.tag,
            first=first,
            last=versions[-1],
        )
        if stored is None:
            raise HistoryChanged
        return list(_read_log(stored, versions))

    def check_room(self, game_id: str, created: Event.Created) -> None:
        """Refuses a new game before Redis is quite full, so that games in play can finish."""
        limit = _FULL_FOR_ANONYMOUS_GAMES if created.anonymous else _FULL_FOR_NEW_GAMES
        if self._nodes.info(partition_of(game_id)).fullness >= limit:
            raise errors.StoreFull(
                "Redis is nearly out of memory, and keeps what is left for games in play: "
                "try again later"
            )

    async def commit(
        self,
        before: Snapshot | None,
        change: Change,
        tag: bytes,
        receipt_write: ReceiptWrite | None = None,
        *,
        find_only: bool = False,
        same_presence: bool = False,
    ) -> Snapshot | None:
        """Stores a change, or returns None if `before` or `receipt_write` is out of date.

        With `same_presence`, `before` is also out of date if the game's presence has changed.
        With `find_only` it stores nothing, and returns the result of an earlier, interrupted
        commit that had this tag, or None if that commit was not stored.
        """
        table, game_id = change.table, change.table.seating.game_id
        format = max(codec.format_for(change), before.format if before else b"")
        call = self._commits.script(
            before, change, format + tag, receipt_write, find_only, same_presence
        )
        reply = await self._nodes.run(call, partition_of(game_id), durable=True)
        if reply is None:
            return None
        if reply == scripts.DAMAGED:
            raise codec.damaged()
        self._mark_safe(game_id, table.version, tag, change)
        times, presence = codec.read_times(reply[:64]), reply[64:]
        return self.outages.credit(Snapshot(table, format, tag, *times, presence))

    async def refuse(self, snapshot: Snapshot, write: ReceiptWrite, sender: str) -> bool:
        """Stores a refusal's receipt, and confirms `snapshot`. Returns False if the snapshot or the
        request's receipt is out of date."""
        stored = await self._run(
            scripts.REFUSE,
            snapshot.table.seating.game_id,
            durable=True,
            version=snapshot.table.version,
            tag=snapshot.tag,
            request=write.request,
            old_receipt=codec.write_record(write.replaces),
            receipt=codec.write_record(write.receipt),
            receipt_tag=write.receipt.tag,
            ledger=f"refused:{sender}",
            most=_REFUSALS_KEPT,
        )
        return bool(stored)

    async def amend(
        self,
        game_id: str,
        created: int,
        snapshot: Snapshot | None,
        index_changes: IndexChanges = IndexChanges(),  # noqa: B008
        rewritten: Sequence[Event] = (),
    ) -> bool:
        """Corrects index entries or earlier events, and adds no version. Returns False if
        `snapshot` is out of date. `created` is the creation time in the index entries, which may
        have outlived their game."""
        amended = await self._run(
            scripts.AMEND,
            game_id,
            durable=True,
            head=snapshot.head if snapshot else b"",
            created=created,
            rewrites=codec.write_rewrites(rewritten),
            **index_changes._asdict(),
        )
        return bool(amended)

    async def confirm(self, snapshot: Snapshot) -> None:
        """Returns once the snapshot is as safe as a commit that has just been acknowledged."""
        if self.waits(snapshot.table.seating.game_id):
            commit = snapshot.table.seating.game_id, snapshot.table.version, snapshot.tag
            await self._confirm(*commit)
            self._mark_safe(*commit)

    async def confirm_gone(self, game_id: str) -> None:
        """Returns once no failover can bring a deleted game back."""
        if self.waits(game_id):
            await self._confirm(game_id, 0, b"")

    async def delete(self, game_id: str, snapshot: Snapshot | None) -> bool:
        """Deletes a game, or returns False if `snapshot` is out of date. With no snapshot, it
        removes whatever is left of a game that has no state."""
        keys = self._keys.game(game_id)
        queues = [queue for queue in Queue if queue.retries is not Queue.WEBHOOK_RETRIES]
        deleted = await self._run(
            scripts.DELETE,
            game_id,
            durable=True,
            head=snapshot.head if snapshot else b"",
            created=snapshot.created if snapshot else 0,
            pointer=snapshot.table.seating.config.request_key.hex() if snapshot else "",
            indexes=self.indexing.for_deletion(snapshot.table) if snapshot else (),
            queues=[keys[queue] for queue in queues],
            failure_counts=[failure_count(queue, game_id) for queue in queues],
        )
        return bool(deleted)

    async def _run(
        self, script: Script, game_id: str, *, durable: bool = False, **named: Any
    ) -> Any:
        call = script(self._keys.game(game_id), game_id=game_id, **named)
        reply = await self._nodes.run(call, partition_of(game_id), durable=durable)
        if reply == scripts.DAMAGED:
            raise codec.damaged()
        return reply

    async def _confirm(self, game_id: str, version: int, tag: bytes) -> None:
        if not await self._run(scripts.CONFIRM, game_id, durable=True, version=version, tag=tag):
            raise HistoryChanged

    def _mark_safe(self, game_id: str, version: int, tag: bytes, own: Change | None = None) -> None:
        """`own` is the commit's change, if this worker made the commit."""
        if mark := self.mark(game_id):
            call = scripts.MARK(
                self._keys.game(game_id),
                version=version,
                tag=tag,
                mark=mark,
                discloses=int(own is not None and discloses(own.event, own.table)),
            )
            self._nodes.post(call, partition_of(game_id))


def _may_disclose(unconfirmed: list[bytes], table: Table) -> bool:
    return len(unconfirmed) == _UNCONFIRMED or any(
        discloses(codec.read_entry(value).event, table) for value in unconfirmed
    )


def _read_log(stored: list[bytes], versions: range) -> Iterator[Entry]:
    entries = [codec.read_entry(value) for value in stored]
    if [entry.event.version for entry in entries] != list(versions):
        raise codec.damaged()
    yield from entries
