"""Who may know what in Gridlock: a hand is its owner's secret, and nobody sees the deck."""

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game
from cardhall_engine.games.gridlock.cards import names
from cardhall_engine.games.gridlock.start import has_position, read_position
from cardhall_engine.games.gridlock.state import State
from cardhall_engine.games.gridlock.turns import turns_left
from cardhall_engine.games.rules import ALL_SEEING, WATCHER


def show(state: State, into: Game) -> None:
    show_options(state, into)
    view = into.gridlock
    view.board.extend(names(state.board))
    view.owners.extend(state.owners)
    for seat, cards in enumerate(state.hands, 1):
        hand = view.hands.add()
        hand.seat = seat
        hand.size = len(cards)
        hand.score = state.owners.count(seat)
    view.deck_size = len(state.deck)
    view.discards.extend(names(state.discards))
    view.phase = state.phase
    view.turns_left = turns_left(state)
    view.last_round = bool(state.last_round)


def reveal(state: State, viewer: int, into: Game) -> None:
    view = into.gridlock
    if viewer == ALL_SEEING:
        view.deck.extend(names(state.deck))
        for hand, cards in zip(view.hands, state.hands, strict=True):
            hand.cards.extend(names(cards))
    elif viewer != WATCHER:
        view.hands[viewer - 1].cards.extend(names(state.hands[viewer - 1]))


def show_options(state: State, into: Game) -> None:
    options = into.gridlock.options
    options.diagonals = state.diagonals
    options.aces_high = state.aces_high


def show_event(state: State, event: Event, viewer: int, into: Event) -> None:
    report, shown = event.gridlock, into.gridlock
    shown.move.CopyFrom(report.move)
    if report.claimed:
        shown.claimed.extend(report.claimed)
    shown.replaced = report.replaced
    if viewer in (event.seat, ALL_SEEING):
        shown.drawn = report.drawn


def show_created(created: Event.Created, viewer: int, into: Event.Created) -> None:
    options, shown = created.gridlock, into.gridlock
    shown.diagonals = options.diagonals
    shown.aces_high = options.aces_high
    if viewer == ALL_SEEING and has_position(created):
        layout = read_position(options.position, len(created.seats))
        shown.position.board.extend(names(layout.board))
        shown.position.owners.extend(options.position.owners)
        for hand in layout.hands:
            shown.position.hands.add(cards=names(hand))
        shown.position.deck.extend(names(layout.deck))


def discloses(event: Event) -> bool:
    """A swap or a skip touches no card of a hand or of the deck."""
    return event.gridlock.move.WhichOneof("action") not in ("swap", "skip")
