"""Measures how long calls wait in gRPC's own queues, which do not say when a call arrived.

While calls are arriving, the worker now and then sends itself a probe through the same queue.
Every call that leaves the queue ahead of a probe has waited at least as long as the probe has.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from math import inf
from secrets import token_hex
from time import perf_counter
from typing import Final

import grpc

_PROBE_HEADER: Final = f"cardhall-probe-{token_hex(8)}"
_PROBE_TIMEOUT: Final = 10.0
_CALLS_BETWEEN_PROBES: Final = 8
_SHORTEST_INTERVAL: Final = 0.05
_LONGEST_INTERVAL: Final = 0.25
"""After this many seconds, one call is enough for a probe. Few calls leave a queue that is stuck,
so counting them would be slow to show it."""


def is_probe(headers: Mapping[str, str]) -> bool:
    return _PROBE_HEADER in headers


class QueueDelay:
    def __init__(self, own_channel: grpc.aio.Channel, path: str) -> None:
        """`path` names a method whose calls go through the queue."""
        self._send: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes] = own_channel.unary_unary(path)
        self._sent_at: dict[asyncio.Task[None], float] = {}
        self._calls = 0
        self._last_probe = -inf

    def oldest(self) -> float:
        """When the oldest probe that is still in the queue was sent."""
        return next(iter(self._sent_at.values())) if self._sent_at else inf

    def note_call(self) -> float:
        """Counts a call that has left the queue, and sends a probe if one is due. Returns how many
        seconds the call has waited, at least."""
        self._calls += 1
        interval = _SHORTEST_INTERVAL if self._calls >= _CALLS_BETWEEN_PROBES else _LONGEST_INTERVAL
        if (now := perf_counter()) >= self._last_probe + interval:
            self._calls, self._last_probe = 0, now
            probe = asyncio.create_task(self._probe())
            self._sent_at[probe] = now
            probe.add_done_callback(self._sent_at.pop)
        return max(now - self.oldest(), 0)

    async def _probe(self) -> None:
        with suppress(grpc.aio.AioRpcError):
            await self._send(b"", metadata=((_PROBE_HEADER, ""),), timeout=_PROBE_TIMEOUT)
