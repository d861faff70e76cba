"""The types of the commands' arguments and options."""

import functools
from collections.abc import Callable
from typing import Any

import click

from cardhall_cli.links import Link, read_link

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def stacked(*decorators: Decorator) -> Decorator:
    """Several decorators as one, in the order in which they would be written."""
    return lambda command: functools.reduce(lambda f, wrap: wrap(f), reversed(decorators), command)


def text(typed: str) -> str:
    """The type of an argument that will be sent: a shell may pass bytes that are no text."""
    try:
        return typed.encode().decode()
    except UnicodeError:
        raise click.BadParameter("it is not valid UTF-8") from None


def game_link(typed: str) -> Link:
    """The type of an argument that names a game."""
    try:
        return read_link(text(typed))
    except ValueError as problem:
        raise click.BadParameter(str(problem)) from None


def choice_of(enum: Any) -> click.Choice[str]:
    """An enum's values as a choice of short names, such as `strong` for `BOT_STRONG`."""
    return click.Choice(list(_by_name(enum)), case_sensitive=False)


def value_of(enum: Any, name: str | None) -> Any:
    """Returns the enum value for a choice from `choice_of`, or zero if nothing was chosen."""
    return _by_name(enum)[name] if name else 0


def _by_name(enum: Any) -> dict[str, int]:
    return {name.rpartition("_")[2].lower(): number for name, number in enum.items() if number}


def variant_flag(variant: str) -> str:
    return "--" + variant.replace("_", "-")
