"""ErasePlayer: nothing of the player is left, and nothing else is lost."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field

import pytest

from cardhall.v1.game_pb2 import REASON_CALLED_OFF, STATUS_WAITING
from cardhall_engine.table.audit import audit
from cardhall_server.store.keys import digest
from tests.harness.callers import Caller, Grpc, Refused, Rest, refused
from tests.harness.identity import new_player, sign
from tests.harness.playing import await_subscriber, everything_in, keys_of, watch
from tests.harness.proxy import Proxy
from tests.harness.redis_server import RedisServer
from tests.harness.tables import OPEN, Table, at_once, events_of, read_to, secret, versions
from tests.harness.wait import until
from tests.harness.worker import API_KEY, Worker

FORMER = "Former player"
BOB = {"name": "Bob", "player_id": "bob"}


@dataclass
class Person:
    name: str = field(default_factory=lambda: f"Ann {secret()}")
    id: str = field(default_factory=new_player)

    @property
    def seat(self):
        return {"name": self.name, "player_id": self.id}


@pytest.fixture(scope="module")
def redis():
    with RedisServer() as server:
        yield server


@pytest.fixture(scope="module")
def both(redis):
    """An API key on each of two workers, whose Redis holds little enough to read it all."""
    with (
        Worker(redis.url) as one,
        Worker(redis.url) as other,
        closing(Grpc(one)) as grpc,
        closing(Rest(other)) as rest,
    ):
        yield Caller(grpc, API_KEY), Caller(rest, API_KEY)


@pytest.fixture
def key(both):
    return both[0]


@pytest.fixture
def ann():
    return Person()


@pytest.fixture
def check_gone(redis, both):
    def check_gone(person, *tables):
        """Of Redis and of each worker's replies. Each game has one event for it, and verifies."""
        replies = []
        for key in both:
            assert not key.ListGames(player_id=person.id).games
            for table in tables:
                operator = key.but(game_id=table.id)
                game, events = operator.game(), operator.events()
                past = range(1, game.version, 1 + game.version // 12)
                replies += [game, *events, *(operator.game(at_version=each) for each in past)]
                replies.append(operator.attempt("StreamState", after_version=0))
                assert any(event.HasField("erased") for event in events)
                if game.HasField("outcome"):
                    audit(game, events)
        said = b"".join(reply.SerializeToString() for reply in replies)
        for text in person.name, person.id, digest(person.id):
            assert text.encode() not in said + everything_in(redis.client)

    return check_gone


def kinds(table):
    return [event.WhichOneof("change") for event in table.operator.events()]


def left_by(key, person):
    """A game in play, at whose table the person once waited."""
    table = Table(key, seats=[OPEN, OPEN])
    table.operator.JoinGame(**person.seat)
    table.operator.but(seat=1).Resign()
    for name in "Cat", "Dan":
        table.join(name)
    return table


def test_a_player_is_erased_from_every_seat_that_they_ever_had(both, key, ann, redis, check_gone):
    playing, finished = (Table(key, seats=[ann.seat, BOB]) for _ in range(2))
    finished[2].Resign()
    waiting = Table(key, seats=[ann.seat, OPEN])
    replaced = Table(key, seats=[BOB, {"name": "Cat"}], clock={"bank": {"seconds": 600}})
    for occupant in ann.seat, ann.seat, {"name": "Dan"}:
        replaced.assign(2, occupant)
    twice = Table(key, seats=[ann.seat, ann.seat, BOB, {"name": "Cat"}], shift={})
    as_bot = Table(key, seats=[BOB, ann.seat | {"bot": "BOT_RANDOM"}])
    left = left_by(key, ann)
    tables = [playing, finished, waiting, replaced, twice, as_bot, left]
    untouched = {table: table.operator.game() for table in (finished, replaced, as_bot, left)}
    times = [event.time for event in finished.operator.events()]
    assert ann.name.encode() in everything_in(redis.client)

    counts = [caller.ErasePlayer(player_id=ann.id).game_count for caller in both[::-1]]
    assert counts == [len(tables), 0]

    check_gone(ann, *tables)
    assert [kinds(table).count("erased") for table in tables] == [1] * len(tables)
    assert playing[2].game().outcome.winner == 2
    assert [(s.name, s.player_id) for s in playing.operator.game().seats] == [
        (FORMER, ""),
        ("Bob", "bob"),
    ]
    assert waiting.watcher.game().status == STATUS_WAITING
    assert kinds(waiting) == ["created", "left", "erased"]
    assert [seat.resigned for seat in twice.watcher.game().seats] == [True, True, False, False]
    for table, before in untouched.items():
        after = table.operator.game()
        assert after.version == before.version + 1
        for part in "outcome", "expire_time", "deadline", "to_act":
            assert getattr(after, part) == getattr(before, part)
    assert [event.time for event in finished.operator.events()][:-1] == times
    for table in replaced, left:
        table.swap()
        table[1].Resign()
        audit(table.watcher.game(), table.watcher.events())


def test_an_opponent_keeps_a_name_that_the_two_shared(key):
    twin = Person(name="Kim")
    table = Table(key, seats=[twin.seat, {"name": "Kim", "player_id": "bob"}])
    key.ErasePlayer(player_id=twin.id)
    assert [seat.name for seat in table.watcher.game().seats] == [FORMER, "Kim"]
    assert [seat.name for seat in table.watcher.events()[0].created.seats] == [FORMER, "Kim"]


def test_no_worker_serves_the_name_from_memory(both, key, ann, redis, cleanup, check_gone):
    table = Table(key, seats=[ann.seat, BOB])
    table.swap(42)
    table.assign(1, {"name": "Cat"})
    watchers = [table.operator.but(wire=each.wire) for each in both]
    streams = [watch(cleanup, watcher) for watcher in watchers]
    await_subscriber(redis, table.id)
    cursor = table.watcher.attempt("StreamState").cursor
    for occupant in ann.seat, {"name": "Cat"}:  # Among the recent events that a worker keeps.
        table.assign(1, occupant)
    for watcher, stream in zip(watchers, streams, strict=True):
        assert watcher.game(at_version=41).seats[0].name == ann.name  # From a checkpoint.
        read_to(stream, 46)

    key.ErasePlayer(player_id=ann.id)

    for watcher, stream in zip(watchers, streams, strict=True):
        assert events_of(read_to(stream, 47))[-1].HasField("erased")
        assert watcher.game(at_version=41).seats[0].name == FORMER
        resumed = watcher.attempt("StreamState", cursor=cursor)
        assert (versions(resumed.events), resumed.history_lost) == ([45, 46, 47], False)
        assert resumed.events[0].assigned.occupant.name == FORMER
    check_gone(ann, table)


def test_a_full_redis_stops_no_step_even_for_a_seat_that_was_assigned_very_often(
    key, ann, redis, cleanup
):
    playing, waiting = Table(key, seats=[ann.seat, BOB]), Table(key, seats=[ann.seat, OPEN])
    for _ in range(270):
        playing.assign(1, ann.seat)
    left = left_by(key, ann)
    cleanup.callback(until, lambda: Table(key), ignoring=Refused)  # The next test needs room.
    cleanup.callback(redis.client.config_set, "maxmemory", 0)
    redis.client.config_set("maxmemory", 1)
    assert left[1].attempt("Resign").reason == "STORE_FULL"
    assert key.ErasePlayer(player_id=ann.id).game_count == 3
    assert [kinds(table)[-1] for table in (playing, waiting, left)] == ["erased"] * 3
    assert ann.name.encode() not in everything_in(redis.client)


def test_two_players_erased_at_once_do_not_bring_each_other_back(both, key, check_gone):
    people = [Person(), Person()]
    tables = [Table(key, seats=[person.seat for person in people]) for _ in range(10)]
    at_once(
        [lambda c=c, p=p: c.ErasePlayer(player_id=p.id) for c, p in zip(both, people, strict=True)]
    )
    for person in people:
        check_gone(person, *tables)


def test_a_call_that_races_a_move_or_is_cut_short(
    key, ann, redis, start_worker, call, cleanup, check_gone
):
    proxy = cleanup.enter_context(Proxy(redis.port))
    worker = start_worker(redis_url=f"redis://{proxy.address}")
    distant = call(worker)

    raced = left_by(key, ann)
    proxy.delay(0.1)  # Time for a move between its read and its commit, on a busy machine too.
    with ThreadPoolExecutor() as pool:
        erasing = pool.submit(distant.ErasePlayer, player_id=ann.id)
        while not (worker.metric("cardhall_lost_races_total") or erasing.done()):
            raced.swap()
        erasing.result()
    assert worker.metric("cardhall_lost_races_total")
    check_gone(ann, raced)

    proxy.heal()
    tables = [Table(key, seats=[ann.seat, BOB]) for _ in range(12)]
    proxy.drop_replies_from(FORMER.encode())
    with ThreadPoolExecutor() as pool, suppress(ConnectionError):
        erasing = pool.submit(distant.ErasePlayer, player_id=ann.id)
        until(lambda: proxy.replies_dropped)
        worker.kill()
        erasing.result()
    assert 0 < sum("erased" in kinds(table) for table in tables) < len(tables)
    key.ErasePlayer(player_id=ann.id)
    check_gone(ann, *tables)
    assert {tuple(kinds(table)) for table in tables} == {("created", "resigned", "erased")}


def test_a_damaged_game_is_named_and_holds_up_no_other(key, ann, redis, check_gone):
    damaged, sound = (Table(key, seats=[ann.seat, BOB]) for _ in range(2))
    state = keys_of(damaged.id)[0]
    backup = redis.client.get(state)
    redis.client.setrange(state, 0, "damage")
    with refused("GAME_DAMAGED", game_id=damaged.id):
        key.ErasePlayer(player_id=ann.id)
    assert "erased" in kinds(sound)
    redis.client.set(state, backup)
    key.ErasePlayer(player_id=ann.id)
    check_gone(ann, damaged, sound)


def test_a_deleted_game_leaves_nothing_of_those_who_left_it(key, ann, redis, check_gone):
    left_by(key, ann).operator.DeleteGame()
    check_gone(ann)
    for table in left_by(key, ann), Table(key, seats=[ann.seat, BOB]):
        redis.client.delete(*keys_of(table.id))
    key.ErasePlayer(player_id=ann.id)
    check_gone(ann)


def test_a_rematch_that_was_offered_is_called_off(key, ann, check_gone):
    table = Table(key, seats=[ann.seat, BOB], allow_rematch=True)
    table[1].Resign()
    offer = table[2].Rematch().game
    offered = key.but(game_id=offer.game_id)
    key.ErasePlayer(player_id=ann.id)
    assert offered.game().outcome.reason == REASON_CALLED_OFF
    audit(offered.game(), offered.events())
    check_gone(ann, table)


@pytest.mark.slow
def test_no_repeat_succeeds_while_a_failover_could_undo_it(pair, start_worker, call, ann):
    key = call(start_worker("--wait-replicas=1", redis_url=pair.url))
    left_by(key, ann)
    pair.detach()
    for _ in range(2):
        assert key.attempt("ErasePlayer", player_id=ann.id).reason == "STORE_UNAVAILABLE"
    pair.attach()
    key.ErasePlayer(player_id=ann.id)
    assert ann.name.encode() not in everything_in(pair.replica.client)


def test_it_takes_a_key_and_an_id(rpc):
    with refused("CREDENTIAL_REQUIRED"):
        rpc.ErasePlayer(player_id="ann")
    with refused("NOT_ALLOWED"):
        rpc.but(token=sign("ann")).ErasePlayer(player_id="ann")
    for player_id in "", "a" * 256:
        with refused("INVALID_REQUEST", field="player_id"):
            rpc.but(token=API_KEY).ErasePlayer(player_id=player_id)
    rpc.but(token=API_KEY).ErasePlayer(player_id=new_player())
