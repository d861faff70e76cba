"""Games from other packages, on real workers: one that has the packages, and one that has none."""

import json
from contextlib import ExitStack
from random import Random

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from jsonschema import ValidationError

from cardhall.v1 import GAME_KIND_CUSTOM, STATUS_FINISHED, GridlockOptions
from cardhall.v1.event_pb2 import CAUSE_TIMEOUT
from cardhall_engine import Record
from cardhall_engine.games import GAMES
from cardhall_engine.games.custom import packed
from cardhall_server.store.keys import Keys, Queue, failure_count
from tests.harness.callers import Grpc, Rest, refused
from tests.harness.packages import installed, new_game
from tests.harness.playing import contents, keys_of
from tests.harness.receiver import Receiver
from tests.harness.tables import SWAP, Table, players, secret
from tests.harness.wait import until
from tests.harness.websocket import SOCKETS
from tests.harness.worker import Worker
from tests.server.contract import Contract

BRITTLE = """
from pathlib import Path
from cardhall_brittle.rules import BrittleRules
from cardhall_engine import unpack

BUG = Path(__file__).with_name("bug")

class Brittle(BrittleRules):
    def play(self, state, seat, move):
        if BUG.read_text() == "play":
            raise ValueError(f"the deck is {state.deck}")
        while BUG.read_text() == "loop":
            sum(range(100_000))
        return "nonsense" if BUG.read_text() == "nonsense" else super().play(state, seat, move)

    def reveal(self, state, viewer, view):
        assert not (BUG.read_text() == "reveal" and state.trick and viewer == 2)
        super().reveal(state, viewer, view)

    def greedy(self, game, events, chance):
        assert BUG.read_text() != "bot"
        card = "joker" if BUG.read_text() == "illegal hint" else max(unpack(game).hand)
        return self.move_type(card=card)
"""
POINTS = """
highcard = cardhall_highcard.rules:HighcardRules
brittle = brittle:Brittle
absent = no_such_module:Absent
"""


@pytest.fixture(scope="module")
def highcard():
    return new_game("highcard")


@pytest.fixture(scope="module")
def brittle():
    return new_game("brittle")


@pytest.fixture(scope="module")
def hall(redis_server, tmp_path_factory, highcard, brittle):
    folder = tmp_path_factory.mktemp("site")
    (folder / "brittle.py").write_text(BRITTLE)
    (folder / "bug").write_text("")
    with ExitStack() as stack:
        receiver, env = stack.enter_context(Receiver()), installed(folder, games=POINTS)
        worker = Worker(redis_server.url, *receiver.flags, prefix=f"test-{secret()}", env=env)
        worker.receiver, worker.bug = receiver, folder / "bug"
        yield stack.enter_context(worker)


def table(api, game, **request):
    request = {"seats": players(2), "first_seat": 1} | request
    return Table(api, gridlock=None, custom=packed(game.Options()), **request)


def first_move(seat):
    return seat.game(include_legal_moves=True).legal_moves[0]


def dumped(redis_server, worker, table):
    return contents(redis_server.client, keys_of(table.id, worker.prefix))


@pytest.mark.parametrize("wire", [Grpc, Rest, *SOCKETS])
def test_a_whole_game_is_played_verified_counted_and_delivered(hall, connect, highcard, wire):
    played = table(connect(hall, wire), highcard)
    moves = hall.metric("cardhall_moves_total", game="highcard")
    views = [
        highcard.View.FromString(each.game().custom.value) for each in (played[1], played.host)
    ]
    assert [len(view.hand) for view in views] == [5, 0]
    *_, last = played.play(Random(0))
    game = played.operator.game()
    assert (last.game.kind, last.game.game_name) == (GAME_KIND_CUSTOM, "highcard")
    assert sum(each.score for each in game.outcome.results) == 5
    with GAMES.offering("highcard", highcard.HighcardRules):
        assert len(Record(game, played.operator.events()).states()) == 11
    assert hall.metric("cardhall_moves_total", game="highcard") == moves + 10
    until(lambda: any(b["data"]["version"] == 11 for b in hall.receiver.taken(played.id)))
    assert hall.receiver.taken(played.id)[-1]["data"]["custom"]["@type"].endswith(
        "highcard.v1.View"
    )


def test_anyone_can_learn_the_games_and_their_messages(hall, connect, transport):
    kinds = connect(hall, transport).ListGameKinds().kinds
    assert [kind.name for kind in kinds] == ["shift", "gridlock", "brittle", "highcard"]
    kind, pool = kinds[-1], DescriptorPool()
    assert (kind.min_seats, kind.max_seats, kind.variants) == (2, 4, ["aces_low"])
    assert [list(each.bots) for each in kinds[1:]] == [[1, 2, 3], [1, 2], [1]]
    assert kind.rules.startswith("Each seat holds five cards")
    for file in FileDescriptorSet.FromString(kind.descriptors).file:
        pool.Add(file)
    assert "hand" in pool.FindMessageTypeByName(kind.view_type).fields_by_name
    created = connect(hall, transport).CreateGame(seats=players(2), custom=kind.default_options)
    assert created.game.game_name == "highcard"


