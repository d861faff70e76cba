"""How a game ended: what its rules say, and what only the table knows."""

from cardhall.v1.game_pb2 import REASON_AWARDED, Outcome
from cardhall_engine.games.seats import outcome_for
from cardhall_engine.table.seating import Seating


def final_outcome(by_rules: Outcome, seating: Seating) -> Outcome:
    if seating.awaited:  # Even a score would tell of a position that was never shown.
        return outcome_for((), by_rules.reason, [0] * len(seating.seats))
    outcome = by_rules
    if outcome.reason == REASON_AWARDED:
        winners = [number for number, seat in seating if seat.awarded]
        outcome = outcome_for(winners, REASON_AWARDED, [each.score for each in outcome.results])
    for result, seat in zip(outcome.results, seating.seats, strict=True):
        result.timed_out = seat.timed_out
    return outcome
