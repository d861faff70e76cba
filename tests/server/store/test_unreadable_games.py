"""A damaged or newer record gets a clear error, is left alone, and stops nothing else."""

from itertools import cycle

import pytest

from cardhall.v1.event_pb2 import CAUSE_TIMEOUT, Event
from cardhall_engine.records.v1 import table_pb2
from cardhall_engine.records.v1.gridlock_pb2 import GridlockState
from cardhall_server.store.codec import seal
from cardhall_server.store.keys import Keys, Queue, failure_count
from tests.harness.callers import Grpc, Refused, Rest
from tests.harness.playing import Duel, await_subscriber, contents, id_in, keys_of, watch
from tests.harness.redis_server import RedisServer
from tests.harness.tables import SWAP, Table, read_until
from tests.harness.wait import until
from tests.harness.worker import Worker

DAMAGED, TOO_NEW = "GAME_DAMAGED", "FORMAT_TOO_NEW"
HEAD, EVENT_HEAD = 82, 34
UNKNOWN_FIELD = b"\xfa\x07\x00"
"""An empty message, as field 127."""


def rewritten(head, kind, change):
    """What a newer release might store: sound, and in the same format."""

    def harm(value):
        message = kind.FromString(value[head + 4 :])
        change(message)
        return value[:head] + seal(message.SerializeToString())

    return harm, TOO_NEW


def in_state(field, kind, change):
    def change_table(table):
        part = kind.FromString(getattr(table, field))
        change(part)
        setattr(table, field, part.SerializeToString())

    return rewritten(HEAD, table_pb2.Table, change_table)


def in_lineup(change):
    return in_state("lineup", table_pb2.Lineup, change)


def replace_member(message):
    """Puts an unknown member in the message's oneof."""
    message.ClearField(message.DESCRIPTOR.oneofs[0].name)
    message.MergeFromString(UNKNOWN_FIELD)


BYTES = {
    "newer": (lambda value: b"99" + value[2:], TOO_NEW),
    "newer, and laid out otherwise": (lambda _: b"99{}", TOO_NEW),
    "one bit": (lambda value: value[:-1] + bytes([value[-1] ^ 1]), DAMAGED),
    "tag": (lambda value: value[:5] + b"\xff" + value[6:], DAMAGED),
    "time": (lambda value: value[:20] + b"x" + value[21:], DAMAGED),
    "cut short": (lambda value: value[:-9], DAMAGED),
    "empty": (lambda _: b"", DAMAGED),
}
STATES = BYTES | {
    "no message": (lambda value: value[:HEAD] + seal(b"\xff\xff"), DAMAGED),
    "no seating": (
        lambda value: value[:HEAD] + seal(table_pb2.Table(version=2).SerializeToString()),
        DAMAGED,
    ),
    "an unknown game": in_lineup(lambda seating: replace_member(seating.config.created)),
    "an unknown variant": in_lineup(
        lambda seating: seating.config.created.gridlock.MergeFromString(UNKNOWN_FIELD)
    ),
    "an unknown bot": in_lineup(lambda seating: setattr(seating.seats[1], "bot", 99)),
    "an unknown visibility": in_lineup(
        lambda seating: setattr(seating.config.created, "visibility", 99)
    ),
    "an unknown phase": in_state("state", GridlockState, lambda state: setattr(state, "phase", 99)),
}
EVENTS = BYTES | {
    "an unknown change": rewritten(EVENT_HEAD, Event, replace_member),
    "an unknown move": rewritten(EVENT_HEAD, Event, lambda it: replace_member(it.gridlock.move)),
    "an unknown cause": rewritten(EVENT_HEAD, Event, lambda it: setattr(it, "cause", 99)),
}


@pytest.fixture(scope="module")
def server():
    with RedisServer() as server:
        yield server


@pytest.fixture(scope="module")
def host(server):
    with Worker(server.url, "--heartbeat=200ms") as worker:
        yield worker


@pytest.fixture(scope="module")
def author(server):
    """A worker that still remembers a game's last state may rightly build on that."""
    with Worker(server.url) as worker:
        yield worker


@pytest.fixture
def duel(author, call):
    """A game with one move, `first`."""
    duel = Duel(call(author))
    duel.first = duel.next_move()
    duel.step(**duel.first)
    return duel


@pytest.fixture
def check(host, server, duel, call):
    """Each named call is refused for `reason` on both transports, and Redis stays the same."""

    def check(reason, *names):
        attempts = {
            "get": lambda seat: seat.attempt("GetGame"),
            "move": lambda seat: seat.but(seat=2).attempt("SubmitMove", move=SWAP),
            "repeat": lambda seat: seat.attempt("SubmitMove", **duel.first),
            "resign": lambda seat: seat.attempt("Resign"),
            "events": lambda seat: seat.attempt("ListEvents"),
            "stream": lambda seat: seat.attempt("StreamState", after_version=0),
            "delete": lambda seat: seat.attempt("DeleteGame"),
        }
        before = contents(server.client, keys_of(duel.id))
        for transport in Grpc, Rest:
            seat = call(host, transport).but(game_id=duel.id, seat=1)
            reasons = {name: getattr(attempts[name](seat), "reason", "OK") for name in names}
            assert reasons == dict.fromkeys(names, reason)
        assert contents(server.client, keys_of(duel.id)) == before

    return check


