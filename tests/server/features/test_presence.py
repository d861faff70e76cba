"""Who is connected, and what becomes of a seat that stays away.

Presence takes seconds to change, so each test watches several games at once.
"""

import copy
import ctypes
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import timedelta
from functools import partial
from http.client import HTTPConnection

import pytest

import cardhall
from cardhall.v1.event_pb2 import CAUSE_TIMEOUT
from cardhall.v1.game_pb2 import STATUS_FINISHED
from cardhall_engine.table.audit import audit
from cardhall_server.store.presence import FIELD
from tests.harness.callers import Grpc, Refused, Rest, refused, server_sent_events
from tests.harness.cluster import Cluster
from tests.harness.playing import everything_in, keys_of, persist, watch
from tests.harness.ports import HOST
from tests.harness.proxy import Proxy
from tests.harness.tables import (
    DRAW,
    OPEN,
    SWAP,
    Table,
    at_once,
    players,
    read_to,
    read_until,
    secret,
)
from tests.harness.wait import until
from tests.harness.websocket import ProtobufSocket

AWAY_TIME = {"seconds": 5}
RESIGN, AUTOPLAY = "ON_TIMEOUT_RESIGN", "ON_TIMEOUT_AUTOPLAY"
SO_ATTACH_FILTER, BPF_RET = 26, 6


def connected(table):
    return [seat.seat for seat in persist(table.operator.game).seats if seat.connected]


def visit(caller):
    with caller.StreamState() as stream:
        next(stream)


def claim(table, action=RESIGN, **fields):
    """Seat 2 claims seat 1. Returns the response or the refusal."""
    return table[2].attempt("ClaimTimeout", seat=1, action=action, **fields)


def check_starts_anew(table, response):
    """Seat 1 has been away for longer than `away_time`, which the response's change restarted."""
    seat, changed = response.game.seats[0], response.game.update_time
    assert seat.away_since == table.created.game.create_time
    assert seat.claimable_time - changed == timedelta(**AWAY_TIME)
    assert "left in which to come back" in claim(table).message


def test_a_seat_is_connected_until_its_last_stream_on_any_worker_has_closed(
    rpc, wires, workers, connect, cleanup
):
    table = Table(rpc)
    assert [seat.away_since for seat in table.created.game.seats] == [
        table.created.game.create_time
    ] * 2
    onlooker = watch(cleanup, table.watcher.but(wire=wires[1]))
    with ExitStack() as last:
        with table[1].StreamState() as first:
            assert next(first).game.seats[0].connected
            told = next(onlooker)
            assert (told.game.version, told.game.seats[0].connected) == (1, True)
            assert not told.game.seats[0].HasField("away_since")
            watch(last, table[1].but(wire=wires[3]))
        visit(table[1].but(wire=connect(workers[0], ProtobufSocket).wire))
        assert table[1].move(SWAP).game.seats[0].connected
        assert next(onlooker).game.version == 2
        assert not table.watcher.game(at_version=2).seats[0].connected
    with table[1].StreamState() as quick_return:
        next(quick_return)
        time.sleep(3.5)  # Longer than any closed stream lingers.
        closed = time.time()
    gone = next(onlooker)
    assert (gone.game.version, gone.game.seats[0].connected, gone.events) == (2, False, [])
    # The seat is away from when its stream closed, which is well before it stopped lingering.
    since = gone.game.seats[0].away_since.ToMicroseconds() / 1e6
    assert closed <= since <= gone.server_time.ToMicroseconds() / 1e6 - 2.5


def test_a_new_occupant_inherits_no_presence(rpc, cleanup):
    table = Table(rpc, seats=[*players(1), OPEN, OPEN], gridlock={})
    watch(cleanup, table[1])
    onlooker = watch(cleanup, table.watcher)
    joined, assigned = table.join(), table.assign(1, {"name": "Next"})
    seats = read_until(onlooker, lambda message: message.game.version == 3)[-1].game.seats
    assert [seat.connected for seat in seats] == [False] * 3
    assert [seat.away_since for seat in seats[:2]] == [assigned.event.time, joined.game.update_time]
    assert not seats[2].HasField("away_since")


