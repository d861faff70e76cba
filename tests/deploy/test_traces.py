"""A real worker's traces, as a collector receives them."""

import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import Request

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from cardhall import Client, GridlockOptions
from cardhall.v1.service_pb2 import GetGameRequest
from tests.deploy.programs import fetch
from tests.harness.ports import HOST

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

    batches = collector.batches
    spans = [span for batch in batches for scope in batch.scope_spans for span in scope.spans]
    served = {
        f"00-{span.trace_id.hex()}-{span.parent_span_id.hex()}": span.name
        for span in spans
        if span.kind == Span.SPAN_KIND_SERVER
    }
    for transport in ("grpc", "rest"):
        assert "GetGame" in served[sampled[transport][:-3]]
        assert unsampled[transport][:-3] not in served
    resource = {each.key: each.value.string_value for each in batches[0].resource.attributes}
    assert resource["service.name"] == "hall"
    for secret in (worker.api_key, created.seat_tokens[0].token):
        assert secret not in str(batches)
    assert imported_by(worker) >= TRACING


def test_when_tracing_is_off_no_tracer_or_exporter_is_loaded(start_worker):
    worker = start_worker(env=LIST_IMPORTS)
    call_both_ways(worker, new_traceparents())
    assert "grpc" in imported_by(worker)
    assert not TRACING & imported_by(worker)
