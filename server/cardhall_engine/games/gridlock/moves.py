"""Every move in its one clean form. The moves are built once and shared, so never change them."""

from functools import cache
from typing import Final

from cardhall.v1.game_pb2 import Move
from cardhall.v1.gridlock_pb2 import GridlockMove
from cardhall_engine.games.gridlock.cards import CARD_NAMES
from cardhall_engine.games.gridlock.grid import CELL_NAMES, CELLS, TOUCHING
from cardhall_engine.games.gridlock.notation import read_card, read_cell
from cardhall_engine.games.requests import no_action

DRAW: Final = Move(gridlock=GridlockMove(draw=GridlockMove.Draw()))
SKIP: Final = Move(gridlock=GridlockMove(skip=GridlockMove.Skip()))


@cache
def swap(first: int, second: int) -> Move:
    if first > second:
        return swap(second, first)
    action = GridlockMove.Swap(first=CELL_NAMES[first], second=CELL_NAMES[second])
    return Move(gridlock=GridlockMove(swap=action))


@cache
def replace(cell: int, card: int) -> Move:
    action = GridlockMove.Replace(cell=CELL_NAMES[cell], card=CARD_NAMES[card])
    return Move(gridlock=GridlockMove(replace=action))


@cache
def replaces(card: int) -> tuple[Move, ...]:
    """Returns the moves that put this card on the grid, one for each cell."""
    return tuple(replace(cell, card) for cell in CELLS.values())


@cache
def discard(card: int) -> Move:
    return Move(gridlock=GridlockMove(discard=GridlockMove.Discard(card=CARD_NAMES[card])))


SWAPS: Final = {pair: swap(*pair) for pair in TOUCHING}


def parse(move: GridlockMove) -> Move:
    match move.WhichOneof("action"):
        case "swap":
            cells = move.swap
            return swap(
                read_cell("move.gridlock.swap.first", cells.first),
                read_cell("move.gridlock.swap.second", cells.second),
            )
        case "replace":
            placing = move.replace
            return replace(
                read_cell("move.gridlock.replace.cell", placing.cell),
                read_card("move.gridlock.replace.card", placing.card),
            )
        case "draw":
            return DRAW
        case "discard":
            return discard(read_card("move.gridlock.discard.card", move.discard.card))
        case "skip":
            return SKIP
    raise no_action(move, "gridlock")
