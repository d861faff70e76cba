"""Parsing a stored message, and noticing what only a newer release could have put in it."""

from functools import cache
from typing import TypeVar

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message

M = TypeVar("M", bound=Message)


class TooNew(Exception):
    """Names the part of a record that this release does not know, and never its content."""


def parse(kind: type[M], stored: bytes) -> M:
    """Raises `TooNew` for an unknown value of an enum, or an unknown member of a `oneof`."""
    message = kind.FromString(stored)
    _check(message)
    return message


def _check(message: Message) -> None:
    kind = message.DESCRIPTOR
    oneofs, enums, parts = _places(kind)  # type: ignore[arg-type]
    for name in oneofs:
        if message.WhichOneof(name) is None:  # No release stores an empty one.
            raise TooNew(f"{kind.name}.{name}")
    if not (enums or parts):
        return
    for field, value in message.ListFields():
        if field in enums:
            if not enums[field].issuperset(value if field.is_repeated else (value,)):
                raise TooNew(f"{kind.name}.{field.name}")
        elif field in parts:
            for part in value if field.is_repeated else (value,):
                _check(part)


@cache
def _places(kind: Descriptor) -> tuple[list[str], dict[object, set[int]], set[object]]:
    """Where something unknown could be: oneofs, enums with their values, and nested messages."""
    return (
        [oneof.name for oneof in kind.oneofs if not oneof.name.startswith("_")],  # Not `optional`.
        {field: set(field.enum_type.values_by_number) for field in kind.fields if field.enum_type},
        {field for field in kind.fields if field.message_type and any(_places(field.message_type))},
    )
