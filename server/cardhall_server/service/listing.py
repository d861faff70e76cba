"""ListGames."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Final

from cardhall.v1.game_pb2 import GameKind, Status
from cardhall.v1.service_pb2 import ListGamesRequest, ListGamesResponse
from cardhall_server import errors
from cardhall_server.service import cursors, shapes
from cardhall_server.service.access import Credentials, Gate, check_operator_field
from cardhall_server.service.admission import Admission, Priority
from cardhall_server.service.showing import game_for
from cardhall_server.service.unattended import report
from cardhall_server.store.catalog import Catalog
from cardhall_server.store.games import GameStore
from cardhall_server.store.keys import EVERY_GAME, LISTED_GAMES, games_of
from cardhall_server.store.records import Snapshot
from cardhall_server.table import Viewer

DEFAULT_PAGE: Final = 50
MAX_PAGE: Final = 200
_STEP: Final = 16


class Pages:
    """Reads many games, a few at a time, so that a large page holds up no other call."""

    def __init__(self, store: GameStore, admission: Admission) -> None:
        self._store = store
        self._admission = admission

    async def read(self, game_ids: Sequence[str], take: Callable[[Snapshot], object]) -> list[str]:
        """Gives `take` the games that still exist, and returns the ids of those that only a newer
        worker can read. A damaged game is passed over, so that it does not hold up the rest."""
        too_new = []

        async def load(game_id: str) -> Snapshot | None:
            try:
                return (await self._store.load(game_id)).snapshot
            except errors.Unreadable as refusal:
                report(game_id, refusal)
                if isinstance(refusal, errors.FormatTooNew):
                    too_new.append(game_id)
            return None

        for start in range(0, len(game_ids), _STEP):
            await self._admission.turn(Priority.BULK)
            for snapshot in await asyncio.gather(*map(load, game_ids[start : start + _STEP])):
                if snapshot is not None:
                    take(snapshot)
        return too_new


class Lobby:
    def __init__(self, gate: Gate, pages: Pages, catalog: Catalog) -> None:
        self._gate = gate
        self._pages = pages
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
        response, viewer = ListGamesResponse(), Viewer(operator=caller.operator)

        def take(snapshot: Snapshot) -> None:
            # Since the index was read, a game may have moved on, or made way for another of its id.
            table = snapshot.table
            if table.status in statuses and snapshot.created == page[table.lineup.game_id]:
                game_for(snapshot, viewer, into=response.games.add())

        await self._pages.read(list(page), take)
        if len(found) > size:
            response.next_page_token = cursors.for_games(filters, found[size - 1])
        return response
