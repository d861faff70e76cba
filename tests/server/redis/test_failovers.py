"""With no flag set, no failover or partition loses an acknowledged move, and play goes on."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import pytest
from redis import ResponseError

from tests.harness.callers import Refused
from tests.harness.cluster import Cluster
from tests.harness.playing import Duel, await_subscriber, keys_of, persist
from tests.harness.redis_server import DURABLE
from tests.harness.sentinel import SERVICE, Sentinel
from tests.harness.tables import DRAW, SWAP, events_of, read_to
from tests.harness.topology import Single
from tests.harness.wait import until

pytestmark = pytest.mark.slow

IN_DOUBT = "waiting for it, or to be sure that this node is still the primary"


def resuming(cleanup, caller):
    """A stream's messages after the first. A stream that has to read Redis during a failover ends
    with an error, so it is then resumed, as a client would resume it."""

    def messages(stream, cursor):
        while True:
            try:
                for message in stream:
                    cursor = message.cursor
                    yield message
                return
            except Refused as refusal:
                if refusal.reason != "STORE_UNAVAILABLE":
                    raise
            stream = cleanup.enter_context(caller.StreamState(cursor=cursor))

    stream = cleanup.enter_context(caller.StreamState())
    return messages(stream, next(stream).cursor)


@contextmanager
def playing(duel):
    """Moves without a break throughout the block, and for five more moves after it."""
    stop = threading.Event()

    def play():
        while not stop.wait(0.02):
            duel.step()

    with ThreadPoolExecutor() as threads:
        player = threads.submit(play)
        try:
            yield
        finally:
            stop.set()
    player.result()
    duel.step(5)


def check_stored(duel, topology):
    state, events, _ = keys_of(duel.id)
    assert topology.primary_for(state).client.llen(events) == duel.version
    duel.check_log()


def test_a_planned_sentinel_failover_loses_nothing(cleanup, start_worker, call):
    redis = cleanup.enter_context(Sentinel())
    duel = Duel(call(start_worker(redis_url=redis.url)))
    with playing(duel):
        redis.fail_over(*redis.primaries())
    check_stored(duel, redis)


def test_the_death_of_a_primary_soon_after_a_planned_failover_loses_nothing(
    cleanup, start_worker, call
):
    """The sentinels take ten seconds to demote the old primary, and can promote it at any time."""
    redis = cleanup.enter_context(Sentinel())
    duel, [old] = Duel(call(start_worker(redis_url=redis.url))), redis.primaries()
    [new] = redis.replicas_of(old)
    redis.fail_over(old)
    until(lambda: duel.step() or new.client.llen(keys_of(duel.id)[1]) == duel.version)
    assert redis.replicas_of(new) == [old], "a move was acknowledged that only one node had"
    redis.wait_settled()
    redis.crash(new)
    duel.step()
    check_stored(duel, redis)


def test_a_second_failover_on_the_heels_of_the_first_loses_nothing(cleanup, start_worker, call):
    """A sentinel can take the new primary for dead before it has connected to it, and promote the
    old primary, which has just restarted and has yet to catch up."""
    redis = cleanup.enter_context(Sentinel(*DURABLE, proxied=True, brisk=True))
    worker = start_worker(redis_url=redis.url)
    duel, [old] = Duel(call(worker)), redis.primaries()
    [new] = redis.replicas_of(old)
    order = redis.sentinels[0].client.execute_command
    # One sentinel cannot vouch for the new primary, however long the second failover takes.
    for sentinel in redis.sentinels[1:]:
        redis.sever(worker, sentinel)
    with playing(duel):
        redis.crash(old)
        for sentinel in redis.sentinels:  # So that they find the restarted node at once.
            sentinel.client.execute_command("SENTINEL", "DEBUG", "PING-PERIOD", 100)
        redis.sever(old, new)
        redis.rejoin(old)
        until(lambda: IN_DOUBT in worker.log)
        until(lambda: order("SENTINEL", "FAILOVER", SERVICE), ignoring=ResponseError)
        redis.await_promotion([old])
        redis.heal()
    check_stored(duel, redis)


@pytest.mark.parametrize("flags", [(), ("--wait-replicas=1",)], ids=["auto", "1"])
@pytest.mark.parametrize("kind", [Sentinel, Cluster])
def test_a_worker_leaves_a_primary_in_the_minority_for_good(
    cleanup, start_worker, call, kind, flags
):
    redis = cleanup.enter_context(kind(proxied=True, replicas=2 if flags else 1))
    duel = Duel(call(start_worker(*flags, redis_url=redis.url)))
    stream, old = resuming(cleanup, duel.watcher), redis.primary_for(keys_of(duel.id)[0])
    replicas = redis.replicas_of(old)
    with playing(duel):
        redis.cut_off(*redis.minority(old))
        redis.await_promotion(replicas)
    duel.step(20)
    [new] = [replica for replica in replicas if replica in redis.primaries()]
    assert new.client.llen(keys_of(duel.id)[1]) == duel.version
    # The stream may have shown the one move that the old primary could not acknowledge.
    assert sum(message.history_lost for message in read_to(stream, duel.version)) <= 1


def test_a_card_that_a_deposed_primary_drew_is_not_shown_when_the_cluster_heals(
    cleanup, start_worker, call
):
    """The cluster bus delivers the old primary's news to the new one, which has no replica."""
    redis = cleanup.enter_context(Cluster(proxied=True))
    worker = start_worker(redis_url=redis.url)
    duel = Duel(call(worker))
    stream, old = resuming(cleanup, duel.mover), redis.primary_for(keys_of(duel.id)[0])
    [new] = redis.replicas_of(old)
    redis.cut_off(old)
    assert duel.mover.attempt("SubmitMove", **duel.next_move(DRAW)).reason == "STORE_UNAVAILABLE"
    redis.await_promotion([new])
    redis.proxies[old].refuse()  # Or the worker may go on asking it who the primary is.
    await_subscriber(new, duel.id)
    persist(duel.mover.game)
    redis.heal()
    redis.wait_settled()
    duel.step()
    assert events_of(read_to(stream, 2)) == duel.acknowledged


