"""What game is being played, and by whom."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, Self

from google.protobuf.unknown_fields import UnknownFieldSet

from cardhall.v1.game_pb2 import Bot, Game, SeatSpec
from cardhall_engine.games import GAMES
from cardhall_engine.games.deal import commitment
from cardhall_engine.records.parsing import TooNew, parse
from cardhall_engine.records.v1 import table_pb2 as records
from cardhall_engine.records.v1.table_pb2 import Charter, Seat


class Seating:
    """A game's charter and seats. Versions share one until a seat changes, and with it
    everything that is worked out from it. Neither message may be changed."""

    def __init__(self, charter: Charter, seats: Sequence[Seat]) -> None:
        self.charter = charter
        self.seats = tuple(seats)
        self.game_id = charter.game_id
        self.definition = GAMES[str(charter.created.WhichOneof("options"))]
        self.rules = self.definition.rules
        self.open_seats = tuple(number for number, seat in self if seat.open)
        self.bots = frozenset(number for number, seat in self if seat.bot)
        self.resigned = frozenset(number for number, seat in self if seat.resigned)
        self.people = frozenset(number for number, _ in self) - self.bots - self.resigned
        """The seats that a person still plays."""
        self.move_time = charter.created.clock.move_time.ToMicroseconds()
        """In microseconds, or 0 without a clock."""

    @classmethod
    def from_charter(cls, charter: Charter) -> Self:
        return cls(charter, [_seat_from(spec) for spec in charter.created.seats])

    def __iter__(self) -> Iterator[tuple[int, Seat]]:
        return enumerate(self.seats, start=1)

    def __getitem__(self, number: int) -> Seat:
        return self.seats[number - 1]

    def reseat(self, number: int, seat: Seat) -> "Seating":
        return Seating(self.charter, [seat if n == number else old for n, old in self])

    def amend(self, number: int, **fields: Any) -> "Seating":
        """The same occupant, with some fields changed."""
        seat = Seat()
        seat.CopyFrom(self[number])
        for name, value in fields.items():
            setattr(seat, name, value)
        return self.reseat(number, seat)

    @cached_property
    def seats_by_player(self) -> Mapping[str, tuple[int, ...]]:
        """The seats that each person with an id has. A key may put one id in several."""
        found: dict[str, tuple[int, ...]] = {}
        for number, seat in self:
            if seat.player_id and not seat.bot:
                found[seat.player_id] = (*found.get(seat.player_id, ()), number)
        return found

    @cached_property
    def public(self) -> Game:
        """The fields of a view that anyone may see and that only a new seating changes."""
        charter, created = self.charter, self.charter.created
        game = Game(
            game_id=self.game_id,
            kind=self.rules.kind,
            preset=charter.preset,
            deal_commitment="" if charter.preset else commitment(charter.seed),
            visibility=created.visibility,
            clock=created.clock if self.move_time else None,
            max_turns=created.max_turns,
        )
        for number, seat in self:
            game.seats.add(
                seat=number, name=seat.name, open=seat.open, bot=seat.bot, resigned=seat.resigned
            )
        return game

    @cached_property
    def encoded(self) -> bytes:
        """A `Table` record with only its `lineup`. Messages concatenate, so the rest can follow."""
        record = records.Lineup(charter=self.charter, seats=self.seats)
        return records.Table(
            lineup=record.SerializeToString(deterministic=True)
        ).SerializeToString()

    @staticmethod
    @lru_cache(maxsize=4096)
    def decode(encoded: bytes) -> "Seating":
        record = parse(records.Lineup, encoded)
        seating = Seating(record.charter, record.seats)
        if len(UnknownFieldSet(getattr(record.charter.created, seating.rules.name))):
            raise TooNew(f"{seating.rules.name}'s options")
        return seating


def _seat_from(spec: SeatSpec) -> Seat:
    name = spec.name
    if spec.bot and not name:
        name = Bot.Name(spec.bot).removeprefix("BOT_").capitalize() + " bot"
    return Seat(name=name, player_id=spec.player_id, open=spec.open, bot=spec.bot)
