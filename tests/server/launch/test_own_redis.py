"""The Redis that a server starts for itself comes back with its games, or the server says why."""

import json
import os
import shutil
from contextlib import closing

import psutil
import pytest
import redis as redis_py

from tests.harness.callers import Rest
from tests.harness.playing import Duel, watch
from tests.harness.tables import Table
from tests.harness.wait import until
from tests.harness.worker import Worker


def child(worker, named):
    [found] = [
        process
        for shell in psutil.Process(worker.pid).children()
        for process in shell.children()
        if named in " ".join(process.cmdline())
    ]
    return found


def connect(worker, program="redis-server"):
    """A client of the worker's own Redis, once no rewrite of its file is owed."""
    [socket] = {each.laddr for each in child(worker, program).net_connections("unix")} - {""}
    client = redis_py.Redis(unix_socket_path=socket)
    # After one slow rewrite, the worker rests for up to 30 s before the next.
    until(lambda: client.get("cardhall:{0}:scrubbed") == b"yes", timeout=90)
    return closing(client)


def last_words(worker):
    assert worker.wait() == 1
    assert "Traceback" not in worker.log
    line = json.loads(worker.log.splitlines()[-1])
    assert line["event"] == "stopped, having lost its own Redis"
    return line["why"]


def test_it_comes_back_with_its_games_however_often_it_is_killed(cleanup, call, tmp_path):
    worker = cleanup.enter_context(Worker(None, "--heartbeat=1h", env={"TMPDIR": tmp_path}))
    duel = Duel(call(worker))
    stream = watch(cleanup, duel.watcher)
    for with_its_shell in False, False, True, False, False, False, False:
        redis = child(worker, "redis-server")
        if with_its_shell:
            redis.parent().kill()
        redis.kill()
        duel.step()
    duel.check_log()
    duel.check_stream(stream, after=1)
    [line] = [line for line in worker.log.splitlines() if "own Redis stopped" in line]
    assert "killed by signal 9" in line

    redis = child(worker, "redis-server")
    assert worker.terminate() == 0
    assert not redis.is_running()
    assert not list(tmp_path.iterdir())


def garble(folder):
    for file in folder.glob("appendonlydir/*.aof"):
        file.write_text("garbled\n" * 9)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (garble, "Bad file format"),
        (lambda folder: shutil.rmtree(folder / "appendonlydir"), "games are no longer in"),
    ],
    ids=["garbled", "emptied"],
)
def test_the_server_exits_if_its_games_cannot_come_back(cleanup, call, harm, cause):
    worker = cleanup.enter_context(Worker(None))
    Duel(call(worker)).step()
    with connect(worker):
        harm(worker.folder / "data")
    child(worker, "redis-server").kill()
    why = last_words(worker)
    assert cause in why
    assert str(worker.folder / "data") in why


def on_disk(worker, text):
    files = [file for file in (worker.folder / "data").rglob("*") if file.is_file()]
    return any(text.encode() in file.read_bytes() for file in files)


@pytest.mark.parametrize(
    "meanwhile",
    [
        "a kill",
        *(pytest.param(each, marks=pytest.mark.slow) for each in ("a rewrite", "a full Redis")),
    ],
)
def test_an_erased_name_leaves_the_disk(cleanup, call, meanwhile):
    worker = cleanup.enter_context(Worker(None))
    api, store = call(worker), cleanup.enter_context(connect(worker))
    table = Table(api, seats=[{"name": "Annabel", "player_id": "ann-17"}, {"name": "Bartholomew"}])
    if meanwhile in ("a rewrite", "a kill"):  # One that began with the name, and takes 3 s.
        store.config_set("rdb-key-save-delay", 3_000_000 // store.dbsize())
        store.bgrewriteaof()
        store.config_set("rdb-key-save-delay", 0)
        until(lambda: list(worker.folder.glob("data/temp-rewriteaof-*")))
    assert on_disk(worker, "Annabel")
    if meanwhile == "a full Redis":
        store.config_set("maxmemory", 1)
    api.ErasePlayer(player_id="ann-17")
    if meanwhile == "a kill":
        family = [psutil.Process(worker.pid), *psutil.Process(worker.pid).children(True)]
        for process in family:  # So that none ends in good order on seeing another die.
            process.suspend()
        for process in reversed(family):
            process.kill()
        assert on_disk(worker, "Annabel")
        worker.restart()

    with connect(worker) as store:
        until(lambda: not on_disk(worker, "Annabel"), ignoring=FileNotFoundError)
        assert not on_disk(worker, "ann-17")
        assert on_disk(worker, "Bartholomew")
        assert store.info("persistence")["aof_rewrites"] <= 3
    assert table.operator.game().seats[0].name == "Former player"


def test_the_default_folder_keeps_games_with_a_free_port_and_only_its_owner_can_read_them(
    cleanup, call, tmp_path
):
    def open_to_others():
        return [path for path in files() if path.stat().st_mode & 0o077]

    def files():
        return [folder := tmp_path / "cardhall/port-0/appendonlydir", *folder.iterdir()]

    cleanup.callback(os.umask, os.umask(0))
    env = {"CARDHALL_DATA_DIR": None, "XDG_DATA_HOME": tmp_path}
    worker = cleanup.enter_context(Worker(None, "--grpc-port=0", env=env))
    duel = Duel(call(worker, Rest))
    duel.step()
    with connect(worker):
        assert len(files()) > 2
        assert not open_to_others()
    worker.terminate()
    for path in files():
        path.chmod(0o755)
    worker.start()
    assert not open_to_others()
    duel.check_log()


@pytest.mark.slow
def test_redis_7_loads_the_games_that_valkey_kept(cleanup, call, tmp_path):
    (tmp_path / "valkey-server").symlink_to(shutil.which("valkey-server"))
    worker = cleanup.enter_context(Worker(None, env={"PATH": tmp_path}))
    api = call(worker)
    duel = Duel(api)
    duel.step()
    api.ErasePlayer(player_id="nobody")
    with connect(worker, "valkey-server"):
        worker.terminate()
    worker.env["PATH"] = os.environ["PATH"]
    worker.start()
    duel.step()
    duel.check_log()


@pytest.mark.slow
def test_a_snapshot_that_redis_would_ignore_stops_the_start(cleanup, call):
    worker = cleanup.enter_context(Worker(None))
    duel = Duel(call(worker))
    with connect(worker) as store:
        store.save()
    worker.terminate()
    shutil.rmtree(worker.folder / "data/appendonlydir")
    assert worker.start(wait=False).wait() == 1
    assert "rename it to appendonly.aof" in worker.log
    (worker.folder / "data/dump.rdb").rename(worker.folder / "data/appendonly.aof")
    worker.start()
    duel.step()
