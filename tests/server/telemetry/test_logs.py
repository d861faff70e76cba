"""A real worker's log."""

import asyncio
import json
import socket
from urllib.error import HTTPError

import pytest
import uvloop

from cardhall import Client, GridlockOptions, bot
from cardhall_server.telemetry import logs
from tests.harness.ports import HOST
from tests.harness.programs import fetch
from tests.harness.wait import until


def test_every_line_is_one_json_object_whatever_happens(start_worker, start_redis):
    store = start_redis()
    worker = start_worker("--log-level", "debug", redis_url=store.url)
    with Client(worker.grpc, credential=worker.api_key) as client:
        seats = ['North "the Bold"', bot("greedy")]
        created = client.create_game(GridlockOptions(), seats, max_turns=2)
        token = created.seat_tokens[0].token
        client.using(token).play(created.game.game_id).play_out(lambda game: game.legal_moves[0])
    with pytest.raises(HTTPError):
        fetch(f"{worker.http}/v1/games/two%0Alines")
    for port in (worker.http_port, worker.grpc_port):
        with socket.create_connection((HOST, port)) as confused:
            confused.sendall(b"not the protocol\r\n\r\n" * 3)
            confused.recv(1024)
    store.kill()
    until(lambda: "cannot use Redis" in worker.log)
    assert worker.terminate() == 0

    lines = [json.loads(line) for line in worker.log.splitlines()]
    assert all({"event", "level", "timestamp"} <= line.keys() for line in lines)
    assert {"debug", "info", "error"} <= {line["level"] for line in lines}
    assert [line["grpc"] for line in lines if line["event"] == "listening"] == [worker.grpc]
    for secret in (worker.api_key, token, created.invite_token):
        assert secret not in worker.log


def test_text_is_for_people(start_worker):
    worker = start_worker("--log-format", "text")
    until(lambda: worker.http in worker.log)
    assert not any(line.startswith("{") for line in worker.log.splitlines())
    assert "\x1b" not in worker.log, "colour is for terminals"


def test_a_write_to_a_connection_that_has_just_been_reset_is_a_hang_up():
    async def write_after_reset():
        ours, theirs = socket.socketpair()
        transport, _ = await asyncio.get_running_loop().create_connection(
            asyncio.Protocol, sock=ours
        )
        theirs.close()
        for _ in range(1000):
            transport.write(b"reply")
            await asyncio.sleep(0)

    with pytest.raises(RuntimeError) as raised:
        uvloop.run(write_after_reset())
    assert logs.wrote_to_lost_socket(raised.value)
    assert not logs.wrote_to_lost_socket(RuntimeError("a bug"))
