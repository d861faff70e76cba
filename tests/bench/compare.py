"""The cost of a move, here and on the peers.

A shared machine's speed drifts within seconds. So every server is started once and kept warm, and
they take short turns, with the baseline between every few.
"""

import asyncio
import json
import shutil
import subprocess
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from tests.bench import measure
from tests.bench.seats import JsonSeat, PlaySeat, ProtobufSeat, RestSeat, UnarySeat
from tests.bench.workload import tables

PEERS = Path(__file__).with_name("peers")
BASELINE = "boardgame.io with Redis"
REALLY_PLAYED = "As really played"
WITH_LEGAL_MOVES = ", with legal moves"
RATE = 500


class Peer(NamedTuple):
    script: tuple[str, ...]
    paced: bool = True
    """Whether its latency is measured too."""


class Ours:
    def __init__(self, way, *, paced=False, workers=1, **options):
        self.way, self.paced, self.workers, self.options = way, paced, workers, options


_BETWEEN_BASELINES = [
    {
        "WebSocket, protobuf": Ours(ProtobufSeat, paced=True),
        f"WebSocket, protobuf{WITH_LEGAL_MOVES}": Ours(ProtobufSeat, legal_moves=True),
        REALLY_PLAYED: Ours(ProtobufSeat, workers=2, legal_moves=True, max_turns=30),
    },
    {
        "WebSocket, JSON": Ours(JsonSeat, paced=True),
        f"WebSocket, JSON{WITH_LEGAL_MOVES}": Ours(JsonSeat, legal_moves=True),
        "REST POST and SSE": Ours(RestSeat, paced=True),
    },
    {
        "gRPC Play": Ours(PlaySeat, paced=True),
        f"gRPC Play{WITH_LEGAL_MOVES}": Ours(PlaySeat, legal_moves=True),
        "Unary gRPC and StreamState": Ours(UnarySeat),
    },
    {
        "WebSocket, protobuf, Shift": Ours(ProtobufSeat, kind="shift"),
        "boardgame.io, Redis calls pipelined": Peer(("bgio.js", "pipelined"), paced=False),
        "Colyseus, memory only": Peer(("colyseus.js",)),
    },
]
CONTENDERS = {BASELINE: Peer(("bgio.js", "redis"))} | {
    name: contender for group in _BETWEEN_BASELINES for name, contender in group.items()
}


def install_peers():
    if not (PEERS / "node_modules").exists():
        subprocess.run(["npm", "ci", "--ignore-scripts", "--loglevel=error"], cwd=PEERS, check=True)
        shutil.rmtree(PEERS / "node_modules/@pm2", ignore_errors=True)  # A metrics agent.


class Contest(AsyncExitStack):
    """The servers of the contenders named, and their results, pass by pass."""

    def __init__(self, names, seconds):
        super().__init__()
        self.results = {name: [] for name in CONTENDERS if name in names}
        self._seconds = seconds
        self._servers = {}
        self._warm = set()

    async def one_pass(self):
        """A share is of the mean of the baseline's turns just before and just after."""
        baselines = [await self._turn(BASELINE)] if BASELINE in self.results else []
        for group in _BETWEEN_BASELINES:
            turns = {name: await self._turn(name) for name in group if name in self.results}
            if turns and baselines:
                baselines.append(await self._turn(BASELINE))
            for name, result in turns.items():
                self.results[name].append(result)
                if baselines:
                    around = mean(each["server_us"] for each in baselines[-2:])
                    result["share"] = result["server_us"] / around
        if baselines:
            means = {key: mean(each[key] for each in baselines) for key in baselines[0]}
            self.results[BASELINE].append(means)
        for name, results in self.results.items():
            if CONTENDERS[name].paced:
                paced = await self._turn(name, RATE)
                results[-1] |= {f"paced_{key}": value for key, value in paced.items()}

    async def _turn(self, name, rate=0):
        contender = CONTENDERS[name]
        # Paced, a turn is longer, to give its 99th percentile enough moves.
        seconds = self._seconds * (2 if rate else 1)
        warm = 0.25 if name in self._warm else 4 if isinstance(contender, Peer) else 1  # The JIT.
        self._warm.add(name)
        run = self._run_peer if isinstance(contender, Peer) else self._run_ours
        return await run(contender, warm=warm, seconds=seconds, rate=rate)

    async def _run_ours(self, ours, **load):
        if ours.workers not in self._servers:
            self._servers[ours.workers] = self.enter_context(measure.deployment(ours.workers))
        redis, workers = self._servers[ours.workers]
        async with tables(workers, ours.way, **ours.options) as room:
            if turns := ours.options.get("max_turns"):  # So that games end at a steady rate.
                await asyncio.gather(*(table.play(n % turns) for n, table in enumerate(room)))
            return await measure.play(redis, workers, room, **load)

    async def _run_peer(self, peer, **load):
        if peer not in self._servers:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            started = subprocess.Popen(["node", *peer.script], cwd=PEERS, text=True, **pipes)  # noqa: ASYNC220
            self._servers[peer] = self.enter_context(started)  # It ends when its input does.
        node = self._servers[peer]
        print(json.dumps(load), file=node.stdin, flush=True)
        return json.loads(await asyncio.to_thread(node.stdout.readline))
