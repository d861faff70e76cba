"""Seating callers at the one table that their pool is filling.

A pool and a request id each have a pointer: a small record in Redis that names a table. The two
pointers and the game lie in three cluster slots, so no step here is atomic with the next step.
Instead every step is safe to repeat, and the next caller finishes what a dead worker began. Two
rules make this work:

- A pool's pointer leaves a table only when that table is paused, or can never seat anyone again. A
  pool therefore fills one table at a time.
- A request's pointer names a table before the request may sit there, and leaves the table only when
  the table can never seat the request. All copies of a request therefore end in the same seat. A
  paused table may be resumed, so it records that it refused the request, and the refusal stands.
  The pointer may instead name a seat that the player had already, and no refusal outranks that.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from secrets import token_bytes, token_hex
from typing import Final
from weakref import WeakValueDictionary

from cardhall.v1.event_pb2 import CAUSE_TIMEOUT, Event
from cardhall.v1.game_pb2 import STATUS_WAITING
from cardhall_engine.games.deal import new_seed
from cardhall_engine.records.v1.pointer_pb2 import Pointer
from cardhall_engine.records.v1.table_pb2 import GameConfig, Receipt
from cardhall_engine.table import Change, Table, Viewer
from cardhall_server import errors
from cardhall_server.core.feature import Parts
from cardhall_server.core.live_games import LiveGames, Seated, is_live
from cardhall_server.core.receipts import Lifetime, Request, request_id_reused
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.games import HistoryChanged
from cardhall_server.store.presence import absent
from cardhall_server.store.queues import redis_clock
from cardhall_server.telemetry import metrics

_PATIENCE: Final = 10.0
"""Seconds for which a call waits behind the others of its pool on this worker."""
_MOST_STEPS: Final = 1000
"""A call loses a table only when other callers have filled it, so a call needs few steps."""
_CLOSED: Final = {
    refusal.reason
    for refusal in (errors.GameNotFound, errors.GameFull, errors.GameOver, errors.GamePaused)
}
"""The reasons for a refusal that send a call on to another table."""


@dataclass(slots=True)
class Ticket:
    """One FindMatch call."""

    pool: str
    """A digest of all that callers must share to meet."""
    options: Event.Created
    key: bytes
    """The request id, within its scope."""
    repeatable: bool
    """Whether the call has a request id. Without an id, the call's pointer is not stored."""
    fingerprint: bytes
    name: str
    player_id: str
    pointer: Pointer | None = None
    """The table that this call has been sent to."""

    @property
    def live(self) -> bool:
        """Whether the call falls under the rule of one live game for each player."""
        return bool(self.player_id) and is_live(self.options)


@dataclass
class _LocalPool:
    """This worker's part of a pool. Its callers take turns, so that they do not race each other."""

    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    pointer: Pointer | None = None
    """The pool's pointer, as this worker last saw it."""
    closed: str = ""
    """The last table that was found to take no more callers."""


