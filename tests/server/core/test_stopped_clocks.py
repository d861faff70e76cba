"""Outages cost no time, and nothing else but a pause stops a clock."""

import time
from contextlib import ExitStack, contextmanager
from functools import partial

import pytest

from cardhall.v1.event_pb2 import CAUSE_TIMEOUT
from cardhall_engine.table.audit import audit
from cardhall_server.store.keys import Keys
from tests.harness.callers import Refused, Rest, refused
from tests.harness.cluster import Cluster
from tests.harness.playing import id_in, keys_of, persist, watch
from tests.harness.records import clock
from tests.harness.redis_server import DURABLE
from tests.harness.release import ReleasedWorker
from tests.harness.sentinel import Sentinel
from tests.harness.tables import (
    OPEN,
    SKIP,
    SWAP,
    Table,
    events_of,
    players,
    read_to,
    read_until,
    secret,
)
from tests.harness.topology import Single
from tests.harness.wait import until

SHORT, BANK, GRACE, SLACK = 5, 60, 10, 2
"""In seconds. Every outage here outlasts a SHORT limit."""
PARTITIONS = 0, 31, 63


def seconds(time):
    return time.ToMicroseconds() / 1e6


def banks(game):
    return [seat.time_left for seat in game.seats]


def claim(table):
    return table[2].ClaimTimeout(seat=1, action="ON_TIMEOUT_RESIGN")


@pytest.fixture
def two_workers(start_worker):
    def start(*flags, **options):
        workers = [start_worker(*flags, wait=False, **options) for _ in range(2)]
        return [worker.wait_ready() for worker in workers]

    return start


@contextmanager
def killed(redis, primary, workers):
    primary.kill()
    yield
    primary.start()


@contextmanager
def frozen(redis, primary, workers):
    primary.pause()
    yield
    primary.resume()


@contextmanager
def full(redis, primary, workers):
    primary.client.config_set("maxmemory", 1)
    yield
    primary.client.config_set("maxmemory", 0)


@contextmanager
def failing_over(redis, primary, workers):
    """The replica is frozen at first, so that the failover takes as long as the other outages."""
    [replica] = redis.replicas_of(primary)
    replica.pause()
    primary.kill()
    yield
    replica.resume()
    redis.await_promotion([replica])


@contextmanager
def without_a_replica(redis, primary, workers):
    [replica] = redis.replicas_of(primary)
    replica.kill()
    yield
    redis.rejoin(replica)
    until(lambda: redis.replicas_of(primary))


@contextmanager
def without_workers(redis, primary, workers):
    for worker in workers:
        worker.pause()
    yield
    workers[0].kill()
    workers[1].resume()


def lone_shards():
    return Cluster("--cluster-require-full-coverage", "no", *DURABLE, replicas=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("topology", "outage", "flags"),
    [
        pytest.param(lambda: Single(*DURABLE), killed, (), id="killed"),
        pytest.param(Single, frozen, (), id="frozen"),
        pytest.param(Single, full, (), id="full"),
        pytest.param(Single, without_workers, (), id="no worker"),
        pytest.param(Sentinel, failing_over, (), id="failover"),
        pytest.param(Sentinel, without_a_replica, ("--wait-replicas=1",), id="too few replicas"),
        pytest.param(lone_shards, killed, (), id="one shard"),
    ],
)
def test_an_outage_costs_no_time(cleanup, two_workers, call, topology, outage, flags):
    redis = cleanup.enter_context(topology())
    workers = two_workers("--heartbeat=1h", *flags, redis_url=redis.url)
    api = call(workers[1])

    def tables(**terms):
        return [Table(api, request_id=id_in(each), **terms) for each in PARTITIONS]

    banked = tables(clock=clock("RESIGN", bank=BANK))
    stream = watch(cleanup, banked[0].watcher)
    primary = redis.primary_for(keys_of(banked[0].id)[0])
    spared = [each for each in banked if redis.primary_for(keys_of(each.id)[0]) is not primary]
    absent, present = (
        Table(api, request_id=id_in(PARTITIONS[0]), away_time={"seconds": SHORT}) for _ in range(2)
    )
    leaving = cleanup.enter_context(ExitStack())
    watch(cleanup, present[1].but(wire=call(workers[1], Rest).wire))
    watch(leaving, present[2])
    hurried = tables(clock=clock("RESIGN", move_time=SHORT))
    waiting = tables(seats=[*players(1), OPEN], wait={"time": {"seconds": SHORT}})
    struck = len(PARTITIONS) - len(spared)

    with outage(redis, primary, workers):
        began = time.time()
        leaving.close()
        time.sleep(SHORT + 1)
    ended = time.time()
    # While Redis answers reads, a stream may also hear of the part of the outage that has passed.
    nearly = ended - (0.5 if outage is without_a_replica else SLACK)
    *_, told = read_until(stream, lambda sent: seconds(sent.game.update_time) >= nearly)
    back = time.time()

    for table in hurried[:struck] + waiting[:struck]:
        game = persist(table.watcher.game)
        assert game.version == 1
        assert ended + GRACE - SLACK <= seconds(game.deadline) <= time.time() + GRACE
    for table, cause in (absent, "left in which to come back"), (present, "is connected"):
        with refused("NOT_ALLOWED") as refusal:
            persist(partial(claim, table))
        assert cause in refusal.value.message
    assert seconds(absent.watcher.game().seats[0].claimable_time) >= ended + GRACE - SLACK
    for table in hurried[:struck]:
        persist(lambda table=table: table[1].move(SWAP, expected_version=1, request_id="a"))
    for table in waiting[:struck]:
        table.join()

    had = BANK - (began - seconds(banked[0].created.game.create_time))
    shown = seconds(told.game.seats[0].time_left)
    assert (told.game.version, shown) == (1, pytest.approx(had, abs=SLACK))
    assert seconds(told.game.update_time) <= back
    assert seconds(told.game.deadline) == pytest.approx(seconds(told.game.update_time) + shown)
    for table in banked:
        moved = table[1].move(SWAP, expected_version=1)
        passed = seconds(moved.event.time) - seconds(table.created.game.create_time)
        uncharged = passed - (BANK - seconds(moved.game.seats[0].time_left))
        if table in spared:
            assert uncharged == pytest.approx(0, abs=1e-3)
        else:
            assert ended - began - SLACK <= uncharged <= back - began + SLACK
        table[2].Resign()
        assert banks(table.watcher.game(at_version=2)) == banks(moved.game)
        audit(table.watcher.game(), table.watcher.events())
    assert bool(spared) == (topology is lone_shards)
    assert workers[1].metric("cardhall_outages_total") >= 1
    assert workers[1].metric("cardhall_outage_seconds_total") >= ended - began - SLACK
    if outage is failing_over:  # The new primary learns of the stream that closed meanwhile.
        until(lambda: [seat.connected for seat in present.watcher.game().seats] == [True, False])
        assert until(partial(claim, absent), ignoring=Refused, every=0.2).game.outcome.winner == 2


