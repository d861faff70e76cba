"""Gridlock's strong bot.

It appraises every move, and looks further into the best few: the rivals' likely replies, weighed
by the cards that they may hold, and its own best answer to each.
"""

from collections.abc import Sequence
from heapq import nlargest
from random import Random
from typing import Final

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, Move
from cardhall_engine.games.gridlock.bots import greedy
from cardhall_engine.games.gridlock.bots.appraisal import Odds, appraise
from cardhall_engine.games.gridlock.bots.openings import NO_RANK, Play
from cardhall_engine.games.gridlock.bots.position import Position, choices
from cardhall_engine.games.gridlock.bots.replies import forecast
from cardhall_engine.games.gridlock.moves import DRAW
from cardhall_engine.games.ranking import best

_SHORTLIST: Final = 6


def choose(game: Game, events: Sequence[Event], chance: Random) -> Move:
    now, odds = Position.seen_in(game), Odds.seen_in(game)
    if now.turns_left == 1:
        return greedy.choose(game, events, chance)

    moves: dict[Position, Move] = {}
    for move, play, cells in choices(game, events):
        if move == DRAW:
            moves.update((now.after_our(Play(rank)), move) for rank in now.hand)
        elif move.gridlock.HasField("discard"):
            # The draw has already taken its card from the deck.
            moves[now._replace(deck_size=now.deck_size + 1).after_our(play)] = move
        else:
            moves[now.after_our(play, cells)] = move

    futures = forecast(odds, now.rivals, chance)

    def look_ahead(after: Position) -> tuple[float]:
        return (sum(share * _best_answer(future, odds) for share, future in futures(after)),)

    shortlist = nlargest(_SHORTLIST, moves, lambda after: (appraise(after, odds), chance.random()))
    return moves[best(shortlist, look_ahead, chance)]


def _best_answer(position: Position, odds: Odds) -> float:
    if not position.turns_left:
        return position.lead
    answers = [
        position.after_our(play, cells)
        for play, cells in position.openings().items()
        if play.rank == NO_RANK or play.rank in position.hand
    ]
    return max(appraise(after, odds) for after in (position.after_our(Play()), *answers))
