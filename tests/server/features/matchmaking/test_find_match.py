"""FindMatch: who meets whom, and what a repeat gets."""

from collections import Counter
from functools import partial

import pytest

from cardhall.v1.game_pb2 import (
    BOT_RANDOM,
    REASON_CALLED_OFF,
    STATUS_PLAYING,
    STATUS_WAITING,
    VISIBILITY_UNLISTED,
)
from tests.harness.callers import Caller, refused
from tests.harness.identity import sign
from tests.harness.tables import at_once, gridlock_position, secret
from tests.harness.wait import until
from tests.harness.worker import API_KEY


class Pool:
    """Callers with the same options, whom no other test's can meet."""

    def __init__(self, api, **options):
        self.api = api.but(token=API_KEY)
        game = {} if "shift" in options else {"gridlock": {}}
        self.options = {"pool": secret()} | game | options

    def find(self, name="Guest", caller=None, **fields):
        return (caller or self.api).FindMatch(name=name, **(self.options | fields))

    def operator(self, found):
        return self.api.but(game_id=found.game.game_id)

    def seat(self, found):
        return self.operator(found).but(token=found.seat_token)


def place(found):
    return found.game.game_id, found.seat, found.seat_token


def test_tables_fill_one_after_another(api, elsewhere):
    pool = Pool(api, shift={"short_shift": True}, clock={"bank": {"seconds": 60}})
    first = pool.find("North")
    second = pool.find("East", pool.api.but(wire=elsewhere))
    third, fourth = pool.find("South"), pool.find("West")

    assert [found.seat for found in (first, second, third, fourth)] == [1, 2, 3, 1]
    assert first.game.game_id == second.game.game_id == third.game.game_id != fourth.game.game_id
    assert (second.game.status, third.game.status) == (STATUS_WAITING, STATUS_PLAYING)
    assert second.game.deadline.seconds - second.game.create_time.seconds == 600
    game = pool.seat(second).game()
    assert [seat.name for seat in game.seats] == ["North", "East", "South"]
    assert [len(hand.suits) for hand in game.shift.hands] == [0, 6, 0]
    assert (game.visibility, game.clock.bank.seconds) == (VISIBILITY_UNLISTED, 60)
    assert not any((game.allow_rematch, game.allow_hints, game.preset))


def test_only_callers_of_one_kind_with_the_same_options_meet(rpc):
    pool = Pool(rpc)
    strangers = [
        {},
        {"pool": secret()},
        {"gridlock": {"diagonals": True}},
        {"seat_count": 3},
        {"clock": {"move_time": {"seconds": 30}}},
        {"wait": {"time": {"seconds": 601}}},
        {"allow_rematch": True},
        {"caller": rpc},
        {"caller": rpc.but(token=sign(secret()))},
    ]
    games = [pool.find(**options).game.game_id for options in strangers]
    assert len(set(games)) == len(strangers)

    strangers[0] = {"seat_count": 2, "wait": {"time": {"seconds": 600}}}  # The defaults.
    strangers[-2] = {"caller": rpc, "allow_rematch": True}
    strangers[-1] = {"caller": rpc.but(token=sign(secret()))}
    assert [pool.find(**options).game.game_id for options in strangers] == games


def test_a_player_is_seated_under_their_id_and_gets_no_token(rpc):
    pool, player_id = Pool(rpc), secret()
    player = rpc.but(token=sign(player_id))
    found = pool.find("Ann", player, request_id="same")
    assert (found.seat, found.seat_token, found.game.seats[0].player_id) == (1, "", player_id)
    assert place(pool.find("Ann", player)) == place(found)
    assert pool.find("Bob", rpc.but(token=sign(secret())), request_id="same").seat == 2
    assert player.but(game_id=found.game.game_id).game().viewer_seat == 1
    assert pool.operator(found).game().seats[0].player_id == player_id
    with refused("NOT_ALLOWED", field="player_id"):
        pool.find("Ann", player, player_id="another")


@pytest.mark.parametrize(
    ("field", "fields"),
    [
        ("name", {"name": " "}),
        ("options", {"gridlock": None}),
        ("gridlock.position", {"gridlock": gridlock_position()}),
        ("seat_count", {"seat_count": 1}),
        ("seat_count", {"seat_count": 2**31 - 1}),
        ("clock.move_time", {"clock": {}}),
        ("wait.time", {"wait": {"bot": BOT_RANDOM}}),
        ("pool", {"pool": "x" * 129}),
        ("player_id", {"player_id": "x" * 256}),
        ("request_id", {"request_id": "x" * 129}),
    ],
)
def test_a_malformed_request_names_its_field(rpc, field, fields):
    with refused("INVALID_REQUEST", field=field):
        Pool(rpc).find(**fields)