@pytest.mark.slow
def test_a_read_just_before_a_replica_returns_does_not_end_the_outage(cleanup, start_worker, call):
    redis = cleanup.enter_context(Sentinel())
    api = call(start_worker("--wait-replicas=1", redis_url=redis.url))
    table = Table(api, clock=clock(bank=BANK))
    [replica] = redis.replicas_of(redis.primary_for(keys_of(table.id)[0]))
    table.watcher.game()
    replica.pause()
    time.sleep(SHORT)
    table.watcher.attempt("GetGame")
    ended = time.time()
    replica.resume()
    until(lambda: seconds(persist(table.watcher.game).update_time) >= ended)


@pytest.mark.slow
def test_after_a_restart_an_earlier_deadline_stands_and_a_later_one_fires_when_it_is_due(
    start_worker, call, redis_server
):
    old = start_worker()
    late, timely = (Table(call(old), clock=clock("RESIGN", bank=10)) for _ in range(2))
    # The first game's deadline passes while workers are serving, as if their timers were behind.
    timers = Keys(old.prefix).game(late.id)["timers"]
    redis_server.client.zadd(timers, {late.id: 2**60})
    timely[1].move(SWAP)
    time.sleep(6)
    timely[2].move(SWAP)
    time.sleep(5.5)
    old.kill()
    time.sleep(3)
    redis_server.client.zadd(timers, {late.id: 0})

    wire = call(start_worker()).wire
    watcher = timely.watcher.but(wire=wire)
    deadline = watcher.game().deadline
    assert not until(lambda: late.watcher.but(wire=wire).events()[1:])[0].HasField("outage")
    timers = Keys(old.prefix).game(timely.id)["timers"]
    until(lambda: redis_server.client.zscore(timers, timely.id) >= deadline.ToMicroseconds())
    *_, timeout = until(lambda: watcher.events()[3:])
    assert timeout.cause == CAUSE_TIMEOUT
    assert 0 <= seconds(timeout.time) - seconds(deadline) < SLACK
    audit(watcher.game(), watcher.events())


def check_charged_in_full(table, wire):
    moved = table[1].but(wire=wire).move(SWAP)
    assert not moved.event.HasField("outage")
    passed = seconds(moved.event.time) - seconds(table.created.game.create_time)
    assert seconds(moved.game.seats[0].time_left) == pytest.approx(BANK - passed)


def test_neither_a_workers_death_nor_a_busy_second_stops_a_clock(two_workers, call, redis_server):
    doomed, survivor = two_workers()
    table = Table(call(doomed), clock=clock(bank=BANK))
    uptime = Keys(doomed.prefix).game(table.id)["uptime"]
    doomed.kill()
    died = time.time()
    # The busy second follows a note at once, or the wait for the next note would add to the gap.
    until(lambda: int(redis_server.client.hget(uptime, "note")[:16]) / 1e6 > died + SLACK)
    survivor.pause()
    time.sleep(1)
    survivor.resume()
    check_charged_in_full(table, call(survivor).wire)


