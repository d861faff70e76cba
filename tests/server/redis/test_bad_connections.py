"""The connection between a worker and Redis is slow, breaks or falls silent."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import grpc
import pytest

from cardhall.v1.service_pb2 import GetGameRequest, SubmitMoveRequest
from cardhall_server.store import scripts
from tests.harness.callers import refused
from tests.harness.playing import Duel, await_subscriber, watch
from tests.harness.proxy import Proxy
from tests.harness.redis_server import RedisServer
from tests.harness.tables import OPEN, SWAP, Table, players, secret
from tests.harness.wait import until
from tests.harness.worker import Worker

SUBSCRIBER = b"SSUBSCRIBE"


@pytest.fixture(scope="module")
def server():
    with RedisServer() as server:
        for script in scripts.COMMIT, scripts.DELETE:
            server.client.script_load(script.source)
        yield server


@pytest.fixture(scope="module")
def proxy(server):
    with Proxy(server.port) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def remote(proxy):
    """Its heartbeat is too rare to be what brings a stream up to date."""
    with Worker(f"redis://{proxy.address}", "--heartbeat=1h") as worker:
        yield worker


@pytest.fixture(scope="module")
def nearby(server):
    with Worker(server.url) as worker:
        yield worker


@pytest.fixture
def api(call, remote, proxy):
    remote.wait_ready()
    yield call(remote)
    proxy.heal()


@pytest.fixture
def robbed(proxy):
    """Makes a call whose write Redis carries out, and whose reply never reaches the worker."""

    def robbed(call, script=scripts.COMMIT, **fields):
        before = proxy.replies_dropped
        proxy.drop_reply_to(script.sha.encode())
        answer = call(**fields)
        assert proxy.replies_dropped > before
        return answer

    return robbed


@pytest.fixture(params=["with an id", "without"])
def request_id(request):
    return secret() if request.param == "with an id" else ""


def test_a_move_whose_reply_is_lost_counts_once(api, robbed, request_id, cleanup):
    duel = Duel(api)
    stream = watch(cleanup, duel.watcher)
    duel.acknowledged.append(robbed(duel[1].SubmitMove, move=SWAP, request_id=request_id).event)
    duel.step()
    duel.check_log()
    duel.check_stream(stream, after=1)


def test_a_create_whose_reply_is_lost_makes_one_game(api, robbed, request_id):
    player = secret()
    seats = [{"name": "North", "player_id": player}, {"name": "South"}]
    table = robbed(lambda: Table(api, seats=seats, request_id=request_id))
    assert [game.game_id for game in api.ListGames(player_id=player).games] == [table.id]
    assert table.swap().game.version == 2


@pytest.mark.parametrize("open_seats", [1, 2])
def test_a_join_whose_reply_is_lost_takes_one_seat(api, robbed, request_id, open_seats):
    table = Table(api, gridlock={}, seats=[*players(1), *[OPEN] * open_seats])
    assert robbed(table.join, request_id=request_id).seat == 2
    game = table[2].game()
    assert (game.version, game.viewer_seat) == (2, 2)


@pytest.mark.parametrize(("rival", "change"), [(OPEN, "left"), ({"name": "South"}, "resigned")])
def test_a_leave_or_resignation_whose_reply_is_lost_is_not_refused(
    api, robbed, request_id, rival, change
):
    table = Table(api, seats=[*players(1), rival])
    event = robbed(table[1].Resign, request_id=request_id).event
    assert event.WhichOneof("change") == change
    assert table.operator.events()[1:] == [event]


def test_a_delete_whose_reply_is_lost_is_not_refused(api, robbed, server):
    table = Table(api)
    robbed(table.operator.DeleteGame, scripts.DELETE)
    with refused("GAME_NOT_FOUND"):
        table.operator.game()
    assert not server.client.keys(f"*{table.id}*")


def test_nobody_gets_the_reply_to_a_call_that_was_cancelled(api, proxy, remote):
    duels = [Duel(api) for _ in range(8)]
    proxy.delay(0.02)

    def pester(duel):
        chance, stub = Random(duels.index(duel)), api.wire.stub
        for _ in range(10):
            fields = duel.next_move()
            for method, request in (
                (stub.GetGame, GetGameRequest(game_id=duel.id)),
                (stub.SubmitMove, SubmitMoveRequest(game_id=duel.id, **fields)),
            ):
                headers = [*duel.mover.headers.items()]
                answer = method.future(request, chance.uniform(0.002, 0.04), headers)
                if answer.code() != grpc.StatusCode.DEADLINE_EXCEEDED:
                    assert answer.result().game.game_id == duel.id
            duel.step(**fields)
            game = duel.mover.game()
            assert (game.game_id, game.version) == (duel.id, duel.version)
        duel.check_log()

    with ThreadPoolExecutor(len(duels)) as pool:
        list(pool.map(pester, duels))
    assert remote.metric("cardhall_calls_total", code="CANCELLED")


@pytest.mark.parametrize("fault", ["cut", "stall"])
def test_streams_catch_up_when_the_subscriber_fails(
    api, call, nearby, proxy, server, cleanup, fault
):
    duel = Duel(call(nearby))
    stream = watch(cleanup, api.but(game_id=duel.id))
    await_subscriber(server, duel.id)
    until(lambda: getattr(proxy, fault)(SUBSCRIBER))
    duel.step()
    duel.check_stream(stream, after=1)


def test_a_stream_hears_of_a_delete_that_the_subscriber_missed(
    api, call, nearby, proxy, server, cleanup
):
    duel = Duel(call(nearby))
    stream = watch(cleanup, api.but(game_id=duel.id))
    await_subscriber(server, duel.id)
    until(lambda: proxy.drop_replies(SUBSCRIBER))
    duel.operator.DeleteGame()
    [last] = stream
    assert last.events[-1].HasField("cancelled")


def test_a_write_that_arrives_after_the_worker_gave_up_on_it_does_not_count_again(api, proxy):
    duel = Duel(api)
    assert proxy.stall()
    duel.step(2)
    proxy.heal()
    duel.step()
    duel.check_log()
