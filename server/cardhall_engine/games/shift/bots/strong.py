"""Shift's strong bot: the move that leaves it the fewest turns from winning, on average.

It remembers where cards went, so it knows whom to ask. When the cards lie face up, it also breaks
up a hand that is about to win.
"""

from collections.abc import Sequence
from functools import cache
from random import Random
from statistics import fmean
from typing import Final

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, Move
from cardhall.v1.shift_pb2 import (
    SHIFT_PHASE_ARRANGE,
    SHIFT_PHASE_ASKER_PLACE,
    SHIFT_PHASE_GIVE,
    SHIFT_PHASE_TURN,
    End,
    ShiftOptions,
    Suit,
)
from cardhall_engine.games.ranking import best, rivals_of
from cardhall_engine.games.shift import moves
from cardhall_engine.games.shift.bots.distance import pattern, turns_to_win
from cardhall_engine.games.shift.bots.memory import hit_chances
from cardhall_engine.games.shift.bots.outcomes import after_move, hand_of, past_hands, pushed_in
from cardhall_engine.games.shift.hands import (
    ENDS,
    card_at,
    ends_with,
    opposite,
    placed_at,
    scattered_orders,
    suits_in_play,
    taken_from,
    two_of_each,
)

_REPETITION: Final = 0.5
"""The penalty, in turns, for each time that the bot has lately held a hand."""
_THREAT: Final = 20
"""The penalty, in turns, for leaving a rival sure to win. No hand is this far from a win."""


def choose(game: Game, events: Sequence[Event], chance: Random) -> Move:
    if game.shift.phase == SHIFT_PHASE_ARRANGE:
        return _arrange(game.shift.options, chance)
    outlook = _Outlook(game, events)
    return best(game.legal_moves, lambda move: (-outlook.cost_of(move),), chance)


class _Outlook:
    """What each of a seat's moves would cost it: the turns still to go, and any penalties."""

    def __init__(self, game: Game, events: Sequence[Event]) -> None:
        self._game = game
        self._options = game.shift.options
        self._hand = hand_of(game, game.viewer_seat)
        self._held = past_hands(game, events)
        self._hits = hit_chances(game, events) if game.shift.phase == SHIFT_PHASE_TURN else {}
        self._hand_size = len(two_of_each(self._options.short_shift))
        self._threats = {seat for seat in rivals_of(game) if self._is_threat(hand_of(game, seat))}

    def cost_of(self, move: Move) -> float:
        view, sent = self._game.shift, move.shift
        if sent.HasField("swipe"):
            return self._of_swipe(sent.swipe.target, sent.swipe.suit)
        if view.phase == SHIFT_PHASE_ASKER_PLACE:
            target = view.swipe.target
            return self._of_hit(
                sent.place.end, view.swipe.suit, target, [hand_of(self._game, target)]
            )
        after = after_move(self._game, move)
        if view.phase == SHIFT_PHASE_GIVE:
            return fmean(
                min(self._of_hand(placed_at(after, end, suit)) for end in ENDS)
                for suit in suits_in_play(self._options.short_shift)
            )
        return self._of_hand(after, len(self._threats))

    def _of_swipe(self, target: int, suit: Suit.ValueType) -> float:
        theirs, hit = hand_of(self._game, target), self._hits[target, suit]
        given = [taken_from(theirs, end) for end in ends_with(theirs, suit)] if theirs else []
        on_hit = min(self._of_hit(end, suit, target, given) for end in ENDS)
        return hit * on_hit + (1 - hit) * self._of_hand(self._hand, len(self._threats))

    def _of_hit(
        self, end: End.ValueType, suit: Suit.ValueType, target: int, given: list[bytes]
    ) -> float:
        """`given` holds each hand that the target may be left with by its give."""
        pushed_out = card_at(self._hand, opposite(end))
        refilled = (placed_at(hand, side, pushed_out) for hand in given for side in ENDS)
        threats = len(self._threats - {target}) + any(map(self._is_threat, refilled))
        return self._of_hand(pushed_in(self._hand, end, suit), threats)

    def _of_hand(self, hand: bytes, threats: int = 0) -> float:
        turns = turns_to_win(hand, self._options)
        return turns + _REPETITION * self._held[hand] + _THREAT * threats if turns else 0

    def _is_threat(self, hand: bytes) -> bool:
        """Whether the whole hand shows, and a rotate would win with it."""
        return len(hand) == self._hand_size and turns_to_win(hand, self._options) <= 1


def _arrange(options: ShiftOptions, chance: Random) -> Move:
    """One of the orders nearest to a win, with the suits shuffled so that nobody can guess it."""
    orders = _scattered_patterns(options.short_shift)
    order = best(orders, lambda hand: (-turns_to_win(hand, options),), chance)
    suits = bytes(suits_in_play(options.short_shift))
    shuffled = bytes(chance.sample(suits, len(suits)))
    return moves.arrange(order.translate(bytes.maketrans(suits, shuffled)))


@cache
def _scattered_patterns(short_shift: bool) -> list[bytes]:
    return sorted(set(map(pattern, scattered_orders(short_shift))))
