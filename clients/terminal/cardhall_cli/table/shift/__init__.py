"""Shift in the terminal."""

from ..renderer import Renderer
from . import drawing, moves

RULES = """\
Shift is by Tanjent. Your hand is a row of suits, two of each, with no two alike side by side. \
You win if it lies in pairs (cards 1-2, 3-4 and so on) when your own turn ends.

On your turn, shift or ask. A shift carries one or two cards from one end round to the other. \
Or ask another seat for a suit. If neither end of their hand has it, your turn is over. If one \
does, they give you that card. You place it at one end, which pushes out the card at your other \
end, and they place that one.

Variants: Short-Shift has no diamonds. In Perfect Knowledge all cards lie face up. With distinct \
pairs, no two pairs may share a suit."""

SHIFT = Renderer(
    title="Shift",
    rules=RULES,
    examples=(
        ("keep", "start with your hand as it was dealt"),
        ("arrange h s c d h s c d", "or start with it in this order"),
        ("shift left 2", "carry 1 or 2 cards from that end round to the other"),
        ("ask 2 hearts", "ask a seat, by number or name, for a suit"),
        ("give left", "hand over the card that you were asked for"),
        ("place right", "put the card that you were handed at that end"),
    ),
    facts=drawing.facts,
    draw=drawing.draw,
    narrate=drawing.narrate,
    question=drawing.question,
    read=moves.read,
    spell=moves.spell,
)