@pytest.mark.parametrize("harm", STATES)
def test_an_unreadable_state(server, duel, check, harm):
    change, reason = STATES[harm]
    state = keys_of(duel.id)[0]
    server.client.set(state, change(server.client.get(state)))
    check(reason, "get", "move", "repeat", "resign", "events", "stream", "delete")


@pytest.mark.parametrize("harm", EVENTS)
def test_an_unreadable_event(server, duel, check, harm):
    change, reason = EVENTS[harm]
    events = keys_of(duel.id)[1]
    server.client.lset(events, 1, change(server.client.lindex(events, 1)))
    check(reason, "events", "stream", "repeat")
    assert duel.watcher.game().version == 2


@pytest.mark.parametrize("harm", ["newer", "one bit", "empty"])
def test_an_unreadable_receipt(server, duel, check, harm):
    change, reason = BYTES[harm]
    receipts = keys_of(duel.id)[2]
    [(request, receipt)] = server.client.hgetall(receipts).items()
    server.client.hset(receipts, request, change(receipt))
    check(reason, "repeat")
    duel.step()


@pytest.mark.parametrize(
    ("key", "calls"), [(0, ["get", "move"]), (1, ["move", "events"]), (2, ["move", "repeat"])]
)
def test_a_key_of_the_wrong_type(server, duel, check, key, calls):
    server.client.delete(keys_of(duel.id)[key])
    server.client.sadd(keys_of(duel.id)[key], "stray")
    check(DAMAGED, *calls)


@pytest.mark.parametrize(
    ("key", "reason", "calls"),
    [(0, "GAME_NOT_FOUND", ["get", "move"]), (1, DAMAGED, ["move", "repeat", "events", "stream"])],
)
def test_a_missing_key(server, duel, check, key, reason, calls):
    server.client.delete(keys_of(duel.id)[key])
    check(reason, *calls)


def test_an_open_stream_ends_with_the_error(host, server, duel, call, transport, cleanup):
    stream = watch(cleanup, call(host, transport).but(game_id=duel.id))
    server.client.setrange(keys_of(duel.id)[0], 0, "99")
    with pytest.raises(Refused, match=f"{TOO_NEW}.*format 99.*upgrade"):
        read_until(stream, lambda _: False)


def test_news_that_cannot_be_read_costs_no_stream(host, server, duel, call, cleanup):
    stream = watch(cleanup, call(host).but(game_id=duel.id))
    await_subscriber(server, duel.id)
    server.client.spublish(keys_of(duel.id)[0], "laid-out-otherwise")
    duel.step()
    duel.check_stream(stream, after=2)
    until(lambda: "cannot read news of a game" in host.log)
    assert "laid-out-otherwise" not in host.log


def test_other_games_timers_listings_and_changes_go_on(start_redis, start_worker, call):
    server = start_redis()
    host = start_worker(redis_url=server.url)
    api, seats = call(host), [{"name": "North", "player_id": "neighbour"}, {"name": "South"}]
    clock = {"move_time": {"seconds": 60}}
    broken = [Table(api, seats=seats, clock=clock, request_id=id_in(9)) for _ in STATES]
    for table, (change, _) in zip(broken, cycle(STATES.values()), strict=False):
        state = keys_of(table.id)[0]
        server.client.set(state, change(server.client.get(state)))
    keys = [key for table in broken for key in keys_of(table.id)]
    before = contents(server.client, keys)
    for queue in Queue:
        server.client.zadd(Keys("cardhall").partitions[9][queue], {table.id: 0 for table in broken})

    sound = Table(api, seats=seats, clock={"move_time": {"seconds": 1}}, request_id=id_in(9))
    assert until(lambda: sound.operator.events()[1:])[0].cause == CAUSE_TIMEOUT
    assert [game.game_id for game in api.ListGames(player_id="neighbour").games] == [sound.id]
    with api.StreamChanges() as changes:
        told = read_until(changes, lambda news: sound.id in [game.game_id for game in news.games])
    harms = zip(broken, cycle(STATES.values()), strict=False)
    too_new = {table.id for table, (_, reason) in harms if reason == TOO_NEW}
    assert {game.game_id for news in told for game in news.games} == {sound.id, *too_new}

    until(lambda: all(table.id in host.log for table in broken))
    assert [host.log.count(table.id) for table in broken] == [1] * len(broken)
    assert contents(server.client, keys) == before
    assert host.metric("cardhall_unreadable_games_total")


def test_a_damaged_games_timer_backs_off_until_the_game_is_gone(host, server, duel):
    keys, client = Keys("cardhall").game(duel.id), server.client
    count = failure_count(Queue.TIMERS, duel.id)
    client.set(keys["state"], b"01")
    for _ in range(3):
        began = client.time()[0]
        # The last pause may have run out already, so the count is read as the timer is set.
        step = client.pipeline().zadd(keys["timers"], {duel.id: 0}).hget(keys["failures"], count)
        failures = int(step.execute()[1] or 0)
        until(lambda n=failures: int(client.hget(keys["failures"], count) or 0) > n)
        assert client.zscore(keys["timers"], duel.id) / 1e6 >= began + 2**failures

    client.delete(keys["state"])
    client.zadd(keys["timers"], {duel.id: 0})
    until(lambda: not client.exists(keys["events"]))
    assert not client.hexists(keys["failures"], count)
