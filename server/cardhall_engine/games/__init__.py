"""The card games. A new one is a proto file, a folder here, and an entry in `GAMES`."""

from collections.abc import Mapping
from typing import Any, Final

from cardhall_engine.games.gridlock import Gridlock
from cardhall_engine.games.rules import Rules
from cardhall_engine.games.shift import Shift

GAMES: Final[Mapping[str, Rules[Any]]] = {Shift.name: Shift(), Gridlock.name: Gridlock()}
