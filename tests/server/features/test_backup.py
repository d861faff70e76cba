"""`cardhall backup` and `cardhall restore`, run as an operator runs them."""

import gzip
import io
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from random import Random

import click
import pytest

from cardhall_cli.output import output_file
from cardhall_engine.records.v1.backup_pb2 import Batch
from cardhall_engine.table.audit import audit
from cardhall_server.features.backup import archive
from cardhall_server.features.backup.clocks import carry_over
from cardhall_server.store.codec import read_state
from cardhall_server.store.presence import presence_in
from tests.harness.cluster import Cluster
from tests.harness.playing import Duel, id_in, keys_of, watch
from tests.harness.records import clock
from tests.harness.tables import OPEN, SWAP, Table, events_of, players, read_to, secret, versions
from tests.harness.wait import until
from tests.harness.worker import Worker

CARDHALL = Path(sys.executable).with_name("cardhall")


def cardhall(*words, status=0, **options):
    done = subprocess.run([CARDHALL, *map(str, words)], capture_output=True, timeout=60, **options)
    done.stderr = done.stderr.decode()
    assert done.returncode == status, done.stderr
    return done


def at(redis, prefix):
    return "--redis-url", redis.url, "--redis-prefix", prefix


def move_to(api, *tables):
    for table in tables:
        for role in "watcher", "operator", "guest", "host":
            setattr(table, role, getattr(table, role).but(wire=api.wire))


def derived_keys(redis, prefix):
    """What a restore must work out again, whatever the prefix."""
    names = "index:*", "leavers", "pointers", "timers", "clocked"
    found = {
        key.removeprefix(prefix.encode()): sorted(redis.client.zrange(key, 0, -1))
        for name in names
        for key in redis.client.scan_iter(f"{prefix}:*}}:{name}", count=1000)
    }
    for key in redis.client.scan_iter(f"{prefix}:*:pointer_values", count=1000):
        found[key.removeprefix(prefix.encode())] = redis.client.hgetall(key)
    return found


@pytest.fixture
def file(tmp_path):
    return tmp_path / "games.backup"


@pytest.mark.slow
def test_games_go_from_the_own_redis_to_a_cluster_and_back_during_play(
    cleanup, start_worker, call, file, tmp_path
):
    first = cleanup.enter_context(Worker(None))
    api = call(first)
    create_id, match_id, terms = secret(), secret(), {"gridlock": {}, "seat_count": 2}
    finished = Table(api, gridlock={}, max_turns=4, allow_rematch=True, request_id=create_id)
    list(finished.play(Random(1)))
    rematch = finished[1].Rematch().game.game_id
    left = Table(api, seats=[{"name": "Ann", "player_id": "ann"}, {"name": "Bea"}])
    for player in "al", "cy":  # Al has the seat only between two moves.
        left.swap()
        left.assign(1, {"name": player.title(), "player_id": player})
    waiting = Table(api, seats=[*players(1), OPEN], visibility="VISIBILITY_LISTED")
    match = api.FindMatch(name="Dee", player_id="dee", request_id=match_id, **terms)
    duel = Duel(api, clock=clock(bank=600))
    move = duel.next_move()
    duel.step(**move)
    with duel.watcher.StreamState() as stream:
        cursor = next(stream).cursor

    done = threading.Event()
    player = threading.Thread(target=lambda: [duel.step() for _ in iter(done.is_set, True)])
    player.start()
    try:
        cardhall("backup", file, "--data-dir", first.folder / "data")
    finally:
        done.set()
        player.join()
    assert file.stat().st_mode & 0o777 == 0o600

    def check(api):
        move_to(api, finished, left, waiting, duel)
        assert len(api.ListGames().games) == 6
        assert [each.game_id for each in api.ListGames(listed=True).games] == [waiting.id]
        assert [each.game_id for each in api.ListGames(player_id="cy").games] == [left.id]
        audit(finished.watcher.game(), finished.watcher.events())
        assert finished[2].GetRematch().game.game_id == rematch
        again = Table(api, gridlock={}, max_turns=4, allow_rematch=True, request_id=create_id)
        assert (again.id, again.tokens) == (finished.id, finished.tokens)
        again = api.FindMatch(name="Dee", player_id="dee", request_id=match_id, **terms)
        assert (again.game.game_id, again.seat_token) == (match.game.game_id, match.seat_token)

        game = duel.watcher.game()
        assert game.paused
        assert duel[1].SubmitMove(**move).event == duel.acknowledged[0]
        with duel.watcher.StreamState(cursor=cursor) as stream:
            messages = read_to(stream, game.version)
        assert not any(message.history_lost for message in messages)
        *moves, _ = events_of(messages)
        assert moves == duel.acknowledged[1 : game.version - 2]

    cluster = cleanup.enter_context(Cluster(replicas=0))
    assert "Restored 6 games" in cardhall("restore", file, *at(cluster, "other")).stderr
    check(call(start_worker(redis_url=cluster.url, prefix="other")))

    piped = cardhall("backup", "-", *at(cluster, "other")).stdout
    cardhall("restore", "-", "--data-dir", tmp_path / "data", input=piped)
    assert "Backed up 6" in cardhall("backup", file, "--data-dir", tmp_path / "data").stderr
    api = call(cleanup.enter_context(Worker(None, "--data-dir", tmp_path / "data")))
    check(api)

    assert api.FindMatch(name="Eve", **terms).game.game_id != match.game.game_id  # It is paused.
    for player in "ann", "al":
        assert api.ErasePlayer(player_id=player).game_count == 1
        assert f'"{player.title()}"' not in str(left.operator.events())
    game = duel.operator.ResumeGame().game
    duel[game.to_act[0]].move(SWAP)
    for table in duel, left:
        table[1].Resign()
        audit(table.watcher.game(), table.watcher.events())


