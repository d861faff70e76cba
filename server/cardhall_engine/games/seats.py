"""Turn order and results, which are the same in every game.

A group of seats is a `bytes` value, with one byte for each seat's number.
"""

from collections.abc import Sequence

from cardhall.v1.game_pb2 import (
    REASON_ABANDONED,
    REASON_CALLED_OFF,
    REASON_CANCELLED,
    RESULT_DRAW,
    RESULT_LOSS,
    RESULT_NONE,
    RESULT_WIN,
    Game,
    Outcome,
    Reason,
)


def all_seats(count: int) -> bytes:
    return bytes(range(1, count + 1))


def still_playing(game: Game) -> bytes:
    return bytes(seat.seat for seat in game.seats if not seat.resigned)


def without(group: bytes, member: int) -> bytes:
    return group.replace(bytes((member,)), b"")


def seat_after(seat: int, playing: bytes) -> int:
    """Returns the seat in `playing` that follows `seat`. `playing` is in rising order, and need not
    hold `seat`."""
    for other in playing:
        if other > seat:
            return other
    return playing[0]


def round_from(seat: int, playing: bytes) -> bytes:
    """Returns the seats in `playing` in turn order, starting with `seat`."""
    start = playing.index(seat)
    return playing[start:] + playing[:start]


def with_hand(hands: tuple[bytes, ...], seat: int, hand: bytes) -> tuple[bytes, ...]:
    changed = list(hands)
    changed[seat - 1] = hand
    return tuple(changed)


def outcome_for(leaders: Sequence[int], reason: Reason.ValueType, scores: Sequence[int]) -> Outcome:
    """A sole leader wins, several draw, and every other seat loses. A game that was cut short
    has no result."""
    cut_short = reason in (REASON_ABANDONED, REASON_CALLED_OFF, REASON_CANCELLED)
    alone = len(leaders) == 1 and not cut_short
    outcome = Outcome(winner=leaders[0] if alone else 0, reason=reason)
    lead = RESULT_WIN if alone else RESULT_DRAW
    for seat, score in enumerate(scores, 1):
        result = RESULT_NONE if cut_short else lead if seat in leaders else RESULT_LOSS
        outcome.results.add(seat=seat, result=result, score=score)
    return outcome
