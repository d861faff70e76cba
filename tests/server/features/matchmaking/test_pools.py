"""Whatever dies and whenever, nobody is seated twice, and at most one table is left waiting."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack, suppress
from functools import partial
from itertools import count
from random import Random

import grpc
import pytest

from cardhall.v1.game_pb2 import STATUS_PLAYING, STATUS_WAITING
from cardhall.v1.service_pb2 import (
    FindMatchRequest,
    ListGamesRequest,
    PauseGameRequest,
    ResumeGameRequest,
)
from cardhall.v1.service_pb2_grpc import GameServiceStub
from tests.harness.cluster import Cluster
from tests.harness.stepped import SteppedService
from tests.harness.tables import secret
from tests.harness.topology import Single
from tests.harness.wait import eventually
from tests.harness.worker import API_KEY

RETRYABLE = {"UNAVAILABLE", "RESOURCE_EXHAUSTED", "CANCELLED", "DEADLINE_EXCEEDED"}


def request(name, **options):
    return FindMatchRequest(name=name, request_id=secret(), gridlock={}, **options)


def names_by_place(games):
    return {
        (game.game_id, seat.seat): seat.name
        for game in games
        for seat in game.seats
        if not seat.open
    }


class Died(Exception):
    pass


@pytest.mark.parametrize("ahead", [0, 1, 2], ids=["new pool", "last seat", "full table"])
@pytest.mark.parametrize("fate", ["dies", "stalls"])
async def test_a_worker_stops_after_any_step(redis_server, ahead, fate):
    """Meanwhile a newcomer calls, the request is repeated, and three more newcomers call."""
    for steps in count():
        async with AsyncExitStack() as cleanup:
            prefix, late, answers = f"test-{secret()}", request("Late"), []
            faulty, sound = (SteppedService(redis_server.url, prefix, cleanup) for _ in range(2))
            first = [request(f"Early {n}") for n in range(ahead)]
            then = [request("Next"), late, *(request(f"Last {n}") for n in range(3))]

            async def call(service, requests, answers=answers):
                answers += [(each.name, await service.call("FindMatch", each)) for each in requests]

            async def interrupt(sound=sound, then=then):
                await call(sound, then)
                if fate == "dies":
                    raise Died

            await call(sound, first)
            faulty.before_script(steps, interrupt)
            with suppress(Died):
                await call(faulty, [late])
            if len(answers) == ahead + 1:
                break

            games = (await sound.call("ListGames", ListGamesRequest())).games
            told = {(name, found.game.game_id, found.seat) for name, found in answers}
            assert told == {(name, *place) for place, name in names_by_place(games).items()}
            assert len(told) == len({found.seat_token for _, found in answers}) == ahead + 5
            assert Counter(game.status for game in games) == Counter(
                {STATUS_PLAYING: len(told) // 2, STATUS_WAITING: len(told) % 2}
            )
    assert steps >= 5


@pytest.mark.parametrize("earlier", [1, 2, 3], ids=["new", "waiting", "playing"])
@pytest.mark.parametrize(
    "stalled", ["before the pause", pytest.param("in the pause", marks=pytest.mark.slow)]
)
async def test_a_pause_between_two_copies_gives_no_second_seat(redis_server, earlier, stalled):
    """The player may have a seat at the table already, from a call with another request id."""

    def ask(name):
        return request(name, player_id=name, seat_count=3, clock={"bank": {"seconds": 600}})

    for steps in count():
        async with AsyncExitStack() as cleanup:
            prefix, late, repeats = f"test-{secret()}", ask("Late"), []
            faulty, sound = (SteppedService(redis_server.url, prefix, cleanup) for _ in range(2))
            for name in ["Early", "Late", "Other"][:earlier]:
                game_id = (await sound.call("FindMatch", ask(name))).game.game_id
            pause = partial(sound.call, "PauseGame", PauseGameRequest(game_id=game_id))
            resume = partial(sound.call, "ResumeGame", ResumeGameRequest(game_id=game_id))

            async def repeat(sound=sound, late=late, repeats=repeats):
                repeats.append(await sound.call("FindMatch", late))

            meanwhile = [pause, repeat, resume]
            if stalled == "in the pause":
                await pause()
                meanwhile = [resume, repeat, pause]

            async def interrupt(meanwhile=meanwhile):
                for step in meanwhile:
                    await step()

            faulty.before_script(steps, interrupt)
            found = await faulty.call("FindMatch", late)
            if not repeats:
                break
            await repeat()
            assert [each.seat_token for each in repeats] == [found.seat_token] * 2, steps
    assert steps >= 4


@pytest.mark.slow
@pytest.mark.parametrize("topology", [Single, lambda: Cluster(replicas=0)], ids=["one", "cluster"])
async def test_a_thousand_callers_race_while_a_worker_is_killed(topology, start_worker, cleanup):
    redis, chance = cleanup.enter_context(topology()), Random(1)
    workers = [start_worker(redis_url=redis.url, wait=False) for _ in range(3)]
    victim, *_ = [worker.wait_ready() for worker in workers]
    key, answered, cut_off = [("authorization", f"Bearer {API_KEY}")], [], Counter()

    async def find(request):
        for attempt in range(1, 100):
            stub = chance.choice(stubs)
            try:
                answered.append(await stub.FindMatch(request, metadata=key, timeout=60))
                return answered[-1]
            except grpc.aio.AioRpcError as error:
                if error.code().name not in RETRYABLE:
                    raise
                if stub is stubs[0] and not victim.running:
                    cut_off[request.name] += 1
                await asyncio.sleep(chance.uniform(0, min(2**attempt, 15)))
        raise AssertionError(f"{request.name} was never seated")

    async def kill():
        await eventually(lambda: len(answered) > 100, timeout=120)
        await eventually(lambda: victim.metric("cardhall_match_queue"))
        victim.kill()

    async with AsyncExitStack() as stack:
        options = [("grpc.enable_http_proxy", 0)]
        channels = [grpc.aio.insecure_channel(worker.grpc, options) for worker in workers]
        stubs = [GameServiceStub(await stack.enter_async_context(each)) for each in channels]
        requests = [request(f"Player {n}", seat_count=3) for n in range(1000)]
        _, *answers = await asyncio.gather(kill(), *map(find, requests * 2))
        games, listing = [], ListGamesRequest(page_size=200)
        for _ in range(2):
            page = await stubs[1].ListGames(listing, metadata=key)
            games += page.games
            listing.page_token = page.next_page_token

    places = [(found.game.game_id, found.seat, found.seat_token) for found in answers]
    assert cut_off
    assert places[:1000] == places[1000:]
    assert names_by_place(games) == {
        place[:2]: each.name for place, each in zip(places[:1000], requests, strict=True)
    }
    assert len(set(places)) == 1000
    assert Counter(game.status for game in games) == {STATUS_PLAYING: 333, STATUS_WAITING: 1}