def test_a_worker_that_is_cut_off_with_the_old_primary_acknowledges_nothing(
    cleanup, start_worker, call
):
    """The sentinels are slower than the three seconds after which one of them may vouch."""
    redis = cleanup.enter_context(Sentinel(proxied=True, down_after=8))
    worker = start_worker(redis_url=redis.url)
    duel, [old] = Duel(call(worker)), redis.primaries()
    replicas, move = redis.replicas_of(old), duel.next_move()
    redis.cut_off(*redis.minority(old), worker)

    def is_refused_until_the_failover():
        assert duel.mover.attempt("SubmitMove", **move).reason == "STORE_UNAVAILABLE"
        return redis.primaries() == replicas

    until(is_refused_until_the_failover, timeout=60, every=0.2)
    assert duel.watcher.attempt("GetGame").reason == "STORE_UNAVAILABLE"
    redis.heal()
    duel.step(**move)
    check_stored(duel, redis)


def test_a_sentinel_that_reaches_both_sides_does_not_speak_for_the_others(
    cleanup, start_worker, call
):
    """The URL names only that sentinel, as it does when one address stands for them all."""
    redis = cleanup.enter_context(Sentinel(proxied=True, down_after=8))
    duel = Duel(call(start_worker(redis_url=redis.url_of(redis.sentinels[:1]))))
    [old] = redis.primaries()
    replicas = redis.replicas_of(old)
    with playing(duel):
        for other in *replicas, *redis.sentinels[1:]:
            redis.sever(old, other)
        redis.await_promotion(replicas)
    check_stored(duel, redis)


def test_play_goes_on_without_a_replica_though_the_url_names_one_sentinel_twice(
    cleanup, start_worker, call
):
    redis = cleanup.enter_context(Sentinel())
    duel = Duel(call(start_worker(redis_url=redis.url_of(redis.sentinels[:1] * 2))))
    [replica] = redis.replicas_of(*redis.primaries())
    replica.kill()
    redis.sentinels[2].kill()
    duel.step(3)
    check_stored(duel, redis)


