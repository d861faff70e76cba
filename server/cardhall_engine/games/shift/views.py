"""Who may know what in Shift.

A hand is its owner's secret, and the card that an asker hands back is known to the asker and the
target. All else happens in plain sight.
"""

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game
from cardhall.v1.shift_pb2 import SHIFT_PHASE_ASKER_PLACE, ShiftOptions
from cardhall_engine.games.rules import ALL_SEEING
from cardhall_engine.games.shift.hands import as_suits
from cardhall_engine.games.shift.state import State
from cardhall_engine.games.shift.turns import turns_left


def show(state: State, into: Game) -> None:
    show_options(state, into)
    view = into.shift
    for seat, cards in enumerate(state.hands, 1):
        hand = view.hands.add()
        hand.seat = seat
        hand.size = len(cards)
    view.phase = state.phase
    view.turn_seat = 0 if state.ending else state.turn_seat
    view.turns_left = turns_left(state)
    if state.target:
        swipe = view.swipe
        swipe.asker = state.turn_seat
        swipe.target = state.target
        swipe.suit = state.asked
        if state.phase == SHIFT_PHASE_ASKER_PLACE:
            swipe.in_transit = state.in_transit  # The card that was asked for aloud.


def reveal(state: State, viewer: int, into: Game) -> None:
    for seat, cards in enumerate(state.hands, 1):
        if _shares_secret(state, viewer, seat):
            into.shift.hands[seat - 1].suits.extend(as_suits(cards))
    if state.target and _shares_secret(state, viewer, state.turn_seat, state.target):
        into.shift.swipe.in_transit = state.in_transit


def show_options(state: State, into: Game) -> None:
    _copy_variants(state, into.shift.options)


def show_event(state: State, event: Event, viewer: int, into: Event) -> None:
    report, shown = event.shift, into.shift
    if report.move.HasField("arrange") and not _shares_secret(state, viewer, event.seat):
        shown.move.arrange.SetInParent()
        return
    shown.move.CopyFrom(report.move)
    shown.hit = report.hit
    shown.asker = report.asker
    shown.target = report.target
    if _shares_secret(state, viewer, report.asker, report.target):
        shown.suit = report.suit
        shown.pushed_out = report.pushed_out
    elif report.move.HasField("give") or event.seat == report.asker:
        shown.suit = report.suit  # The card that was asked for aloud.


def show_created(created: Event.Created, viewer: int, into: Event.Created) -> None:
    _copy_variants(created.shift, into.shift)
    if viewer == ALL_SEEING:
        for hand in created.shift.position.hands:
            into.shift.position.hands.add(suits=hand.suits)


def _shares_secret(state: State, viewer: int, *seats: int) -> bool:
    """Whether the viewer may know what these seats know. A seat of 0 is nobody."""
    return viewer == ALL_SEEING or state.perfect_knowledge or (viewer > 0 and viewer in seats)


def _copy_variants(variants: State | ShiftOptions, into: ShiftOptions) -> None:
    into.short_shift = variants.short_shift
    into.perfect_knowledge = variants.perfect_knowledge
    into.distinct_pairs = variants.distinct_pairs
    into.skip_arranging = variants.skip_arranging
