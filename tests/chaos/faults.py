"""What goes wrong, and when. It blocks, so it runs in a thread beside the clients."""

import threading
import time
from collections import Counter
from random import Random
from typing import NamedTuple

from cardhall.v1.event_pb2 import Cause
from tests.harness.topology import REPLICATION
from tests.harness.wait import until

SIGNALS = {
    "worker SIGKILL": lambda worker: worker.kill(),
    "worker SIGTERM": lambda worker: worker.terminate(wait=False),
    "worker SIGSTOP": lambda worker: worker.pause(),
}
LINK_FAULTS = {
    f"{side} connections {fate}": (side, method)
    for side in ("Redis", "client")
    for fate, method in {"cut": "cut", "stalled": "stall", "robbed": "drop_replies"}.items()
}
FROZEN_PUBSUB = "pub/sub frozen"
REDIS_KILL = "Redis SIGKILL"
REPLICA_CUT_OFF = "replica cut off"
MINORITY_CUT_OFF = "minority cut off"
WORKER_CUT_OFF = "worker cut off with a minority"
PLANNED_FAILOVER = "planned failover"
FAILOVERS = (REDIS_KILL, MINORITY_CUT_OFF, WORKER_CUT_OFF, PLANNED_FAILOVER)
PRIMARY_FAULTS = (*FAILOVERS, REPLICA_CUT_OFF)
"""A round has at most one of these, since two together could take every copy of a move."""
FAULTS = (*SIGNALS, *LINK_FAULTS, FROZEN_PUBSUB, *PRIMARY_FAULTS)

_MOVES_PER_ROUND = 4_000
_FEWEST_HANDS = 4
_RESUME_PATIENCE = 45
_REPLICA_NOTICED = 1.0
"""Seconds within which every worker knows that a replica is back."""
_RECONNECTED = 3_000_000
"""Microseconds within which workers use Redis again, once a fault has been healed."""


def faults_for(topology):
    """A single node has no replica, so it can only be killed."""
    impossible = set(PRIMARY_FAULTS) - {REDIS_KILL} if topology == "single" else ()
    return [fault for fault in FAULTS if fault not in impossible]


class Round(NamedTuple):
    """Faults that strike together."""

    after_moves: int
    faults: list[str]
    seconds: float


def plan_rounds(faults, moves, chance):
    """Deals whole decks of the faults, evenly over the run."""
    hands = _deal(faults, chance)
    for _ in range(round(moves / _MOVES_PER_ROUND / len(hands)) - 1):
        hands += _deal(faults, chance)
    return [
        Round(int(moves * (index + 0.5) / len(hands)), hand, chance.uniform(0.5, 4))
        for index, hand in enumerate(hands)
    ]


def _deal(faults, chance):
    """Each of the primary's faults starts a hand, and the other faults fall at random."""
    hands = [[fault] for fault in faults if fault in PRIMARY_FAULTS]
    others = [fault for fault in faults if fault not in PRIMARY_FAULTS]
    for fault in chance.sample(others, len(others)):
        if len(hands) < _FEWEST_HANDS:
            hands.append([fault])
        else:
            chance.choice(hands).append(fault)
    return [chance.sample(hand, len(hand)) for hand in chance.sample(hands, len(hands))]


def _microseconds():
    return time.time_ns() // 1000


