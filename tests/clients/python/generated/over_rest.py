"""Plays through the code that openapi-python-client writes. Usage: over_rest.py URL KEY GAME"""

import json
import random
import sys

from cardhall_client import AuthenticatedClient, models
from cardhall_client.api.default import (
    create_game,
    delete_game,
    get_game,
    join_game,
    list_events,
    list_games,
    resign,
    stream_state,
    submit_move,
)

url, key, kind = sys.argv[1:]


def client(token):
    return AuthenticatedClient(url, token, httpx_args={"trust_env": False})


def call(operation, token, *path, **arguments):
    """Also checks that the generated types hold all of the reply."""
    response = operation.sync_detailed(*path, client=client(token), **arguments)
    assert response.status_code == 200, response.content
    assert shape(response.parsed.to_dict()) == shape(json.loads(response.content))
    return response.parsed


def shape(value):
    """Without its strings, since a time may be written in two ways."""
    if isinstance(value, dict):
        return {name: shape(each) for name, each in value.items()}
    if isinstance(value, list):
        return [shape(each) for each in value]
    return str if isinstance(value, str) else value


options = {"shift": models.ShiftOptions(), "gridlock": models.GridlockOptions()}
request = models.CreateGameRequest(
    seats=[models.SeatSpec(open_=True)] * (3 if kind == "shift" else 2),
    clock=models.Clock(move_time="600s"),
    max_turns=8,
    **{kind: options[kind]},
)
created = call(create_game, key, body=request)
game_id, joining = created.game.game_id, models.JoinGameRequest(name="South")
left = call(join_game, created.invite_token, game_id, body=joining)
call(resign, left.seat_token, game_id, body=models.ResignRequest())
joins = [call(join_game, created.invite_token, game_id, body=joining) for _ in request.seats]
tokens = {joined.seat: joined.seat_token for joined in joins}

game = joins[-1].game
while game.status != models.Status.STATUS_FINISHED:
    token = tokens[game.to_act[0]]
    move = random.choice(call(get_game, token, game_id, include_legal_moves=True).game.legal_moves)
    assert isinstance(move, models.Move)
    game = call(submit_move, token, game_id, body=models.SubmitMoveRequest(move=move)).game

events = call(list_events, key, game_id).events
assert all(isinstance(event, models.Event) for event in events)
stream = stream_state.sync(game_id, client=client(key), after_version=0)
data = [line.removeprefix("data:") for line in stream.splitlines() if line.startswith("data:")]
assert models.StreamStateResponse.from_dict(json.loads(data[-1])).events[-1] == events[-1]
assert call(list_games, key, status=models.Status.STATUS_FINISHED, page_size=1).games
call(delete_game, key, game_id)
assert get_game.sync(game_id, client=client(key)).error.details[0].reason == "GAME_NOT_FOUND"
print(game.outcome.reason)
