"""What a worker with too much to do starts first, and what it refuses."""

import asyncio
import time
from contextlib import closing
from functools import partial
from unittest.mock import AsyncMock, Mock

import grpc
import pytest

from cardhall.v1.service_pb2 import CreateGameRequest, StreamStateRequest, SubmitMoveRequest
from cardhall_server.access import admission as policy
from cardhall_server.access.admission import Admission, Priority
from cardhall_server.errors import Overloaded
from cardhall_server.transport.grpc import queue_delay
from tests.harness.callers import Caller, Grpc, Rest, refused
from tests.harness.flood import GrpcFlood, RestFlood, Tally
from tests.harness.playing import Duel, back_up, persist, watch
from tests.harness.tables import SWAP, Table, at_once, events_of, players, read_to, versions
from tests.harness.wait import eventually, until
from tests.harness.websocket import ProtobufSocket

CREATE = CreateGameRequest(seats=players(2), gridlock={})


class Queue:
    """A transport's queue, on a clock that the test moves."""

    def __init__(self, monkeypatch):
        self.now, self.wait = 100.0, 0
        monkeypatch.setattr(policy, "perf_counter", lambda: self.now)
        self.admission = Admission(max_calls=100, max_streams=100)
        self.admission.watch(Priority.MOVE, lambda: self.now - self.wait)

    def refused(self, *, wait, lasting=0):
        """The priorities that are refused once every call has waited so long for a while."""
        self.wait = wait
        for _ in range(round(lasting * 10) + 1):
            self.now += 0.1
            refused = {each for each in Priority if self.admission.refusal(each, stream=False)}
        return refused


def test_a_burst_is_waited_out(monkeypatch):
    queue = Queue(monkeypatch)
    for _ in range(3):
        assert not queue.refused(wait=5, lasting=0.3)
        assert not queue.refused(wait=0.1, lasting=2)


def test_a_lasting_wait_sheds_all_but_moves_and_is_then_forgotten(monkeypatch):
    queue = Queue(monkeypatch)
    assert queue.refused(wait=0.3, lasting=1) == {Priority.VIEW, Priority.SETUP, Priority.BULK}
    assert queue.refused(wait=0.1) == {Priority.SETUP, Priority.BULK}
    assert queue.refused(wait=60, lasting=10) == set(Priority) - {Priority.MOVE}
    assert not queue.refused(wait=0, lasting=2)
    assert not queue.refused(wait=0.1, lasting=2)


@pytest.mark.slow
def test_a_grpc_move_that_has_waited_too_long_is_refused_and_counted(start_worker, call):
    """The worker is stopped while its queue holds a probe, so that the probe grows old."""
    worker = start_worker()
    api = call(worker)
    duel = Duel(api)
    request = SubmitMoveRequest(game_id=duel.id, **duel.next_move())
    send = partial(api.wire.stub.SubmitMove.future, request, metadata=[*duel.mover.headers.items()])

    def some_are_refused():
        moves = [send() for _ in range(1500)]
        moves[200].result()
        worker.pause()
        assert send(timeout=3.1).code() == grpc.StatusCode.DEADLINE_EXCEEDED
        worker.resume()
        return any([move.code() == grpc.StatusCode.RESOURCE_EXHAUSTED for move in moves])  # noqa: C419

    until(some_are_refused, timeout=60)
    assert worker.metric("cardhall_shed_calls_total", priority="move") > 0
    assert "overloaded, and refusing calls" in worker.log
    assert duel.operator.game().version == 2


async def test_a_worker_that_was_stopped_starts_every_move_that_has_waited(monkeypatch):
    queue = Queue(monkeypatch)
    moves = [asyncio.create_task(queue.admission.admit(Priority.MOVE)) for _ in range(1000)]
    while not moves[-1].done():
        assert not queue.admission.refusal(Priority.MOVE, stream=False)
        await asyncio.sleep(0)
        queue.now += 0.9
    assert await asyncio.gather(*moves) == [None] * 1000


