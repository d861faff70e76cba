"""Whom to ask for a suit, from what a seat remembers of where the cards went."""

from collections.abc import Sequence

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game
from cardhall.v1.shift_pb2 import Suit
from cardhall_engine.games.shift.hands import suits_in_play
from cardhall_engine.games.shift.tracking import Suits, track_cards


def hit_chances(game: Game, events: Sequence[Event]) -> dict[tuple[int, int], float]:
    """For each seat and suit, the chance that a swipe would hit."""
    (rows, _, cards), short_shift = track_cards(game, events), game.shift.options.short_shift
    # The fewer cards of a suit are accounted for, the likelier an unsettled card is to be one.
    # A position may hold any number of a suit, so none is ever ruled out by counting.
    settled = [suit for card in cards if len(card) == 1 for suit in card]
    weight = {s: max(2 * len(rows) - settled.count(s), 0.1) for s in suits_in_play(short_shift)}

    def is_not(card: Suits, suit: Suit.ValueType) -> float:
        return 1 - weight[suit] / sum(weight[other] for other in card) if suit in card else 1

    return {
        (seat, suit): 1 - is_not(cards[row[0]], suit) * is_not(cards[row[-1]], suit)
        for seat, row in rows.items()
        for suit in weight
    }
