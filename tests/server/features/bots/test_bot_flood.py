"""The bots' time is shared among tables, so a bystander keeps its hints and its bots."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.harness.tables import Table
from tests.harness.wait import until

pytestmark = pytest.mark.slow

BOT = {"bot": "BOT_STRONG"}
CROWD = 59

STEADY_BOTS = """
import sys, time

if "cardhall_server.features.bots.child" in sys.orig_argv:
    from cardhall_engine import bots

    def choose(bot, game, events, chance):
        with open({thoughts!r}, "a") as thoughts:
            thoughts.write("." if game.seats[0].name != "Bystander" else "B")
        time.sleep(0.05)
        return next(move for move in game.legal_moves if move.gridlock.HasField("swap"))

    bots.choose, bots.preparations = choose, list
"""
"""Bots that take the same time on any machine, never end a game, and note whom they think for."""


@pytest.fixture
def thoughts(tmp_path):
    (path := tmp_path / "thoughts").touch()
    (tmp_path / "sitecustomize.py").write_text(STEADY_BOTS.format(thoughts=str(path)))
    return path


@pytest.fixture
def api(start_worker, call, thoughts):
    return call(start_worker(env={"PYTHONPATH": thoughts.parent}))


def table_of(api, name):
    seats = [{"name": name}, BOT]
    return Table(api, seats=seats, gridlock={}, first_seat=1, allow_hints=True)


def check_bystander(api, thoughts):
    until(lambda: len(thoughts.read_text()) > 10)
    table = table_of(api, "Bystander")
    for _ in range(3):
        table[1].move(table[1].GetHint().move)
        until(lambda: table[1].game().to_act == [1])
    between = thoughts.read_text().split("B")[1:-1]
    assert len(between) == 5
    assert any(between), "the others go on too"
    # In order of arrival, every one of the bystander's turns would wait for the whole crowd.
    assert min(map(len, between[::2])) < 10, "from a hint to the bot's reply"


@pytest.mark.parametrize(
    "game",
    [
        {"seats": [BOT] * 3, "max_turns": 10_000},
        {"seats": [BOT, BOT, BOT, {"name": "Never came"}]},
        {"seats": [{"name": "Left"}, BOT], "clock": {"move_time": {"seconds": 1}}},
    ],
    ids=["endless games of bots", "people who never came", "people who have left"],
)
def test_beside_unattended_games(api, thoughts, game):
    for _ in range(CROWD):
        Table(api, gridlock={}, first_seat=1, **game)
    check_bystander(api, thoughts)


def test_beside_a_loop_on_hints(api, thoughts):
    stop = Event()

    def ask_in_new_games():
        while not stop.is_set():
            asker = table_of(api, "Asker")[1]
            asker.move(asker.GetHint().move)

    with ThreadPoolExecutor(3) as pool:
        loops = [pool.submit(ask_in_new_games) for _ in range(3)]
        try:
            check_bystander(api, thoughts)
        finally:
            stop.set()
    for loop in loops:
        loop.result()
