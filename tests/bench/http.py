"""Just enough HTTP and WebSocket for the load to cost less than the server: it shares a core."""

import asyncio
import re
from functools import cache

import orjson

from tests.harness.ports import HOST

TEXT, BINARY, CLOSE, PING, PONG = 1, 2, 8, 9, 10
_LENGTH = re.compile(rb"Content-Length: (\d+)")


class Overloaded(Exception):
    """The worker refused a call, and it may be tried again."""


class Json:
    """A JSON object, read as if it were the protobuf message."""

    __slots__ = ("fields",)

    def __init__(self, fields):
        self.fields = fields

    def __getattr__(self, name):
        value = self.fields[_camel(name)]
        if type(value) is dict:
            return Json(value)
        is_objects = type(value) is list and value and type(value[0]) is dict
        return [Json(item) for item in value] if is_objects else value


@cache
def _camel(name):
    return re.sub("_(.)", lambda letter: letter[1].upper(), name)


class Http:
    def __init__(self, reader, writer):
        self._reader, self._writer = reader, writer

    @classmethod
    async def to(cls, worker):
        return cls(*await asyncio.open_connection(HOST, worker.http_port))

    async def call(self, path, token, body=None):
        head = await self._send(path, token, body)
        return Json(orjson.loads(await self._reader.readexactly(int(_LENGTH.search(head)[1]))))

    async def events(self, path, token):
        """The data of each event. The server sends one to a chunk."""
        await self._send(path, token, None)
        while size := int(await self._reader.readline(), 16):
            event = await self._reader.readexactly(size + 2)
            assert event.startswith(b"id: "), event
            yield event.partition(b"\ndata: ")[2]

    async def upgrade(self, subprotocol):
        lines = ["GET /v1/play HTTP/1.1", f"Host: {HOST}", "Connection: Upgrade"]
        lines += ["Upgrade: websocket", f"Sec-WebSocket-Protocol: {subprotocol}"]
        lines += ["Sec-WebSocket-Version: 13", f"Sec-WebSocket-Key: {'A' * 22}=="]
        self._writer.write("\r\n".join(lines).encode() + b"\r\n\r\n")
        head = await self._reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 101"), head

    def send_frame(self, opcode, data):
        """The mask is zeros, which costs the server as much as any other."""
        size = len(data)
        length = bytes([0x80 | size]) if size < 126 else b"\xfe" + size.to_bytes(2)
        self._writer.write(bytes([0x80 | opcode]) + length + bytes(4) + data)

    async def frames(self):
        """Each message, until the server closes after the outcome."""
        while True:
            first, size = await self._reader.readexactly(2)
            if size >= 126:
                size = int.from_bytes(await self._reader.readexactly(2 if size == 126 else 8))
            data = await self._reader.readexactly(size)
            if first == 0x80 | CLOSE:
                assert int.from_bytes(data[:2]) == 1000, data
                self.send_frame(CLOSE, data)
                return
            if first == 0x80 | PING:
                self.send_frame(PONG, data)
            else:
                yield data

    def close(self):
        self._writer.close()

    async def _send(self, path, token, body):
        content = b"" if body is None else orjson.dumps(body)
        lines = [f"{'POST' if content else 'GET'} {path} HTTP/1.1", f"Host: {HOST}"]
        lines += [f"Authorization: Bearer {token}"] if token else []
        if content:
            lines += ["Content-Type: application/json", f"Content-Length: {len(content)}"]
        self._writer.write("\r\n".join(lines).encode() + b"\r\n\r\n" + content)
        head = await self._reader.readuntil(b"\r\n\r\n")
        if head.startswith(b"HTTP/1.1 429"):
            raise Overloaded(await self._reader.readexactly(int(_LENGTH.search(head)[1])))
        assert head.startswith(b"HTTP/1.1 200"), head + await self._reader.read(1000)
        return head