def test_a_repeat_finds_its_seat_after_the_pool_has_moved_on(rpc, wires):
    pool, request_id = Pool(rpc), secret()
    first = pool.find("North", request_id=request_id)
    again = partial(pool.find, "North", pool.api.but(wire=wires[3]), request_id=request_id)
    assert again() == first
    *_, waiting = (pool.find() for _ in range(4))
    pool.seat(first).Resign()

    assert place(again()) == place(first)
    for other in {"name": "South"}, {"name": "North", "pool": secret()}:
        with refused("REQUEST_ID_REUSED"):
            pool.find(request_id=request_id, **other)
    assert pool.operator(waiting).game().version == waiting.game.version
    assert pool.find("North", rpc, request_id=request_id).game.game_id != first.game.game_id


def test_a_player_id_that_is_waiting_keeps_its_seat_under_every_request_id(rpc):
    pool, ids = Pool(rpc), [secret(), secret()]
    find = partial(pool.find, "Ann", player_id="ann")
    first, second = (find(request_id=request_id) for request_id in ids)
    assert first == second == find()

    pool.find("Bob")
    assert [place(find(request_id=request_id)) for request_id in ids] == [place(first)] * 2
    assert find().game.game_id != first.game.game_id, "she is no longer waiting"

    pool.operator(first).AssignSeat(seat=1, occupant={"name": "Ann", "player_id": "ann"})
    for request_id in ids:
        with refused("NOT_ALLOWED"):
            find(request_id=request_id)


def test_a_leavers_seat_is_filled_again_and_their_repeat_never_gets_it(rpc):
    pool, request_id = Pool(rpc, seat_count=3), secret()
    leaver, stayer = pool.find("Leaver", request_id=request_id), pool.find("Stayer")
    pool.seat(leaver).Resign()
    heir = pool.find("Heir")
    assert place(heir)[:2] == place(leaver)[:2]

    back = pool.find("Leaver", request_id=request_id)
    assert (back.game.game_id, back.seat) == (stayer.game.game_id, 3)
    assert len({leaver.seat_token, heir.seat_token, back.seat_token}) == 3
    with refused("BAD_CREDENTIAL"):
        pool.seat(leaver).game()


@pytest.mark.parametrize(
    "close",
    [
        pytest.param(lambda pool, found: pool.seat(found).Resign(), id="emptied"),
        pytest.param(lambda pool, found: pool.operator(found).EndGame(), id="called off"),
        pytest.param(lambda pool, found: pool.operator(found).StartGame(), id="started"),
        pytest.param(lambda pool, found: pool.operator(found).DeleteGame(), id="deleted"),
        pytest.param(lambda pool, found: pool.operator(found).PauseGame(), id="paused"),
    ],
)
def test_a_closed_table_is_passed_over(rpc, close):
    pool = Pool(rpc)
    first = pool.find()
    close(pool, first)
    second, third = pool.find(request_id=secret()), pool.find()
    assert first.game.game_id != second.game.game_id == third.game.game_id


def test_a_damaged_table_does_not_stop_its_pool(rpc, redis_server):
    pool = Pool(rpc)
    first = pool.find()
    [events] = redis_server.client.keys(f"*{first.game.game_id}:events")
    redis_server.client.set(events, "no list")
    with refused("GAME_DAMAGED"):
        pool.find()
    assert pool.find().game.game_id == pool.find().game.game_id
    redis_server.client.delete(events, events[: -len(":events")])


def test_when_nobody_comes_bots_fill_the_table_or_it_is_called_off(rpc):
    pools = [Pool(rpc, wait={"time": {"seconds": 1}, "bot": bot}) for bot in (BOT_RANDOM, 0)]
    filled, lonely = (pool.seat(pool.find()) for pool in pools)
    until(lambda: filled.game().seats[1].bot == BOT_RANDOM)
    until(lambda: lonely.game().outcome.reason == REASON_CALLED_OFF)
    assert [pool.find().seat for pool in pools] == [1, 1]


def test_only_someone_who_is_alone_and_waits_for_bots_may_call_them_early(rpc):
    wait = {"time": {"seconds": 600}, "bot": BOT_RANDOM}
    alone, no_bots, shared = Pool(rpc, wait=wait), Pool(rpc), Pool(rpc, wait=wait, seat_count=3)
    shared.find()
    for pool in no_bots, shared:
        with refused("NOT_ALLOWED"):
            pool.seat(pool.find()).StartGame()
    assert alone.seat(alone.find()).StartGame().game.status == STATUS_PLAYING
    assert alone.find().seat == 1


def test_callers_who_race_with_their_own_repeats_are_seated_once(rpc, wires, workers):
    def opened():
        return sum(each.metric("cardhall_matches_total", stage="opened") for each in workers)

    pool, ids, before = Pool(rpc, seat_count=3), [secret() for _ in range(30)], opened()
    answers = at_once(
        [
            partial(pool.find, id_[:8], Caller(wires[(n + copy) % 4], API_KEY), request_id=id_)
            for n, id_ in enumerate(ids)
            for copy in range(2)
        ]
    )
    places = [*map(place, answers)]
    assert places[::2] == places[1::2]
    assert len(set(places)) == 30
    assert Counter(Counter(game for game, _, _ in places[::2]).values()) == {3: 10}
    assert opened() - before == 10
