"""How soon the server acts by itself. Times are the events' own, from Redis's clock."""

import asyncio
from itertools import pairwise
from random import Random
from statistics import median

from cardhall import AsyncClient, GridlockOptions, ShiftOptions, bot
from cardhall.v1.event_pb2 import CAUSE_BOT, CAUSE_TIMEOUT
from tests.bench import measure
from tests.bench.http import Http
from tests.bench.workload import create


async def bot_replies():
    """From the move before to a strong bot's move: idle, then among 500 tables of strong bots."""
    figures = {}
    with measure.deployment() as (_, [worker]):
        async with AsyncClient(worker.grpc, credential=worker.api_key) as client:
            await asyncio.sleep(3)  # Idle means idle: a new worker first builds its bots' tables.
            for setting, flood in ("idle", 0), ("among 500 bot tables", 500):
                for _ in range(flood):
                    await client.create_game(GridlockOptions(), [bot("strong")] * 2)
                waits = []
                for options, bots in [(GridlockOptions(), 1), (ShiftOptions(), 2)] * 3:
                    waits += await _waits_for_bots(client, options, bots)
                figures[f"ms until a strong bot moves, {setting}, median"] = median(waits)
                figures[f"ms until a strong bot moves, {setting}, worst"] = max(waits)
    return figures


async def timeouts():
    """200 clocks run out over two seconds, and halfway one of the two workers gets SIGKILL."""
    with measure.deployment(workers=2) as (_, [doomed, survivor]):
        http, games = await Http.to(doomed), []
        for _ in range(200):
            games.append((await create(http, doomed, clock={"moveTime": "3s"})).game.game_id)
            await asyncio.sleep(0.01)
        http.close()
        lateness = []
        async with AsyncClient(survivor.grpc) as client:
            for index, game_id in enumerate(games):
                if index == len(games) // 2:
                    doomed.kill()
                events = []
                async for update in client.stream_state(game_id, after_version=0):
                    events += update.events
                    if len(events) > 1:
                        break
                assert events[1].cause == CAUSE_TIMEOUT
                lateness.append(_ms_between(*events[:2]) - 3000)
    return {
        "ms by which a timeout is late, median": median(lateness),
        "ms by which a timeout is late, worst": max(lateness),
    }


CHECKS = [bot_replies, timeouts]


async def _waits_for_bots(client, options, bots):
    new = await client.create_game(options, ["North", *[bot("strong")] * bots], max_turns=40)
    chance = Random(0)
    async with client.acting_for(1).play(new.game.game_id) as north:
        async for game in north.turns():
            await north.submit(chance.choice(game.legal_moves))
    events = [event async for event in client.list_events(new.game.game_id)]
    return [_ms_between(*pair) for pair in pairwise(events) if pair[1].cause == CAUSE_BOT]


def _ms_between(earlier, later):
    return (later.time.ToMicroseconds() - earlier.time.ToMicroseconds()) / 1000
