"""Streams and players on real workers: following, leaving and closing."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import cardhall
from cardhall import gridlock
from tests.clients.python.tables import advance, duel, versions
from tests.harness.wait import eventually, until
from tests.harness.worker import Worker

LOOPS = {
    "StreamState": lambda client, game_id: client.stream_state(game_id),
    "StreamChanges": lambda client, game_id: client.stream_changes(),
    "Play": lambda client, game_id: client.acting_for(1).play(game_id).turns(),
}


@pytest.fixture(scope="module")
def worker(redis_server):
    """Of our own, so that its gauge counts only these streams."""
    with Worker(redis_server.url, prefix="client-streams") as worker:
        yield worker


@pytest.fixture
def blocking(worker):
    with cardhall.Client(worker.grpc, credential=worker.api_key) as client:
        yield client


def test_a_stream_runs_from_its_starting_point_to_the_outcome(client):
    game_id = duel(client)
    advance(client, game_id, 2)
    stream = client.stream_state(game_id, after_version=1)
    first = next(stream)
    client.acting_for(1).resign(game_id)
    assert versions([first, *stream]) == [2, 3, 4]
    assert versions(client.stream_state(game_id, cursor=first.cursor)) == [4]


def test_a_deleted_game_ends_its_stream(client):
    stream = client.stream_state(game_id := duel(client))
    next(stream)
    client.delete_game(game_id)
    assert list(stream)[-1].game.outcome.reason == cardhall.Reason.REASON_CANCELLED


def test_a_player_plays_on_after_a_refusal(client, worker):
    streams_ended = partial(worker.metric, "cardhall_calls_total", method="Play")
    until(lambda: worker.metric("cardhall_open_streams") == 0)
    game_id, ended = duel(client), streams_ended()
    with client.acting_for(1).play(game_id) as north:
        with pytest.raises(cardhall.IllegalMove):
            north.submit(gridlock.skip())
        drawn = north.submit(gridlock.draw(), request_id="draw").event
        assert versions([next(north.updates())]) == [2]
        assert north.submit(gridlock.draw(), request_id="draw").event == drawn
        north.submit(gridlock.discard(drawn.gridlock.drawn))
        assert (north.game.to_act, streams_ended()) == ([2], ended)


def test_a_move_that_is_overtaken_is_chosen_again(client, blocking):
    created = client.create_game(
        cardhall.GridlockOptions(), ["North", "East", "South"], first_seat=1, max_turns=1
    )
    game_id, seen = created.game.game_id, []

    def choose(game):
        if not seen:
            blocking.acting_for(3).resign(game_id)
        seen.append(game.version)
        return gridlock.swap("a1", "b1")

    final = client.acting_for(1).play(game_id).play_out(choose)
    assert (seen, final.outcome.reason) == ([1, 2], cardhall.Reason.REASON_TURN_LIMIT)


def test_playing_takes_a_seat(client):
    with pytest.raises(ValueError, match="acting_for"):
        client.play(duel(client)).play_out(lambda game: game.legal_moves[0])


@pytest.mark.parametrize("rpc", LOOPS)
def test_break_cancels_a_blocking_stream(blocking, worker, rpc):
    open_streams = partial(worker.metric, "cardhall_open_streams", method=rpc)
    until(lambda: open_streams() == 0)
    for _ in LOOPS[rpc](blocking, duel(blocking)):
        assert open_streams() == 1
        break
    until(lambda: open_streams() == 0)
    until(lambda: all(thread.name != "cardhall-stream" for thread in threading.enumerate()))


@pytest.mark.parametrize("rpc", LOOPS)
async def test_break_cancels_an_asyncio_stream(blocking, worker, rpc):
    open_streams = partial(worker.metric, "cardhall_open_streams", method=rpc)
    await eventually(lambda: open_streams() == 0)
    async with cardhall.AsyncClient(worker.grpc, credential=worker.api_key) as client:
        async for _ in LOOPS[rpc](client, duel(blocking)):
            assert open_streams() == 1
            break
        await eventually(lambda: open_streams() == 0 and len(asyncio.all_tasks()) == 1)


def test_closing_the_client_wakes_a_reading_thread(blocking):
    stream = blocking.stream_state(duel(blocking))
    next(stream)
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(list, stream)
        until(lambda: stream.gi_running)
        blocking.close()
        assert isinstance(reading.exception(), cardhall.ClientClosed)


async def test_a_wait_can_be_cancelled_and_taken_up_again(blocking, worker):
    game_id = duel(blocking)
    client = cardhall.AsyncClient(worker.grpc, credential=worker.api_key)
    async with client, client.acting_for(2).play(game_id) as south:
        waiting = asyncio.ensure_future(anext(south.turns()))
        await asyncio.sleep(0)
        with pytest.raises(RuntimeError, match="already being waited on"):
            await south.submit(gridlock.draw())
        waiting.cancel()
        await asyncio.wait([waiting])

        advance(blocking, game_id, 2)
        assert (await anext(south.turns())).version == 3

        await south.submit(gridlock.draw())
        updates = south.updates()
        await anext(updates)
        waiting = asyncio.ensure_future(anext(updates))
        await asyncio.sleep(0)
        await client.close()
        with pytest.raises(cardhall.ClientClosed):
            await waiting


def test_a_seat_that_resigned_while_arranging_has_no_turn(client):
    game_id = client.create_game(cardhall.ShiftOptions(), ["North", "East", "South"]).game.game_id
    assert 1 in client.acting_for(1).resign(game_id).game.to_act
    with client.acting_for(1).play(game_id) as player:
        client.acting_for(2).resign(game_id)
        assert list(player.turns()) == []
