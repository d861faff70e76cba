"""Backups and a full Redis: the guide's own commands, on the Redis that we ship."""

import re
import shutil

import pytest

from cardhall import Client, GridlockOptions, NotFound, ResourceExhausted, ShiftOptions
from tests.harness.manual import commands
from tests.harness.ports import HOST
from tests.harness.programs import CHART, Daemon, relocate, run
from tests.harness.wait import until

PAGE = "docs/operations.md"


@pytest.fixture
def store(cleanup, tmp_path):
    store = Daemon()
    cleanup.callback(store.close)
    port = store.claim_port()
    store.url, store.env = f"redis://:secret@{HOST}:{port}", {"REDISCLI_AUTH": "secret"}
    files = shutil.copytree(CHART / "files/redis", store.folder / "etc")
    config = files / "redis.conf"
    config.write_text(relocate(config.read_text(), {"6379": port, "0.0.0.0 -::*": HOST}))

    def follow(script):
        """Runs commands with a `kubectl exec` that stands for a worker's pod or for Redis's."""
        script = script.replace("redis-cli", f"redis-cli -p {port}")
        kubectl = 'kubectl() { until [ "$1" = -- ]; do shift; done; shift; cat | "$@" | cat; }\n'
        env = store.env | {"CARDHALL_REDIS_URL": store.url}
        shell = "exec </dev/null; set -o pipefail\n"
        return run("bash", "-ec", shell + kubectl + script, env=env, cwd=tmp_path)

    store.follow = follow
    store.command = ["sh", files / "start.sh"]
    store.ready = lambda: "PONG" in follow("redis-cli ping")
    return store.start()


def move_once(client, game_id, timeout=None):
    seat = client.acting_for(client.get_game(game_id).to_act[0])
    game = seat.get_game(game_id, include_legal_moves=True)
    return seat.submit_move(game, game.legal_moves[0], timeout=timeout).game


def test_games_come_back_after_the_loss_of_redis_s_disk(store, start_worker, cleanup, tmp_path):
    worker = start_worker(redis_url=store.url)
    client = cleanup.enter_context(Client(worker.grpc, credential=worker.api_key))
    seats = ["North", "East", "South"]
    games = [
        client.create_game(kind(), seats, max_turns=6) for kind in (GridlockOptions, ShiftOptions)
    ]
    ids = [created.game.game_id for created in games]
    for game_id in ids * 4:
        move_once(client, game_id)

    def first_seats_cards():
        views = [client.using(g.seat_tokens[0].token).get_game(g.game.game_id) for g in games]
        return [(view.gridlock, view.shift, view.to_act) for view in views]

    saved = first_seats_cards()
    store.follow(commands(PAGE, "-- cardhall backup -"))
    move_once(client, ids[0])
    later = client.create_game(GridlockOptions(), seats).game

    store.kill()
    shutil.rmtree(store.folder / "appendonlydir")
    store.start()
    store.follow(commands(PAGE, "-- cardhall restore -"))
    assert all(client.get_game(game_id).paused for game_id in ids)
    access = f"--server {worker.grpc} --api-key {worker.api_key}"
    store.follow(re.sub(r"cardhall \w+", rf"\g<0> {access}", commands(PAGE, "xargs")))

    assert first_seats_cards() == saved
    with pytest.raises(NotFound):
        client.get_game(later.game_id)
    for game_id in ids:
        until(lambda game_id=game_id: not move_once(client, game_id).to_act)
    secrets = [tmp_path / "games.backup", *store.folder.glob("appendonlydir/*")]
    assert {file.stat().st_mode & 0o077 for file in secrets} == {0}


def test_a_full_redis_is_cured_as_the_guide_says(store, start_worker):
    worker = start_worker(redis_url=store.url)
    with Client(worker.grpc, credential=worker.api_key) as client:
        games = [client.create_game(GridlockOptions(), ["North", "South"]).game for _ in range(2)]
        kept, deleted = (game.game_id for game in games)
        store.follow("redis-cli config set maxmemory 1")
        until(lambda: worker.metric("cardhall_redis_full"))
        assert worker.ready
        with pytest.raises(ResourceExhausted, match="out of memory"):
            move_once(client, kept, timeout=1)  # This leaves no time for a retry.
        assert worker.metric("cardhall_redis_errors_total", kind="full")
        assert client.get_game(kept).version == 1
        client.delete_game(deleted)

        store.follow(commands(PAGE, "config set maxmemory"))
        worker.wait_ready()
        assert move_once(client, kept).version == 2
