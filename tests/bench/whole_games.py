"""Whole games on Cardhall: create, join two seats, connect, make 30 moves, disconnect."""

import asyncio
from random import Random
from uuid import uuid4

import grpc
from google.protobuf.json_format import ParseDict

from cardhall.v1 import service_pb2 as api
from cardhall.v1.service_pb2_grpc import GameServiceStub
from tests.bench.http import Http, Overloaded
from tests.bench.seats import (
    GrpcSeat,
    JsonSeat,
    PlaySeat,
    ProtobufSeat,
    RestSeat,
    UnarySeat,
    own_channel,
)
from tests.bench.workload import gridlock_move

MOVES = 30
NAMES = "North", "South"
_NEW_GAME = {"seats": [{"open": True}] * 2, "gridlock": {}, "maxTurns": MOVES}


class RestLobby:
    def __init__(self, worker):
        self._worker, self._http = worker, None

    async def create(self, request_id):
        self._http = self._http or await Http.to(self._worker)
        body = _NEW_GAME | {"requestId": request_id}
        return await self._http.call("/v1/games", self._worker.api_key, body)

    async def join(self, created, name, request_id):
        body = {"name": name, "requestId": request_id}
        path = f"/v1/games/{created.game.game_id}/join"
        return await self._http.call(path, created.invite_token, body)


class GrpcLobby:
    _new_game = ParseDict(_NEW_GAME, api.CreateGameRequest())

    def __init__(self, worker):
        self._key, self._stub = worker.api_key, GameServiceStub(own_channel(worker))

    async def create(self, request_id):
        request = api.CreateGameRequest(request_id=request_id)
        request.MergeFrom(self._new_game)
        return await self._stub.CreateGame(request, metadata=_bearer(self._key))

    async def join(self, created, name, request_id):
        request = api.JoinGameRequest(
            game_id=created.game.game_id, name=name, request_id=request_id
        )
        return await self._stub.JoinGame(request, metadata=_bearer(created.invite_token))


class Players:
    """Two players, who each open a connection of their own for each game."""

    def __init__(self, worker, way, seed):
        self._worker, self._way, self._chance = worker, way, Random(seed)
        self._lobby = (GrpcLobby if issubclass(way, GrpcSeat) else RestLobby)(worker)
        self._seats = []

    @property
    def over(self):
        return not (self._seats and self._seats[0].game.to_act)

    async def deal(self):
        await self._disconnect()
        created = await _patiently(self._lobby.create, str(uuid4()))
        tokens = [
            (await _patiently(self._lobby.join, created, name, str(uuid4()))).seat_token
            for name in NAMES
        ]
        await self._connect(created.game.game_id, tokens)

    async def move(self):
        mover = self._seats[self._seats[0].game.to_act[0] - 1]
        version = mover.version + 1
        await mover.submit(gridlock_move(mover.game, self._chance))
        for seat in self._seats:
            await seat.reach(version)

    async def _connect(self, game_id, tokens):
        self._seats = [self._way(self._worker, legal_moves=True) for _ in tokens]
        for seat, token in zip(self._seats, tokens, strict=True):
            await _patiently(seat.sit, game_id, token)

    async def _disconnect(self):
        for seat in self._seats:
            await seat.stream_ended()
            await seat.close()


class Service(Players):
    """Another service, which relays both seats' moves as calls on a lasting connection, and
    follows each game on one stream. That stream is the first seat's."""

    async def move(self):
        [stream] = self._seats
        mover, version = stream.game.to_act[0], stream.version + 1
        stream.token = self._tokens[mover - 1]
        move = gridlock_move(stream.game, self._chance, replacing=mover == 1)
        await _patiently(stream.submit, move)
        await stream.reach(version)

    async def _connect(self, game_id, tokens):
        self._tokens = tokens
        self._seats = self._seats or [self._way(self._worker, legal_moves=True)]
        await _patiently(self._seats[0].sit, game_id, tokens[0])

    async def _disconnect(self):
        for seat in self._seats:
            await seat.stream_ended()


WAYS = {
    "websocket": (Players, ProtobufSeat),
    "websocket-json": (Players, JsonSeat),
    "grpc-play": (Players, PlaySeat),
    "grpc-unary": (Service, UnarySeat),
    "rest": (Service, RestSeat),
}


def _bearer(token):
    return [("authorization", f"Bearer {token}")]


async def _patiently(call, *arguments):
    """A worker at full load refuses some calls. Its refusals count towards its cost."""
    for _ in range(200):
        try:
            return await call(*arguments)
        except Overloaded:
            pass
        except grpc.aio.AioRpcError as error:
            if error.code() != grpc.StatusCode.RESOURCE_EXHAUSTED:
                raise
        await asyncio.sleep(0.1)
    raise AssertionError("the worker stays overloaded")
