"""Shift's strong bot: the move that leaves it the fewest turns from winning, on average."""

from collections.abc import Sequence
from functools import cache
from itertools import permutations
from random import Random
from statistics import fmean
from typing import Final

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, Move
from cardhall.v1.shift_pb2 import SHIFT_PHASE_ARRANGE, SHIFT_PHASE_TURN
from cardhall_server.bots.ranking import best
from cardhall_server.bots.shift.distance import pattern, turns_to_win
from cardhall_server.bots.shift.memory import deduce_hands, hit_chances
from cardhall_server.bots.shift.outcomes import after_hit, after_move, own_hand, past_hands
from cardhall_server.games.shift import moves
from cardhall_server.games.shift.hands import (
    ENDS,
    is_scattered,
    placed_at,
    suits_in_play,
    two_of_each,
)

_REPETITION: Final = 0.5
"""The turns that a hand is marked down by for each time that the bot has lately held it."""


def choose(game: Game, events: Sequence[Event], chance: Random) -> Move:
    view = game.shift
    short_shift, distinct_pairs = view.options.short_shift, view.options.distinct_pairs
    if view.phase == SHIFT_PHASE_ARRANGE:
        return _arrange(short_shift, distinct_pairs, chance)
    hand, held, suits = own_hand(game), past_hands(game, events), suits_in_play(short_shift)
    hits = {}
    if view.phase == SHIFT_PHASE_TURN:
        hits = hit_chances(deduce_hands(game, events), short_shift)

    def turns(after: bytes) -> float:
        distance = turns_to_win(after, short_shift, distinct_pairs)
        return distance and distance + _REPETITION * held[after]

    def turns_after(move: Move) -> float:
        if move.shift.HasField("swipe"):
            suit = move.shift.swipe.suit
            hit = hits[move.shift.swipe.target, suit]
            return hit * min(map(turns, after_hit(hand, suit))) + (1 - hit) * turns(hand)
        after = after_move(game, move)
        if move.shift.HasField("give"):
            return fmean(min(turns(placed_at(after, end, suit)) for end in ENDS) for suit in suits)
        return turns(after)

    return best(game.legal_moves, lambda move: (-turns_after(move),), chance)


def _arrange(short_shift: bool, distinct_pairs: bool, chance: Random) -> Move:
    """One of the orders nearest to a win, with the suits shuffled so that nobody can guess it."""
    order = best(
        _scattered_patterns(short_shift),
        lambda hand: (-turns_to_win(hand, short_shift, distinct_pairs),),
        chance,
    )
    suits = bytes(suits_in_play(short_shift))
    return moves.arrange(
        order.translate(bytes.maketrans(suits, bytes(chance.sample(suits, len(suits)))))
    )


@cache
def _scattered_patterns(short_shift: bool) -> list[bytes]:
    orders = map(bytes, set(permutations(two_of_each(short_shift))))
    return sorted({pattern(order) for order in orders if is_scattered(order)})
