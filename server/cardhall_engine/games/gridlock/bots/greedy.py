"""Gridlock's greedy bot: the largest lead that this move can give."""

from collections.abc import Sequence
from functools import cache, partial
from random import Random

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, Move
from cardhall_engine.games.gridlock.bots.position import US, Position, choices
from cardhall_engine.games.ranking import best


def choose(game: Game, events: Sequence[Event], chance: Random) -> Move:
    standing = cache(partial(Position.seen_in(game).standing, US))
    move, _, _ = best(choices(game, events), lambda choice: standing(choice[2]), chance)
    return move
