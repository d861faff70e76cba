"""A game at one version, and every change that leads to the next."""

from random import Random
from typing import Any, Final, NamedTuple

from cardhall.v1.event_pb2 import (
    CAUSE_PLAYER,
    CAUSE_RESIGNED,
    CAUSE_TIMEOUT,
    CAUSE_UNSPECIFIED,
    Cause,
    Event,
)
from cardhall.v1.game_pb2 import (
    ON_TIMEOUT_RESIGN,
    REASON_ABANDONED,
    REASON_CANCELLED,
    STATUS_FINISHED,
    STATUS_PLAYING,
    STATUS_WAITING,
    Move,
    Status,
)
from cardhall_engine import errors
from cardhall_engine.records.v1 import table_pb2 as records
from cardhall_engine.records.v1.table_pb2 import Charter, Seat
from cardhall_engine.table.seating import Seating

TIMEOUTS_TO_ABANDON: Final = 3
MAX_LOBBY_CHANGES: Final = 500
"""Joins and leaves. With the turn limit, this bounds the size of a game."""


class Change(NamedTuple):
    table: "Table"
    event: Event
    """Hides nothing, and has no time: that comes from the store."""
    keeps_deadline: bool = False
    """Whoever must act now was already on the clock, which therefore runs on."""


class Table:
    """Never changed once made."""

    __slots__ = (
        "bot_to_act",
        "on_the_clock",
        "outcome",
        "owes_move",
        "seating",
        "state",
        "status",
        "to_act",
        "version",
    )

    def __init__(self, seating: Seating, version: int, state: Any) -> None:
        self.seating = seating
        self.version = version
        self.state = state
        """The rules' state. The cards are dealt at creation, and shown from the start of play."""
        self.outcome = seating.rules.outcome(state)
        self.status: Status.ValueType
        self.to_act: tuple[int, ...]
        if self.outcome is not None:
            self.status, self.to_act = STATUS_FINISHED, ()
        elif seating.open_seats:
            self.status, self.to_act = STATUS_WAITING, ()
        else:
            self.status, self.to_act = STATUS_PLAYING, seating.rules.to_act(state)

        to_act, bots, resigned = self.to_act, seating.bots, seating.resigned
        self.on_the_clock = seating.move_time > 0 and not seating.people.isdisjoint(to_act)
        self.owes_move = not resigned.isdisjoint(to_act)
        """A seat that has resigned must still move, so the server does it."""
        self.bot_to_act = min(bots.intersection(to_act) - resigned, default=0) if bots else 0
        """The first bot that must move, or 0."""

    @property
    def cancelled(self) -> bool:
        return self.outcome is not None and self.outcome.reason == REASON_CANCELLED

    @property
    def turn_number(self) -> int:
        return 0 if self.seating.open_seats else self.seating.rules.turn_number(self.state)

    @staticmethod
    def create(charter: Charter) -> Change:
        seating = Seating.from_charter(charter)
        table = Table(seating, 1, seating.rules.start(charter.created, charter.seed))
        return Change(table, Event(version=1, cause=CAUSE_PLAYER, created=charter.created))

    def join(self, name: str, player_id: str, occupant: bytes) -> Change:
        self._check_not_over()
        if not self.seating.open_seats:
            raise errors.GameFull("every seat is taken")
        if self.version > MAX_LOBBY_CHANGES:
            raise errors.GameFull(f"seats have changed hands {MAX_LOBBY_CHANGES} times: start anew")
        seat = self.seating.open_seats[0]
        seating = self.seating.reseat(seat, Seat(name=name, player_id=player_id, occupant=occupant))
        event = Event(joined=Event.Joined(name=name, player_id=player_id))
        return self._then(seating, self.state, event, seat, CAUSE_PLAYER)

    def move(
        self,
        seat: int,
        move: Move,
        cause: Cause.ValueType = CAUSE_PLAYER,
        expected_version: int | None = None,
    ) -> Change:
        """Plays a clean move. The order of the checks is part of the API."""
        seating = self.seating
        self._check_not_over()
        if expected_version is not None and expected_version != self.version:
            raise errors.VersionConflict(
                f"the game is at version {self.version}, not {expected_version}: read it again",
                version=str(self.version),
            )
        if seating.open_seats:
            raise errors.GameNotStarted(f"waiting for someone to join {_name(seating.open_seats)}")
        if cause != CAUSE_RESIGNED:
            self._check_not_resigned(seat)
        if seat not in self.to_act:
            raise errors.NotYourTurn(
                f"you are seat {seat}, and the game is waiting for {_name(self.to_act)}"
            )
        state, event = seating.rules.play(self.state, seat, move)
        if cause == CAUSE_TIMEOUT:
            return self._after_timeout(state, event, seat)
        if seating.move_time and seating[seat].timeouts:
            seating = seating.amend(seat, timeouts=0, timeout_turn=0)
        return self._then(seating, state, event, seat, cause)

    def resign(self, seat: int, cause: Cause.ValueType = CAUSE_PLAYER) -> Change:
        self._check_not_over()
        if self.status == STATUS_WAITING:
            seating = self.seating.reseat(seat, Seat(open=True))
            return self._then(seating, self.state, Event(left=Event.Left()), seat, cause)
        self._check_not_resigned(seat)
        seating = self.seating.amend(seat, resigned=True)
        state = seating.rules.resign(self.state, seat)
        return self._then(seating, state, Event(resigned=Event.Resigned()), seat, cause)

    def make_owed_move(self, chance: Random) -> Change:
        seat = min(self.seating.resigned.intersection(self.to_act))
        return self.force(seat, CAUSE_RESIGNED, chance)

    def time_out(self, chance: Random) -> Change:
        """Acts for the first person on the clock."""
        seat = min(self.seating.people.intersection(self.to_act))
        if self.seating.charter.created.clock.on_timeout == ON_TIMEOUT_RESIGN:
            return self.resign(seat, CAUSE_TIMEOUT)
        return self.force(seat, CAUSE_TIMEOUT, chance)

    def force(self, seat: int, cause: Cause.ValueType, chance: Random) -> Change:
        """Makes the move that reveals nothing, for a seat that has not chosen one."""
        return self.move(seat, self.seating.rules.forced_move(self.state, seat, chance), cause)

    def cancel(self) -> Change:
        """What open streams are told when an unfinished game is deleted. Never stored."""
        state = self.seating.rules.stop(self.state, REASON_CANCELLED)
        event = Event(cancelled=Event.Cancelled())
        return self._then(self.seating, state, event, 0, CAUSE_UNSPECIFIED)

    def encode(self) -> bytes:
        rest = records.Table(version=self.version, state=self.seating.rules.encode(self.state))
        return self.seating.encoded + rest.SerializeToString()

    @staticmethod
    def decode(encoded: bytes) -> "Table":
        record = records.Table.FromString(encoded)
        seating = Seating.decode(record.lineup)
        return Table(seating, record.version, seating.rules.decode(record.state))

    def _after_timeout(self, state: Any, event: Event, seat: int) -> Change:
        """A timeout uses up the rest of the seat's turn, and counts once for each turn."""
        seating, turn = self.seating, self.turn_number
        if turn != seating[seat].timeout_turn:  # Arranging is turn 0, so it never counts.
            seating = seating.amend(seat, timeouts=seating[seat].timeouts + 1, timeout_turn=turn)
        change = self._then(seating, state, event, seat, CAUSE_TIMEOUT)
        if change.table.to_act == (seat,) and change.table.turn_number == turn:
            return change._replace(keeps_deadline=True)
        all_away = all(seating[person].timeouts >= TIMEOUTS_TO_ABANDON for person in seating.people)
        if all_away and change.table.outcome is None:
            state = seating.rules.stop(state, REASON_ABANDONED)
            return self._then(seating, state, event, seat, CAUSE_TIMEOUT)
        return change

    def _then(
        self,
        seating: Seating,
        state: Any,
        event: Event,
        seat: int,
        cause: Cause.ValueType,
    ) -> Change:
        table = Table(seating, self.version + 1, state)
        event.version, event.seat, event.cause = table.version, seat, cause
        if table.outcome is not None:
            event.outcome.CopyFrom(table.outcome)
        keeps_deadline = (
            self.on_the_clock
            and table.turn_number == self.turn_number
            and set(table.to_act) - seating.resigned <= set(self.to_act) - {seat}
        )
        return Change(table, event, keeps_deadline)

    def _check_not_over(self) -> None:
        if self.outcome is not None:
            raise errors.GameOver(f"the game ended at version {self.version}")

    def _check_not_resigned(self, seat: int) -> None:
        if seat in self.seating.resigned:
            raise errors.SeatResigned(f"seat {seat} has resigned")


def _name(seats: tuple[int, ...]) -> str:
    return ("seat " if len(seats) == 1 else "seats ") + ", ".join(map(str, seats))
