"""What goes wrong, and when. It blocks, so it runs in a thread beside the clients."""

import threading
import time
from collections import Counter
from random import Random
from typing import NamedTuple

from cardhall.v1.event_pb2 import Cause
from tests.harness.topology import REPLICATION
from tests.harness.wait import until

SIGNALS = {"worker SIGKILL": "kill", "worker SIGTERM": "terminate", "worker SIGSTOP": "pause"}
LINK_FAULTS = {
    f"{side} connections {fate}": (side, method)
    for side in ("Redis", "client")
    for fate, method in {"cut": "cut", "stalled": "stall", "robbed": "drop_replies"}.items()
}
REDIS_KILL = "Redis SIGKILL"
FAULTS = (*SIGNALS, *LINK_FAULTS, REDIS_KILL)

_MOVES_PER_DECK = 16_000
_RESUME_PATIENCE = 45


class Round(NamedTuple):
    """Faults that strike together."""

    after_moves: int
    faults: list[str]
    seconds: float


def plan_rounds(moves, chance):
    """Deals whole decks of the ten faults, in hands of one to four, evenly over the run."""
    hands = []
    for _ in range(max(1, round(moves / _MOVES_PER_DECK))):
        deck = chance.sample(FAULTS, len(FAULTS))
        hands += [[deck.pop() for _ in range(size)] for size in chance.sample((1, 2, 3, 4), 4)]
    return [
        Round(int(moves * (index + 0.5) / len(hands)), hand, chance.uniform(0.5, 4))
        for index, hand in enumerate(hands)
    ]


class Saboteur:
    def __init__(self, stage, crowd, probes, *, moves, seed):
        self.stage, self.crowd, self.probes, self.moves = stage, crowd, probes, moves
        self.chance = Random(seed)
        self.rounds = plan_rounds(moves, self.chance)
        self.dealt = Counter()
        self.under_way = []
        self.resumes = []
        """For each death of Redis: seconds until every game had moved again, and the last one."""
        self.misconduct = []
        self.called_off = threading.Event()

    def run(self):
        try:
            for round_ in self.rounds:
                # Every round must find play under way, even if the last one overran.
                if self._await_moves(max(round_.after_moves, self.crowd.moves + self.crowd.games)):
                    self._strike(round_)
            self._await_moves(self.moves)
        finally:
            self.crowd.enough = True

    def _await_moves(self, moves):
        while not self.called_off.wait(0.05):
            if self.crowd.moves >= moves:
                return True
        return False

    def _strike(self, round_):
        redis, workers, side_door = self.stage
        redis.wait_settled()
        victims = dict(zip(SIGNALS, self.chance.sample(workers, len(workers)), strict=True))
        primary = self.chance.choice(redis.primaries())
        proxies = {"Redis": [redis.proxies[primary]], "client": side_door}
        self.probes.rob_a_join(primary)
        if REDIS_KILL in round_.faults:
            # The replica is first cut off for a moment, so that the failover has changes to undo.
            self.probes.end_a_game_late(primary, seconds=0.3)

        self.under_way = round_.faults
        ends = time.monotonic() + round_.seconds
        for fault in round_.faults:
            if fault in SIGNALS:
                getattr(victims[fault], SIGNALS[fault])()
            elif fault in LINK_FAULTS:
                side, method = LINK_FAULTS[fault]
                for proxy in proxies[side]:
                    getattr(proxy, method)()
            else:
                self._kill_redis(primary)
            self.dealt[fault] += 1
        self.called_off.wait(ends - time.monotonic())

        for proxy in (*proxies["Redis"], *side_door):
            proxy.heal()
        self._revive_workers(round_, victims)
        if REDIS_KILL in round_.faults:
            self._revive_redis(primary)
        self.under_way = []

    def _kill_redis(self, primary):
        redis, proxy = self.stage.redis, self.stage.redis.proxies[primary]
        replicas = redis.replicas_of(primary)
        primary.kill()
        proxy.cut(REPLICATION)
        if replicas:
            redis.await_promotion(replicas)

    def _revive_workers(self, round_, victims):
        for fault, worker in victims.items():
            struck = fault in round_.faults
            if worker.running:
                worker.resume()
                continue
            if not struck or (fault == "worker SIGTERM" and worker.process.returncode):
                self.misconduct.append(f"a worker exited with {worker.process.returncode}")
            worker.start(wait=False)
        for worker in victims.values():
            until(lambda worker=worker: worker.probe("/healthz") == 200, timeout=60, every=0.1)

    def _revive_redis(self, node):
        self.stage.redis.rejoin(node)
        until(self.stage.redis.healthy, timeout=90)
        healthy, waiting = time.monotonic(), {m for m in [*self.crowd.matches] if m.moves}
        last = "no game was in play"
        while waiting and time.monotonic() < healthy + _RESUME_PATIENCE:
            time.sleep(0.1)
            if not self.stage.redis.healthy():  # On a busy machine, sentinels can fail over twice.
                until(self.stage.redis.healthy, timeout=90)
                healthy = time.monotonic()
            match = next(iter(waiting))
            last = f"game {match.history.game_id}, last event {Cause.Name(match.last_cause)}"
            waiting = {m for m in waiting if m.last_news < healthy and m in self.crowd.matches}
        self.resumes.append((time.monotonic() - healthy, last))
