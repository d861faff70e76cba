"""What keeps a new worker out of service, and what does not."""

import re

import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from tests.harness.access import Access
from tests.harness.cluster import Cluster
from tests.harness.pair import Pair
from tests.harness.playing import Duel, id_in, keys_of
from tests.harness.tables import SWAP, players
from tests.harness.wait import until


def is_serving(api):
    reply = HealthStub(api.wire.channel).Check(HealthCheckRequest(), timeout=30)
    return reply.status == HealthCheckResponse.SERVING


def test_a_new_worker_serves_a_full_redis_so_that_room_can_be_made(start_redis, start_worker, call):
    server = start_redis()
    duel = Duel(call(start_worker(redis_url=server.url)))
    server.client.config_set("maxmemory", 1)
    worker = start_worker(redis_url=server.url, wait=False)
    until(lambda: worker.ready)
    gauges = [worker.metric(f"cardhall_redis_{name}") for name in ("up", "full", "partitions_down")]
    assert gauges == [0, 1, 0]
    until(lambda: is_serving(call(worker)))
    call(worker).DeleteGame(game_id=duel.id)
    assert not server.client.exists(*keys_of(duel.id))


@pytest.mark.slow
@pytest.mark.parametrize("coverage", ["no", "yes"])
def test_one_lost_shard_keeps_no_worker_out(cleanup, start_worker, call, coverage):
    cluster = cleanup.enter_context(
        Cluster("--cluster-require-full-coverage", coverage, replicas=0)
    )
    old = start_worker(redis_url=cluster.url)
    duels = [Duel(call(old), request_id=id_in(partition)) for partition in range(3)]
    homes = {cluster.primary_for(keys_of(duel.id)[0]): duel for duel in duels}
    (lost, dark), (witness, lit), *_ = homes.items()
    lost.kill()
    until(lambda: b"fail " in witness.client.execute_command("CLUSTER", "NODES"))

    new = start_worker(redis_url=cluster.url, wait=False)
    until(lambda: new.ready)
    assert old.ready
    assert dark.mover.attempt("SubmitMove", move=SWAP).reason == "STORE_UNAVAILABLE"
    if coverage == "no":
        assert 0 < new.metric("cardhall_redis_partitions_down") < 64
        assert call(new).GetGame(game_id=lit.id).game.version == 1
        lit.step()
    else:
        until(lambda: new.metric("cardhall_redis_partitions_down") == 64)


def test_a_wrong_password_keeps_out_only_a_worker_that_never_got_in(
    start_redis, start_worker, call
):
    server = start_redis(access=Access(user="games", password="secret"))
    worker = start_worker(redis_url=server.url.replace("secret", "other"), wait=False)
    api = call(worker)
    [complaint] = until(lambda: worker.logged("error"))
    assert "password" in complaint["why"]
    assert (worker.ready, is_serving(api)) == (False, False)

    server.client.execute_command("ACL", "SETUSER", "games", ">other")
    worker.wait_ready()
    server.client.execute_command("ACL", "SETUSER", "games", "<other")
    server.client.client_kill_filter(user="games")
    until(lambda: worker.metric("cardhall_redis_partitions_down") == 64)
    assert api.attempt("ListGames").reason == "STORE_UNAVAILABLE"
    assert (worker.ready, is_serving(api)) == (True, True)


@pytest.mark.slow
def test_a_cluster_that_is_named_as_one_node_keeps_a_worker_out(cleanup, start_worker):
    cluster = cleanup.enter_context(Cluster(replicas=0))
    owner_of_the_first = cluster.primary_for("{0}")
    worker = start_worker(redis_url=owner_of_the_first.url, wait=False)
    [complaint] = until(lambda: worker.logged("error"))
    assert "use redis+cluster://" in complaint["why"]
    assert not worker.ready


def test_a_worker_that_waits_for_replicas_that_are_not_there_stays_out(start_redis, start_worker):
    worker = start_worker("--wait-replicas=1", redis_url=start_redis().url, wait=False)
    [complaint] = until(lambda: worker.logged("error"))
    assert "0 of 1" in complaint["why"]
    assert not worker.ready


EVICTING = "--maxmemory", "100mb", "--maxmemory-policy"


