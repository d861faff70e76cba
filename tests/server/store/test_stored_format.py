"""Games written by every released format still open, and play on."""

import json
from random import Random

import pytest

from cardhall.v1.event_pb2 import CAUSE_BOT, CAUSE_TIMEOUT
from cardhall.v1.game_pb2 import STATUS_FINISHED, STATUS_WAITING
from cardhall_engine.table.audit import audit
from cardhall_server.store.codec import NEWEST_FORMAT
from tests.harness.callers import Refused
from tests.harness.wait import until
from tests.server.store.formats import fixture


def test_the_current_format_has_a_fixture():
    assert (fixture.FOLDER / f"{NEWEST_FORMAT.decode()}.json").exists()


@pytest.mark.parametrize("file", sorted(fixture.FOLDER.glob("*.json")), ids=lambda file: file.stem)
def test_stored_games_open_and_play_on(start_redis, start_worker, call, file):
    stored, server = json.loads(file.read_text()), start_redis()
    # Without its queues, the server leaves each game as it was written.
    queues = [entry for entry in stored["redis"] if fixture.is_queue(entry)]
    fixture.load(server.client, [entry for entry in stored["redis"] if entry not in queues])
    api = call(start_worker(redis_url=server.url))
    games = stored["games"]

    for game in games.values():
        repeat_requests(api, game)
        seen = fixture.observe(api, game)
        assert seen == {name: game[name] for name in seen}
    assert fixture.list_games(api) == stored["listings"]
    with api.StreamChanges() as changes:
        unseen = {game["id"] for game in games.values()}
        while unseen:
            changed = {game.game_id for game in next(changes).games}
            assert changed
            unseen -= changed

    fixture.keep_for_good(server.client, stored["redis"])
    fixture.load(server.client, queues)
    for name, game in games.items():
        operator = api.but(game_id=game["id"])
        if "due for" in name:
            version = game["view of operator"]["version"]
            [event, *_] = until(lambda them=operator, known=version: them.events()[known:])
            assert event.cause == (CAUSE_TIMEOUT if "timeout" in name else CAUSE_BOT)
        play_out(operator, game["tokens"])
    assert not api.ListGames(status="STATUS_PLAYING").games


def repeat_requests(api, game):
    """Each is known for a repeat, so it gives its old answer and changes nothing."""
    tokens = game["tokens"]
    if game["create"]:
        created = api.CreateGame(**game["create"])
        assert (created.game.game_id, created.invite_token) == (game["id"], tokens["guest"])
        assigned = {
            event["seat"] for event in game["events of seat 1"]["events"] if "assigned" in event
        }
        for seat in created.seat_tokens:
            assert (seat.token == tokens.get(f"seat {seat.seat}")) == (seat.seat not in assigned)
    for repeat in game["repeats"]:
        caller = api.but(token=tokens.get(repeat["as"], api.token), game_id=game["id"])
        answer = getattr(caller, repeat["rpc"])(**repeat["request"])
        if repeat["rpc"] in ("JoinGame", "FindMatch"):
            assert answer.seat_token == tokens[f"seat {answer.seat}"]
        if repeat["rpc"] == "AssignSeat":
            assert answer.seat_token == tokens.get(f"seat {repeat['request']['seat']}", "")


def play_out(operator, tokens):
    """A clock may have run out since the game was written, so a call may lose to the server's."""
    chance, tokens = Random(1), dict(tokens)

    def persons_turn_or_end():
        game = operator.game()
        seats = [game.seats[seat - 1] for seat in game.to_act]
        return all(not (seat.bot or seat.autoplay or seat.resigned) for seat in seats) and game

    while (game := until(persons_turn_or_end)).status != STATUS_FINISHED:
        if any(seat.reserved for seat in game.seats):
            answer = operator.attempt("EndGame")
        elif game.status == STATUS_WAITING:
            answer = operator.but(token=tokens["guest"]).attempt("JoinGame", name="South")
            if not isinstance(answer, Refused):
                tokens[f"seat {answer.seat}"] = answer.seat_token
        else:
            seat = operator.but(token=tokens[f"seat {game.to_act[0]}"])
            move = chance.choice(seat.game(include_legal_moves=True).legal_moves or [None])
            answer = move and seat.attempt("SubmitMove", move=move, expected_version=game.version)
        if isinstance(answer, Refused):
            assert operator.events()[game.version].cause == CAUSE_TIMEOUT, answer
    audit(game, operator.events())