def test_reflection_and_the_openapi_document_have_the_messages(hall, connect, highcard):
    pool = DescriptorPool(ProtoReflectionDescriptorDatabase(connect(hall).wire.channel))
    assert "card" in pool.FindMessageTypeByName("highcard.v1.Move").fields_by_name
    rest = connect(hall, Rest)
    contract, seat = Contract(rest.wire), table(rest, highcard)[1]
    target = f"/v1/games/{seat.game_id}?includeLegalMoves=true"
    with rest.wire.open("GET", target, headers=seat.headers) as response:
        reply = contract.check("GetGame", response)
    move = reply["game"]["legalMoves"][0]
    move["custom"]["card"] = 7
    with pytest.raises(ValidationError):
        contract.validate(move, {"$ref": "#/components/schemas/Move"})


def test_games_are_listed_by_name(hall, call, highcard, brittle):
    api, player = call(hall), secret()
    seats = [{"name": "North", "player_id": player}, *players(1)]
    wanted = table(api, highcard, seats=seats, visibility="VISIBILITY_LISTED")
    others = [table(api, brittle, seats=seats).id for _ in range(6)]
    gridlock = Table(api)

    def listed(**filters):
        return [game.game_id for game in api.ListGames(**filters).games]

    assert listed(game_name="highcard", page_size=1) == [wanted.id]
    assert listed(game_name="highcard", listed=True) == [wanted.id]
    assert listed(game_name="highcard", player_id=player) == [wanted.id]
    assert listed(game_name="gridlock", page_size=1) == [gridlock.id]
    assert listed(kind=GAME_KIND_CUSTOM, page_size=1) == others[-1:]
    with refused("GAME_NOT_INSTALLED", game_name="hearts"):
        listed(game_name="hearts")


def test_a_match_a_hint_a_bot_and_a_rematch(hall, call, brittle):
    api = call(hall)
    seeking = {"custom": packed(brittle.Options(aces_low=True)), "allow_rematch": True}
    found = [api.FindMatch(name=name, **seeking) for name in ("North", "South")]
    seats = [api.but(token=each.seat_token, game_id=each.game.game_id) for each in found]
    assert brittle.View.FromString(found[0].game.custom.value).options.aces_low
    assert seats[0].game_id == seats[1].game_id
    seats[0].Resign()
    *_, again = (seat.Rematch().game for seat in seats)
    assert again.to_act
    assert brittle.View.FromString(again.custom.value).options.aces_low

    played = table(api, brittle, seats=[*players(1), {"bot": "BOT_GREEDY"}], allow_hints=True)
    best = max(brittle.View.FromString(played[1].game().custom.value).hand)
    assert played[1].GetHint().move.custom == packed(brittle.Move(card=best))
    played[1].SetAutoplay(bot="BOT_RANDOM")
    until(lambda: played.operator.game().status == STATUS_FINISHED)
    assert hall.metric("cardhall_bot_thinking_seconds_count", game="brittle", bot="greedy") == 5


def test_an_any_of_the_wrong_type_is_an_invalid_request(hall, call, transport, highcard, brittle):
    api = call(hall, transport)
    for options in highcard.Move(), GridlockOptions(), FileDescriptorSet():
        with refused("INVALID_REQUEST", field="custom"):
            api.CreateGame(seats=players(2), custom=packed(options))
    seat = table(api, highcard)[1]
    for move in highcard.Options(), brittle.Move(card="AS"), FileDescriptorSet():
        with refused("INVALID_REQUEST", field="move.custom"):
            seat.move({"custom": packed(move)})
    with refused("INVALID_REQUEST", field="move.gridlock"):
        seat.move(SWAP)
    with refused("INVALID_REQUEST", field="move.custom"):
        Table(api)[1].move(first_move(seat))
    with refused("ILLEGAL_MOVE", rule="NOT_A_LEGAL_MOVE"):
        seat.move({"custom": packed(highcard.Move(card="joker"))})
    if transport is Grpc:
        with refused("INVALID_REQUEST", field="move.custom"):
            seat.move({"custom": {"type_url": first_move(seat).custom.type_url, "value": b"\xff"}})


@pytest.mark.parametrize("bug", ["play", "nonsense", "reveal"])
def test_a_bug_names_its_game_and_stores_nothing(hall, call, cleanup, redis_server, brittle, bug):
    played, other = table(call(hall), brittle), Table(call(hall))
    move, before = first_move(played[1]), dumped(redis_server, hall, played)
    cleanup.callback(hall.bug.write_text, "")
    hall.bug.write_text(bug)
    with refused("GAME_FAULT", game_name="brittle") as caught:
        played[1].move(move, request_id="once")
    assert "deck" not in caught.value.message
    assert dumped(redis_server, hall, played) == before
    assert other.swap().game.version == 2
    hall.bug.write_text("")
    assert played[1].move(move, request_id="once").game.version == 2
    assert "rules failed" in hall.log


