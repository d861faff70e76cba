"""What a seat may do in Gridlock, and what comes of it."""

from functools import lru_cache
from itertools import compress
from random import Random

from cardhall.v1.game_pb2 import Move
from cardhall.v1.gridlock_pb2 import GRIDLOCK_PHASE_DISCARD, GridlockEvent, GridlockMove
from cardhall_engine.errors import IllegalMove
from cardhall_engine.games.gridlock import moves
from cardhall_engine.games.gridlock.cards import CARD_NAMES, CARDS, names, rank_name, rank_table
from cardhall_engine.games.gridlock.grid import (
    CELL_NAMES,
    CELLS,
    TOUCHING,
    ranks_that_complete,
    sets_through,
)
from cardhall_engine.games.gridlock.state import State
from cardhall_engine.games.gridlock.turns import end_turn
from cardhall_engine.games.seats import with_hand, without


def play(state: State, seat: int, move: GridlockMove, report: GridlockEvent) -> State:
    action = move.WhichOneof("action")
    if state.phase == GRIDLOCK_PHASE_DISCARD and action != "discard":
        raise IllegalMove("MUST_DISCARD", "you have drawn a card, so discard one to end your turn")
    report.move.CopyFrom(move)
    match action:
        case "swap":
            swap = move.swap
            state = _swap(state, seat, CELLS[swap.first], CELLS[swap.second], report)
        case "replace":
            replace = move.replace
            state = _replace(state, seat, CELLS[replace.cell], CARDS[replace.card], report)
        case "draw":
            return _draw(state, seat, report)
        case "discard":
            state = _discard(state, seat, CARDS[move.discard.card])
        case "skip" if state.deck:
            raise IllegalMove(
                "DECK_NOT_EMPTY", "the deck still has cards: draw instead of skipping"
            )
    return end_turn(state)


def legal_moves(state: State, seat: int) -> list[Move]:
    hand = state.hands[seat - 1]
    if state.phase == GRIDLOCK_PHASE_DISCARD:
        return [moves.discard(card) for card in hand]
    swaps, claimed = _swaps_and_claimed(state.owners)
    size, rank = len(hand), rank_table(state.aces_high)
    listed = [moves.DRAW] * (len(CELLS) * size)  # Filled cell by cell, each with every card.
    for place, card in enumerate(hand):
        listed[place::size] = moves.replaces(card)
    ranks = state.board.translate(rank)
    for cell in reversed(claimed):
        allowed = []
        if wanted := ranks_that_complete(ranks, cell, state.diagonals):
            for card in hand:
                if rank[card] > ranks[cell] and rank[card] in wanted:
                    allowed.append(moves.replace(cell, card))
        listed[cell * size : (cell + 1) * size] = allowed
    listed[:0] = swaps
    listed.append(moves.DRAW if state.deck else moves.SKIP)
    return listed


@lru_cache(maxsize=1024)
def _swaps_and_claimed(owners: bytes) -> tuple[list[Move], list[int]]:
    """Returns the legal swaps and the claimed cells. Both change only when a cell is claimed."""
    swaps = [move for (a, b), move in moves.SWAPS.items() if not (owners[a] or owners[b])]
    return swaps, list(compress(CELLS.values(), owners))


def forced_move(state: State, seat: int, chance: Random) -> GridlockMove:
    """Draws and discards the drawn card, which shows nothing of the hand."""
    if state.phase == GRIDLOCK_PHASE_DISCARD:
        return moves.discard(state.hands[seat - 1][-1]).gridlock
    return (moves.DRAW if state.deck else moves.SKIP).gridlock


def _why_frozen(state: State, cell: int, card: int) -> str | None:
    """A claimed card is frozen: only a higher card that completes a set can replace it.

    Returns the rule that `card` would break on this claimed cell, if any.
    """
    rank = rank_table(state.aces_high)
    if rank[card] <= rank[state.board[cell]]:
        return "NOT_HIGHER"
    if not sets_through(state.board.translate(rank), cell, rank[card], state.diagonals):
        return "COMPLETES_NO_SET"
    return None


