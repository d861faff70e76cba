"""Gridlock as numbers. Suits play no part in the game, so they are left out."""

from collections.abc import Sequence
from typing import Final

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, Move
from cardhall.v1.gridlock_pb2 import GRIDLOCK_PHASE_DISCARD
from cardhall_engine.games.encoding import one_hot, seats_from_viewer, where_legal
from cardhall_engine.games.gridlock import moves
from cardhall_engine.games.gridlock.cards import CARDS, PACK, RANK_NAMES
from cardhall_engine.games.gridlock.grid import CELLS
from cardhall_engine.games.gridlock.start import HAND_SIZE

_RANKS: Final = range(len(RANK_NAMES))
_PLACES: Final = HAND_SIZE + 1
"""A hand holds one more card after a draw."""


def actions(game: Game) -> list[Move | None]:
    hand = _hand(game)
    replaces = (
        None if card is None else moves.replace(cell, card)
        for card in hand[:HAND_SIZE]
        for cell in CELLS.values()
    )
    discards = (None if card is None else moves.discard(card) for card in hand)
    return where_legal(game, [*moves.SWAPS.values(), *replaces, *discards, moves.DRAW, moves.SKIP])


def observation(game: Game, events: Sequence[Event]) -> list[float]:
    view, seats = game.gridlock, seats_from_viewer(game)
    cards = [*(CARDS[name] for name in view.board), *_hand(game)]
    discarded = [_rank(CARDS[name]) for name in view.discards]
    return [
        *(bit for card in cards for bit in one_hot(_rank(card), _RANKS)),
        *(bit for owner in view.owners for bit in one_hot(owner, seats)),
        *(discarded.count(rank) / 4 for rank in _RANKS),
        *(seat in game.to_act for seat in seats),
        view.deck_size / (len(PACK) - len(CELLS)),
        view.phase == GRIDLOCK_PHASE_DISCARD,
        view.last_round,
        min(view.turns_left / (len(seats) + 1), 1),
        game.turn_number / game.max_turns,
    ]


def _hand(game: Game) -> list[int | None]:
    held = [CARDS[name] for name in game.gridlock.hands[game.viewer_seat - 1].cards]
    return [*held, *[None] * (_PLACES - len(held))]


def _rank(card: int | None) -> int | None:
    return None if card is None else card % len(_RANKS)
