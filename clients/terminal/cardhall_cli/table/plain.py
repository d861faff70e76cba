"""Any game that has no renderer of its own, shown as its messages stand."""

from collections.abc import Iterator

from google.protobuf import json_format, text_format
from google.protobuf.message import Message
from rich.console import Group
from rich.text import Text

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, Move

from .pieces import nameplate
from .renderer import NotUnderstood, Renderer
from .text import printable


def plain_renderer(name: str) -> Renderer:
    """`name` is the game's field in a view, a move and an event."""

    def draw(game: Game, latest: Event | None) -> Group:
        view = text_format.MessageToString(getattr(game, name), use_short_repeated_primitives=True)
        seats = (nameplate(game, seat.seat) for seat in game.seats)
        return Group(*seats, "", *(Text(printable(line)) for line in view.splitlines()))

    def spell(move: Move) -> str:
        return _spell(getattr(move, name))

    def read(line: str, game: Game) -> Move:
        for move in game.legal_moves:
            if spell(move).lower().split() == line.lower().split():
                return move
        raise NotUnderstood("That is not a move that you may make now. Type `moves` for a list.")

    return Renderer(
        title=name.replace("_", " ").title(),
        rules="This terminal does not have the rules of this game.",
        examples=(),
        facts=lambda game: [],
        draw=draw,
        narrate=lambda game, event: Text(f"moved: {_spell(getattr(event, name).move)}"),
        question=lambda game: Text(f"Your move. Try `{spell(game.legal_moves[0])}`, or `moves`."),
        read=read,
        spell=spell,
    )


def _spell(move: Message) -> str:
    """Such as `swap first a1 second b2`."""
    fields = json_format.MessageToDict(move, preserving_proto_field_name=True)
    return printable(" ".join(_words(fields)))


def _words(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [part for pair in value.items() for part in pair]
    if isinstance(value, list):
        for part in value:
            yield from _words(part)
    else:
        yield str(value)
