"""What a worker does with more than it can do, and what costly readers do to other callers."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import partial
from itertools import cycle, islice
from random import Random
from statistics import median
from time import perf_counter

from cardhall.v1.game_pb2 import Move
from cardhall.v1.service_pb2 import CreateGameRequest, GetGameRequest, ListEventsRequest
from cardhall.v1.service_pb2_grpc import GameServiceStub
from tests.bench import measure
from tests.bench.scale import sit_all
from tests.bench.seats import FOLLOWERS, ProtobufSeat, own_channel
from tests.bench.workload import tables
from tests.harness.flood import GrpcFlood, RestFlood, Tally, offer
from tests.harness.tables import SWAP, gridlock_position

FLOODS = {"gRPC": GrpcFlood, "REST": RestFlood}
CREATE = CreateGameRequest(seats=[{"name": "North"}, {"name": "South"}], gridlock={})
DEADLINE = 1.0
RETRY_AFTER = 0.25
CALLERS = 64
ROUNDS = 7


async def overload():
    """Creates offered at a multiple of capacity, which is what 64 callers in a loop get."""
    figures = {}
    for name, kind in FLOODS.items():
        with measure.deployment() as (_, [worker]):
            for multiple in 1, 2, 3:
                rounds = [await _overload(kind, worker, multiple) for _ in range(ROUNDS)]
                for what in rounds[0]:
                    step = f"{name} creates at {multiple} × capacity: {what}"
                    figures[step] = median(each[what] for each in rounds)
                for extreme in min, max:
                    step = f"{name} creates at {multiple} × capacity: {extreme.__name__} %"
                    figures[step] = extreme(each["% of capacity"] for each in rounds)
    return figures


async def _overload(kind, worker, multiple):
    """Capacity is measured anew each time, because a shared machine's speed drifts."""
    async with _looping(kind, worker, "CreateGame", [CREATE]) as tally:
        capacity = await _successes(tally, 0.3, 1.5)
    tally = Tally(DEADLINE)
    with closing(await kind.to(worker, tally, "CreateGame", CREATE)) as flood:
        offering = asyncio.create_task(offer(flood, multiple * capacity, 4))
        successes = await _successes(tally, 2, 2)
        await offering
    await asyncio.sleep(1.5)  # A worker stays wary for a second after its last refusal.
    late = tally.outcomes["late"] + tally.outcomes["failed"]
    return {
        "successes a second": successes,
        "% of capacity": 100 * successes / capacity,
        "% late or failed": 100 * late / tally.outcomes.total(),
        "ms to be refused": median(tally.refusal_times or [0]) * 1000,
    }


async def history_readers():
    """One caller's GetGame over gRPC, beside 64 callers who loop on a game of 10,000 events."""
    figures = {}
    with measure.deployment() as (_, [worker]):
        game_id = await _long_game(worker, 9_999)
        chance = Random(0)
        plain = [GetGameRequest(game_id=game_id)]
        past = [
            GetGameRequest(game_id=game_id, at_version=chance.randrange(5_000, 10_000))
            for _ in range(CALLERS)
        ]
        pages = [ListEventsRequest(game_id=game_id, page_size=1000)]
        async with own_channel(worker) as channel:
            bystander = partial(GameServiceStub(channel).GetGame, plain[0], timeout=DEADLINE)
            for name, kind in FLOODS.items():
                for what, rpc, requests in (
                    ("the game", "GetGame", plain),
                    ("past versions", "GetGame", past),
                    ("1,000 events", "ListEvents", pages),
                ):
                    async with _looping(kind, worker, rpc, requests):
                        times = await _time(bystander, seconds=2)
                    step = f"ms for a bystander's call, beside 64 reading {what} over {name}"
                    figures |= {f"{step}, median": median(times), f"{step}, worst": max(times)}
    return figures


async def idle_after_history():
    """Resident memory for each of 400 streams that began with a game's 1,000 events."""
    figures = {}
    for name, way in FOLLOWERS.items():
        with measure.deployment() as (_, [worker]):
            places = [(await _long_game(worker, 999), None)] * 400
            before = worker.rss
            async with AsyncExitStack() as stack:
                await sit_all(stack, worker, way, places, after_version=0)
                grown = (worker.rss - before) / len(places) / 1000
        figures[f"KB per idle stream that began with 1,000 events, {name}"] = grown
    return figures


CHECKS = [overload, history_readers, idle_after_history]


@asynccontextmanager
async def _looping(kind, worker, rpc, requests):
    """Callers that each send again when answered, after the pause that a refusal asks for."""
    floods, total, loop = [], Tally(60), asyncio.get_running_loop()

    def again(flood, outcome):
        total.outcomes[outcome] += 1
        loop.call_later(RETRY_AFTER * (outcome != "ok"), lambda: floods and flood.send(1))

    for request in islice(cycle(requests), CALLERS):
        floods.append(flood := await kind.to(worker, tally := Tally(60), rpc, request))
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


async def _time(call, seconds):
    """Any refusal or failure ends the benchmark."""
    times, until = [], perf_counter() + seconds
    while (began := perf_counter()) < until:
        await call()
        times.append((perf_counter() - began) * 1000)
        await asyncio.sleep(0.02)
    return times


async def _long_game(worker, moves):
    """From a position on which one swap is always legal."""
    game = {"gridlock": gridlock_position(), "choose": lambda *_: Move(**SWAP)}
    async with tables([worker], ProtobufSeat, count=1, **game) as [table]:
        await table.play(moves)
        return table.seats[0].game_id
