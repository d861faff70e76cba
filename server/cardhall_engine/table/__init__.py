"""One game's life, whichever game it is: seats, versions, resigning, timeouts and views.

All of it is pure. A change returns a new table and its event, or raises a `Refusal`.
"""

from cardhall_engine.table.replay import replay
from cardhall_engine.table.seating import Seating
from cardhall_engine.table.table import Change, Table
from cardhall_engine.table.views import Viewer, show_common, show_event, show_game, show_own

__all__ = [
    "Change",
    "Seating",
    "Table",
    "Viewer",
    "replay",
    "show_common",
    "show_event",
    "show_game",
    "show_own",
]
