"""How long calls wait inside gRPC's core, which queues them and does not say when they came.

While calls are arriving, the worker sends one of its own through the same queue now and then.
Every call that comes out ahead of such a marker has waited at least as long as the marker has.
"""

import asyncio
from collections.abc import Mapping
from math import inf
from secrets import token_hex
from time import perf_counter
from typing import Final

import grpc

_MARKER: Final = f"cardhall-marker-{token_hex(8)}"
_INTERVAL: Final = 0.05
_FEWEST_CALLS: Final = 8
"""Between markers, so that a quiet worker spends next to nothing on them."""
_GIVE_UP: Final = 10.0


class Backlog:
    def __init__(self, own_channel: grpc.aio.Channel, path: str) -> None:
        """`path` names a method whose calls go through the queue."""
        self.path = path
        self.refused_markers = 0
        self._send: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes] = own_channel.unary_unary(path)
        self._markers: dict[object, float] = {}
        self._calls = 0
        self._next_marker = 0.0

    @property
    def is_long(self) -> bool:
        return perf_counter() - self.oldest() > _INTERVAL

    def oldest(self) -> float:
        return next(iter(self._markers.values()), inf)

    def is_marker(self, headers: Mapping[str, str]) -> bool:
        """Takes note of a call that has come out of the queue."""
        if _MARKER in headers:
            return True
        self._calls += 1
        if self._calls >= _FEWEST_CALLS and (now := perf_counter()) >= self._next_marker:
            self._calls, self._next_marker = 0, now + _INTERVAL
            self._markers[self.send_marker()] = now
        return False

    def send_marker(self) -> asyncio.Task[None]:
        return asyncio.create_task(self._pass_through())

    async def _pass_through(self) -> None:
        try:
            await self._send(b"", metadata=((_MARKER, ""),), timeout=_GIVE_UP)
        except grpc.aio.AioRpcError as error:
            self.refused_markers += error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        finally:
            self._markers.pop(asyncio.current_task(), None)
