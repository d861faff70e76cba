"""ListGames: which index to read, which of its games match, and where the next page begins."""

import struct
from typing import Final

from cardhall.v1.game_pb2 import GAME_KIND_CUSTOM, VISIBILITY_LISTED, GameKind, Status
from cardhall.v1.service_pb2 import ListGamesRequest, ListGamesResponse
from cardhall_engine.games import GAMES
from cardhall_server.access.permissions import Caller, Credentials, player_id_for
from cardhall_server.core import cursors, validation
from cardhall_server.core.feature import Parts
from cardhall_server.core.responses import game_for
from cardhall_server.errors import InvalidRequest
from cardhall_server.features.listing.indexes import Indexes
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.indexing import KINDS, STATUSES, IndexEntry
from cardhall_server.store.keys import EVERY_GAME, LISTED_GAMES, games_of, named, turns_of
from cardhall_server.store.presence import is_deserted
from cardhall_server.store.queues import redis_clock

_READS: Final = 4
"""How often a call reads the index to fill a page, when some games turn out not to match."""
_PAGE_TOKEN: Final = struct.Struct(">Q16s")
"""A page token holds the creation time and the id of the last game on its page."""


class _Filters:
    def __init__(self, request: ListGamesRequest, caller: Caller) -> None:
        self.kinds = [request.kind] if request.kind else KINDS
        self._game = GAMES.named(request.game_name).rules if request.game_name else None
        if self._game:
            if self._game.kind not in self.kinds:
                raise InvalidRequest("game_name", f"{self._game.name} is not of that `kind`")
            self.kinds = [self._game.kind]
        self.statuses = [request.status] if request.status else STATUSES
        self._to_act, self._listed = request.to_act, request.listed or caller.anonymous
        self._player_id = player_id_for(caller, request.player_id)
        if request.listed and not (request.player_id or request.to_act):
            self._player_id = ""  # A player's default is their own games, but not in the lobby.
        if request.to_act and not self._player_id:
            raise InvalidRequest("to_act", "takes a player token, or an API key and a player_id")

    @property
    def scope(self) -> str:
        """The scope of the narrowest index that holds every matching game."""
        if self._player_id:
            return (turns_of if self._to_act else games_of)(self._player_id)
        scope = LISTED_GAMES if self._listed else EVERY_GAME
        if self._game and self._game.kind == GAME_KIND_CUSTOM:
            return named(scope, self._game.name)
        return scope

    def match(self, snapshot: Snapshot) -> bool:
        """Checks the game itself, because it may have changed since the index was read."""
        table, seating = snapshot.table, snapshot.table.seating
        if self._game and seating.rules.name != self._game.name:
            return False
        if self._listed and not self._player_id and is_deserted(snapshot, redis_clock.now()):
            return False
        if self._listed and seating.config.created.visibility != VISIBILITY_LISTED:
            return False
        seats = [seating[seat] for seat in table.people_to_act] if self._to_act else seating.seats
        has_player = not self._player_id or any(s.player_id == self._player_id for s in seats)
        return has_player and table.status in self.statuses


class Listing:
    def __init__(self, parts: Parts) -> None:
        self._authenticator = parts.authenticator
        self._pages = parts.pages
        self._reindex = parts.reindex
        self._indexes = Indexes(parts.nodes, parts.keys)

    async def list_games(
        self, request: ListGamesRequest, credentials: Credentials
    ) -> ListGamesResponse:
        validation.known("kind", request.kind, GameKind.DESCRIPTOR)
        validation.known("status", request.status, Status.DESCRIPTOR)
        validation.player_id(request.player_id)
        size, purpose = validation.page_of_games(request.page_size), _purpose(request)
        below = _read_page_token(request.page_token, purpose) if request.page_token else None

        caller = await self._authenticator.caller(credentials)
        self._authenticator.admit_to_lobby(caller, "listing games")
        filters, response = _Filters(request, caller), ListGamesResponse()
        if request.to_act and not self._reindex.done:
            await self._reindex.require()
        page: list[IndexEntry] = []

        def take(snapshot: Snapshot) -> None:
            seating = snapshot.table.seating
            # The game that was indexed may have been replaced by another game with the same id.
            if (snapshot.created, seating.game_id) in page and filters.match(snapshot):
                game_for(snapshot, caller.seeing(), into=response.games.add())

        for _ in range(_READS):
            room = size - len(response.games)
            found = await self._indexes.newest(
                filters.scope, filters.kinds, filters.statuses, below, room + 1
            )
            page = found[:room]
            await self._pages.read([entry.game_id for entry in page], take)
            below = page[-1] if len(found) > room else None
            if below is None or len(response.games) == size:
                break
        if below:
            response.next_page_token = _page_token(purpose, below)
        return response


def _purpose(request: ListGamesRequest) -> str:
    """Spells out the request's filters, because a page token works only with the same filters."""
    to_act = "to_act " if request.to_act else ""
    listed = "listed " if request.listed else ""
    game = f"game {request.game_name} " if request.game_name else ""
    return f"{to_act}{listed}{game}{request.kind} {request.status} {request.player_id}"


def _page_token(purpose: str, last: IndexEntry) -> str:
    return cursors.wrap(_PAGE_TOKEN.pack(last.created, bytes.fromhex(last.game_id)), purpose)


def _read_page_token(token: str, purpose: str) -> IndexEntry:
    payload = cursors.unwrap("page_token", token, _PAGE_TOKEN.size, purpose)
    created, game_id = _PAGE_TOKEN.unpack(payload)
    return IndexEntry(created, game_id.hex())
