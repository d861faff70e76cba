"""The grammar of each kind of value that a flag or a variable can hold.

Blanks and one pair of quotes around a value are removed before its reader sees it. A reader
refuses whatever else does not fit, such as a comment that an env file passed on, by raising
`ValueError`. The error's message never quotes a secret.
"""

import os
import re
from base64 import b64decode
from contextlib import suppress
from datetime import timedelta
from enum import StrEnum
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import Final
from urllib.parse import urlsplit

from cardhall_server.config import durations

_LONGEST_DURATION: Final = timedelta(days=3650)
_SHORTEST_KEY: Final = 16
_BEARER_TOKEN: Final = re.compile(r"[A-Za-z0-9._~+/-]+=*")
"""What RFC 6750 allows after `Bearer` in an `authorization` header."""
PLACEHOLDER: Final = re.compile(
    r"""
    ^( \$\{.*} | \$\(.*\) | \{\{.*}} | <.*> | %[A-Z_]{3,}% | \$\w+ )$
    | ^[A-Z]+ (_[A-Z]+ | _\d{1,3})+ =?$
    | (?i: ^x+$ | ^your\s | (^|[-_.]) your ([-_.]|$) | placeholder | at[-_\s]?least[-_\s]?\d
         | (change|replace) [-_\s]? (me|this|with) )
    """,
    re.VERBOSE,
)
"""Finds a variable that nothing filled in, or the words with which examples ask for a secret."""
_COMMENT_OR_QUOTE: Final = re.compile(r"(^|\s)#|[\"`\u201c\u201d]|^['\u2018]|['\u2019]$")


def line(text: str) -> str:
    """Reads free text, such as an issuer or a user name, which must be one printable line."""
    if _COMMENT_OR_QUOTE.search(text) or not text.isprintable():
        raise ValueError("takes the value alone, with no comment, line break or stray quote")
    return text


def _filled(text: str) -> str:
    """An empty flag is usually a shell variable that was never set. Passing over it would put games
    in a Redis or a folder that nobody chose."""
    if not text:
        raise ValueError("it is empty: give it a value, or leave it out")
    return text


def _items(text: str) -> list[str]:
    return text.replace(",", " ").split()


def api_keys(text: str) -> tuple[str, ...]:
    keys = tuple(key for entry in text.split(",") if (key := entry.strip()))
    if not keys:
        raise ValueError("it holds no key")
    for place, key in enumerate(keys, 1):
        if not _BEARER_TOKEN.fullmatch(key):
            raise ValueError(
                f"key {place} may hold only letters, digits, - . _ ~ + / and a final =: give only "
                "keys, with commas between them, and no space, quote, comment or placeholder"
            )
        remedy = "make one with `openssl rand -hex 20`"
        if len(key) < _SHORTEST_KEY:
            raise ValueError(f"key {place} has fewer than {_SHORTEST_KEY} characters: {remedy}")
        if PLACEHOLDER.search(key):
            raise ValueError(f"key {place} looks like a placeholder: {remedy}")
    return keys


def audiences(text: str) -> tuple[str, ...]:
    """Only commas separate audiences, because an audience may have a space in it."""
    return tuple(line(audience) for entry in text.split(",") if (audience := entry.strip()))


def claim(text: str) -> str:
    if not text:
        raise ValueError("takes the name of a claim, such as aud")
    return line(text)


def redis_url(text: str) -> str:
    """Checks only the URL's characters. `redis/url.py` reads its parts."""
    if not re.fullmatch(r"\w\S*", _filled(text)) or not text.isprintable():
        raise ValueError("takes the URL alone, with no comment or quote; percent-encode any space")
    return text


