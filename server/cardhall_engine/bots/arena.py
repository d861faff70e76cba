"""Games between bots, with no server round them, and their results."""

import traceback
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import sqrt
from random import Random
from statistics import NormalDist
from time import process_time
from typing import Final, NamedTuple

from google.protobuf.message import Message

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import REASON_TURN_LIMIT, Result
from cardhall_engine.bots.faults import BotFault, ask, refused
from cardhall_engine.errors import GameFault, Refusal
from cardhall_engine.exports import Record
from cardhall_engine.games.definition import Strategy
from cardhall_engine.state import start

_Z_95: Final = NormalDist().inv_cdf(0.975)


class Fixture(NamedTuple):
    """One game to be played. Seat 1 goes first."""

    options: Message
    max_turns: int
    bots: Sequence[str]
    """The bots' names, starting with the bot in seat 1."""
    seed: str


class Played(NamedTuple):
    record: Record
    """The finished game. Its events are left out unless `keep_events` was set."""
    moves: list[int]
    """How many moves each seat made."""
    seconds: list[float]
    """The CPU time that each seat spent choosing its moves."""


def play(fixture: Fixture, strategies: Mapping[str, Strategy], keep_events: bool = False) -> Played:
    """Plays one game. The same fixture always gives the same game. Raises `BotFault`."""
    try:
        return _play(fixture, strategies, keep_events)
    except GameFault as fault:
        cause = traceback.format_exception(fault.__cause__) if fault.__cause__ else ()
        raise BotFault(f"{fault}.\n\n{''.join(cause)}".rstrip()) from None


def _play(fixture: Fixture, strategies: Mapping[str, Strategy], keep_events: bool) -> Played:
    options, max_turns, bots, seed = fixture
    state = start(options, bots, seed, first_seat=1, max_turns=max_turns)
    chances = [Random(f"{seed}:seat {index + 1}") for index in range(len(bots))]
    seen: list[list[Event]] = [[] for _ in bots]
    moves, seconds = [0] * len(bots), [0.0] * len(bots)
    while state.to_act:
        index, view = state.to_act[0] - 1, state.view()
        seen[index] += state.events(after_version=len(seen[index]))
        started = process_time()
        move = ask(bots[index], strategies[bots[index]], view, seen[index], chances[index])
        seconds[index] += process_time() - started
        moves[index] += 1
        try:
            state = state.play(move)
        except GameFault:
            raise
        except Refusal as refusal:
            raise refused(bots[index], state.view(), move, refusal.message) from None
    return Played(Record(state.view(0), state.events(0) if keep_events else []), moves, seconds)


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

    name: str
    results: Counter[Result.ValueType] = field(default_factory=Counter)
    moves: int = 0
    seconds: float = 0.0


class Match:
    """A series of games between the same bots, which move round by one seat for each game."""

    def __init__(self, first: Fixture) -> None:
        self._first = first
        self.entrants = [Entrant(name) for name in first.bots]
        self.games = 0
        self.turns = 0
        self.turn_limits = 0
        self.first_seat_wins = 0

    def fixture(self, number: int) -> Fixture:
        """Returns game `number`, counted from 0. To replay that game, start a match with its seed
        and seats."""
        seed = f"{self._first.seed}:{number}" if number else self._first.seed
        return self._first._replace(bots=[each.name for each in self._seated(number)], seed=seed)

    def count(self, played: Played) -> None:
        """Adds a game to the totals. Games must be counted in the order of their numbers."""
        game = played.record.game
        for index, entrant in enumerate(self._seated(self.games)):
            entrant.results[game.outcome.results[index].result] += 1
            entrant.moves += played.moves[index]
            entrant.seconds += played.seconds[index]
        self.games += 1
        self.turns += game.turn_number
        self.turn_limits += game.outcome.reason == REASON_TURN_LIMIT
        self.first_seat_wins += game.outcome.winner == 1

    def _seated(self, number: int) -> deque[Entrant]:
        seated = deque(self.entrants)
        seated.rotate(number)
        return seated
