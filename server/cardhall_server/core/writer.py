"""The write path: load the game, apply the rules, and commit. If another commit came first, try
again."""

import asyncio
from collections import OrderedDict, deque
from collections.abc import Callable
from typing import Final, NamedTuple

from cardhall_engine.records.v1.table_pb2 import GameConfig, Receipt
from cardhall_engine.table import Change, Table, Viewer
from cardhall_server import errors
from cardhall_server.core.counting import count_change, count_deletion
from cardhall_server.core.receipts import RefusedBefore, Request
from cardhall_server.core.streams.hub import Hub
from cardhall_server.store.codec import Entry, Snapshot, new_tag
from cardhall_server.store.commits import ReceiptWrite
from cardhall_server.store.games import GameStore
from cardhall_server.store.pointers import Pointers
from cardhall_server.store.queues import redis_clock
from cardhall_server.telemetry import metrics
from cardhall_server.telemetry.failures import log_failures

ATTEMPTS: Final = 40
"""How often a write is tried. This is well above the number of seats, all of which may move at
once."""
_CACHED_GAMES: Final = 4096
_INTERRUPTED: Final = 1024
"""How many commits of unknown outcome are remembered through an outage. The timers take up the work
that older commits left."""
_RETRY: Final = 0.25


class Ensured(NamedTuple):
    """What became of a request that was not refused."""

    snapshot: Snapshot
    """The game that `entry` made. For a repeated request, it is the game as it now stands."""
    entry: Entry | None
    """The request's event, or None if the game was already as the request asked."""
    viewer: Viewer


