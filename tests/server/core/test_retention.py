"""A game that is deleted or expires leaves only its id in Redis, and that for a time."""

from functools import partial

import pytest

from cardhall.v1.game_pb2 import REASON_CANCELLED
from tests.harness.callers import Grpc, Refused, Rest, refused
from tests.harness.tables import OPEN, SWAP, Table, at_once, secret
from tests.harness.wait import until

DAY = 86_400
NORTH = {"name": "North", "player_id": "north"}
LISTED = {"visibility": "VISIBILITY_LISTED"}


def left_in(redis_server, worker):
    """Every key but those that belong to no game: the format, counters and migrations."""
    keys = redis_server.client.scan_iter(f"{worker.prefix}:*", count=10_000)
    return [key for key in keys if not key.endswith((b"}:format", b"}:counter", b"}:migrations"))]


def kept_for(game):
    return (game.expire_time.ToDatetime() - game.update_time.ToDatetime()).total_seconds()


def test_a_game_is_kept_thirty_days_after_a_change_and_seven_after_its_end(api):
    table = Table(api)
    assert kept_for(table.created.game) == kept_for(table.swap().game) == 30 * DAY
    assert kept_for(table[1].Resign().game) == 7 * DAY


def test_expiry_ends_streams_and_leaves_nothing(start_worker, connect, redis_server):
    worker = start_worker("--keep-unfinished", "3s", "--keep-finished", "1s")
    api = connect(worker)
    Table(api, seats=[NORTH, NORTH], **LISTED)[1].Resign(request_id="a")
    Table(api, seats=[NORTH, OPEN, OPEN], gridlock={}, **LISTED).join(request_id=secret())
    table = Table(api, seats=[NORTH, NORTH], clock={"move_time": {"seconds": 600}})
    moved = table[1].move(SWAP, request_id="a").game
    assert kept_for(moved) == 3

    with table.watcher.StreamState() as stream:
        *_, last = stream
    assert last.game.outcome.reason == REASON_CANCELLED
    assert not last.game.gridlock.hands[0].cards
    with refused("GAME_NOT_FOUND"):
        table[1].game()
    until(lambda: not left_in(redis_server, worker))
    assert not table.operator.ListGames().games


def test_a_delete_that_races_moves_joins_and_timers_leaves_only_the_id(
    start_worker, connect, redis_server
):
    workers = [w.wait_ready() for w in [start_worker(wait=False) for _ in range(2)]]
    wires = [connect(worker, transport).wire for transport in (Grpc, Rest) for worker in workers]
    api = connect(workers[0])
    kept = Table(api)
    assert left_in(redis_server, workers[0])
    kept.operator.DeleteGame()

    clock = {"move_time": {"seconds": 1}}
    for turn in range(12):
        playing = Table(api, seats=[NORTH, {"bot": "BOT_RANDOM"}], clock=clock, **LISTED)
        waiting = Table(api, seats=[NORTH, OPEN, OPEN], gridlock={}, clock=clock, **LISTED)
        calls = [
            (playing[1], "SubmitMove", {"move": SWAP, "expected_version": 1}),
            (playing.operator, "DeleteGame", {}),
            (playing[1], "Resign", {}),
            (waiting.operator, "JoinGame", {"name": "East", "player_id": "east"}),
            (waiting[1], "Resign", {}),
            (waiting.operator, "DeleteGame", {}),
            (waiting.operator, "JoinGame", {"name": "West", "player_id": "west"}),
        ]
        results = at_once(
            [
                partial(caller.but(wire=wires[(turn + place) % 4]).attempt, call, **fields)
                for place, (caller, call, fields) in enumerate(calls)
            ]
        )
        reasons = {result.reason for result in results if isinstance(result, Refused)}
        # The move meets a conflict if its timeout came first.
        assert reasons <= {"GAME_NOT_FOUND", "GAME_OVER", "VERSION_CONFLICT"}
    # A partition's `uptime` goes a moment after its last game with a clock.
    until(lambda: not any(key.endswith(b"}:uptime") for key in left_in(redis_server, workers[0])))
    assert all(key.endswith(b"}:deleted") for key in left_in(redis_server, workers[0]))


@pytest.mark.slow
def test_a_pool_holds_no_text_and_a_request_id_lasts_just_as_long_as_its_game(
    start_worker, call, redis_server
):
    worker = start_worker("--keep-finished", "1s")
    api, client = call(worker), redis_server.client

    def find(player):
        texts = dict.fromkeys(("name", "player_id", "request_id"), f"TEXT {player}")
        return api.FindMatch(gridlock={}, pool="TEXT", **texts)

    def pointers():
        keys = [key for key in left_in(redis_server, worker) if key.endswith(b":pointer_values")]
        return [pointer for key in keys for pointer in client.hgetall(key).items()]

    kept, _, leaver = map(find, range(3))
    assert len(pointers()) == 4
    assert "TEXT" not in repr([pointers(), left_in(redis_server, worker)])

    api.but(token=leaver.seat_token).Resign(game_id=leaver.game.game_id)
    until(lambda: len(pointers()) == 2)
    assert find(0).seat_token == kept.seat_token

    seat = api.but(token=kept.seat_token, game_id=kept.game.game_id)
    seat.Resign()
    until(lambda: not left_in(redis_server, worker))
