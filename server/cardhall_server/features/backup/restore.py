"""Putting a backup's games into Redis, beside whatever games are there.

One script stores a game together with everything that is worked out from the game, and passes over
a game that is stored already. So a restore can be interrupted at any point, and run again.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import chain
from typing import Final, NamedTuple

from cardhall.v1.game_pb2 import STATUS_WAITING
from cardhall_engine.records.v1.backup_pb2 import Batch
from cardhall_engine.records.v1.pointer_pb2 import Pointer
from cardhall_engine.table import Table
from cardhall_engine.table.erasure import players_in
from cardhall_server import errors
from cardhall_server.features.backup.archive import BadBackup
from cardhall_server.features.backup.clocks import Carried, carry_over
from cardhall_server.redis.nodes import Nodes
from cardhall_server.redis.topology import partition_of
from cardhall_server.store import codec, presence, scripts
from cardhall_server.store.indexing import Indexing
from cardhall_server.store.keys import Keys, Queue
from cardhall_server.store.pointers import Pointers
from cardhall_server.store.queues import due_at_once

_RESTORE: Final = scripts.beside(__file__, "restore")
_TIME: Final = scripts.beside(__file__, "time")
_BATCHES_AT_ONCE: Final = 4


def check(batch: Batch) -> None:
    """Raises `BadBackup` if the batch holds something that this release could not restore."""
    for game in batch.games:
        try:
            codec.read_state(game.state)
        except errors.GameDamaged:
            raise BadBackup("it is damaged") from None
        except errors.Unreadable as refusal:
            raise BadBackup(f"this release cannot read game {game.game_id}: {refusal}") from None
    try:
        _pointers_in(batch)
    except errors.Unreadable:
        raise BadBackup("it holds a match in a newer format: upgrade Cardhall") from None


class _Prepared(NamedTuple):
    packed: bytes
    """The game as `restore.lua` takes it."""
    keys: Sequence[str]
    paused: bool


class Restore:
    def __init__(self, nodes: Nodes, keys: Keys, *, resume: bool) -> None:
        self.restored = self.paused = self.already_stored = 0
        self._nodes = nodes
        self._keys = keys
        self._resume = resume
        self._indexing = Indexing(keys)
        # The workers check each pointer soon, and then go by their own settings.
        self._pointers = Pointers(nodes, keys, shortest_keep=timedelta(0))

    async def run(self, batches: Iterable[Batch], advance: Callable[[int], None]) -> None:
        """Restores batches that have passed `check`, and tells `advance` of each batch's games."""
        running: deque[asyncio.Task[int]] = deque()
        try:
            for batch in batches:
                # A pointer whose game is missing gets dropped, so pointers wait for every game.
                while running and (batch.pointers or len(running) == _BATCHES_AT_ONCE):
                    advance(await running.popleft())
                running.append(asyncio.create_task(self._restore(batch)))
            while running:
                advance(await running.popleft())
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def _restore(self, batch: Batch) -> int:
        if batch.games:
            await self._restore_games(batch)
        pointers = _pointers_in(batch).items()
        await asyncio.gather(*(self._pointers.swap(name, None, new) for name, new in pointers))
        return len(batch.games)

    async def _restore_games(self, batch: Batch) -> None:
        partition, outages = partition_of(batch.games[0].game_id), codec.read_outages(batch.outages)
        now = int(await self._nodes.run(_TIME(self._keys.partitions[partition]), partition))
        games = batch.games[:]
        carried = [carry_over(game, outages, now, resume=self._resume) for game in games]
        prepared = [self._prepare(*pair, now) for pair in zip(games, carried, strict=True)]
        restore = _RESTORE(
            self._keys.partitions[partition],
            named={key for game in prepared for key in game.keys},
            games=[game.packed for game in prepared],
        )
        stored = await self._nodes.run(restore, partition, durable=True)
        self.restored += sum(stored)
        self.already_stored += stored.count(0)
        self.paused += sum(new and game.paused for game, new in zip(prepared, stored, strict=True))

    def _prepare(self, game: Batch.Game, carried: Carried, now: int) -> _Prepared:
        snapshot, keys, events = carried.snapshot, self._keys.game(game.game_id), game.events[:]
        table = snapshot.table
        own = keys["state"], keys["events"], keys["receipts"]
        queued = [keys[queue] for queue in due_at_once(table)]
        if table.status == STATUS_WAITING and table.seating.away_time:
            queued.append(keys[Queue.VACANCIES])
        indexes = self._indexing.for_restore(table, _ever_seated(table, events))
        due = min(snapshot.deadline, snapshot.expires) if table.on_the_clock else snapshot.expires
        packed = _pack(
            [
                *map(str.encode, (game.game_id, *own)),
                carried.state,
                _pack([*events, *carried.new_events]),
                _pack(_receipts(game, table, now)),
                b"%d" % snapshot.created,
                b"%d" % due,
                *(
                    _pack(map(str.encode, each))
                    for each in (queued, indexes.indexed, indexes.leavings)
                ),
                table.seating.config.request_key.hex().encode(),
                codec.write_record(Pointer(game_id=game.game_id)),
            ]
        )
        return _Prepared(packed, [*own, *queued, *indexes.indexed], table.paused)


def _pack(items: Iterable[bytes]) -> bytes:
    return b"".join([len(item).to_bytes(4) + item for item in items])


def _receipts(game: Batch.Game, table: Table, now: int) -> Iterable[bytes]:
    """The fields and values of a game's receipts, without what was true only in the other Redis:
    what its replicas had, and which workers had streams."""
    saved = game.receipts[:]
    pairs = zip(saved[::2], saved[1::2], strict=True)
    receipts = {field: value for field, value in pairs if not field.startswith(b"replicas:")}
    old_presence = receipts.pop(presence.FIELD, b"")
    if table.outcome is None:
        receipts[presence.FIELD] = presence.after_restore(old_presence, game.time, now)
    return chain.from_iterable(receipts.items())


def _ever_seated(table: Table, events: Iterable[bytes]) -> set[str]:
    """Once play has begun, a seat changes hands only by being assigned. So the events are read only
    as far as the first move after the last assignment."""
    last_assigned = max(seat.assigned_version for seat in table.seating.seats)
    move = table.seating.rules.field
    players: set[str] = set()
    for event in map(codec.skim_event, events):
        if event.version > last_assigned and event.WhichOneof("change") == move:
            break
        players |= players_in(event)
    return players


def _pointers_in(batch: Batch) -> dict[str, Pointer]:
    pointers = {}
    for name, value in batch.pointers.items():
        with suppress(errors.GameDamaged):  # No worker could have followed the pointer either.
            pointers[name] = codec.read_record(Pointer, value)
    return pointers
