"""A view as a table of its fields, and an event as a sentence."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message
from rich.console import Group
from rich.table import Table
from rich.text import Text

from cardhall import Game

from ..pieces import BACK, PAPER, card, nameplate, player
from ..text import printable
from .fields import holds_cards, holds_seats, items, label, scalar

_STANDARD_CARD = re.compile(r"(10|[2-9AJQK])[HSCD]")


def facts(view: Any) -> list[str]:
    """The options that are set."""
    options = view.options.ListFields() if hasattr(view, "options") else ()
    return [_phrase(Game(), field, value).plain for field, value in options]


def draw(game: Game, view: Message) -> Group:
    """Draws the seats, and then a line for each other field that has something to show."""
    shown = {field: value for field, value in _filled(view) if field.name != "options"}
    seats = Table.grid(padding=(0, 2))
    per_seat = next((field for field in shown if _lists_the_seats(game, field, shown[field])), None)
    for seat, entry in enumerate(shown.pop(per_seat, [Empty()] * len(game.seats)), 1):
        about = (_phrase(game, f, value) for f, value in _filled(entry) if f.name != "seat")
        seats.add_row(nameplate(game, seat), Text(", ").join(about))
    rest = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    for field, value in shown.items():
        rest.add_row(Text(label(field).capitalize(), "dim"), _value(game, field, value))
    return Group(seats, "", rest)


def narrate(game: Game, event: Message) -> Text:
    """Such as `moved: play Q♠, points 13`."""
    parts = (
        _value(game, field, value) if field.name == "move" else _phrase(game, field, value)
        for field, value in event.ListFields()
    )
    told = Text(", ").join(filter(None, parts))
    return Text.assemble("moved: ", told) if told else Text("moved")


def drawn_card(name: str) -> Text:
    if _STANDARD_CARD.fullmatch(name):
        return card(name)
    if name == "?":
        return Text.assemble(("░░", BACK))
    return Text.assemble((printable(name), f"black on {PAPER}")) if name else Text("--")


def _filled(message: Message) -> Iterator[tuple[Any, Any]]:
    """The fields that are set. A plain number is shown even when it is zero, as a score must be."""
    given = dict(message.ListFields())
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        is_count = type(value) is int and not (field.enum_type or holds_seats(field))
        if field in given or (is_count and not field.has_presence):
            yield field, value


def _lists_the_seats(game: Game, field: Any, value: Any) -> bool:
    """Whether the field has one entry for each seat, in order. Only the view's first such list is
    drawn beside the seats."""
    return [getattr(entry, "seat", 0) for entry in items(value)] == [s.seat for s in game.seats]


def _phrase(game: Game, field: Any, value: Any) -> Text:
    """A field's name and value. The name is left out where the value speaks for itself."""
    if value is True:
        return Text(label(field))
    shown = _value(game, field, value)
    if field.name in ("seat", "card", "cards"):
        return shown
    name = label(field).removesuffix(" seat") if holds_seats(field) else label(field)
    return Text.assemble(name, " ", shown) if shown else Text(name)


def _value(game: Game, field: Any, value: Any) -> Text:
    def one(item: Any, kind: Any = field) -> Text:
        if isinstance(item, Message):
            return Text(" ").join(_phrase(game, *each) for each in item.ListFields())
        if holds_cards(field):
            return drawn_card(item)
        if holds_seats(field) and 1 <= item <= len(game.seats):
            return player(game, item, "you")
        return Text(scalar(kind, item))

    if isinstance(value, Mapping):
        keys, values = field.message_type.fields
        pairs = (Text.assemble(scalar(keys, k), ": ", one(value[k], values)) for k in sorted(value))
        return Text(", ").join(pairs)
    return Text(" " if holds_cards(field) else ", ").join(map(one, items(value)))
