"""Moves as people type them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cardhall.v1 import shift_pb2
from cardhall_cli.table.renderer import NotUnderstood
from cardhall_cli.table.scene import renderer
from tests.harness.records import Record

POSITION = {
    "board": [
        rank + suit
        for suit in "HS"
        for rank in ["A", "3", "5", "7", "9", "J", "K", "2", "4", "6", "8", "10", "Q"]
    ][:25],
    "hands": [{"cards": ["10D", "AC", "3C", "KD"]}, {"cards": ["2C", "4C", "5C", "6C"]}],
    "deck": ["7C", "8C"],
}


def shift_in(phase):
    record = Record("shift").until(lambda table: table.state.phase == phase)
    return record.game(record.table.to_act[0])


def gridlock(*lines):
    record = Record("gridlock", names=("North", "East"), options={"position": POSITION})
    for line in lines:
        record.add(record.table.move(1, renderer(record.game()).read(line, record.game(1))))
    return record.game(1)


ARRANGING = shift_in(shift_pb2.SHIFT_PHASE_ARRANGE)
TURN = shift_in(shift_pb2.SHIFT_PHASE_TURN)
GIVING = shift_in(shift_pb2.SHIFT_PHASE_GIVE)
PLACING = shift_in(shift_pb2.SHIFT_PHASE_TARGET_PLACE)
GRID = gridlock()
DRAWN = gridlock("draw")


def understood(line, game):
    return renderer(game).spell(renderer(game).read(line, game))


@pytest.mark.parametrize(
    ("game", "meaning", "lines"),
    [
        (ARRANGING, "keep", "keep|OK|arrange|keep it"),
        (ARRANGING, "arrange h s c d", "arrange h s c d|HSCD|♥♠♣♦|hearts, spades, clubs, diamonds"),
        (TURN, "shift left 2", "rotate 2 left|L2|2l|shift two from the left|shift 2 to the right"),
        (TURN, "shift right 1", "r|right|shift right|move one card from right to left"),
        (TURN, "ask 2 hearts", " Ask 2  Hearts |swipe 2 h|2h|2 ♥|ask seat 2 for a heart"),
        (TURN, "ask 2 clubs", "ask east for clubs|ask e c|east clubs|swipe clubs from East"),
        (GIVING, "give left", "give left|left|L|give from the left end"),
        (PLACING, "place right", "right|r|put it on the right|place at right"),
        (GRID, "swap a1 b1", "SWAP A1 B1|a1 b1|a1b1|a1-b1|swap a1 with b1|s a1,b1"),
        (GRID, "10d c3", "c3 10d|TD C3|10♦ c3|play 10d on c3|replace c3 with 10d|10 c3|r t c3"),
        (GRID, "10d c3", "10 ♦ c3|10 ♦\ufe0f c3|♢10 c3|10♦c3|c3 10 d|ten of diamonds on c3"),
        (GRID, "kd c3", "king c3|King of Diamonds at C3|play a king on c3|k diamond c3"),
        (DRAWN, "discard 7c", "seven|discard my 7 of clubs|d 7 ♣"),
        (GRID, "3c c3", "3c c3|c3 3c|3 c3"),
        (GRID, "ac a1", "ac a1|a1 ac|a a1|ace a1|a ♣ a1"),
        (GRID, "draw", "draw|d|Draw!|draw a card"),
        (GRID, "skip", "skip|pass"),
        (DRAWN, "discard 7c", "discard 7c|7c|7|d 7c|drop the 7♣"),
    ],
)
def test_near_variants_mean_the_same(game, meaning, lines):
    for line in lines.split("|"):
        assert understood(line, game) == meaning, line


@pytest.mark.parametrize(
    ("game", "line", "advice"),
    [
        (ARRANGING, "arrange h s x", "left to right"),
        (TURN, "shift 2", "shift left 2"),
        (TURN, "shift left right", "shift left 2"),
        (TURN, "ask hearts", "ask 2 hearts"),
        (TURN, "ask west hearts", "No seat has that name"),
        (TURN, "hello", "help"),
        (PLACING, "place", "place left"),
        (GRID, "swap a1", "two cells"),
        (GRID, "10d", "a card and a cell"),
        (GRID, "11x c3", "rank and then its suit"),
        (GRID, "q c3", "You hold no Q"),
        (GRID, "hello", "help"),
    ],
)
def test_a_line_that_names_no_move_gets_advice(game, line, advice):
    with pytest.raises(NotUnderstood, match=advice):
        understood(line, game)


def test_a_name_that_two_seats_share_is_not_guessed_at():
    game = Record("shift", names=("North", "Bot", "Bot")).game(1)
    with pytest.raises(NotUnderstood, match="More than one seat"):
        understood("ask bot hearts", game)


@pytest.mark.parametrize(
    ("names", "typed", "seat"),
    [
        (("Zoë", "Søren"), "zoe", 2),
        (("Zoe\u0308", "Søren"), "ZOË", 2),
        (("Zoë", "Søren"), "soren", 3),
        (("Zoë", "Zoe"), "zoë", 2),
        (("Zoë", "Zoe"), "zoe", 3),
    ],
)
def test_accents_count_only_where_they_tell_names_apart(names, typed, seat):
    game = Record("shift", names=("North", *names)).game(1)
    assert understood(f"ask {typed} ♡", game) == f"ask {seat} hearts"


@pytest.mark.parametrize("kind", ["shift", "gridlock"])
def test_every_legal_move_can_be_typed(kind):
    record = Record(kind, max_turns=60)
    while record.table.outcome is None:
        game = record.game(record.table.to_act[0])
        for move in game.legal_moves:
            assert renderer(game).read(renderer(game).spell(move), game) == move
        record.step()


WORDS = [
    "ask",
    "shift",
    "give",
    "place",
    "swap",
    "discard",
    "left",
    "to",
    "2",
    "99999999999",
    "٣",
    "²",
    "h",
    "♥",
    "a1",
    "10h",
    "east",
]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=5).map(" ".join))
def test_any_line_is_a_move_or_gets_advice(line):
    for game in ARRANGING, TURN, GIVING, GRID, DRAWN:
        try:
            move = renderer(game).read(line, game)
        except NotUnderstood:
            continue
        assert move.WhichOneof("game") == game.WhichOneof("view")