def test_claims(rpc, rest, worker, cleanup):
    def start(api=rpc, **terms):
        return Table(api, away_time=AWAY_TIME, **terms)

    resigns, stands_in = start(clock={"bank": {"seconds": 600}}), start(rest)
    stays, paused, unset = start(), start(), Table(rpc)
    returns, moves = [start() for _ in range(4)], [start() for _ in range(4)]
    starts_late, draws = start(seats=[*players(1), OPEN], first_seat=1), start()
    visit((just_left := start())[1])
    with (had_stream := start())[1].StreamState() as stream:
        next(stream)
        had_stream[1].move(DRAW)  # The worker now remembers a game in which seat 1 is connected.
        discard = had_stream[1].game(include_legal_moves=True).legal_moves[0]
    drew = just_left[1].move(DRAW)  # Its seat is likely to show as connected still.
    latest = start()
    watch(cleanup, stays[1])
    paused.operator.PauseGame()
    assert "left in which to come back" in claim(latest).message
    until(lambda: not isinstance(claim(latest), Refused), every=0.2)

    check_starts_anew(paused, paused.operator.ResumeGame())
    check_starts_anew(starts_late, starts_late.join())
    check_starts_anew(draws, draws[1].move(DRAW))  # The seat has yet to discard.
    had_stream[1].move(discard)
    moved = had_stream[2].move(SWAP).game
    assert moved.seats[0].claimable_time.ToDatetime() > moved.update_time.ToDatetime()
    until(lambda: not connected(just_left))
    claimable = just_left.watcher.game().seats[0].claimable_time
    assert claimable - drew.event.time >= timedelta(**AWAY_TIME)
    for table in stays, unset:
        assert claim(table).reason == "NOT_ALLOWED"
        assert not any(seat.HasField("claimable_time") for seat in table.watcher.game().seats)
    for claimant, seat in (1, 1), (1, 2):  # Its own seat, and a seat that is not awaited.
        with refused("NOT_ALLOWED"):
            resigns[claimant].ClaimTimeout(seat=seat, action=RESIGN)
    for field, fields in (
        ("action", {"seat": 1}),
        *(("seat", {"seat": n, "action": RESIGN}) for n in (0, 3)),
    ):
        with refused("INVALID_REQUEST", field=field):
            resigns[2].ClaimTimeout(**fields)

    def claims():
        return [worker.metric("cardhall_claims_total", change=c) for c in ("resigned", "autoplay")]

    resignations, stand_ins = claims()
    won = claim(resigns, request_id=(request_id := secret()))
    assert (won.event.seat, won.event.cause, won.event.claimed_by) == (1, CAUSE_TIMEOUT, 2)
    assert (won.game.outcome.winner, won.game.outcome.results[0].timed_out) == (2, True)
    assert won.game.seats[0].time_left.seconds > 500
    assert claim(resigns, request_id=request_id) == won

    assert claim(stands_in, AUTOPLAY).game.seats[0].autoplay
    check_starts_anew(stands_in, stands_in[1].SetAutoplay())
    assert claims() == [resignations + 1, stand_ins + 1]
    stands_in[2].Resign()
    for table in resigns, stands_in:
        audit(table.operator.game(), table.operator.events())

    for table in moves:
        move = partial(table[1].attempt, "SubmitMove", move=SWAP)
        answers = at_once([move, partial(claim, table)])
        assert sum(isinstance(answer, Refused) for answer in answers) == 1
    for table in returns:
        stream = cleanup.enter_context(table[1].StreamState())
        first, claimed = at_once([partial(next, stream), partial(claim, table)])
        assert (first.game.status == STATUS_FINISHED) != isinstance(claimed, Refused)


