"""Typing a move of an unknown game: in full, or by its cards alone."""

from collections import Counter
from math import comb
from typing import Any, NamedTuple

from google.protobuf.message import Message
from rich.text import Text

from cardhall import CustomGame, Game, Move

from ..pieces import SIGNS
from ..renderer import COMMANDS, NotUnderstood
from ..text import printable
from .drawing import drawn_card
from .fields import holds_cards, items, label, scalar

_LETTERS = str.maketrans({",": " ", **{sign: letter for letter, sign in SIGNS.items()}})
_FEW = 6
"""The most choices that are spelled out under the table."""


class _Word(NamedTuple):
    text: str
    is_card: bool = False


class Moves:
    def __init__(self, custom: CustomGame) -> None:
        self._custom = custom

    def spell(self, move: Move) -> str:
        """Such as `pass cards QS KS AS`."""
        return " ".join(word.text for word in self._words(move))

    def read(self, line: str, game: Game) -> Move:
        """Takes a move's words in any order. Words may be left out, but cards may not."""
        typed, fitting = _tokens(line), []
        for move in game.legal_moves:
            if (spelled := _tokens(self.spell(move))) == typed:
                return move
            cards = _tokens(" ".join(word.text for word in self._words(move) if word.is_card))
            if Counter(cards) <= Counter(typed) <= Counter(spelled):
                fitting.append(move)
        if len(fitting) == 1:
            return fitting[0]
        if not game.legal_moves:
            raise NotUnderstood("It is not your move.")
        choices = [*map(self.spell, fitting)] or self.summarise(game)
        problem = "That could be several moves." if fitting else "You cannot make that move now."
        advice = f"Choose from: {'; '.join(choices)}." if len(choices) <= _FEW else "Type `moves`."
        raise NotUnderstood(f"{problem} {advice}")

    def summarise(self, game: Game) -> list[str]:
        return [choice.plain for choice in self._choices(game, drawn=False)]

    def question(self, game: Game) -> Text:
        choices, first = self._choices(game, drawn=True), self._words(game.legal_moves[0])
        cards = [word for word in first if word.is_card and len(choices) == 1]
        example = " ".join(word.text for word in cards or first).lower()
        if len(choices) > _FEW:
            return Text(f"Your move. Try `{example}`, or `moves`.")
        return Text.assemble("Your move: ", Text("; ").join(choices), f".\nTry `{example}`.")

    def _choices(self, game: Game, *, drawn: bool) -> list[Text]:
        """Moves that differ only in their cards, and allow every combination, become one line."""
        groups: dict[tuple[str, int], list[list[_Word]]] = {}
        for words in map(self._words, game.legal_moves):
            action = " ".join(word.text for word in words if not word.is_card)
            groups.setdefault((action, sum(word.is_card for word in words)), []).append(words)
        choices = []
        for (action, size), moves in groups.items():
            cards = dict.fromkeys(word for words in moves for word in words if word.is_card)
            if len(moves) > 1 and len(moves) == comb(len(cards), size):
                offer = f"{action}, any {size} of" if size > 1 else f"{action} one of"
                moves = [[_Word(offer.lstrip(", ")), *cards]]
            for words in moves:
                parts = (drawn_card(w.text) if drawn and w.is_card else Text(w.text) for w in words)
                choices.append(Text(" ").join(parts))
        return choices

    def _words(self, move: Move) -> list[_Word]:
        words = _words_of(self._custom.unpack(move))
        return words if words and not COMMANDS.match(words[0].text) else [_Word("move"), *words]


def _words_of(message: Message) -> list[_Word]:
    words = []
    for field, value in message.ListFields() or _only_a_zero(message):
        if field.name not in ("card", "cards"):
            words.append(_Word(label(field)))
        for item in items(value):
            if isinstance(item, Message):
                words += _words_of(item)
            elif holds_cards(field) and isinstance(item, str):
                words.append(_Word(printable(item), is_card=True))
            elif value is not True:
                words.append(_Word(scalar(field, item)))
    return words


def _only_a_zero(message: Message) -> list[tuple[Any, Any]]:
    """Protobuf does not tell a zero from nothing, but a move that has only a bid is a bid of 0."""
    fields: Any = message.DESCRIPTOR.fields
    if len(fields) != 1 or fields[0].has_presence:
        return []
    value = getattr(message, fields[0].name)
    return [(fields[0], value)] if isinstance(value, int) else []


def _tokens(line: str) -> list[str]:
    return line.translate(_LETTERS).lower().split()
