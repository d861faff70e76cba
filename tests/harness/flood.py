"""Calls sent at a fixed rate whatever the answers, as a crowd sends them.

gRPC's own client costs as much as the server's refusal, and could not overload it from one core.
So these speak just enough HTTP/2 and HTTP/1.1 themselves.
"""

import asyncio
import struct
from collections import Counter
from time import perf_counter

from tests.harness.callers import Rest
from tests.harness.ports import HOST

_DATA, _HEADERS, _RESET, _SETTINGS, _PING, _WINDOW = 0, 1, 3, 4, 6, 8
_END_STREAM, _END_HEADERS, _ACK = 1, 4, 1
_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"


class Tally:
    """What became of each call. One that is answered after its deadline is `late`."""

    def __init__(self, deadline):
        self.deadline = deadline
        self.outcomes = Counter()
        self.refusal_times = []
        self.on_answer = lambda outcome: None

    def note(self, outcome, began):
        took = perf_counter() - began
        self.outcomes["late" if took > self.deadline else outcome] += 1
        if outcome == "refused":
            self.refusal_times.append(took)
        self.on_answer(outcome)


class GrpcFlood(asyncio.Protocol):
    @classmethod
    async def to(cls, worker, tally, rpc, request):
        headers = {
            "grpc-timeout": f"{round(tally.deadline * 1000)}m",
            "authorization": f"Bearer {worker.api_key}",
        }
        path = f"/cardhall.v1.GameService/{rpc}"
        flood = cls(tally, _grpc_headers(path, headers), request.SerializeToString())
        await asyncio.get_running_loop().create_connection(lambda: flood, HOST, worker.grpc_port)
        return flood

    def __init__(self, tally, headers, message):
        self._tally = tally
        self._headers = headers
        self._message = struct.pack(">BI", 0, len(message)) + message
        self._began, self._answered = {}, set()
        self._stream, self._received = -1, b""

    def connection_made(self, transport):
        self._transport = transport
        no_header_table, wide = struct.pack(">HI", 1, 0), (2**31 - 2**16).to_bytes(4)
        transport.write(
            _PREFACE + _frame(_SETTINGS, 0, 0, no_header_table) + _frame(_WINDOW, 0, 0, wide)
        )

    def send(self, count):
        frames = []
        for _ in range(count):
            self._stream += 2
            self._began[self._stream] = perf_counter()
            frames.append(_frame(_HEADERS, _END_HEADERS, self._stream, self._headers))
            frames.append(_frame(_DATA, _END_STREAM, self._stream, self._message))
        self._transport.write(b"".join(frames))

    def data_received(self, data):
        data, at = self._received + data, 0
        while len(data) - at >= 9 and (end := at + 9 + int.from_bytes(data[at : at + 3])) <= len(
            data
        ):
            self._on_frame(*struct.unpack_from(">BBI", data, at + 3), data[at + 9 : end])
            at = end
        self._received = data[at:]

    def close(self):
        self._transport.abort()

    def _on_frame(self, kind, flags, stream, payload):
        if kind in (_SETTINGS, _PING) and not flags & _ACK:
            self._transport.write(_frame(kind, _ACK, 0, payload if kind == _PING else b""))
        elif kind == _DATA and payload:
            self._answered.add(stream)
        elif stream in self._began and (kind == _RESET or flags & _END_STREAM):
            refused = b"grpc-status\x018" in payload and b"grpc-status-details-bin" in payload
            outcome = "ok" if stream in self._answered else "refused" if refused else "failed"
            self._answered.discard(stream)
            self._tally.note(outcome, self._began.pop(stream))


class RestFlood:
    """Opens another connection whenever all are busy, and drops one whose deadline has passed."""

    @classmethod
    async def to(cls, worker, tally, rpc, request):
        verb, target, body = Rest(worker).prepare(rpc, request)
        head = f"{verb} {target} HTTP/1.1\r\nHost: {HOST}\r\nContent-Length: {len(body or '')}\r\n"
        text = f"{head}Authorization: Bearer {worker.api_key}\r\n\r\n{body or ''}"
        return cls(worker.http_port, tally, text.encode())

    def __init__(self, port, tally, request):
        self._port, self._tally, self._request = port, tally, request
        self._idle, self._busy, self._opening = [], {}, set()

    def send(self, count):
        while (
            self._busy and perf_counter() - next(iter(self._busy.values())) > self._tally.deadline
        ):
            late = next(iter(self._busy))
            late.transport.abort()
            self._tally.note("late", self._busy.pop(late))
        for _ in range(count):
            if self._idle:
                self._ask(self._idle.pop(), perf_counter())
            else:
                self._opening.add(task := asyncio.create_task(self._open(perf_counter())))
                task.add_done_callback(self._opening.discard)

    def close(self):
        for task in self._opening:
            task.cancel()
        for connection in *self._idle, *self._busy:
            connection.transport.abort()

    async def _open(self, began):
        connect = asyncio.get_running_loop().create_connection
        self._ask((await connect(lambda: _Http(self._on_answer), HOST, self._port))[1], began)

    def _ask(self, connection, began):
        self._busy[connection] = began
        connection.transport.write(self._request)

    def _on_answer(self, connection, answer):
        refused = b"OVERLOADED" in answer and b"Retry-After" in answer
        outcome = "ok" if answer[9:12] == b"200" else "refused" if refused else "failed"
        self._idle.append(connection)
        self._tally.note(outcome, self._busy.pop(connection))


class _Http(asyncio.Protocol):
    def __init__(self, on_answer):
        self._on_answer, self._received = on_answer, b""

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self._received += data
        head, _, body = self._received.partition(b"\r\n\r\n")
        if body and b"Content-Length: %d\r\n" % len(body) in head + b"\r\n":
            answer, self._received = self._received, b""
            self._on_answer(self, answer)


async def offer(flood, rate, seconds):
    began, sent = perf_counter(), 0
    while (elapsed := perf_counter() - began) < seconds:
        flood.send(due := int(elapsed * rate) - sent)
        sent += due
        await asyncio.sleep(0.002)


def unanswerable_call(path):
    """The bytes of a gRPC call with an empty message, whose flow control lets no reply in."""
    return (
        _PREFACE
        + _frame(_SETTINGS, 0, 0, struct.pack(">HI", 4, 0))
        + _frame(_HEADERS, _END_HEADERS, 1, _grpc_headers(path, {}))
        + _frame(_DATA, _END_STREAM, 1, bytes(5))
    )


def _grpc_headers(path, more):
    headers = {":method": "POST", ":scheme": "http", ":path": path, ":authority": HOST}
    headers |= {"te": "trailers", "content-type": "application/grpc", **more}
    return b"".join(b"\0" + _text(name) + _text(value) for name, value in headers.items())


def _text(text):
    return bytes([len(text)]) + text.encode()


def _frame(kind, flags, stream, payload):
    return len(payload).to_bytes(3) + struct.pack(">BBI", kind, flags, stream) + payload
