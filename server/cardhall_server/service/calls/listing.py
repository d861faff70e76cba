"""ListGames."""

from cardhall.v1.game_pb2 import GameKind, Status
from cardhall.v1.service_pb2 import ListGamesRequest, ListGamesResponse
from cardhall_engine.table import Viewer
from cardhall_server.service.access.permissions import (
    Authenticator,
    Credentials,
    check_operator_field,
)
from cardhall_server.service.messages import cursors, validation
from cardhall_server.service.messages.responses import game_for
from cardhall_server.service.read.pages import Pages
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.indexes import Indexes
from cardhall_server.store.keys import EVERY_GAME, LISTED_GAMES, games_of


class Lobby:
    def __init__(self, authenticator: Authenticator, pages: Pages, indexes: Indexes) -> None:
        self._authenticator = authenticator
        self._pages = pages
        self._indexes = indexes

    async def list_games(
        self, request: ListGamesRequest, credentials: Credentials
    ) -> ListGamesResponse:
        validation.known("kind", request.kind, GameKind.DESCRIPTOR)
        validation.known("status", request.status, Status.DESCRIPTOR)
        player_id = validation.short_text("player_id", request.player_id, validation.MAX_ID)
        size = validation.page_of_games(request.page_size)
        filters = f"{request.kind} {request.status} {player_id}"
        below = cursors.read_games(request.page_token, filters) if request.page_token else None

        caller = await self._authenticator.caller(credentials)
        self._authenticator.admit_to_lobby(caller, "listing games")
        check_operator_field(caller, "player_id", player_id)

        scope = games_of(player_id) if player_id else EVERY_GAME
        kinds = [request.kind] if request.kind else GameKind.values()[1:]
        statuses = [request.status] if request.status else Status.values()[1:]
        found = await self._indexes.newest(
            scope if caller.operator else LISTED_GAMES, kinds, statuses, below, size + 1
        )
        page = {listing.game_id: listing.created for listing in found[:size]}
        response, viewer = ListGamesResponse(), Viewer(operator=caller.operator)

        def take(snapshot: Snapshot) -> None:
            # Since the index was read, a game may have moved on, or made way for another of its id.
            table = snapshot.table
            if table.status in statuses and snapshot.created == page[table.seating.game_id]:
                game_for(snapshot, viewer, into=response.games.add())

        await self._pages.read(list(page), take)
        if len(found) > size:
            response.next_page_token = cursors.for_games(filters, found[size - 1])
        return response
