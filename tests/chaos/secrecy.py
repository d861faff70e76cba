"""Who may know what, written from the rule pages. It shares no code with the server's views."""

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import STATUS_FINISHED, STATUS_WAITING
from cardhall.v1.shift_pb2 import SHIFT_PHASE_ASKER_PLACE


def secrets_in(message, seat):
    """Names all in a message that `seat` (0 for a watcher) may not know."""
    game = message.game
    if game.status == STATUS_FINISHED:
        return
    if game.deal_seed:
        yield "the seed"
    if game.HasField("gridlock"):
        yield from _gridlock_secrets(game.gridlock, seat)
    else:
        yield from _shift_secrets(game.shift, seat)
    for event in message.events:
        if event != censored(event, seat):
            yield f"a card in event {event.version}"


def gives_away(event, game):
    """Whether an event, told with the view `game`, says anything of the hidden cards."""
    if event.HasField("joined"):
        return game.status != STATUS_WAITING
    on_the_grid = event.gridlock.move.WhichOneof("action") in ("swap", "skip")
    return event.HasField("outcome") or not (on_the_grid or event.HasField("created"))


def censored(event, seat):
    """The event without what is hidden from `seat` while the game goes on."""
    if event.seat == seat:
        return event
    known = Event()
    known.CopyFrom(event)
    if known.HasField("gridlock"):
        known.gridlock.ClearField("drawn")
    elif known.HasField("shift"):
        report = known.shift
        if report.move.HasField("arrange"):
            report.move.arrange.ClearField("suits")
        elif report.move.HasField("place") and seat not in (report.asker, report.target):
            report.ClearField("pushed_out")
            if event.seat == report.target:
                report.ClearField("suit")
    return known


def _gridlock_secrets(view, seat):
    if view.deck:
        yield "the deck"
    for hand in view.hands:
        if hand.cards and hand.seat != seat:
            yield f"the hand of seat {hand.seat}"


def _shift_secrets(view, seat):
    for hand in view.hands:
        if hand.suits and hand.seat != seat:
            yield f"the hand of seat {hand.seat}"
    swipe = view.swipe
    asked_for_aloud = view.phase == SHIFT_PHASE_ASKER_PLACE
    if swipe.in_transit and not asked_for_aloud and seat not in (swipe.asker, swipe.target):
        yield "the card that was handed back"
