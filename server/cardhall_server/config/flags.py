"""Turns each field of `Settings` into a flag and an environment variable."""

from collections.abc import Callable
from dataclasses import Field, fields
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, Final, Literal, get_args, get_origin

import click

from cardhall._address import unquoted
from cardhall_server.config import durations, values
from cardhall_server.config.settings import Risk, Settings, WebhookType

_Reader = Callable[[str], Any]

_READERS: Final[dict[str, _Reader | None]] = {
    "host": values.host,
    "redis_url": values.redis_url,
    "redis_prefix": values.redis_prefix,
    "api_keys": values.api_keys,
    "jwt_jwks_url": values.http_url,
    "jwt_audience": values.audiences,
    "jwt_audience_claim": values.claim,
    "cors_origins": values.origins,
    "trusted_proxies": values.networks,
    "webhook_url": values.http_url,
    "webhook_secrets": values.webhook_secrets,
    "webhook_types": partial(values.members, WebhookType),
    "wait_replicas": values.replicas,
    "accept_risk": partial(values.members, Risk),
    "log_level": values.log_level,
    "redis_password": None,
    "redis_sentinel_password": None,
    "jwt_secret": None,
}
"""The settings that are not read in the way that is usual for their type."""


class Option(click.Option):
    """An option whose text loses its blanks and quotes, and then goes through `read`.

    With `read=None` the text is taken exactly as it is, as a password must be. A list's flag may
    be repeated, and then gives the items of all its texts.
    """

    def __init__(self, *args: Any, read: _Reader | None = values.line, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._read = read

    def resolve_envvar_value(self, ctx: click.Context) -> str | None:
        """Treats a variable that holds only blanks and quotes as not set."""
        text = super().resolve_envvar_value(ctx)
        return None if text and self._read and not unquoted(text) else text

    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        try:
            if self._read and self.multiple:
                return tuple(item for text in value for item in self._read(unquoted(text)))
            if self._read and isinstance(value, str):
                value = self._read(unquoted(value))
        except ValueError as problem:
            raise click.BadParameter(str(problem), ctx, self) from None
        return super().type_cast_value(ctx, value)


class _List(click.types.StringParamType):
    name = "list"
    envvar_list_splitter = "\0"
    """No variable can hold this character, so the list's reader gets the variable whole."""


def options() -> list[click.Parameter]:
    return [_option(field) for field in fields(Settings)]


def variable(name: str) -> str:
    return f"CARDHALL_{name.upper()}"


def _option(field: "Field[Any]") -> Option:
    flag, default = field.name.replace("_", "-"), field.default
    if isinstance(default, timedelta):
        default = durations.spell(default)
    form = _form(field)
    if field.name in _READERS:
        form["read"] = _READERS[field.name]
    return Option(
        [f"--{flag}/--no-{flag}" if default is True else f"--{flag}"],
        default=default,
        show_default=default not in (None, ()),
        envvar=variable(field.name),
        show_envvar=True,
        help=field.metadata["help"],
        **form,
    )


def _form(field: "Field[Any]") -> dict[str, Any]:
    """Returns the arguments of an `Option` that follow from its setting's type."""
    least, origin = field.metadata["least"], get_origin(field.type)
    if origin is tuple:
        return {"type": _List(), "multiple": True}
    if field.name == "wait_replicas":
        return {"type": click.UNPROCESSED, "metavar": "auto|N"}
    if origin is Literal:
        return {"type": click.Choice(get_args(field.type), case_sensitive=False)}
    kind = next(iter(get_args(field.type)), field.type)  # `int | None` is read as `int`.
    if kind is timedelta:
        return duration(least)
    if kind is Path:
        is_folder = field.name.endswith("_dir")
        path = click.Path(
            exists=not is_folder, file_okay=not is_folder, dir_okay=is_folder, path_type=Path
        )
        return {"type": path, "read": values.path}
    if kind is int:
        most = 65535 if field.name.endswith("_port") else 1_000_000
        return {"type": click.IntRange(least, most), "read": values.number}
    return {"type": kind, "is_flag": kind is bool or None}


def duration(least: float) -> dict[str, Any]:
    """Returns the arguments that make an `Option` take a duration of `least` seconds or more."""
    read = partial(values.duration, least=least)
    return {"type": click.UNPROCESSED, "metavar": "DURATION", "read": read}
