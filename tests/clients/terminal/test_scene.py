"""What the pictures and sentences tell, with no colour to help."""

import io
import re
import time
import unicodedata

import pytest
from rich.console import Console

from cardhall import Event
from cardhall.v1 import game_pb2, shift_pb2
from cardhall_cli.table import scene
from cardhall_cli.table.text import printable, span
from cardhall_engine.table import stops
from tests.harness.records import Record

HOSTILE = ("[red]:cat:[/]", "\x1b]0;x\x07\x1b[2J\x9b1m\r\n", "\u202e\u2066\u200f\u061c\u2028!")


def render(*parts, width=80, **options):
    console = Console(file=io.StringIO(), width=width, **options)
    console.print(*parts)
    return console.file.getvalue()


def story(record, seat):
    """Each line as the seat was told it at the time."""
    return [scene.narrate(record.game(seat), event).plain for event in record.events(seat)]


def play(record, seat, line):
    game = record.game(seat)
    return record.add(record.table.move(seat, scene.renderer(game).read(line, game)))


@pytest.mark.parametrize("kind", ["shift", "gridlock"])
@pytest.mark.parametrize("seat", [0, 1])
def test_names_stay_text_in_every_phase(kind, seat):
    record = Record(kind, names=(HOSTILE[0], None, None), max_turns=8)
    shown = render(scene.draw(record.game(seat)), force_terminal=True)
    for name in HOSTILE[1:]:
        record.add(record.table.join(name, "", b""))
    while record.table.outcome is None:
        shown += render(scene.draw(record.step().game(seat)), force_terminal=True)
    shown += "\n".join(story(record, seat))

    unstyled = re.sub(r"\x1b\[[0-9;]*m|\n", "", shown)
    assert "[red]:cat:[/]" in unstyled
    assert not [c for c in unstyled if unicodedata.category(c) in ("Cc", "Cf", "Zl", "Zp")]


def test_real_names_are_left_alone():
    for name in "Zoë", "北", "می\u200cخواهم", "👩\u200d🚀":
        assert printable(name) == name


def test_a_swipe_is_told_as_each_seat_may_know_it():
    hands = [{"suits": [2, 3, 4, 1] * 2}, *[{"suits": [1, 2, 3, 4] * 2}] * 2]
    record = Record("shift", options={"position": {"hands": hands}})
    play(record, 1, "ask 2 diamonds")
    assert "[1] North asks for ♦: `give right`." in render(scene.draw(record.game(2)))
    for seat, line in (2, "give"), (1, "left"), (2, "right"), (2, "ask north spades"):
        play(record, seat, line)

    assert story(record, 2)[1:] == [
        "[1] North asked you for ♦: a hit.",
        "You gave ♦ from the right.",
        "[1] North placed ♦ on the left, pushing out ♥.",
        "You placed ♥ on the right.",
        "You asked [1] North for ♠: a miss.",
    ]
    assert story(record, 3)[3:5] == [
        "[1] North placed ♦ on the left, pushing out a card.",
        "[2] East placed a card on the right.",
    ]
    picture = render(scene.draw(record.game(2)))
    assert re.search(r"East \(you\) +♥ +♠ +♣ +♦ +♥ +♠ +♣ +♥", picture)
    assert re.search(r"▶ \[3\] South +(░░░ +){7}░░░", picture)
    assert record.table.state.phase == shift_pb2.SHIFT_PHASE_TURN


def test_the_grid_shows_owners_and_the_last_move_without_colour():
    rest = [
        rank + suit for suit in "CD" for rank in ["A", "3", "5", "7", "9", "J", "K", "2", "8", "10"]
    ]
    position = {
        "board": ["4H", "5H", "KH", "9H", "10H", *rest],
        "hands": [{"cards": ["6S", "2S", "3S", "4S"]}, {"cards": ["5S", "7S", "8S", "9S"]}],
        "deck": ["QS"],
    }
    record = Record("gridlock", names=("North", "East"), options={"position": position})
    play(record, 1, "6s c1")
    picture = render(scene.draw(record.game(2), record.events(2)[-1]))
    assert "1 │  4♥[1]│  5♥[1]│ *6♠[1]│  9♥   │ 10♥   │" in picture
    assert "last round" in picture
    assert "Q♠" not in picture
    assert story(record, 1)[-1] == "You put 6♠ on c1, claiming a1 b1 c1, and drew Q♠."

    play(play(record, 2, "skip"), 1, "skip")
    assert scene.result(record.game(1)).plain == "You win, 3 to 0, after 3 turns."
    assert scene.result(record.game(2)).plain == "[1] North wins, 3 to 0, after 3 turns."


