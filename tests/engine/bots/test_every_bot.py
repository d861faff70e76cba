"""What every bot owes, in every game. The table refuses an illegal move, which fails the test."""

from random import Random

import pytest

from cardhall.v1.game_pb2 import BOT_STRONG, REASON_COMPLETED, REASON_TURN_LIMIT, Game
from cardhall_engine.bots import choose
from cardhall_engine.games import GAMES
from cardhall_engine.table import Table
from tests.engine.notation import GridlockGame, ShiftGame
from tests.engine.sitting import BOTS, Sitting, every_variant

VARIANTS = [(name, variants) for name in GAMES for variants in every_variant(name)]
SEAT_COUNTS = [(name, seats) for name, rules in GAMES.items() for seats in rules.seat_counts]


@pytest.mark.parametrize(("name", "variants"), VARIANTS, ids=str)
def test_moves_are_legal_in_every_variant(name, variants):
    sitting = Sitting(name, 3, seed=str(variants), max_turns=60, **dict.fromkeys(variants, True))
    assert sitting.finish(*BOTS).reason in (REASON_COMPLETED, REASON_TURN_LIMIT)


@pytest.mark.parametrize(("name", "seats"), SEAT_COUNTS)
def test_moves_are_legal_at_every_table_while_seats_resign(name, seats):
    sitting, chance = Sitting(name, seats, seed=str(seats), max_turns=60), Random(seats)
    for step, _ in enumerate(sitting.play_out("strong", "greedy", seed=seats)):
        playing = sorted(sitting.table.seating.people)
        if step % 5 == 3 and len(playing) > 2:
            sitting.apply(sitting.table.resign(chance.choice(playing)))
    assert sitting.table.seating.resigned or seats == 2


@pytest.mark.parametrize("bot", BOTS)
@pytest.mark.parametrize(
    "position",
    [
        pytest.param(lambda: GridlockGame(deck=0), id="no deck"),
        pytest.param(lambda: GridlockGame(deck=1, seats=4), id="one card for four"),
        pytest.param(lambda: GridlockGame(max_turns=1), id="one turn"),
        pytest.param(lambda: GridlockGame("7 7 7 7 2  3 4 5 6 8", deck=2), id="unclaimed sets"),
        pytest.param(lambda: GridlockGame(".¹ .² " * 12 + ".¹", deck=3), id="all claimed"),
        pytest.param(lambda: ShiftGame(*["H " * 8] * 3, distinct_pairs=True, max_turns=9), id="H"),
        pytest.param(lambda: ShiftGame("H S " * 4, "D " * 7 + "C", max_turns=30), id="lopsided"),
    ],
)
def test_moves_are_legal_from_odd_positions(position, bot):
    assert Sitting.drawn(position()).finish(bot).reason in (REASON_COMPLETED, REASON_TURN_LIMIT)


def with_hidden_cards_shuffled(state, seat, chance):
    """Deals again all that `seat` cannot see: the other hands, and any deck."""
    others = [hand for owner, hand in enumerate(state.hands, 1) if owner != seat]
    pile = list(b"".join(others) + getattr(state, "deck", b""))
    chance.shuffle(pile)
    hands = tuple(
        hand if owner == seat else bytes(pile.pop() for _ in hand)
        for owner, hand in enumerate(state.hands, 1)
    )
    return state._replace(hands=hands, **({"deck": bytes(pile)} if hasattr(state, "deck") else {}))


@pytest.mark.parametrize("bot", BOTS)
@pytest.mark.parametrize("name", GAMES)
def test_hidden_cards_do_not_change_the_move(name, bot):
    sitting, chance, compared = Sitting(name, 3, max_turns=14), Random(1), 0
    for _ in sitting.play_out("greedy"):
        table, move = sitting.table, sitting.ask(bot)
        state = with_hidden_cards_shuffled(table.state, sitting.seat, chance)
        sitting.table = Table(table.seating, table.version, state)
        assert state != table.state
        assert sitting.ask(bot) == move
        sitting.table, compared = table, compared + 1
    assert compared >= 14


@pytest.mark.parametrize("bot", ["greedy", "strong"])
def test_any_number_of_recalled_events_will_do(bot):
    sitting = Sitting("shift", 3, max_turns=10, skip_arranging=True)
    for _ in sitting.play_out("greedy", "strong"):
        game, events = sitting.seen()
        for start in range(len(events) + 1):
            assert choose(BOTS[bot], game, events[start:], Random(0)) in game.legal_moves


@pytest.mark.parametrize(
    ("name", "seats", "bot", "games", "variants"),
    [
        ("shift", 3, "greedy", 5, {}),
        ("shift", 3, "greedy", 10, {"distinct_pairs": True}),
        ("shift", 3, "greedy", 5, {"perfect_knowledge": True}),
        ("shift", 3, "strong", 10, {}),
        ("shift", 3, "strong", 10, {"perfect_knowledge": True}),
        ("gridlock", 2, "greedy", 5, {}),
        ("gridlock", 2, "strong", 2, {}),
    ],
    ids=str,
)
def test_a_table_of_one_bot_does_not_stall(name, seats, bot, games, variants):
    for game in range(games):
        sitting = Sitting(name, seats, seed=str(game), **variants)
        assert sitting.finish(bot, seed=game).reason == REASON_COMPLETED


def test_a_view_without_legal_moves_is_refused():
    with pytest.raises(ValueError, match="seat 2 holds no legal move"):
        choose(BOT_STRONG, Game(viewer_seat=2), [], Random(0))
