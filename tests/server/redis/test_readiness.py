"""What keeps a new worker out of service, and what does not."""

import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from tests.harness.access import Access
from tests.harness.cluster import Cluster
from tests.harness.playing import Duel, id_in, keys_of
from tests.harness.tables import SWAP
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
