"""The least that a server on Cardhall's libraries could spend on the benchmark's games.

Each handler parses its request, makes one Redis round trip, and sends the bytes that a real worker
sent at that point of a recorded game. It knows no rules, and checks and encodes nothing.
"""

import asyncio
import gc
import pickle
import sys
from dataclasses import dataclass, field
from pathlib import Path
from secrets import token_hex

import grpc
import orjson
import uvloop
from aiohttp import WSMsgType, web
from redis.asyncio import Connection

from cardhall.v1 import service_pb2 as api
from cardhall_server.redis.link import Link
from cardhall_server.transport.grpc.server import batch_scheduled_threads

HOST = "127.0.0.1"


@dataclass
class Game:
    joined: int = 0
    moves: int = 0
    streams: dict = field(default_factory=dict)
    over: asyncio.Event = field(default_factory=asyncio.Event)


class Replay:
    """Plays every game as a copy of the recording, whose layout floor.py gives."""

    def __init__(self, recording, redis):
        self._recording, self._redis, self._games = recording, redis, {}

    async def create(self, encoding):
        self._games[game_id := token_hex(16)] = Game()
        await self._round_trip(game_id)
        created = self._recording["created"][encoding]
        return created.replace(self._recording["game_id"], game_id.encode())

    async def join(self, encoding, game_id):
        game = await self._round_trip(game_id)
        game.joined += 1
        return self._recording["joined"][game.joined - 1][encoding]

    async def follow(self, encoding, game_id, token, send, request_ids=None):
        """A stream until its game ends. A two-way stream makes a move for each request id."""

        async def play():
            async for request_id in request_ids:
                await self.move(encoding, game_id, (seat, request_id.encode()))

        game = await self._round_trip(game_id)
        seat = self._recording["tokens"].index(token.removeprefix("Bearer "))
        game.streams[seat] = send
        await send(self._recording["opening"][seat][encoding])
        playing = request_ids and asyncio.create_task(play())
        await game.over.wait()
        if playing:
            playing.cancel()

    async def move(self, encoding, game_id, submitted=(None, None)):
        game, (mover, request_id) = await self._round_trip(game_id), submitted
        turn = self._recording["turns"][game.moves]
        game.moves += 1
        for seat, send in game.streams.items():
            if seat == mover:
                await send(turn["answer"][encoding].replace(turn["request_id"], request_id))
            else:
                await send(turn["news"][seat][encoding])
        if turn is self._recording["turns"][-1]:
            self._games.pop(game_id).over.set()
        return turn["reply"][encoding]

    async def _round_trip(self, game_id):
        await self._redis.send("INCR", game_id)
        return self._games[game_id]


class Http:
    def __init__(self, replay):
        self._replay = replay

    async def serve(self, request):
        match request.path.split("/")[2:]:
            case ["play"]:
                return await self._socket(request)
            case ["games", game_id, "stream"]:
                return await self._events(request, game_id)
            case ["games", game_id, "moves"]:
                answer = self._replay.move("json", game_id)
            case ["games", game_id, "join"]:
                answer = self._replay.join("json", game_id)
            case _:
                answer = self._replay.create("json")
        orjson.loads(await request.read())
        return web.Response(body=await answer, content_type="application/json")

    async def _events(self, request, game_id):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)

        def send(data):
            return response.write(b"id: 0\ndata: %b\n\n" % data)

        await self._replay.follow("json", game_id, request.headers["Authorization"], send)
        return response

    async def _socket(self, request):
        offer = request.headers["Sec-WebSocket-Protocol"]
        socket = web.WebSocketResponse(protocols=[offer], compress=False, decode_text=False)
        await socket.prepare(request)
        first = (await socket.receive()).data
        if offer.endswith("json"):
            encoding, kind, first = "json", WSMsgType.TEXT, orjson.loads(first)
            place = first["attach"]["gameId"], first["credential"]
            ids = (orjson.loads(frame.data)["submit"]["requestId"] async for frame in socket)
        else:
            encoding, kind, first = "proto", WSMsgType.BINARY, api.PlayRequest.FromString(first)
            place = first.attach.game_id, first.credential
            ids = (api.PlayRequest.FromString(f.data).submit.request_id async for f in socket)
        await self._replay.follow(encoding, *place, lambda data: socket.send_frame(data, kind), ids)
        await socket.close()
        return socket


def grpc_handlers(replay):
    async def create(_, context):
        return await replay.create("proto")

    async def join(request, context):
        return await replay.join("proto", request.game_id)

    async def move(request, context):
        return await replay.move("proto", request.game_id)

    async def follow(request, context, request_ids=None):
        token = dict(context.invocation_metadata())["authorization"]
        await replay.follow("proto", request.game_id, token, context.write, request_ids)

    async def play(steps, context):
        first = await context.read()
        await follow(first.attach, context, (step.submit.request_id async for step in steps))

    unary = grpc.unary_unary_rpc_method_handler
    return {
        "CreateGame": unary(create, api.CreateGameRequest.FromString),
        "JoinGame": unary(join, api.JoinGameRequest.FromString),
        "SubmitMove": unary(move, api.SubmitMoveRequest.FromString),
        "StreamState": grpc.unary_stream_rpc_method_handler(
            follow, api.StreamStateRequest.FromString
        ),
        "Play": grpc.stream_stream_rpc_method_handler(play, api.PlayRequest.FromString),
    }


async def main(recording, redis_port, grpc_port, http_port):
    """Redis's connection, gRPC's threads and the garbage collector are set up as in a worker."""
    connection = Connection(host=HOST, port=int(redis_port), socket_timeout=None, protocol=2)
    await connection.connect()
    replay = Replay(recording, Link(connection))
    with batch_scheduled_threads():
        server = grpc.aio.server(options=[("grpc.enable_channelz", 0), ("grpc.http2.bdp_probe", 0)])
        service = api.DESCRIPTOR.services_by_name["GameService"].full_name
        handlers = grpc.method_handlers_generic_handler(service, grpc_handlers(replay))
        server.add_generic_rpc_handlers([handlers])
        server.add_insecure_port(f"{HOST}:{grpc_port}")
        await server.start()
    http = web.Server(Http(replay).serve, access_log=None)
    await asyncio.get_running_loop().create_server(http, HOST, int(http_port), backlog=4096)
    gc.freeze()
    gc.set_threshold(20_000)
    print("ready", flush=True)
    await server.wait_for_termination()


if __name__ == "__main__":
    uvloop.run(main(pickle.loads(Path(sys.argv[1]).read_bytes()), *sys.argv[2:]))
