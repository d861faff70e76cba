"""How fast and how soon webhooks arrive."""

import asyncio
import re
from contextlib import asynccontextmanager, suppress
from random import Random
from statistics import median
from time import perf_counter

import orjson

from cardhall_server.store.keys import Keys
from tests.bench import measure
from tests.bench.http import Http
from tests.bench.workload import create
from tests.harness.ports import HOST
from tests.harness.receiver import new_secret
from tests.harness.wait import eventually

_LENGTH = re.compile(rb"Content-Length: (\d+)")


@asynccontextmanager
async def _deployment():
    """One worker, and the time at which each game's result came. The harness's receiver is too
    slow for this."""
    results = {}

    async def receive(reader, writer):
        with suppress(asyncio.IncompleteReadError, asyncio.CancelledError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                body = orjson.loads(await reader.readexactly(int(_LENGTH.search(head)[1])))
                if body["type"] == "game.finished":
                    results.setdefault(body["data"]["gameId"], perf_counter())
                writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(receive, HOST, 0) as server:
        url = f"http://{HOST}:{server.sockets[0].getsockname()[1]}"
        flags = "--webhook-url", url, "--webhook-secrets", new_secret()
        with measure.deployment(1, *flags) as (redis, [worker]):
            yield results, redis, worker


async def webhook_rate(count=5000):
    """One worker and a backlog of results, for a receiver that answers at once."""
    async with _deployment() as (results, redis, worker):
        await _finish_games(worker, count)
        await eventually(lambda: len(results) == count, timeout=60)
        await eventually(lambda: not worker.metric("cardhall_webhooks_pending"), every=0.2)
        results.clear()
        # Winding back how far changes have been collected makes every game due at once.
        partitions = Keys("cardhall").partitions_with("collected")
        redis.client.mset({keys["collected"]: 0 for keys in partitions})
        began = perf_counter()
        await eventually(lambda: len(results) == count, timeout=60)
    return {"Webhooks a second from one worker": count / (max(results.values()) - began)}


async def webhook_delay():
    """From sending a resignation until an idle receiver has the result."""
    async with _deployment() as (results, _, worker):
        http, sent, chance = await Http.to(worker), {}, Random(0)
        for created in [await create(http, worker) for _ in range(100)]:
            await asyncio.sleep(0.2 * chance.random())
            sent[created.game.game_id] = perf_counter()
            await _resign(http, created)
        http.close()
        await eventually(lambda: results.keys() == sent.keys())
    delays = [(results[game_id] - sent[game_id]) * 1000 for game_id in sent]
    return {"ms until a result arrives, median": median(delays), "Worst of 100": max(delays)}


CHECKS = [webhook_rate, webhook_delay]


async def _resign(http, created):
    await http.call(f"/v1/games/{created.game.game_id}/resign", created.seat_tokens[0].token, {})


async def _finish_games(worker, count):
    async def share():
        http = await Http.to(worker)
        for _ in range(count // 20):
            await _resign(http, await create(http, worker))
        http.close()

    await asyncio.gather(*(share() for _ in range(20)))
