"""Gridlock's bots see what the rules would do, and make the plain choices."""

import pytest

from cardhall_engine.games.gridlock.bots.openings import mask_of
from cardhall_engine.games.gridlock.bots.position import Position, choices
from cardhall_engine.games.gridlock.grid import CELLS
from tests.engine.notation import GridlockGame
from tests.engine.sitting import Sitting, every_variant


def drawn(*arguments, **settings):
    return Sitting.drawn(GridlockGame(*arguments, **settings))


def lead_after(sitting, move):
    state = sitting.table.move(sitting.seat, move).table.state
    scores = [state.owners.count(seat) for seat in range(1, len(state.hands) + 1)]
    return scores.pop(sitting.seat - 1) - max(scores)


@pytest.mark.parametrize("variants", every_variant("gridlock"), ids=str)
@pytest.mark.parametrize("seats", [2, 3])
def test_openings_are_exactly_the_moves_that_claim(seats, variants):
    sitting = Sitting("gridlock", seats, seed=str(seats), **dict.fromkeys(variants, True))
    for _ in sitting.play_out("greedy", "random"):
        game, _ = sitting.seen()
        legal = set()
        for move, play, cells in choices(game, []):
            claimed = sitting.table.move(sitting.seat, move).event.gridlock.claimed
            assert cells == mask_of(CELLS[name] for name in claimed)
            legal.add(play)
        if not game.legal_moves[0].gridlock.HasField("discard"):
            position = Position.seen_in(game)
            assert legal >= {
                play for play in position.openings() if play.rank in {0, *position.hand}
            }


@pytest.mark.parametrize("seats", [2, 4])
def test_no_legal_move_gives_a_larger_lead_than_greedys(seats):
    sitting = Sitting("gridlock", seats, diagonals=True)
    for _ in sitting.play_out("greedy"):
        leads = [lead_after(sitting, move) for move in sitting.seen()[0].legal_moves]
        assert lead_after(sitting, sitting.ask("greedy")) == max(leads)


@pytest.mark.parametrize("bot", ["greedy", "strong"])
def test_it_takes_a_rivals_long_run_on_its_last_turn(bot):
    assert drawn("9² 10² J² Q² 3", holding="K 5 5 5", deck=0).always_plays(bot, "replace e1 K")


def test_strong_closes_its_own_run_before_the_rivals_last_turn():
    sitting = drawn("5¹ 6¹ 7¹ 8¹ K", holding="9 2 2 2", deck=0)
    assert sitting.always_plays("strong", "replace e1 9")


def test_greedy_ignores_the_cells_of_a_seat_that_has_resigned():
    sitting = drawn("3² 4² 5² 6² K  9³ 9³ 9³ 2 Q", holding="7 9", seats=3)
    assert sitting.always_plays("greedy", "replace e1 7")
    sitting.apply(sitting.table.resign(2))
    assert sitting.always_plays("greedy", "replace d2 9")


def test_strong_discards_its_least_useful_card():
    sitting = drawn("9² 10² J² Q² 3", holding="K").play("draw")
    assert not any(move.gridlock.discard.card.startswith("K") for move in sitting.answers("strong"))


def test_strong_ends_ahead_of_greedy():
    outcomes = [Sitting("gridlock", 2, seed=str(n)).finish("greedy", "strong") for n in range(8)]
    assert sum(outcome.winner == 1 for outcome in outcomes) >= 6


def test_an_idle_swap_is_never_followed_by_another():
    def idle_swaps(sitting):
        return [
            m for m, _, cells in choices(*sitting.seen()) if m.gridlock.swap.first and not cells
        ]

    sitting = drawn(".¹ .¹ .¹ .¹ .¹ " * 2)
    there, back = idle_swaps(sitting)[:1] * 2
    sitting.move(there)
    assert back in idle_swaps(sitting)
    sitting.move(back)
    assert not idle_swaps(sitting)
