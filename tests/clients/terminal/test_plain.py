"""A game with no renderer of its own can still be watched and played."""

import pytest
from rich.console import Console

from cardhall_cli.table import scene
from cardhall_cli.table.renderer import NotUnderstood
from cardhall_engine.games import GAMES
from tests.harness.records import Record

pytestmark = pytest.mark.parametrize("name", GAMES)


@pytest.fixture
def record(name, monkeypatch):
    monkeypatch.setattr(scene, "RENDERERS", {})
    return Record(name, names=["North"] * GAMES[name].rules.seat_counts[0]).step()


def test_the_table_and_its_moves_are_shown(name, record):
    game, console = record.game(record.table.to_act[0]), Console(record=True, width=200)
    console.print(scene.draw(game), scene.narrate(game, record.events()[-1]))
    shown = console.export_text()
    for words in name.title(), "turns_left: ", "Your move. Try `", "North moved: ":
        assert words in shown


def test_every_legal_move_can_be_typed(record):
    game = record.game(record.table.to_act[0])
    renderer = scene.renderer(game)
    for move in game.legal_moves[:30]:
        assert renderer.read(f" {renderer.spell(move).upper()}", game) == move
    with pytest.raises(NotUnderstood, match="Type `moves`"):
        renderer.read("nonsense", game)
