"""Shift, by Tanjent. docs/shift.md has the rules in full.

hands     the cards, and what makes a hand a winner
state     a game at one moment, and its stored form
start     the deal, and positions
moves     from what a caller sent to a clean move
play      what is allowed, and what it does
turns     whose move is next, and how the game ends
views     who may know what
tracking  what a viewer can work out from the events
sampling  a whole game that agrees with that
encoding  views and moves as numbers
bots      the greedy and the strong bot
oracle    what the tests of every game need to know
"""

from cardhall.v1.shift_pb2 import ShiftEvent, ShiftMove, ShiftOptions, ShiftView
from cardhall_engine.games.encoding import Encoding
from cardhall_engine.games.shift import encoding, moves, play, sampling, start, state, turns, views
from cardhall_engine.games.shift.bots import distance, greedy, strong
from cardhall_engine.games.shift.oracle import ShiftOracle
from cardhall_engine.games.shift.state import State
from cardhall_engine.games.typed import TypedRules


class Shift(TypedRules[ShiftOptions, ShiftMove, ShiftEvent, ShiftView, State]):
    """A hand is a row of eight cards, of which only the suits matter. It starts with two of each
    suit, no two alike side by side. On your turn you carry one or two cards round to the other end,
    or ask another seat for a suit. If the suit is at an end of that hand, the target gives it, you
    place it at an end of yours, and the card that this pushes out goes to the target. Hold four
    pairs side by side when your own turn ends, and you win.
    """

    seat_counts = moves.SEAT_COUNTS

    field = "shift"
    options_type = ShiftOptions
    move_type = ShiftMove
    event_type = ShiftEvent
    view_type = ShiftView

    start = staticmethod(start.start)
    parse_wrapped = staticmethod(moves.parse)

    legal_moves_wrapped = staticmethod(play.legal_moves)
    forced_move = staticmethod(play.forced_move)
    play_into = staticmethod(play.play)

    to_act = staticmethod(turns.to_act)
    turn_number = staticmethod(turns.turn_number)
    resign = staticmethod(turns.resign)
    stop = staticmethod(turns.stop)
    outcome = staticmethod(turns.outcome)

    show = staticmethod(views.show)
    reveal = staticmethod(views.reveal)
    show_event = staticmethod(views.show_event)

    encode = staticmethod(state.encode)
    decode = staticmethod(state.decode)

    greedy = staticmethod(greedy.choose)
    strong = staticmethod(strong.choose)
    sample = staticmethod(sampling.sample)
    recall = 64
    preparations = distance.preparations()
    encoding = Encoding(encoding.actions, encoding.observation)
    oracle = ShiftOracle()
