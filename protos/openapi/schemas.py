"""JSON Schemas for the protos' messages and enums, described by the protos' own comments."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from google.api import field_behavior_pb2
from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet

Json = dict[str, Any]

_SCALARS: dict[int, Json] = {
    FieldDescriptor.TYPE_STRING: {"type": "string"},
    FieldDescriptor.TYPE_INT32: {"type": "integer", "format": "int32"},
    FieldDescriptor.TYPE_BOOL: {"type": "boolean"},
}
_WELL_KNOWN: dict[str, Json] = {
    "google.protobuf.Timestamp": {"type": "string", "format": "date-time"},
    "google.protobuf.Duration": {"type": "string", "pattern": r"^[0-9]+(\.[0-9]{1,9})?s$"},
}


def read_comments(files: FileDescriptorSet) -> dict[str, str]:
    """The comment above each element, by full name. An enum's value is `Enum.VALUE`."""
    comments = {}
    for file in files.file:
        for location in file.source_code_info.location:
            # A path alternates the number of a repeated field with an index into it.
            if not location.leading_comments or len(location.path) % 2:
                continue
            element: Any = file
            name = file.package
            for number, index in zip(location.path[::2], location.path[1::2], strict=True):
                element = getattr(element, element.DESCRIPTOR.fields_by_number[number].name)[index]
                name += f".{element.name}"
            paragraphs = location.leading_comments.split("\n\n")
            comments[name] = "\n\n".join(" ".join(text.split()) for text in paragraphs)
    return comments


def is_required(field: FieldDescriptor) -> bool:
    behaviors = field.GetOptions().Extensions[field_behavior_pb2.field_behavior]
    return field_behavior_pb2.REQUIRED in behaviors


def _reachable(messages: Iterable[Descriptor]) -> Iterator[Descriptor]:
    for message in messages:
        yield message
        yield from _reachable(field.message_type for field in message.fields if field.message_type)


class Schemas:
    """Hands out references, and collects the schemas that they point to in `components`."""

    def __init__(self, comments: Mapping[str, str], requests: Iterable[Descriptor]) -> None:
        self.components: dict[str, Json] = {}
        self._comments = comments
        self._sent_by_callers = set(_reachable(requests))

    def message(self, message: Descriptor, without: Collection[str] = ()) -> Json:
        fields = [field for field in message.fields if field.name not in without]
        schema: Json = {
            "type": "object",
            "description": self._comments[message.full_name],
            "properties": {
                field.json_name: self.field(field)
                | {"description": self._comments[field.full_name]}
                for field in fields
            },
        }
        if message in self._sent_by_callers:
            schema["additionalProperties"] = False
            required = [field for field in fields if is_required(field)]
        else:
            required = [field for field in fields if not field.has_presence]
        if required:
            schema["required"] = [field.json_name for field in required]
        # An `optional` field is a oneof of one, and offers no choice.
        if choices := [oneof for oneof in message.oneofs if len(oneof.fields) > 1]:
            (choice,) = choices
            schema["description"] += f"\n\n{self._comments[choice.full_name]}"
            exactly_one = {"oneOf": [{"required": [field.json_name]} for field in choice.fields]}
            # Two nots mean the same to a validator, and generators pass over them. A bare `oneOf`
            # they take for a union of types, and they drop the properties beside it.
            schema["not"] = {"not": exactly_one}
        return self._refer(message, schema)

    def field(self, field: FieldDescriptor) -> Json:
        if field.message_type and field.message_type.GetOptions().map_entry:
            values = self._value(field.message_type.fields_by_name["value"])
            return {"type": "object", "additionalProperties": values}
        value = self._value(field)
        return {"type": "array", "items": value} if field.is_repeated else value

    def _value(self, field: FieldDescriptor) -> Json:
        if field.enum_type:
            return self._enum(field.enum_type)
        if field.message_type:
            return _WELL_KNOWN.get(field.message_type.full_name) or self.message(field.message_type)
        return _SCALARS[field.type]

    def _enum(self, enum: EnumDescriptor) -> Json:
        names = [value.name for value in enum.values]
        meanings = (f"- `{name}`: {self._comments[f'{enum.full_name}.{name}']}" for name in names)
        description = "\n".join([self._comments[enum.full_name], "", *meanings])
        return self._refer(enum, {"type": "string", "description": description, "enum": names})

    def _refer(self, element: Descriptor | EnumDescriptor, schema: Json) -> Json:
        name = element.full_name.removeprefix(f"{element.file.package}.")
        self.components[name] = schema
        return {"$ref": f"#/components/schemas/{name}"}
