"""A game from another package, drawn and spoken of from the server's description alone."""

from cardhall import CustomGame
from cardhall.v1.service_pb2 import GameKindInfo

from ..renderer import Renderer
from ..text import printable
from . import drawing
from .moves import Moves


def plain_renderer(kind: GameKindInfo) -> Renderer:
    custom = CustomGame(kind)
    moves = Moves(custom)
    return Renderer(
        title=printable(kind.title),
        rules="\n".join(map(printable, kind.rules.splitlines())),
        examples=(("qs 10h", "make the move that uses these cards; Tab completes any move"),),
        facts=lambda game: drawing.facts(custom.unpack(game)),
        draw=lambda game, latest: drawing.draw(game, custom.unpack(game)),
        narrate=lambda game, event: drawing.narrate(game, custom.unpack(event)),
        question=moves.question,
        read=moves.read,
        spell=moves.spell,
        summarise=moves.summarise,
        bots=kind.bots,
    )
