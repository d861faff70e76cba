"""Players that the server runs.

A bot is a function of one seat's view and events, and keeps nothing between moves. So it cannot
see a hidden card, and any worker can make its next move.
"""

from collections.abc import Callable, Sequence
from random import Random
from typing import Final

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import (
    BOT_GREEDY,
    BOT_RANDOM,
    BOT_STRONG,
    GAME_KIND_GRIDLOCK,
    GAME_KIND_SHIFT,
    Bot,
    Game,
    GameKind,
    Move,
)
from cardhall_engine.games.gridlock.bots import greedy as gridlock_greedy
from cardhall_engine.games.gridlock.bots import strong as gridlock_strong
from cardhall_engine.games.shift.bots import distance
from cardhall_engine.games.shift.bots import greedy as shift_greedy
from cardhall_engine.games.shift.bots import strong as shift_strong

__all__ = ["choose", "preparations", "recall"]

_RECALL: Final = {GAME_KIND_SHIFT: 64, GAME_KIND_GRIDLOCK: 16}

_STRATEGIES: Final = {
    (GAME_KIND_SHIFT, BOT_GREEDY): shift_greedy.choose,
    (GAME_KIND_SHIFT, BOT_STRONG): shift_strong.choose,
    (GAME_KIND_GRIDLOCK, BOT_GREEDY): gridlock_greedy.choose,
    (GAME_KIND_GRIDLOCK, BOT_STRONG): gridlock_strong.choose,
}


def recall(kind: GameKind.ValueType) -> int:
    """How many of a game's newest events a bot uses."""
    return _RECALL[kind]


def preparations() -> list[Callable[[], object]]:
    """Work that a first move would otherwise have to do, in small pieces for an idle moment."""
    return distance.preparations()


def choose(bot: Bot.ValueType, game: Game, events: Sequence[Event], chance: Random) -> Move:
    """A legal move for the seat whose view `game` is.

    `game` must include its legal moves. `events` is the same seat's view of the newest events,
    oldest first and ending at `game.version`. Fewer than `recall` will do.
    """
    if not game.legal_moves:
        raise ValueError(f"the view of seat {game.viewer_seat} holds no legal move to choose")
    if bot == BOT_RANDOM:
        return chance.choice(game.legal_moves)
    return _STRATEGIES[game.kind, bot](game, events, chance)