def test_before_the_start_someone_who_has_gone_gives_up_the_seat(worker, call):
    api = call(worker)
    terms = {"gridlock": {}, "seats": [*players(1), OPEN, OPEN], "away_time": AWAY_TIME}
    unlisted = Table(api, **terms)
    public = terms | {"visibility": "VISIBILITY_LISTED"}
    listed, unvisited = Table(api, **public), Table(api, **public)
    expected = Table(api, **public | {"away_time": {"seconds": 600}})
    unlisted.join()

    def find(pool, seconds=600):
        return api.FindMatch(name="Guest", gridlock={}, pool=pool, away_time={"seconds": seconds})

    never_came = find("never came", **AWAY_TIME)
    ghost, streamless = find("ghost"), find("streamless")
    visit(api.but(token=ghost.seat_token, game_id=ghost.game.game_id))
    for caller in unlisted[1], unlisted[2], listed[1]:
        visit(caller)

    def lobby():
        ids = {game.game_id for game in api.ListGames(listed=True).games}
        return [table for table in (listed, unvisited, expected) if table.id in ids]

    until(lambda: listed not in lobby(), every=0.1)
    assert find("ghost").game.game_id != ghost.game.game_id
    assert find("streamless").game.game_id == streamless.game.game_id

    until(lambda: listed.operator.game().seats[0].open, every=0.1)
    until(lambda: unlisted.operator.game().seats[1].open)
    assert [seat.open for seat in unlisted.operator.game().seats] == [False, True, True]
    assert lobby() == [expected]
    assert not unvisited.operator.game().seats[0].open
    assert find("never came", **AWAY_TIME).game.game_id != never_came.game.game_id
    left = unlisted.operator.events()[-1]
    assert (left.WhichOneof("change"), left.cause) == ("left", CAUSE_TIMEOUT)
    unlisted.operator.EndGame()
    audit(unlisted.operator.game(), unlisted.operator.events())


def test_presence_leaves_a_finished_game_no_larger(rpc, workers, redis_server):
    table = Table(rpc, seats=[*players(1), OPEN], first_seat=1, away_time={"seconds": 600})
    table.join()
    receipts = keys_of(table.id, workers[0].prefix)[2]
    with ExitStack() as streams:
        for seat in 1, 2:
            watch(streams, table[seat])
        assert redis_server.client.object("encoding", receipts) == b"hashtable"
        table[1].move(SWAP)
        table[1].Resign(request_id="a")
    until(lambda: not redis_server.client.hexists(receipts, "acted 1"))
    with table[1].StreamState() as stream:
        next(stream)
    assert redis_server.client.object("encoding", receipts) == b"listpack"
    assert table[1].Resign(request_id="a").event.version == 4


@pytest.mark.slow
def test_lost_presence_is_put_right_on_a_full_redis_and_goes_with_its_game(
    start_redis, start_worker, call
):
    redis = start_redis()
    worker = start_worker(redis_url=redis.url)
    table = Table(call(worker))
    before = {key: redis.client.dump(key) for key in redis.client.keys(f"*{table.id}*")}
    with ExitStack() as streams:
        watch(streams, table[1])
        redis.client.delete(*redis.client.keys("*:hold*"))  # As a failover to a late replica does.
        for key, dump in before.items():
            redis.client.restore(key, 0, dump, replace=True)
        redis.client.config_set("maxmemory", 1)
        watch(streams, table[2])
        until(lambda: connected(table) == [1, 2], every=0.1)
        until(lambda: worker.metric("cardhall_presence_corrections_total", cause="lost"))
    until(lambda: not connected(table), every=0.1)
    redis.client.config_set("maxmemory", 0)
    with table[1].StreamState() as stream:
        next(stream)
        persist(table.operator.DeleteGame)
    until(lambda: not redis.client.keys("*:hold*"))
    assert not redis.client.keys(f"*{table.id}*")
    assert b"presence" not in everything_in(redis.client)


def vanish(cleanup, worker, table):
    """Opens seat 1's Server-Sent Events, and then has Linux discard every packet that arrives for
    that socket. A stalled proxy would not do, because its kernel goes on acknowledging."""
    caller = cleanup.enter_context(closing(HTTPConnection(HOST, worker.http_port, timeout=30)))
    caller.request("GET", f"/v1/games/{table.id}/stream", headers=table[1].headers)
    next(server_sent_events(cleanup.enter_context(caller.getresponse())))
    accept_nothing = ctypes.create_string_buffer(struct.pack("HBBI", BPF_RET, 0, 0, 0))
    program = struct.pack("HP", 1, ctypes.addressof(accept_nothing))
    caller.sock.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, program)


