"""Gridlock's moves, its last round, resigning, and who wins."""

import pytest

from cardhall.v1.gridlock_pb2 import GRIDLOCK_PHASE_DISCARD, GRIDLOCK_PHASE_OVER
from cardhall_engine.games.rules import WATCHER
from tests.engine.notation import GridlockGame


def skip_to_the_end(game):
    """The seats that get a turn, in order."""
    seats = []
    while game.to_act:
        assert game.view().last_round
        seats += game.to_act
        game.play("skip")
    return seats


def test_a_swap_exchanges_neighbours_and_uses_no_card():
    game = GridlockGame("2 9")
    hand = game.hand(1)
    game.play("swap b1 a1").assert_grid("9 2")
    assert (game.hand(1), game.view().deck_size, game.to_act, game.turn) == (hand, 8, (2,), 2)


@pytest.mark.parametrize("cells", ["a1 a1", "a1 c1", "a1 b2", "e1 a2", "a1 a5"])
def test_swapped_cells_must_touch_even_with_diagonals(cells):
    assert GridlockGame(diagonals=True).refusal(f"swap {cells}").rule == "CELLS_NOT_TOUCHING"


def test_a_replace_refills_the_hand_and_discards_the_old_card():
    game = GridlockGame("K", holding="2 7")
    before, hand = game.view(), game.hand(1)
    game.play("replace a1 2").assert_grid("2")
    assert game.hand(1) == [*hand[1:], before.deck[0]]
    assert (game.view().deck, game.view().discards) == (before.deck[1:], ["KH"])
    assert (game.event(1).replaced, game.event(1).drawn) == ("KH", before.deck[0])
    assert (game.event(2).replaced, game.event(2).drawn) == ("KH", "")


def test_an_empty_deck_gives_no_refill():
    game = GridlockGame("K", holding="2", deck=0).play("replace a1 2")
    assert (len(game.hand(1)), game.event().drawn) == (3, "")


def test_drawing_and_discarding_are_two_moves_of_one_turn():
    game = GridlockGame(holding="7")
    top = game.view().deck[0]
    game.play("draw")
    assert (game.view().phase, game.to_act, game.turn) == (GRIDLOCK_PHASE_DISCARD, (1,), 1)
    assert game.hand(1)[4] == top
    game.play("discard 7H")
    assert (game.view(WATCHER).discards, game.to_act, game.turn) == (["7H"], (2,), 2)


def test_the_drawn_card_may_be_discarded_onto_the_one_pile():
    game = GridlockGame("K", holding="2").play("replace a1 2")
    top, hand = game.view().deck[0], game.hand(2)
    game.draw_and_discard()
    assert (game.hand(2), game.view().discards) == (hand, ["KH", top])


@pytest.mark.parametrize("move", ["draw", "skip", "swap a1 b1", "replace a1 7"])
def test_only_a_discard_follows_a_draw(move):
    assert GridlockGame(holding="7").play("draw").refusal(move).rule == "MUST_DISCARD"


def test_a_discard_needs_a_draw():
    assert GridlockGame(holding="7").refusal("discard 7").rule == "NOTHING_DRAWN"


def test_a_card_must_be_held():
    game = GridlockGame("K", holding="2 3 4 5")
    assert game.refusal("replace b1 KH").message == "you do not hold KH; you hold 2H 3H 4H 5H"
    assert game.play("draw").refusal("discard KH").rule == "CARD_NOT_HELD"


def test_skip_stands_in_for_drawing():
    assert GridlockGame(deck=1).refusal("skip").rule == "DECK_NOT_EMPTY"
    assert GridlockGame(deck=0).refusal("draw").rule == "DECK_EMPTY"


def test_the_last_round_starts_after_the_turn_that_took_the_last_card():
    game = GridlockGame(seats=3, deck=1, first_seat=2, holding="7").play("draw")
    assert (game.view().last_round, game.view().turns_left) == (False, 4)
    game.play("discard 7")
    assert game.view().turns_left == 3
    assert skip_to_the_end(game) == [3, 1, 2]
    assert (game.turn, game.view().turns_left, game.view().phase) == (4, 0, GRIDLOCK_PHASE_OVER)


