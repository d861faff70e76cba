"""Two servers' CPU for each move of a whole game.

A shared machine's speed drifts within seconds. So both servers run at the same time on one core,
with their loads on the other, and every drift reaches both alike.
"""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.bench.whole_games import WAYS

PEERS = Path(__file__).with_name("peers")
BASELINE = "boardgame.io"
RATE = 500
PEER_SCRIPTS = {BASELINE: "bgio.js", "colyseus": "colyseus.js"}
_OPTIONS = {"checkout", "workers", "replicas", "floor"}
_NODE_WARM_UP = 20_000
"""Moves. Node compiles a function once it has run often enough, so until then a move costs about
twice as much. A time would not do, because a slow machine makes fewer moves in it."""
_WARM_UP = 0.5


def command(server):
    """What runs a server and its load. `server` is a peer's name, or a way to play followed by any
    of floor, checkout=PATH, workers=N and replicas=N, and then by flags for `cardhall serve`."""
    way, *words = shlex.split(server) or [""]
    if way in PEER_SCRIPTS and not words:
        return ["node", PEERS / PEER_SCRIPTS[way]]
    if way not in WAYS:
        raise ValueError(f"{server!r} must be one of {[*PEER_SCRIPTS]}, or begin with {[*WAYS]}")
    options = {}
    while words and not words[0].startswith("-"):
        name, _, value = words.pop(0).partition("=")
        if name not in _OPTIONS:
            raise ValueError(f"{name!r} is none of {sorted(_OPTIONS)}")
        options[name] = value or True
    arguments = json.dumps({"way": way, "flags": words, **options})
    return [sys.executable, "-m", "tests.bench.side", arguments]


class Sides:
    """The servers that are running, each with its load. A server that is in two pairs in a row
    keeps running, and so does the baseline, which is slow to warm up."""

    def __init__(self):
        self._running = {}

    def close(self, keeping=()):
        for key in self._running.keys() - set(keeping):
            self._running.pop(key).communicate()  # It ends when its input does.

    def passes(self, pair, count, seconds, *, latency):
        """Yields both servers' results for each pass. Latency is taken one server at a time."""
        sides = self._start(pair)
        for index in range(count):
            first, second = _play(sides, _WARM_UP if index else 4 * _WARM_UP, seconds)
            first["ratio"] = first["server_us"] / second["server_us"]
            if latency:
                for side, result in zip(sides, (first, second), strict=True):
                    [paced] = _play([side], _WARM_UP, seconds, RATE)
                    result |= {f"paced_{key}": value for key, value in paced.items()}
                first["p99_ratio"] = first["paced_p99_ms"] / second["paced_p99_ms"]
            yield first, second

    def _start(self, pair):
        keys = [(pair[0], 0), (pair[1], int(pair[0] == pair[1]))]  # A server may face its twin.
        self.close(keeping=[*keys, (BASELINE, 0)])
        if set(pair) & set(PEER_SCRIPTS):
            _install_peers()
        new = [key for key in keys if key not in self._running]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        for key in new:
            self._running[key] = subprocess.Popen(command(key[0]), **pipes)
        for key in new:
            _answer(self._running[key])
        for key in new:
            moves = 0
            while key[0] in PEER_SCRIPTS and moves < _NODE_WARM_UP:
                moves += 2 * _play([self._running[key]], 0, 2)[0]["ops_s"]
        return [self._running[key] for key in keys]


def _play(sides, warm, seconds, rate=0):
    for side in sides:
        print(json.dumps({"warm": warm, "seconds": seconds, "rate": rate}), file=side.stdin)
        side.stdin.flush()
    return [_answer(side) for side in sides]


def _answer(side):
    if not (line := side.stdout.readline()):
        raise RuntimeError(f"{side.args[-1]} failed, and has said why above")
    return json.loads(line)


def _install_peers():
    if not (PEERS / "node_modules").exists():
        subprocess.run(["npm", "ci", "--ignore-scripts", "--loglevel=error"], cwd=PEERS, check=True)
        shutil.rmtree(PEERS / "node_modules/@pm2", ignore_errors=True)  # A metrics agent.
