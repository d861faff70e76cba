"""Work that a worker repeats for every partition."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from functools import partial
from random import uniform
from typing import Final, TypeVar

from cardhall_server.redis.single_flight import SingleFlight
from cardhall_server.telemetry.failures import log_failures

Part = TypeVar("Part", bound=Hashable)

_TOGETHER: Final = 16
"""How many parts start at the same moment. Their commands then share a write to Redis, which costs
far less than a write for each. More than this would hold up a move that came behind them."""


async def poll(
    job: Callable[[Part], Awaitable[None]], parts: Callable[[], Sequence[Part]], every: float
) -> None:
    """Runs `job` for each part about `every` so many seconds, until cancelled.

    A part whose last job has yet to end is passed over, so a slow Redis node delays no other. The
    pauses vary, because workers that polled in step would let the same worker win every lease.
    """

    async def run(part: Part) -> None:
        with log_failures():
            await job(part)

    running: SingleFlight[None] = SingleFlight()
    try:
        while True:
            every_part = parts()
            turns = range(0, len(every_part), _TOGETHER)
            for first in turns:
                for part in every_part[first : first + _TOGETHER]:
                    running.start(part, partial(run, part))
                await asyncio.sleep(every / len(turns) * uniform(0.75, 1.25))
    finally:
        running.cancel()
