"""What a position is worth to a seat that has just moved, without searching further."""

from collections import Counter
from math import comb
from typing import Final, NamedTuple, Self

from cardhall.v1.game_pb2 import Game
from cardhall_engine.games.gridlock.bots.openings import NO_RANK
from cardhall_engine.games.gridlock.bots.position import Position, ranks_of
from cardhall_engine.games.gridlock.cards import CARD_NAMES
from cardhall_engine.games.gridlock.grid import CELLS
from cardhall_engine.games.gridlock.start import HAND_SIZE
from cardhall_engine.games.ranking import rivals_of

# Each weight is in cells of final lead. They are a least-squares fit to two-seat games against
# the greedy bot.
_THEIR_REPLY: Final = -0.78
_OUR_BEST: Final = 0.44
_OUR_SECOND_BEST: Final = 0.20
_OUR_NEW_CARD: Final = 0.78
# These count in full while the deck has `_LONG_GAME` cards for each seat, and fade as it runs out.
_THEIR_PROSPECTS: Final = -1.75
_OUR_PROSPECTS: Final = 0.96
_RANK_HELD: Final = 0.026
_LEAD_NOW: Final = -0.16
_FREE_CELL: Final = 0.21
_TIME: Final = 2.9
_LONG_GAME: Final = 4

_MIDDLE_RANK: Final = 7


class Odds(NamedTuple):
    """Where the cards that a seat has not seen may be."""

    unseen: Counter[int]
    """How many there are of each rank. A position may leave cards out; a seat cannot tell which."""
    drawn: dict[int, float]
    """The chance that the next card drawn has a rank."""
    playable: dict[int, float]
    """The chance that some rival holds a rank. A swap has `NO_RANK`, and is open to anyone."""

    @classmethod
    def seen_in(cls, game: Game) -> Self:
        view = game.gridlock
        seen = {*view.board, *view.discards, *view.hands[game.viewer_seat - 1].cards}
        unseen = Counter(ranks_of(game, [card for card in CARD_NAMES if card not in seen]))
        total, held = unseen.total(), sum(view.hands[rival - 1].size for rival in rivals_of(game))
        playable = {
            rank: 1 - comb(total - count, held) / comb(total, held)
            for rank, count in unseen.items()
        }
        drawn = {rank: count / total for rank, count in unseen.items()}
        return cls(unseen, drawn, {NO_RANK: 1.0, **playable})


def appraise(position: Position, odds: Odds) -> float:
    """The lead to expect at the end of the game."""
    lead = position.lead
    if not position.turns_left:
        return lead

    ours, theirs = _best_gain_by_rank(position)
    reply = _expected_reply(theirs, odds)
    if position.turns_left <= position.rivals:
        return lead - reply

    hand = position.hand
    *_, second, first = sorted([0.0, 0.0, *(ours.get(rank, 0.0) for rank in set(hand))])
    new_card = our_prospects = their_prospects = 0.0
    for rank, gain in ours.items():
        if chance := odds.drawn.get(rank):
            our_prospects += chance * gain
            their_prospects += chance * theirs[rank]
            if gain > first:
                new_card += chance * (gain - first)

    next_round = (
        _THEIR_REPLY * reply
        + _OUR_BEST * first
        + _OUR_SECOND_BEST * second
        + _OUR_NEW_CARD * new_card * (len(hand) < HAND_SIZE)
    )
    later_rounds = (
        _THEIR_PROSPECTS * their_prospects
        + _OUR_PROSPECTS * our_prospects
        + _RANK_HELD * (sum(hand) - _MIDDLE_RANK * len(hand))
        + _LEAD_NOW * lead
        + _FREE_CELL * (len(CELLS) - position.claimed.bit_count())
        + _TIME
    )
    rounds = position.deck_size / (position.rivals + 1)
    return lead + next_round + later_rounds * min(rounds / _LONG_GAME, 1)


def _best_gain_by_rank(position: Position) -> tuple[dict[int, float], dict[int, float]]:
    """The most that each rank could gain us, and them. Both have the same keys."""
    ours: dict[int, float] = {}
    theirs: dict[int, float] = {}
    for (rank, _, _), cells in position.openings().items():
        our_gain, their_gain = position.our_gain(cells), position.their_gain(cells)
        if our_gain > ours.get(rank, -1):
            ours[rank] = our_gain
        if their_gain > theirs.get(rank, -1):
            theirs[rank] = their_gain
    return ours, theirs


def _expected_reply(gains: dict[int, float], odds: Odds) -> float:
    """What the rivals gain on average, if they make the best play that they have a card for."""
    expected, lacking = 0.0, 1.0
    for rank in sorted(gains, key=gains.__getitem__, reverse=True):
        chance = lacking * odds.playable.get(rank, 0)
        expected += chance * gains[rank]
        lacking -= chance
    return expected
