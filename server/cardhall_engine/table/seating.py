"""What game is being played, and by whom."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, Self
from weakref import WeakValueDictionary

from google.protobuf.unknown_fields import UnknownFieldSet

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import BOT_GREEDY, BOT_RANDOM, Bot, Game, SeatSpec
from cardhall_engine.games import GAMES
from cardhall_engine.games.deal import commitment
from cardhall_engine.records.parsing import TooNew, parse
from cardhall_engine.records.v1 import table_pb2 as records
from cardhall_engine.records.v1.table_pb2 import GameConfig, Seat

_stored: "WeakValueDictionary[bytes, Seating]" = WeakValueDictionary()
"""Seatings by their encoding, so that a game that was just stored reads back as the same object."""


class Seating:
    """A game's config and its seats.

    Versions share one `Seating`, and everything that is worked out from it, until a seat changes.
    So neither the config nor a seat's message may be changed.
    """

    def __init__(self, config: GameConfig, seats: Sequence[Seat]) -> None:
        self.config = config
        self.seats = tuple(seats)
        self.game_id = config.game_id
        created = config.created
        self.definition = GAMES.of(created)
        self.rules = self.definition.rules
        numbered = list(self)
        self.open_seats = tuple([number for number, seat in numbered if seat.open])
        self.reserved = tuple([number for number, seat in numbered if seat.reserved])
        self.awaited = tuple(sorted(self.open_seats + self.reserved))
        """The seats that are open or reserved. The game starts when there are none."""
        self.bots = frozenset([number for number, seat in numbered if seat.bot])
        self.resigned = frozenset([number for number, seat in numbered if seat.resigned])
        in_play = frozenset(range(1, len(numbered) + 1)) - self.resigned
        self.people = in_play - self.bots
        """The seats that a person still plays."""
        self.attended = self.people - {number for number, seat in numbered if seat.autoplay}
        self.automatic = in_play - self.attended
        """The seats that a bot plays, as its own or on autoplay."""

        # These times are in microseconds, and 0 means that the game has no such time.
        self.move_time = self.bank = self.increment = self.away_time = self.wait = 0
        self.has_clock = created.HasField("clock")
        if self.has_clock:
            self.move_time = created.clock.move_time.ToMicroseconds()
            self.bank = created.clock.bank.ToMicroseconds()
            self.increment = created.clock.increment.ToMicroseconds() if self.bank else 0
        if created.HasField("away_time"):
            self.away_time = created.away_time.ToMicroseconds()
        if self.awaited and created.HasField("wait"):
            self.wait = created.wait.time.ToMicroseconds()
        self.limits_time = self.has_clock or self.away_time > 0 or created.HasField("wait")
        """Whether time can matter at any stage of the game."""

    @classmethod
    def from_config(cls, config: GameConfig) -> Self:
        created = config.created
        return cls(config, [seat_from(spec, reserve=created.rematch) for spec in created.seats])

    @cached_property
    def seated(self) -> frozenset[int]:
        """The seats in which a person sits, resigned or not."""
        return frozenset(number for number, _ in self).difference(self.bots, self.awaited)

    @cached_property
    def token_holders(self) -> frozenset[int]:
        """The seats whose token works. A rematch gives out no token until its seat is taken."""
        return self.seated.union(number for number in self.reserved if self[number].held)

    @cached_property
    def moved(self) -> Mapping[int, int]:
        """The seats that moved when open seats were dropped, from former number to new number. No
        seat has a former number any more, so a caller who still uses one is not misunderstood."""
        return {seat.former_number: number for number, seat in self if seat.former_number}

    def first_number(self, number: int) -> int:
        """Returns the number that a seat had when the game was created."""
        return self[number].former_number or number

    def follow(self, number: int) -> int:
        """Returns the seat that had this number before the start, or 0 if that seat was dropped."""
        stayed = number <= len(self.seats) and not self[number].former_number
        return number if stayed else self.moved.get(number, 0)

    @property
    def as_dealt(self) -> Event.Created:
        """The game's options, for the seats that it has now. If the seat that was to go first has
        been dropped, the deal picks another."""
        created = Event.Created()
        created.CopyFrom(self.config.created)
        del created.seats[len(self.seats) :]
        created.first_seat = created.first_seat and self.follow(created.first_seat)
        return created

    @property
    def empty(self) -> bool:
        return not self.seated

    @property
    def host(self) -> str:
        """The id of the player who created the game, if one did."""
        return self.config.created.seats[0].player_id if self.config.player_hosts else ""

    @property
    def allows_hints(self) -> bool:
        """Whether a seat may ask for hints and switch autoplay on. An open seat counts as a
        person's, because a person may yet take it."""
        created = self.config.created
        return created.allow_hints or (created.anonymous and len(self.seats) - len(self.bots) <= 1)

    @property
    def allows_rematch(self) -> bool:
        return self.config.created.allow_rematch or self.config.created.anonymous

    @property
    def default_bot(self) -> Bot.ValueType:
        return BOT_GREEDY if BOT_GREEDY in self.definition.bots.values() else BOT_RANDOM

    def __iter__(self) -> Iterator[tuple[int, Seat]]:
        return enumerate(self.seats, start=1)

    def __getitem__(self, number: int) -> Seat:
        return self.seats[number - 1]

    def reseat(self, number: int, seat: Seat) -> "Seating":
        """Returns a seating with `seat` at this number. The caller must not use `seat` again."""
        seat.assigned_version = seat.assigned_version or self[number].assigned_version
        seat.former_number = self[number].former_number
        return Seating(self.config, [seat if n == number else old for n, old in self])

    def amend(self, number: int, **fields: Any) -> "Seating":
        """Returns a seating in which one seat has the same occupant, with some fields changed."""
        seat = Seat()
        seat.CopyFrom(self[number])
        for name, value in fields.items():
            setattr(seat, name, value)
        return self.reseat(number, seat)

    def without_open_seats(self) -> "Seating":
        """Returns a seating in which the last seats have moved into the open seats' places."""
        count = len(self.seats) - len(self.open_seats)
        movers = (number for number, seat in self if number > count and not seat.open)
        seats = list(self.seats[:count])
        for gap, number in zip(self.open_seats, movers, strict=False):
            seats[gap - 1] = Seat(former_number=number)
            seats[gap - 1].MergeFrom(self[number])
        return Seating(self.config, seats)

    @cached_property
    def seats_by_player(self) -> Mapping[str, tuple[int, ...]]:
        """The seats of each person who has a player id. An API key may put one id in several
        seats."""
        found: dict[str, tuple[int, ...]] = {}
        for number, seat in self:
            if seat.player_id and not seat.bot:
                found[seat.player_id] = (*found.get(seat.player_id, ()), number)
        return found

    @cached_property
    def public(self) -> Game:
        """The fields of a view that anyone may see and that only a new seating changes."""
        config, created = self.config, self.config.created
        game = Game(
            game_id=self.game_id,
            kind=self.rules.kind,
            game_name=self.rules.name,
            preset=config.preset,
            deal_commitment="" if config.preset else commitment(config.seed),
            visibility=created.visibility,
            clock=created.clock if self.has_clock else None,
            max_turns=created.max_turns,
            allow_hints=self.allows_hints,
            allow_rematch=self.allows_rematch,
            wait=created.wait if created.HasField("wait") else None,
            away_time=created.away_time if self.away_time else None,
        )
        for number, seat in self:
            game.seats.add(
                seat=number,
                name=seat.name,
                open=seat.open,
                bot=seat.bot,
                resigned=seat.resigned,
                autoplay=seat.autoplay,
                reserved=seat.reserved,
            )
        return game

    @cached_property
    def encoded(self) -> bytes:
        """A `Table` record with only its `lineup`. Messages concatenate, so the rest can follow."""
        record = records.Lineup(config=self.config, seats=self.seats)
        _stored[lineup := record.SerializeToString(deterministic=True)] = self
        return records.Table(lineup=lineup).SerializeToString()

    @staticmethod
    @lru_cache(maxsize=4096)
    def decode(encoded: bytes) -> "Seating":
        if seating := _stored.get(encoded):
            return seating
        record = parse(records.Lineup, encoded)
        seating = Seating(record.config, record.seats)
        if len(UnknownFieldSet(seating.rules.stored_options(record.config.created))):
            raise TooNew(f"{seating.rules.name}'s options")
        return seating


def seat_from(spec: SeatSpec, *, reserve: bool = False) -> Seat:
    name = spec.name
    if spec.bot and not name:
        name = Bot.Name(spec.bot).removeprefix("BOT_").capitalize() + " bot"
    return Seat(
        name=name,
        player_id=spec.player_id,
        open=spec.open,
        bot=spec.bot,
        reserved=spec.reserved or (reserve and not (spec.open or spec.bot)),
        held=spec.reserved,
    )
