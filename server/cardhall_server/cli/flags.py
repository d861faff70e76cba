"""Turns each field of `Settings` into a flag and an environment variable."""

import re
from collections.abc import Callable
from dataclasses import Field, fields
from datetime import timedelta
from ipaddress import ip_network
from pathlib import Path
from typing import Any, Final, Literal, get_args, get_origin

import click

from cardhall_server.settings import Settings

_UNITS: Final = {"d": 86_400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_LONGEST: Final = timedelta(days=3650)


class _Parsed(click.ParamType[Any]):
    """A value read by a function that raises `ValueError`. It is never quoted: it may be secret."""

    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value.strip()) if isinstance(value, str) else value
        except ValueError as problem:
            self.fail(str(problem), param, ctx)


def options() -> list[click.Parameter]:
    return [_option(field) for field in fields(Settings)]


def _option(field: "Field[Any]") -> click.Option:
    flag, default = field.name.replace("_", "-"), field.default
    if isinstance(default, timedelta):
        default = _spell(default)
    return click.Option(
        [f"--{flag}/--no-{flag}" if default is True else f"--{flag}"],
        type=_type(field),
        is_flag=field.type is bool or None,
        default=default,
        show_default=default not in (None, ()),
        envvar=f"CARDHALL_{field.name.upper()}",
        show_envvar=True,
        help=field.metadata["help"],
    )


def _type(field: "Field[Any]") -> Any:
    name, least = field.name, field.metadata["least"]
    if name in _LISTS:
        item = _LISTS[name]
        return _Parsed("list", lambda text: tuple(map(item, text.replace(",", " ").split())))
    if name == "redis_prefix":
        return _Parsed("text", _prefix)
    if name.endswith("_port"):
        return click.IntRange(0, 65535)
    if get_origin(field.type) is Literal:
        return click.Choice(get_args(field.type), case_sensitive=False)
    kind = next(iter(get_args(field.type)), field.type)
    if kind is timedelta:
        return duration(least)
    if kind is Path:
        is_folder = name.endswith("_dir")
        return click.Path(
            not is_folder, file_okay=not is_folder, dir_okay=is_folder, path_type=Path
        )
    return click.IntRange(least, 1_000_000) if kind is int else kind


def duration(least: float) -> _Parsed:
    """The type of a flag such as `30s`, of at least `least` seconds."""
    return _Parsed("duration", lambda text: _duration(text, timedelta(seconds=least)))


def _duration(text: str, least: timedelta) -> timedelta:
    parts = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?(ms|[dhms])", text.lower())
    if not parts:
        raise ValueError("expected a number and a unit, such as 500ms, 30s, 5m, 12h or 7d")
    duration = timedelta(seconds=float(parts[1]) * _UNITS[parts[2]])
    if not least <= duration <= _LONGEST:
        raise ValueError(f"must be from {_spell(least)} to {_spell(_LONGEST)}")
    return duration


def _spell(duration: timedelta) -> str:
    steps = ((unit, timedelta(seconds=seconds)) for unit, seconds in _UNITS.items())
    return next(f"{duration // step}{unit}" for unit, step in steps if not duration % step)


def _prefix(text: str) -> str:
    if not re.fullmatch(r"[\w.:-]{1,64}", text, re.ASCII):
        raise ValueError("takes 1 to 64 letters, digits and _ . : -")
    return text


def _api_key(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError("a key travels in a header, so it must be printable ASCII")
    return text


def _origin(text: str) -> str:
    origin = text.lower().removesuffix("/")
    if not re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/*]+", origin):
        raise ValueError("name each origin in full, such as https://games.example.com")
    # A browser leaves out the scheme's usual port.
    return origin.removesuffix({"http": ":80", "https": ":443"}.get(origin.partition(":")[0], ""))


_LISTS: Final[dict[str, Callable[[str], Any]]] = {
    "api_keys": _api_key,
    "cors_origins": _origin,
    "trusted_proxies": lambda text: ip_network(text, strict=False),
}