def http_url(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        has_host = (parts.hostname or "").encode("idna") and parts.port != 0
        if has_host and re.fullmatch(r"(?i)https?://[^\s#]+", url) and url.isprintable():
            return url
    raise ValueError(
        "takes one whole URL, which starts with https:// or http://; percent-encode any space "
        "or #, and any / or ? in a password"
    )


def path(text: str) -> str:
    """Reads a path, in which a leading `~` is the home folder.

    A name that looks like a comment or an unexpanded variable is accepted only if it exists.
    """
    name = os.path.expanduser(_filled(text))
    if name.startswith("~"):
        raise ValueError("~ names no user's home: write ~/ for your own, or the whole path")
    if os.path.exists(name):
        return name
    if "$" in name:
        raise ValueError("it holds a $VARIABLE that nothing has filled in: write the whole path")
    return line(name)


def host(text: str) -> str:
    with suppress(ValueError):
        return str(ip_address(text.removeprefix("[").removesuffix("]")))
    if not re.fullmatch(r"[\w.-]+", _filled(text)):
        raise ValueError("takes one name or IP address, with no scheme, port or comment")
    return text.lower()


def number(text: str) -> str:
    """Removes the commas between thousands. Click reads the rest."""
    return text.replace(",", "") if re.fullmatch(r"[0-9]{1,3}(,[0-9]{3})+", text) else text


def duration(text: str, *, least: float) -> timedelta:
    seconds = float(durations.read(text))
    if not least <= seconds <= _LONGEST_DURATION.total_seconds():
        shortest = durations.spell(timedelta(seconds=least))
        raise ValueError(f"must be from {shortest} to {durations.spell(_LONGEST_DURATION)}")
    return timedelta(seconds=seconds)


def log_level(text: str) -> str:
    level = text.lower()
    return {"warn": "warning", "err": "error"}.get(level, level)


def redis_prefix(text: str) -> str:
    if not re.fullmatch(r"[\w.:-]{1,64}", text, re.ASCII):
        raise ValueError("takes 1 to 64 letters, digits and _ . : -")
    return text


def origins(text: str) -> tuple[str, ...]:
    return tuple(map(_origin, _items(text)))


def _origin(text: str) -> str:
    origin = text.lower().removesuffix("/")
    if not re.fullmatch(r"[a-z][a-z0-9+.-]*://([\w.-]+|\[[0-9a-f:.]+])(:[0-9]{1,5})?", origin):
        raise ValueError("name each origin in full, such as https://games.example.com")
    if not origin.isascii():
        raise ValueError("write a name that is not ASCII as a browser sends it, with xn--")
    return without_default_port(origin)


def without_default_port(origin: str) -> str:
    """Writes an origin as a browser does, which leaves out the scheme's usual port."""
    return origin.removesuffix({"http": ":80", "https": ":443"}.get(origin.partition(":")[0], ""))


def networks(text: str) -> tuple[IPv4Network | IPv6Network, ...]:
    without_brackets = (re.sub(r"^\[(.*)]", r"\1", item) for item in _items(text))
    return tuple(ip_network(item, strict=False) for item in without_brackets)


def webhook_secrets(text: str) -> tuple[bytes, ...]:
    return tuple(map(_webhook_secret, _items(text)))


def _webhook_secret(text: str) -> bytes:
    digits = text.removeprefix("whsec_").rstrip("=")
    try:
        secret = b64decode(digits + "=" * (-len(digits) % 4), validate=True)
    except ValueError:
        secret = b""
    if len(secret) < 24:
        raise ValueError(
            "each is whsec_ and then 24 or more random bytes in base64, as from "
            "`echo whsec_$(openssl rand -base64 32)`"
        )
    return secret


def members(kind: type[StrEnum], text: str) -> tuple[StrEnum, ...]:
    try:
        return tuple(kind(item.lower()) for item in _items(text))
    except ValueError:
        raise ValueError(f"takes any of {', '.join(kind)}") from None


def replicas(text: str) -> int | str:
    count = text.lower()
    if not re.fullmatch(r"auto|[0-9]{1,3}", count):
        raise ValueError("takes auto, or a number of replicas")
    return count if count == "auto" else int(count)
