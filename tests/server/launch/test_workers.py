"""`--workers N`: several processes behind one set of ports."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from threading import Event

import psutil
import pytest

from cardhall import Client, GridlockOptions
from cardhall.testing import run_server
from cardhall_server.config.settings import Settings
from cardhall_server.launch import CannotStart
from cardhall_server.launch.ports import claim_ports, reserve_for_sharing, shared_ports
from tests.harness.callers import Grpc, Refused, Rest
from tests.harness.playing import Duel, watch
from tests.harness.wait import until
from tests.harness.websocket import SOCKETS
from tests.harness.worker import Worker

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shared_server():
    with Worker(None, "--workers", "2") as server:
        yield server


@pytest.fixture
def server(shared_server):
    return shared_server if shared_server.running else shared_server.start()


def workers_of(server):
    children = psutil.Process(server.pid).children()
    return [child for child in children if "supervised" in " ".join(child.cmdline())]


def await_end(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(lambda: all(map(is_gone, processes)))


@pytest.mark.parametrize(
    ("transport", "label"), [(Grpc, "grpc"), (Rest, "rest"), (SOCKETS[0], "websocket")]
)
def test_both_workers_take_a_share(server, call, cleanup, transport, label):
    game_id = Duel(call(server)).id

    def open_streams(**labels):
        return server.metric("cardhall_open_streams", transport=label, **labels)

    for opened in range(1, 31):
        if transport is Grpc:  # The harness's channels would all share one connection.
            client = cleanup.enter_context(Client(server.grpc))
            next(cleanup.enter_context(closing(client.stream_state(game_id))))
        else:
            watch(cleanup, call(server, transport).but(game_id=game_id))
        if open_streams(worker="1") and open_streams(worker="2"):
            assert open_streams() == opened
            return
    pytest.fail("one worker took every connection")


@pytest.mark.parametrize(("port", "flags"), [("grpc", ("--workers", "2")), ("http", ())])
def test_a_second_server_is_refused(server, port, flags):
    with closing(Worker(None, f"--{port}-port", getattr(server, f"{port}_port"), *flags)) as second:
        assert second.start(wait=False).wait() == 1
        assert f"the port is in use; choose another --{port}-port" in second.log


def test_the_admin_port_names_a_frozen_worker(server):
    frozen = workers_of(server)[0]
    frozen.suspend()
    try:
        with ThreadPoolExecutor() as pool:
            probes = pool.map(server.probe, ["/healthz", "/readyz"])
            assert server.metric("cardhall_worker_up") == 1
            assert list(probes) == [503, 200]
    finally:
        frozen.resume()
    assert (server.probe("/healthz"), server.metric("cardhall_worker_up")) == (200, 2)


def test_a_killed_worker_loses_no_move_and_is_replaced(server):
    enough, acknowledged = Event(), []

    def play():
        with Client(server.grpc, credential=server.api_key) as client:
            game = client.create_game(GridlockOptions(), ["North", "South"], max_turns=10_000).game
            game_id, events = game.game_id, []
            while not enough.is_set():
                mover = client.acting_for(game.to_act[0])
                game = mover.get_game(game_id, include_legal_moves=True)
                swap = next(move for move in game.legal_moves if move.gridlock.HasField("swap"))
                answer = mover.submit_move(game, swap)
                game = answer.game
                events.append(answer.event)
                acknowledged.append(game_id)
            assert [event.version for event in events] == [*range(2, len(events) + 2)]
            assert client.get_game(game_id).version == len(events) + 1

    def play_goes_on():
        acknowledged.clear()
        until(lambda: len(set(acknowledged)) == len(games) or any(g.done() for g in games))

    with ThreadPoolExecutor() as pool:
        games = [pool.submit(play) for _ in range(3)]
        try:
            for doomed in workers_of(server):
                play_goes_on()
                doomed.kill()
                await_end([doomed])
                until(lambda: server.metric("cardhall_redis_up") == 2, timeout=60, every=0.2)
            play_goes_on()
        finally:
            enough.set()
        for game in games:
            game.result()
    replaced = [line for line in server.logged("warning") if "replacing" in line["event"]]
    assert sorted(line["worker"] for line in replaced) == [1, 2]


def test_sigterm_drains_both_and_the_server_can_start_again_at_once(server, call, cleanup):
    caller = call(server)
    duel = Duel(caller)
    duel.step()
    stream = watch(cleanup, caller.but(game_id=duel.id))
    family, began = psutil.Process(server.pid).children(recursive=True), time.monotonic()
    assert server.terminate() == 0
    assert time.monotonic() - began < 5
    with pytest.raises(Refused, match="DRAINING"):
        next(stream)
    drained = [line["worker"] for line in server.logged("info") if line["event"] == "draining"]
    assert sorted(drained) == [1, 2]
    await_end(family)
    server.start()
    duel.check_log()


def test_sigkill_of_the_supervisor_leaves_no_process(server):
    family = psutil.Process(server.pid).children(recursive=True)
    assert len(workers_of(server)) == 2
    server.kill()
    await_end(family)


def test_port_zero_gives_the_workers_one_port():
    with run_server("--workers", "2") as server, Client(server.grpc) as client:
        client.list_games()
        ports = [int(at.rpartition(":")[2]) for at in (server.grpc, server.http)]
        listening = [
            connection.laddr.port
            for connection in psutil.net_connections()
            if connection.status == psutil.CONN_LISTEN
        ]
        assert [listening.count(port) for port in ports] == [2, 2]


def test_a_worker_that_cannot_start_stops_the_server_with_its_reason(redis_server):
    flags = "--workers", "2", "--tls-cert", __file__, "--tls-key", __file__
    with closing(Worker(redis_server.url, *flags)) as server:
        assert server.start(wait=False).wait() == 1
        [line] = server.logged("error")
        assert "must be a matching, unencrypted PEM pair" in line["why"]


def test_a_port_stays_reserved_while_no_worker_is_listening():
    settings = Settings(grpc_port=0, http_port=0, admin_port=0)
    with claim_ports(settings) as ports, reserve_for_sharing(ports.http) as port:
        settings = replace(settings, http_port=port)
        for _ in "before the first worker", "after a worker has gone":
            with pytest.raises(CannotStart, match="in use"), claim_ports(settings):
                pass
            with shared_ports(settings) as shared:
                assert shared.http.getsockname()[1] == port
