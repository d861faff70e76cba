"""What the suite for every game needs to know of each one, stated apart from the rules' code.

variants            the names of its yes-or-no options
position            a random position
candidates          well-formed moves, legal or not
is_unlisted         whether a move is legal although `legal_moves` leaves it out
cards               every card in a view that hides nothing
disguised           the state with all that a viewer may not know changed at random
disguised_move      likewise for a move
revealed            what a move rightly tells a viewer about hidden cards
"""

from itertools import combinations_with_replacement, pairwise, product

from cardhall.v1.game_pb2 import Move
from cardhall.v1.shift_pb2 import END_LEFT, SHIFT_PHASE_ARRANGE, SHIFT_PHASE_TARGET_PLACE
from tests.engine.notation import CELLS, PACK, ShiftGame


class ShiftExaminer:
    variants = ("short_shift", "perfect_knowledge", "distinct_pairs", "skip_arranging")
    moves_per_turn = 4
    candidates = tuple(
        ShiftGame.read(*text.split())
        for text in [
            "arrange",
            *(f"arrange {' '.join(hand)}" for hand in ["HSCDSCDH", "HSCHSC", "HHSCDSCD", "HSHSHS"]),
            *(f"rotate {count} {end}" for count in (1, 2) for end in ("left", "right")),
            *(f"swipe {seat} {suit}" for seat in range(1, 11) for suit in "HSCD"),
            *(f"{action} {end}" for action in ("give", "place") for end in ("left", "right")),
        ]
    )

    def position(self, options, seats, chance):
        suits = [1, 2, 3] if options["short_shift"] else [1, 2, 3, 4]
        few = chance.sample(suits, 2)  # With few suits, random play often wins.
        return {"hands": [{"suits": chance.choices(few, k=2 * len(suits))} for _ in range(seats)]}

    def is_unlisted(self, state, seat, move):
        order = move.shift.arrange.suits
        return (
            state.phase == SHIFT_PHASE_ARRANGE
            and sorted(order) == sorted(state.hands[seat - 1])
            and all(left != right for left, right in pairwise(order))
        )

    def cards(self, view):
        held = [suit for hand in view.hands for suit in hand.suits]
        return sorted(filter(None, [*held, view.swipe.in_transit]))

    def disguised(self, state, viewer, chance):
        if state.perfect_knowledge:
            return state
        suits = [1, 2, 3] if state.short_shift else [1, 2, 3, 4]

        def another(hand):
            if state.phase == SHIFT_PHASE_ARRANGE:
                return bytes(chance.sample(hand, len(hand)))
            return bytes(chance.choices(suits, k=len(hand)))

        hands = [h if seat == viewer else another(h) for seat, h in enumerate(state.hands, 1)]
        if state.phase == SHIFT_PHASE_TARGET_PLACE and viewer not in (
            state.turn_seat,
            state.target,
        ):
            state = state._replace(in_transit=chance.choice(suits))
        return state._replace(hands=tuple(hands))

    def disguised_move(self, state, seat, move, viewer):
        if move.shift.HasField("arrange") and viewer != seat and not state.perfect_knowledge:
            return ShiftGame.read("arrange", *("SHSCHC" if state.short_shift else "SHSHCDCD"))
        return move

    def revealed(self, state, seat, move, viewer):
        sent, hand = move.shift, state.hands[seat - 1]
        match sent.WhichOneof("action"):
            case "swipe":
                asked = state.hands[sent.swipe.target - 1]
                return sent.swipe.suit in (asked[0], asked[-1])
            case "give":
                return hand[0 if sent.give.end == END_LEFT else -1]
            case "place" if viewer == state.target != seat:
                return hand[-1 if sent.place.end == END_LEFT else 0]
        return None


class GridlockExaminer:
    variants = ("diagonals", "aces_high")
    moves_per_turn = 2
    candidates = tuple(
        Move(gridlock=action)
        for action in [
            *[{"draw": {}}, {"skip": {}}],
            *({"discard": {"card": card}} for card in PACK),
            *({"replace": {"cell": cell, "card": card}} for cell, card in product(CELLS, PACK)),
            *(
                {"swap": {"first": first, "second": second}}
                for first, second in combinations_with_replacement(CELLS, 2)
            ),
        ]
    )

    def position(self, options, seats, chance):
        pack = chance.sample(PACK, 52)
        return {
            "board": [pack.pop() for _ in CELLS],
            "owners": [chance.choice([0, chance.randint(1, seats)]) for _ in CELLS],
            "hands": [{"cards": [pack.pop() for _ in range(4)]} for _ in range(seats)],
            "deck": pack[: chance.randint(0, 6)],
        }

    def is_unlisted(self, state, seat, move):
        return False

    def cards(self, view):
        held = [card for hand in view.hands for card in hand.cards]
        return sorted([*view.board, *held, *view.deck, *view.discards])

    def disguised(self, state, viewer, chance):
        hidden = [state.deck, *(hand for seat, hand in enumerate(state.hands, 1) if seat != viewer)]
        pool = list(b"".join(hidden))
        chance.shuffle(pool)

        def another(cards):
            return bytes(pool.pop() for _ in cards)

        hands = [h if seat == viewer else another(h) for seat, h in enumerate(state.hands, 1)]
        return state._replace(hands=tuple(hands), deck=another(state.deck))

    def disguised_move(self, state, seat, move, viewer):
        return move

    def revealed(self, state, seat, move, viewer):
        sent = move.gridlock
        played = sent.replace.card or sent.discard.card
        sees_top = viewer == seat and sent.WhichOneof("action") in ("draw", "replace")
        return played and PACK.index(played) in state.hands[seat - 1], sees_top and state.deck[:1]


EXAMINERS = {"shift": ShiftExaminer(), "gridlock": GridlockExaminer()}
