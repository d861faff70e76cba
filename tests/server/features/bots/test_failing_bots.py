"""A bot that fails costs its own turn or hint, and no other table's."""

import json
import time

import psutil
import pytest

from cardhall.v1.event_pb2 import CAUSE_BOT
from cardhall.v1.service_pb2 import GetHintRequest
from tests.harness.callers import refused
from tests.harness.tables import Table, players, secret
from tests.harness.wait import until
from tests.harness.worker import Worker

FORCED = "a bot failed, so its turn gets the forced move"

SABOTAGE = """
import os, sys, time

if "cardhall_server.features.bots.child" in sys.orig_argv:
    time.sleep(float(os.environ.get("START_DELAY", 0)))
    from cardhall.v1.game_pb2 import Move
    from cardhall_engine import bots

    def choose(bot, game, events, chance):
        match game.seats[0].name:
            case "Raises":
                raise KeyError("QD")
            case "Cheats":
                return Move(gridlock={"discard": {"card": "QD"}})
            case "Passes":
                return Move()
            case "Exits":
                os._exit(3)
            case "Hangs":
                time.sleep(600)
            case "Waits":  # The files are in the worker's folder.
                with open("began", "a") as began:
                    began.write(".")
                while not os.path.exists("go"):
                    time.sleep(0.005)
        swaps = (move for move in game.legal_moves if move.gridlock.HasField("swap"))
        return next(swaps, game.legal_moves[0])  # After a forced draw, it can only discard.

    bots.choose = choose
"""
"""The name in seat 1 picks the fault. A sound bot swaps, and the forced move is a draw and then a
discard, so a game's events tell the two apart."""


@pytest.fixture(scope="module")
def sabotage(tmp_path_factory):
    """The environment of a worker whose bots are sabotaged."""
    folder = tmp_path_factory.mktemp("sabotage")
    (folder / "sitecustomize.py").write_text(SABOTAGE)
    return {"PYTHONPATH": folder}


@pytest.fixture(scope="module")
def sabotaged(redis_server, sabotage):
    with Worker(redis_server.url, prefix=f"test-{secret()}", env=sabotage) as worker:
        yield worker


def bot_opens(api, name):
    return Table(api, seats=[{"name": name, "bot": "BOT_GREEDY"}, {"name": "South"}], first_seat=1)


def opening(table):
    until(lambda: table.operator.game().to_act == [2])
    events = table.operator.events()[1:]
    assert {event.cause for event in events} == {CAUSE_BOT}
    return [event.gridlock.move.ListFields()[0][0].name for event in events]


def causes(worker, event):
    lines = map(json.loads, worker.log.splitlines())
    return [line["why"] for line in lines if line["event"] == event]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("Raises", "raised KeyError at "),
        ("Cheats", "refused with ILLEGAL_MOVE"),
        ("Passes", "refused with INVALID_REQUEST"),
        ("Exits", "exited with status 3"),
    ],
)
def test_a_failed_turn_gets_the_forced_move(sabotaged, call, fault, cause):
    worker, earlier = sabotaged, len(causes(sabotaged, FORCED))
    faulty, sound = (bot_opens(call(worker), name) for name in (fault, "Sound"))
    assert opening(faulty) == ["draw", "discard"]
    assert opening(sound) == ["swap"]
    [why] = causes(worker, FORCED)[earlier:]
    assert cause in why
    assert "QD" not in worker.log


@pytest.mark.slow
def test_a_bot_that_keeps_hanging_is_not_asked_again(start_worker, sabotage, call):
    worker = start_worker(env=sabotage)
    seats = [{"name": "Hangs", "bot": "BOT_GREEDY"}, {"bot": "BOT_GREEDY"}]
    faulty = Table(call(worker), seats=seats, max_turns=20)
    assert opening(bot_opens(call(worker), "Sound")) == ["swap"]
    until(lambda: faulty.operator.game().HasField("outcome"), timeout=20)
    assert causes(worker, FORCED) == ["no answer in 3 s", "it keeps hanging or ending its process"]


@pytest.mark.slow
def test_a_process_that_starts_slowly_is_left_to_finish(start_worker, sabotage, call):
    worker = start_worker(env=sabotage | {"START_DELAY": "3.1"})
    assert opening(bot_opens(call(worker), "Sound")) == ["swap"]
    assert causes(worker, "the bots' process did not start; trying again") == []


def test_a_hint_that_fails_or_is_hung_up_on_costs_no_process(sabotaged, call):
    api, began = call(sabotaged), sabotaged.folder / "began"

    def asker(name):
        return Table(api, seats=[{"name": name}, *players(1)], allow_hints=True)[1]

    with refused("INTERNAL"):
        asker("Raises").GetHint()
    assert "QD" not in sabotaged.log
    [process] = psutil.Process(sabotaged.pid).children()

    slow = asker("Waits")
    request, headers = GetHintRequest(game_id=slow.game_id), [*slow.headers.items()]
    hung_up = api.wire.stub.GetHint.future(request, metadata=headers)
    until(began.exists)
    hung_up.cancel()
    (sabotaged.folder / "go").touch()
    assert slow.GetHint().move.gridlock.HasField("swap")
    assert began.read_text() == "."
    assert psutil.Process(sabotaged.pid).children() == [process]


def test_a_process_that_is_killed_or_frozen_is_replaced(sabotaged, call):
    worker, api, earlier = sabotaged, call(sabotaged), len(causes(sabotaged, FORCED))
    assert opening(bot_opens(api, "Sound")) == ["swap"]

    [thinker] = psutil.Process(worker.pid).children()
    thinker.kill()
    until(lambda: thinker.status() == psutil.STATUS_ZOMBIE)
    assert opening(bot_opens(api, "Sound")) == ["swap"]
    [why] = causes(worker, "the bots' process ended; starting it again")
    assert "signal 9" in why

    [thinker] = psutil.Process(worker.pid).children()
    thinker.suspend()
    began, table = time.monotonic(), bot_opens(api, "Sound")
    until(lambda: table.operator.game().version > 1)
    assert time.monotonic() - began < 5
    assert opening(table) == ["draw", "discard"]
    assert causes(worker, FORCED)[earlier:] == ["no answer in 3 s"]
    assert opening(bot_opens(api, "Sound")) == ["swap"]
