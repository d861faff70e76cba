"""Keeping a player to one live game at a time, for FindMatch and Rematch.

Each player has a pointer to the live game that they last asked for. A call moves that pointer
before it takes a seat, and again afterwards, and each time it first gives up the player's seat at
the table that the pointer named. So of two calls that race, one keeps its seat.
"""

from contextlib import suppress
from hashlib import sha256
from typing import Final, NamedTuple

from cardhall.v1.event_pb2 import CAUSE_PLAYER, Event
from cardhall.v1.game_pb2 import STATUS_WAITING
from cardhall_engine.records.v1.pointer_pb2 import Pointer
from cardhall_engine.records.v1.table_pb2 import Receipt
from cardhall_server import errors
from cardhall_server.core.writer import ATTEMPTS, Writer, contended
from cardhall_server.store.codec import Snapshot, new_tag
from cardhall_server.store.games import GameStore
from cardhall_server.store.pointers import Pointers
from cardhall_server.telemetry import metrics

_LONGEST_LIVE_CLOCK: Final = 3600 * 1_000_000
_EVENTS_AT_ONCE: Final = 100


class Seated(NamedTuple):
    snapshot: Snapshot
    seat: int


def is_live(created: Event.Created) -> bool:
    limits = created.clock.move_time, created.clock.bank
    return any(0 < limit.ToMicroseconds() <= _LONGEST_LIVE_CLOCK for limit in limits)


class LiveGames:
    def __init__(self, store: GameStore, writer: Writer, pointers: Pointers) -> None:
        self._store = store
        self._writer = writer
        self._pointers = pointers

    async def seat_to_keep(self, player_id: str, pool: str) -> Seated | None:
        """The player's seat from this pool, if they have yet to move and it is not paused."""
        pointer = await self._pointers.read(_name(player_id))
        held = await self._seat_at(pointer, player_id) if _is_from(pointer, pool) else None
        return held if await self._is_kept(held) else None

    async def before_seating(self, player_id: str, game_id: str, pool: str = "") -> None:
        """Frees the player to sit at `game_id`, unless they have a seat to keep in this pool."""
        for _ in range(ATTEMPTS):
            old = await self._pointers.read(_name(player_id))
            held = await self._seat_at(old, player_id, unless=game_id)
            if _is_from(old, pool) and await self._is_kept(held):
                return
            if await self._move(player_id, old, held, _pointer(game_id, pool)):
                return
        raise contended()

    async def after_seating(self, player_id: str, game_id: str, pool: str = "") -> None:
        """Gives up any seat that a racing call took, unless that call gave up this one first."""
        for _ in range(ATTEMPTS):
            old, new = await self._pointers.read(_name(player_id)), _pointer(game_id, pool)
            held = await self._seat_at(old, player_id, unless=game_id)
            if held and not await self._seat_at(new, player_id):
                return
            if await self._move(player_id, old, held, new):
                return
        raise contended()

    async def forget(self, player_id: str) -> None:
        """Deletes the player's pointer, which would link an erased player to a game."""
        pointer = await self._pointers.read(_name(player_id))
        while pointer:
            pointer = await self._pointers.swap(_name(player_id), pointer, None)

    async def _move(
        self, player_id: str, old: Pointer | None, held: Seated | None, new: Pointer
    ) -> bool:
        """Returns False if the pointer or its game has changed since it was read."""
        if held and held.snapshot.table.status == STATUS_WAITING:
            if not await self._writer.commit(held.snapshot, held.snapshot.table.resign(held.seat)):
                return False
            metrics.seats_given_up.inc()
        return await self._pointers.swap(_name(player_id), old, new) == new

    async def _seat_at(
        self, pointer: Pointer | None, player_id: str, unless: str = ""
    ) -> Seated | None:
        """The seat that the player has at the pointer's game, if that game is not over for them."""
        snapshot = None
        if pointer and pointer.game_id != unless:
            with suppress(errors.GameDamaged):
                snapshot = (await self._store.load(pointer.game_id)).snapshot
        if snapshot is None or snapshot.table.outcome is not None:
            return None
        seating = snapshot.table.seating
        in_play = seating.seated - seating.resigned
        seats = in_play.intersection(seating.seats_by_player.get(player_id, ()))
        return Seated(snapshot, min(seats)) if seats else None

    async def _is_kept(self, held: Seated | None) -> bool:
        if held is None or (table := held.snapshot.table).paused:
            return False
        own_move = held.seat, CAUSE_PLAYER, table.seating.rules.name
        for first in range(1, table.version + 1, _EVENTS_AT_ONCE):
            for event, _, _ in await self._store.events(held.snapshot, first, _EVENTS_AT_ONCE):
                if (event.seat, event.cause, event.WhichOneof("change")) == own_move:
                    return False
        return True


def _is_from(pointer: Pointer | None, pool: str) -> bool:
    return bool(pointer and pool and pointer.receipt.fingerprint == pool.encode())


def _name(player_id: str) -> str:
    return sha256(f"live game of {player_id}".encode()).hexdigest()[:32]


def _pointer(game_id: str, pool: str) -> Pointer:
    """The tag makes each value new, so that a swap fails if any other call has come between."""
    return Pointer(game_id=game_id, receipt=Receipt(fingerprint=pool.encode(), tag=new_tag()))
