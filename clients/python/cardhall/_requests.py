"""Building requests from what is convenient to type."""

from collections.abc import Iterable
from typing import Any, Literal
from uuid import uuid4

from cardhall.v1.game_pb2 import Bot, Game, Move, SeatSpec
from cardhall.v1.service_pb2 import SubmitMoveRequest


def bot(level: Literal["random", "greedy", "strong"] | Bot.ValueType = "strong") -> SeatSpec:
    """A seat that the server plays."""
    return SeatSpec(bot=enum_value(Bot, level))


def open_seat() -> SeatSpec:
    """A seat left for `join_game`."""
    return SeatSpec(open=True)


def enum_value(enum: Any, value: str | int) -> Any:
    """Takes a value of `enum` as it is, or its short name: "left" for `END_LEFT`."""
    if not isinstance(value, str):
        return value
    by_name = {name.partition("_")[2].lower(): number for name, number in enum.items() if number}
    try:
        return by_name[value.strip().lower()]
    except KeyError:
        kind, choices = enum.DESCRIPTOR.name.lower(), ", ".join(by_name)
        raise ValueError(f"unknown {kind} {value!r}: choose from {choices}") from None


def seat_specs(seats: Iterable[str | SeatSpec]) -> list[SeatSpec]:
    if isinstance(seats, str):
        raise TypeError('seats takes one item for each seat, such as ["North", "South"]')
    return [SeatSpec(name=seat) if isinstance(seat, str) else seat for seat in seats]


def id_or_new(request_id: str | None) -> str:
    return request_id or str(uuid4())


def move_request(
    game: Game, move: Move, request_id: str | None, include_legal_moves: bool
) -> SubmitMoveRequest:
    if not isinstance(game, Game):
        raise TypeError("a move takes the Game that it was chosen in, for its id and version")
    return SubmitMoveRequest(
        game_id=game.game_id,
        move=move,
        # All seats arrange at once, so the version moves under each of them.
        expected_version=None if move.shift.HasField("arrange") else game.version,
        request_id=id_or_new(request_id),
        include_legal_moves=include_legal_moves,
    )
