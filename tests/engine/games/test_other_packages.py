"""The suite and the table's defaults, on the game that `cardhall new-game` writes."""

import random

import pytest
from click.testing import CliRunner

from cardhall.v1.game_pb2 import REASON_LAST_SEAT_LEFT, REASON_TURN_LIMIT, RESULT_LOSS, Outcome
from cardhall_cli.commands import new_game as new_game_command
from cardhall_engine import (
    BOTS,
    GameFault,
    Record,
    Rules,
    pack,
    read_games,
    shuffled,
    start,
    unpack,
)
from cardhall_engine.bots import arena
from cardhall_engine.bots.faults import BotFault
from cardhall_engine.games import GAMES
from cardhall_engine.table import Table
from cardhall_engine.testing import Oracle, suite
from tests.harness.packages import new_game


@pytest.fixture(scope="module")
def game():
    return new_game("highcard")


def variation(game, **methods):
    return type("Variation", (game.HighcardRules,), methods)


def failures(rules):
    """The names of the suite's tests that the rules fail."""
    tests, failed = suite(rules, games=6)(), set()
    for name in dir(tests):
        try:
            name.startswith("test_") and getattr(tests, name)()
        except (AssertionError, ValueError):
            failed.add(name.removeprefix("test_"))
    return failed


def test_the_suite_passes_the_new_game_and_one_with_no_optional_part(game):
    assert failures(game.HighcardRules) == set()
    optional = ("reveal", "show_event", "scores")
    assert failures(variation(game, **{name: getattr(Rules, name) for name in optional})) == set()


def leak_in_the_view(self, state, viewer, view):
    view.hand.extend(state.hands[0].cards)


def leak_in_an_event(self, state, event, seat, viewer, into):
    into.card = state.deck[0]


def leak_in_the_moves(self, state, seat):
    return [self.move_type(card=card) for card in state.hands[seat - 1].cards][:: _side(state)]


def _side(state):
    return 1 if state.deck[0] < state.deck[1] else -1


def lose_a_card(self, state, seat, move):
    del state.deck[0]
    return super(type(self), self).play(state, seat, move)


def forget_the_options(self, stored):
    state = self.state_type.FromString(stored)
    state.options.aces_low = False
    return state


def sort_in_place(self, state, viewer, view):
    state.hands[viewer - 1].cards.sort()


def deal_to_the_discards(self, setup):
    state = super(type(self), self).start(setup)
    state.discards.append(state.deck.pop())
    return state


def toggle_an_option(self, options, seats):
    return self.options_type(aces_low=not options.aces_low)


def roll_dice(self, state, seat, move):
    state.tricks_won[0] = random.getrandbits(30)
    return super(type(self), self).play(state, seat, move)


@pytest.mark.parametrize(
    ("method", "bug", "caught_by"),
    [
        ("reveal", leak_in_the_view, "no_view_shows_a_hidden_card"),
        ("show_event", leak_in_an_event, "no_event_shows_a_hidden_card"),
        ("legal_moves", leak_in_the_moves, "no_refusal_or_legal_move_depends_on_a_hidden_card"),
        ("start", deal_to_the_discards, "the_oracle_finds_the_secrets"),
        ("reveal", sort_in_place, "only_a_move_changes_the_state"),
        ("parse_options", toggle_an_option, "a_position_shows_only_after_the_end"),
        ("play", lose_a_card, "cards_are_conserved"),
        ("decode", forget_the_options, "a_stored_state_comes_back_the_same"),
        ("play", roll_dice, "the_same_seed_and_moves_give_the_same_game"),
    ],
)
def test_the_suite_catches_a_planted_bug(game, method, bug, caught_by):
    assert caught_by in failures(variation(game, **{method: bug}))


def test_the_suite_catches_a_seed_that_is_kept_for_later_shuffles_and_shown(game):
    def keep(self, setup):
        state = game.HighcardRules.start(self, setup)
        assert shuffled(game.PACK, setup.seed, "deal")[: len(state.deck)] == state.deck
        state.discards.append(setup.seed)
        return state

    def show(self, state, view):
        view.trick.append(state.discards[0])

    assert "no_view_shows_a_hidden_card" not in failures(variation(game, start=keep))
    assert "no_view_shows_a_hidden_card" in failures(variation(game, start=keep, show=show))


def test_the_suite_plays_with_the_options_that_a_server_would_use(game):
    rules = variation(game, parse_options=lambda *_: game.Options(aces_low=True))
    assert all(each.end.own.options.aces_low for each in suite(rules, games=6).played())
    assert failures(rules) == set()


