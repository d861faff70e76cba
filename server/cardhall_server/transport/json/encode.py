"""Writes a response as ProtoJSON, with zeros, `false` and empty lists included.

The result equals `json_format`'s, which is too slow to run several times a move.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache, lru_cache
from operator import itemgetter
from typing import Any

import orjson
from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
from google.protobuf.duration_pb2 import Duration
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

Writer = Callable[[Any], Any]
"""Turns a field's value into something that orjson can write."""

_SAME_IN_JSON = {FieldDescriptor.TYPE_STRING, FieldDescriptor.TYPE_INT32, FieldDescriptor.TYPE_BOOL}

_REMEMBERED = 1024
_LARGEST_REMEMBERED = 1024

# A slice copies a repeated field in one call, where `list` would fetch each item in turn.
_copy_list = itemgetter(slice(None))


def encode(message: Message) -> bytes:
    """One line of UTF-8."""
    return orjson.dumps(_message_writer(message.DESCRIPTOR)(message))


@cache
def _message_writer(message: Descriptor) -> Writer:
    if message.full_name == "google.protobuf.Timestamp":
        return _write_timestamp
    if message.full_name == "google.protobuf.Duration":
        return _write_duration

    writers = {field: (field.json_name, _field_writer(field)) for field in message.fields}
    zeros = {field.json_name: _zero(field) for field in message.fields if not field.has_presence}

    def write_message(value: Message) -> dict[str, Any]:
        fields = zeros.copy()
        for field, content in value.ListFields():
            name, write = writers[field]
            fields[name] = write(content) if write else content
        return fields

    return write_message


@cache
def _part_writer(message: Descriptor) -> Writer:
    """Most parts of a response were in another a moment ago: a seat, a hand, the mover's whole
    view. Protobuf's bytes are cheap to make, so they are the key to the JSON already written."""
    write = _message_writer(message)
    written: dict[bytes, orjson.Fragment] = {}

    def write_part(value: Message) -> orjson.Fragment:
        key = value.SerializeToString()
        part = written.get(key)
        if part is None:
            # Copied, because orjson's result sits in a buffer of at least 4 KB.
            part = orjson.Fragment(bytes(memoryview(orjson.dumps(write(value)))))
            if len(written) >= _REMEMBERED:
                written.clear()
            if len(key) <= _LARGEST_REMEMBERED:
                written[key] = part
        return part

    return write_part


def _zero(field: FieldDescriptor) -> Any:
    write = _field_writer(field)
    return write(field.default_value) if write else field.default_value


def _field_writer(field: FieldDescriptor) -> Writer | None:
    if field.message_type and field.message_type.GetOptions().map_entry:
        return dict
    write = _value_writer(field)
    if not field.is_repeated:
        return write
    return (lambda values: [*map(write, values[:])]) if write else _copy_list


def _value_writer(field: FieldDescriptor) -> Writer | None:
    if field.message_type:
        return _part_writer(field.message_type)
    if field.enum_type:
        return _EnumNames(field.enum_type).__getitem__
    if field.type in _SAME_IN_JSON:
        return None
    raise NotImplementedError(f"{field.full_name} has a type with no JSON form yet")


class _EnumNames(dict[int, str]):
    def __init__(self, enum: EnumDescriptor) -> None:
        super().__init__((value.number, value.name) for value in enum.values)

    def __missing__(self, number: int) -> int:
        """A value that a newer release stored goes out as its number."""
        return number


def _write_timestamp(time: Timestamp) -> str:
    return f"{_format_second(time.seconds)}{_fraction(time.nanos)}Z"


@lru_cache(maxsize=4096)
def _format_second(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().removesuffix("+00:00")


def _write_duration(duration: Duration) -> str:
    seconds, nanos = duration.seconds, duration.nanos
    sign = "-" if seconds < 0 or nanos < 0 else ""
    return f"{sign}{abs(seconds)}{_fraction(abs(nanos))}s"


def _fraction(nanos: int) -> str:
    """0, 3, 6 or 9 digits, as few as will do."""
    return f".{nanos:09}".removesuffix("000").removesuffix("000").removesuffix(".000")
