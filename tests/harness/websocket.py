"""Callers that play and follow games over WebSocket, with a stock client. The rest is REST."""

from contextlib import closing, suppress

import pytest
from google.protobuf import json_format
from websockets import ConnectionClosed
from websockets.sync.client import connect

from cardhall.v1.service_pb2 import (
    PlayRequest,
    PlayResponse,
    StreamStateResponse,
    SubmitMoveResponse,
)
from tests.harness.callers import PATIENCE, Refused, Rest


class JsonSocket(Rest):
    subprotocol = "cardhall.v1.json"

    def connect(self, target="/v1/play", **options):
        options = {"subprotocols": [self.subprotocol], "ping_interval": None} | options
        url = f"ws://{self._address}{target}"
        return connect(url, proxy=None, max_size=None, close_timeout=2, legacy=True, **options)

    def play(self, headers):
        return SocketPlay(self, self.connect(additional_headers=headers))

    def write(self, request):
        return json_format.MessageToJson(request)

    def read(self, frame):
        assert isinstance(frame, str)
        return json_format.Parse(frame, PlayResponse())

    def stream(self, rpc, request, headers):
        if rpc != "StreamState":
            yield from super().stream(rpc, request, headers)
            return
        with closing(self.play(headers)) as stream:
            stream.send(attach=request)
            for message in stream:
                yield StreamStateResponse.FromString(message.SerializeToString())

    def call(self, rpc, request, headers):
        """A move has a socket of its own. It reads the history, where a repeat finds its event."""
        if rpc == "SubmitMove":
            with closing(self.play(headers)) as stream:
                stream.send(attach={"game_id": request.game_id, "after_version": 0})
                stream.send(submit=request)
                events = []
                for message in stream:
                    events += message.events
                    if message.HasField("error"):
                        raise Refused(message.error)
                    if message.request_id:
                        event = events[message.move_version - 1]
                        return SubmitMoveResponse(game=message.game, event=event)
        return super().call(rpc, request, headers)  # A move too, if the outcome came first.


class ProtobufSocket(JsonSocket):
    subprotocol = "cardhall.v1.proto"

    def write(self, request):
        return request.SerializeToString()

    def read(self, frame):
        return PlayResponse.FromString(frame)


SOCKETS = [ProtobufSocket, JsonSocket]


class SocketPlay:
    """An open Play stream. Reading it ends at the outcome, or raises what ended it."""

    def __init__(self, wire, socket):
        self.wire, self.socket = wire, socket

    def send(self, **step):
        with suppress(ConnectionClosed):  # Reading says why.
            self.socket.send(self.wire.write(PlayRequest(**step)))

    def __iter__(self):
        return self

    def __next__(self):
        try:
            message = self.wire.read(self.socket.recv(PATIENCE))
        except ConnectionClosed as closed:
            if self.socket.close_code == 1000:
                raise StopIteration from None
            raise ConnectionError(closed) from None
        if message.HasField("error") and not message.request_id:
            with pytest.raises(ConnectionClosed):
                self.socket.recv(PATIENCE)
            assert self.socket.close_code not in (1000, 1006)
            raise Refused(message.error)
        return message

    def close(self):
        self.socket.close()