@pytest.mark.slow
def test_an_endless_loop_is_interrupted(hall, start_worker, call, cleanup, brittle):
    worker = start_worker(env={"PYTHONPATH": hall.env["PYTHONPATH"]})
    played = table(call(worker), brittle)
    cleanup.callback(hall.bug.write_text, "")
    first, second, *_ = played[1].game(include_legal_moves=True).legal_moves
    for bug in "loop", "":  # The retry is refused without running the rules.
        hall.bug.write_text(bug)
        with refused("GAME_FAULT", game_name="brittle") as caught:
            played[1].move(first)
        assert "play did not return" in caught.value.message
    assert played[1].move(second).game.version == 2


def test_a_bot_that_gives_no_legal_hint_names_its_game(hall, call, cleanup, brittle):
    played = table(call(hall), brittle, allow_hints=True)
    cleanup.callback(hall.bug.write_text, "")
    for bug in "bot", "illegal hint":
        hall.bug.write_text(bug)
        with refused("GAME_FAULT", game_name="brittle"):
            played[1].GetHint()
    played.operator.PauseGame()
    with refused("GAME_PAUSED"):
        played[1].GetHint()


@pytest.mark.slow
def test_games_whose_messages_were_renamed_hold_up_no_other_game(
    hall, start_worker, call, tmp_path, highcard
):
    earlier, player = start_worker(env={"PYTHONPATH": hall.env["PYTHONPATH"]}), secret()
    seats = [{"name": "North", "player_id": player}, *players(1)]
    played = table(call(earlier), highcard, seats=seats)
    renamed = installed(tmp_path, games="highcard = cardhall_brittle.rules:BrittleRules")
    api = call(start_worker(env=renamed))
    gridlock = Table(api, seats=seats)

    with refused("GAME_FAULT", game_name="highcard") as caught:
        api.GetGame(game_id=played.id)
    assert "highcard.v1.Options" in caught.value.message
    assert [game.game_id for game in api.ListGames().games] == [gridlock.id]

    def versions():
        return {game.game_id: game.version for game in api.ListChanges().games}

    until(lambda: versions() == {played.id: 0, gridlock.id: 1})
    with refused("GAME_FAULT", game_name="highcard", game_id=played.id):
        api.ErasePlayer(player_id=player)
    assert not gridlock.operator.game().seats[0].player_id


def test_a_game_that_cannot_be_imported_is_named_and_left_out(hall, call):
    (line,) = (line for line in hall.logged("error") if line.get("game") == "absent")
    assert "no_such_module" in line["why"]
    with refused("GAME_NOT_INSTALLED", game_name="absent") as caught:
        call(hall).ListGames(game_name="absent")
    assert "could not be loaded" in caught.value.message


def test_two_packages_with_one_name_stop_the_start(start_worker, tmp_path):
    env = installed(tmp_path, first="snap = one:Snap", second="snap = other:Snap")
    worker = start_worker(env=env, wait=False)
    until(lambda: "both offer a game named snap" in worker.log)
    (line,) = map(json.loads, worker.log.splitlines())
    assert {"first", "second"} <= set(line["why"].split())
    assert not worker.ready


def test_a_worker_without_the_package_refuses_by_name_and_leaves_the_timer(
    hall, start_worker, call, redis_server, highcard
):
    packages = {"PYTHONPATH": hall.env["PYTHONPATH"]}
    owner = start_worker(env=packages)
    bare = start_worker()
    played = table(call(owner), highcard, clock={"move_time": {"seconds": 2}})
    move = first_move(played[1])
    assert owner.terminate() == 0
    before = dumped(redis_server, bare, played)
    assert redis_server.client.get(keys_of(played.id, bare.prefix)[0]).startswith(b"03")
    until(lambda: any(line.get("game_id") == played.id for line in bare.logged("error")))

    for transport in Grpc, Rest:
        api = call(bare, transport)
        seat = played[1].but(wire=api.wire)
        for attempt in seat.game, lambda seat=seat: seat.move(move, request_id=secret()):
            with refused("GAME_NOT_INSTALLED", game_name="highcard"):
                attempt()
        with refused("INVALID_REQUEST", field="custom") as caught:
            table(api, highcard)
        assert "highcard.v1.Options" in caught.value.message
    gridlock = Table(api)
    assert [game.game_id for game in api.ListGames().games] == [gridlock.id]
    assert dumped(redis_server, bare, played) == before
    failures = Keys(bare.prefix).game(played.id)["failures"]
    assert not redis_server.client.hexists(failures, failure_count(Queue.TIMERS, played.id))

    operator = call(start_worker(env=packages)).but(game_id=played.id)
    until(lambda: operator.game().version > 1)
    assert operator.events()[1].cause == CAUSE_TIMEOUT