def _swap(state: State, seat: int, first: int, second: int, report: GridlockEvent) -> State:
    if (first, second) not in TOUCHING:
        raise IllegalMove(
            "CELLS_NOT_TOUCHING",
            f"{CELL_NAMES[first]} cannot be swapped with {CELL_NAMES[second]}; "
            "pick two cells that touch side by side or top to bottom",
        )
    for cell in first, second:
        if state.owners[cell]:
            raise IllegalMove(
                "CELL_CLAIMED", f"{_claim_on(state, cell)}; only unclaimed cards can be swapped"
            )
    board = bytearray(state.board)
    board[first], board[second] = board[second], board[first]
    owners = _claim_sets(state, seat, board, (first, second), report)
    return state.with_cards(bytes(board), owners, state.hands, state.deck, state.discards)


def _replace(state: State, seat: int, cell: int, card: int, report: GridlockEvent) -> State:
    kept, old = _hand_without(state, seat, card), state.board[cell]
    if state.owners[cell] and (rule := _why_frozen(state, cell, card)):
        why = (
            f"it takes a card above {rank_name(old)} that completes a set"
            if rule == "NOT_HIGHER"
            else f"{rank_name(card)} is high enough, but completes no set there"
        )
        raise IllegalMove(rule, f"{_claim_on(state, cell)}; {why}")
    board = bytearray(state.board)
    board[cell] = card
    report.replaced = CARD_NAMES[old]
    if deck := state.deck:
        report.drawn = CARD_NAMES[deck[0]]
    owners = _claim_sets(state, seat, board, (cell,), report)
    hands = with_hand(state.hands, seat, kept + deck[:1])
    return state.with_cards(bytes(board), owners, hands, deck[1:], state.discards + bytes((old,)))


def _draw(state: State, seat: int, report: GridlockEvent) -> State:
    if not state.deck:
        raise IllegalMove("DECK_EMPTY", "the deck is empty: skip instead of drawing")
    report.drawn = CARD_NAMES[state.deck[0]]
    return state._replace(
        hands=with_hand(state.hands, seat, state.hands[seat - 1] + state.deck[:1]),
        deck=state.deck[1:],
        phase=GRIDLOCK_PHASE_DISCARD,
    )


def _discard(state: State, seat: int, card: int) -> State:
    if state.phase != GRIDLOCK_PHASE_DISCARD:
        raise IllegalMove("NOTHING_DRAWN", "a discard follows a draw, and you have not drawn")
    return state._replace(
        hands=with_hand(state.hands, seat, _hand_without(state, seat, card)),
        discards=state.discards + bytes((card,)),
    )


def _claim_sets(
    state: State, seat: int, board: bytearray, changed: tuple[int, ...], report: GridlockEvent
) -> bytes:
    """Returns the new owners. The mover claims every cell of every set through a changed cell."""
    ranks = board.translate(rank_table(state.aces_high))
    claimed: set[int] = set()
    for cell in changed:
        claimed |= sets_through(ranks, cell, ranks[cell], state.diagonals)
    if not claimed:
        return state.owners
    report.claimed.extend([CELL_NAMES[cell] for cell in sorted(claimed)])
    owners = bytearray(state.owners)
    for cell in claimed:
        owners[cell] = seat
    return bytes(owners)


def _hand_without(state: State, seat: int, card: int) -> bytes:
    hand = state.hands[seat - 1]
    if card not in hand:
        raise IllegalMove(
            "CARD_NOT_HELD", f"you do not hold {CARD_NAMES[card]}; you hold {' '.join(names(hand))}"
        )
    return without(hand, card)


def _claim_on(state: State, cell: int) -> str:
    return f"{CELL_NAMES[cell]} is claimed by seat {state.owners[cell]}"
