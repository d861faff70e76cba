"""Games that play themselves. One operation is a move sent and every seat updated."""

import asyncio
from contextlib import asynccontextmanager
from functools import cache
from random import Random
from uuid import uuid4

from cardhall.v1.game_pb2 import Move
from tests.bench.http import Http

GAMES = 64
_CELLS = [column + row for row in "12345" for column in "abcde"]
_TOUCHING = [(a, b) for a in range(25) for b in (a + 1, a + 5) if b < 25 and (b % 5 or b > a + 1)]


@cache
def _move(action, **fields):
    return Move(gridlock={action: fields})


def gridlock_move(game, chance, replacing=True):
    """Mostly swaps, and a replace one turn in eight while that leaves the deck a card."""
    view = game.gridlock
    owners = view.owners[:]
    held = view.hands[game.viewer_seat - 1].cards
    if len(held) > 4:
        return _move("discard", card=held[0])
    start = chance.randrange(len(_TOUCHING))
    for a, b in _TOUCHING[start:] + _TOUCHING[:start]:
        if not owners[a] and not owners[b]:
            if replacing and start % 8 == 0 and view.deck_size > 1:
                return _move("replace", cell=_CELLS[a], card=held[0])
            return _move("swap", first=_CELLS[a], second=_CELLS[b])
    return _move("draw" if view.deck_size else "skip")


async def create(http, worker, max_turns=10_000, **fields):
    """A listed game whose players have ids, so that it is in every kind of index."""
    seats = [{"name": f"Player {n + 1}", "playerId": uuid4().hex} for n in range(2)]
    body = {"seats": seats, "gridlock": {}, "maxTurns": max_turns, "requestId": str(uuid4())}
    return await http.call("/v1/games", worker.api_key, body | {"visibility": "listed"} | fields)


class Table:
    """Starts another game whenever one ends. Its two seats keep their connections."""

    def __init__(self, worker, way, *, seed, **game):
        self.seats = [way(worker), way(worker)]
        self.games = 0
        self._worker, self._game = worker, game
        self._chance = Random(seed)
        self._http = None

    @property
    def over(self):
        return not self.seats[0].game.to_act

    async def deal(self):
        self._http = self._http or await Http.to(self._worker)
        created = await create(self._http, self._worker, **self._game)
        for seat, given in zip(self.seats, created.seat_tokens, strict=True):
            await seat.sit(created.game.game_id, given.token)
        self.games += 1

    async def move(self):
        if self.over:
            await self.deal()
        mover = self.seats[self.seats[0].game.to_act[0] - 1]
        version = mover.version + 1
        await mover.submit(gridlock_move(mover.game, self._chance))
        for seat in self.seats:
            await seat.reach(version)

    async def play(self, moves):
        for _ in range(moves):
            await self.move()

    async def close(self):
        for seat in self.seats:
            await seat.close()
        if self._http:
            self._http.close()


@asynccontextmanager
async def tables(workers, way, count=GAMES, **options):
    room = [Table(workers[n % len(workers)], way, seed=n, **options) for n in range(count)]
    try:
        for start in range(0, count, 4):  # A burst of creates could be refused as overload.
            await asyncio.gather(*(table.deal() for table in room[start : start + 4]))
        yield room
    finally:
        for table in room:
            await table.close()
