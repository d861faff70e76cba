"""FindMatch: who may ask, and which callers may meet."""

from hashlib import sha256

import orjson

from cardhall.v1 import service_pb2 as api
from cardhall.v1.event_pb2 import Event
from cardhall_server.access.permissions import Caller, Credentials, player_id_for
from cardhall_server.core import validation
from cardhall_server.core.feature import Parts
from cardhall_server.core.game_config import match_options
from cardhall_server.core.receipts import fingerprint, secret_request_key
from cardhall_server.core.responses import seat_taken
from cardhall_server.features.matchmaking.pools import Pools, Ticket


class Matching:
    def __init__(self, parts: Parts) -> None:
        self._authenticator = parts.authenticator
        self._limits = parts.limits
        self._pools = Pools(parts)

    async def find_match(
        self, request: api.FindMatchRequest, credentials: Credentials
    ) -> api.FindMatchResponse:
        for field in "pool", "request_id":
            validation.short_text(field, getattr(request, field), validation.MAX_ID)
        options = match_options(request)
        caller = await self._authenticator.caller(credentials)
        self._authenticator.admit_to_lobby(caller, "finding a match")
        name = validation.name(caller, request.name)
        player_id = player_id_for(caller, validation.player_id(request.player_id))

        if caller.anonymous:  # Anonymous games always allow a rematch, so ignore that option.
            options.anonymous, options.allow_rematch = True, False
        pool = _pool(caller, request.pool, options)
        ticket = Ticket(
            pool=pool,
            options=options,
            key=secret_request_key("match", caller, request.request_id),
            repeatable=bool(request.request_id),
            fingerprint=fingerprint(orjson.dumps([pool, request.name, player_id])),
            name=name,
            player_id=player_id,
        )
        seated = await self._pools.recall(ticket)
        if seated is None:
            self._limits.spend(caller, credentials)
            seated = await self._pools.seat(ticket)
        return api.FindMatchResponse(**seat_taken(seated.snapshot, seated.seat, caller))


def _pool(caller: Caller, text: str, options: Event.Created) -> str:
    """Names the pool with a digest of all that its callers share. The options hold no map and no
    unknown field, so every worker encodes them to the same bytes."""
    kind = "players" if caller.player_id else caller.scope
    return sha256(orjson.dumps(["pool", kind, text]) + options.SerializeToString()).hexdigest()[:32]
