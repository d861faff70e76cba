"""Many matches at once, each replaced when it ends."""

import asyncio
import itertools
import time
from contextlib import AsyncExitStack
from functools import partial
from random import Random

from tests.chaos.arrivals import play_round
from tests.chaos.match import Match, Route
from tests.chaos.transports import Grpc, Rest

PATIENCE = 60
"""Seconds without a move in any game after which a run gives up. The checker says what stuck."""


class Crowd:
    """`addresses` holds a (gRPC address, HTTP URL) for each worker."""

    def __init__(self, addresses, *, games, seed):
        self.addresses, self.games, self.seed = addresses, games, seed
        self.histories = []
        self.matches = set()
        self.enough = False
        """Once set, games are played out and not replaced."""
        self._numbers = itertools.count()
        self._past_moves = 0

    @property
    def moves(self):
        return self._past_moves + sum(match.moves for match in list(self.matches))

    async def play(self):
        async with AsyncExitStack() as stack:
            routes = [Route(Grpc(grpc), Rest(http)) for grpc, http in self.addresses]
            for connection in itertools.chain(*routes):
                stack.push_async_callback(connection.close)
            async with asyncio.TaskGroup() as group:
                tables = [group.create_task(self._host(routes)) for _ in range(self.games)]
                while (await asyncio.wait(tables, timeout=1))[1] and not self._stuck():
                    pass
                for table in tables:
                    table.cancel()

    async def _host(self, routes):
        while True:
            number = next(self._numbers)
            chance = Random(f"{self.seed}/{number}")
            matches = await play_round(number, chance, partial(self._play, routes, chance))
            if self.enough or any(match.history.surprises for match in matches):
                return

    async def _play(self, routes, chance, arrive):
        match = Match(routes, chance)
        self.histories.append(match.history)
        self.matches.add(match)
        try:
            await match.play(arrive)
        finally:
            self.matches.remove(match)
            self._past_moves += match.moves
        return match

    def _stuck(self):
        return all(time.monotonic() - match.last_news > PATIENCE for match in self.matches)
