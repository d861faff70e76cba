"""Whose move is next in Shift, and how the game ends."""

from cardhall.v1.game_pb2 import (
    REASON_COMPLETED,
    REASON_LAST_SEAT_LEFT,
    REASON_TURN_LIMIT,
    Outcome,
    Reason,
)
from cardhall.v1.shift_pb2 import (
    SHIFT_PHASE_ARRANGE,
    SHIFT_PHASE_GIVE,
    SHIFT_PHASE_OVER,
    SHIFT_PHASE_TARGET_PLACE,
    SUIT_UNSPECIFIED,
)
from cardhall_engine.games.seats import outcome_for, seat_after, without
from cardhall_engine.games.shift.hands import is_paired
from cardhall_engine.games.shift.state import State


def to_act(state: State) -> tuple[int, ...]:
    if state.ending:
        return ()
    if state.phase == SHIFT_PHASE_ARRANGE:
        return tuple(state.arranging)
    if state.phase in (SHIFT_PHASE_GIVE, SHIFT_PHASE_TARGET_PLACE):
        return (state.target,)
    return (state.turn_seat,)


def turn_number(state: State) -> int:
    return state.turn


def turns_left(state: State) -> int:
    """Turns until the game is drawn, the current one included."""
    return 0 if state.ending else state.max_turns - max(state.turn, 1) + 1


def end_turn(state: State) -> State:
    """A seat wins if its hand is paired when its own turn ends, unless it has resigned."""
    seat = state.turn_seat
    if state.target:
        state = state._replace(target=0, asked=SUIT_UNSPECIFIED, in_transit=SUIT_UNSPECIFIED)
    if seat in state.playing and is_paired(state.hands[seat - 1], state.distinct_pairs):
        return stop(state, REASON_COMPLETED)
    if state.turn >= state.max_turns:
        return stop(state, REASON_TURN_LIMIT)
    return state.next_turn(seat_after(seat, state.playing))


def resign(state: State, seat: int) -> State:
    """A resigned seat still owes its arrangement, or its part in a swipe. A turn that the seat had
    not begun passes to the next seat."""
    state = state._replace(playing=without(state.playing, seat))
    if len(state.playing) == 1:
        # If the resignation ends the game during a swipe, the swipe stays in the state, so that no
        # card goes missing.
        return stop(state, REASON_LAST_SEAT_LEFT)
    if seat == state.turn_seat and not state.target:
        return state._replace(turn_seat=seat_after(seat, state.playing))
    return state


def stop(state: State, reason: Reason.ValueType) -> State:
    return state._replace(phase=SHIFT_PHASE_OVER, ending=reason)


def outcome(state: State) -> Outcome | None:
    if not state.ending:
        return None
    leaders = [state.turn_seat] if state.ending == REASON_COMPLETED else list(state.playing)
    return outcome_for(leaders, state.ending, scores=[0] * len(state.hands))
