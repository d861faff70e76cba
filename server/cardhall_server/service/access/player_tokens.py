"""Player tokens: JWTs that the operator's identity provider, or back end, has signed.

The settings choose the algorithms and the kind of key, and a token's header never does.
"""

from collections import OrderedDict
from hashlib import sha256
from time import time
from typing import Any, Final, NamedTuple

import jwt
from jwt.algorithms import HMACAlgorithm

from cardhall_server import errors
from cardhall_server.service.access.provider_keys import ALGORITHMS, ProviderKeys
from cardhall_server.settings import Settings

MAX_LENGTH: Final = 6000
"""Leaves room for other headers in the 8 KB that gRPC and most proxies allow."""
_MIN_SECRET: Final = 32
_MAX_SUBJECT: Final = 128
_EARLY: Final = 5
"""Seconds by which the provider's clock may be ahead, so that a new token works at once."""
_REMEMBERED: Final = 50_000
_FAULTS: Final[dict[type[Exception], str]] = {
    jwt.ImmatureSignatureError: "is not valid yet: its `nbf` is in the future",
    jwt.InvalidIssuerError: "is from another issuer: its `iss` is not --jwt-issuer",
    jwt.InvalidAudienceError: "is for another audience: its `aud` does not name --jwt-audience",
}


class Identity(NamedTuple):
    player_id: str
    expires: float
    """In seconds since 1970."""


def settings_problem(settings: Settings) -> str | None:
    """What is incomplete or contradictory in the settings for player tokens."""
    url, secret = settings.jwt_jwks_url, settings.jwt_secret
    claims = {"--jwt-issuer": settings.jwt_issuer, "--jwt-audience": settings.jwt_audience}
    if not (url or secret):
        dependent = claims | {"--players-may-create": settings.players_may_create}
        given = next((flag for flag, value in dependent.items() if value), None)
        return given and f"{given} needs --jwt-jwks-url or --jwt-secret, to check player tokens"
    if url and secret:
        return "give either --jwt-jwks-url or --jwt-secret, not both"
    if missing := [flag for flag, value in claims.items() if not value]:
        return f"player tokens also need {' and '.join(missing)}"
    if secret in settings.api_keys:
        return "--jwt-secret is also an API key: give it a value of its own"
    if secret is not None:
        try:
            key = HMACAlgorithm(HMACAlgorithm.SHA256).prepare_key(secret)
        except (jwt.InvalidKeyError, UnicodeError):
            return "--jwt-secret takes random text: a public key belongs behind --jwt-jwks-url"
        if len(key) < _MIN_SECRET:
            return f"--jwt-secret needs {_MIN_SECRET} bytes or more, as from `openssl rand -hex 32`"
    return None


class PlayerTokens:
    def __init__(self, settings: Settings) -> None:
        self._issuer, self._audience = settings.jwt_issuer, settings.jwt_audience
        self._secret = settings.jwt_secret
        self._provider = ProviderKeys(settings.jwt_jwks_url) if settings.jwt_jwks_url else None
        self._algorithms = ALGORITHMS if self._provider else ("HS256",)
        self._checked: OrderedDict[bytes, Identity] = OrderedDict()
        """By the digest of each token, which is far shorter."""
        self._checked_against: object = None

    async def run(self) -> None:
        if self._provider:
            await self._provider.run()

    async def identity(self, token: str) -> Identity:
        """`token` is ASCII."""
        if len(token) > MAX_LENGTH:
            raise _bad(f"has {len(token)} characters, and the limit is {MAX_LENGTH}")
        if self._provider and self._provider.keys is not self._checked_against:
            self._checked.clear()  # A token dies with its key.
            self._checked_against = self._provider.keys
        digest = sha256(token.encode()).digest()
        if (identity := self._checked.get(digest)) is None:
            identity = self._checked[digest] = _identity(await self._claims(token))
            if len(self._checked) > _REMEMBERED:
                self._checked.popitem(last=False)
        if identity.expires <= time():
            raise errors.TokenExpired
        return identity

    async def _claims(self, token: str) -> dict[str, Any]:
        if not (self._secret or self._provider):
            raise _bad("cannot be checked: the server has no --jwt-jwks-url or --jwt-secret")
        try:
            header = jwt.get_unverified_header(token)
            if header.get("alg") not in self._algorithms:
                raise _bad(f"must be signed with {' or '.join(self._algorithms)}")
            claims = self._verified(token, header)
            if claims is None and self._provider and not self._has_key(header.get("kid")):
                await self._provider.look_again()
                claims = self._verified(token, header)
        except jwt.MissingRequiredClaimError as error:
            raise _bad(f"has no `{error.claim}`") from None
        except (jwt.PyJWTError, ArithmeticError, RecursionError, TypeError, ValueError) as error:
            raise _bad(_FAULTS.get(type(error), "is not a well-formed JWT")) from None
        if claims is None:
            raise _bad("is not signed by a key that this server trusts")
        return claims

    def _has_key(self, key_id: str | None) -> bool:
        keys = self._provider.keys if self._provider else ()
        return key_id is not None and any(key.key_id == key_id for key in keys)

    def _verified(self, token: str, header: dict[str, Any]) -> dict[str, Any] | None:
        """The claims, or None if no key has signed them."""
        algorithm, key_id = header["alg"], header.get("kid")
        keys: list[Any] = [self._secret]
        if self._provider:
            keys = [
                key
                for key in self._provider.keys
                if key.algorithm_name == algorithm and key_id in (None, key.key_id)
            ]
        for key in keys:
            try:
                return jwt.decode(
                    token,
                    key,
                    algorithms=[algorithm],
                    issuer=self._issuer,
                    audience=self._audience,
                    leeway=_EARLY,
                    options={
                        "require": ["exp", "sub"],
                        "verify_exp": False,  # It has no leeway, and is checked at every use.
                        "verify_iat": False,
                        "verify_jti": False,
                        "verify_sub": False,
                    },
                )
            except jwt.InvalidSignatureError:
                continue
        return None


def _identity(claims: dict[str, Any]) -> Identity:
    subject, expires = claims["sub"], claims["exp"]
    is_text = isinstance(subject, str) and not any("\ud800" <= c <= "\udfff" for c in subject)
    if not (is_text and 0 < len(subject) <= _MAX_SUBJECT):
        raise _bad(f"needs a `sub` that is a string of 1 to {_MAX_SUBJECT} characters")
    # A time in milliseconds would make a token good for ever.
    if type(expires) not in (int, float) or not -1e11 < expires < 1e11:
        raise _bad("needs an `exp` that is a number of seconds since 1970")
    return Identity(subject, expires)


def _bad(fault: str) -> errors.BadCredential:
    return errors.BadCredential(f"the player token {fault}")
