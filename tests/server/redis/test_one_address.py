"""A sharded Redis behind one address, as managed services offer it, under the manual's ACL rule."""

from contextlib import closing

import pytest

from cardhall.v1 import service_pb2
from cardhall.v1.event_pb2 import CAUSE_BOT, CAUSE_TIMEOUT
from cardhall_server import errors
from cardhall_server.redis.nodes import Nodes
from cardhall_server.redis.script import Script
from cardhall_server.redis.topology import PARTITIONS
from cardhall_server.redis.url import parse_url
from tests.harness.access import Access
from tests.harness.cluster import OneAddress
from tests.harness.playing import id_in
from tests.harness.receiver import Receiver
from tests.harness.tables import OPEN, SWAP, Table, read_to, read_until, secret
from tests.harness.wait import until

RPCS = service_pb2.DESCRIPTOR.services_by_name["GameService"].methods_by_name


@pytest.fixture
def sharded(cleanup):
    return cleanup.enter_context(OneAddress(access=Access(user="games", password="secret")))


def test_timers_bots_and_expiry_work(sharded, start_worker, call):
    worker = start_worker("--keep-finished=1s", redis_url=sharded.url)
    api, clock = call(worker), {"move_time": {"seconds": 1}}
    ending = Table(api, seats=[{"bot": "BOT_RANDOM"}, {"name": "South"}], first_seat=1)
    assert until(lambda: ending.operator.events()[1:])[0].cause == CAUSE_BOT
    ending[2].Resign()
    clocked = [Table(api, clock=clock, request_id=id_in(partition)) for partition in (0, 63)]
    for table in clocked:
        assert until(lambda t=table: t.operator.events()[1:])[0].cause == CAUSE_TIMEOUT
    until(lambda: {game.game_id for game in api.ListGames().games} == {t.id for t in clocked})
    assert not worker.logged("error")


@pytest.mark.slow
def test_every_call_works_and_all_that_it_stores_expires(sharded, start_worker, call, cleanup):
    receiver = cleanup.enter_context(Receiver())
    worker = start_worker("--keep-finished=4s", *receiver.flags, redis_url=sharded.url)
    api, cursor = call(worker), call(worker).ListChanges().cursor

    table = seat_and_play(api)
    assert [game.game_id for game in api.ListGames(player_id="ann").games] == [table.id]
    table[2].Resign()
    rematch = table[1].Rematch(request_id=secret()).game.game_id
    assert table[2].GetRematch().game.game_id == rematch
    api.ErasePlayer(player_id="ann")
    assert not api.ListGames(player_id="ann").games
    until(lambda: receiver.taken(table.id, "game.finished"))

    (match,) = {
        api.FindMatch(gridlock={}, name=name, request_id=secret()).game.game_id for name in "AB"
    }
    assert api.GetCaller().may_create
    assert api.ListGameKinds().kinds
    coded = api.CreateGame(gridlock={}, seats=[{"open": True}] * 2, join_code=True)
    assert api.ResolveCode(code=coded.join_code).game_id == coded.game.game_id
    api.EndGame(game_id=coded.game.game_id)
    claim = {"game_id": match, "seat": 2, "action": "ON_TIMEOUT_RESIGN"}
    assert api.but(seat=1).attempt("ClaimTimeout", **claim).reason == "NOT_ALLOWED"
    api.PauseGame(game_id=match)
    api.ResumeGame(game_id=match)
    api.EndGame(game_id=match)
    api.DeleteGame(game_id=rematch)
    with api.StreamChanges(cursor=cursor) as changes:
        read_until(changes, lambda message: rematch in message.deleted_game_ids)
    until(lambda: receiver.taken(rematch, "game.deleted"))

    redis = sharded.nodes[0].client
    of_no_game = b":format", b":counter", b":collected", b":migrations"
    until(lambda: all(key.endswith(of_no_game) for key in redis.keys("*")))
    assert [rpc for rpc in RPCS if not worker.metric("cardhall_calls_total", method=rpc)] == []
    assert not redis.acl_log()
    assert not worker.logged("error")
    assert not worker.metric("cardhall_redis_errors_total")


def seat_and_play(api):
    table = Table(api, seats=[OPEN] * 2, first_seat=1, allow_hints=True, allow_rematch=True)
    assert table.host.GetInvite().invite_token == table.created.invite_token
    assert table.join().seat == 1
    table.operator.StartGame(bot="BOT_RANDOM")
    table.assign(2, {"name": "Ann", "player_id": "ann"})

    hint = table[1].GetHint()
    with table.watcher.StreamState() as stream:
        next(stream)
        read_to(stream, table[1].move(SWAP, expected_version=hint.version).game.version)
    with closing(api.wire.play(table[2].headers)) as play:
        play.send(attach={"game_id": table.id})
        play.send(submit={"move": SWAP, "request_id": secret()})
        read_until(play, lambda message: message.move_version)
    table[2].SetAutoplay(bot="BOT_RANDOM")
    assert table.watcher.game().version == len(table.watcher.events())
    return table


@pytest.mark.parametrize(
    "refusal",
    ["ERR CROSSSLOT Keys in request don't hash to the same slot", "ERR keys must in same slot"],
)
async def test_a_proxy_may_word_its_refusal_in_its_own_way(redis_server, refusal):
    refuse = Script("refuse", "-- args: why\nreturn redis.error_reply(why)")
    with closing(Nodes(parse_url(redis_server.url), wait_replicas=0)) as nodes:
        with pytest.raises(errors.StoreUnavailable):
            await nodes.run(refuse({}, why=refusal), 0)
        assert len(nodes.groups) == PARTITIONS
