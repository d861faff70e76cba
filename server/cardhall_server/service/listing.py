"""ListGames."""

import asyncio
from collections.abc import Iterable
from typing import Final

from cardhall.v1.game_pb2 import GameKind, Status
from cardhall.v1.service_pb2 import ListGamesRequest, ListGamesResponse
from cardhall_server import errors
from cardhall_server.service import cursors, shapes
from cardhall_server.service.access import Credentials, Gate, check_operator_field
from cardhall_server.service.showing import game_for
from cardhall_server.service.unattended import report
from cardhall_server.store.catalog import Catalog
from cardhall_server.store.games import GameStore
from cardhall_server.store.keys import EVERY_GAME, LISTED_GAMES, games_of
from cardhall_server.store.records import Snapshot
from cardhall_server.table import Viewer

DEFAULT_PAGE: Final = 50
MAX_PAGE: Final = 200


class Lobby:
    def __init__(self, gate: Gate, store: GameStore, catalog: Catalog) -> None:
        self._gate = gate
        self._store = store
        self._catalog = catalog

    async def list_games(
        self, request: ListGamesRequest, credentials: Credentials
    ) -> ListGamesResponse:
        shapes.known("kind", request.kind, GameKind.DESCRIPTOR)
        shapes.known("status", request.status, Status.DESCRIPTOR)
        player_id = shapes.short_text("player_id", request.player_id, shapes.MAX_ID)
        size = shapes.within("page_size", request.page_size or DEFAULT_PAGE, 1, MAX_PAGE)
        filters = f"{request.kind} {request.status} {player_id}"
        below = cursors.read_games(request.page_token, filters) if request.page_token else None

        caller = self._gate.caller(credentials)
        self._gate.admit_to_lobby(caller, "listing games")
        check_operator_field(caller, "player_id", player_id)

        scope = games_of(player_id) if player_id else EVERY_GAME
        kinds = [request.kind] if request.kind else GameKind.values()[1:]
        statuses = [request.status] if request.status else Status.values()[1:]
        found = await self._catalog.newest(
            scope if caller.operator else LISTED_GAMES, kinds, statuses, below, size + 1
        )
        page = {listing.game_id: listing.created for listing in found[:size]}
        snapshots, _ = await load_many(self._store, page)
        # Since the index was read, a game may have moved on, or made way for another of its id.
        games = [
            game_for(snapshot, Viewer(operator=caller.operator))
            for snapshot in snapshots
            if snapshot.table.status in statuses
            and snapshot.created == page[snapshot.table.lineup.game_id]
        ]
        token = cursors.for_games(filters, found[size - 1]) if len(found) > size else ""
        return ListGamesResponse(games=games, next_page_token=token)


async def load_many(store: GameStore, game_ids: Iterable[str]) -> tuple[list[Snapshot], list[str]]:
    """The games that still exist, and the ids of those that only a newer worker can read.
    A damaged game is passed over, so that it does not hold up the rest."""
    too_new = []

    async def load(game_id: str) -> Snapshot | None:
        try:
            return (await store.load(game_id)).snapshot
        except errors.Unreadable as refusal:
            report(game_id, refusal)
            if isinstance(refusal, errors.FormatTooNew):
                too_new.append(game_id)
        return None

    loaded = await asyncio.gather(*map(load, game_ids))
    return [snapshot for snapshot in loaded if snapshot], too_new
