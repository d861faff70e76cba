"""A game at one version, and what its players can do to it."""

from collections.abc import Sequence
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
    BOT_UNSPECIFIED,
    REASON_ABANDONED,
    REASON_AWARDED,
    REASON_CALLED_OFF,
    REASON_CANCELLED,
    STATUS_FINISHED,
    STATUS_PLAYING,
    STATUS_WAITING,
    Move,
    Outcome,
    Status,
)
from cardhall_engine import errors
from cardhall_engine.games.seats import outcome_for
from cardhall_engine.records.v1 import table_pb2 as records
from cardhall_engine.records.v1.table_pb2 import GameConfig, Seat
from cardhall_engine.table.banks import Banks
from cardhall_engine.table.seating import Seating

TIMEOUTS_TO_ABANDON: Final = 3
MAX_LOBBY_CHANGES: Final = 500
"""The most seat changes before the start. With the turn limit, this bounds the size of a game."""


class Erasure(NamedTuple):
    player_id: str
    rewritten: Sequence[Event]
    """Each of these events replaces the stored event that has the same version."""


class Change(NamedTuple):
    table: "Table"
    event: Event
    """The event hides nothing. It has no time yet, because the store supplies the time."""
    keeps_deadline: bool = False
    """The seats that must act now were already on the clock, so their deadline stays."""
    erasure: Erasure | None = None
    withdrawal: bool = False
    """The change takes a player out of play, so that the player can be erased."""


