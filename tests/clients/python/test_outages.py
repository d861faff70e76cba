"""Real workers die, connections go dead, and Redis forgets."""

import random
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

import cardhall
from cardhall import gridlock
from tests.clients.python.tables import advance, duel, versions
from tests.harness.proxy import Proxy
from tests.harness.wait import until
from tests.harness.worker import Worker


@pytest.fixture(scope="module")
def worker(redis_server):
    """Of our own, to be restarted."""
    with Worker(redis_server.url, "--heartbeat", "100ms", prefix="client-outages") as worker:
        yield worker


@pytest.fixture
def proxy(worker, cleanup):
    return cleanup.enter_context(Proxy(worker.grpc_port))


@pytest.fixture
def direct(worker):
    with cardhall.Client(worker.grpc, credential=worker.api_key) as client:
        yield client


@pytest.fixture
def pool(cleanup):
    return cleanup.enter_context(ThreadPoolExecutor())


# The terminal's tests take `AsyncClient` through a restart.
@pytest.mark.parametrize("connect", ["blocking"], indirect=True)
def test_both_games_are_played_out_across_sigkill_and_sigterm(connect, worker, pool):
    client, chance = connect(worker.grpc, credential=worker.api_key, timeout=60), random.Random(1)
    tables = []
    for options in cardhall.ShiftOptions(skip_arranging=True), cardhall.GridlockOptions():
        created = client.create_game(options, ["North", "East", "South"], max_turns=9, seed="s")
        game_id = created.game.game_id
        players = [client.using(seat.token).play(game_id) for seat in created.seat_tokens]
        watcher = client.stream_state(game_id, after_version=0)
        tables.append((players, watcher, [next(watcher)]))

    def move(players, watcher, seen):
        game = seen[-1].game
        player = players[game.to_act[0] - 1]
        view = next(u.game for u in player.updates() if u.game.version == game.version)
        assert player.submit(chance.choice(view.legal_moves)).event.version == game.version + 1
        seen.append(next(update for update in watcher if update.events))

    for stop in worker.kill, worker.terminate:
        for table in tables * 3:
            move(*table)
        stop()
        restarted = pool.submit(worker.start)
    for players, watcher, seen in tables:
        while seen[-1].game.to_act:
            move(players, watcher, seen)
        final = seen[-1].game
        assert versions([*seen, *watcher]) == list(range(1, final.version + 1))
        assert final.HasField("outcome")
        for player in players:
            assert not list(player.turns())
            assert player.game.outcome == final.outcome
    restarted.result()


@pytest.mark.parametrize("over", ["Play", "SubmitMove"])
def test_a_move_whose_answer_is_lost_counts_once(connect, worker, proxy, direct, pool, over):
    game_id = duel(direct)
    north = connect(proxy.address, credential=worker.api_key).acting_for(1)

    def cut_once_stored():
        until(lambda: direct.get_game(game_id).version == 2)
        return proxy.cut()

    with north.play(game_id) as player:
        proxy.drop_replies()
        cut = pool.submit(cut_once_stored)
        if over == "Play":
            answer = player.submit(gridlock.draw())
        else:
            answer = north.submit_move(player.game, gridlock.draw())
    assert cut.result() == 1
    assert answer.event.version == direct.get_game(game_id).version == 2


def test_silence_is_noticed_and_the_dead_connection_left(connect, worker, proxy, direct, caplog):
    caplog.set_level("INFO", "cardhall")
    game_id = duel(direct)
    stream = connect(proxy.address, silence=0.5).stream_state(game_id)
    next(stream)
    assert proxy.stall() == 1
    advance(direct, game_id, 2)
    direct.acting_for(1).resign(game_id)
    assert versions(stream) == [2, 3, 4]
    assert "the server sent nothing" in caplog.text


def test_changes_resume_where_they_broke(connect, worker, proxy, direct):
    changes = connect(proxy.address, credential=worker.api_key).stream_changes()

    def until_shown(game_id):
        shown = []
        while game_id not in shown:
            shown += [game.game_id for game in next(changes).games]
        return shown

    until_shown(duel(direct))
    next(update for update in changes if not update.games)
    proxy.cut()
    assert len(until_shown(duel(direct))) == 1


def test_a_call_gives_up_at_its_deadline(connect, proxy):
    proxy.stall(new=True)
    client, request_id = connect(proxy.address, timeout=0.2), str(uuid.uuid4())
    with pytest.raises(cardhall.DeadlineExceeded) as raised:
        duel(client, request_id=request_id)
    assert raised.value.request_id == request_id
    assert raised.value.message == "CreateGame got no answer within 0.2 s"
    assert request_id not in repr(raised.value)
    with pytest.raises(cardhall.DeadlineExceeded, match="Play got no answer"), client.play("any"):
        pass


def test_no_try_is_begun_that_has_no_time_to_be_answered(connect, proxy, monkeypatch, caplog):
    caplog.set_level("INFO", "cardhall")
    monkeypatch.setattr(random, "uniform", lambda *_: 8)  # The first pause is then 0.4 s.
    proxy.refuse()
    with pytest.raises(cardhall.OutcomeUnknown):
        duel(connect(proxy.address, timeout=0.5))
    assert "trying again" not in caplog.text


def test_lost_history_is_told(start_redis, start_worker):
    redis = start_redis("--appendonly", "no")
    worker = start_worker("--heartbeat=100ms", "--accept-risk=data-loss", redis_url=redis.url)
    with cardhall.Client(worker.grpc, credential=worker.api_key) as client:
        game_id = duel(client)
        redis.client.save()
        advance(client, game_id)
        stream = client.stream_state(game_id, after_version=0)
        assert versions([next(stream)]) == [1, 2]
        redis.restart()
        lost = next(update for update in stream if update.events)
        assert (lost.history_lost, versions([lost])) == (True, [1])
