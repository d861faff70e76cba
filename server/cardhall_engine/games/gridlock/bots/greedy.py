"""Gridlock's greedy bot: the largest lead that this move can give."""

from collections.abc import Sequence
from random import Random

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, Move
from cardhall_engine.games.gridlock.bots.openings import Play
from cardhall_engine.games.gridlock.bots.position import cells_of, choices
from cardhall_engine.games.ranking import best, rivals_of


def choose(game: Game, events: Sequence[Event], chance: Random) -> Move:
    mine = cells_of(game, [game.viewer_seat])
    rivals = [cells_of(game, [rival]) for rival in rivals_of(game)]

    def lead_and_score(choice: tuple[Move, Play, int]) -> tuple[int, int]:
        _, _, cells = choice
        score = (mine | cells).bit_count()
        return score - max((theirs & ~cells).bit_count() for theirs in rivals), score

    move, _, _ = best(choices(game, events), lead_and_score, chance)
    return move
