"""StreamState: every event once and in order, from any worker."""

import json
from itertools import islice

import pytest

from tests.harness.callers import Grpc, Rest, refused
from tests.harness.playing import back_up
from tests.harness.tables import SWAP, Table, events_of, read_to, versions
from tests.harness.websocket import SOCKETS, JsonSocket


@pytest.fixture
def api(any_api):
    return any_api


def test_the_first_message_is_the_current_game_with_no_events(api):
    table = Table(api)
    table.swap(2)
    first = table[1].attempt("StreamState", include_legal_moves=True)
    assert first.game == table[1].game(include_legal_moves=True)
    assert first.game.legal_moves
    assert not first.events


@pytest.mark.parametrize("after", [0, 2, 4])
def test_events_start_after_the_version_asked_for(api, after):
    table = Table(api)
    table.swap(3)
    with table[1].StreamState(after_version=after) as stream:
        first = next(stream)
        table.swap()
        messages = [first, *read_to(stream, 5)]
    assert events_of(messages) == table[1].events()[after:]


def test_a_cursor_resumes_on_another_worker_and_transport(api, elsewhere):
    table = Table(api)
    table.swap()
    cursor = table[1].attempt("StreamState").cursor
    table.swap(2)
    resumed = table[1].but(wire=elsewhere).attempt("StreamState", cursor=cursor)
    assert (versions(resumed.events), resumed.history_lost) == ([3, 4], False)


def test_a_cursor_and_a_version_cannot_be_combined(api):
    watcher = Table(api).watcher
    cursor = watcher.attempt("StreamState").cursor
    assert (
        watcher.attempt("StreamState", cursor=cursor, after_version=0).reason == "INVALID_REQUEST"
    )


def test_another_games_cursor_is_refused(api):
    cursor = Table(api).watcher.attempt("StreamState").cursor
    assert Table(api).watcher.attempt("StreamState", cursor=cursor).metadata == {"field": "cursor"}


def test_a_cursor_into_a_history_that_is_gone_starts_again(api, redis_server):
    table = Table(api)
    restore = back_up(redis_server, table.id)
    table.swap()
    cursor = table.watcher.attempt("StreamState").cursor
    table.operator.DeleteGame()
    restore()
    table.swap(2)
    first = table.watcher.attempt("StreamState", cursor=cursor)
    assert (versions(first.events), first.history_lost) == ([1, 2, 3], True)


def test_a_finished_game_gives_what_is_left_and_ends(api):
    table = Table(api, max_turns=2)
    table.swap(2)
    for start, expected in [({}, []), ({"after_version": 1}, [2, 3])]:
        with table.watcher.StreamState(**start) as stream:
            (message,) = stream
        assert (versions(message.events), message.game) == (expected, table.watcher.game())


def test_a_long_history_comes_in_full_before_the_stream_ends(rpc, wires, worker):
    table = Table(rpc, max_turns=605)
    table.swap(605)
    for wire in *wires[1:3], *(transport(worker) for transport in SOCKETS):
        with table.watcher.but(wire=wire).StreamState(after_version=0) as stream:
            messages = list(stream)
        assert versions(events_of(messages)) == list(range(1, 607))

    attach = {"gameId": table.id, "afterVersion": 0, "includeLegalMoves": True}
    with JsonSocket(worker).connect() as socket:
        socket.send(json.dumps({"attach": attach, "credential": table.tokens[1]}))
        assert 40_000 < max(len(frame.encode()) for frame in socket) <= 60_000


def test_a_quiet_stream_repeats_the_game(start_worker, connect):
    worker = start_worker("--heartbeat", "100ms")
    for transport in (Grpc, Rest, *SOCKETS):
        with Table(connect(worker, transport)).watcher.StreamState() as stream:
            first, *beats = islice(stream, 3)
        times = [message.server_time.ToMicroseconds() for message in (first, *beats)]
        # A message that is late can be shared with the next, but never with the one after that.
        assert first.game.update_time.ToMicroseconds() <= times[0] <= times[1] <= times[2]
        assert times[0] < times[2]
        for beat in beats:
            assert (beat.game, beat.cursor, beat.events) == (first.game, first.cursor, [])


def test_a_stream_resumes_on_one_worker_after_the_other_is_killed(start_worker, connect, cleanup):
    doomed, survivor = (w.wait_ready() for w in [start_worker(wait=False) for _ in range(2)])
    table = Table(connect(doomed))
    streams = {
        t: cleanup.enter_context(table[2].but(wire=connect(doomed, t).wire).StreamState())
        for t in (Grpc, Rest, *SOCKETS)
    }
    heard = {transport: [next(stream)] for transport, stream in streams.items()}
    moved = table[1].move(SWAP, request_id="a")
    for transport, stream in streams.items():
        heard[transport] += read_to(stream, 2)
    doomed.kill()
    for transport in Grpc, *SOCKETS:
        with pytest.raises(ConnectionError):
            next(streams[transport])

    wire = connect(survivor).wire
    assert table[1].but(wire=wire).move(SWAP, request_id="a") == moved
    table[2].but(wire=wire).move(SWAP)
    table[1].but(wire=wire).Resign()
    for transport, messages in heard.items():
        seat = table[2].but(wire=connect(survivor, transport).wire)
        with seat.StreamState(cursor=messages[-1].cursor) as stream:
            assert versions(events_of([*messages, *stream])) == [2, 3, 4]


def test_a_leavers_stream_never_shows_the_next_occupants_cards(api, elsewhere):
    table = Table(api, seats=[{"name": "North"}, {"open": True}])
    leaver = table[1]
    with leaver.StreamState() as stream:
        next(stream)
        leaver.but(wire=elsewhere).Resign()
        table.join()
        table.join()
        with refused("BAD_CREDENTIAL"):
            for message in stream:
                assert not message.game.gridlock.hands