def test_the_arena_shows_an_author_where_the_rules_failed(game):
    fixture = arena.Fixture(game.Options(), 10, ["random"] * 2, "seed")
    for method in "start", "show", "play":
        rules = variation(game, **{method: lambda *_: 1 / 0})
        report = rf"(?s)rules of silly have a bug: {method} raised .* in <lambda>"
        with GAMES.offering("silly", rules), pytest.raises(BotFault, match=report):
            arena.play(fixture, BOTS)


def test_the_suite_fails_an_oracle_that_finds_no_secret(game):
    class Blind(Oracle):
        def hidden(self, state, viewer):
            return []

    assert failures(variation(game, oracle=Blind())) == {"the_oracle_finds_the_secrets"}


def test_a_secret_is_hidden_unless_the_game_shows_it(game):
    with GAMES.offering("bare", variation(game, reveal=Rules.reveal, show_event=Rules.show_event)):
        state = start(game.Options(), 2, "seed", first_seat=1)
        move = state.legal_moves()[0]
        state = state.play(move)
        seen = [unpack(state.events(seat)[-1]).card for seat in (0, 1, 2)]
        assert seen == ["", unpack(move).card, ""]
        assert not unpack(state.view(1)).hand


def test_an_export_names_the_game_that_it_needs(game, tmp_path, monkeypatch):
    with GAMES.offering("highcard", game.HighcardRules):
        state = start(game.Options(), 2)
        line = Record(state.view(), state.events()).to_json()
    (path := tmp_path / "games.jsonl").write_text(line.replace("highcard", "lowcard"))
    with pytest.raises(ValueError, match=r"line 1: .* 'lowcard' is not installed here: install"):
        list(read_games(path))
    monkeypatch.setitem(GAMES.broken, "lowcard", "No module named 'numpy'")
    with pytest.raises(ValueError, match="could not be loaded: No module named 'numpy'"):
        list(read_games(path))


def test_the_table_keeps_turns_and_resignations_for_a_game(game):
    with GAMES.offering("highcard", game.HighcardRules):
        state = start(game.Options(), 3, "seed", first_seat=1, max_turns=4)
        table = state._table.resign(1).table
        assert table.owes_move
        assert table.make_owed_move(random.Random()).table.to_act == (2,)
        outcome = table.resign(2).table.outcome
        assert (outcome.winner, outcome.reason) == (3, REASON_LAST_SEAT_LEFT)
        assert [each.result for each in outcome.results[:2]] == [RESULT_LOSS] * 2
        while state.to_act:
            state = state.play(state.legal_moves()[0])
        assert (state.version, state.view(0).turn_number) == (5, 4)
        assert state.outcome.reason == REASON_TURN_LIMIT


@pytest.mark.parametrize(
    ("method", "returns"),
    [
        ("start", None),
        ("to_act", [9]),
        ("to_act", "north"),
        ("legal_moves", []),
        ("legal_moves", ["QS"]),
        ("play", None),
        ("play", (1, 2)),
        ("parse", "QS"),
        ("scores", [1]),
        ("scores", ["a", "b"]),
        ("outcome", Outcome(winner=1)),
        ("turn_number", "first"),
        ("encode", "text"),
    ],
)
def test_nonsense_is_a_fault_that_names_the_game(game, method, returns):
    def play_to_the_end():
        state = start(game.Options(), 2)
        while state.to_act:
            state = state.play(state.legal_moves()[0])
            Table.decode(state._table.encode())

    rules = variation(game, **{method: lambda *_: returns})
    with GAMES.offering("silly", rules), pytest.raises(GameFault, match="the rules of silly"):
        play_to_the_end()


def test_only_an_installed_games_move_can_be_packed(game):
    with pytest.raises(TypeError):
        pack(game.Move())


def test_the_new_games_rules_take_under_80_lines(game):
    with open(game.__file__) as rules:
        assert len(rules.readlines()) < 80


@pytest.mark.parametrize(
    ("name", "why"),
    [("High Card", "cannot name a game"), ("shift", "is taken"), ("here", "File exists")],
)
def test_new_game_refuses_a_name_that_it_cannot_use(name, why, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "here").mkdir()
    result = CliRunner().invoke(new_game_command.command, [name])
    assert (result.exit_code != 0, why in result.output) == (True, True)
    assert [path.name for path in tmp_path.rglob("*")] == ["here"]
