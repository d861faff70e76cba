"""Work that a worker repeats for every partition."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from functools import partial
from random import uniform
from time import monotonic
from typing import Final, TypeVar

from cardhall_server.redis.single_flight import SingleFlight
from cardhall_server.telemetry.failures import log_failures

Part = TypeVar("Part", bound=Hashable)

_TOGETHER: Final = 16
"""How many parts start at the same moment. Their commands then share a write to Redis, which costs
far less than a write for each. More than this would hold up a move that came behind them."""
_ON_TIME: Final = 0.002
_STRETCH: Final = 4


async def poll(
    job: Callable[[Part], Awaitable[None]],
    parts: Callable[[], Sequence[Part]],
    every: float,
    *,
    can_wait: bool = False,
) -> None:
    """Runs `job` for each part about `every` so many seconds, until cancelled.

    A part whose last job has yet to end is passed over, so a slow Redis node delays no other. The
    pauses vary, because workers that polled in step would let the same worker win every lease.

    If the job `can_wait`, a worker that is too busy to wake on time runs it up to five times less
    often. Otherwise polling would take a larger share of the worker, the less time the worker had.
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
                pause, began = every / len(turns) * uniform(0.75, 1.25), monotonic()
                await asyncio.sleep(pause)
                if can_wait and (late := monotonic() - began - pause) > _ON_TIME:
                    await asyncio.sleep(_STRETCH * min(late, pause))
    finally:
        running.cancel()