@pytest.mark.parametrize(
    "kind", [partial(Sentinel, down_after=8), Cluster], ids=["Sentinel", "Cluster"]
)
def test_play_goes_on_without_a_replica_and_waits_for_it_once_it_is_back(
    cleanup, start_worker, call, kind
):
    redis = cleanup.enter_context(kind(proxied=True))
    worker = start_worker(redis_url=redis.url)
    duel = Duel(call(worker))
    primary = redis.primary_for(keys_of(duel.id)[0])
    [replica] = redis.replicas_of(primary)
    redis.sever(primary, replica)
    duel.step(3)
    assert "a Redis replica is gone" in worker.log

    redis.heal()
    redis.wait_settled()
    until(lambda: duel.step() or primary.client.hget(keys_of(duel.id)[2], "replicas:1") != b"1")
    redis.sever(primary, replica)
    assert duel.mover.attempt("SubmitMove", move=SWAP).reason == "STORE_UNAVAILABLE"


def test_a_failover_to_a_replica_that_was_away_is_logged(cleanup, start_worker, call):
    """This takes two faults, and is what a number in --wait-replicas guards against."""
    redis = cleanup.enter_context(Sentinel(proxied=True))
    worker, [primary] = start_worker(redis_url=redis.url), redis.primaries()
    redis.sever(primary, *redis.replicas_of(primary))
    Duel(call(worker))
    assert "may have been lost" not in worker.log
    redis.crash(primary)
    until(lambda: "failed over while its replicas were away" in worker.log)


def test_behind_one_address_a_vanished_replica_stops_play_until_the_address_moves(
    pair, start_worker, call
):
    duel = Duel(call(start_worker(redis_url=pair.url)))
    duel.step()
    pair.detach()
    move = duel.next_move()
    assert duel.mover.attempt("SubmitMove", **move).reason == "STORE_UNAVAILABLE"
    newcomer = start_worker(redis_url=pair.url, wait=False)
    why = until(lambda: newcomer.logged("error"))[0]["why"]
    assert "0 of 1" in why
    assert IN_DOUBT in why

    pair.promote()
    pair.replica.kill()
    duel.step(**move)
    assert pair.primary.client.llen(keys_of(duel.id)[1]) == duel.version == 3


@pytest.mark.parametrize("promoted", [False, True], ids=["replica died", "address moved"])
def test_behind_one_address_play_goes_on_after_the_pause(pair, start_worker, call, promoted):
    """The old primary stays up, and so do the worker's connections to it."""
    duel = Duel(call(start_worker(redis_url=pair.url)))
    pair.detach()
    if promoted:
        pair.promote()
    duel.step(3)
    assert pair.primary.client.llen(keys_of(duel.id)[1]) == duel.version


def test_games_keep_moving_across_workers_while_pubsub_is_frozen(cleanup, start_worker, call):
    redis = cleanup.enter_context(Single(proxied=True))
    writer, reader = (start_worker("--heartbeat=1h", redis_url=redis.url) for _ in range(2))
    duel = Duel(call(writer))
    stream = cleanup.enter_context(call(reader).StreamState(game_id=duel.id))
    next(stream)
    await_subscriber(redis.nodes[0], duel.id)
    redis.freeze_pubsub(reader)
    for _ in range(3):
        duel.step()
        duel.check_stream(stream, after=duel.version - 1)
    assert "pub/sub" in reader.log
    assert not reader.logged("error")


def test_sentinels_may_need_a_user_of_their_own(cleanup, start_worker, call):
    redis = cleanup.enter_context(Sentinel())
    rights = "+hello +client +sentinel|master +sentinel|get-master-addr-by-name +sentinel|sentinels"
    rights += " +sentinel|replicas"
    for sentinel in redis.sentinels:
        sentinel.client.execute_command("ACL", "SETUSER", "games", "on", ">pw", *rights.split())
        sentinel.client.execute_command("ACL", "SETUSER", "default", "resetpass")
    flags = "--redis-sentinel-user=games", "--redis-sentinel-password=pw"
    Duel(call(start_worker(*flags, redis_url=redis.url))).step()
