"""Gridlock, by Anthony Mattox. docs/gridlock.md has the rules in full.

cards, grid   the pieces, their names, and what a set is
state         a game at one moment, and its stored form
start         the deal, and positions
moves         from what a caller sent to a clean move
play          what is allowed, and what it does
turns         whose turn is next, and how the game ends
views         who may know what
sampling      a whole game that agrees with one view
encoding      views and moves as numbers
bots          the greedy and the strong bot
oracle        what the tests of every game need to know
"""

from cardhall.v1.gridlock_pb2 import GridlockEvent, GridlockMove, GridlockOptions, GridlockView
from cardhall_engine.games.encoding import Encoding
from cardhall_engine.games.gridlock import (
    encoding,
    moves,
    play,
    sampling,
    start,
    state,
    turns,
    views,
)
from cardhall_engine.games.gridlock.bots import appraisal, greedy, strong
from cardhall_engine.games.gridlock.oracle import GridlockOracle
from cardhall_engine.games.gridlock.state import State
from cardhall_engine.games.typed import TypedRules


class Gridlock(TypedRules[GridlockOptions, GridlockMove, GridlockEvent, GridlockView, State]):
    """Twenty-five cards lie face up in a grid, and each seat holds four. A set is three or more
    neighbours in a line, of one rank or of consecutive ranks. On your turn you swap two cards of
    the grid, replace one from your hand, or draw and discard, and you claim every set that passes
    through a cell you changed. A claimed card is frozen: only a higher card that completes a set
    replaces it. When the deck runs out every seat gets one more turn, and the most claimed cells
    win.
    """

    seat_counts = range(2, 7)

    field = "gridlock"
    options_type = GridlockOptions
    move_type = GridlockMove
    event_type = GridlockEvent
    view_type = GridlockView

    parse_options = staticmethod(start.parse_options)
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
    discloses = staticmethod(views.discloses)

    encode = staticmethod(state.encode)
    decode = staticmethod(state.decode)

    greedy = staticmethod(greedy.choose)
    strong = staticmethod(strong.choose)
    sample = staticmethod(sampling.sample)
    recall = 16
    preparations = (appraisal.fits,)
    encoding = Encoding(encoding.actions, encoding.observation)
    oracle = GridlockOracle()
