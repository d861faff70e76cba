"""Just enough HTTP for the load to cost less than the server does: it has one core, with Redis."""

import asyncio
import re
from functools import cache

import orjson

from tests.harness.ports import HOST

_LENGTH = re.compile(rb"Content-Length: (\d+)")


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
        assert head.startswith(b"HTTP/1.1 200"), head + await self._reader.read(1000)
        return head
