"""The names of keys. With `codec.py` and the scripts, this is the stored format.

A script's keys must share a cluster slot, and a commit moves timers and indexes along with the
game. So games are spread over partitions, each with timers and indexes of its own, and every
key carries its partition as a hash tag. No key holds a caller's text.
"""

from functools import lru_cache
from hashlib import sha256
from typing import Final, NamedTuple

from cardhall.v1.game_pb2 import VISIBILITY_LISTED, GameKind, Status
from cardhall_engine.table import Table
from cardhall_server.redis.partitions import PARTITIONS, partition_of

EVERY_GAME: Final = "all"
LISTED_GAMES: Final = "listed"


def games_of(player_id: str) -> str:
    """The scope of one player's indexes."""
    return "player-" + sha256(player_id.encode()).hexdigest()[:32]


class PartitionKeys(NamedTuple):
    counter: str
    changes: str
    timers: str
    bots: str
    """Bot turns that a person is waiting for."""
    exhibitions: str
    """Bot turns at tables with no person."""


class Keys:
    def __init__(self, prefix: str) -> None:
        self._roots = [f"{prefix}:{{{partition}}}:" for partition in range(PARTITIONS)]
        self.partitions = [
            PartitionKeys(*(root + name for name in PartitionKeys._fields)) for root in self._roots
        ]
        self.game = lru_cache(maxsize=4096)(self._game)

    def _game(self, game_id: str) -> tuple[str, str, str]:
        """A game's state, events and receipts. Its channel has the same name as its state."""
        state = f"{self._roots[partition_of(game_id)]}game:{game_id}"
        return state, f"{state}:events", f"{state}:receipts"

    def layout(self, partition: int) -> str:
        return self._roots[partition] + "format"

    def index(
        self, partition: int, scope: str, kind: GameKind.ValueType, status: Status.ValueType
    ) -> str:
        return f"{self._roots[partition]}index:{scope}:{kind}:{status}"

    def indexes_of(self, table: Table) -> set[str]:
        """Every index that lists this game."""
        seating = table.seating
        scopes = {EVERY_GAME, *(games_of(seat.player_id) for _, seat in seating if seat.player_id)}
        if seating.charter.created.visibility == VISIBILITY_LISTED:
            scopes.add(LISTED_GAMES)
        partition = partition_of(seating.game_id)
        return {self.index(partition, scope, seating.rules.kind, table.status) for scope in scopes}
