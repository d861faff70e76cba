"""Timeouts. Times are compared as Redis stamped them, so a slow machine changes nothing."""

import time
from functools import partial
from itertools import pairwise

from cardhall.v1.event_pb2 import CAUSE_PLAYER, CAUSE_TIMEOUT
from cardhall.v1.game_pb2 import REASON_ABANDONED, REASON_LAST_SEAT_LEFT, RESULT_NONE
from tests.harness.callers import Refused
from tests.harness.tables import OPEN, SWAP, Table, at_once, events_of, players, read_to

ONE_SECOND = {"move_time": {"seconds": 1}}


def seconds(time):
    return time.ToMicroseconds() / 1e6


def gap(earlier, later):
    return (later.ToDatetime() - earlier.ToDatetime()).total_seconds()


def wait_for(caller, version):
    """The game's events, up to that version."""
    with caller.StreamState(after_version=0) as stream:
        return events_of(read_to(stream, version))[:version]


def test_the_deadline_runs_from_the_last_move_and_only_during_play(api):
    week = 7 * 86_400
    table = Table(api, seats=[*players(1), OPEN], clock={"move_time": {"seconds": week}})
    assert not table.created.game.HasField("deadline")
    for game in (table.join().game, table.swap().game):
        assert gap(game.update_time, game.deadline) == week
    assert not table[1].Resign().game.HasField("deadline")
    assert not Table(api).created.game.HasField("deadline")


def test_a_timeout_moves_or_resigns_as_the_creator_chose(rpc):
    moving, arranging = Table(rpc, clock=ONE_SECOND), Table(rpc, shift={}, clock=ONE_SECOND)
    resigning = Table(rpc, clock=ONE_SECOND | {"on_timeout": "ON_TIMEOUT_RESIGN"})

    created, drew, discarded = wait_for(moving[1], 3)
    assert {(event.seat, event.cause) for event in (drew, discarded)} == {(1, CAUSE_TIMEOUT)}
    assert drew.gridlock.drawn == discarded.gridlock.move.discard.card == "AH"
    assert gap(created.time, drew.time) >= 1

    _, *arranged = wait_for(arranging.watcher, 4)
    assert sorted(event.seat for event in arranged if event.shift.move.HasField("arrange")) == [
        1,
        2,
        3,
    ]

    _, resigned = wait_for(resigning.watcher, 2)
    assert (resigned.WhichOneof("change"), resigned.cause) == ("resigned", CAUSE_TIMEOUT)
    assert (resigned.outcome.reason, resigned.outcome.winner) == (REASON_LAST_SEAT_LEFT, 2)


def test_a_move_that_races_its_timeout_has_one_winner(rpc, wires):
    def race(number):
        table = Table(rpc.but(wire=wires[number % 4]), clock=ONE_SECOND)
        aim = seconds(table.created.game.deadline) + (number - 4) * 0.02
        time.sleep(max(0, aim - time.time()))
        result = table[1].attempt("SubmitMove", move=SWAP, expected_version=1)
        return result, wait_for(table[1], 3)

    for result, (_, second, third) in at_once([partial(race, number) for number in range(16)]):
        if isinstance(result, Refused):
            assert (result.reason, second.cause) == ("VERSION_CONFLICT", CAUSE_TIMEOUT)
        else:
            assert (second, second.cause) == (result.event, CAUSE_PLAYER)
            assert third.seat == 2
            assert gap(second.time, third.time) >= 1


def test_a_stand_in_gives_its_person_no_more_time(rpc):
    table = Table(rpc, clock=ONE_SECOND | {"on_timeout": "ON_TIMEOUT_AUTOPLAY"})
    wait_for(table.watcher, 2)
    assert isinstance(table[1].attempt("SubmitMove", move=SWAP, expected_version=2), Refused)
    if not isinstance(table[1].attempt("SetAutoplay", expected_version=2), Refused):
        assert isinstance(table[1].attempt("SubmitMove", move=SWAP, expected_version=3), Refused)


def test_a_game_is_abandoned_once_every_person_has_timed_out_three_turns_running(rpc):
    seats = [{"name": "North"}, {"bot": "BOT_RANDOM"}]
    table = Table(rpc, gridlock={}, seats=seats, clock=ONE_SECOND)
    with table.watcher.StreamState(after_version=0) as stream:
        messages = list(stream)
    game = messages[-1].game
    assert game == table.watcher.game()
    assert (game.outcome.reason, game.outcome.winner) == (REASON_ABANDONED, 0)
    assert [seat.result for seat in game.outcome.results] == [RESULT_NONE] * 2
    timeouts = [event for event in events_of(messages) if event.cause == CAUSE_TIMEOUT]
    assert [event.gridlock.move.WhichOneof("action") for event in timeouts] == [
        "draw",
        "discard",
    ] * 3


def test_a_clock_fires_once_after_its_worker_dies(start_worker, connect):
    doomed, survivor = (w.wait_ready() for w in [start_worker(wait=False) for _ in range(2)])
    table = Table(connect(doomed), shift={"skip_arranging": True}, first_seat=1, clock=ONE_SECOND)
    doomed.kill()

    events = wait_for(table.watcher.but(wire=connect(survivor).wire), 3)
    assert [(event.seat, event.cause) for event in events[1:]] == [
        (1, CAUSE_TIMEOUT),
        (2, CAUSE_TIMEOUT),
    ]
    assert all(gap(one.time, following.time) >= 1 for one, following in pairwise(events))
