"""Servers on core 0, the load and Redis on core 1, and what a stretch of play costs each."""

import asyncio
import os
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from random import Random
from time import clock_gettime_ns, perf_counter

import psutil

from tests.harness.ports import HOST
from tests.harness.redis_server import RedisServer
from tests.harness.wait import until
from tests.harness.worker import Worker

SERVER_CORE, LOAD_CORE = 0, 1


@contextmanager
def on_server_cores(count=1):
    """A process started in this context stays on those cores, with its threads and children. It
    gets no more cores than the machine has beside the load's."""
    spare = [core for core in range(SERVER_CORE, os.cpu_count()) if core != LOAD_CORE]
    os.sched_setaffinity(0, spare[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, {LOAD_CORE})


@contextmanager
def deployment(workers=1, *flags, replicas=0, checkout=None, cores=1):
    """A fresh Redis, with an append-only file that it never syncs, and workers on it. They may
    come from another `checkout`, which must have its own `.venv`."""
    with ExitStack() as running:
        os.sched_setaffinity(0, {LOAD_CORE})
        redis = running.enter_context(RedisServer("--repl-diskless-sync-delay", 0))
        for _ in range(replicas):
            running.enter_context(RedisServer("--replicaof", HOST, redis.port))
        until(lambda: str(redis.client.info("replication")).count("'online'") == replicas)
        started = [Worker(redis.url, *flags) for _ in range(workers)]
        with on_server_cores(cores):
            for worker in started:
                if checkout:
                    worker.python = Path(checkout).expanduser().absolute() / ".venv/bin/python"
                running.enter_context(worker)
        yield redis, started


def cpu_us(*processes):
    """CPU time so far, of all threads past and present. The number is Linux's id for that clock."""
    return sum(clock_gettime_ns(~process.pid << 3 | 2) for process in processes) / 1000


async def cost(redis, workers, work):
    """Server and Redis CPU for each of the operations that `work` says it did."""
    # A worker's children, such as its bots' process, are part of its cost.
    children = [psutil.Process(each.pid).children(recursive=True) for each in workers]
    workers = [*workers, *chain(*children)]
    server, store = cpu_us(*workers), cpu_us(redis)
    count = await work
    return {
        "server_us": (cpu_us(*workers) - server) / count,
        "redis_us": (cpu_us(redis) - store) / count,
    }


async def play(redis, workers, room, *, warm, seconds, rate=0):
    """Plays flat out, or paced as the peers are, and measures the last `seconds`."""
    latencies, playing = [], True
    gap = len(room) / rate if rate else 0
    chance = Random(0)

    async def keep_playing(table):
        while playing:
            if gap:
                await asyncio.sleep(gap * (0.5 + chance.random()))
            if table.over:
                await table.deal()
            began = perf_counter()
            await table.move()
            latencies.append(perf_counter() - began)

    async def window():
        latencies.clear()
        await asyncio.sleep(seconds)
        return len(latencies)

    async with asyncio.TaskGroup() as group:
        for table in room:
            group.create_task(keep_playing(table))
        await asyncio.sleep(warm)
        began = perf_counter()
        result = await cost(redis, workers, window())
        elapsed, times, playing = perf_counter() - began, sorted(latencies), False
    return result | {
        "ops_s": len(times) / elapsed,
        "p50_ms": times[len(times) // 2] * 1000,
        "p99_ms": times[len(times) * 99 // 100] * 1000,
    }
