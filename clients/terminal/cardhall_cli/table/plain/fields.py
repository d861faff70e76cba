"""What a field of an unknown message holds, in words."""

import re
from collections.abc import Mapping
from typing import Any

from google.protobuf.message import Message

from cardhall.v1 import card_pb2

from ..text import printable


def label(field: Any) -> str:
    return printable(field.name.replace("_", " "))


def holds_cards(field: Any) -> bool:
    """A map holds its cards as its values."""
    is_map = field.message_type and field.message_type.GetOptions().map_entry
    kind = field.message_type.fields_by_name["value"] if is_map else field
    return bool(kind.type == kind.TYPE_STRING and field.GetOptions().Extensions[card_pb2.card])


def holds_seats(field: Any) -> bool:
    return field.type == field.TYPE_INT32 and field.name.split("_")[-1] in ("seat", "seats")


def items(value: Any) -> list[Any]:
    """A field's values, whether or not it is repeated. A map gives its keys and values in turn."""
    if isinstance(value, Mapping):
        return [part for key in sorted(value) for part in (key, value[key])]
    return [value] if isinstance(value, Message | str | bytes | int | float) else list(value)


def scalar(field: Any, value: object) -> str:
    """Such as `left` for the enum value `PASSING_LEFT`."""
    if field.enum_type and (known := field.enum_type.values_by_number.get(value)):
        prefix = re.sub(r"(?<=.)(?=[A-Z])", "_", field.enum_type.name).upper() + "_"
        return printable(known.name.removeprefix(prefix).replace("_", " ").lower())
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value.hex() if isinstance(value, bytes) else printable(str(value))