def test_with_resume_play_goes_on_and_the_time_since_the_backup_costs_nothing(
    start_worker, call, redis_server, file
):
    old = start_worker()
    api = call(old)
    Table(api, seats=[{"name": "Ann", "player_id": "ann"}, *players(1)]).assign(1, {"name": "Bea"})
    api.FindMatch(name="Cy", request_id=secret(), gridlock={}, seat_count=2)
    untimed, held = Table(api), Table(api, clock=clock(bank=60))
    held.operator.PauseGame()
    banked = Table(api, clock=clock("RESIGN", bank=60), request_id=secret())
    hurried = Table(api, clock=clock("RESIGN", move_time=3))
    old.kill()
    stopped, before = time.time(), derived_keys(redis_server, old.prefix)
    cardhall("backup", file, *at(redis_server, old.prefix))
    time.sleep(max(stopped + 4 - time.time(), 0))  # The shorter clock would have run out by then.

    prefix = f"{old.prefix}-new"
    cardhall("restore", file, "--resume", *at(redis_server, prefix))
    assert derived_keys(redis_server, prefix) == before
    move_to(call(start_worker(prefix=prefix)), untimed, held, banked, hurried)

    assert hurried[1].move(SWAP).event.version == 4  # It was paused, and resumed at once.
    assert banked[1].move(SWAP).game.seats[0].time_left.seconds >= 56
    assert (untimed.operator.game(), held.watcher.game().paused) == (untimed.created.game, True)
    for table in banked, hurried:
        table[2].Resign()
        audit(table.watcher.game(), table.watcher.events())


def test_nobody_comes_back_connected_and_away_time_starts_anew(
    cleanup, start_worker, call, redis_server, file
):
    old = start_worker()
    table = Table(call(old), away_time={"seconds": 60})
    watch(cleanup, table[1])
    until(lambda: table.watcher.game().seats[0].connected)
    cardhall("backup", file, *at(redis_server, old.prefix))
    cardhall("restore", file, "--resume", *at(redis_server, f"{old.prefix}-new"))
    move_to(call(start_worker(prefix=f"{old.prefix}-new")), table)
    assert not table.watcher.game().seats[0].connected
    _, _, receipts = keys_of(table.id, f"{old.prefix}-new")
    snapshot = read_state(redis_server.client.get(keys_of(table.id, old.prefix)[0]))
    snapshot.presence = redis_server.client.hget(receipts, "presence")
    away = presence_in(snapshot)
    assert away[2].since < away[1].since < away[1].counts_from == away[2].counts_from


def test_a_game_that_would_have_expired_keeps_the_time_that_it_had_left(rpc, redis_server):
    table = Table(rpc)
    table[1].Resign()
    state = redis_server.client.get(keys_of(table.id)[0])
    expires = read_state(state).expires
    game = Batch.Game(state=state, time=expires - 500)
    for now, expected in (expires - 1, expires), (expires + 9000, expires + 9500):
        assert read_state(carry_over(game, [], now, resume=False).state).expires == expected


def test_a_waiting_table_comes_back_paused_because_its_deal_may_have_been_seen(
    start_worker, call, redis_server, file
):
    old = start_worker()
    table = Table(call(old), seats=[*players(1), OPEN])
    cardhall("backup", file, *at(redis_server, old.prefix))
    cardhall("restore", file, *at(redis_server, f"{old.prefix}-new"))
    move_to(call(start_worker(prefix=f"{old.prefix}-new")), table)
    table.assign(2, {"name": "Bea"})
    game = table.watcher.game()
    assert (game.paused, game.to_act) == (True, [])
    assert table.operator.ResumeGame().game.to_act
    table[1].Resign()
    audit(table.watcher.game(), table.watcher.events())


def rewrite(file, change):
    with file.open("rb") as source:
        batches = list(archive.read(source))
    with file.open("wb") as target, archive.writing(target) as write:
        for batch in batches:
            for game in batch.games:
                change(game)
            write(batch)


@pytest.fixture
def saved(start_worker, call, start_redis, file):
    """A Redis with a game in every fourth partition, its worker, and the games, all backed up."""
    redis = start_redis()
    worker = start_worker(redis_url=redis.url)
    api = call(worker)
    tables = [Table(api, request_id=id_in(partition)) for partition in range(0, 64, 4)]
    cardhall("backup", file, "--redis-url", redis.url)
    return redis, worker, tables


