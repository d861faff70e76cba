"""What a seat can work out about the other hands from the moves that it has seen.

Every card is followed from place to place, which the table can always see. A card is the set of
suits that it may still be: a miss rules one out at both ends, and a give settles it.
"""

from collections import deque
from collections.abc import Sequence
from itertools import dropwhile

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game
from cardhall.v1.shift_pb2 import END_LEFT, End, Suit
from cardhall_engine.games.shift.hands import opposite, suits_in_play, two_of_each

Card = frozenset[Suit.ValueType]
Row = deque[Card]


def deduce_hands(game: Game, events: Sequence[Event]) -> dict[int, Row]:
    """Each seat's hand as far as the viewer can know it. Call it between turns."""
    view, short_shift = game.shift, game.shift.options.short_shift
    unknown = Card(suits_in_play(short_shift))
    rows = {hand.seat: Row([unknown] * len(two_of_each(short_shift))) for hand in view.hands}
    in_transit = unknown
    for event in dropwhile(_is_within_swipe, events):
        report, sent = event.shift, event.shift.move
        match sent.WhichOneof("action"):
            case "rotate":
                leftward = sent.rotate.from_end == END_LEFT
                rows[event.seat].rotate(-sent.rotate.count if leftward else sent.rotate.count)
            case "swipe" if not report.hit:
                for end in 0, -1:
                    rows[report.target][end] -= {sent.swipe.suit}
            case "give":
                _take(rows[event.seat], sent.give.end)
            case "place":
                row = rows[event.seat]
                card = Card([report.suit]) if report.suit else in_transit
                (row.appendleft if sent.place.end == END_LEFT else row.append)(card)
                if event.seat == report.asker:
                    in_transit = _take(row, opposite(sent.place.end))
    for hand in view.hands:
        if hand.suits:
            rows[hand.seat] = Row(Card([suit]) for suit in hand.suits)
    return rows


def hit_chances(game: Game, events: Sequence[Event]) -> dict[tuple[int, int], float]:
    """For each seat and suit, the chance that a swipe would hit."""
    rows, short_shift = deduce_hands(game, events), game.shift.options.short_shift
    # The fewer cards of a suit are accounted for, the likelier an unsettled card is to be one.
    # A position may hold any number of a suit, so none is ever ruled out by counting.
    settled = [suit for row in rows.values() for card in row if len(card) == 1 for suit in card]
    weight = {s: max(2 * len(rows) - settled.count(s), 0.1) for s in suits_in_play(short_shift)}

    def is_not(card: Card, suit: Suit.ValueType) -> float:
        return 1 - weight[suit] / sum(weight[other] for other in card) if suit in card else 1

    return {
        (seat, suit): 1 - is_not(row[0], suit) * is_not(row[-1], suit)
        for seat, row in rows.items()
        for suit in weight
    }


def _is_within_swipe(event: Event) -> bool:
    """The oldest events may be the tail of a swipe whose start is forgotten."""
    return event.shift.move.WhichOneof("action") not in ("rotate", "swipe")


def _take(row: Row, end: End.ValueType) -> Card:
    return row.popleft() if end == END_LEFT else row.pop()
