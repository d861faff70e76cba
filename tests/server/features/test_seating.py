"""Reserved seats, no-shows, and starting with whoever came."""

import pytest

from cardhall.v1.game_pb2 import (
    BOT_RANDOM,
    REASON_CALLED_OFF,
    RESULT_LOSS,
    RESULT_WIN,
    STATUS_PLAYING,
    STATUS_WAITING,
)
from cardhall_engine.table.audit import audit
from cardhall_server.store.keys import Keys
from tests.harness.callers import refused
from tests.harness.identity import sign
from tests.harness.tables import OPEN, Table, players, read_until, secret
from tests.harness.wait import until

FORFEIT = {"time": {"seconds": 2}, "forfeit": True}


def reserved(count):
    return [seat | {"reserved": True} for seat in players(count)]


def once_it_stops_waiting(table):
    with table.operator.StreamState() as stream:
        return read_until(stream, lambda message: message.game.status != STATUS_WAITING)[-1].game


def verify(table):
    game = table.watcher.game()
    audit(game, table.watcher.events(), table.created.game.deal_commitment)
    return game


def test_only_its_own_person_takes_a_reserved_seat(api, elsewhere):
    ann = secret()
    seats = [*reserved(2), {"name": "Ann", "player_id": ann, "reserved": True}]
    table = Table(api, gridlock={}, seats=seats, visibility="VISIBILITY_PRIVATE")
    assert [seat.reserved for seat in table[1].game().seats] == [True] * 3
    with refused("GAME_FULL"):
        table.guest.JoinGame(name="Player 1")
    with refused("GAME_FULL"):
        table.watcher.but(token=sign(secret())).JoinGame(
            name="Ann", invite_token=table.created.invite_token
        )

    joined = table[2].but(wire=elsewhere).JoinGame()
    assert (joined.seat, joined.seat_token) == (2, table.tokens[2])
    assert table[2].JoinGame(name="Renamed") == joined
    assert table.operator.but(seat=1).JoinGame().seat_token == table.tokens[1]
    last = table.watcher.but(token=sign(ann)).JoinGame()
    assert (last.seat, last.game.status) == (3, STATUS_PLAYING)


def test_a_seat_is_reserved_again_when_its_person_leaves(rpc):
    table = Table(rpc, seats=[*reserved(1), OPEN])
    table[1].JoinGame()
    left = table[1].Resign(request_id="leave")
    assert left.game.seats[0].reserved
    table[1].JoinGame()
    assert table[1].Resign(request_id="leave").event == left.event
    assert table.join().game.status == STATUS_PLAYING


def test_assign_seat_reserves_only_before_the_start(rpc):
    table = Table(rpc, seats=[*players(1), OPEN])
    assert table.assign(2, {"name": "Bo", "reserved": True}).game.status == STATUS_WAITING
    assert table[2].JoinGame().game.status == STATUS_PLAYING
    with refused("INVALID_REQUEST", field="occupant.reserved"):
        table.assign(2, {"name": "Cy", "reserved": True})


@pytest.mark.parametrize("seat", [OPEN, {"bot": BOT_RANDOM}])
def test_only_a_person_has_a_reservation(rpc, seat):
    with refused("INVALID_REQUEST", field="seats[1].reserved"):
        Table(rpc, seats=[*players(1), seat | {"reserved": True}])


def test_no_shows_lose_on_time_and_the_rest_play_or_win(rpc, workers):
    def no_shows():
        return sum(worker.metric("cardhall_no_shows_total") for worker in workers)

    earlier = no_shows()
    came = players(2)
    duel = Table(rpc, gridlock={}, seats=[came[0], *reserved(1)], wait=FORFEIT)
    crowd = Table(
        rpc, shift={}, seats=[*reserved(1), *came, OPEN], wait=FORFEIT | {"bot": BOT_RANDOM}
    )
    unfilled = Table(rpc, gridlock={}, seats=[*came, OPEN], wait=FORFEIT)
    deserted = Table(rpc, gridlock={}, seats=reserved(2), wait=FORFEIT)

    results = once_it_stops_waiting(duel).outcome.results
    assert [(r.result, r.timed_out) for r in results] == [(RESULT_WIN, False), (RESULT_LOSS, True)]
    assert once_it_stops_waiting(deserted).outcome.reason == REASON_CALLED_OFF
    for table, absent in (crowd, 1), (unfilled, 3):
        game = once_it_stops_waiting(table)
        assert game.status == STATUS_PLAYING
        assert [seat.seat for seat in game.seats if seat.resigned] == [absent]
        outcome = table.operator.EndGame(winner=2).game.outcome
        assert [result.seat for result in outcome.results if result.timed_out] == [absent]
    assert crowd.watcher.game().seats[3].bot == BOT_RANDOM
    for table in duel, crowd, unfilled, deserted:
        verify(table)
    until(lambda: no_shows() >= earlier + 3)
    assert no_shows() == earlier + 3  # Nobody loses at a table that is called off.


