"""Connections and calls that say nothing are capped, and keep nobody else out."""

import queue

import grpc
import pytest

from tests.harness.callers import Rest
from tests.harness.certificates import Certificates
from tests.harness.playing import Duel, watch
from tests.harness.sockets import head, own_channel, read_all, send
from tests.harness.wait import until
from tests.harness.worker import Worker

HTTP2 = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])
QUIET = {
    "silent": b"",
    "half a request": b"GET / HT",
    "half a body": head("POST", "/v1/games", content_length=100) + b"{",
    "answered": head("GET", "/v1/games"),
}


class ShortOfFiles(Worker):
    def _spawn(self, command, env=None):
        super()._spawn(["/bin/sh", "-c", 'ulimit -n 256; exec "$@"', "sh", *command], env)


def test_quiet_connections_cannot_use_up_the_open_files(redis_server, call, cleanup):
    worker = cleanup.enter_context(ShortOfFiles(redis_server.url))
    duel = Duel(call(worker))
    stream = watch(cleanup, duel.watcher.but(wire=Rest(worker)))
    for _ in range(60):
        for port in worker.grpc_port, worker.admin_port:
            send(cleanup, port)
            send(cleanup, port, HTTP2)
        for data in QUIET.values():
            send(cleanup, worker.http_port, data)

    assert (worker.probe("/healthz"), worker.probe("/readyz")) == (200, 200)
    Duel(call(worker, Rest)).step(2)
    duel.step(2)
    duel.check_stream(stream, after=1)
    assert worker.metric("cardhall_dropped_connections_total") > 140
    until(lambda: "limit of gRPC connections" in worker.log)
    assert worker.log.count("limit of HTTP connections") == 1
    assert "cannot accept" not in worker.log


def test_a_tls_handshake_that_never_starts_makes_room(start_worker, cleanup, tmp_path):
    tls = Certificates(tmp_path)
    worker = start_worker(f"--tls-cert={tls.cert}", f"--tls-key={tls.key}", "--max-connections=2")
    oldest, *_ = [send(cleanup, worker.http_port) for _ in range(3)]
    oldest.settimeout(5)
    assert read_all(oldest) == b""


def test_open_streams_keep_their_connections_at_the_limit(start_worker, call, cleanup):
    worker = start_worker("--max-connections=3")
    duel = Duel(call(worker))
    streams = [watch(cleanup, duel.watcher.but(wire=Rest(worker))) for _ in range(3)]
    assert read_all(send(cleanup, worker.http_port)) == b""
    duel.step()
    for stream in streams:
        duel.check_stream(stream, after=1)


@pytest.mark.parametrize(
    "path",
    [
        "/cardhall.v1.GameService/SubmitMove",
        "/cardhall.v1.GameService/StreamState",
        "/grpc.health.v1.Health/Check",
        "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
    ],
)
def test_silent_grpc_calls_are_capped(small, cleanup, path):
    silence, held = queue.Queue(), []

    def ended():
        """gRPC itself cancels calls that crowd in on a stalled worker, so those are replaced."""
        held[:] = [each for each in held if not (each.done() and each.code().name == "CANCELLED")]
        while len(held) < 5:
            call = own_channel(cleanup, small).stream_stream(path)
            held.append(call(iter(silence.get, None), timeout=8))
            cleanup.callback(silence.put, None)
        return [each for each in held if each.done() and each.code().name != "CANCELLED"]

    given_up = until(ended)
    assert given_up[0].details() == "request: must be the first message, and come at once"
    assert len(given_up) < len(held)
    assert small.log.count("sent no message") == 1


@pytest.mark.parametrize(
    "path",
    ["/grpc.health.v1.Health/Watch", "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo"],
)
def test_health_and_reflection_streams_give_way_to_newer_ones(small, cleanup, path):
    held = []
    for _ in range(5):
        requests = queue.Queue()
        requests.put(b"")
        cleanup.callback(requests.put, None)
        call = own_channel(cleanup, small).stream_stream(path)
        held.append(call(iter(requests.get, None), timeout=20))
        next(held[-1])
    assert held[0].code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert not held[-1].done()


@pytest.fixture(scope="module")
def small(redis_server):
    with Worker(redis_server.url, "--max-calls=2", "--max-streams=2") as worker:
        yield worker
