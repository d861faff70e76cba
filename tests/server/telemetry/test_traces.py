"""A real worker's traces, as a collector receives them."""

import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import Request

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status
from opentelemetry.semconv.attributes.error_attributes import ERROR_TYPE
from opentelemetry.semconv.attributes.rpc_attributes import (
    RPC_METHOD,
    RPC_STATUS_CODE,
    RPC_SYSTEM_NAME,
)

from cardhall import Client, GridlockOptions
from cardhall.v1.service_pb2 import GetGameRequest, ListGamesRequest
from tests.harness.ports import HOST
from tests.harness.programs import fetch
from tests.harness.wait import until

SERVICE = "cardhall.v1.GameService"
LIST_IMPORTS = {"PYTHONPROFILEIMPORTTIME": "1"}
# Not all of OpenTelemetry: redis-py imports its metrics wherever it is installed.
TRACING = {"opentelemetry.sdk.trace", "opentelemetry.exporter.otlp.proto.http.trace_exporter"}


class Intake(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/v1/traces":
            self.server.batches += ExportTraceServiceRequest.FromString(body).resource_spans
        self.send_response(200)
        self.end_headers()


@pytest.fixture
def collector():
    with ThreadingHTTPServer((HOST, 0), Intake) as server:
        server.batches = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def call_both_ways(worker, traceparents):
    with Client(worker.grpc, credential=worker.api_key) as client:
        created = client.create_game(GridlockOptions(), ["North", "South"])
        game_id = created.game.game_id
        metadata = [*client.metadata, ("traceparent", traceparents["grpc"])]
        client.stub.GetGame(GetGameRequest(game_id=game_id), metadata=metadata)
    headers = {"traceparent": traceparents["rest"]}
    fetch(Request(f"{worker.http}/v1/games/{game_id}", headers=headers))
    return created


def spans_at(collector):
    scopes = [scope for batch in collector.batches for scope in batch.scope_spans]
    return [span for scope in scopes for span in scope.spans]


def attributes(holder):
    return {each.key: each.value.string_value for each in holder.attributes}


def imported_by(worker):
    return {line.rpartition("|")[2].strip() for line in worker.log.splitlines()}


def new_traceparents(flags="01"):
    return {
        transport: f"00-{secrets.token_hex(16)}-{secrets.token_hex(8)}-{flags}"
        for transport in ("grpc", "rest")
    }


def test_a_callers_trace_goes_on_over_both_transports(collector, start_worker):
    endpoint = f"http://{HOST}:{collector.server_port}"
    otel = {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, "OTEL_SERVICE_NAME": "hall"}
    worker = start_worker(env=otel | LIST_IMPORTS)
    sampled, unsampled = new_traceparents(), new_traceparents("00")
    created = call_both_ways(worker, sampled)
    call_both_ways(worker, unsampled)
    call_both_ways(worker, {"grpc": "nonsense", "rest": "00-nonsense"})
    assert worker.terminate() == 0

    batches = until(lambda: collector.batches)
    served = {
        f"00-{span.trace_id.hex()}-{span.parent_span_id.hex()}": span
        for span in spans_at(collector)
        if span.kind == Span.SPAN_KIND_SERVER
    }
    for transport in ("grpc", "rest"):
        span = served[sampled[transport][:-3]]
        assert span.name == f"{SERVICE}/GetGame"
        assert attributes(span) == {
            RPC_SYSTEM_NAME: transport,
            RPC_METHOD: "GetGame",
            RPC_STATUS_CODE: "OK",
            "rpc.service": SERVICE,
            "cardhall.transport": transport,
            "cardhall.code": "OK",
            "cardhall.reason": "",
        }
        assert unsampled[transport][:-3] not in served
    assert attributes(batches[0].resource)["service.name"] == "hall"
    for secret in (worker.api_key, created.seat_tokens[0].token):
        assert secret not in str(batches)
    assert imported_by(worker) >= TRACING


@pytest.mark.slow
@pytest.mark.parametrize(("opt_in", "service"), [("rpc", None), ("http, rpc/dup", SERVICE)])
def test_failed_calls_in_the_stable_conventions(
    collector, start_redis, start_worker, opt_in, service
):
    redis, endpoint = start_redis(), f"http://{HOST}:{collector.server_port}"
    otel = {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, "OTEL_SEMCONV_STABILITY_OPT_IN": opt_in}
    worker = start_worker(redis_url=redis.url, env=otel)
    with Client(worker.grpc) as client:
        with pytest.raises(grpc.RpcError):
            client.stub.GetGame(GetGameRequest())
        redis.kill()
        with pytest.raises(grpc.RpcError):
            client.stub.ListGames(ListGamesRequest())
    worker.terminate()

    until(lambda: len(spans_at(collector)) > 1)
    callers_fault, our_fault = spans_at(collector)
    for span, method, code, error, status in [
        (callers_fault, "GetGame", "INVALID_ARGUMENT", None, Status.STATUS_CODE_UNSET),
        (our_fault, "ListGames", "UNAVAILABLE", "UNAVAILABLE", Status.STATUS_CODE_ERROR),
    ]:
        names = (RPC_METHOD, "rpc.service", RPC_STATUS_CODE, ERROR_TYPE)
        assert [*map(attributes(span).get, names)] == [f"{SERVICE}/{method}", service, code, error]
        assert span.status.code == status


def test_when_tracing_is_off_no_tracer_or_exporter_is_loaded(start_worker):
    worker = start_worker(env=LIST_IMPORTS)
    call_both_ways(worker, new_traceparents())
    assert "grpc" in imported_by(worker)
    assert not TRACING & imported_by(worker)
