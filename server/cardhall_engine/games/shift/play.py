"""What a seat may do in Shift, and what comes of it."""

from functools import lru_cache
from random import Random
from typing import Final

from cardhall.v1.game_pb2 import Move
from cardhall.v1.shift_pb2 import (
    END_LEFT,
    SHIFT_PHASE_ARRANGE,
    SHIFT_PHASE_ASKER_PLACE,
    SHIFT_PHASE_GIVE,
    SHIFT_PHASE_TARGET_PLACE,
    SHIFT_PHASE_TURN,
    End,
    ShiftEvent,
    ShiftMove,
    Suit,
)
from cardhall_engine.errors import IllegalMove
from cardhall_engine.games.seats import with_hand, without
from cardhall_engine.games.shift import hands, moves
from cardhall_engine.games.shift.state import State
from cardhall_engine.games.shift.turns import end_turn

_PLACES: Final = [moves.place(end) for end in hands.ENDS]
_MUST_PLACE: Final = (("place",), "MUST_PLACE", "place the card you were handed, left or right")
_EXPECTED: Final = {
    SHIFT_PHASE_ARRANGE: (
        ("arrange",),
        "MUST_ARRANGE",
        "arrange your hand first; an arrangement with no suits keeps the dealt order",
    ),
    SHIFT_PHASE_TURN: (("rotate", "swipe"), "MUST_ROTATE_OR_SWIPE", "rotate or swipe on your turn"),
    SHIFT_PHASE_GIVE: (("give",), "MUST_GIVE", "give the card that you were asked for first"),
    SHIFT_PHASE_ASKER_PLACE: _MUST_PLACE,
    SHIFT_PHASE_TARGET_PLACE: _MUST_PLACE,
}
"""For each phase: the actions that it accepts, and the rule and advice that refuse other
actions."""


def play(state: State, seat: int, move: ShiftMove, report: ShiftEvent) -> State:
    action = move.WhichOneof("action")
    allowed, rule, advice = _EXPECTED[state.phase]
    if action not in allowed:
        raise IllegalMove(rule, advice)
    report.move.CopyFrom(move)
    if state.target:
        report.asker, report.target = state.turn_seat, state.target
    match action:
        case "arrange":
            state = _arrange(state, seat, bytes(move.arrange.suits))
        case "rotate":
            rotate = move.rotate
            state = _rotate(state, seat, rotate.from_end, rotate.count)
        case "swipe":
            swipe = move.swipe
            state = _swipe(state, seat, swipe.target, swipe.suit, report)
        case "give":
            state = _give(state, seat, move.give.end, report)
        case "place":
            state = _place(state, seat, move.place.end, report)
    return state


def legal_moves(state: State, seat: int) -> list[Move]:
    if state.phase == SHIFT_PHASE_ARRANGE:
        return [moves.KEEP_ORDER]
    if state.phase == SHIFT_PHASE_TURN:
        return _turns(state.playing, seat, state.short_shift)
    if state.phase == SHIFT_PHASE_GIVE:
        return [moves.give(end) for end in hands.ends_with(state.hands[seat - 1], state.asked)]
    return _PLACES


@lru_cache(maxsize=256)
def _turns(playing: bytes, seat: int, short_shift: bool) -> list[Move]:
    targets, suits = without(playing, seat), hands.suits_in_play(short_shift)
    return [
        *(moves.rotate(end, count) for end in hands.ENDS for count in moves.ROTATE_COUNTS),
        *(moves.swipe(target, suit) for target in targets for suit in suits),
    ]


def forced_move(state: State, seat: int, chance: Random) -> ShiftMove:
    if state.phase == SHIFT_PHASE_ARRANGE:
        return moves.KEEP_ORDER.shift
    if state.phase == SHIFT_PHASE_TURN:
        return moves.rotate(END_LEFT, 1).shift
    if state.phase == SHIFT_PHASE_GIVE:
        # If the server favoured one end, a give from the other end would reveal that the favoured
        # end lacks the suit.
        return chance.choice(legal_moves(state, seat)).shift
    return moves.place(END_LEFT).shift


def _arrange(state: State, seat: int, order: bytes) -> State:
    dealt = state.hands[seat - 1]
    if order and sorted(order) != sorted(dealt):
        suits = ", ".join(map(hands.suit_name, hands.suits_in_play(state.short_shift)))
        raise IllegalMove("NOT_THE_DEALT_CARDS", f"arrange the cards you hold: two each of {suits}")
    if not hands.is_scattered(order):
        raise IllegalMove("NEIGHBOURS_MATCH", "order your cards so that no neighbours share a suit")
    state = state._replace(
        hands=with_hand(state.hands, seat, order or dealt), arranging=without(state.arranging, seat)
    )
    return state if state.arranging else state._replace(phase=SHIFT_PHASE_TURN, turn=1)


def _rotate(state: State, seat: int, from_end: End.ValueType, count: int) -> State:
    hand = hands.rotated(state.hands[seat - 1], from_end, count)
    return end_turn(state.with_hand(seat, hand))


def _swipe(state: State, seat: int, target: int, suit: Suit.ValueType, report: ShiftEvent) -> State:
    if target == seat:
        raise IllegalMove("TARGET_IS_SELF", f"you are seat {seat}; ask another seat")
    if target > len(state.hands):
        raise IllegalMove(
            "NO_SUCH_SEAT", f"there is no seat {target}; the seats are 1 to {len(state.hands)}"
        )
    if target not in state.playing:
        raise IllegalMove("TARGET_RESIGNED", f"seat {target} has resigned; ask another seat")
    if suit not in hands.suits_in_play(state.short_shift):
        raise IllegalMove("SUIT_NOT_IN_PLAY", "Short-Shift has no diamonds; ask for another suit")
    report.asker, report.target = seat, target
    asked = state.hands[target - 1]
    if suit not in (asked[0], asked[-1]):
        return end_turn(state)
    # The target gives even when only one end matches: skipping that would reveal the other end.
    report.hit = True
    return state._replace(phase=SHIFT_PHASE_GIVE, target=target, asked=suit)


def _give(state: State, seat: int, end: End.ValueType, report: ShiftEvent) -> State:
    hand = state.hands[seat - 1]
    if hands.card_at(hand, end) != state.asked:
        raise IllegalMove(
            "SUIT_NOT_AT_END",
            f"you were asked for {hands.suit_name(state.asked)}; give from the other end",
        )
    report.suit = state.asked
    return state._replace(
        hands=with_hand(state.hands, seat, hands.taken_from(hand, end)),
        phase=SHIFT_PHASE_ASKER_PLACE,
        in_transit=state.asked,
    )


def _place(state: State, seat: int, end: End.ValueType, report: ShiftEvent) -> State:
    """The asker's place pushes the far card out to the target, whose place ends the turn."""
    report.suit = state.in_transit
    hand = hands.placed_at(state.hands[seat - 1], end, state.in_transit)
    if state.phase == SHIFT_PHASE_TARGET_PLACE:
        return end_turn(state.with_hand(seat, hand))
    far_end = hands.opposite(end)
    report.pushed_out = pushed_out = hands.card_at(hand, far_end)
    return state._replace(
        hands=with_hand(state.hands, seat, hands.taken_from(hand, far_end)),
        phase=SHIFT_PHASE_TARGET_PLACE,
        in_transit=pushed_out,
    )
