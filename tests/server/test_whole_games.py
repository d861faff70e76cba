"""Games played to their end, with each call sent to either worker over either transport."""

from contextlib import ExitStack
from random import Random

import pytest

from cardhall.v1.event_pb2 import CAUSE_BOT, CAUSE_PLAYER, CAUSE_RESIGNED
from cardhall.v1.game_pb2 import (
    REASON_CANCELLED,
    REASON_COMPLETED,
    REASON_LAST_SEAT_LEFT,
    REASON_TURN_LIMIT,
    RESULT_DRAW,
    RESULT_LOSS,
    RESULT_NONE,
    RESULT_WIN,
    STATUS_FINISHED,
)
from tests.harness.callers import Caller, refused
from tests.harness.tables import (
    ARRANGE,
    ROTATE,
    SKIP,
    Table,
    at_once,
    events_of,
    gridlock_position,
    players,
    read_to,
    read_until,
    shift_position,
    versions,
)

GAMES = {
    "gridlock": {"gridlock": {"diagonals": True}, "seats": players(3), "seed": "whole"},
    "shift": {"shift": {}, "seats": players(4), "seed": "whole", "max_turns": 25},
}
CLAIM = {"gridlock": {"replace": {"cell": "b1", "card": "3S"}}}


@pytest.mark.parametrize("kind", GAMES)
def test_every_viewer_follows_a_whole_game(rpc, wires, kind):
    table = Table(rpc, **GAMES[kind])
    viewers = [table[1], table[2], table[3], table.watcher]
    viewers = [viewer.but(wire=wire) for viewer, wire in zip(viewers, wires, strict=True)]
    with ExitStack() as stack:
        streams = [stack.enter_context(viewer.StreamState(after_version=0)) for viewer in viewers]
        firsts = [next(stream) for stream in streams]
        moves = list(table.play(Random(1), wires))
        final = moves[-1].game
        assert versions(move.event for move in moves) == list(range(2, final.version + 1))

        for viewer, first, stream in zip(viewers, firsts, streams, strict=True):
            messages = [first, *stream]
            assert versions(events_of(messages)) == list(range(1, final.version + 1))
            assert messages[-1].game == viewer.game()
            assert messages[-1].game.outcome == final.outcome
            assert not any(message.history_lost for message in messages)


@pytest.mark.parametrize("kind", GAMES)
def test_both_transports_of_both_workers_give_the_same_answers(rpc, wires, kind):
    table = Table(rpc, **GAMES[kind] | {"max_turns": 4})
    for _ in table.play(Random(2)):
        first, *others = (table[1].but(wire=w).game(include_legal_moves=True) for w in wires)
        assert others == [first] * 3
    first, *others = (table[1].but(wire=wire).events() for wire in wires)
    assert others == [first] * 3


def test_one_person_and_two_bots_play_to_the_end(rpc, wires):
    seats = [{"name": "North"}, {"bot": "BOT_GREEDY"}, {"bot": "BOT_RANDOM"}]
    for options in ({"shift": {}}, {"gridlock": {}}):
        table, chance = Table(rpc, seats=seats, max_turns=15, **options), Random(3)
        assert list(table.tokens) == [1]
        moved = 0
        with table[1].StreamState(include_legal_moves=True) as stream:
            for message in stream:
                if message.game.legal_moves and message.game.version >= moved:
                    person = table[1].but(wire=chance.choice(wires))
                    moved = person.move(chance.choice(message.game.legal_moves)).event.version
        assert message.game.status == STATUS_FINISHED
        causes = {(event.seat, event.cause) for event in table.watcher.events()[1:]}
        assert causes == {(1, CAUSE_PLAYER), (2, CAUSE_BOT), (3, CAUSE_BOT)}


def test_all_seats_may_arrange_at_the_same_instant(rpc, wires):
    table = Table(rpc, shift={}, seats=players(10))
    seats = [table[seat].but(wire=wires[seat % 4]) for seat in table.tokens]
    moves = at_once([lambda seat=seat: seat.move(ARRANGE) for seat in seats])
    assert sorted(versions(move.event for move in moves)) == list(range(2, 12))
    assert table.watcher.game().turn_number == 1


def test_the_server_makes_the_moves_that_a_resigned_seat_owes(api):
    table = Table(api, shift=shift_position("HSCDHSCD", "HSCDHSCD", "HSCDHSCD"))
    table[1].move({"shift": {"swipe": {"target": 2, "suit": "SUIT_HEARTS"}}})
    with table[1].StreamState(after_version=2) as stream:
        table[2].Resign()
        resigned, given = events_of(read_to(stream, 4))
    assert resigned.HasField("resigned")
    assert (given.seat, given.cause) == (2, CAUSE_RESIGNED)
    assert given.shift.move.HasField("give")


def claim_the_most(table):
    table[1].move(CLAIM)
    table[2].move(SKIP)


ENDINGS = {
    "pairs": (
        {"shift": shift_position("HSSCCDDH", "HSCDHSCD", "HSCDHSCD")},
        lambda table: table[1].move(ROTATE),
        (REASON_COMPLETED, [RESULT_WIN, RESULT_LOSS, RESULT_LOSS]),
    ),
    "last round": (
        {"gridlock": gridlock_position(deck="")},
        claim_the_most,
        (REASON_COMPLETED, [RESULT_WIN, RESULT_LOSS]),
    ),
    "turn limit": (
        {"max_turns": 2},
        lambda table: table.swap(2),
        (REASON_TURN_LIMIT, [RESULT_DRAW, RESULT_DRAW]),
    ),
    "resignation": (
        {},
        lambda table: table[1].Resign(),
        (REASON_LAST_SEAT_LEFT, [RESULT_LOSS, RESULT_WIN]),
    ),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_last_message_has_the_outcome_and_agrees_with_get_game(api, elsewhere, ending):
    request, finish, (reason, results) = ENDINGS[ending]
    table = Table(Caller(elsewhere), **request)
    with table[2].but(wire=api.wire).StreamState() as stream:
        next(stream)
        finish(table)
        *_, last = stream
    outcome = last.game.outcome
    assert (outcome.reason, [seat.result for seat in outcome.results]) == (reason, results)
    assert outcome.winner == (results.index(RESULT_WIN) + 1 if RESULT_WIN in results else 0)
    assert last.events[-1].outcome == outcome
    assert last.game == table[2].game()


def test_a_deleted_game_ends_as_cancelled_and_shows_no_card(api, elsewhere):
    table = Table(api, gridlock={})
    with table.watcher.StreamState() as stream:
        next(stream)
        table.operator.but(wire=elsewhere).DeleteGame()
        last = read_until(stream, lambda message: message.events)[-1]
        assert list(stream) == []
    game = last.game
    assert (game.version, game.status, game.outcome.reason) == (
        2,
        STATUS_FINISHED,
        REASON_CANCELLED,
    )
    assert [seat.result for seat in game.outcome.results] == [RESULT_NONE] * 2
    assert [event.WhichOneof("change") for event in last.events] == ["cancelled"]
    assert not any([game.deal_seed, game.gridlock.deck, *(h.cards for h in game.gridlock.hands)])
    with refused("GAME_NOT_FOUND"):
        table.operator.game()
