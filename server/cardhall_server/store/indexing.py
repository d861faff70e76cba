"""Which indexes list a game, and how a change moves it between them."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Final, NamedTuple

from cardhall.v1.game_pb2 import STATUS_PLAYING, VISIBILITY_LISTED, GameKind, Status
from cardhall_engine.table import Change, Seating, Table
from cardhall_server.redis.topology import partition_of
from cardhall_server.store.keys import (
    EVERY_GAME,
    LISTED_GAMES,
    Keys,
    digest,
    games_of,
    named,
    turns_of,
)

KINDS: Final = GameKind.values()[1:]
STATUSES: Final = Status.values()[1:]


class IndexEntry(NamedTuple):
    """A game as an index lists it. Entries sort from the oldest game to the newest."""

    created: int
    game_id: str

    @classmethod
    def read(cls, entry: bytes) -> "IndexEntry":
        return cls(int(entry[:16]), entry[16:].decode())


class IndexChanges(NamedTuple):
    """The indexes that a game enters and leaves, in the form that the scripts take."""

    indexed: Collection[str] = ()
    unindexed: Collection[str] = ()
    leavings: Collection[str] = ()
    """The digests of players. A leading + adds the player to the set `leavers`, and a leading -
    removes them."""


_NO_CHANGES: Final = IndexChanges()


class Indexing:
    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._turn_indexes = lru_cache(maxsize=4096)(self._turn_indexes_of)

    def for_change(self, before: Table | None, change: Change) -> IndexChanges:
        after = change.table
        if before is None:
            return IndexChanges(self._all(after))
        same_stage = before.status == after.status and before.paused == after.paused
        if before.seating is after.seating and same_stage:
            if not after.seating.seats_by_player:
                return _NO_CHANGES
            old, new = self._turns(before), self._turns(after)
            return IndexChanges(new - old, old - new)
        old, new = self._all(before), self._all(after)
        if change.erasure:
            return IndexChanges(new - old, old - new, [f"-{digest(change.erasure.player_id)}"])
        return IndexChanges(new - old, old - new, _left(_players(before.seating), after.seating))

    def for_deletion(self, table: Table) -> set[str]:
        return self._all(table)

    def for_reindex(self, table: Table, ever_seated: set[str]) -> IndexChanges:
        return IndexChanges(
            self._turns(table) | self._clocked(table), (), _left(ever_seated, table.seating)
        )

    def for_restore(self, table: Table, ever_seated: set[str]) -> IndexChanges:
        return IndexChanges(self._all(table), (), _left(ever_seated, table.seating))

    def without(self, player_id: str, game_id: str) -> IndexChanges:
        """Takes a game out of whichever of the player's indexes list it."""
        scopes = games_of(player_id), turns_of(player_id)
        partition = partition_of(game_id)
        keys = [
            key for scope in scopes for key in self._keys.indexes(partition, scope, KINDS, STATUSES)
        ]
        return IndexChanges((), keys, [f"-{digest(player_id)}"])

    def _all(self, table: Table) -> set[str]:
        seating = table.seating
        scopes = {EVERY_GAME}
        if seating.config.created.visibility == VISIBILITY_LISTED:
            scopes.add(LISTED_GAMES)
        if name := seating.config.created.game_name:
            scopes |= {named(scope, name) for scope in scopes}
        scopes.update(map(games_of, _players(seating)))
        lists = {self._key(seating, each, table.status) for each in scopes}
        return lists | self._turns(table) | self._clocked(table)

    def _clocked(self, table: Table) -> set[str]:
        """The index of the games for whose sake a partition watches for outages."""
        return {self._keys.game(table.seating.game_id)["clocked"]} if table.counts_time else set()

    def _turns(self, table: Table) -> set[str]:
        indexes = self._turn_indexes(table.seating)
        return (
            {indexes[seat] for seat in table.people_to_act if seat in indexes} if indexes else set()
        )

    def _turn_indexes_of(self, seating: Seating) -> Mapping[int, str]:
        return {
            seat: self._key(seating, turns_of(player_id), STATUS_PLAYING)
            for player_id, seats in seating.seats_by_player.items()
            for seat in seats
        }

    def _key(self, seating: Seating, scope: str, status: Status.ValueType) -> str:
        return self._keys.index(partition_of(seating.game_id), scope, seating.rules.kind, status)


def _players(seating: Seating) -> set[str]:
    return {seat.player_id for seat in seating.seats} - {""}


def _left(players: set[str], seating: Seating) -> list[str]:
    return [f"+{digest(player_id)}" for player_id in players - _players(seating)]
