"""A player waits for one live game at a time."""

from functools import partial

import pytest

from cardhall.v1.game_pb2 import STATUS_FINISHED, STATUS_PLAYING, STATUS_WAITING
from tests.harness.identity import sign
from tests.harness.tables import Table, at_once, players, secret
from tests.harness.worker import API_KEY

LIVE, SLOW = {"bank": {"seconds": 3600}}, {"move_time": {"seconds": 3601}}


def find(caller, pool, clock=LIVE, **fields):
    return caller.FindMatch(name="Ann", gridlock={}, pool=pool, clock=clock, **fields)


def place(taken):
    return taken.game.game_id, taken.seat


def status(caller, taken):
    return caller.but(token=API_KEY, game_id=taken.game.game_id).game().status


@pytest.fixture
def ann(rpc):
    return rpc.but(token=sign(secret()))


def test_a_new_live_match_gives_up_the_earlier_seat_and_a_slow_one_does_not(ann, wires, workers):
    earlier = workers[1].metric("cardhall_seats_given_up_total")
    slow, first = find(ann, secret(), SLOW), find(ann, secret())
    pool = secret()
    second = find(ann.but(wire=wires[3]), pool)
    find(ann, secret(), SLOW)
    assert place(find(ann, pool)) == place(second)
    statuses = [status(ann, taken) for taken in (slow, first, second)]
    assert statuses == [STATUS_WAITING, STATUS_FINISHED, STATUS_WAITING]
    assert workers[1].metric("cardhall_seats_given_up_total") == earlier + 1


def test_a_player_gets_the_same_seat_until_their_first_move(rpc, wires):
    pool, ids = secret(), [secret(), secret()]
    backend = rpc.but(token=API_KEY)
    *_, game = [find(backend, pool, player_id=each).game for each in ids]
    assert game.status == STATUS_PLAYING
    [seat] = game.to_act
    ask = partial(find, backend.but(wire=wires[3]), pool, player_id=ids[seat - 1])
    again = ask(request_id="again")
    assert place(again) == (game.game_id, seat)

    mover = rpc.but(token=again.seat_token, game_id=game.game_id)
    mover.move(mover.game(include_legal_moves=True).legal_moves[0])
    fresh = ask()
    assert fresh.game.game_id != game.game_id
    assert place(ask(request_id="again")) == place(again)
    assert status(rpc, fresh) == STATUS_WAITING

    backend.but(game_id=fresh.game.game_id).PauseGame()
    assert not ask(request_id="after a pause").game.paused
    assert status(rpc, fresh) == STATUS_FINISHED


def test_calls_that_race_leave_one_seat(rpc, wires):
    for _ in range(5):
        player_id, pool = secret(), secret()
        asks = [partial(find, rpc.but(wire=w, token=API_KEY), player_id=player_id) for w in wires]
        taken = at_once([partial(ask, secret()) for ask in asks])
        assert [status(rpc, each) for each in taken].count(STATUS_WAITING) == 1

        find(rpc.but(token=API_KEY), pool)
        assert len({place(each) for each in at_once([partial(ask, pool) for ask in asks])}) == 1


def test_a_rematch_and_a_match_give_each_other_up(rpc):
    player_id = secret()
    ann = rpc.but(token=sign(player_id))
    seats = [{"name": "Ann", "player_id": player_id}, *players(1)]
    table = Table(rpc, seats=seats, clock=LIVE, allow_rematch=True)
    table.operator.EndGame()
    match = find(ann, secret())
    assert not table[1].Rematch().game.seats[0].reserved
    assert status(rpc, match) == STATUS_FINISHED
    find(ann, secret())
    assert table[2].Rematch().game.seats[0].reserved
