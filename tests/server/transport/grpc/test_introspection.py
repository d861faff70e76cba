"""Health, reflection and metrics."""

import grpc
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

from tests.harness.callers import ROUTES, Grpc, Rest
from tests.harness.tables import SWAP, Table
from tests.harness.wait import until

SERVICE = "cardhall.v1.GameService"


@pytest.mark.parametrize("service", ["", SERVICE])
def test_grpc_health_says_serving(rpc, service):
    reply = HealthStub(rpc.wire.channel).Check(HealthCheckRequest(service=service), timeout=30)
    assert reply.status == HealthCheckResponse.SERVING


def test_grpc_health_knows_no_other_service(rpc):
    health, other = HealthStub(rpc.wire.channel), HealthCheckRequest(service="other")
    assert health.Check.future(other, timeout=30).code() == grpc.StatusCode.NOT_FOUND
    assert next(health.Watch(other, timeout=30)).status == HealthCheckResponse.SERVICE_UNKNOWN


def test_a_watcher_of_grpc_health_is_told_of_a_drain(start_worker, call):
    worker = start_worker()
    replies = HealthStub(call(worker).wire.channel).Watch(HealthCheckRequest(), timeout=30)
    until(lambda: next(replies).status == HealthCheckResponse.SERVING)
    assert worker.terminate() == 0
    assert next(replies).status == HealthCheckResponse.NOT_SERVING


def test_reflection_describes_every_call(rpc):
    database = ProtoReflectionDescriptorDatabase(rpc.wire.channel)
    assert SERVICE in database.get_services()
    service = DescriptorPool(database).FindServiceByName(SERVICE)
    assert set(service.methods_by_name) == {*ROUTES, "Play"}


def declared_in(scope, parent):
    """The full name of everything within a descriptor proto."""
    for field, elements in parent.ListFields():
        if field.is_repeated and field.message_type and "name" in field.message_type.fields_by_name:
            for element in elements:
                yield f"{scope}.{element.name}"
                yield from declared_in(f"{scope}.{element.name}", element)


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_reflection_finds_every_symbol_that_it_mentions_and_no_other(rpc, version):
    call = rpc.wire.channel.stream_stream(
        f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo",
        ServerReflectionRequest.SerializeToString,
        ServerReflectionResponse.FromString,
    )

    def files_with(symbols):
        requests = (ServerReflectionRequest(file_containing_symbol=each) for each in symbols)
        replies = call(requests, timeout=60)
        return [reply.file_descriptor_response.file_descriptor_proto for reply in replies]

    (listing,) = call(iter([ServerReflectionRequest(list_services="")]), timeout=30)
    services = [service.name for service in listing.list_services_response.service]
    assert f"grpc.reflection.{version}.ServerReflection" in services
    for data in {data for files in files_with(services) for data in files}:
        file = FileDescriptorProto.FromString(data)
        if file.package != "google.protobuf":
            symbols = list(declared_in(file.package, file))
            assert [files[0] for files in files_with(symbols)] == [data] * len(symbols)
    assert files_with([f"{SERVICE}.Cheat", "cardhall.v1", ""]) == [[], [], []]
    assert files_with(["cardhall.v1.STATUS_FINISHED"]) == files_with(["cardhall.v1.Status"])


def test_the_admin_paths_are_on_the_admin_port_alone(worker, rest):
    for path in ("/healthz", "/readyz", "/metrics"):
        assert worker.probe(path) == 200
    with rest.wire.open("GET", "/metrics") as response:
        assert response.status == 404


def test_metrics_count_calls_moves_games_and_streams(start_worker, connect):
    worker = start_worker()
    for transport in (Grpc, Rest):
        table = Table(connect(worker, transport))
        with table.watcher.StreamState() as stream:
            next(stream)
            assert worker.metric("cardhall_open_streams") == 1
        until(lambda: worker.metric("cardhall_open_streams") == 0)
        for _ in range(2):
            table[1].move(SWAP, request_id="a")
        table[1].attempt("SubmitMove", move=SWAP)
        table[1].Resign()

    calls = {"name": "cardhall_calls_total", "method": "SubmitMove"}
    assert worker.metric(**calls, code="OK") == 4
    assert worker.metric(**calls, code="FAILED_PRECONDITION") == 2
    assert worker.metric(**calls, transport="grpc") == 3
    assert worker.metric("cardhall_call_duration_seconds_count", method="SubmitMove") == 6
    assert worker.metric("cardhall_refusals_total", reason="NOT_YOUR_TURN") == 2
    for name in ("moves", "games_started", "games_finished"):
        assert worker.metric(f"cardhall_{name}_total", game="gridlock") == 2
    assert worker.metric("cardhall_calls_in_flight") == 0
