"""Each game's page in docs/ says what the code does."""

import re
from pathlib import Path

import pytest
from google.protobuf import json_format

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Move
from cardhall_engine import games
from tests.engine.notation import GridlockGame, ShiftGame, letters
from tests.harness.project import ROOT

every_game = pytest.mark.parametrize("name", games.GAMES)


def section(name, heading):
    page = (ROOT / "docs" / f"{name}.md").read_text("utf-8")
    return page.split(f"# {heading}\n")[1].split("\n#")[0]


def first_column(text):
    return sorted(re.findall(r"^\| `(\w+)` \|(?! Meaning)", text, re.MULTILINE))


@every_game
def test_the_page_lists_exactly_the_rules_that_a_refusal_can_name(name):
    source = "".join(path.read_text("utf-8") for path in Path(*games.__path__, name).glob("*.py"))
    in_code = set(re.findall(r'"([A-Z]+(?:_[A-Z]+)+)"', source))
    assert first_column(section(name, "Illegal moves")) == sorted(in_code)


@every_game
def test_the_page_lists_every_option(name):
    options = getattr(Event.Created(), name).DESCRIPTOR.fields_by_name
    assert first_column(section(name, "Options")) == sorted(options)


@every_game
def test_the_page_shows_every_move_in_clean_form(name):
    lines = re.findall(r"^\{.*", section(name, "Moves"), re.MULTILINE)
    moves = [json_format.Parse(line, Move()) for line in lines]
    assert [games.GAMES[name].rules.parse(move) for move in moves] == moves
    actions = {getattr(move, name).WhichOneof("action") for move in moves}
    assert actions == set(getattr(Move(), name).DESCRIPTOR.fields_by_name)


def test_gridlocks_examples():
    rows = re.findall(r"\| `(.*)` \| (\w+) on (\w+) \| `(.*)` \|", section("gridlock", "Claiming"))
    assert len(rows) == 7
    for before, rank, cell, after in rows:
        game, move = GridlockGame(before, holding=rank, first_seat=2), f"replace {cell} {rank}"
        if "_" in after:
            assert game.refusal(move).rule == after
        else:
            game.play(move).assert_grid(after)


def test_shifts_example_of_a_swipe():
    start, *steps = re.findall(
        r"(?:(left|right)[^|]*)?\| `(.*?)` \| (?:`(.)` )?\| `(.*)` \|", section("shift", "A turn")
    )
    game = ShiftGame(start[1], start[3]).play("swipe 2 H")
    for action, (end, *shown) in zip(["give", "place", "place"], steps, strict=True):
        game.play(f"{action} {end}")
        in_transit = letters([game.view().swipe.in_transit]).strip(".")
        assert [game.hand(1), in_transit, game.hand(2)] == shown