@pytest.mark.slow
def test_a_dead_worker_and_a_silent_connection_are_noticed_but_a_rolling_upgrade_is_not(
    start_worker, call, cleanup
):
    cluster = cleanup.enter_context(Cluster(replicas=0))
    workers = [start_worker(redis_url=cluster.url, wait=False) for _ in range(4)]
    steady, killed, *upgraded = (worker.wait_ready() for worker in workers)
    orphan, prompt, slow, *silent = (Table(call(steady), away_time=AWAY_TIME) for _ in range(6))
    threads = cleanup.enter_context(ThreadPoolExecutor())

    # This client knows only the two workers that are replaced, and resumes its stream by itself.
    client = cleanup.enter_context(cardhall.Client(f"ipv4:{upgraded[0].grpc},{upgraded[1].grpc}"))
    resuming = client.using(prompt.tokens[1]).stream_state(prompt.id)
    next(resuming)
    threads.submit(list, resuming)
    watch(cleanup, slow[1].but(wire=call(upgraded[0]).wire))
    events = call(steady, Rest).wire
    onlookers = {each: watch(cleanup, each.watcher.but(wire=events)) for each in (prompt, slow)}

    watch(cleanup, orphan[1].but(wire=call(killed, Rest).wire))
    proxies = [cleanup.enter_context(Proxy(port)) for port in (steady.grpc_port, steady.http_port)]
    far = copy.copy(steady)
    far.grpc, far.http = proxies[0].address, f"http://{proxies[1].address}"
    for table, transport in zip(silent, (Grpc, ProtobufSocket), strict=False):
        watch(cleanup, table[1].but(wire=call(far, transport).wire))
    quiet = Table(call(steady), gridlock={}, seats=players(3))
    for seat, transport in enumerate((Grpc, ProtobufSocket, Rest), 1):
        watch(cleanup, quiet[seat].but(wire=call(steady, transport).wire))

    def upgrade():
        for worker in upgraded:
            worker.terminate()
            worker.start()

    began = time.monotonic()
    vanish(cleanup, steady, silent[2])
    for proxy in proxies:
        proxy.stall()
    killed.kill()
    upgrading = threads.submit(upgrade)
    time.sleep(9)  # A client that is slow to come back.
    watch(cleanup, slow[1].but(wire=events))
    until(lambda: not any(map(connected, [orphan, *silent])), every=0.3)
    assert time.monotonic() - began < 30
    assert connected(quiet) == [1, 2, 3]
    assert steady.metric("cardhall_connected_seats") == 4  # The seats at `quiet` and `slow`.

    def holds(table):
        receipts = keys_of(table.id)[2]
        return cluster.primary_for(receipts).client.hget(receipts, FIELD).count(b'""')

    upgrading.result()
    for table, onlooker in onlookers.items():
        until(lambda table=table: holds(table) == 1, every=0.3)  # The old workers' have lapsed.
        assert "is connected" in claim(table).message
        table[1].move(SWAP)
        assert all(message.game.seats[0].connected for message in read_to(onlooker, 2))
    corrections = "cardhall_presence_corrections_total"
    assert sum(each.metric(corrections, cause="lapsed") for each in (steady, *upgraded)) >= 3


def test_among_many_idle_streams_only_a_game_that_changed_is_read_again(
    start_redis, start_worker, call, cleanup
):
    redis = start_redis()
    worker = start_worker("--heartbeat=900ms", redis_url=redis.url)
    idle, changed = Table(call(worker)), Table(call(worker))
    for _ in range(201):
        watch(cleanup, idle.watcher)
    stream = watch(cleanup, changed.watcher)

    def reads_in_a_heartbeat():
        before = worker.metric("cardhall_redis_duration_seconds_count", operation="load")
        time.sleep(1)
        return worker.metric("cardhall_redis_duration_seconds_count", operation="load") - before

    until(lambda: reads_in_a_heartbeat() == 0)
    # The game is deleted as by another worker, whose news is lost.
    state = redis.client.keys(f"*game:{changed.id}")[0]
    redis.client.delete(state)
    redis.client.zadd(state.split(b"game:")[0] + b"deleted", {changed.id: time.time_ns() // 1000})
    assert read_until(stream, lambda message: message.game.status == STATUS_FINISHED)