class Pools:
    def __init__(self, parts: Parts) -> None:
        self._store = parts.store
        self._writer = parts.writer
        self._pointers = parts.pointers
        self._live = LiveGames(parts.store, parts.writer, parts.pointers)
        self._pools: WeakValueDictionary[str, _LocalPool] = WeakValueDictionary()

    async def recall(self, ticket: Ticket) -> Seated | None:
        """Finds out where an earlier copy of the request was sent, and its seat if it got one."""
        if ticket.repeatable:
            _follow(ticket, await self._pointers.read(ticket.key.hex()))
        seated = None
        with suppress(HistoryChanged):  # The table was created while it was being read.
            seated = await self._sit(ticket)
        # A late copy of a request whose game has started must not give up a newer seat.
        if seated and seated.snapshot.table.status == STATUS_WAITING:
            await self._keep_only(ticket, seated)
        return seated

    async def seat(self, ticket: Ticket) -> Seated:
        async with self._turn(ticket.pool) as pool:
            for _ in range(_MOST_STEPS):
                if seated := await self._step(ticket, pool):
                    break
            else:
                raise _crowded()
        await self._keep_only(ticket, seated)
        return seated

    async def _keep_only(self, ticket: Ticket, seated: Seated) -> None:
        if ticket.live:
            game_id = seated.snapshot.table.seating.game_id
            await self._live.after_seating(ticket.player_id, game_id, ticket.pool)

    @asynccontextmanager
    async def _turn(self, name: str) -> AsyncIterator[_LocalPool]:
        pool = self._pools.setdefault(name, _LocalPool())
        try:
            with metrics.match_queue.track_inprogress():
                async with asyncio.timeout(_PATIENCE):
                    await pool.turn.acquire()
        except TimeoutError:
            raise _crowded() from None
        try:
            yield pool
        finally:
            pool.turn.release()

    async def _step(self, ticket: Ticket, pool: _LocalPool) -> Seated | None:
        """Tries the ticket's table. If that fails, points the ticket at the pool's table, or at a
        seat that its player is to keep."""
        if (tried := ticket.pointer) is not None:
            if ticket.live:
                await self._live.before_seating(ticket.player_id, tried.game_id, ticket.pool)
            try:
                seated = await self._try(ticket, pool, tried.game_id)
            except errors.GameDamaged:  # This call may have a seat there, so only the pool moves.
                pool.closed = tried.game_id
                await self._advance(ticket, pool)
                raise
            if seated is None or seated.snapshot.table.status != STATUS_WAITING:
                pool.closed = tried.game_id
            if seated or ticket.pointer != tried:
                return seated
        if table := await self._advance(ticket, pool):
            if ticket.live and (
                kept := await self._live.seat_to_keep(ticket.player_id, ticket.pool)
            ):
                await self._point_at_seat(ticket, kept)
                return await self._sit(ticket)
            receipt = Receipt(fingerprint=ticket.fingerprint)
            await self._point(ticket, Pointer(game_id=table.game_id, receipt=receipt))
        return None

    async def _try(self, ticket: Ticket, pool: _LocalPool, game_id: str) -> Seated | None:
        """Sits at a table, and first creates the table if the pool's pointer says that it is new.
        Nothing else tells a table that is yet to be created from a table that is gone."""
        if pool.pointer is None or pool.pointer.game_id != game_id:
            pool.pointer = await self._pointers.read(ticket.pool)
        if pool.pointer == (unopened := Pointer(game_id=game_id)):
            pool.pointer = await self._open(ticket, unopened)
        return await self._sit(ticket)

    async def _advance(self, ticket: Ticket, pool: _LocalPool) -> Pointer | None:
        """Returns the pool's pointer, after moving it to a new table if its table is closed."""
        if pool.pointer is None or pool.pointer.game_id == pool.closed:
            new = Pointer(game_id=token_hex(16))
            try:
                self._store.check_room(new.game_id, ticket.options)
            except errors.StoreFull:  # A table that is waiting already may still be filled.
                pool.pointer = await self._pointers.read(ticket.pool)
                if pool.pointer is None or pool.pointer.game_id == pool.closed:
                    raise
            else:
                pool.pointer = await self._pointers.swap(ticket.pool, pool.pointer, new)
        return pool.pointer

    async def _open(self, ticket: Ticket, unopened: Pointer) -> Pointer | None:
        """Creates the pool's table, and returns the pool's pointer as it is afterwards."""
        config = GameConfig(
            game_id=unopened.game_id,
            created=ticket.options,
            seed=new_seed(),
            secret=token_bytes(16),
        )
        snapshot = await self._writer.create_once(config)
        opened = Pointer(game_id=config.game_id, opened=True)
        pointer = await self._pointers.swap(ticket.pool, unopened, opened)
        if pointer != opened and snapshot.table.version == 1:
            # The pool has moved on, yet the table is untouched. So the table had been deleted,
            # and this call has created it again by mistake.
            await self._writer.delete(config.game_id, snapshot)
        return pointer

    async def _sit(self, ticket: Ticket) -> Seated | None:
        """Returns the ticket's seat at its table, or None if the table can never seat it."""
        while (pointer := ticket.pointer) is not None:
            request = _join(ticket, pointer)
            if pointer.receipt.seat and (had := (await self._store.load(pointer.game_id)).snapshot):
                await self._store.confirm(had)
                if request.repeats(pointer.receipt, had.table.seating):
                    return Seated(had, had.table.seating.follow(pointer.receipt.seat))
            try:
                snapshot, entry, _ = await self._writer.ensure(request)
            except errors.Refusal as refusal:  # A recorded refusal has a reason, but not its class.
                if refusal.reason in _CLOSED:
                    return None
                raise
            seating = snapshot.table.seating
            if entry is not None:
                return Seated(snapshot, seating.follow(entry.event.seat))
            seat = seating.seats_by_player[ticket.player_id][0]
            await self._point_at_seat(ticket, Seated(snapshot, seat))
        return None

    async def _point_at_seat(self, ticket: Ticket, held: Seated) -> None:
        """Ties the request to a seat that its player had already."""
        table, seat = held.snapshot.table, held.snapshot.table.seating[held.seat]
        receipt = Receipt(
            version=table.version,
            fingerprint=ticket.fingerprint,
            seat=table.seating.first_number(held.seat),
            occupant=seat.occupant,
        )
        await self._point(ticket, Pointer(game_id=table.seating.game_id, receipt=receipt))

    async def _point(self, ticket: Ticket, new: Pointer) -> None:
        if ticket.repeatable:
            _follow(ticket, await self._pointers.swap(ticket.key.hex(), ticket.pointer, new))
        else:
            ticket.pointer = new


def _follow(ticket: Ticket, pointer: Pointer | None) -> None:
    if pointer is not None and pointer.receipt.fingerprint != ticket.fingerprint:
        raise request_id_reused()
    ticket.pointer = pointer


def _join(ticket: Ticket, pointer: Pointer) -> Request:
    def join(table: Table) -> Change | None:
        if table.paused:
            raise errors.GamePaused("nobody is matched at a paused table")
        if table.status == STATUS_WAITING and ticket.player_id in table.seating.seats_by_player:
            return None
        return table.join(ticket.name, ticket.player_id, token_bytes(8))

    return Request(
        pointer.game_id,
        ticket.key,
        ticket.fingerprint,
        lambda _: Viewer(),
        join,
        Lifetime.SEATING,
        stays_refused=ticket.repeatable,
        heed_presence=_unseat_absent,
    )


def _unseat_absent(snapshot: Snapshot) -> Change | None:
    """Nobody is matched with someone who is absent, so that person gives up the seat first."""
    seats = absent(snapshot, redis_clock.now())
    return snapshot.table.resign(min(seats), CAUSE_TIMEOUT) if seats else None


def _crowded() -> errors.Contended:
    return errors.Contended("this pool is crowded: try again with the same request id")