@pytest.mark.parametrize(("apart", "probes"), [(1 / 1024, 3), (1 / 64, 16), (1 / 4, 128)])
async def test_a_grpc_queue_is_probed_by_the_time_if_few_calls_leave_it(monkeypatch, apart, probes):
    now, send = 0, AsyncMock()
    monkeypatch.setattr(queue_delay, "perf_counter", lambda: now)
    queue = queue_delay.QueueDelay(Mock(unary_unary=lambda path: send), "/a/method")
    for _ in range(128):
        now += apart
        queue.note_call()
    await asyncio.sleep(0)
    assert send.await_count == probes


def test_the_last_places_are_kept_for_moves(monkeypatch):
    queue = Queue(monkeypatch)
    queue.admission.calls = 99
    assert queue.refused(wait=0) == set(Priority) - {Priority.MOVE}


async def test_moves_start_ahead_of_calls_that_came_earlier():
    admission, started = Admission(1000, 1000), []

    async def call(priority):
        await admission.admit(priority)
        started.append(priority)

    await asyncio.gather(*(call(each) for each in reversed(Priority) for _ in range(40)))
    last = {priority: place for place, priority in enumerate(started)}
    assert sorted(last, key=last.get) == list(Priority)


@pytest.mark.parametrize(("priority", "waits"), [(Priority.MOVE, False), (Priority.SETUP, True)])
async def test_only_a_move_that_has_queued_in_its_transport_passes_its_lane(priority, waits):
    admission = Admission(1000, 1000)
    earlier = [asyncio.create_task(admission.admit(priority)) for _ in range(200)]
    await asyncio.sleep(0)
    await admission.admit(priority, has_queued=True)
    assert all(call.done() for call in earlier) == waits
    await asyncio.gather(*earlier)


async def test_an_overloaded_lane_takes_only_the_calls_that_it_can_start_in_time(monkeypatch):
    queue, calls = Queue(monkeypatch), []
    queue.refused(wait=0.3, lasting=1)
    queue.wait = 0
    for _ in range(100):  # Each pass takes 5 ms, and can start four of its twelve arrivals.
        queue.now += 0.005
        arrivals = range(0 if queue.admission.refusal(Priority.SETUP, stream=False) else 12)
        calls += [asyncio.create_task(queue.admission.admit(Priority.SETUP)) for _ in arrivals]
        await asyncio.sleep(0)
    assert 390 < len(calls) < 500
    assert not any((await asyncio.gather(*calls, return_exceptions=True))[100:])


async def test_few_long_reads_run_at_once():
    admission = Admission(10, 10)
    async with admission.long_read(0.01), admission.long_read(0.01):
        with pytest.raises(Overloaded, match="long histories"):
            await admission.long_read(0.01).__aenter__()
    async with admission.long_read(0.01):
        pass


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "wire"), [(GrpcFlood, Grpc), (RestFlood, Rest)])
async def test_a_flood_of_creates_is_refused_while_a_game_goes_on(start_worker, call, kind, wire):
    worker = start_worker()
    table, tally = Table(call(worker, wire)), Tally(60)

    def calm_for(seconds):
        refusals = worker.metric("cardhall_shed_calls_total")
        time.sleep(seconds)
        return refusals == worker.metric("cardhall_shed_calls_total")

    with closing(await kind.to(worker, tally, "CreateGame", CREATE)) as flood:
        tally.on_answer = lambda _: flood.send(1)
        flood.send(900)
        await eventually(lambda: tally.outcomes["refused"] > 100)
        for seat in 1, 2, 1, 2:
            await asyncio.to_thread(table[seat].move, SWAP)
    assert tally.outcomes.keys() == {"ok", "refused"}
    shed = worker.metric("cardhall_shed_calls_total", priority="setup")
    assert shed > 0.9 * tally.outcomes["refused"]
    await asyncio.to_thread(until, lambda: calm_for(1.5))
    for _ in range(30):  # Nothing is left lying in wait for later calls.
        Table(table.operator)
    assert worker.log.count("overloaded, and refusing calls") == 1