def test_a_table_starts_with_whoever_came_and_the_last_seat_fills_the_gap(api, elsewhere, cleanup):
    table = Table(
        api,
        gridlock={},
        seats=[*players(2), OPEN, OPEN, OPEN],
        first_seat=4,
        clock={"bank": {"seconds": 600}},
        allow_rematch=True,
    )
    table.join("Cy")
    join = {"name": "Di", "request_id": secret()}
    table.join(**join)
    table[2].Resign()
    stream = cleanup.enter_context(table[4].but(wire=elsewhere).StreamState())
    next(stream)

    started = table.host.StartGame(drop_open_seats=True)
    assert started.event.started.kept_seats == [1, 4, 3]
    assert [seat.name for seat in started.game.seats] == ["Player 1", "Di", "Cy"]
    assert started.game.to_act == [2]
    assert [seat.connected for seat in table.watcher.game().seats] == [False, True, False]
    again = table.guest.JoinGame(**join)
    assert (again.seat, again.seat_token) == (2, table.tokens[4])
    streamed = read_until(stream, lambda message: message.game.status == STATUS_PLAYING)[-1].game
    for game in streamed, table[4].game(), table.operator.but(seat=4).game():
        assert game.viewer_seat == 2
        assert [bool(hand.cards) for hand in game.gridlock.hands] == [False, True, False]
    with refused("BAD_CREDENTIAL"):
        table[2].game()
    assert len(table.watcher.game(at_version=2).seats) == 5
    assert not table.host.StartGame(drop_open_seats=True).HasField("event")

    move = table[4].game(include_legal_moves=True).legal_moves[0]
    assert table[4].move(move, request_id="a").event == table[4].move(move, request_id="a").event
    table.operator.EndGame()
    verify(table)
    assert [table[seat].Rematch().game.to_act for seat in (1, 3, 4)] == [[], [], [3]]


def test_dropping_seats_deals_what_a_smaller_table_would_get(rpc, worker):
    earlier = worker.metric("cardhall_dropped_seats_total")
    dropped = Table(rpc, shift={}, seed="same", seats=[*players(3), OPEN, OPEN], first_seat=5)
    dropped.host.StartGame(drop_open_seats=True)
    assert worker.metric("cardhall_dropped_seats_total") == earlier + 2
    small = Table(rpc, shift={}, seed="same")
    assert dropped.operator.EndGame().game.shift == small.operator.EndGame().game.shift


def test_dropping_seats_is_refused_with_its_cause(rpc):
    with refused("GAME_NOT_STARTED") as few:
        Table(rpc, shift={}, seats=[*players(2), OPEN]).host.StartGame(drop_open_seats=True)
    assert "at least 3" in few.value.message
    table = Table(rpc, gridlock={}, seats=[*players(2), *reserved(1), OPEN])
    with refused("GAME_NOT_STARTED") as awaited:
        table.host.StartGame(drop_open_seats=True)
    assert "seat 3 is reserved" in awaited.value.message
    with refused("INVALID_REQUEST", field="drop_open_seats"):
        table.host.StartGame(drop_open_seats=True, bot=BOT_RANDOM)


def test_only_a_game_that_release_0_2_would_misplay_leaves_its_format(rpc, redis_server):
    def stored_format(table):
        return redis_server.client.getrange(Keys("cardhall").game(table.id)["state"], 0, 1)

    request = {"gridlock": {}, "seats": [*players(2), OPEN]}
    filled, dropped, held = (Table(rpc, **request, join_code=True) for _ in range(3))
    filled.host.StartGame()
    dropped.host.StartGame(drop_open_seats=True)
    held.assign(3, *reserved(1))
    newer = dropped, held, Table(rpc, seats=reserved(2)), Table(rpc, **request, wait=FORFEIT)
    assert [stored_format(table) for table in (filled, *newer)] == [b"02", *[b"03"] * 4]
