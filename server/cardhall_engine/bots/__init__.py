"""Players that the server runs.

A bot is a function of one seat's view and events, and keeps nothing between moves. So it cannot
see a hidden card, and any worker can make its next move.
"""

from collections.abc import Callable, Sequence
from random import Random
from typing import Final

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import BOT_RANDOM, Bot, Game, GameKind, Move
from cardhall_engine.games import GAMES

__all__ = ["choose", "preparations", "recall"]

_BY_KIND: Final = {definition.rules.kind: definition for definition in GAMES.values()}


def recall(kind: GameKind.ValueType) -> int:
    """How many of a game's newest events a bot uses."""
    return _BY_KIND[kind].recall


def preparations() -> list[Callable[[], object]]:
    """Work that a first move would otherwise have to do, in small pieces for an idle moment."""
    return [piece for definition in GAMES.values() for piece in definition.preparations]


def choose(bot: Bot.ValueType, game: Game, events: Sequence[Event], chance: Random) -> Move:
    """A legal move for the seat whose view `game` is.

    `game` must include its legal moves. `events` is the same seat's view of the newest events,
    oldest first and ending at `game.version`. Fewer than `recall` will do.
    """
    if not game.legal_moves:
        raise ValueError(f"the view of seat {game.viewer_seat} holds no legal move to choose")
    if bot == BOT_RANDOM:
        return chance.choice(game.legal_moves)
    return _BY_KIND[game.kind].strategies[bot](game, events, chance)
