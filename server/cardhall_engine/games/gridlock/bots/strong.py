"""Gridlock's strong bot.

It appraises every move, and looks further into the best few: the rivals' likely replies, given
the cards that they may hold, and its own best answer to each.
"""

from collections.abc import Sequence
from functools import cache
from heapq import nlargest
from random import Random
from typing import Final

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, Move
from cardhall_engine.games.gridlock.bots.appraisal import appraise
from cardhall_engine.games.gridlock.bots.odds import Odds
from cardhall_engine.games.gridlock.bots.openings import Play
from cardhall_engine.games.gridlock.bots.position import US, Position, choices
from cardhall_engine.games.gridlock.bots.replies import Deal, listed_replies
from cardhall_engine.games.gridlock.moves import DRAW
from cardhall_engine.games.ranking import best

_SHORTLIST: Final = 14
"""How many moves the bot looks into when it has one rival."""
_HEATS: Final = ((10, 5), (5, 10), (3, 14))
"""The rounds of the search against several rivals. Each round gives how many moves stay in, and
against how many more deals each of those moves is tried."""
_APPRAISAL_WORTH: Final = 6
"""The number of deals that a move's appraisal counts for."""
_ANSWERS: Final = 2
"""How many of the largest claims are tried as our answer, when there are several rivals."""


def choose(game: Game, events: Sequence[Event], chance: Random) -> Move:
    now, odds = Position.seen_in(game), Odds.seen_in(game)
    moves: dict[Position, Move] = {}
    for move, play, cells in choices(game, events):
        if move == DRAW:
            moves.update((now.after(Play(rank)), move) for rank in now.hand)
        elif move.gridlock.HasField("discard"):
            # The draw has already taken its card from the deck.
            moves[now._replace(deck_size=now.deck_size + 1).after(play)] = move
        else:
            moves[now.after(play, cells)] = move

    shuffled = chance.sample(list(moves), len(moves))  # Ties go by chance, so that play varies.
    worth = {after: appraise(after, odds) for after in shuffled}
    if now.turns_left == 1:
        return moves[max(worth, key=worth.__getitem__)]
    look_ahead = _against_one if now.rivals == 1 else _against_several
    return moves[look_ahead(worth, odds, chance)]


def _against_one(worth: dict[Position, float], odds: Odds, chance: Random) -> Position:
    def after_replies(after: Position) -> tuple[float]:
        futures = listed_replies(after, odds)
        return (sum(share * _best_answer(future, odds) for share, future in futures),)

    return best(nlargest(_SHORTLIST, worth, worth.__getitem__), after_replies, chance)


def _against_several(worth: dict[Position, float], odds: Odds, chance: Random) -> Position:
    """Picks by successive halving. Every move meets the same deals, so that luck favours no
    move."""
    totals = {after: _APPRAISAL_WORTH * value for after, value in worth.items()}
    rivals = next(iter(worth)).rivals
    answer = cache(lambda future: _best_answer(future, odds, _ANSWERS))
    for kept, count in _HEATS:
        deals = [Deal.sampled(odds, rivals, chance) for _ in range(count)]
        totals = {
            after: totals[after] + sum(answer(deal.replies(after)) for deal in deals)
            for after in nlargest(kept, totals, totals.__getitem__)
        }
    return max(totals, key=totals.__getitem__)


def _best_answer(position: Position, odds: Odds, most: int | None = None) -> float:
    """Returns the worth of our best next turn. With `most`, it considers only that many turns:
    those that give the largest lead at once."""
    if not position.turns_left:
        return appraise(position, odds)
    answers = [*position.openings(position.hand).items(), (Play(), 0)]
    if most:
        answers = nlargest(most, answers, lambda answer: position.lead_and_score(US, answer[1]))
    return max(appraise(position.after(*answer), odds) for answer in answers)