def test_a_refill_can_take_the_last_card():
    assert skip_to_the_end(GridlockGame(deck=1, holding="7").play("replace a1 7")) == [2, 1]


def test_a_position_with_no_deck_is_in_its_last_round():
    assert skip_to_the_end(GridlockGame(seats=3, deck=0, first_seat=3)) == [3, 1, 2]


@pytest.mark.parametrize(
    ("grid", "result"),
    [
        ("2¹ 9² 4² K³ 7", "completed: loss win loss"),
        ("2¹ 9¹ 4² K³ 7³", "completed: draw loss draw"),
        ("2 9 4 K 7", "completed: draw draw draw"),
    ],
)
def test_the_most_cells_win_and_ties_draw(grid, result):
    assert GridlockGame(grid, seats=3, deck=0).play("skip", "skip", "skip").result == result


def test_the_turn_limit_scores_the_game_as_it_stands():
    game = GridlockGame("7 7 2 7 K", max_turns=2).play("swap a5 b5")
    assert (game.result, game.view().turns_left) == (None, 1)
    assert (game.play("swap c1 d1").result, game.turn) == ("turn_limit: loss win", 2)
    assert [each.score for each in game.rules.outcome(game.state).results] == [0, 3]


def test_the_turn_limit_waits_for_the_discard():
    game = GridlockGame(holding="7", max_turns=1)
    assert game.play("draw").result is None
    assert game.play("discard 7").result == "turn_limit: draw draw"


def test_a_last_round_that_ends_on_the_limit_is_complete():
    assert GridlockGame(deck=0, max_turns=2).play("skip", "skip").result == "completed: draw draw"
    assert GridlockGame(deck=0, max_turns=1).play("skip").result == "turn_limit: draw draw"


def test_the_last_seat_left_wins_whatever_the_score():
    assert GridlockGame("3¹ 3¹ 3¹").resign(1).result == "last_seat_left: loss win"


def test_a_resigned_leader_loses():
    game = GridlockGame("3¹ 3¹ 3¹ 9² K", seats=3, deck=0).resign(1).play("skip", "skip")
    assert game.result == "completed: loss win loss"
    assert [hand.score for hand in game.view(0).hands] == [3, 1, 0]


def test_a_resigned_seats_claims_stay_and_can_be_taken():
    game = GridlockGame("4² 5² 6² K 9", holding="7", seats=3).resign(2)
    assert game.refusal("swap a1 a2").rule == "CELL_CLAIMED"
    game.play("replace d1 7").assert_grid("4¹ 5¹ 6¹ 7¹ 9")
    assert game.to_act == (3,)


def test_a_turn_not_begun_passes_on_uncounted():
    game = GridlockGame(seats=3).resign(1)
    assert (game.to_act, game.turn) == ((2,), 1)


def test_a_turn_begun_ends_and_counts_and_the_hand_stays_hidden():
    game = GridlockGame(seats=3).play("draw").resign(1)
    assert (game.to_act, game.turn, game.view().discards) == ((2,), 2, [])
    assert (game.view(2).hands[0].size, game.view(2).hands[0].cards) == (5, [])
    limited = GridlockGame(seats=3, max_turns=1).play("draw").resign(1)
    assert limited.result == "turn_limit: loss draw draw"


def test_resigning_after_drawing_the_last_card_starts_the_last_round():
    assert skip_to_the_end(GridlockGame(seats=3, deck=1).play("draw").resign(1)) == [2, 3]


@pytest.mark.parametrize(("resigner", "rest"), [(2, [3, 1]), (3, [2, 1]), (1, [2, 3])])
def test_the_last_round_passes_over_a_resigned_seat(resigner, rest):
    game = GridlockGame(seats=3, deck=1).draw_and_discard().resign(resigner)
    assert game.view().turns_left == 2
    assert skip_to_the_end(game) == rest


def test_resigning_the_very_last_turn_completes_the_game():
    game = GridlockGame(seats=3, deck=0).play("skip", "skip").resign(3)
    assert game.result == "completed: draw draw loss"


def test_the_server_draws_and_discards_the_drawn_card_or_skips():
    game = GridlockGame(deck=1)
    top = game.view().deck[0]
    assert game.forces("draw")
    assert game.play("draw").forces(f"discard {top}")
    assert game.play(f"discard {top}").forces("skip")