class Table:
    """A game at one version. A table is never changed: each action returns the next table."""

    __slots__ = (
        "banks",
        "bot_to_act",
        "outage",
        "outcome",
        "owes_move",
        "paused",
        "seating",
        "state",
        "status",
        "timed",
        "to_act",
        "version",
    )

    def __init__(
        self,
        seating: Seating,
        version: int,
        state: Any,
        banks: Banks | None = None,
        paused: bool = False,
        outage: Event.Outage | None = None,
    ) -> None:
        self.seating = seating
        self.version = version
        self.state = state
        """The rules' state. The cards are dealt at creation, and shown from the start of play."""
        self.banks = banks
        self.outcome = seating.rules.outcome(state)
        self.paused = paused and self.outcome is None
        self.outage = outage
        """The outage since this version was stored, if the table has been credited with one."""
        self.status: Status.ValueType
        self.to_act: tuple[int, ...]
        self.timed: bool
        """The game has a deadline. Nothing happens at it while autoplay stands in for the
        person."""
        if self.outcome is not None:
            self.outcome = _final_outcome(self.outcome, seating)
            self.status, self.to_act, self.timed = STATUS_FINISHED, (), False
        elif seating.awaited:
            self.status, self.to_act, self.timed = STATUS_WAITING, (), seating.wait > 0
        else:
            self.status, self.to_act = STATUS_PLAYING, seating.rules.to_act(state)
            self.timed = seating.has_clock and not seating.people.isdisjoint(self.to_act)

        self.owes_move = False
        """A seat that has resigned must still move, so the server does it."""
        self.bot_to_act = 0
        """The first seat for which a bot must move, or 0."""
        if seating.resigned and not paused:
            self.owes_move = not seating.resigned.isdisjoint(self.to_act)
        if seating.automatic and not paused:
            self.bot_to_act = min(seating.automatic.intersection(self.to_act), default=0)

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
        return self.seating.attended.intersection(() if self.paused else self.to_act)

    @property
    def on_the_clock(self) -> bool:
        """Whether the deadline will bring a timeout."""
        if self.paused or not self.timed:
            return False
        return not (self.to_act and self.seating.attended.isdisjoint(self.to_act))

    @property
    def counts_time(self) -> bool:
        """Whether an outage could cost someone time, on this turn or a later one."""
        if self.paused or self.outcome is not None:
            return False
        return self.seating.has_clock or self.seating.wait > 0 or self.seating.away_time > 0

    @property
    def on_bank(self) -> int:
        """The seat whose bank is running, or 0. No bank runs before the first turn, or while
        several seats move at once."""
        runs = self.banks and self.timed and self.turn_number and len(self.to_act) == 1
        return self.to_act[0] if runs else 0

    @staticmethod
    def create(config: GameConfig) -> Change:
        seating = Seating.from_config(config)
        banks = Banks((seating.bank,) * len(seating.seats)) if seating.bank else None
        table = Table(seating, 1, seating.rules.start(config.created, config.seed), banks)
        return Change(table, Event(version=1, cause=CAUSE_PLAYER, created=config.created))

    def at(self, time: int) -> "Table":
        """Returns this table with its banks settled, given the time at which it was stored."""
        if self.banks is None:
            return self
        banks = self.banks.at(time, self.seating, self.on_bank)
        return Table(self.seating, self.version, self.state, banks, self.paused)

    def join(self, name: str, player_id: str, occupant: bytes) -> Change:
        self.check_not_over()
        if not self.seating.open_seats:
            reserved = " or reserved" if self.seating.reserved else ""
            raise errors.GameFull(f"every seat is taken{reserved}")
        self.check_lobby_limit()
        seat = self.seating.open_seats[0]
        seating = self.seating.reseat(seat, Seat(name=name, player_id=player_id, occupant=occupant))
        return self._joined(seating, seat)

    def take_reserved(self, seat: int) -> Change | None:
        """Seats the person for whom `seat` is reserved. Returns None if it is not reserved."""
        if seat not in self.seating.reserved:
            return None
        self.check_not_over()
        self.check_lobby_limit()
        return self._joined(self.seating.amend(seat, reserved=False), seat)

    def move(
        self,
        seat: int,
        move: Move,
        cause: Cause.ValueType = CAUSE_PLAYER,
        expected_version: int | None = None,
    ) -> Change:
        """Plays a clean move."""
        seating = self.seating
        on_turn = seat in self.to_act and not (self.paused or seat in seating.resigned)
        if not (on_turn and expected_version in (None, self.version)):
            self._check_move(seat, cause, expected_version)
        state, event = seating.rules.play(self.state, seat, move)
        if cause == CAUSE_TIMEOUT:
            return self._after_timeout(state, event, seat)
        if seating.has_clock and seating[seat].timeouts:
            seating = seating.amend(seat, timeouts=0, timeout_turn=0)
        return self.then(seating, state, event, seat, cause)

    def resign(
        self, seat: int, cause: Cause.ValueType = CAUSE_PLAYER, claimed_by: int = 0
    ) -> Change:
        """Resigns the seat. Before the start, the player leaves and the seat is free again."""
        self.check_not_over()
        if not self.started:
            return self._leave(seat, cause)
        self.check_not_resigned(seat)
        seating = self.seating.amend(
            seat, resigned=True, timed_out=cause == CAUSE_TIMEOUT, autoplay=BOT_UNSPECIFIED
        )
        state = seating.rules.resign(self.state, seat)
        event = Event(resigned=Event.Resigned(), claimed_by=claimed_by)
        return self.then(seating, state, event, seat, cause)

    def make_owed_move(self, chance: Random) -> Change:
        seat = min(self.seating.resigned.intersection(self.to_act))
        return self.force(seat, CAUSE_RESIGNED, chance)

    def force(self, seat: int, cause: Cause.ValueType, chance: Random) -> Change:
        """Makes the move that reveals nothing, for a seat that has not chosen one."""
        return self.move(seat, self.seating.rules.forced_move(self.state, seat, chance), cause)

    def cancel(self) -> Change:
        """Returns the change that open streams are sent when an unfinished game is deleted. This
        change is never stored."""
        state = self.seating.rules.stop(self.state, REASON_CANCELLED)
        event = Event(cancelled=Event.Cancelled())
        return self.then(self.seating, state, event, 0, CAUSE_UNSPECIFIED)

    def erase(self) -> Change:
        """Records that a player was erased. No other change may follow the outcome."""
        return self.then(self.seating, self.state, Event(erased=Event.Erased()), 0)

    def then(
        self,
        seating: Seating,
        state: Any,
        event: Event,
        seat: int,
        cause: Cause.ValueType = CAUSE_PLAYER,
        *,
        paused: bool | None = None,
    ) -> Change:
        """Makes the next version. Every change ends here, to complete its event and its clocks."""
        paused = self.paused if paused is None else paused
        table = Table(seating, self.version + 1, state, self.banks, paused)
        event.version, event.seat, event.cause = table.version, seat, cause
        if self.outage is not None:
            event.outage.CopyFrom(self.outage)
        if table.outcome is not None and self.outcome is None:
            event.outcome.CopyFrom(table.outcome)
        keeps_deadline = self.timed and self._clock_runs_on(table, seat, cause)
        if self.banks is not None:
            table.banks = self._banks_after(self.banks, table, event, keeps_deadline)
        return Change(table, event, keeps_deadline)

    def check_not_over(self) -> None:
        if self.outcome is not None:
            raise errors.GameOver(f"the game ended at version {self.version}")

    def check_version(self, expected: int | None) -> None:
        """Checks the version for a change to this game. `GameOver` outranks a version conflict."""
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
                f"waiting for someone to join {_name_seats(self.seating.awaited)}"
            )

    def check_not_paused(self) -> None:
        if self.paused:
            raise errors.GamePaused("the game is paused: move once it has been resumed")

    def check_not_resigned(self, seat: int) -> None:
        if seat in self.seating.resigned:
            raise errors.SeatResigned(f"seat {seat} has resigned")

    def check_turn(self, seat: int) -> None:
        if seat not in self.to_act:
            raise errors.NotYourTurn(
                f"you are seat {seat}, and the game is waiting for {_name_seats(self.to_act)}"
            )

    def check_seat(self, field: str, seat: int) -> None:
        count = len(self.seating.seats)
        if not 1 <= seat <= count:
            raise errors.InvalidRequest(field, f"must be from 1 to {count}, not {seat}")

    def check_lobby_limit(self) -> None:
        if self.version > MAX_LOBBY_CHANGES:
            raise errors.GameFull(f"seats have changed hands {MAX_LOBBY_CHANGES} times: start anew")

    def encode(self) -> bytes:
        rest = records.Table(version=self.version, state=self.seating.rules.encode(self.state))
        if self.banks is not None:
            rest.banks.CopyFrom(self.banks.encode())
        rest.paused = self.paused
        return self.seating.encoded + rest.SerializeToString()

    @staticmethod
    def decode(encoded: bytes) -> "Table":
        record = records.Table.FromString(encoded)
        seating = Seating.decode(record.lineup)
        banks = Banks.decode(record.banks) if seating.bank else None
        return Table(
            seating, record.version, seating.rules.decode(record.state), banks, record.paused
        )

    def _check_move(self, seat: int, cause: Cause.ValueType, expected_version: int | None) -> None:
        """Raises the reason why the seat may not move, if there is one. The order of the checks is
        part of the API."""
        self.check_not_over()
        self.check_version(expected_version)
        self.check_started()
        self.check_not_paused()
        if cause != CAUSE_RESIGNED:
            self.check_not_resigned(seat)
        self.check_turn(seat)

    def _joined(self, seating: Seating, seat: int) -> Change:
        joined = Event.Joined(name=seating[seat].name, player_id=seating[seat].player_id)
        return self.then(seating, self.state, Event(joined=joined), seat)

    def _leave(self, seat: int, cause: Cause.ValueType) -> Change:
        seating, state, created = self.seating, self.state, self.seating.config.created
        if seat in seating.awaited:
            raise errors.GameNotStarted(f"seat {seat} is empty: nobody is there to leave")
        invited = created.rematch and seat in seating.people and not seating[seat].occupant
        if invited or seating[seat].held:
            seating = seating.amend(seat, reserved=True)
        else:
            seating = seating.reseat(seat, Seat(open=True))
        # A matched table is called off when its last person leaves, or when it is too near
        # `MAX_LOBBY_CHANGES` to be filled.
        unfillable = self.version + len(seating.awaited) > MAX_LOBBY_CHANGES
        if created.matched and (seating.empty or unfillable):
            state = seating.rules.stop(state, REASON_CALLED_OFF)
        return self.then(seating, state, Event(left=Event.Left()), seat, cause)

    def _after_timeout(self, state: Any, event: Event, seat: int) -> Change:
        """A timeout uses up the rest of the seat's turn, and counts once for each turn."""
        seating, turn = self.seating, self.turn_number
        if turn != seating[seat].timeout_turn:  # Arranging is turn 0, so it never counts.
            seating = seating.amend(seat, timeouts=seating[seat].timeouts + 1, timeout_turn=turn)
        change = self.then(seating, state, event, seat, CAUSE_TIMEOUT)
        if change.table.to_act == (seat,) and change.table.turn_number == turn:
            return change
        all_away = all(seating[person].timeouts >= TIMEOUTS_TO_ABANDON for person in seating.people)
        if all_away and change.table.outcome is None:
            state = seating.rules.stop(state, REASON_ABANDONED)
            return self.then(seating, state, event, seat, CAUSE_TIMEOUT)
        return change

    def _clock_runs_on(self, after: "Table", seat: int, cause: Cause.ValueType) -> bool:
        if (after.status, after.turn_number) != (self.status, self.turn_number):
            return False
        # Only a move that a seat makes in time, or a resignation, stops its clock.
        stopped = {seat} if after.state is not self.state and cause != CAUSE_TIMEOUT else set()
        return set(after.to_act) - after.seating.resigned <= set(self.to_act) - stopped

    def _banks_after(self, banks: Banks, after: "Table", event: Event, same_move: bool) -> Banks:
        seating, earned, turn_seat = self.seating, 0, banks.turn_seat
        ran = 0 if self.paused else self.on_bank
        if ran and event.cause == CAUSE_TIMEOUT and not event.claimed_by:
            banks, ran = banks.charge(ran, banks.left[ran - 1], seating), 0
        if self.turn_number and event.WhichOneof("change") == seating.rules.field:
            turn_seat = turn_seat or event.seat
            if after.turn_number != self.turn_number or after.outcome is not None:
                earned = turn_seat if turn_seat in seating.people else 0
        if after.turn_number != self.turn_number:
            turn_seat = 0
        if not self.started:  # Open seats may have been dropped. No bank has been used yet.
            banks = banks._replace(left=banks.left[: len(after.seating.seats)])
        return banks._replace(ran=ran, earned=earned, turn_seat=turn_seat, new_move=not same_move)


def _final_outcome(by_rules: Outcome, seating: Seating) -> Outcome:
    """Adds to the rules' outcome what only the table knows: an award, and who ran out of time."""
    if seating.awaited:  # Even a score would tell of a position that was never shown.
        return outcome_for((), by_rules.reason, [0] * len(seating.seats))
    outcome = by_rules
    if outcome.reason == REASON_AWARDED:
        winners = [number for number, seat in seating if seat.awarded]
        outcome = outcome_for(winners, REASON_AWARDED, [each.score for each in outcome.results])
    for result, seat in zip(outcome.results, seating.seats, strict=True):
        result.timed_out = seat.timed_out
    return outcome


def _name_seats(seats: tuple[int, ...]) -> str:
    return ("seat " if len(seats) == 1 else "seats ") + ", ".join(map(str, seats))
