"""How fast one pool seats its callers."""

import asyncio
from collections import Counter
from statistics import median
from time import perf_counter
from uuid import uuid4

from tests.bench import measure
from tests.bench.http import Http

CALLERS = 64
LEAST_RATE = 300


async def seat_players(worker, each=8):
    """Every caller seats `each` players in one pool, and the tables that they got are checked."""
    terms = {"gridlock": {}, "pool": str(uuid4()), "clock": {"bank": "86400s"}}

    async def seat():
        http, tables = await Http.to(worker), []
        for _ in range(each):
            body = terms | {"name": "Guest", "playerId": uuid4().hex, "requestId": str(uuid4())}
            tables.append((await http.call("/v1/matches", worker.api_key, body)).game.game_id)
        http.close()
        return tables

    shares = await asyncio.gather(*(seat() for _ in range(CALLERS)))
    seated = Counter(table for share in shares for table in share)
    assert set(seated.values()) == {2}, "a table was left with an open seat"
    return seated.total()


async def matching():
    rates = []
    with measure.deployment() as (_, [worker]):
        await seat_players(worker)
        for _ in range(5):
            began = perf_counter()
            rates.append(await seat_players(worker, each=16) / (perf_counter() - began))
    assert median(rates) >= LEAST_RATE, f"one pool seated only {median(rates):.0f} players a second"
    return {"Players seated a second, in one pool on one worker": median(rates)}


CHECKS = [matching]
