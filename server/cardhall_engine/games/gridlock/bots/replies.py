"""What the rivals may do before a seat's next turn, if each takes what it can."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random
from typing import Final

from cardhall_engine.games.gridlock.bots.appraisal import Odds
from cardhall_engine.games.gridlock.bots.openings import NO_RANK, Play
from cardhall_engine.games.gridlock.bots.position import Position
from cardhall_engine.games.gridlock.start import HAND_SIZE

Futures = Iterator[tuple[float, Position]]
"""Positions with their chances, which add up to 1."""

_UNLIKELY: Final = 0.08
"""Replies are no longer told apart once all the rest are together less likely than this."""
_DEALS: Final = 8


def forecast(odds: Odds, rivals: int, chance: Random) -> Callable[[Position], Futures]:
    """One rival's replies can be listed. Several have too many, so their hands are sampled.

    Every position is tried against the same sample, so that its luck favours none of them.
    """
    if rivals == 1:
        return partial(_listed, odds)
    unseen = sorted(odds.unseen.elements())
    held = min(rivals * HAND_SIZE, len(unseen))  # In the last round, hands are not refilled.
    return partial(_sampled, [chance.sample(unseen, held) for _ in range(_DEALS)])


def _listed(odds: Odds, position: Position) -> Futures:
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


def _sampled(deals: Sequence[Sequence[int]], start: Position) -> Futures:
    for deal in deals:
        position = start
        for top in range(0, len(deal), HAND_SIZE):
            if position.turns_left:
                position = _largest_claim(position, {NO_RANK, *deal[top : top + HAND_SIZE]})
        yield 1 / len(deals), position


def _largest_claim(position: Position, ranks: set[int]) -> Position:
    play, cells = max(
        (opening for opening in position.openings().items() if opening[0].rank in ranks),
        key=lambda opening: (opening[1].bit_count(), (opening[1] & position.claimed).bit_count()),
        default=(Play(), 0),
    )
    return position.after_their(play, cells)