def test_a_stream_that_resumes_has_the_priority_of_a_move(start_worker, call, cleanup):
    worker = start_worker("--max-streams", "1")
    watcher = Table(call(worker)).watcher
    cursor = next(cleanup.enter_context(watcher.StreamState())).cursor
    grpc_wire, rest, socket = (call(worker, kind).wire for kind in (Grpc, Rest, ProtobufSocket))

    def follow(wire, headers=(), **start):
        request = StreamStateRequest(game_id=watcher.game_id, **start)
        next(wire.stream("StreamState", request, watcher.headers | dict(headers)))

    def play(wire, **start):
        with closing(wire.play(watcher.headers)) as stream:
            stream.send(attach={"game_id": watcher.game_id, **start})
            next(stream)

    def refused_as(priority, opening, wire, **start):
        before = worker.metric("cardhall_shed_calls_total", priority=priority)
        with refused("OVERLOADED"):
            opening(wire, **start)
        return worker.metric("cardhall_shed_calls_total", priority=priority) == before + 1

    for way in (follow, grpc_wire), (follow, rest), (play, grpc_wire), (play, socket):
        assert refused_as("view", *way)
        assert refused_as("move", *way, cursor=cursor)
        assert refused_as("move", *way, after_version=1)
    assert refused_as("move", follow, rest, headers={"Last-Event-ID": cursor})


def test_no_work_starts_on_a_call_that_has_expired(start_worker, call):
    worker = start_worker()
    api = call(worker)
    api.ListGames()
    worker.pause()
    calls = [api.wire.stub.CreateGame.future(CREATE, timeout=0.2) for _ in range(20)]
    assert {each.code() for each in calls} == {grpc.StatusCode.DEADLINE_EXCEEDED}
    worker.resume()
    Table(api).swap(2)
    assert len(api.ListGames().games) == 1


@pytest.fixture(scope="module")
def long_game(worker):
    with closing(Grpc(worker)) as wire:
        duel = Duel(Caller(wire, worker.api_key))
        duel.step(600)
        yield duel


def test_stepping_through_a_game_reads_a_bounded_part_each_time(long_game, worker):
    def reads():
        return worker.metric("cardhall_redis_duration_seconds_count", operation="events")

    steps = [*range(1, 601, 3), *range(600, 0, -7)]
    before = reads()
    for version in steps:
        game = long_game.watcher.game(at_version=version)
        assert (game.version, game.gridlock.board[0]) == (version, "2S" if version % 2 else "9S")
    assert reads() - before <= 3 * len(steps)


def test_a_game_that_was_restored_and_played_anew_has_its_own_past(worker, call, redis_server):
    table = Table(call(worker), max_turns=100)
    restore = back_up(redis_server, table.id)
    for name in "First", "Second":
        table.assign(1, {"name": name})
        table.swap(45)
        assert table.watcher.game(at_version=42).seats[0].name == name
        table.operator.DeleteGame()
        restore()


def test_many_long_reads_all_come_whole(long_game, worker, call, transport):
    watcher = long_game.watcher.but(wire=call(worker, transport).wire)

    def follow():
        with watcher.StreamState(after_version=0) as stream:
            return events_of(read_to(stream, long_game.version))

    for events in at_once([follow, lambda: persist(watcher.events)] * 4):
        assert versions(events) == [*range(1, 602)]


@pytest.mark.parametrize("transport", [Grpc, Rest, ProtobufSocket])
@pytest.mark.slow
def test_an_idle_stream_does_not_keep_the_history_that_it_began_with(
    long_game, start_worker, worker, call, cleanup, transport
):
    fresh = start_worker(prefix=worker.prefix)
    watcher = long_game.watcher.but(wire=call(fresh, transport).wire)
    for streams in 10, 60:
        before = fresh.rss
        for _ in range(streams):
            watch(cleanup, watcher, after_version=0)
    assert (fresh.rss - before) / streams < 100_000, "its first message takes 330 KB"


@pytest.mark.parametrize(("waited", "apart"), [(0.1, 0), (0.3, 8)])
async def test_moves_start_slowly_while_a_transports_own_queue_falls_behind(waited, apart):
    admission, started = policy.Admission(100, 100), []
    admission.make_way_for(lambda: policy.perf_counter() - waited)
    await admission.turn(policy.Priority.MOVE)
    await asyncio.sleep(0)

    async def move():
        await admission.turn(policy.Priority.MOVE)
        started.append(passes)

    passes, moves = 0, asyncio.gather(*(move() for _ in range(20)))
    while not moves.done():
        passes += 1
        await asyncio.sleep(0)
    assert started[-1] - started[-2] == apart
