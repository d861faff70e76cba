"""Gridlock in the terminal."""

from ..renderer import Renderer
from . import drawing, moves

RULES = """\
Gridlock is by Anthony Mattox. Claim the most cells by making sets: three or more neighbours in a \
row or column that share a rank (7 7 7) or run in order (4 5 6, or 6 5 4). Suits do not matter, \
and the ace is low.

On your turn, swap two unclaimed neighbours, put a card from your hand on the grid, or draw and \
discard. You claim every set that runs through a cell that you changed, whoever held its cards.

A claimed card cannot be swapped. Only a higher card that completes a set can replace it. Once \
the deck is empty, everyone has one more turn.

Variants: diagonals count as lines too; aces are high."""

GRIDLOCK = Renderer(
    title="Gridlock",
    rules=RULES,
    examples=(
        ("swap a1 b1", "exchange two unclaimed neighbours"),
        ("10h c3", "put a card from your hand on a cell; `10 c3` will do"),
        ("draw", "take the top card of the deck"),
        ("discard 7s", "then let one go"),
        ("skip", "pass, once the deck is empty"),
    ),
    facts=drawing.facts,
    draw=drawing.draw,
    narrate=drawing.narrate,
    question=drawing.question,
    read=moves.read,
    spell=moves.spell,
)
