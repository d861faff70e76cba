"""How a game stands at one version: who is to act, whose clock runs, and what that rules out."""

from typing import Any, Final

from cardhall.v1.game_pb2 import (
    REASON_CANCELLED,
    STATUS_FINISHED,
    STATUS_PLAYING,
    STATUS_WAITING,
    Status,
)
from cardhall_engine import errors
from cardhall_engine.table.banks import Banks
from cardhall_engine.table.results import final_outcome
from cardhall_engine.table.seating import Seating

MAX_LOBBY_CHANGES: Final = 500
"""Changes of seat before the start. With the turn limit, this bounds the size of a game."""


class Standing:
    __slots__ = (
        "banks",
        "bot_to_act",
        "outcome",
        "owes_move",
        "seating",
        "state",
        "status",
        "timed",
        "to_act",
        "version",
    )

    def __init__(
        self, seating: Seating, version: int, state: Any, banks: Banks | None = None
    ) -> None:
        self.seating = seating
        self.version = version
        self.state = state
        """The rules' state. The cards are dealt at creation, and shown from the start of play."""
        self.banks = banks
        self.outcome = seating.rules.outcome(state)
        self.status: Status.ValueType
        self.to_act: tuple[int, ...]
        self.timed: bool
        """There is a deadline, though while autoplay stands in for a person nothing comes of it."""
        if self.outcome is not None:
            self.outcome = final_outcome(self.outcome, seating)
            self.status, self.to_act, self.timed = STATUS_FINISHED, (), False
        elif seating.awaited:
            self.status, self.to_act, self.timed = STATUS_WAITING, (), seating.wait > 0
        else:
            self.status, self.to_act = STATUS_PLAYING, seating.rules.to_act(state)
            self.timed = seating.has_clock and not seating.people.isdisjoint(self.to_act)

        self.owes_move = not seating.resigned.isdisjoint(self.to_act)
        """A seat that has resigned must still move, so the server does it."""
        automatic = seating.automatic
        self.bot_to_act = min(automatic.intersection(self.to_act), default=0) if automatic else 0
        """The first seat for which a bot must move, or 0."""

    @property
    def started(self) -> bool:
        """Whether the cards have been turned up."""
        return not self.seating.awaited

    @property
    def cancelled(self) -> bool:
        return self.outcome is not None and self.outcome.reason == REASON_CANCELLED

    @property
    def turn_number(self) -> int:
        return 0 if self.seating.awaited else self.seating.rules.turn_number(self.state)

    @property
    def people_to_act(self) -> frozenset[int]:
        """The seats whose next move is a person's to make."""
        return self.seating.attended.intersection(self.to_act)

    @property
    def on_the_clock(self) -> bool:
        """Whether the deadline will bring a timeout."""
        return self.timed and not (self.to_act and self.seating.attended.isdisjoint(self.to_act))

    @property
    def on_bank(self) -> int:
        """The seat whose bank is running, or 0. None runs before the first turn, nor while
        several seats move at once."""
        runs = self.banks and self.timed and self.turn_number and len(self.to_act) == 1
        return self.to_act[0] if runs else 0

    def check_not_over(self) -> None:
        if self.outcome is not None:
            raise errors.GameOver(f"the game ended at version {self.version}")

    def check_version(self, expected: int | None) -> None:
        """For a change to this game, so if it is over, that is said first."""
        if expected is not None and expected != self.version:
            self.check_not_over()
            self.check_at(expected)

    def check_at(self, expected: int | None) -> None:
        if expected is not None and expected != self.version:
            raise errors.VersionConflict(
                f"the game is at version {self.version}, not {expected}: read it again",
                version=str(self.version),
            )

    def check_started(self) -> None:
        if self.seating.awaited:
            raise errors.GameNotStarted(
                f"waiting for someone to join {_name(self.seating.awaited)}"
            )

    def check_not_resigned(self, seat: int) -> None:
        if seat in self.seating.resigned:
            raise errors.SeatResigned(f"seat {seat} has resigned")

    def check_turn(self, seat: int) -> None:
        if seat not in self.to_act:
            raise errors.NotYourTurn(
                f"you are seat {seat}, and the game is waiting for {_name(self.to_act)}"
            )

    def check_seat(self, field: str, seat: int) -> None:
        if not 1 <= seat <= (count := len(self.seating.seats)):
            raise errors.InvalidRequest(field, f"must be from 1 to {count}, not {seat}")

    def check_lobby_limit(self) -> None:
        if self.version > MAX_LOBBY_CHANGES:
            raise errors.GameFull(f"seats have changed hands {MAX_LOBBY_CHANGES} times: start anew")


def _name(seats: tuple[int, ...]) -> str:
    return ("seat " if len(seats) == 1 else "seats ") + ", ".join(map(str, seats))
