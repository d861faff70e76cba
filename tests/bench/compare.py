"""The cost of a move, here and on the peers, taking turns within each pass."""

import asyncio
import json
import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

from tests.bench import measure
from tests.bench.seats import PlaySeat, RestSeat, UnarySeat
from tests.bench.workload import tables

PEERS = Path(__file__).with_name("peers")
BASELINE = "boardgame.io with Redis"
RATE = 500


def install_peers():
    if not (PEERS / "node_modules").exists():
        subprocess.run(["npm", "ci", "--ignore-scripts", "--loglevel=error"], cwd=PEERS, check=True)
        shutil.rmtree(PEERS / "node_modules/@pm2", ignore_errors=True)  # A metrics agent.


async def peer(*script, seconds, rate, **switches):
    load = {"WARM": 4, "SECS": seconds, "REPEATS": 1, "RATE": rate}  # The JIT needs the 4 s.
    env = os.environ | {name: str(value) for name, value in (load | switches).items()}
    run = partial(subprocess.run, cwd=PEERS, env=env, check=True, stdout=subprocess.PIPE)
    return json.loads((await asyncio.to_thread(run, ["node", *script])).stdout.splitlines()[-1])


async def ours(way, *, seconds, rate, workers=1, **options):
    with measure.deployment(workers) as (redis, started):
        async with tables(started, way, **options) as room:
            return await measure.play(redis, started, room, warm=2, seconds=seconds, rate=rate)


# Each contender, and whether its latency is measured too.
CONTENDERS = {
    BASELINE: (partial(peer, "bgio.js", "redis"), True),
    "boardgame.io, Redis calls pipelined": (partial(peer, "bgio.js", "redis", AUTOPIPE=1), False),
    "Play": (partial(ours, PlaySeat), True),
    "REST POST and SSE": (partial(ours, RestSeat), True),
    "Unary gRPC and StreamState": (partial(ours, UnarySeat), True),
    "Colyseus, memory only": (partial(peer, "colyseus.js"), True),
    "Play, with legal moves": (partial(ours, PlaySeat, legal_moves=True), False),
    "Play, Shift, three seats": (partial(ours, PlaySeat, kind="shift"), False),
    "Play, games of 30 moves": (partial(ours, PlaySeat, max_turns=30), False),
    "Play, 4 workers": (partial(ours, PlaySeat, workers=4), False),
}


async def one_pass(name, seconds):
    run, paced_too = CONTENDERS[name]
    flat_out = await run(seconds=seconds, rate=0)
    result = {key: flat_out[key] for key in ("server_us", "redis_us", "ops_s") if key in flat_out}
    if paced_too:
        paced = await run(seconds=seconds, rate=RATE)
        result |= {key: paced[key] for key in ("p50_ms", "p99_ms")}
        result |= {"paced_us": paced["server_us"], "paced_ops_s": paced["ops_s"]}
    return result
