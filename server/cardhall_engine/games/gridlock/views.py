"""Who may know what in Gridlock: a hand is its owner's secret, and nobody sees the deck."""

from cardhall.v1.gridlock_pb2 import GridlockEvent, GridlockView
from cardhall_engine.games.gridlock.cards import names
from cardhall_engine.games.gridlock.state import State
from cardhall_engine.games.gridlock.turns import turns_left
from cardhall_engine.games.rules import ALL_SEEING, WATCHER


def show(state: State, view: GridlockView) -> None:
    options, hands = view.options, view.hands
    options.diagonals = state.diagonals
    options.aces_high = state.aces_high
    view.board.extend(names(state.board))
    view.owners.extend(state.owners)
    for seat, cards in enumerate(state.hands, 1):
        hand = hands.add()
        hand.seat = seat
        hand.size = len(cards)
        hand.score = state.owners.count(seat)
    view.deck_size = len(state.deck)
    view.discards.extend(names(state.discards))
    view.phase = state.phase
    view.turns_left = turns_left(state)
    view.last_round = bool(state.last_round)


def reveal(state: State, viewer: int, view: GridlockView) -> None:
    if viewer == ALL_SEEING:
        view.deck.extend(names(state.deck))
        for hand, cards in zip(view.hands, state.hands, strict=True):
            hand.cards.extend(names(cards))
    elif viewer != WATCHER:
        view.hands[viewer - 1].cards.extend(names(state.hands[viewer - 1]))


def show_event(
    state: State, event: GridlockEvent, seat: int, viewer: int, into: GridlockEvent
) -> None:
    into.move.CopyFrom(event.move)
    if event.claimed:
        into.claimed.extend(event.claimed)
    into.replaced = event.replaced
    if viewer in (seat, ALL_SEEING):
        into.drawn = event.drawn


def discloses(event: GridlockEvent) -> bool:
    """A swap or a skip touches no card of a hand or of the deck."""
    return event.move.WhichOneof("action") not in ("swap", "skip")
