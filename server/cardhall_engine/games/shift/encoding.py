"""Shift as numbers."""

from collections.abc import Sequence
from functools import cache
from typing import Final

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, Move
from cardhall.v1.shift_pb2 import SHIFT_PHASE_ARRANGE, SHIFT_PHASE_OVER
from cardhall_engine.games.encoding import one_hot, seats_from_viewer, where_legal
from cardhall_engine.games.shift import moves
from cardhall_engine.games.shift.hands import ENDS, scattered_orders, suits_in_play
from cardhall_engine.games.shift.tracking import Suits, track_cards

_PHASES: Final = range(SHIFT_PHASE_ARRANGE, SHIFT_PHASE_OVER)


def actions(game: Game) -> list[Move | None]:
    options, (_, *others) = game.shift.options, seats_from_viewer(game)
    listed = [
        *(moves.rotate(end, count) for end in ENDS for count in moves.ROTATE_COUNTS),
        *(moves.give(end) for end in ENDS),
        *(moves.place(end) for end in ENDS),
        *(
            moves.swipe(seat, suit)
            for seat in others
            for suit in suits_in_play(options.short_shift)
        ),
    ]
    orders = [] if options.skip_arranging else _arrangements(options.short_shift)
    may_arrange = moves.KEEP_ORDER in game.legal_moves
    return [*where_legal(game, listed), *(orders if may_arrange else [None] * len(orders))]


def observation(game: Game, events: Sequence[Event]) -> list[float]:
    view, seats, tracks = game.shift, seats_from_viewer(game), track_cards(game, events)
    suits = suits_in_play(view.options.short_shift)
    places = [[*tracks.hand(seat), Suits()][: 2 * len(suits)] for seat in seats]
    return [
        *(suit in card for hand in places for card in hand for suit in suits),
        *one_hot(view.phase, _PHASES),
        *one_hot(view.turn_seat, seats),
        *one_hot(view.swipe.target, seats),
        *one_hot(view.swipe.suit, suits),
        *one_hot(view.swipe.in_transit, suits),
        game.turn_number / game.max_turns,
    ]


@cache
def _arrangements(short_shift: bool) -> list[Move]:
    return [moves.arrange(order) for order in scattered_orders(short_shift)]
