"""What the terminal must know of a card game."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final

from rich.console import RenderableType
from rich.text import Text

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Bot, Game, Move

from .pieces import LEVELS

COMMANDS: Final = re.compile(
    r"(auto|back|cancel|claim|exit|h|help|hint|leave|moves|q|quit|rematch|resign|rules|start)\b",
    re.IGNORECASE,
)
"""The words that mean something to the table itself, so no move may begin with one."""


class NotUnderstood(Exception):
    """A line that names no move. Whether a move is allowed is for the server to say."""


@dataclass(frozen=True, kw_only=True)
class Renderer:
    """How one game looks and is spoken of."""

    title: str
    rules: str
    examples: Sequence[tuple[str, str]]
    """Lines to type, and what each does."""
    facts: Callable[[Game], list[str]]
    """The variants and whatever else belongs in the heading."""
    draw: Callable[[Game, Event | None], RenderableType]
    """The cards, given the latest event."""
    narrate: Callable[[Game, Event], Text]
    """What a move did, as a sentence without its subject or full stop."""
    question: Callable[[Game], Text]
    """What the viewer is asked to do."""
    read: Callable[[str, Game], Move]
    """The move that a typed line names. Raises `NotUnderstood`."""
    spell: Callable[[Move], str]
    """The inverse of `read`."""
    summarise: Callable[[Game], list[str]] | None = None
    """The legal moves in fewer lines than spelling each of them would take."""
    bots: Sequence[Bot.ValueType] = tuple(LEVELS)
    """The bots that can play the game."""
