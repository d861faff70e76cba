"""`cardhall serve`, as a newcomer meets it."""

import json
import os
import socket
import subprocess

import psutil
import pytest
from click.testing import CliRunner

from cardhall_cli import main
from cardhall_server.launch import CannotStart, data_folder
from cardhall_server.telemetry import logs
from tests.harness.callers import Rest
from tests.harness.playing import Duel
from tests.harness.ports import HOST
from tests.harness.wait import until
from tests.harness.worker import API_KEY, DEFAULT_ACCESS, Worker

FREE_PORTS = ["--grpc-port=0", "--http-port=0", "--admin-port=0"]
TEXT = {"CARDHALL_LOG_FORMAT": None}


@pytest.fixture
def serve(cleanup):
    """A worker that is given no Redis."""
    return lambda *flags, env=None: cleanup.enter_context(Worker(None, *flags, env=env))


@pytest.fixture
def complaint(monkeypatch, tmp_path):
    """What the command says when it refuses to start."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(logs, "configure", lambda *_: None)

    def complaint(*flags):
        result = CliRunner().invoke(main, ["serve", *FREE_PORTS, *flags])
        assert isinstance(result.exception, SystemExit)
        return result.output

    return complaint


def descendants(worker):
    return psutil.Process(worker.pid).children(recursive=True)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("keys", [None, API_KEY])
def test_the_first_request_works_as_printed(serve, keys):
    worker = serve(env=TEXT | DEFAULT_ACCESS | {"CARDHALL_API_KEYS": keys})
    assert all(address in worker.log for address in (worker.grpc, worker.http, worker.admin))
    [request] = [line for line in worker.log.splitlines() if line.strip().startswith("curl ")]
    env = {"PATH": os.environ["PATH"], "CARDHALL_API_KEY": keys or ""}
    answer = subprocess.run(request, shell=True, env=env, capture_output=True, check=True)
    assert json.loads(answer.stdout)["game"]["status"] == "STATUS_PLAYING"
    assert API_KEY not in worker.log
    assert "warning" not in worker.log


def test_a_second_server_on_the_same_grpc_port_exits_with_one_line(worker, start_worker, call):
    second = start_worker(f"--grpc-port={worker.grpc_port}", env=TEXT, wait=False)
    assert second.wait() == 1
    assert second.log == (
        f"Error: cannot listen on {worker.grpc}: the port is in use; choose another --grpc-port\n"
    )
    Duel(call(worker)).step()


@pytest.mark.parametrize("flag", ["--grpc-port", "--http-port", "--admin-port"])
def test_a_busy_port_is_named_in_one_line(complaint, flag):
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        [line] = complaint(f"{flag}={port}").splitlines()
    assert f":{port}: the port is in use; choose another {flag}" in line


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--host=0.0.0.0", "needs --api-keys"),
        ("--trusted-proxies=127.0.0.1", "behind a proxy the server needs --api-keys"),
        ("--http-port=65536", "--http-port"),
        ("--heartbeat=15", "a number and a unit"),
        ("--keep-finished=0s", "must be from 1s to 3650d"),
        ("--max-streams=0", "--max-streams"),
        ("--redis-url=hunter2@cache", "--redis-url: expected redis://"),
        ("--redis-prefix={games}", "letters, digits"),
        ("--wait-replicas=1", "needs a --redis-url"),
        ("--webhook-url=http://:hunter2@localhost", "needs --webhook-secrets"),
        ("--webhook-url=hall:hunter2@localhost/hooks", "one whole URL"),
        ("--webhook-url=http://hall:hunter2/x@localhost", "percent-encode"),
        ("--webhook-secrets=whsec_hunter2", "24 or more random bytes"),
        ("--webhook-types=game.ended", "game.changed, game.finished, game.deleted"),
        ("--webhook-types=game.finished", "need a --webhook-url"),
        ("--api-keys=hunter2", "fewer than 16 characters"),
        ("--jwt-jwks-url=id.example/hunter2", "starts with https://"),
        ("--jwt-jwks-url=http://127.0.0.1:1", "also need --jwt-issuer and --jwt-audience"),
        ("--jwt-secret=hunter2 --jwt-issuer=i", "also need --jwt-audience"),
        ("--jwt-secret=hunter2 --jwt-jwks-url=http://127.0.0.1:1", "not both"),
        ("--jwt-secret=hunter2 --jwt-issuer=i --jwt-audience=a", "needs 32 bytes"),
        (f"--jwt-secret={API_KEY} --jwt-issuer=i --jwt-audience=a --api-keys={API_KEY}", "API key"),
        ("--jwt-secret=${hunter2_FROM_THE_PRODUCTION_VAULT}", "like a placeholder"),
        ("--jwt-secret=your-super-secret-hunter2-of-32-characters", "like a placeholder"),
        ("--jwt-issuer=i", "--jwt-issuer needs --jwt-jwks-url or --jwt-secret"),
        ("--players-may-create", "--players-may-create needs --jwt-jwks-url or"),
        ("--cors-origins=*", "name each origin in full"),
        ("--trusted-proxies=proxy", "IPv4 or IPv6 network"),
        ("--tls-cert=missing.pem", "does not exist"),
        (f"--tls-cert={os.devnull}", "needs both --tls-cert and --tls-key"),
        (f"--tls-cert={os.devnull} --tls-key={os.devnull}", "matching, unencrypted PEM pair"),
        (f"--data-dir={os.devnull}/games", "cannot keep games in"),
    ],
)
def test_a_bad_flag_gets_advice(complaint, flags, advice):
    said = complaint(*flags.split())
    assert advice in said.splitlines()[-1]
    assert "hunter2" not in said


def test_a_misspelt_variable_stops_the_start(complaint, monkeypatch):
    monkeypatch.setenv("CARDHALL_KEEP_FINISHD", "365d")
    assert "rename it to CARDHALL_KEEP_FINISHED" in complaint()


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["appendonlydir/appendonly.aof.2.base.aof"], "appendonly.aof.manifest is missing"),
        (["appendonlydir/appendonly.aof.manifest", "dump.rdb"], "ignore .*dump.rdb"),
        (["appendonlydir/appendonly.aof.manifest", "appendonly.aof"], "ignore .*appendonly.aof"),
    ],
)
def test_games_that_its_own_redis_would_ignore_stop_the_start(tmp_path, names, cause):
    (tmp_path / "appendonlydir").mkdir()
    for name in names:
        (tmp_path / name).write_text("games")
    with pytest.raises(CannotStart, match=cause):
        data_folder.prepare(tmp_path)


def test_its_own_redis_keeps_games_and_never_outlives_it(serve, call, complaint, tmp_path):
    folder, scratch = tmp_path / "my games", tmp_path / "t"
    scratch.mkdir()
    worker = serve(f"--data-dir={folder}", env={"TMPDIR": scratch})
    duel = Duel(call(worker, Rest))
    assert "another server keeps its games in" in complaint(f"--data-dir={folder}")
    for stop in worker.terminate, worker.kill:
        duel.step()
        children = descendants(worker)
        assert any("server" in child.name() for child in children)
        stop()
        until(lambda children=children: all(map(is_gone, children)))
        assert not list(scratch.iterdir())
        worker.start()
        duel.check_log()


def test_a_python_with_as_few_socket_options_as_condas_can_serve(start_worker, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import socket; del socket.TCP_NOTSENT_LOWAT")
    assert start_worker(env={"PYTHONPATH": tmp_path}).ready
