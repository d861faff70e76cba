"""Gridlock's strong bot.

It appraises every move, and looks further into the best few: the rivals' likely replies, weighed
by the cards that they may hold, and its own best answer to each.
"""

from collections.abc import Iterator, Sequence
from heapq import nlargest
from random import Random
from typing import Final

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, Move
from cardhall_server.bots.gridlock import greedy
from cardhall_server.bots.gridlock.appraisal import Odds, appraise
from cardhall_server.bots.gridlock.openings import NO_RANK, Play
from cardhall_server.bots.gridlock.position import Position, choices
from cardhall_server.bots.ranking import best
from cardhall_server.games.gridlock.moves import DRAW

_SHORTLIST: Final = 6
_UNLIKELY: Final = 0.08
"""Replies are no longer told apart once all the rest are together less likely than this."""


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
            moves[now.after_our(play)._replace(deck_size=now.deck_size)] = move
        else:
            moves[now.after_our(play, cells)] = move

    shortlist = nlargest(_SHORTLIST, moves, lambda after: (appraise(after, odds), chance.random()))
    return moves[best(shortlist, lambda after: (_look_ahead(after, odds),), chance)]


def _look_ahead(position: Position, odds: Odds) -> float:
    if position.turns_left <= position.rivals:
        return appraise(position, odds)
    return sum(chance * _best_answer(after, odds) for chance, after in _replies(position, odds))


def _replies(position: Position, odds: Odds) -> Iterator[tuple[float, Position]]:
    """What may face us next turn, and how likely it is, if the rivals take what they can."""
    playable, lacking = dict(odds.playable), 1.0
    openings = position.openings().items()
    for play, cells in sorted(openings, key=lambda opening: -position.their_gain(opening[1])):
        if lacking < _UNLIKELY or not position.their_gain(cells):
            break
        if chance := lacking * playable.pop(play.rank, 0):
            lacking -= chance
            yield chance, position.after_their(play, cells)
    if lacking:
        yield lacking, position.after_their(Play())


def _best_answer(position: Position, odds: Odds) -> float:
    answers = [
        position.after_our(play, cells)
        for play, cells in position.openings().items()
        if play.rank == NO_RANK or play.rank in position.hand
    ]
    return max(appraise(after, odds) for after in (position.after_our(Play()), *answers))