@pytest.mark.parametrize(
    ("arguments", "fix", "command"),
    [
        (("--appendonly", "no"), "appendonly yes", "CONFIG SET appendonly yes"),
        ((*EVICTING, "allkeys-lru"), "noeviction", "CONFIG SET maxmemory-policy volatile-lru"),
        (("--user", *["default", "on", "nopass", "~*", "&*", "+@all", "-info"]), "INFO", None),
    ],
)
def test_a_redis_that_could_lose_games_is_not_used(
    start_redis, start_worker, call, arguments, fix, command
):
    server = start_redis(*arguments)
    worker = start_worker(redis_url=server.url, wait=False)
    [complaint] = until(lambda: worker.logged("error"))
    _cause, remedy = complaint["why"].splitlines()
    assert fix in remedy
    assert "--accept-risk data-loss" in remedy
    refusal = call(worker).attempt("CreateGame", seats=players(2), gridlock={})
    assert (refusal.reason, refusal.message) == ("STORE_UNAVAILABLE", complaint["why"])
    assert not worker.ready
    assert not server.client.keys("*game*")

    daring = start_worker("--accept-risk=data-loss", redis_url=server.url)
    Duel(call(daring)).step()
    server.client.execute_command(*(command or "ACL SETUSER default +info").split())
    Duel(call(worker.wait_ready())).step()
    assert not daring.logged("warning") + worker.logged("warning")


def test_following_a_refusal_to_the_letter_mends_every_risk_and_keeps_the_games(
    start_redis, start_worker, call
):
    server = start_redis()
    server.client.config_set("appendonly", "no", "maxmemory", "100mb")
    server.client.config_set("maxmemory-policy", "allkeys-lru")
    server.client.config_rewrite()
    duel = Duel(call(start_worker("--accept-risk=data-loss", redis_url=server.url)))
    worker = start_worker(redis_url=server.url, wait=False)
    [complaint] = until(lambda: worker.logged("error"))
    for command in re.findall("`(.+?)`", complaint["why"]):
        server.client.execute_command(*command.split())
    until(lambda: server.client.info("persistence")["aof_rewrites"])
    until(lambda: not server.client.info("persistence")["aof_rewrite_in_progress"])
    server.kill()
    server.start()
    worker.wait_ready()
    duel.step()


@pytest.mark.slow
def test_a_redis_that_is_loading_its_games_is_not_taken_for_an_unsafe_one(
    start_redis, start_worker
):
    # While it loads a snapshot, this Redis answers after each key.
    server = start_redis(
        "--loading-process-events-interval-bytes", "1024", "--rdbcompression", "no"
    )
    server.client.mset(dict.fromkeys(range(10_000), bytes(1024)))
    server.client.bgrewriteaof()
    until(lambda: not server.client.info()["aof_rewrite_in_progress"])
    worker = start_worker(redis_url=server.url)
    server.stop()
    server.arguments += "--key-load-delay", "10000"
    server.start(wait=False)
    until(lambda: "Redis is loading" in worker.log)
    server.client.config_set("key-load-delay", 0)
    worker.wait_ready()
    assert "append-only" not in worker.log


def test_a_replica_will_do_for_an_append_only_file(cleanup, start_worker, call):
    pair = cleanup.enter_context(Pair("--appendonly", "no", "--maxmemory-policy", "allkeys-lru"))
    Duel(call(start_worker(redis_url=pair.url))).step()


def test_a_redis_that_has_a_replica_and_refuses_wait_keeps_a_worker_out(pair, start_worker):
    pair.primary.client.execute_command("ACL", "SETUSER", "default", "-wait")
    worker = start_worker(redis_url=pair.url, wait=False)
    why = until(lambda: worker.logged("error"))[0]["why"]
    assert "Allow WAIT in Redis, or pass --wait-replicas 0" in why
    assert not worker.ready


def test_the_probe_notices_a_replica_that_has_stopped_answering(pair, start_worker):
    worker = start_worker("--wait-replicas=1", redis_url=pair.url)
    pair.replica.pause()
    until(lambda: worker.metric("cardhall_redis_up") == 0)
    pair.replica.resume()