class Saboteur:
    def __init__(self, stage, crowd, probes, *, faults, moves, seed):
        self.stage, self.crowd, self.probes, self.moves = stage, crowd, probes, moves
        self.chance = Random(seed)
        self.rounds = plan_rounds(faults, moves, self.chance)
        kills = sum(REDIS_KILL in round_.faults for round_ in self.rounds)
        probes.prepare(joins=len(self.rounds), endings=kills)
        self.dealt = Counter()
        self.under_way = []
        self.resumes = []
        """For each fault of a primary: seconds until every game had moved again, and the last."""
        self.misconduct = []
        self.troubles, self.blackouts = [], []
        """When each round of faults, and each death of a lone Redis, began and ended."""
        self.called_off = threading.Event()
        self._healthy_since = time.monotonic()

    def run(self):
        try:
            for round_ in self.rounds:
                # Every round must find play under way, even if the last one overran.
                if self._await_moves(max(round_.after_moves, self.crowd.moves + self.crowd.games)):
                    self._strike(round_)
                if any(seconds >= _RESUME_PATIENCE for seconds, _ in self.resumes):
                    return  # The run has failed, and each later round would wait as long.
            self._await_moves(self.moves)
        finally:
            self.crowd.enough = True

    def _await_moves(self, moves):
        while not self.called_off.wait(0.05):
            if self.crowd.moves >= moves:
                return True
        return False

    def _strike(self, round_):
        redis, workers, client_proxies = self.stage
        redis.wait_settled()
        self.called_off.wait(self._healthy_since + _REPLICA_NOTICED - time.monotonic())
        began = _microseconds()
        victims = dict(zip(SIGNALS, self.chance.sample(workers, len(workers)), strict=True))
        # A network fault would be wasted on a worker that is dead or stopped.
        bystander = victims[min(victims, key=lambda signal: signal in round_.faults)]
        primary = self.chance.choice(redis.primaries())
        replicas = redis.replicas_of(primary)
        self.probes.rob_a_join(primary)
        if REDIS_KILL in round_.faults:
            # The replica is first cut off for a moment, so that the failover has changes to undo.
            self.probes.end_a_game_late(primary, seconds=0.3)

        self.under_way = round_.faults
        ends = time.monotonic() + round_.seconds
        # A planned failover is last, because it waits for the promotion.
        for fault in sorted(round_.faults, key=lambda fault: fault == PLANNED_FAILOVER):
            self._inflict(fault, victims.get(fault, bystander), primary, replicas)
            self.dealt[fault] += 1
        struck = _microseconds()
        if replicas and set(FAILOVERS) & set(round_.faults):
            redis.await_promotion(replicas)
            if {MINORITY_CUT_OFF, WORKER_CUT_OFF} & set(round_.faults):
                ends = time.monotonic() + round_.seconds  # For so long there are two primaries.
        self.called_off.wait(ends - time.monotonic())

        redis.heal()
        for proxy in client_proxies:
            proxy.heal()
        self._revive_workers(round_, victims)
        if REDIS_KILL in round_.faults:
            if not replicas:
                self.blackouts.append((struck, _microseconds()))
            redis.rejoin(primary)
        if set(PRIMARY_FAULTS) & set(round_.faults):
            self._time_resume(round_)
        self.troubles.append((began, _microseconds() + _RECONNECTED))
        self.under_way = []

    def _inflict(self, fault, worker, primary, replicas):
        redis = self.stage.redis
        if fault in SIGNALS:
            SIGNALS[fault](worker)
        elif fault in LINK_FAULTS:
            side, method = LINK_FAULTS[fault]
            proxies = [redis.proxies[primary]] if side == "Redis" else self.stage.client_proxies
            for proxy in proxies:
                getattr(proxy, method)()
        elif fault == FROZEN_PUBSUB:
            redis.freeze_pubsub(worker)
        elif fault == REDIS_KILL:
            primary.kill()
            redis.proxies[primary].cut(REPLICATION)
        elif fault == REPLICA_CUT_OFF:
            redis.sever(primary, *replicas)
        elif fault == MINORITY_CUT_OFF:
            redis.cut_off(*redis.minority(primary))
        elif fault == WORKER_CUT_OFF:
            redis.cut_off(*redis.minority(primary), worker)
        else:
            redis.fail_over(primary)

    def _revive_workers(self, round_, victims):
        for fault, worker in victims.items():
            struck = fault in round_.faults
            if struck and fault == "worker SIGTERM":
                worker.wait()
            if worker.running:
                worker.resume()
                continue
            if not struck or (fault == "worker SIGTERM" and worker.process.returncode):
                self.misconduct.append(f"a worker exited with {worker.process.returncode}")
            worker.start(wait=False)
        for worker in victims.values():
            until(lambda worker=worker: worker.probe("/healthz") == 200, timeout=60, every=0.1)

    def _time_resume(self, round_):
        self._await_health()
        waiting = {match for match in [*self.crowd.matches] if self._in_play(match)}
        last = "no game was in play"
        while waiting and time.monotonic() < self._healthy_since + _RESUME_PATIENCE:
            time.sleep(0.1)
            if not self.stage.redis.healthy():  # On a busy machine, sentinels can fail over twice.
                self._await_health()
            match = next(iter(waiting))
            last = f"game {match.history.game_id}, last event {Cause.Name(match.last_cause)}"
            waiting = {
                match
                for match in waiting
                if match.last_news < self._healthy_since and self._in_play(match)
            }
        seconds = time.monotonic() - self._healthy_since
        self.resumes.append((seconds, f"{last}, after {', '.join(round_.faults)}"))

    def _in_play(self, match):
        """From its first move until its end. A game that is over has nothing to resume, and a
        game with an absent seat may have to wait for its claim."""
        return match.moves and not (match.names or match.absent) and match in self.crowd.matches

    def _await_health(self):
        until(self.stage.redis.healthy, timeout=90, every=0.1)
        self._healthy_since = time.monotonic()
