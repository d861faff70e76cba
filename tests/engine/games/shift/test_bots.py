"""Shift's bots remember rightly, and make the plain choices."""

from collections import Counter

import pytest

from cardhall.v1.shift_pb2 import SHIFT_PHASE_TURN, ShiftOptions
from cardhall_engine.games.shift.bots.distance import turns_to_win
from cardhall_engine.games.shift.bots.outcomes import past_hands
from cardhall_engine.games.shift.tracking import track_cards
from tests.engine.notation import ShiftGame, suits
from tests.engine.sitting import Sitting

both_bots = pytest.mark.parametrize("bot", ["greedy", "strong"])


def drawn(*hands, **settings):
    return Sitting.drawn(ShiftGame(*hands, **settings))


@both_bots
def test_it_rotates_to_win(bot):
    assert drawn("H S S C C D D H").always_plays(bot, "rotate 1 left", "rotate 1 right")


@both_bots
def test_it_keeps_a_paired_hand_paired(bot):
    for seed in range(6):
        assert drawn("H H S S C C D D").finish(bot, seed=seed).winner == 1


@both_bots
def test_it_swipes_and_places_to_win(bot):
    sitting = drawn("H S S C C D D C", "S D S C C D H H", "S H C D H S C D", perfect_knowledge=True)
    assert sitting.always_plays(bot, "swipe 2 H")
    sitting.play("swipe 2 H", "give right")
    assert sitting.always_plays(bot, "place left")


@both_bots
def test_it_knows_that_pairs_must_differ(bot):
    sitting = drawn("H H H C C D D S", "S D S C C D S H", perfect_knowledge=True)
    assert sitting.always_plays(bot, "swipe 2 H", "swipe 3 H", "swipe 2 S")
    sitting = drawn(
        "H H H C C D D S", "S D S C C D S H", perfect_knowledge=True, distinct_pairs=True
    )
    assert sitting.always_plays(bot, "swipe 2 S")


def test_greedy_takes_the_most_pairs():
    others = ["S H C D H S D C"] * 2
    sitting = drawn("S H H C C D H D", *others, perfect_knowledge=True)
    assert sitting.always_plays("greedy", "swipe 2 S", "swipe 3 S")


def test_greedy_counts_a_pair_wherever_it_lies():
    """Placed left, the spade would line two pairs up as the rules want, but make no third."""
    sitting = drawn("S H C D H S C D", "H D D C C H S H", "S H C D H S C D")
    sitting.play("swipe 2 H", "give right", "place right")
    assert sitting.always_plays("greedy", "place right")


def test_greedy_does_not_rotate_back_to_a_hand_that_it_has_held():
    others = ["C " * 3 + "S " + "C " * 4] * 2
    fresh = drawn("S S C C D H H H", *others, perfect_knowledge=True)
    assert fresh.read("rotate 2 right") in fresh.answers("greedy", tries=30)
    sitting = drawn("H H S S C C D H", *others, perfect_knowledge=True)
    sitting.play(*["rotate 2 left"] * 3)
    assert sitting.read("rotate 2 right") not in sitting.answers("greedy", tries=30)


def test_strong_asks_the_seat_that_it_saw_take_the_suit():
    sitting = drawn("H S S C C D D C", "S C D S C D H S", "H S C D H S C D", first_seat=2)
    sitting.play("swipe 3 H", "give left", "place left", "place left", "swipe 2 D")
    assert sitting.always_plays("strong", "swipe 2 H")


def test_strong_breaks_up_a_face_up_hand_that_is_about_to_win():
    sitting = drawn("S C H D S C H D", "H S S C C D D H", perfect_knowledge=True)
    assert sitting.always_plays("strong", "swipe 2 H")
    while sitting.table.turn_number == 1:
        sitting.move(sitting.ask("strong"))
    assert turns_to_win(sitting.table.state.hands[1], ShiftOptions()) > 1


def test_strong_arranges_nearer_to_a_win_and_in_more_than_one_way():
    sitting, options = Sitting("shift", 3), ShiftOptions()
    orders = {bytes(move.shift.arrange.suits) for move in sitting.answers("strong")}
    plain = turns_to_win(bytes(suits("H S C D H S C D")), options)
    assert len(orders) > 1
    assert all(turns_to_win(order, options) < plain for order in orders)


def test_strong_beats_two_greedy_bots():
    outcomes = [Sitting("shift", 3, str(n)).finish("greedy", "strong", "greedy") for n in range(20)]
    assert sum(outcome.winner == 1 for outcome in outcomes) >= 19


def test_what_is_deduced_of_a_hand_is_true():
    sitting, settled = Sitting("shift", 4, max_turns=90), 0
    for _ in sitting.play_out("random"):
        if sitting.table.state.phase == SHIFT_PHASE_TURN:
            tracks = track_cards(*sitting.seen())
            for seat, row in ((seat, tracks.hand(seat)) for seat in tracks.rows):
                cards = zip(sitting.table.state.hands[seat - 1], row, strict=True)
                assert all(suit in card for suit, card in cards)
                settled += seat != sitting.seat and any(len(card) == 1 for card in row)
    assert settled > 100


def test_past_hands_are_those_that_began_the_seats_turns():
    sitting, held = Sitting("shift", 3, max_turns=15), {seat: Counter() for seat in (1, 2, 3)}
    for _ in sitting.play_out("random"):
        assert past_hands(*sitting.seen()) == held[sitting.seat]
        if sitting.table.state.phase == SHIFT_PHASE_TURN:
            held[sitting.seat][sitting.table.state.hands[sitting.seat - 1]] += 1
    assert [hands.total() for hands in held.values()] == [5, 5, 5]
