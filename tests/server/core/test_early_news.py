"""A token goes only to the occupant that it was made for, and no card is shown by a change that
a failover could still undo."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.callers import Grpc, Rest
from tests.harness.playing import Duel, await_subscriber, keys_of, persist, watch
from tests.harness.proxy import Proxy
from tests.harness.tables import DRAW, OPEN, Table, at_once, events_of, players, read_to, secret
from tests.harness.wait import until


@pytest.fixture
def proxy(redis_server):
    with Proxy(redis_server.port) as proxy:
        yield proxy


@pytest.fixture
def robbed(proxy, start_worker):
    """A worker whose replies from Redis can be taken away."""
    return start_worker(redis_url=f"redis://{proxy.address}", prefix="robbed")


def test_a_join_whose_reply_was_lost_gets_nothing_of_the_next_occupant(
    proxy, robbed, start_worker, redis_server, call
):
    api = call(start_worker(redis_url=redis_server.url, prefix="robbed"))
    table = Table(api, seats=[*players(1), OPEN, OPEN], gridlock={})
    slow = call(robbed).but(token=table.created.invite_token)
    proxy.drop_reply_to(b"Slowcoach")
    proxy.hold_new()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(slow.JoinGame, game_id=table.id, name="Slowcoach", request_id=secret())
        until(lambda: proxy.replies_dropped)
        table.operator.but(seat=2).Resign()
        second = table.guest.JoinGame(name="Second")
        table.guest.JoinGame(name="Third")
        proxy.heal()
        joined = first.result()
    assert (joined.seat, second.seat) == (2, 2)
    assert joined.seat_token != second.seat_token
    assert not any(hand.cards for hand in joined.game.gridlock.hands)
    assert table.guest.but(token=joined.seat_token).attempt("GetGame").status == "UNAUTHENTICATED"


def test_a_change_whose_reply_was_lost_is_answered_and_counted_once(proxy, robbed, call):
    api = call(robbed)
    proxy.drop_reply_to(b"Lost")
    duel = Duel(
        api, seats=[{"name": "Lost"}, {"name": "Found"}], clock={"move_time": {"seconds": 60}}
    )
    assert duel.created.game == duel.operator.game()
    proxy.drop_reply_to(b"Lost")
    answer = duel.mover.SubmitMove(**duel.next_move())
    assert answer.game == duel[1].game()
    assert proxy.replies_dropped == 2
    assert robbed.metric("cardhall_games_started_total") == 1
    assert robbed.metric("cardhall_moves_total") == 1


def test_nothing_is_disclosed_until_a_replica_has_it(pair, start_worker, call, cleanup):
    writer, reader = (start_worker("--wait-replicas=1", redis_url=pair.url) for _ in range(2))
    api = call(writer)
    ended, drawn, deleted, safe, over = (Duel(api) for _ in range(5))
    started = Table(api, seats=[*players(1), OPEN])
    safe.step(**safe.next_move(DRAW))
    over[1].Resign()
    unsafe = ended, drawn, started
    streams = {
        table: [
            watch(cleanup, call(worker, transport).but(token=table.tokens[1]), game_id=table.id)
            for worker, transport in ((writer, Rest), (reader, Grpc))
        ]
        for table in (*unsafe, deleted)
    }
    await_subscriber(pair.primary, deleted.id)
    until(lambda: pair.primary.client.hget(keys_of(over.id)[2], "replicas:1") == b"2")

    pair.detach()
    changes = [
        lambda: ended[1].attempt("Resign"),
        lambda: drawn[1].attempt("SubmitMove", move=DRAW),
        lambda: started.guest.attempt("JoinGame", name="South"),
        lambda: deleted.operator.attempt("DeleteGame"),
    ]
    assert {answer.reason for answer in at_once(changes)} == {"STORE_UNAVAILABLE"}
    other = call(reader)
    reads = [
        ("GetGame", {}),
        ("GetGame", {"at_version": 1}),
        ("ListEvents", {}),
        ("StreamState", {}),
        ("SubmitMove", {"move": DRAW, "expected_version": 1}),
    ]
    attempts = [
        lambda t=table, r=read: other.but(token=t.tokens[1]).attempt(r[0], game_id=t.id, **r[1])
        for table in unsafe
        for read in reads
    ]
    attempts += [lambda: other.attempt("ListGames"), lambda: other.attempt("StreamChanges")]
    assert {answer.reason for answer in at_once(attempts)} == {"STORE_UNAVAILABLE"}
    assert other.GetGame(game_id=safe.id).game.version == 2
    assert other.ListEvents(game_id=over.id).events[-1].HasField("outcome")

    pair.promote()
    pair.replica.kill()
    pair.replica.start()
    pair.attach()
    join = {"name": "Other", "request_id": secret()}
    started.tokens[2] = persist(lambda: started.guest.JoinGame(**join)).seat_token
    for table in ended, drawn, deleted:
        table.step()
    for table, opened in streams.items():
        for stream in opened:
            messages = read_to(stream, 2)
            assert not any(message.history_lost for message in messages)
            assert events_of(messages) == table[1].events()[1:]


def test_another_worker_shows_a_safe_draw_without_reading_it(pair, start_worker, call, cleanup):
    writer, reader = (start_worker(redis_url=pair.url) for _ in range(2))

    def reads():
        return reader.metric("cardhall_redis_duration_seconds_count", operation="load")

    def shown_unread():
        duel = Duel(call(writer))
        stream = watch(cleanup, call(reader), game_id=duel.id)
        duel.step()
        read_to(stream, 2)
        before = reads()
        duel.step(**duel.next_move(DRAW))
        assert events_of(read_to(stream, 3)) == duel.operator.events()[2:]
        return reads() == before

    until(shown_unread)  # On a busy machine, the reader may stop waiting for word from the writer.


def test_an_ending_shows_once_the_replica_is_back(pair, start_worker, call, cleanup):
    writer, reader = (start_worker("--wait-replicas=1", redis_url=pair.url) for _ in range(2))
    duel = Duel(call(writer))
    stream = watch(cleanup, call(reader), game_id=duel.id)
    pair.detach()
    assert duel[1].attempt("Resign").reason == "STORE_UNAVAILABLE"
    pair.attach()
    assert read_to(stream, 2)[-1].game.gridlock.deck
    until(lambda: writer.metric("cardhall_games_finished_total") == 1)