def test_a_bad_backup_is_refused_and_changes_nothing(saved, start_redis, file):
    good, target = file.read_bytes(), start_redis()
    plain, middle = gzip.decompress(good), len(good) // 2

    def from_the_future(game):
        if game.game_id == saved[2][-1].id:
            game.state = b"99" + game.state[2:]

    rewrite(file, from_the_future)
    for content, cause in [
        (file.read_bytes(), "in format 99"),
        (good[:-1], "cut short"),
        (gzip.compress(plain[:-4]), "cut short"),
        (good[:-6] + bytes([good[-6] ^ 1]) + good[-5:], "damaged"),
        (gzip.compress(plain.replace(b"backup 1", b"backup 2", 1)), "upgrade Cardhall"),
        (b"REDIS0011", "not a file as"),
    ]:
        file.write_bytes(content)
        assert cause in cardhall("restore", file, "--redis-url", target.url, status=1).stderr
    assert not target.client.keys()

    # A few flips are harmless, such as one that points gzip at another copy of the same bytes.
    whole = list(archive.read(io.BytesIO(good)))
    for place in range(10, len(good), middle // 20):
        flipped = good[:place] + bytes([good[place] ^ 16]) + good[place + 1 :]
        with suppress(archive.BadBackup):
            assert list(archive.read(io.BytesIO(flipped))) == whole


def test_a_restore_overwrites_nothing_and_can_be_run_again_after_an_interruption(saved, call, file):
    redis, worker, (moved, *lost) = saved
    moved.swap()
    for table in lost:
        table.operator.DeleteGame()
    # This user may write to partitions 0 to 9 only, so the first restore stops part of the way.
    redis.client.acl_setuser(
        "partial", enabled=True, passwords=["+p"], keys=["cardhall:{?}:*"], commands=["+@all"]
    )
    url = redis.url.replace("//", "//partial:p@")
    assert "again to finish" in cardhall("restore", file, "--redis-url", url, status=1).stderr
    assert 1 < len(call(worker).ListGames().games) <= len(lost)

    cardhall("restore", file, "--redis-url", redis.url)
    assert (moved.watcher.game().version, moved.watcher.game().paused) == (2, False)
    assert [versions(table.watcher.events()) for table in lost] == [[1, 2]] * len(lost)
    assert all(table.watcher.game().paused for table in lost)
    assert "Kept 16 games" in cardhall("restore", file, "--redis-url", redis.url).stderr


def test_a_failed_backup_keeps_the_last_one_and_a_damaged_game_is_named(saved, file, tmp_path):
    redis, _, (damaged, *_) = saved
    good = file.read_bytes()
    for words, cause in [
        (at(redis, "mistyped"), "check --redis-prefix"),
        (("--data-dir", tmp_path / "mistyped"), "no server has kept games"),
        (("--redis-url", f"unix://{tmp_path}/gone.sock"), "No backup was made"),
    ]:
        assert cause in cardhall("backup", file, *words, status=1).stderr
    assert (file.read_bytes(), list(tmp_path.iterdir())) == (good, [file])

    redis.client.append(keys_of(damaged.id)[0], "damage")
    told = cardhall("backup", file, "--redis-url", redis.url, status=1).stderr
    assert f"Backed up 15 games.\nLeft out {damaged.id}" in told


def test_a_backup_never_puts_the_unfinished_draft_of_a_later_one_in_place(file):
    file.write_bytes(b"last night")
    with ExitStack() as earlier, ExitStack() as later:
        earlier.enter_context(output_file(file, private=True)).write(b"earlier")
        draft = later.enter_context(output_file(file, private=True))
        with pytest.raises(click.ClickException, match="another command has begun to write it"):
            earlier.close()
        assert file.read_bytes() == b"last night"
        draft.write(b"later")
    assert (file.read_bytes(), list(file.parent.iterdir())) == (b"later", [file])


@pytest.mark.slow
def test_a_long_game_comes_back_whole_and_its_bots_play_on(start_worker, call, redis_server, file):
    old = start_worker()
    bots = Table(call(old), shift={}, seats=[{"bot": "BOT_RANDOM"}] * 10, max_turns=10_000)
    until(lambda: bots.watcher.game().version > 1100 or not bots.watcher.game().to_act, timeout=60)
    old.kill()
    prefix = f"{old.prefix}-new"
    cardhall("backup", file, *at(redis_server, old.prefix))
    cardhall("restore", file, "--resume", *at(redis_server, prefix))
    log = redis_server.client.lrange(keys_of(bots.id, old.prefix)[1], 0, -1)
    assert redis_server.client.lrange(keys_of(bots.id, prefix)[1], 0, -1) == log
    move_to(call(start_worker(prefix=prefix)), bots)
    until(lambda: bots.watcher.game().version > len(log) or not bots.watcher.game().to_act)