@pytest.mark.slow
def test_time_in_which_the_last_release_stored_moves_is_no_outage(
    start_redis, start_worker, call, cleanup
):
    server = start_redis()
    old = call(cleanup.enter_context(ReleasedWorker(server.url)))
    new = start_worker(redis_url=server.url)
    table = Table(call(new), clock=clock(bank=BANK), request_id=id_in(7))
    busy = Table(call(new), request_id=id_in(7))
    new.pause()
    time.sleep(SLACK + 1)
    busy[1].but(wire=old.wire).move(SWAP)
    new.resume()
    check_charged_in_full(table, call(new).wire)


def test_nothing_that_a_player_does_alone_moves_a_deadline_or_stops_a_bank(any_api):
    def fidget():
        terms = {"clock": clock(move_time=300, bank=600), "away_time": {"seconds": SHORT}}
        table = Table(any_api, allow_hints=True, **terms)
        for _ in range(5):
            table[1].attempt("StreamState")
            table[1].attempt("SubmitMove", move=SKIP, request_id=secret())
            for rpc in "GetHint", "JoinGame", "PauseGame", "Rematch":
                table[1].attempt(rpc)
            table[1].attempt("ClaimTimeout", seat=1, action="ON_TIMEOUT_AUTOPLAY")
        table[1].SetAutoplay(bot="BOT_RANDOM", expected_version=1)
        return table, table[1].SetAutoplay(expected_version=2)  # Refused if the bot came first.

    def check_deadline(table, game):
        """Returns the seconds of outage, which only a machine that stalls can bring about here."""
        stood = sum(seconds(event.outage.duration) for event in table.operator.events())
        moved = seconds(game.deadline) - seconds(table.created.game.deadline)
        assert moved == pytest.approx(stood, abs=1e-3)
        return stood

    table, back = until(fidget, ignoring=Refused)
    passed = seconds(back.event.time) - seconds(back.game.create_time)
    charged = 600 - seconds(back.game.seats[0].time_left)
    assert charged == pytest.approx(passed - check_deadline(table, back.game), abs=1e-3)
    assert table[1].attempt("SetAutoplay", bot="BOT_RANDOM").reason == "NOT_ALLOWED"

    waiting = Table(any_api, gridlock={}, seats=[OPEN] * 3, wait={"time": {"seconds": 600}})
    for _ in range(3):
        left = waiting[waiting.join().seat].Resign()
    check_deadline(waiting, left.game)


def test_a_server_writes_nothing_while_no_clock_runs(start_redis, start_worker, call):
    server = start_redis()
    api = call(start_worker(redis_url=server.url))
    Table(api)
    Table(api, clock=clock(bank=BANK))[1].Resign()
    Table(api, clock=clock(bank=BANK)).operator.PauseGame()
    until(lambda: not server.client.keys("*:uptime"))

    def is_quiet():
        writes = server.client.info("persistence")["rdb_changes_since_last_save"]
        time.sleep(1.2)
        return server.client.info("persistence")["rdb_changes_since_last_save"] == writes

    until(is_quiet)


def test_a_pause_stops_every_clock_and_bot_until_the_game_is_resumed(api, elsewhere):
    hurried = Table(api, clock=clock(move_time=2, bank=BANK))
    paused = hurried.operator.PauseGame(expected_version=1, request_id="a")
    waiting = Table(api, seats=[*players(1), OPEN], wait={"time": {"seconds": 2}})
    waiting.operator.PauseGame()
    with_bot = Table(api, seats=[OPEN, *players(1)], first_seat=1)
    with_bot.operator.PauseGame()
    with_bot.operator.StartGame()

    game = hurried[1].but(wire=elsewhere).game(include_legal_moves=True)
    assert game.paused
    assert (game.to_act, game.legal_moves, game.HasField("deadline")) == ([], [], False)
    assert hurried[1].attempt("SubmitMove", move=SWAP).reason == "GAME_PAUSED"
    assert not hurried.operator.PauseGame().HasField("event")
    time.sleep(2.5)
    assert [each.watcher.game().version for each in (hurried, waiting, with_bot)] == [2, 2, 3]

    resumed = hurried.operator.but(wire=elsewhere).ResumeGame().game
    left = seconds(hurried.created.game.deadline) - seconds(paused.event.time)
    assert seconds(resumed.deadline) - seconds(resumed.update_time) == pytest.approx(left, abs=1e-3)
    assert banks(resumed) == banks(paused.game)
    assert hurried.operator.PauseGame(expected_version=1, request_id="a").event == paused.event
    for table, version in (waiting, 4), (with_bot, 5), (hurried, 4):
        table.operator.ResumeGame()
        with table.watcher.StreamState(after_version=0) as stream:
            assert len(events_of(read_to(stream, version))) >= version

    hurried.operator.PauseGame()
    assert not hurried[2].Resign().game.paused
    assert hurried.operator.attempt("ResumeGame").reason == "GAME_OVER"
    assert hurried.watcher.game(at_version=2).paused
    audit(hurried.watcher.game(), hurried.watcher.events())
