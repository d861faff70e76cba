"""Arranging, shifting, swiping, and who knows what about them."""

import pytest

from cardhall.v1.shift_pb2 import SHIFT_PHASE_ARRANGE, SHIFT_PHASE_GIVE, SHIFT_PHASE_TURN
from cardhall_engine.games.rules import WATCHER
from tests.engine.notation import ShiftGame, letters

ASKER, TARGET = "S C D H S C H D", "H S C D S C D H"


def test_seats_arrange_in_any_order_and_then_the_first_turn_starts():
    game = ShiftGame(first_seat=2)
    dealt = game.hand(1)
    assert (game.view().phase, game.view().turn_seat, game.turn) == (SHIFT_PHASE_ARRANGE, 2, 0)
    assert game.play("arrange H S H S C D C D", seat=3).to_act == (1, 2)
    game.play("arrange", seat=1).play("arrange", seat=2)
    assert (game.hand(1), game.hand(3)) == (dealt, "H S H S C D C D")
    assert (game.view().phase, game.to_act, game.turn) == (SHIFT_PHASE_TURN, (2,), 1)


def test_the_two_ends_are_not_neighbours():
    assert ShiftGame().play("arrange H S C D S C D H").hand(1) == "H S C D S C D H"


@pytest.mark.parametrize(
    ("move", "rule"),
    [
        ("arrange H S C D D C S H", "NEIGHBOURS_MATCH"),
        ("arrange H S H S H S C D", "NOT_THE_DEALT_CARDS"),
        ("arrange H S C H S C", "NOT_THE_DEALT_CARDS"),
        ("rotate 1 left", "MUST_ARRANGE"),
    ],
)
def test_an_arrangement_is_the_dealt_cards_with_no_neighbours_alike(move, rule):
    assert ShiftGame().refusal(move).rule == rule


def test_an_arrangement_looks_to_others_like_keeping_the_order():
    changed, kept = ShiftGame().play("arrange H S H S C D C D"), ShiftGame().play("arrange")
    assert letters(changed.event(1).move.arrange.suits) == "H S H S C D C D"
    assert changed.event(2) == changed.event(WATCHER) == kept.event(2)
    assert changed.event(2).move.WhichOneof("action") == "arrange"


def test_skip_arranging_starts_with_a_turn():
    game = ShiftGame(skip_arranging=True, first_seat=3)
    assert (game.to_act, game.turn) == ((3,), 1)
    assert game.refusal("arrange").rule == "MUST_ROTATE_OR_SWIPE"


@pytest.mark.parametrize(
    ("move", "after"),
    [
        ("rotate 1 left", "S C D H S C D H"),
        ("rotate 2 left", "C D H S C D H S"),
        ("rotate 1 right", "D H S C D H S C"),
        ("rotate 2 right", "C D H S C D H S"),
    ],
)
def test_a_shift_carries_cards_round_and_ends_the_turn(move, after):
    game = ShiftGame("H S C D H S C D").play(move)
    assert (game.hand(1), game.to_act, game.turn) == (after, (2,), 2)


def test_two_shifted_cards_keep_their_order():
    assert ShiftGame("H S H S C D C D").play("rotate 2 left").hand(1) == "H S C D C D H S"
    assert ShiftGame("H S H S C D C D").play("rotate 2 right").hand(1) == "C D H S H S C D"


def test_play_goes_round_the_table():
    game = ShiftGame(ASKER, first_seat=3)
    assert [game.play("rotate 1 left").to_act for _ in range(3)] == [(1,), (2,), (3,)]


def test_a_miss_ends_the_turn():
    game = ShiftGame(ASKER, TARGET).play("swipe 2 S")
    assert (game.event().hit, game.view().HasField("swipe"), game.turn) == (False, False, 2)
    assert (game.hand(1), game.hand(2)) == (ASKER, TARGET)


@pytest.mark.parametrize(
    ("ends", "asker", "target"),
    [
        ("left left left", "H S C D H S C H", "D S C D S C D H"),
        ("left right right", "C D H S C H D H", "S C D S C D H S"),
        ("right left right", "H S C D H S C H", "H S C D S C D D"),
        ("right right left", "C D H S C H D H", "S H S C D S C D"),
    ],
)
def test_a_hit_is_followed_by_a_give_and_two_places(ends, asker, target):
    game = ShiftGame(ASKER, TARGET).play("swipe 2 H")
    for action, end, seat in zip(["give", "place", "place"], ends.split(), [2, 1, 2], strict=True):
        assert (game.to_act, game.turn) == ((seat,), 1)
        game.play(f"{action} {end}")
        assert (game.event(3).asker, game.event(3).target) == (1, 2)
    assert (game.hand(1), game.hand(2), game.turn) == (asker, target, 2)
    assert not game.view().HasField("swipe")