def test_every_ending_is_named():
    drawn = Record("shift", max_turns=1).finish()
    assert scene.result(drawn.game(2)).plain == (
        "A draw between [1] North, you and [3] South at the turn limit, after 1 turn."
    )
    resigned = Record("gridlock", names=("North", "East"))
    resigned.add(resigned.table.resign(1))
    assert "[2] East wins as the last seat left" in scene.result(resigned.game()).plain

    cancelled = Record("gridlock", names=("North", None))
    cancelled.add(cancelled.table.cancel())
    assert cancelled.game().outcome.reason == game_pb2.REASON_CANCELLED
    assert "cancelled" in render(scene.draw(cancelled.game()))
    abandoned = game_pb2.Game(outcome={"reason": game_pb2.REASON_ABANDONED})
    assert "abandoned" in scene.result(abandoned).plain


@pytest.mark.parametrize(("kind", "seats"), [("shift", 10), ("gridlock", 6)])
def test_the_fullest_table_fits_80_by_24_with_its_prompt(kind, seats):
    record = Record(kind, names=["W" * 64] * seats, max_turns=8)
    while record.table.outcome is None:
        for seat in 0, record.table.to_act[0]:
            assert len(render(scene.draw(record.game(seat))).splitlines()) < 24
        record.step()


def test_spans():
    assert [span(s) for s in (-3, 59, 125, 7260, 90000)] == [
        "0s",
        "59s",
        "2m 05s",
        "2h 01m",
        "1d 1h",
    ]


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"assigned": {"occupant": {"name": "West"}}}, "[2] West was given the seat."),
        ({"assigned": {"occupant": {"bot": "BOT_STRONG"}}}, "A strong bot took seat [2]."),
        ({"assigned": {"occupant": {"open": True}}}, "Seat [2] was opened."),
        (
            {"autoplay": {"bot": "BOT_GREEDY"}, "cause": "CAUSE_TIMEOUT"},
            "A greedy bot began to play for [2] East (out of time).",
        ),
        ({"autoplay": {}}, "[2] East took the seat back."),
        ({"ended": {}, "cause": "CAUSE_TIMEOUT"}, "Time ran out."),
        ({"erased": {}}, "A player's name was erased."),
    ],
)
def test_changes_to_the_table_are_told(change, told):
    assert scene.narrate(Record("gridlock").game(1), Event(seat=2, **change)).plain == told


def test_a_paused_game_says_so():
    record = Record("gridlock")
    record.add(stops.set_paused(record.table, True))
    assert "The game is paused." in render(scene.draw(record.game(1)))
    assert scene.narrate(record.game(1), record.events(1)[-1]).plain == "The game was paused."


def test_a_fallen_flag_and_an_award_are_named():
    record = Record("gridlock", names=("North", "East"))
    game = record.add(record.table.resign(1)).game()
    game.outcome.results[0].timed_out = True
    assert scene.result(game).plain == "[2] East wins on time, after 1 turn."
    game.outcome.reason = game_pb2.REASON_AWARDED
    assert "wins by the operator's decision" in scene.result(game).plain


def test_only_the_bank_of_the_seat_to_move_runs_and_by_the_servers_clock():
    game = Record("gridlock", names=("North", "East"), first_seat=1).game()
    game.update_time.FromSeconds(1000)
    game.deadline.FromSeconds(1300)
    for seat in game.seats:
        seat.time_left.FromSeconds(300)
    picture = render(scene.draw(game, offset=1010 - time.time()))
    assert re.search(r"Time  \[1\] 4m (50|4\d)s  \[2\] 5m 00s", picture)
