"""Bare connections to one worker. They neither retry nor resume, so they hide nothing.

Each has `call(method, request, token)`, and `follow(request, token)`, which yields messages.
"""

import asyncio
from contextlib import contextmanager
from datetime import datetime

import aiohttp
import grpc
import orjson
from google.protobuf.json_format import MessageToDict
from google.rpc import code_pb2, error_details_pb2, status_pb2

from cardhall.v1 import service_pb2
from cardhall.v1.service_pb2 import PlayRequest, PlayResponse, StreamStateResponse
from cardhall.v1.service_pb2_grpc import GameServiceStub

DEADLINE = 3
"""Seconds. Shorter than the longest fault, so that a retry can overtake its first attempt."""

_RETRYABLE = {"UNAVAILABLE", "DEADLINE_EXCEEDED", "RESOURCE_EXHAUSTED", "CANCELLED"}


class Unknown(Exception):
    """The call may or may not have been carried out."""


class Refused(Exception):
    def __init__(self, reason, message):
        super().__init__(f"{reason}: {message}")
        self.reason = reason


class Grpc:
    def __init__(self, address):
        options = {
            "grpc.initial_reconnect_backoff_ms": 100,
            "grpc.max_reconnect_backoff_ms": 500,
            "grpc.enable_retries": 0,
            "grpc.enable_http_proxy": 0,
        }
        self._channel = grpc.aio.insecure_channel(address, list(options.items()))
        self.stub = GameServiceStub(self._channel)

    async def call(self, method, request, token):
        with _grpc_errors():
            send = getattr(self.stub, method)
            return await send(request, metadata=_bearer(token), timeout=DEADLINE)

    async def follow(self, request, token):
        call = self.stub.StreamState(request, metadata=_bearer(token))
        try:
            with _grpc_errors():
                while (message := await call.read()) is not grpc.aio.EOF:
                    yield message
        finally:
            call.cancel()

    async def close(self):
        await self._channel.close()


class Play:
    """One Play stream. While `attached`, it takes moves too."""

    def __init__(self, connection):
        self.attached = False
        self._stub = connection.stub
        self._steps = asyncio.Queue()
        self._answers = {}

    async def follow(self, request, token):
        self._steps.put_nowait(PlayRequest(attach=request))
        self._call = self._stub.Play(self._send(), metadata=_bearer(token))
        try:
            with _grpc_errors():
                while (message := await self._call.read()) is not grpc.aio.EOF:
                    self.attached = True
                    yield message
                    if answer := self._answers.pop(message.request_id, None):
                        answer.set_result(message)
        except asyncio.CancelledError:
            if asyncio.current_task().cancelling():
                raise
            raise Unknown("given up after a move went unanswered") from None
        finally:
            self.attached = False
            self._call.cancel()
            self._steps.put_nowait(None)
            while self._answers:
                self._answers.popitem()[1].set_result(None)

    async def submit(self, request):
        loop = asyncio.get_running_loop()
        answer = self._answers[request.request_id] = loop.create_future()
        self._steps.put_nowait(PlayRequest(submit=request))
        await asyncio.wait([answer], timeout=DEADLINE)
        if not answer.done():
            self.attached = False
            self._call.cancel()
        message = answer.result() if answer.done() else None
        if message is None:
            raise Unknown("no answer on the stream")
        if message.HasField("error"):
            raise _failure_in(message.error)
        return message

    async def _send(self):
        while (step := await self._steps.get()) is not None:
            yield step


class Rest:
    def __init__(self, url):
        self._session = aiohttp.ClientSession(
            url, connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout()
        )

    async def call(self, method, request, token):
        body = MessageToDict(request)
        verb = {"SubmitMove": "moves", "Resign": "resign", "JoinGame": "join"}.get(method)
        path = f"/v1/games/{body.pop('gameId')}/{verb}" if verb else "/v1/games"
        with _http_errors():
            async with (
                asyncio.timeout(DEADLINE),
                self._session.post(path, data=orjson.dumps(body), headers=_bearer(token)) as reply,
            ):
                return _parse(getattr(service_pb2, f"{method}Response"), await reply.read())

    async def follow(self, request, token):
        path = f"/v1/games/{request.game_id}/stream?after_version=0"
        headers = _bearer(token) + ((("Last-Event-ID", request.cursor),) if request.cursor else ())
        with _http_errors():
            async with self._session.get(path, headers=headers) as reply:
                if reply.status not in (200, 204):
                    _parse(StreamStateResponse, await reply.read())
                async for line in reply.content:
                    # A line that the end of the connection cut short was never delivered.
                    if line.startswith(b"data:") and line.endswith(b"\n"):
                        yield _parse(PlayResponse, line[5:])
                if reply.status != 204:
                    raise Unknown("the stream closed")

    async def close(self):
        await self._session.close()


def _bearer(token):
    return (("authorization", f"Bearer {token}"),) if token else ()


def _failure(status, reason, message):
    return Unknown(message) if status in _RETRYABLE else Refused(reason or status, message)


def _failure_in(status):
    info = error_details_pb2.ErrorInfo()
    any(detail.Unpack(info) for detail in status.details)
    return _failure(code_pb2.Code.Name(status.code), info.reason, status.message)


@contextmanager
def _grpc_errors():
    try:
        yield
    except grpc.aio.AioRpcError as error:
        if details := dict(tuple(error.trailing_metadata() or ())).get("grpc-status-details-bin"):
            raise _failure_in(status_pb2.Status.FromString(details)) from None
        if error.details() == "Internal error from Core":
            # What grpc.aio puts in place of the real status if a write races the end of a call.
            raise Unknown(error.details()) from None
        raise _failure(error.code().name, "", error.details()) from None


@contextmanager
def _http_errors():
    try:
        yield
    except (aiohttp.ClientError, OSError) as error:
        raise Unknown(repr(error)) from None


def _parse(message_type, text):
    body = orjson.loads(text)
    if error := body.get("error"):
        raise _failure(error["status"], error["details"][0].get("reason"), error["message"])
    return message_type(**_keywords(message_type.DESCRIPTOR, body))


def _keywords(descriptor, body):
    """ProtoJSON as a constructor's keywords, which is several times faster than `ParseDict`."""
    if descriptor.name == "Timestamp":
        return datetime.fromisoformat(body)
    if descriptor.name == "Duration":
        return {"seconds": int(body.removesuffix("s"))}
    keywords, fields = {}, descriptor.fields_by_camelcase_name
    for name, value in body.items():
        if value or value == {}:
            field = fields[name]
            if inner := field.message_type:
                many = type(value) is list
                value = [_keywords(inner, v) for v in value] if many else _keywords(inner, value)
            keywords[field.name] = value
    return keywords
