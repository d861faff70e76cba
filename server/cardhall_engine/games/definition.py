"""All that the engine knows of one installed card game."""

import re
from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import Any, Final, TypeAlias

from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto, FileDescriptorSet
from google.protobuf.message import Message

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import BOT_GREEDY, BOT_RANDOM, BOT_STRONG, Bot, Game, Move
from cardhall_engine.games.binding import Binding
from cardhall_engine.games.custom import CustomBinding
from cardhall_engine.games.rules import Rules
from cardhall_engine.games.typed import TypedBinding, TypedRules

Strategy: TypeAlias = Callable[[Game, Sequence[Event], Random], Move]
"""A bot, `choose(game, events, chance)`: picks a legal move from one seat's view and events."""

NAME: Final = re.compile(r"[a-z][a-z0-9_]{0,31}")
"""A game's name goes into Redis keys, metrics and command lines."""
_MAX_SEATS: Final = 16
_BOT_METHODS: Final = {BOT_GREEDY: "greedy", BOT_STRONG: "strong"}


class GameDefinition:
    def __init__(self, name: str, kind: type[Rules[Any, Any, Any, Any, Any]]) -> None:
        """Raises `TypeError` or `ValueError` if the class does not define a game."""
        if not (isinstance(kind, type) and issubclass(kind, Rules)):
            raise TypeError(f"{kind!r} is not a subclass of cardhall_engine.Rules")
        own = kind()
        _check(name, own)
        self.name = name
        self.own = own
        """The rules as their author wrote them, on the game's own messages."""
        self.rules: Binding = (
            TypedBinding(name, own)
            if isinstance(own, TypedRules) and name == own.field
            else CustomBinding(name, own)
        )
        """The rules as the table uses them."""
        self.title = own.title or name.replace("_", " ").title()
        paragraphs = (kind.__doc__ or "").split("\n\n")
        self.text = "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)
        """The rules for players, with each paragraph on one line."""
        self.recall = own.recall
        self.strategies: dict[Bot.ValueType, Callable[[Game, Sequence[Event], Random], Any]] = {
            bot: getattr(own, method) for bot, method in _BOT_METHODS.items() if self.writes(method)
        }
        """The game's own bots. Each returns a `Move`, or one of the game's own moves."""

    def writes(self, method: str) -> bool:
        """Whether the game has its own version of an optional method."""
        return getattr(type(self.own), method) is not getattr(Rules, method)

    @property
    def variants(self) -> list[str]:
        """The names of the game's boolean options."""
        fields = self.options().DESCRIPTOR.fields
        return [f.name for f in fields if f.type == f.TYPE_BOOL and not f.is_repeated]

    def options(self, **variants: bool) -> Message:
        options: Message = self.own.options_type(**variants)
        return options

    @property
    def message_types(self) -> tuple[type[Message], ...]:
        """The types of the options, a move, an event and a view."""
        own = self.own
        return own.options_type, own.move_type, own.event_type, own.view_type

    def descriptors(self) -> FileDescriptorSet:
        """The files that define `message_types`, each after the files that it imports."""
        files: dict[str, FileDescriptorProto] = {}

        def add(file: Any) -> None:
            for imported in file.dependencies:
                add(imported)
            files[file.name] = described = FileDescriptorProto.FromString(file.serialized_pb)
            _add_json_names(described.message_type, file.message_types_by_name)

        for kind in self.message_types:
            add(kind.DESCRIPTOR.file)
        return FileDescriptorSet(file=files.values())

    @property
    def bots(self) -> dict[str, Bot.ValueType]:
        """The bots that can play this game, by their short names, weakest first."""
        offered = (BOT_RANDOM, *self.strategies)
        return {Bot.Name(bot).removeprefix("BOT_").lower(): bot for bot in offered}


def _add_json_names(messages: Iterable[DescriptorProto], by_name: Any) -> None:
    """Python's generated code leaves these names out, but other languages' libraries need them."""
    for message in messages:
        loaded = by_name[message.name]
        for field in message.field:
            field.json_name = loaded.fields_by_name[field.name].json_name
        _add_json_names(message.nested_type, loaded.nested_types_by_name)


def _check(name: str, own: Rules[Any, Any, Any, Any, Any]) -> None:
    if not NAME.fullmatch(name):
        raise ValueError("a name takes up to 32 of a-z, 0-9 and _, and begins with a letter")
    counts = getattr(own, "seat_counts", None)
    if not (isinstance(counts, range) and counts and counts.step == 1):
        raise TypeError("seat_counts must be a range, such as range(2, 5) for 2 to 4 seats")
    if not 1 <= counts[0] <= counts[-1] <= _MAX_SEATS:
        raise ValueError(f"a game takes from 1 to {_MAX_SEATS} seats")
    for attribute in "options_type", "move_type", "event_type", "view_type":
        kind = getattr(own, attribute, None)
        if not (isinstance(kind, type) and issubclass(kind, Message)):
            raise TypeError(f"{attribute} must be a protobuf message class")
    event, view = own.event_type(), own.view_type()
    if own.event_type is not own.move_type and not isinstance(
        getattr(event, "move", None), own.move_type
    ):
        raise TypeError("event_type must be move_type, or have a field `move` of that type")
    if not isinstance(getattr(view, "options", own.options_type()), own.options_type):
        raise TypeError("the view's field `options` must be of options_type")
    if not isinstance(getattr(own.options_type(), "position", view), Message):
        raise TypeError("the options' field `position` must be a message")
    if not (isinstance(own.recall, int) and own.recall >= 1):
        raise ValueError("recall must be at least 1")
    if not all(map(callable, own.preparations)):
        raise TypeError("preparations must be functions")
    if not isinstance(own.title, str):
        raise TypeError("title must be text")
