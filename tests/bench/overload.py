"""What a worker does with more than it can do."""

import asyncio
from contextlib import asynccontextmanager, closing
from functools import partial
from statistics import median

from cardhall.v1.service_pb2 import CreateGameRequest
from tests.bench import measure
from tests.harness.flood import GrpcFlood, RestFlood, Tally, offer

FLOODS = {"gRPC": GrpcFlood, "REST": RestFlood}
CREATE = CreateGameRequest(seats=[{"name": "North"}, {"name": "South"}], gridlock={})
DEADLINE = 1.0
RETRY_AFTER = 0.25
CALLERS = 64
ROUNDS = 3


async def overload():
    """Creates offered at a multiple of capacity, which is what 64 callers in a loop get."""
    figures = {}
    for name, kind in FLOODS.items():
        with measure.deployment() as (_, [worker]):
            for multiple in 2, 3:
                rounds = [await _overload(kind, worker, multiple) for _ in range(ROUNDS)]
                for what in rounds[0]:
                    step = f"{name} creates at {multiple} × capacity: {what}"
                    figures[step] = median(each[what] for each in rounds)
    return figures


CHECKS = [overload]


async def _overload(kind, worker, multiple):
    """Capacity is measured anew each time, because a shared machine's speed drifts."""
    async with _looping(kind, worker) as tally:
        capacity = await _successes(tally, 0.3, 1.5)
    tally = Tally(DEADLINE)
    with closing(await kind.to(worker, tally, "CreateGame", CREATE)) as flood:
        offering = asyncio.create_task(offer(flood, multiple * capacity, 4))
        successes = await _successes(tally, 2, 2)
        await offering
    await asyncio.sleep(1.5)  # A worker stays wary for a second after its last refusal.
    late = tally.outcomes["late"] + tally.outcomes["failed"]
    return {
        "% of capacity": 100 * successes / capacity,
        "% late or failed": 100 * late / tally.outcomes.total(),
        "ms to be refused": median(tally.refusal_times or [0]) * 1000,
    }


@asynccontextmanager
async def _looping(kind, worker):
    """Callers that each send again when answered, after the pause that a refusal asks for."""
    floods, total, loop = [], Tally(60), asyncio.get_running_loop()

    def again(flood, outcome):
        total.outcomes[outcome] += 1
        loop.call_later(RETRY_AFTER * (outcome != "ok"), lambda: floods and flood.send(1))

    for _ in range(CALLERS):
        floods.append(flood := await kind.to(worker, tally := Tally(60), "CreateGame", CREATE))
        tally.on_answer = partial(again, flood)
        flood.send(1)
    try:
        yield total
    finally:
        while floods:
            floods.pop().close()
    assert total.outcomes["ok"], total.outcomes
    assert not total.outcomes["failed"], total.outcomes


async def _successes(tally, warm_up, seconds):
    await asyncio.sleep(warm_up)
    tally.outcomes.clear()
    tally.refusal_times.clear()
    await asyncio.sleep(seconds)
    return tally.outcomes["ok"] / seconds
