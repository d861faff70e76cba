"""Both distributions, installed as a user would install them, away from the checkout."""

import json
import re
import shutil
import urllib.request
from pathlib import Path
from urllib.parse import urljoin

import psutil
import pytest

from cardhall.testing import run_server
from tests.harness.install import UV, build, install, run
from tests.harness.project import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    return build(shutil.copytree(ROOT / "clients/python", folder / "alone"), folder)


@pytest.mark.parametrize(
    "versions",
    [[], ["protobuf==5.29.*", "grpcio==1.71.*", "googleapis-common-protos==1.66.*"]],
    ids=["newest", "oldest"],
)
def test_the_client_stands_alone(client_wheel, versions, worker, tmp_path):
    python = install(tmp_path, client_wheel, *versions) / "python"
    listing = run(UV, "pip", "list", "-q", "--python", python, "--format", "json", cwd=tmp_path)
    assert {package["name"] for package in json.loads(listing)} - {"typing-extensions"} == {
        "cardhall-client",
        "googleapis-common-protos",
        "grpcio",
        "protobuf",
    }
    assert list(tmp_path.glob("env/lib/*/site-packages/cardhall/py.typed"))
    assert run(python, "-W", "error", "-c", "import cardhall", cwd=tmp_path) == ""
    bot = ROOT / "clients/python/examples/bot.py"
    assert "REASON_" in run(python, "-W", "error", bot, worker.grpc, cwd=tmp_path)


@pytest.fixture(scope="module", params=["wheel", "git"])
def command(request, tmp_path_factory):
    """The installed `cardhall`. The git URL gives what is committed, the wheel what is on disk."""
    folder = tmp_path_factory.mktemp(request.param)
    source = build(ROOT, folder) if request.param == "wheel" else f"git+{ROOT.as_uri()}"
    return install(folder, source) / "cardhall"


@pytest.mark.parametrize("redis", [True, False], ids=["with Redis", "without"])
def test_the_demo_runs_and_leaves_no_process(command, redis, tmp_path):
    if redis:
        program = Path(shutil.which("redis-server") or shutil.which("valkey-server"))
        (tmp_path / program.name).symlink_to(program)
    output = run(command, "demo", cwd=tmp_path, PATH=str(tmp_path))
    assert "Shift" in output
    assert "Gridlock" in output
    # Whatever the demo starts inherits its PATH.
    assert not [
        process
        for process in psutil.process_iter(["environ", "cwd"])
        if str(tmp_path) in ((process.info["environ"] or {}).get("PATH"), process.info["cwd"])
    ]


def test_the_page_is_served(command, monkeypatch):
    monkeypatch.setenv("CARDHALL_COMMAND", str(command))
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with run_server() as server:
        page = direct.open(server.http + "/").read().decode()
        assert "<title>Cardhall" in page
        (script,) = re.findall(r'<script[^>]* src="([^"]+)"', page)
        assert direct.open(urljoin(server.http, script)).read()
