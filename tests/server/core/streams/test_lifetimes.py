"""Streams that are closed, left idle, or opened in great numbers."""

import asyncio
import socket
import time
from functools import partial

import grpc
import pytest
import uvloop

from cardhall.v1.game_pb2 import STATUS_PLAYING
from cardhall.v1.service_pb2 import StreamStateRequest
from cardhall.v1.service_pb2_grpc import GameServiceStub
from tests.harness.callers import Grpc, Rest
from tests.harness.playing import Duel, watch
from tests.harness.ports import HOST
from tests.harness.process import Process
from tests.harness.sockets import frame, head, upgrade
from tests.harness.wait import eventually, until
from tests.harness.websocket import JsonSocket

PROXY_TIMEOUT = 2


class ImpatientProxy(Process):
    """HAProxy, hanging up on any connection on which the server has been silent for a while."""

    def __init__(self, worker):
        super().__init__()
        self._targets = {self._claim_port(): port for port in (worker.grpc_port, worker.http_port)}
        self.grpc, http = (f"{HOST}:{port}" for port in self._targets)
        self.http = f"http://{http}"

    def start(self):
        lines = ["global", "maxconn 20", "defaults", "timeout connect 9s", "timeout client 60s"]
        lines.append(f"timeout server {PROXY_TIMEOUT}s")
        for port, target in self._targets.items():
            lines += [f"listen {port}", f"bind {HOST}:{port}", f"server worker {HOST}:{target}"]
        (self.folder / "haproxy.cfg").write_text("\n".join(lines) + "\n")
        self._spawn(["haproxy", "-f", "haproxy.cfg"])
        self._await(
            lambda: socket.create_connection((HOST, port)).close() or True, "HAProxy", OSError
        )
        return self


def test_a_stream_closed_in_mid_game_resumes_with_no_gap_or_repeat(workers, call, transport):
    duel = Duel(call(workers[0], transport))
    with duel.watcher.StreamState() as stream:
        next(stream)
        duel.step()
        last = next(stream)
    assert last.game.status == STATUS_PLAYING
    duel.step(12)
    with call(workers[1], transport).StreamState(game_id=duel.id, cursor=last.cursor) as stream:
        duel.check_stream(stream, after=2)


@pytest.mark.deploy
def test_heartbeats_keep_a_quiet_stream_open_behind_a_proxy(start_worker, call, cleanup):
    worker = start_worker("--heartbeat=200ms")
    proxy = cleanup.enter_context(ImpatientProxy(worker))
    proxy.api_key = worker.api_key
    duel = Duel(call(worker))
    callers = [
        call(proxy, transport).but(game_id=duel.id) for transport in (Grpc, Rest, JsonSocket)
    ]
    streams = [watch(cleanup, caller) for caller in callers]
    changes = [cleanup.enter_context(caller.StreamChanges()) for caller in callers]
    long_enough = time.monotonic() + 1.5 * PROXY_TIMEOUT
    while time.monotonic() < long_enough:
        assert not any(next(stream).events for stream in streams)
        assert all(next(feed).cursor for feed in changes)
    duel.step()
    for stream in streams:
        duel.check_stream(stream, after=1)


def test_many_streams_share_a_few_connections_to_redis(start_redis, start_worker, call):
    server = start_redis()
    worker = start_worker(redis_url=server.url)
    api = call(worker)
    duels = [Duel(api) for _ in range(50)]
    streams = [
        (duel, api.wire.stub.StreamState(StreamStateRequest(game_id=duel.id, after_version=1)))
        for duel in duels * 10
    ]
    until(lambda: worker.metric("cardhall_open_streams") == 500)
    for duel in duels:
        duel.step()
    for duel, stream in streams:
        duel.check_stream(stream, after=1)
    assert len(server.client.client_list()) == 3, "commands, news, and this test's own"


async def open_and_cancel(worker, game_ids, count):
    """A third on each transport, 150 at a time, each cancelled after its first message. On a busy
    machine that many overload the worker, so a visit that is refused as OVERLOADED is repeated."""

    async def over_grpc(game_id):
        stream = stub.StreamState(StreamStateRequest(game_id=game_id))
        try:
            assert (await stream.read()).game.game_id == game_id
        except grpc.aio.AioRpcError as error:
            if "more work than it can do in time" not in error.details():
                raise
            return False
        return stream.cancel()

    async def over_http(request, awaited):
        reader, writer = await asyncio.open_connection(HOST, worker.http_port)
        writer.write(request)
        answer = b""
        while awaited not in answer and b"OVERLOADED" not in answer:
            answer += (more := await reader.read(4096))
            assert more, answer
        writer.transport.abort()
        return b"OVERLOADED" not in answer

    def over_rest(game_id):
        return over_http(head("GET", f"/v1/games/{game_id}/stream"), b"data: ")

    def over_websocket(game_id):
        attach = frame(b'{"attach": {"gameId": "%b"}}' % game_id.encode())
        return over_http(upgrade() + attach, b"cursor")

    async def repeat(visit, game_id):
        for _ in range(count // (3 * len(game_ids))):
            await eventually(partial(visit, game_id), every=0.2, timeout=300)

    async with grpc.aio.insecure_channel(worker.grpc, [("grpc.enable_http_proxy", 0)]) as channel:
        stub = GameServiceStub(channel)
        visits = [
            (visit, game_id)
            for visit in (over_grpc, over_rest, over_websocket)
            for game_id in game_ids
        ]
        await asyncio.gather(*(repeat(*visit) for visit in visits))


@pytest.mark.timeout(600)
@pytest.mark.parametrize("count", [750, pytest.param(21_000, marks=pytest.mark.slow)])
def test_cancelled_streams_leave_nothing_behind(start_redis, start_worker, call, count):
    server = start_redis()
    worker = start_worker(redis_url=server.url)
    api = call(worker)
    game_ids = [Duel(api).id for _ in range(50)]
    sizes = []
    for share in count // 5, count * 4 // 5:
        uvloop.run(open_and_cancel(worker, game_ids, share))
        until(lambda: worker.metric("cardhall_open_streams") == 0)
        until(lambda: not server.client.pubsub_shardchannels())
        sizes.append(worker.rss)
    ended = partial(worker.metric, "cardhall_calls_total")
    served = (
        ended(method=rpc) - ended(method=rpc, code="RESOURCE_EXHAUSTED")
        for rpc in ("StreamState", "Play")
    )
    assert sum(served) == count
    assert sizes[1] - sizes[0] < 12 << 20, "a leaked task or follower for each is over 16 MiB"
    assert '"level": "error"' not in worker.log