def test_the_turn_after_a_swipe_follows_the_asker():
    game = ShiftGame(ASKER, ASKER, TARGET)
    assert game.play("swipe 3 H", "give left", "place left", "place left").to_act == (2,)


def test_the_target_gives_even_when_one_end_matches():
    game = ShiftGame(ASKER, "H S C D H S C D").play("swipe 2 D")
    assert (game.event(WATCHER).hit, game.view().phase) == (True, SHIFT_PHASE_GIVE)
    assert game.refusal("give left").rule == "SUIT_NOT_AT_END"
    assert game.play("give right").hand(2) == "H S C D H S C"


def test_a_swipe_allows_only_its_next_step():
    game = ShiftGame(ASKER, TARGET)
    assert game.refusal("give left").rule == "MUST_ROTATE_OR_SWIPE"
    assert game.play("swipe 2 H").refusal("place left").rule == "MUST_GIVE"
    assert game.play("give left").refusal("rotate 1 left").rule == "MUST_PLACE"
    assert game.play("place left").refusal("give left").rule == "MUST_PLACE"


def test_the_target_is_another_seat_still_playing():
    game = ShiftGame(ASKER).resign(3)
    assert game.refusal("swipe 1 H").rule == "TARGET_IS_SELF"
    assert game.refusal("swipe 3 H").rule == "TARGET_RESIGNED"
    assert game.refusal("swipe 4 H").rule == "NO_SUCH_SEAT"


def test_short_shift_has_no_diamonds():
    game = ShiftGame(short_shift=True, skip_arranging=True)
    assert sorted(game.hand(1).split()) == list("CCHHSS")
    assert game.refusal("swipe 2 D").rule == "SUIT_NOT_IN_PLAY"


@pytest.mark.parametrize(("viewer", "handed_back"), [(1, "D"), (2, "D"), (3, "."), (WATCHER, ".")])
def test_only_asker_and_target_know_the_card_handed_back(viewer, handed_back):
    game = ShiftGame(ASKER, TARGET).play("swipe 2 H", "give left")
    assert letters([game.event(viewer).suit, game.view(viewer).swipe.in_transit]) == "H H"
    assert [hand.size for hand in game.view(viewer).hands] == [8, 7, 8]
    event = game.play("place left").event(viewer)
    assert letters([event.suit, event.pushed_out]) == f"H {handed_back}"
    assert letters([game.view(viewer).swipe.in_transit]) == handed_back
    assert [hand.size for hand in game.view(viewer).hands] == [8, 7, 8]
    assert letters([game.play("place left").event(viewer).suit]) == handed_back


def test_a_hand_is_its_owners_secret():
    game = ShiftGame(ASKER, TARGET)
    assert [game.hand(1, viewer) for viewer in (1, 2, WATCHER)] == [ASKER, "", ""]


def test_perfect_knowledge_shows_every_card():
    game = ShiftGame(ASKER, TARGET, perfect_knowledge=True)
    game.play("swipe 2 H", "give left", "place left")
    assert (game.view(WATCHER), game.event(WATCHER)) == (game.view(), game.event())
    arranged = ShiftGame(perfect_knowledge=True).play("arrange H S H S C D C D")
    assert letters(arranged.event(WATCHER).move.arrange.suits) == "H S H S C D C D"


def test_the_server_keeps_the_order_rotates_one_and_places_left():
    assert ShiftGame().forces("arrange")
    game = ShiftGame(ASKER, TARGET)
    assert game.forces("rotate 1 left")
    assert game.play("swipe 2 H", "give right").forces("place left")
    assert game.play("place right").forces("place left")


def test_the_server_gives_from_a_legal_end_at_random():
    both = ShiftGame(ASKER, TARGET).play("swipe 2 H")
    assert 70 < sum(both.forces("give left", seed) for seed in range(200)) < 130
    one = ShiftGame(ASKER, "H S C D H S C D").play("swipe 2 D")
    assert all(one.forces("give right", seed) for seed in range(20))
