"""The card games, a folder each, and what they share. See docs/adding-a-game.md."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, Final

from cardhall_engine.games.definition import GameDefinition

_FOLDERS: Final = ("shift", "gridlock")

GAMES: Final[Mapping[str, GameDefinition[Any]]] = {
    name: import_module(f"{__name__}.{name}").DEFINITION for name in _FOLDERS
}
