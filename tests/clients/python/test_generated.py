"""Clients from stock generators, made with the commands in docs/api.md."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from tests.harness.install import install, run
from tests.harness.manual import blocks
from tests.harness.programs import fetch
from tests.harness.project import ROOT

pytestmark = pytest.mark.slow

PLAYERS = Path(__file__).with_name("generated")
GAMES = ["shift", "gridlock"]


def documented(words):
    (command,) = [block.strip() for block in blocks("docs/api.md", "sh") if words in block]
    return command


def shell(command, cwd):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return run("sh", "-c", command, cwd=cwd, PATH=path, no_proxy="*")


@pytest.fixture(scope="module")
def from_openapi(worker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("openapi")
    command = documented("openapi-python-client").replace("http://localhost:8080", worker.http)
    shell(f"{command} --fail-on-warning", folder)
    return folder / "cardhall-client"


def test_every_schema_field_and_route_survives_the_openapi_generator(from_openapi, worker):
    document = json.loads(fetch(f"{worker.http}/openapi.json"))

    def modules(folder):
        files = (from_openapi / "cardhall_client" / folder).glob("[a-z]*.py")
        return {file.stem.replace("_", ""): file.read_text() for file in files}

    operations = [op["operationId"] for path in document["paths"].values() for op in path.values()]
    assert modules("api/default").keys() == {name.lower() for name in operations}
    models = modules("models")
    for name, schema in document["components"]["schemas"].items():
        code = models[name.replace(".", "").lower()]
        assert not re.search(r"^    (?!additional_properties)\w+: .*\bAny\b", code, re.M), name
        for member in schema.get("properties") or schema.get("enum", ()):
            assert f'"{member}"' in code, name


@pytest.mark.parametrize("game", GAMES)
def test_a_client_from_the_openapi_document_plays(from_openapi, worker, game):
    command = [sys.executable, PLAYERS / "over_rest.py", worker.http, worker.api_key, game]
    assert run(*command, cwd=from_openapi, PYTHONPATH=".").startswith("REASON_")


def test_a_client_from_buf_plays(worker, tmp_path):
    """The clone has what is committed. The environment has no other `cardhall`."""
    run("git", "clone", "--quiet", ROOT, "clone", cwd=tmp_path)
    assert shell(documented("buf generate"), tmp_path / "clone") == ""
    python = install(tmp_path, "grpcio", "googleapis-common-protos") / "python"
    for game in GAMES:
        command = [python, PLAYERS / "over_grpc.py", worker.grpc, worker.api_key, game]
        output = run(*command, cwd=tmp_path, PYTHONPATH="clone/protos/generated")
        assert output.startswith("REASON_")
