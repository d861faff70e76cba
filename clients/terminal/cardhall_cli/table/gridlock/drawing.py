"""Gridlock's grid and hands in pictures, and its moves in words."""

from rich.columns import Columns
from rich.console import RenderableType
from rich.text import Text

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game
from cardhall.v1.gridlock_pb2 import GRIDLOCK_PHASE_DISCARD, GridlockView

from ..pieces import BACK, PAPER, card, face, ink, listed, nameplate, seat_colour
from ..text import count, printable
from .moves import spell

_COLUMNS = "abcde"
_CELL_WIDTH = 7
_DISCARDS_SHOWN = 5


def facts(game: Game) -> list[str]:
    view = game.gridlock
    shown = {
        "diagonals": view.options.diagonals,
        "aces high": view.options.aces_high,
        f"{count(view.deck_size, 'card')} in the deck": view.deck_size > 0,
        "last round": view.last_round and bool(game.to_act),
    }
    return [fact for fact, holds in shown.items() if holds]


def draw(game: Game, latest: Event | None) -> RenderableType:
    move = (latest or Event()).gridlock.move
    changed = {move.swap.first, move.swap.second, move.replace.cell}
    return Columns([_grid(game.gridlock, changed), _seats(game)], padding=(0, 1))


def narrate(game: Game, event: Event) -> Text:
    what, move = event.gridlock, event.gridlock.move
    match move.WhichOneof("action"):
        case "swap":
            told = Text(printable(f"swapped {move.swap.first} and {move.swap.second}"))
        case "replace":
            cell = printable(move.replace.cell)
            told = Text.assemble("put ", card(move.replace.card), f" on {cell}")
        case "draw":
            return Text.assemble("drew ", card(what.drawn) if what.drawn else "a card")
        case "discard":
            return Text.assemble("discarded ", card(move.discard.card))
        case _:
            return Text("skipped")
    if what.claimed:
        told.append(printable(f", claiming {' '.join(what.claimed)}"))
    if what.drawn:
        told.append(", and drew ").append(card(what.drawn))
    return told


def question(game: Game) -> Text:
    one_of_each = {move.gridlock.WhichOneof("action"): move for move in game.legal_moves}
    examples = listed((Text(f"`{spell(move)}`") for move in one_of_each.values()), "or")
    if game.gridlock.phase == GRIDLOCK_PHASE_DISCARD:
        return Text.assemble("Let one card go, such as ", examples, ".")
    return Text.assemble("Your turn. Try ", examples, ".")


def _grid(view: GridlockView, changed: set[str]) -> Text:
    def rule(left: str, between: str, right: str) -> Text:
        return Text(f"  {left}{between.join(['─' * _CELL_WIDTH] * len(_COLUMNS))}{right}", "dim")

    wall = Text.assemble(("│", "dim"))
    lines = [Text("   " + " ".join(column.center(_CELL_WIDTH) for column in _COLUMNS), "bold")]
    cells = zip(view.board, view.owners, strict=True)
    for row in "12345":
        lines.append(rule("╭", "┬", "╮") if row == "1" else rule("├", "┼", "┤"))
        drawn = [_cell(*next(cells), column + row in changed) for column in _COLUMNS]
        lines.append(Text.assemble((f"{row} ", "bold"), wall, wall.join(drawn), wall))
    return Text("\n").join([*lines, rule("╰", "┴", "╯")])


def _cell(name: str, owner: int, changed: bool) -> Text:
    paper = seat_colour(owner) if owner else PAPER
    return Text.assemble(
        (f"{'*' if changed else ''}{face(name)}".rjust(4), ink(name, paper)),
        (f"[{owner}]" if owner else "   ", f"color(16) on {paper}"),
    )


def _seats(game: Game) -> Text:
    view = game.gridlock
    lines = []
    for hand in view.hands:
        if len(view.hands) <= 3:
            lines.append(Text())
        lines.append(Text.assemble(nameplate(game, hand.seat), f"  {count(hand.score, 'cell')}"))
        cards = [Text(f" {face(name)} ", ink(name)) for name in hand.cards]
        lines.append(Text("  ") + Text(" ").join(cards or [Text("░░░░", BACK)] * hand.size))
    if view.discards:
        newest = Text(" ").join(card(name) for name in view.discards[-_DISCARDS_SHOWN:])
        older = "… " if len(view.discards) > _DISCARDS_SHOWN else ""
        lines += [Text(), Text.assemble((f"  out: {older}", "dim"), newest)]
    return Text("\n").join(lines)
