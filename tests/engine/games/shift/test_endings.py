"""How a game of Shift is won, drawn or resigned."""

import pytest

from cardhall.v1.shift_pb2 import SHIFT_PHASE_OVER, SUIT_HEARTS
from tests.engine.notation import ShiftGame

PAIRED, SCATTERED = "H H S S C C D D", "H S C D H S C D"
NEEDS_A_HEART = "H S S C C D D S"
WON = "completed: win loss loss"


def test_four_pairs_at_the_end_of_a_turn_win():
    game = ShiftGame("H S S C C D D H").play("rotate 1 left")
    assert (game.result, game.to_act, game.turn) == (WON, (), 1)
    view = game.view()
    assert (view.phase, view.turn_seat, view.turns_left) == (SHIFT_PHASE_OVER, 0, 0)


def test_pairs_do_not_wrap_round_the_ends():
    assert ShiftGame(PAIRED).play("rotate 1 left").result is None


def test_a_miss_is_a_turn_that_can_win():
    game = ShiftGame(PAIRED)
    assert game.result is None
    assert game.play("swipe 2 S").result == WON


def test_a_swipe_wins_only_once_the_target_has_placed():
    game = ShiftGame(NEEDS_A_HEART).play("swipe 2 H", "give left", "place left")
    assert (game.hand(1), game.result) == (PAIRED, None)
    assert game.play("place right").result == WON


def test_a_hand_paired_on_anothers_turn_has_not_won_yet():
    game = ShiftGame(SCATTERED, "H H H S S C C D")
    game.play("swipe 2 H", "give left", "place left", "place right")
    assert (game.hand(2), game.result) == (PAIRED, None)
    assert game.play("rotate 2 left").result == "completed: loss win loss"


@pytest.mark.parametrize(
    ("hand", "options", "result"),
    [
        ("H H H H S S C C", {}, WON),
        ("H H H H S S C C", {"distinct_pairs": True}, None),
        ("H H S S H H C C", {"distinct_pairs": True}, None),
        (PAIRED, {"distinct_pairs": True}, WON),
        ("H H S S C C D H", {}, None),
        ("H H S S H H", {"short_shift": True}, WON),
        ("H H S S H H", {"short_shift": True, "distinct_pairs": True}, None),
        ("H H S S C C", {"short_shift": True, "distinct_pairs": True}, WON),
    ],
)
def test_pairs_may_share_a_suit_unless_they_must_be_distinct(hand, options, result):
    assert ShiftGame(hand, **options).play("swipe 2 S").result == result


def test_the_turn_limit_draws_the_game():
    game = ShiftGame(SCATTERED, max_turns=2)
    assert (game.view().turns_left, game.play("rotate 1 left").view().turns_left) == (2, 1)
    assert game.play("swipe 3 H", "give left", "place left").result is None
    assert (game.play("place left").result, game.turn) == ("turn_limit: draw draw draw", 2)


def test_arranging_uses_up_no_turn():
    game = ShiftGame(max_turns=1)
    assert game.view().turns_left == 1
    assert game.play("arrange", "arrange", "arrange").view().turns_left == 1


def test_a_win_on_the_last_turn_stands():
    assert ShiftGame(PAIRED, max_turns=1).play("rotate 2 left").result == WON


def test_a_resigned_seat_takes_no_turns_and_loses_a_drawn_game():
    game = ShiftGame(SCATTERED, max_turns=2).resign(2)
    assert game.play("rotate 1 left").to_act == (3,)
    assert game.play("rotate 1 left").result == "turn_limit: draw loss draw"


def test_a_turn_not_begun_passes_on_uncounted():
    game = ShiftGame(PAIRED).resign(1)
    assert (game.to_act, game.turn, game.result) == ((2,), 1, None)


def test_a_resigned_seat_owes_its_arrangement_but_does_not_go_first():
    game = ShiftGame(first_seat=3).resign(3)
    assert (game.to_act, game.view().turn_seat) == ((1, 2, 3), 1)
    assert game.play("arrange", "arrange", "arrange").to_act == (1,)


def test_a_resigned_target_owes_its_give_and_its_place():
    game = ShiftGame(NEEDS_A_HEART).play("swipe 2 H").resign(2)
    assert game.to_act == (2,)
    assert game.play("give left", "place left").to_act == (2,)
    assert game.play("place left").result == WON


@pytest.mark.parametrize("steps_taken", [0, 1, 2])
def test_a_resigned_asker_finishes_the_swipe_but_cannot_win(steps_taken):
    steps = ["give left", "place left", "place left"]
    game = ShiftGame(NEEDS_A_HEART).play("swipe 3 H", *steps[:steps_taken]).resign(1)
    game.play(*steps[steps_taken:])
    assert (game.hand(1), game.result, game.to_act, game.turn) == (PAIRED, None, (2,), 2)


def test_the_last_seat_left_wins_at_once_even_while_arranging():
    game = ShiftGame().resign(1, 3)
    assert (game.result, game.to_act, game.turn) == ("last_seat_left: loss win loss", (), 0)


def test_a_swipe_cut_short_still_shows_its_card():
    game = ShiftGame(SCATTERED).play("swipe 2 H", "give left").resign(1, 2)
    assert (game.result, game.to_act) == ("last_seat_left: loss loss win", ())
    assert game.view().swipe.in_transit == SUIT_HEARTS
