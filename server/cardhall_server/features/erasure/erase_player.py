"""ErasePlayer.

A game stays in the player's indexes until the player is erased from it. The indexes are therefore
the work that is left, and a repeated call goes on where the earlier call stopped.
"""

import asyncio
from contextlib import suppress
from typing import Final

from cardhall.v1.event_pb2 import Event
from cardhall.v1.service_pb2 import ErasePlayerRequest, ErasePlayerResponse
from cardhall_engine.table import erasure
from cardhall_server import errors
from cardhall_server.access.admission import Priority
from cardhall_server.access.permissions import Credentials
from cardhall_server.core import validation
from cardhall_server.core.feature import Parts
from cardhall_server.core.history import History
from cardhall_server.core.live_games import LiveGames
from cardhall_server.core.writer import ATTEMPTS, contended
from cardhall_server.features.erasure.scrubber import Scrubber
from cardhall_server.features.erasure.seats import Seats
from cardhall_server.store.codec import Entry, Snapshot
from cardhall_server.store.games import HistoryChanged
from cardhall_server.store.indexing import IndexEntry

_GAMES_PER_INDEX: Final = 8
_GAMES_AT_ONCE: Final = 8
_REWRITES_AT_ONCE: Final = 256


class Eraser:
    def __init__(self, parts: Parts, scrubber: Scrubber | None) -> None:
        self._authenticator = parts.authenticator
        self._admission = parts.admission
        self._store = parts.store
        self._history = parts.history
        self._writer = parts.writer
        self._reindex = parts.reindex
        self._seats = Seats(parts.nodes, parts.keys)
        self._live = LiveGames(parts.store, parts.writer, parts.pointers)
        self._scrubber = scrubber

    async def erase_player(
        self, request: ErasePlayerRequest, credentials: Credentials
    ) -> ErasePlayerResponse:
        player_id = validation.player_id(request.player_id)
        if not player_id:
            raise errors.InvalidRequest("player_id", "is required")
        validation.short_text("request_id", request.request_id, validation.MAX_ID)
        caller = await self._authenticator.caller(credentials)
        self._authenticator.admit_operator(caller, "erasing a player")
        await self._reindex.require()

        response = ErasePlayerResponse()
        unreadable: dict[IndexEntry, errors.Unreadable] = {}

        async def erase(game: IndexEntry) -> None:
            try:
                if await self._erase_from(game, player_id):
                    response.game_count += 1
            except errors.Unreadable as refusal:
                unreadable[game] = refusal

        # Search until no game is found, because a rematch may copy the player into a new game.
        while games := sorted(
            await self._seats.ever_seated(player_id, _GAMES_PER_INDEX + len(unreadable))
            - unreadable.keys()
        ):
            for start in range(0, len(games), _GAMES_AT_ONCE):
                await self._admission.turn(Priority.BULK)
                await asyncio.gather(*map(erase, games[start : start + _GAMES_AT_ONCE]))

        await self._live.forget(player_id)
        # Scrub even if no game was found, because the file may hold a game that was deleted.
        if self._scrubber:
            await self._scrubber.note_erasure()
        for game, refusal in unreadable.items():
            refusal.message = (
                f"the player is erased from all but {len(unreadable)} of their games, such as "
                f"{game.game_id}: {refusal.message}"
            )
            refusal.metadata["game_id"] = game.game_id
            raise refusal
        return response

    async def _erase_from(self, game: IndexEntry, player_id: str) -> bool:
        """Erases the player from one game. Returns False if the game does not name the player."""
        search = _Search(self._history, player_id)
        for _ in range(ATTEMPTS):
            snapshot = (await self._store.load(game.game_id)).snapshot
            with suppress(HistoryChanged):
                if (erased := await self._try(game, snapshot, search)) is not None:
                    return erased
        raise contended()

    async def _try(
        self, game: IndexEntry, snapshot: Snapshot | None, search: "_Search"
    ) -> bool | None:
        """Makes one attempt for `_erase_from`. Returns None if the game changed meanwhile."""
        player_id, events = search.player_id, []
        if snapshot and snapshot.created == game.created:
            while snapshot and (change := erasure.withdraw(snapshot.table, player_id)):
                snapshot = await self._writer.commit(snapshot, change)
            if snapshot is None:
                return None
            events = await search.rewritten(snapshot)
        if not (snapshot and events):  # Another call came first, or the entry outlived its game.
            moves = self._store.indexing.without(player_id, game.game_id)
            amended = await self._store.amend(game.game_id, game.created, snapshot, moves)
            return False if amended else None

        # If there are too many events for one script, rewrite the later events in batches first.
        # The earliest event is left for the commit, because it must match the stored state.
        while len(events) > _REWRITES_AT_ONCE:
            ahead = events[1:][-_REWRITES_AT_ONCE:]
            if not await self._store.amend(game.game_id, game.created, snapshot, rewritten=ahead):
                return None
            del events[-len(ahead) :]
        change = erasure.erase(snapshot.table, player_id, events)
        return True if await self._writer.commit(snapshot, change) else None


class _Search:
    """Finds the events that name a player. After a lost race it reads only what is new, so that a
    long game which keeps moving is still caught."""

    def __init__(self, history: History, player_id: str) -> None:
        self.player_id = player_id
        self._history = history
        self._found: list[Event] = []
        self._read_up_to: Snapshot | None = None

    async def rewritten(self, snapshot: Snapshot) -> list[Event]:
        earlier, self._read_up_to = self._read_up_to, None
        if earlier and await self._history.continues(earlier, snapshot):
            first = earlier.table.version + 1
        else:
            first, self._found = 1, []
        await self._history.read(snapshot, first, snapshot.table.version, self._take, patience=None)
        self._read_up_to = snapshot
        return self._found

    def _take(self, entry: Entry) -> None:
        if self.player_id in erasure.players_in(entry.event):
            self._found.append(erasure.without(entry.event, self.player_id))
