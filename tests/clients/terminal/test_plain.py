"""A game with no renderer of its own is drawn and played from the server's description of it."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from unittest.mock import AsyncMock, Mock

import pytest
from google.protobuf.descriptor_pb2 import DescriptorProto
from google.protobuf.empty_pb2 import Empty
from google.protobuf.wrappers_pb2 import Int32Value
from rich.console import Console

from cardhall import Bot, Game, Move
from cardhall_cli.table import scene, typed
from cardhall_cli.table.plain import drawing, plain_renderer
from cardhall_cli.table.plain.moves import Moves
from cardhall_cli.table.renderer import NotUnderstood
from cardhall_engine import start, unpack
from cardhall_engine.games import GAMES
from cardhall_engine.games.custom import packed
from cardhall_server.features.listing.kinds import Kinds


@pytest.fixture
async def state(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "server/examples/hearts")
    hearts = import_module("cardhall_hearts")
    with GAMES.offering("hearts", hearts.Hearts):
        kind = (await Kinds().list_game_kinds(None, None)).kinds[-1]
        monkeypatch.setitem(scene.RENDERERS, "hearts", plain_renderer(kind))
        yield start(hearts.HeartsOptions(queen_breaks_hearts=True), ["N", "E", "S", "W"], "a")


def shown(*pictures):
    console = Console(record=True, width=200)
    console.print(*pictures)
    return " ".join(console.export_text().split())


def test_the_table_shows_cards_seats_and_options(state):
    assert "any 3 of 6♣ 7♣ 8♣ Q♣ 2♦" in shown(scene.draw(state.view(1)))
    while len(unpack(state.view()).last_trick) < 4:
        state = state.play(state.legal_moves()[0])
    game, events = state.view(1), state.events(1)
    table = shown(scene.draw(game))
    for words in "Hearts · turn 6 · queen breaks hearts", "[2] E points 0", "Last trick", "2♣":
        assert words in table
    assert shown(scene.narrate(game, events[2])) == "[2] E moved: pass cards ░░ ░░ ░░."
    assert ", trick to " in shown(scene.narrate(game, events[-1]))


def test_a_move_is_typed_in_full_or_by_its_cards_in_any_order(state):
    game = state.view(1)
    renderer = scene.renderer(game)
    assert (len(typed.choices(game)), len(renderer.summarise(game))) == (286, 1)
    for move in game.legal_moves[::20]:
        assert renderer.read(renderer.spell(move), game) == move
    for line in "8c 6c 7c", "pass 6♣, 7♣, 8♣":
        assert renderer.read(line, game) == game.legal_moves[0]
    for line in "6c 7c", "6c 6c 7c", "6c 7c as", "pass", "nonsense":
        with pytest.raises(NotUnderstood, match="any 3 of 6C 7C"):
            renderer.read(line, game)


def test_a_zero_a_map_and_a_move_named_like_a_command_can_be_read_and_typed():
    def spelled(move):
        game, moves = (
            Game(legal_moves=[Move(custom=packed(move))]),
            Moves(Mock(unpack=lambda _: move)),
        )
        line = moves.spell(game.legal_moves[0])
        assert moves.read(line, game) == game.legal_moves[0]
        return line

    assert spelled(Int32Value()) == "value 0"
    assert spelled(Empty()) == "move"
    assert spelled(DescriptorProto.ReservedRange(start=3)) == "move start 3"
    assert drawing.narrate(Game(), Game(labels={"b": "2", "a": "1"})).plain.endswith("a: 1, b: 2")


async def test_only_the_bots_that_a_game_has_are_offered(state):
    game, seat = state.view(1), typed.Seat(AsyncMock(), None, None)
    game.allow_hints = True
    assert scene.renderer(game).bots == [Bot.BOT_RANDOM, Bot.BOT_GREEDY]
    for bots in [Bot.BOT_RANDOM, Bot.BOT_GREEDY], [Bot.BOT_RANDOM]:
        scene.RENDERERS["hearts"] = replace(scene.renderer(game), bots=bots)
        offered = shown(await typed.carry_out("help", seat, game))
        assert ("hint see" in offered, "auto have" in offered) == (len(bots) > 1, True)
        await typed.carry_out("auto", seat, game)
        assert seat.client.set_autoplay.call_args.args[1] == bots[-1]
