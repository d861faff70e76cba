"""Who is calling, and what they may do."""

import hmac
import re
from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

from cardhall.v1.game_pb2 import VISIBILITY_LISTED, VISIBILITY_PRIVATE
from cardhall_engine.table import Seating, Viewer
from cardhall_server import errors
from cardhall_server.service.access.tokens import host_token, invite_token, seat_token

_TOKEN: Final = re.compile(r"(?:invite|host|seat([1-9][0-9]?))_[0-9a-f]{32}")
_SEAT: Final = re.compile(r"[1-9][0-9]?")
_SEND_ONE: Final = "send it as `authorization: Bearer ...`"


class Credentials(NamedTuple):
    """What a transport was sent, unchecked."""

    authorization: str | None = None
    seat: str | None = None
    """The `cardhall-seat` header."""
    address: Callable[[], str] = str
    """Works out where the call came from, which few calls need to know."""


class Caller(NamedTuple):
    """A key has been checked. A token only claims a seat until `viewer` checks it."""

    operator: bool = False
    token: str = ""
    seat: int = 0

    @property
    def holds_host_token(self) -> bool:
        return self.token.startswith("host_")

    def viewer(self, seating: Seating) -> Viewer:
        """Admits the caller to a game. To a stranger, a private game does not exist."""
        if self.operator:
            if self.seat > len(seating.seats):
                raise errors.InvalidRequest("cardhall-seat", f"the game has no seat {self.seat}")
            return Viewer(self.seat, operator=True)
        if self.token and hmac.compare_digest(self.token, self._true_token(seating)):
            return Viewer(self.seat)
        if seating.charter.created.visibility == VISIBILITY_PRIVATE:
            raise errors.GameNotFound
        if self.token:
            raise errors.BadCredential("the token is for another game, or its seat was given up")
        return Viewer()

    def player(self, seating: Seating) -> Viewer:
        """Admits the caller to act for a seat."""
        viewer = self.viewer(seating)
        if viewer.seat:
            return viewer
        if self.operator:
            raise errors.NotAllowed("to act for seat N with an API key, send `cardhall-seat: N`")
        if self.holds_host_token:
            raise errors.NotAllowed("a host token plays no seat: use a seat token")
        if self.token:
            raise errors.NotAllowed("an invite token only watches: join, and use the seat token")
        raise errors.CredentialRequired(f"this takes a seat token: {_SEND_ONE}")

    def host(self, seating: Seating) -> Viewer:
        """Admits the caller to run a table."""
        viewer = self.viewer(seating)
        if self.operator or self.holds_host_token:
            return viewer
        if self.token:
            raise errors.NotAllowed("this takes the host token or an API key")
        raise errors.CredentialRequired(f"this takes the host token or an API key: {_SEND_ONE}")

    def _true_token(self, seating: Seating) -> str:
        if not self.seat:
            return host_token(seating) if self.holds_host_token else invite_token(seating)
        seat = self.seat
        if seat > len(seating.seats) or seat in seating.open_seats or seat in seating.bots:
            return ""
        return seat_token(seating, seat, seating.seats[seat - 1].occupant)


class Authenticator:
    def __init__(self, api_keys: Sequence[str], anonymous_use: bool) -> None:
        self._keys = api_keys
        self._anonymous_use = anonymous_use

    async def caller(self, credentials: Credentials) -> Caller:
        """A credential that is wrong is an error, never a fall back to watching."""
        seat = 0
        if credentials.seat is not None:
            if not _SEAT.fullmatch(credentials.seat.strip()):
                raise errors.InvalidRequest("cardhall-seat", "must be a seat's number, from 1")
            seat = int(credentials.seat)

        if credentials.authorization is None:
            if seat:
                raise errors.CredentialRequired(f"`cardhall-seat` takes an API key: {_SEND_ONE}")
            return Caller()

        scheme, _, secret = credentials.authorization.strip().partition(" ")
        if scheme.lower() != "bearer":
            raise errors.BadCredential("the authorization must read `Bearer ...`")
        secret = secret.strip()
        for key in self._keys:
            if secret.isascii() and hmac.compare_digest(key, secret):
                return Caller(operator=True, seat=seat)

        if not (token := _TOKEN.fullmatch(secret)):
            raise errors.BadCredential("that is no API key of this server, nor a game's token")
        own_seat = int(token[1] or 0)
        if seat not in (0, own_seat):
            raise errors.NotAllowed("only an API key may choose a seat with `cardhall-seat`")
        return Caller(token=secret, seat=own_seat)

    def admit_operator(self, caller: Caller, action: str) -> None:
        if caller.token:
            raise errors.NotAllowed(f"{action} takes an API key, not a game's token")
        if not caller.operator:
            raise errors.CredentialRequired(f"{action} takes an API key: {_SEND_ONE}")

    def admit_to_lobby(self, caller: Caller, action: str) -> None:
        """For creating and listing, which anonymous use opens to callers with no credential."""
        if caller.token or not self._anonymous_use:
            self.admit_operator(caller, action)

    def admit_joiner(self, caller: Caller, seating: Seating) -> Viewer:
        viewer = caller.viewer(seating)
        if caller.token and (caller.seat or caller.holds_host_token):
            raise errors.NotAllowed("joining takes the invite token, not a seat or host token")
        walk_in = self._anonymous_use and seating.charter.created.visibility == VISIBILITY_LISTED
        if not (caller.operator or caller.token or walk_in):
            raise errors.CredentialRequired(f"joining takes the invite token: {_SEND_ONE}")
        return viewer


def check_operator_field(caller: Caller, field: str, is_set: object) -> None:
    if is_set and not caller.operator:
        raise errors.NotAllowed(f"only a caller with an API key may use {field}", field=field)
