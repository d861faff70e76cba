"""Cardhall's side of a comparison: a server and its load. It speaks as peers/README.md says."""

import asyncio
import gc
import json
import sys
from contextlib import ExitStack

import uvloop

from tests.bench import measure
from tests.bench.floor import Floor, record
from tests.bench.seats import GrpcSeat
from tests.bench.whole_games import MOVES, WAYS
from tests.bench.workload import GAMES


async def serve(way, flags, workers=1, replicas=0, checkout=None, floor=False):
    kind, seat = WAYS[way]
    if (cores := int(workers)) > 1:
        flags = [*flags, f"--workers={cores}"]
    options = {"replicas": int(replicas), "checkout": checkout, "cores": cores}
    with measure.deployment(1, *flags, **options) as (redis, [server]), ExitStack() as stack:
        if floor:
            worker, server = server, Floor(redis, await record(server))
            server.python = worker.python
            worker.close()
            with measure.on_server_cores():
                stack.enter_context(server)
        stack.callback(_stop_listening)
        # With 64 gRPC calls waiting for half a core, a worker would refuse some for overload.
        games = GAMES // 2 if issubclass(seat, GrpcSeat) else GAMES
        room = [kind(server, seat, seed) for seed in range(games)]
        await asyncio.gather(*(_stagger(table, index % MOVES) for index, table in enumerate(room)))
        gc.disable()  # The load's own pauses would count as latency, so it collects in between.
        print("{}", flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            result = await measure.play(redis, [server], room, **json.loads(line))
            gc.collect()
            print(json.dumps(result), flush=True)


async def _stagger(table, moves):
    """So that games end at a steady rate."""
    await table.deal()
    for _ in range(moves):
        if not table.over:
            await table.move()


def _stop_listening():
    """Or every open stream would report the server's end."""
    for task in asyncio.all_tasks() - {asyncio.current_task()}:
        task.cancel()


if __name__ == "__main__":
    uvloop.run(serve(**json.loads(sys.argv[1])))
