"""What grpcurl makes of the server, by reflection alone."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.manual import blocks
from tests.harness.project import ROOT
from tests.harness.tables import Table

pytestmark = pytest.mark.slow

PROTOS = ROOT / "protos"
SERVICES = [
    "cardhall.v1.GameService",
    "grpc.health.v1.Health",
    "grpc.reflection.v1.ServerReflection",
    "grpc.reflection.v1alpha.ServerReflection",
]


@pytest.fixture
def grpcurl(worker):
    def run(*words, flags=(), fails=False):
        command = ["grpcurl", "-plaintext", *flags, worker.grpc, *words]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert bool(done.returncode) == fails, done.stderr
        return done.stdout + done.stderr

    return run


def test_every_service_and_method_is_listed_and_described(grpcurl):
    assert grpcurl("list").split() == SERVICES
    methods = [method for service in SERVICES for method in grpcurl("list", service).split()]
    assert {"cardhall.v1.GameService.Play", "grpc.health.v1.Health.Check"} < set(methods)
    with ThreadPoolExecutor(2) as pool:
        descriptions = pool.map(lambda method: grpcurl("describe", method), methods)
    for method, description in zip(methods, descriptions, strict=True):
        assert description.startswith(f"{method} is a method:")
    assert grpcurl("describe").count(" is a service:") == len(SERVICES)


@pytest.mark.parametrize(
    ("symbol", "kind"),
    [
        ("cardhall.v1.GridlockMove.Swap", "a message"),
        ("cardhall.v1.Game.game_id", "a field"),
        ("cardhall.v1.Move.game", "a one-of"),
        ("cardhall.v1.Status", "an enum"),
        ("cardhall.v1.Status.STATUS_FINISHED", "an enum value"),
        ("google.api.http", "an extension"),
    ],
)
def test_each_kind_of_symbol_is_described(grpcurl, symbol, kind):
    assert grpcurl("describe", symbol).startswith(f"{symbol} is {kind}:")


def test_a_reply_is_the_same_by_reflection_from_the_protos_and_over_rest(grpcurl, rest):
    table = Table(rest)
    call = "cardhall.v1.GameService/GetGame"
    flags = ["-emit-defaults", "-d", json.dumps({"gameId": table.id})]
    protos = ["-import-path", PROTOS, "-proto", "cardhall/v1/service.proto"]
    reflected = json.loads(grpcurl(call, flags=flags))["game"]
    assert reflected == json.loads(grpcurl(call, flags=flags + protos))["game"]
    with rest.wire.open("GET", f"/v1/games/{table.id}") as response:
        assert json.load(response)["game"].keys() <= reflected.keys()


def test_an_errors_details_are_readable(grpcurl):
    output = grpcurl("cardhall.v1.GameService/GetGame", fails=True)
    assert '"reason": "INVALID_REQUEST"' in output


def test_the_examples_in_the_docs_work(worker, rest):
    table = Table(rest)
    (script,) = [block for block in blocks("docs/api.md", "sh") if block.startswith("grpcurl")]
    output = subprocess.check_output(
        ["sh", "-ec", script.replace("localhost:50051", worker.grpc)],
        env=os.environ | {"GAME": table.id, "TOKEN": table.tokens[1]},
        text=True,
    )
    assert "rpc SubmitMove" in output
    assert '"legalMoves"' in output
