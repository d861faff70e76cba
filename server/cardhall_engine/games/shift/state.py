"""A game of Shift at one moment, and its stored form."""

from typing import NamedTuple

from google.protobuf.message import DecodeError

from cardhall.v1.game_pb2 import REASON_UNSPECIFIED, Reason
from cardhall.v1.shift_pb2 import SHIFT_PHASE_TURN, SUIT_UNSPECIFIED, ShiftPhase, Suit
from cardhall_engine.games.seats import with_hand
from cardhall_engine.records.parsing import parse
from cardhall_engine.records.v1.shift_pb2 import ShiftState


class State(NamedTuple):
    """The record `ShiftState`, whose comments explain each field, as a quick immutable value."""

    short_shift: bool
    perfect_knowledge: bool
    distinct_pairs: bool
    skip_arranging: bool
    max_turns: int
    hands: tuple[bytes, ...]
    phase: ShiftPhase.ValueType
    turn: int
    turn_seat: int
    arranging: bytes
    playing: bytes
    target: int = 0
    asked: Suit.ValueType = SUIT_UNSPECIFIED
    in_transit: Suit.ValueType = SUIT_UNSPECIFIED
    ending: Reason.ValueType = REASON_UNSPECIFIED

    # Nearly every move makes these changes, and these methods are faster than `_replace`.

    def with_hand(self, seat: int, hand: bytes) -> "State":
        return tuple.__new__(State, (*self[:5], with_hand(self.hands, seat, hand), *self[6:]))

    def next_turn(self, seat: int) -> "State":
        return tuple.__new__(State, (*self[:6], SHIFT_PHASE_TURN, self.turn + 1, seat, *self[9:]))


def encode(state: State) -> bytes:
    return ShiftState(**state._asdict()).SerializeToString()


def decode(stored: bytes) -> State:
    record = parse(ShiftState, stored)
    if not (record.hands and record.playing):
        raise DecodeError("the record holds no whole game of Shift")
    return State(
        record.short_shift,
        record.perfect_knowledge,
        record.distinct_pairs,
        record.skip_arranging,
        record.max_turns,
        tuple(record.hands),
        record.phase,
        record.turn,
        record.turn_seat,
        record.arranging,
        record.playing,
        record.target,
        record.asked,
        record.in_transit,
        record.ending,
    )
