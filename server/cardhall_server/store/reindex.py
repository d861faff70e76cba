"""Fills the indexes for games that a release without them has written."""

import asyncio
from collections.abc import AsyncIterator
from typing import Final

from cardhall_engine.table.erasure import players_in
from cardhall_server import errors
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.games import GameStore, HistoryChanged
from cardhall_server.store.indexes import Indexes, Listing
from cardhall_server.store.indexing import KINDS, STATUSES
from cardhall_server.store.keys import EVERY_GAME

_GAMES: Final = 500
_EVENTS: Final = 16
_ATTEMPTS: Final = 40
_BEFORE_THE_START: Final = {"created", "joined", "left"}


async def reindex(
    store: GameStore, indexes: Indexes
) -> AsyncIterator[tuple[str, errors.Refusal | None]]:
    """Yields each game's id, with the reason if it could not be done. No game changes, so this is
    safe beside running workers, and safe to repeat."""

    async def attempt(game: Listing) -> errors.Refusal | None:
        for _ in range(_ATTEMPTS):
            try:
                snapshot = (await store.load(game.game_id)).snapshot
                if snapshot is None:
                    return None
                moves = store.indexing.from_scratch(snapshot.table, await _players(store, snapshot))
                if await store.amend(game.game_id, snapshot.created, snapshot, moves):
                    return None
            except HistoryChanged:
                continue
            except errors.Unreadable as refusal:
                return refusal
        return errors.Contended("the game keeps changing: run this again")

    below = None
    while page := await indexes.newest(EVERY_GAME, KINDS, STATUSES, below, _GAMES):
        for game, refusal in zip(page, await asyncio.gather(*map(attempt, page)), strict=True):
            yield game.game_id, refusal
        below = page[-1]


async def _players(store: GameStore, snapshot: Snapshot) -> set[str]:
    """Such a release lets seats change hands only before the start, so the rest is not read."""
    players: set[str] = set()
    for first in range(1, snapshot.table.version + 1, _EVENTS):
        for entry in await store.events(snapshot, first, _EVENTS):
            if entry.event.WhichOneof("change") not in _BEFORE_THE_START:
                return players
            players |= players_in(entry.event)
    return players
