"""A game of Gridlock as one seat reasons about it: ranks without suits, and us against them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, Move
from cardhall_engine.games.gridlock.bots.openings import (
    NO_CELL,
    NO_RANK,
    Play,
    find_openings,
    mask_of,
)
from cardhall_engine.games.gridlock.cards import CARDS, rank_table
from cardhall_engine.games.gridlock.grid import CELLS
from cardhall_engine.games.ranking import rivals_of


class Position(NamedTuple):
    ranks: bytes
    mine: int
    theirs: int
    """The cells of all rivals together. A resigned seat's cells are only `claimed`."""
    claimed: int
    hand: bytes
    """The ranks held. A card that an imagined move would draw is left out."""
    deck_size: int
    turns_left: int
    rivals: int
    diagonals: bool

    @classmethod
    def seen_in(cls, game: Game) -> Self:
        view, seat, rivals = game.gridlock, game.viewer_seat, rivals_of(game)
        return cls(
            ranks=ranks_of(game, view.board),
            mine=cells_of(game, [seat]),
            theirs=cells_of(game, rivals),
            claimed=cells_of(game, [other.seat for other in game.seats]),
            hand=ranks_of(game, view.hands[seat - 1].cards),
            deck_size=view.deck_size,
            turns_left=view.turns_left,
            rivals=len(rivals),
            diagonals=view.options.diagonals,
        )

    @property
    def lead(self) -> float:
        """Our cells less the average rival's."""
        return self.mine.bit_count() - self.theirs.bit_count() / self.rivals

    def openings(self) -> dict[Play, int]:
        return find_openings(self.ranks, self.claimed, self.diagonals)

    def our_gain(self, cells: int) -> float:
        """How far the lead rises if we claim these cells."""
        return (cells & ~self.mine).bit_count() + (cells & self.theirs).bit_count() / self.rivals

    def their_gain(self, cells: int) -> float:
        """How far the lead falls if a rival claims these cells."""
        return (cells & self.mine).bit_count() + (cells & ~self.theirs).bit_count() / self.rivals

    def after_our(self, play: Play, cells: int = 0) -> "Position":
        hand = self.hand.replace(bytes((play.rank,)), b"", 1)
        return self._after(play, self.mine | cells, self.theirs & ~cells, hand)

    def after_their(self, play: Play, cells: int = 0) -> "Position":
        return self._after(play, self.mine & ~cells, self.theirs | cells, self.hand)

    def _after(self, play: Play, mine: int, theirs: int, hand: bytes) -> "Position":
        rank, cell, other = play
        ranks, deck_size, turns_left = bytearray(self.ranks), self.deck_size, self.turns_left - 1
        if other != NO_CELL:
            ranks[cell], ranks[other] = ranks[other], ranks[cell]
        else:
            if cell != NO_CELL:
                ranks[cell] = rank
            if deck_size == 1:
                turns_left = min(turns_left, self.rivals + 1)
            deck_size = max(deck_size - 1, 0)
        return Position(
            bytes(ranks),
            mine,
            theirs,
            self.claimed | mine | theirs,
            hand,
            deck_size,
            turns_left,
            self.rivals,
            self.diagonals,
        )


def ranks_of(game: Game, cards: Sequence[str]) -> bytes:
    return bytes(CARDS[card] for card in cards).translate(
        rank_table(game.gridlock.options.aces_high)
    )


def cells_of(game: Game, seats: Sequence[int]) -> int:
    return mask_of(cell for cell, owner in enumerate(game.gridlock.owners) if owner in seats)


def choices(game: Game, events: Sequence[Event]) -> Iterator[tuple[Move, Play, int]]:
    """Each move worth a thought, with its effect and the cells that it claims.

    A swap that claims nothing uses up neither deck nor grid, so two seats could trade such swaps
    until the turn limit. A bot never makes two in a row.
    """
    openings, idled = Position.seen_in(game).openings(), _has_just_idled(game.viewer_seat, events)
    for move in game.legal_moves:
        play = _effect(game, move)
        cells = openings.get(play, 0)
        if cells or not idled or play.other == NO_CELL:
            yield move, play, cells


def _effect(game: Game, move: Move) -> Play:
    sent, rank = move.gridlock, rank_table(game.gridlock.options.aces_high)
    match sent.WhichOneof("action"):
        case "swap":
            return Play(NO_RANK, CELLS[sent.swap.first], CELLS[sent.swap.second])
        case "replace":
            return Play(rank[CARDS[sent.replace.card]], CELLS[sent.replace.cell])
        case "discard":
            return Play(rank[CARDS[sent.discard.card]])
    return Play()


def _has_just_idled(seat: int, events: Sequence[Event]) -> bool:
    last = next((event.gridlock for event in reversed(events) if event.seat == seat), None)
    return last is not None and last.move.HasField("swap") and not last.claimed