class Writer:
    def __init__(self, store: GameStore, hub: Hub, pointers: Pointers) -> None:
        self.after_commit: Callable[[Snapshot], None] = lambda _: None
        self._store = store
        self._hub = hub
        self._pointers = pointers
        self._cache: OrderedDict[str, Snapshot] = OrderedDict()
        """The games that this worker stored lately. Each is only a guess at the stored game, and
        only a commit that succeeds shows that the guess was right."""
        self._interrupted: deque[tuple[Snapshot | None, Change, bytes]] = deque(maxlen=_INTERRUPTED)
        self._has_interrupted = asyncio.Event()

    async def run(self) -> None:
        """Finds out what became of commits whose caller left, or that got no answer."""
        while await self._has_interrupted.wait():
            self._has_interrupted.clear()
            commits = [self._interrupted.popleft() for _ in range(len(self._interrupted))]
            await asyncio.gather(*(self._look_for(*commit) for commit in commits))
            if self._interrupted:
                await asyncio.sleep(_RETRY)

    async def create_once(self, config: GameConfig) -> Snapshot:
        """Creates the game, or returns as it now stands the one that an earlier call created."""
        change = Table.create(config)
        for _ in range(ATTEMPTS):
            try:
                snapshot = await self.commit(None, change) or await self.find_created(config)
            except errors.StoreFull:
                # A full Redis refuses a new game, but a retry must still get its stored game.
                if not (snapshot := await self.find_created(config)):
                    raise
            if snapshot:
                return snapshot
        raise contended()

    async def find_created(self, config: GameConfig) -> Snapshot | None:
        """The game that an earlier copy of this create stored, as it now stands."""
        key = config.request_key.hex()
        # A game that release 0.1 or 0.2 created has the request's key for its id.
        snapshot = (await self._store.load(key or config.game_id)).snapshot
        if snapshot is None and key and (pointer := await self._pointers.read(key)):
            snapshot = (await self._store.load(pointer.game_id)).snapshot
            if snapshot is None:  # The game was deleted by hand, or by release 0.2.
                await self._pointers.swap(key, pointer, None)
        if snapshot is not None:
            await self._store.confirm(snapshot)
            if snapshot.table.seating.config.fingerprint != config.fingerprint:
                raise errors.RequestIdReused("this request_id made another game: use a new one")
        return snapshot

    async def ensure(self, request: Request) -> Ensured:
        """Carries out a request once, however often it is sent. Every answer is confirmed, even a
        refusal, because the game may have been read from a primary that has been deposed."""
        game_id, heed = request.game_id, request.heed_presence
        guess = self._hub.latest(game_id) or self._cache.get(game_id)
        for _ in range(ATTEMPTS):
            snapshot, receipt = (guess, None) if guess else await self._load(request)
            guessed, guess, table = guess is not None, None, snapshot.table
            try:
                viewer = request.admit(table.seating)
                repeats = receipt is not None and request.repeats(receipt, table.seating)
            except errors.Refusal:
                if guessed:
                    continue
                await self._store.confirm(snapshot)
                raise
            if receipt is not None and repeats:
                return await self._repeat(snapshot, receipt, viewer)

            try:
                change = request.apply(table)
                if change and snapshot.deadline:
                    _check_in_time(snapshot, change)
                first = heed(snapshot) if change and heed else None
            except errors.Refusal as refusal:
                if guessed or not await self._refuse(request, refusal, snapshot, viewer, receipt):
                    continue
                raise
            if change is None:
                if guessed:
                    continue
                await self._store.confirm(snapshot)
                return Ensured(snapshot, None, viewer)
            if first is not None:
                await self.commit(snapshot, first, same_presence=True)
                continue

            tag = new_tag()
            receipt_write = ReceiptWrite(request.key, request.receipt(change, tag), receipt)
            if stored := await self.commit(
                snapshot, change, tag, receipt_write, same_presence=bool(heed)
            ):
                return Ensured(stored, Entry(change.event, tag, stored.updated), viewer)
        raise contended()

    async def commit(
        self,
        before: Snapshot | None,
        change: Change,
        tag: bytes | None = None,
        receipt_write: ReceiptWrite | None = None,
        *,
        same_presence: bool = False,
    ) -> Snapshot | None:
        """Stores a change, and only then tells anyone. Returns None if another commit came first
        or, with `same_presence`, if anyone has come or gone."""
        if before is None:
            self._store.check_room(change.table.seating.game_id, change.event.created)
        tag = tag or new_tag()
        with self._hub.committing(tag) as announce:
            try:
                stored = await self._store.commit(
                    before, change, tag, receipt_write, same_presence=same_presence
                )
            except (asyncio.CancelledError, errors.StoreUnavailable):
                self._interrupt(before, change, tag)
                raise
            if stored is None:
                metrics.lost_races.inc()
                return None
            announce(before, stored, Entry(change.event, tag, stored.updated))
        self._remember(stored)
        count_change(before, change)
        self.after_commit(stored)
        return stored

    async def delete(self, game_id: str, snapshot: Snapshot | None) -> bool:
        self._cache.pop(game_id, None)
        deleted = await self._store.delete(game_id, snapshot)
        if deleted and snapshot:
            count_deletion(snapshot)
        return deleted

    def _interrupt(self, before: Snapshot | None, change: Change, tag: bytes) -> None:
        self._interrupted.append((before, change, tag))
        self._has_interrupted.set()

    async def _look_for(self, before: Snapshot | None, change: Change, tag: bytes) -> None:
        """Finds out whether an interrupted commit was stored and, if so, counts it and starts the
        work that follows it. Streams hear of the commit from the feed."""
        with log_failures(change.table.seating.game_id):
            try:
                stored = await self._store.commit(before, change, tag, find_only=True)
            except errors.Retryable:
                self._interrupt(before, change, tag)
                return
            if stored is not None:
                count_change(before, change)
                self.after_commit(stored)

    async def _load(self, request: Request) -> tuple[Snapshot, Receipt | None]:
        loaded = await self._hub.load(request.game_id, request=request.key)
        return loaded.found(), loaded.receipt

    async def _refuse(
        self,
        request: Request,
        refusal: errors.Refusal,
        snapshot: Snapshot,
        viewer: Viewer,
        dead_receipt: Receipt | None,
    ) -> bool:
        """Makes a refusal final. Returns False if another copy of the request was answered
        first."""
        receipt = request.refusal_receipt(refusal, snapshot.table, viewer, new_tag())
        if receipt is None:
            await self._store.confirm(snapshot)
            return True
        sender = f"seat {receipt.seat}" if receipt.seat else request.lifetime.name.lower()
        write = ReceiptWrite(request.key, receipt, dead_receipt)
        return await self._store.refuse(snapshot, write, sender)

    async def _repeat(self, snapshot: Snapshot, receipt: Receipt, viewer: Viewer) -> Ensured:
        await self._store.confirm(snapshot)
        if receipt.HasField("refusal"):
            raise RefusedBefore(receipt.refusal)
        [entry] = await self._store.events(snapshot, receipt.version, 1)
        return Ensured(snapshot, entry, viewer)

    def _remember(self, snapshot: Snapshot) -> None:
        game_id = snapshot.table.seating.game_id
        self._cache.pop(game_id, None)
        if snapshot.table.outcome is None:
            self._cache[game_id] = snapshot
            if len(self._cache) > _CACHED_GAMES:
                self._cache.popitem(last=False)


def _check_in_time(snapshot: Snapshot, change: Change) -> None:
    """A late move normally races its timeout. But a seat on autoplay never times out, so its person
    could move after the deadline, or take the seat back and then move."""
    seating, event = snapshot.table.seating, change.event
    if event.WhichOneof("change") == seating.rules.field:
        unraced_until = redis_clock.now() if event.seat in seating.automatic else snapshot.updated
        if snapshot.deadline <= unraced_until:
            raise errors.NotYourTurn("your time for this move has run out")


def contended() -> errors.Contended:
    return errors.Contended("the game keeps changing: try again with the same request id")
