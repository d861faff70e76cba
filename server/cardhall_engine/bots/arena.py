"""Matches between bots, played at a real table with no server round it."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import sqrt
from random import Random
from statistics import NormalDist
from time import process_time
from typing import Final, NamedTuple

from cardhall.v1.event_pb2 import CAUSE_BOT, Event
from cardhall.v1.game_pb2 import REASON_TURN_LIMIT, Bot, Result, SeatSpec
from cardhall_engine.bots import choose
from cardhall_engine.records.v1.table_pb2 import Charter
from cardhall_engine.table import Table, Viewer, show_event, show_game

_Z_95: Final = NormalDist().inv_cdf(0.975)


def variants_of(game: str) -> list[str]:
    """The switches among a game's options."""
    options = getattr(Event.Created(), game).DESCRIPTOR
    return [option.name for option in options.fields if option.type == option.TYPE_BOOL]


class Share(NamedTuple):
    """How often something happened in a number of games."""

    times: int
    games: int

    @property
    def fraction(self) -> float:
        return self.times / self.games

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which stays honest near 0% and 100%."""
        times, games, square = self.times, self.games, _Z_95**2
        centre = times + square / 2
        reach = _Z_95 * sqrt(times * (games - times) / games + square / 4)
        low, high = (centre - reach) / (games + square), (centre + reach) / (games + square)
        return max(low, 0.0), min(high, 1.0)


@dataclass
class Entrant:
    """One bot in a match, and how it has done."""

    bot: Bot.ValueType
    results: Counter[Result.ValueType] = field(default_factory=Counter)
    moves: int = 0
    seconds: float = 0.0
    """CPU time spent choosing."""


class Match:
    """Any number of games between the same bots. The same seed gives the same games."""

    def __init__(self, setup: Event.Created, bots: Sequence[Bot.ValueType], seed: str) -> None:
        """`setup` holds the game's options and turn limit."""
        self._setup = setup
        self._seed = seed
        self.entrants = [Entrant(bot) for bot in bots]
        self.games = 0
        self.turns = 0
        self.turn_limits = 0
        self.first_seat_wins = 0

    def play_game(self) -> None:
        """Seat 1 always goes first, and the entrants move round by one seat for each game."""
        seated = deque(self.entrants)
        seated.rotate(self.games)
        created = Event.Created(seats=[SeatSpec(bot=each.bot) for each in seated], first_seat=1)
        created.MergeFrom(self._setup)
        seed = f"{self._seed}:{self.games}"
        table, chance = Table.create(Charter(created=created, seed=seed)).table, Random(seed)
        seen = [deque[Event](maxlen=table.seating.definition.recall) for _ in seated]

        while table.outcome is None:
            seat = table.bot_to_act
            entrant, view = seated[seat - 1], show_game(table, Viewer(seat), legal_moves=True)
            started = process_time()
            move = choose(entrant.bot, view, seen[seat - 1], chance)
            entrant.seconds += process_time() - started
            entrant.moves += 1
            table, event, *_ = table.move(seat, move, CAUSE_BOT)
            for viewer, events in enumerate(seen, start=1):
                events.append(show_event(table, event, Viewer(viewer)))

        self.games += 1
        self.turns += table.turn_number
        self.turn_limits += table.outcome.reason == REASON_TURN_LIMIT
        self.first_seat_wins += table.outcome.winner == 1
        for entrant, seat_result in zip(seated, table.outcome.results, strict=True):
            entrant.results[seat_result.result] += 1
