"""What grows, and what must not, with streams and with stored games."""

import asyncio
import resource
from contextlib import AsyncExitStack
from statistics import median
from time import perf_counter

import psutil

from tests.bench import measure
from tests.bench.http import Http
from tests.bench.seats import GrpcSeat, PlaySeat, ProtobufSeat, RestSeat, own_channel
from tests.bench.workload import create, tables

HEARTBEAT = 15
ROUNDS = 5
STREAMS_PER_CHANNEL = 100


async def stream_memory():
    """Resident memory for each of 5,000 streams, each on a game of its own, which counts too."""
    figures = {}
    for name, way in ("WebSocket", ProtobufSeat), ("SSE", RestSeat), ("gRPC Play", PlaySeat):
        with measure.deployment() as (_, [worker]):
            before = worker.rss
            async with AsyncExitStack() as stack:
                await _sit_all(stack, worker, way, _places(await _fill(worker, 5000))[::2])
                assert worker.metric("cardhall_open_streams") == 5000
                figures[f"KB for a stream, {name}"] = (worker.rss - before) / 5000 / 1000
    return figures


async def idle_cost():
    """Redis's commands a second while seats hold a stream each and nobody moves."""
    async with AsyncExitStack() as stack:
        idle = {}
        for count in 1000, 10_000:
            _, [worker] = idle[count] = stack.enter_context(measure.deployment())
            games = await _fill(worker, count // 2, awayTime="60s")
            await _sit_all(stack, worker, PlaySeat, _places(games))
        await asyncio.sleep(2 * HEARTBEAT)  # A new game is read once more, at a heartbeat.
        before = {count: _commands(redis) for count, (redis, _) in idle.items()}
        await asyncio.sleep(seconds := 2 * HEARTBEAT)
        rates = {n: (_commands(redis) - before[n]) / seconds for n, (redis, _) in idle.items()}
        for count, (_, [worker]) in idle.items():
            assert worker.metric("cardhall_connected_seats") == count
    # The margin is for periodic work that falls just inside or outside the time measured.
    assert rates[10_000] <= 1.05 * rates[1000], f"idle streams cost Redis more: {rates}"
    return {f"Redis commands a second, with {n:,} idle streams": rates[n] for n in rates}


async def spectators():
    """From sending a move until the last of 1,000 watchers has it."""
    with measure.deployment() as (_, [worker]):
        async with tables([worker], ProtobufSeat, count=1) as [table], AsyncExitStack() as stack:
            places = [(table.seats[0].game_id, None)] * 1000
            crowd, times = await _sit_all(stack, worker, ProtobufSeat, places), []
            for _ in range(30):
                began = perf_counter()
                await table.move()
                for watcher in crowd:
                    await watcher.reach(table.seats[0].version)
                times.append((perf_counter() - began) * 1000)
    return {"ms to reach 1,000 watchers, median": median(times), "Worst of 30": max(times)}


async def stored_games():
    """Worker plus Redis CPU with 50,000 games stored, over the same with 1,000."""

    async def moves(redis, workers):
        async with tables(workers, ProtobufSeat) as room:
            return await measure.cost(redis, workers, _play(room, 25))

    async def pages(redis, workers):
        async def read(http):
            for _ in range(50):
                assert len((await http.call("/v1/games", workers[0].api_key)).games) == 50
            http.close()
            return 50

        return await measure.cost(redis, workers, read(await Http.to(workers[0])))

    with measure.deployment() as few, measure.deployment() as many:
        for (_, [worker]), count in (few, 1000), (many, 50_000):
            await _fill(worker, count)
        figures = {}
        for name, work in ("move", moves), ("page of ListGames", pages):
            pairs = [(await work(*few), await work(*many)) for _ in range(ROUNDS)]
            ratios = (sum(second.values()) / sum(first.values()) for first, second in pairs)
            figures[f"A {name}, 50,000 games over 1,000"] = median(ratios)
        family = (process := psutil.Process(worker.pid)), *process.children(recursive=True)
        megabytes = sum(each.memory_info().rss for each in family) / 1e6
        return figures | {"MB for a worker and its bots' process, after 50,000 games": megabytes}


async def redis_memory():
    """The growth of used_memory over 640 finished games of 30 moves."""
    with measure.deployment() as (redis, workers):
        async with tables(workers, ProtobufSeat, max_turns=30) as room:
            await _play(room, 30)  # The first games also pay for scripts and buffers.
            before = redis.client.info("memory")["used_memory"]
            await _play(room, 10 * 30)
            grown = redis.client.info("memory")["used_memory"] - before
            games = sum(table.games - 1 for table in room)
    return {"KB of Redis for a finished game of 30 moves": grown / games / 1000}


CHECKS = [stream_memory, idle_cost, spectators, stored_games, redis_memory]


async def _play(room, moves):
    await asyncio.gather(*(table.play(moves) for table in room))
    return len(room) * moves


async def _fill(worker, count, **fields):
    """Each game has a long clock, so that it has a timer as well."""

    async def share():
        http = await Http.to(worker)
        made = [
            await create(http, worker, clock={"moveTime": "86400s"}, **fields)
            for _ in range(count // 50)
        ]
        http.close()
        return made[:100]

    return [game for made in await asyncio.gather(*(share() for _ in range(50))) for game in made]


async def _sit_all(stack, worker, way, places):
    """An HTTP stream has a connection of its own; gRPC streams share, as a back end's would."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    seats = []
    for start in range(0, len(places), STREAMS_PER_CHANNEL):
        shared = {"channel": own_channel(worker)} if issubclass(way, GrpcSeat) else {}
        batch = [(way(worker, **shared), at) for at in places[start : start + STREAMS_PER_CHANNEL]]
        for seat, _ in batch:
            stack.push_async_callback(seat.close)
            seats.append(seat)
        await asyncio.gather(*(seat.sit(*place) for seat, place in batch))
    return seats


def _places(games):
    return [(each.game.game_id, given.token) for each in games for given in each.seat_tokens]


def _commands(redis):
    """Counts the commands that scripts run, too."""
    return redis.client.info("stats")["total_commands_processed"]
