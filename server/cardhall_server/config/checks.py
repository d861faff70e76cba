"""Checks that look at several settings at once, or at the names of the variables."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import fields
from difflib import get_close_matches
from typing import Final
from urllib.parse import urlsplit

from jwt import InvalidKeyError
from jwt.algorithms import HMACAlgorithm

from cardhall import is_loopback
from cardhall._address import unquoted
from cardhall_server.config.flags import variable
from cardhall_server.config.settings import Risk, Settings
from cardhall_server.config.values import PLACEHOLDER

_NAMES: Final = tuple(field.name for field in fields(Settings))
_READ_BY_CLIENTS: Final = {"CARDHALL_API_KEY", "CARDHALL_TOKEN", "CARDHALL_COMMAND"}
_VARIABLE: Final = re.compile(
    r"\W*((export|set)\s+)?(?P<prefix>card[_-]?hall|[a-z]+)[\W_]*(?P<setting>.*?)\W*"
)
_FROM_KUBERNETES: Final = re.compile(r"_SERVICE_(HOST|PORT)|_PORT_[0-9]+_|_PORT=(tcp|udp)://")
"""Matches the variables that Kubernetes adds for a Service whose name starts with `cardhall`."""
_SHORTEST_SECRET: Final = 32


def first_problem(settings: Settings, environment: Mapping[str, str]) -> str | None:
    """Says why the server must not start with these settings, or returns None if it may."""
    return (
        _unknown_variable(environment)
        or _player_token_problem(settings)
        or next(_missing_settings(settings), None)
    )


def is_plaintext(url: str) -> bool:
    """Whether someone on the network could read or alter what is fetched from `url`."""
    parts = urlsplit(url)
    return parts.scheme != "https" and not is_loopback(parts.hostname or "")


def _unknown_variable(environment: Mapping[str, str]) -> str | None:
    """Names a variable that starts like Cardhall's variables, but is not one of them.

    Ignoring a misspelt variable could put games in another Redis, or leave TLS off.
    """
    for name in sorted(environment.keys() - set(map(variable, _NAMES)) - _READ_BY_CLIENTS):
        parts = _VARIABLE.fullmatch(name.lower())
        ours = parts and get_close_matches(parts["prefix"], ["cardhall"], cutoff=0.85)
        if parts and ours and not _FROM_KUBERNETES.search(f"{name}={environment[name]}"):
            near = get_close_matches(parts["setting"], _NAMES, n=1)
            fix = f"rename it to {variable(near[0])}, or unset it" if near else "unset it"
            return f"{name!a} is not a setting: {fix}"
    return None


def _missing_settings(settings: Settings) -> Iterator[str]:
    if not (settings.api_keys or settings.anonymous_use or settings.jwt_issuer):
        where = "behind a proxy" if settings.on_loopback else f"on {settings.host}"
        yield (
            f"{where} the server needs --api-keys (CARDHALL_API_KEYS), or "
            "--allow-anonymous to let anyone create games"
        )
    if (settings.tls_cert is None) != (settings.tls_key is None):
        yield "TLS needs both --tls-cert and --tls-key"
    if settings.webhook_url and not settings.webhook_secrets:
        yield "--webhook-url needs --webhook-secrets, to sign what is sent"
    if (settings.webhook_secrets or settings.webhook_types) and not settings.webhook_url:
        yield "--webhook-secrets and --webhook-types need a --webhook-url"
    if settings.wait_replicas not in ("auto", 0) and not settings.redis_url:
        yield "--wait-replicas needs a --redis-url: the server's own Redis has no replica"
    if settings.redis_password_file and not settings.redis_url:
        yield "--redis-password-file needs a --redis-url"


def _player_token_problem(settings: Settings) -> str | None:
    """Says what is incomplete, contradictory or unsafe in the settings for player tokens."""
    url, secret = settings.jwt_jwks_url, settings.jwt_secret
    claims = {"--jwt-issuer": settings.jwt_issuer, "--jwt-audience": settings.jwt_audience}
    if secret and PLACEHOLDER.search(unquoted(secret)):
        return "--jwt-secret looks like a placeholder: make one with `openssl rand -hex 32`"
    if not (url or secret):
        dependent = claims | {
            "--jwt-audience-claim": settings.jwt_audience_claim != "aud",
            "--jwt-name-claim": settings.jwt_name_claim,
            "--players-may-create": settings.players_may_create,
        }
        given = next((flag for flag, value in dependent.items() if value), None)
        return given and f"{given} needs --jwt-jwks-url or --jwt-secret, to check player tokens"
    if url and secret:
        return "give either --jwt-jwks-url or --jwt-secret, not both"
    if missing := [flag for flag, value in claims.items() if not value]:
        return f"player tokens also need {' and '.join(missing)}"
    if url and is_plaintext(url) and Risk.PLAINTEXT not in settings.accept_risk:
        cause = "--jwt-jwks-url is not https, so whoever can alter its reply can play as anyone"
        return Risk.PLAINTEXT.refusal(cause, "Give an https:// URL")
    if secret in settings.api_keys:
        return "--jwt-secret is also an API key: give it a value of its own"
    return None if secret is None else _jwt_secret_problem(secret)


def _jwt_secret_problem(secret: str) -> str | None:
    try:
        key = HMACAlgorithm(HMACAlgorithm.SHA256).prepare_key(secret)
    except (InvalidKeyError, UnicodeError):
        return "--jwt-secret takes random text: a public key belongs behind --jwt-jwks-url"
    # Nothing is trimmed, because the signer's copy of the secret may have the same characters.
    if unquoted(secret) != secret or re.search(r"\s#", secret):
        return "--jwt-secret has blanks, quotes or a comment around it: give the secret alone"
    if len(key) < _SHORTEST_SECRET:
        return (
            f"--jwt-secret needs {_SHORTEST_SECRET} bytes or more, as from `openssl rand -hex 32`"
        )
    return None
