"""The identity provider's public keys, kept up to date from its JWKS URL."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import inf
from time import monotonic
from typing import Any, Final
from urllib.parse import urlsplit

import aiohttp
import orjson
from jwt import PyJWK, PyJWTError

from cardhall_server import errors
from cardhall_server.redis.single_flight import SingleFlight
from cardhall_server.settings import is_loopback
from cardhall_server.telemetry import logs, metrics

ALGORITHMS: Final = ("RS256", "ES256", "EdDSA")
REFRESH: Final = 60.0
"""Seconds between fetches, and so the longest that a withdrawn key stays good."""
PAUSE: Final = 5.0
"""Seconds between the fetches that unknown keys cause, and between attempts during an outage."""
_TIMEOUT: Final = 3.0
_MAX_BYTES: Final = 1 << 20


class ProviderKeys:
    def __init__(self, url: str) -> None:
        self.keys: Sequence[PyJWK] = ()
        """The same object until the provider's keys change. It outlasts an outage."""
        self._url = url
        self._published: object = None
        self._failing = False
        self._last_miss = -inf
        self._fetches: SingleFlight[None] = SingleFlight()
        for result in "ok", "failed":
            metrics.key_fetches.labels(result)

    async def run(self) -> None:
        try:
            while True:
                await self._fetches.run(None, self._fetch)
                fetched = monotonic()
                while monotonic() < fetched + (PAUSE if self._failing else REFRESH):  # noqa: ASYNC110
                    await asyncio.sleep(PAUSE / 5)
        finally:
            self._fetches.cancel()

    async def look_again(self) -> None:
        """For a token that none of the keys signed: the provider may have a new one. Callers
        share a fetch, cause one only after a pause, and never wait for a provider that is down."""
        if not self._failing:
            if not self._fetches.is_under_way(None):
                if monotonic() < self._last_miss + PAUSE:
                    return
                self._last_miss = monotonic()
            await self._fetches.run(None, self._fetch)
        if self._failing:
            raise errors.ProviderUnavailable

    async def _fetch(self) -> None:
        try:
            published = orjson.loads(await self._download())
            if published != self._published or not self.keys:
                if not (keys := tuple(_usable_keys(published))):
                    raise ValueError(f"it lists no public signing key for {', '.join(ALGORITHMS)}")
                self.keys, self._published = keys, published
        except (aiohttp.ClientError, OSError, ValueError) as error:
            self._failing = True
            logs.warn_seldom("cannot fetch the keys at --jwt-jwks-url", why=_cause(error))
        else:
            self._failing = False
        metrics.key_fetches.labels("failed" if self._failing else "ok").inc()

    async def _download(self) -> bytearray:
        by_proxy = not is_loopback(urlsplit(self._url).hostname or "")
        async with (
            asyncio.timeout(_TIMEOUT),
            aiohttp.ClientSession(trust_env=by_proxy) as session,
            session.get(self._url, allow_redirects=False) as response,
        ):
            if response.status != 200:
                raise ValueError(f"it answers with status {response.status}")
            body = bytearray()
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > _MAX_BYTES:
                    raise ValueError(f"it is over {_MAX_BYTES} bytes long")
            return body


def _usable_keys(published: Any) -> Iterator[PyJWK]:
    """A set may also hold keys for encryption, and for other algorithms."""
    entries = published.get("keys") if isinstance(published, dict) else None
    if not isinstance(entries, list):
        raise ValueError("it is not a key set: give the `jwks_uri` of the provider's configuration")
    for entry in entries:
        if isinstance(entry, dict) and entry.get("use", "sig") == "sig" and "d" not in entry:
            with suppress(PyJWTError, LookupError, NotImplementedError, TypeError, ValueError):
                key = PyJWK(entry)
                if key.algorithm_name in ALGORITHMS:
                    yield key


def _cause(error: Exception) -> str:
    """aiohttp's own messages may quote the URL, which may hold a secret."""
    match error:
        case orjson.JSONDecodeError():
            return "it is not JSON"
        case TimeoutError():
            return f"no answer within {_TIMEOUT:g} seconds"
        case aiohttp.ClientConnectorError():
            return str(error)
        case aiohttp.ClientError():
            return type(error).__name__
    return str(error)
