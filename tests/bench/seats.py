"""A player's own connection to a worker, in each of the ways to play.

Every answer and every update is checked, so that an error or a gap can never count as a move.
"""

import asyncio
from functools import cache
from os import urandom

import grpc
import orjson
from google.protobuf.json_format import MessageToDict

from cardhall.v1 import service_pb2 as api
from cardhall.v1.game_pb2 import Move
from cardhall.v1.service_pb2_grpc import GameServiceStub
from tests.bench.http import BINARY, TEXT, Http, Json, Overloaded


def own_channel(worker):
    return grpc.aio.insecure_channel(worker.grpc, [("grpc.use_local_subchannel_pool", 1)])


class Seat:
    """`message` is the newest that the seat's stream has brought, and `game` is its view."""

    def __init__(self, worker, legal_moves=False):
        self.worker = worker
        self.legal_moves = legal_moves
        self.message = self.game = None
        self.version = 0
        self._waiter = self._listener = None

    async def sit(self, game_id, token):
        self.game_id, self.token, self.version = game_id, token, 0
        self._listener = asyncio.create_task(self._listen())
        self._listener.add_done_callback(self._wake)
        await self.reach(1)

    async def reach(self, version):
        while self.version < version:
            if self._listener.done():
                self._listener.result()
                raise AssertionError("the stream ended early")
            self._waiter = asyncio.get_running_loop().create_future()
            await self._waiter

    async def stream_ended(self):
        await self._listener

    async def close(self):
        if self._listener:
            self._listener.cancel()

    def _attach(self):
        return api.StreamStateRequest(game_id=self.game_id, include_legal_moves=self.legal_moves)

    def _request(self, move):
        return api.SubmitMoveRequest(
            game_id=self.game_id,
            move=move,
            expected_version=self.version,
            request_id=urandom(16).hex(),
        )

    def _json_request(self, move):
        return {
            "move": _as_json(move.SerializeToString()),
            "expectedVersion": self.version,
            "requestId": urandom(16).hex(),
        }

    def _take(self, message):
        self.message, self.game, version = message, message.game, message.game.version
        expected = range(self.version + 1, version + 1) if self.version else ()
        assert [event.version for event in message.events] == list(expected), "a gap"
        self.version = version
        self._wake()

    def _wake(self, *_):
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)


class GrpcSeat(Seat):
    def __init__(self, worker, legal_moves=False, channel=None):
        super().__init__(worker, legal_moves)
        self._channel = channel or own_channel(worker)
        self._stub = GameServiceStub(self._channel)

    @property
    def _metadata(self):
        return [("authorization", f"Bearer {self.token}")] if self.token else []

    async def close(self):
        await super().close()
        await self._channel.close()


class UnarySeat(GrpcSeat):
    async def submit(self, move):
        request = self._request(move)
        answer = await self._stub.SubmitMove(request, metadata=self._metadata)
        assert answer.event.version == answer.game.version == request.expected_version + 1
        return answer

    async def _listen(self):
        async for message in self._stub.StreamState(self._attach(), metadata=self._metadata):
            self._take(message)


class TwoWaySeat(Seat):
    """Its moves and its news share a stream."""

    async def submit(self, move):
        version = self.version + 1
        request_id = await self._send_move(move)
        await self.reach(version)
        assert self._answer == (request_id, version)

    def _take(self, message):
        if message.request_id:
            self._answer = message.request_id, message.move_version
            assert message.move_version, message.error
        super()._take(message)


class PlaySeat(TwoWaySeat, GrpcSeat):
    async def _send_move(self, move):
        await self._call.write(api.PlayRequest(submit=(request := self._request(move))))
        return request.request_id

    async def _listen(self):
        self._call = self._stub.Play(metadata=self._metadata)
        await self._call.write(api.PlayRequest(attach=self._attach()))
        async for message in self._call:
            self._take(message)


class ProtobufSeat(TwoWaySeat):
    """A WebSocket for each game, with the credential in its first message as in a browser."""

    _subprotocol, _opcode = "cardhall.v1.proto", BINARY
    _read = staticmethod(api.PlayResponse.FromString)
    _write = staticmethod(api.PlayRequest.SerializeToString)

    async def _send_move(self, move):
        step = api.PlayRequest(submit=self._request(move))
        self._socket.send_frame(BINARY, step.SerializeToString())
        return step.submit.request_id

    async def _listen(self):
        socket = self._socket = await Http.to(self.worker)
        try:
            await socket.upgrade(self._subprotocol)
            first = api.PlayRequest(attach=self._attach(), credential=self.token)
            socket.send_frame(self._opcode, self._write(first))
            async for frame in socket.frames():
                if not self.version and b"OVERLOADED" in frame:
                    raise Overloaded
                message = self._read(frame)
                assert message.cursor, message.error
                self._take(message)
        finally:
            socket.close()


class JsonSeat(ProtobufSeat):
    _subprotocol, _opcode = "cardhall.v1.json", TEXT
    _read = staticmethod(lambda frame: Json(orjson.loads(frame)))
    _write = staticmethod(lambda step: orjson.dumps(MessageToDict(step)))

    async def _send_move(self, move):
        submit = self._json_request(move)
        self._socket.send_frame(TEXT, orjson.dumps({"submit": submit}))
        return submit["requestId"]


class RestSeat(Seat):
    _calls = None

    async def submit(self, move):
        self._calls = self._calls or await Http.to(self.worker)
        version, body = self.version, self._json_request(move)
        answer = await self._calls.call(f"/v1/games/{self.game_id}/moves", self.token, body)
        assert answer.event.version == answer.game.version == version + 1

    async def _listen(self):
        stream = await Http.to(self.worker)
        query = "?includeLegalMoves=" + ("true" if self.legal_moves else "false")
        try:
            async for data in stream.events(f"/v1/games/{self.game_id}/stream{query}", self.token):
                self._take(Json(orjson.loads(data)))
        finally:
            stream.close()

    async def close(self):
        await super().close()
        if self._calls:
            self._calls.close()


@cache
def _as_json(move):
    return MessageToDict(Move.FromString(move))
