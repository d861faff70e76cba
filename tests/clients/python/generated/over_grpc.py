"""Plays through the code that `buf generate` writes. Usage: over_grpc.py HOST:PORT KEY GAME"""

import random
import sys

import grpc

from cardhall.v1 import game_pb2, service_pb2, service_pb2_grpc

address, key, kind = sys.argv[1:]
hall = service_pb2_grpc.GameServiceStub(
    grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
)


def bearer(token):
    return [("authorization", f"Bearer {token}")]


seats = [{"name": name} for name in ("North", "South", "East")[: 3 if kind == "shift" else 2]]
request = service_pb2.CreateGameRequest(seats=seats, max_turns=8, **{kind: {}})
created = hall.CreateGame(request, metadata=bearer(key))
tokens = {each.seat: each.token for each in created.seat_tokens}

game = created.game
look = service_pb2.GetGameRequest(game_id=game.game_id, include_legal_moves=True)
stream = hall.StreamState(service_pb2.StreamStateRequest(game_id=game.game_id, after_version=0))
while game.status != game_pb2.STATUS_FINISHED:
    seat = bearer(tokens[game.to_act[0]])
    move = random.choice(hall.GetGame(look, metadata=seat).game.legal_moves)
    submit = service_pb2.SubmitMoveRequest(game_id=game.game_id, move=move)
    game = hall.SubmitMove(submit, metadata=seat).game

assert sum(len(message.events) for message in stream) == game.version
print(game_pb2.Reason.Name(game.outcome.reason))
