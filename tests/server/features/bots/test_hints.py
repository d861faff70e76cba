"""GetHint."""

import pytest

from cardhall import gridlock
from cardhall_engine.games.rules import ALL_SEEING
from tests.engine.notation import GridlockGame
from tests.harness.callers import refused
from tests.harness.tables import OPEN, Table, players


def test_a_hint_is_the_strong_bots_move_and_changes_nothing(api):
    position = GridlockGame("8² 9² 10² J² 2", holding="Q 3 3 3", deck=0).view(ALL_SEEING)
    hands = [{"cards": hand.cards} for hand in position.hands]
    cards = {"board": position.board, "owners": position.owners, "hands": hands}
    table = Table(api, gridlock={"position": cards}, allow_hints=True, max_turns=1)
    hint = table[1].GetHint()
    assert (hint.move, hint.version) == (gridlock.replace("e1", hands[0]["cards"][0]), 1)
    assert table[1].move(hint.move, expected_version=1).game.outcome.winner == 1


@pytest.mark.parametrize("kind", ["shift", "gridlock"])
def test_a_game_can_be_played_by_hints_alone(rpc, kind):
    table = Table(rpc, seats=players(3), allow_hints=True, max_turns=4, **{kind: {}})
    game = table.watcher.game()
    while game.to_act:
        seat = table[game.to_act[-1]]
        hint = seat.GetHint()
        assert seat.GetHint() == hint
        game = seat.move(hint.move, expected_version=hint.version).game


def test_who_gets_a_hint_and_when(rpc):
    with refused("NOT_ALLOWED"):
        Table(rpc)[1].GetHint()
    table = Table(rpc, seats=[*players(2), OPEN], gridlock={}, first_seat=1, allow_hints=True)
    with refused("GAME_NOT_STARTED"):
        table[1].GetHint()
    table.join()
    assert table.operator.but(seat=1).GetHint() == table[1].GetHint()
    table[3].Resign()
    for caller, reason in [
        (table.watcher, "CREDENTIAL_REQUIRED"),
        (table.guest, "NOT_ALLOWED"),
        (table.operator, "NOT_ALLOWED"),
        (table[2], "NOT_YOUR_TURN"),
        (table[3], "SEAT_RESIGNED"),
    ]:
        with refused(reason):
            caller.GetHint()
    table[2].Resign()
    with refused("GAME_OVER"):
        table[1].GetHint()
