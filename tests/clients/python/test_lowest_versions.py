"""The server works with each dependency at the lowest version that pyproject.toml allows."""

import shutil
import tomllib
from pathlib import Path

import pytest

from cardhall.testing import run_server
from tests.harness.install import install, run
from tests.harness.programs import fetch
from tests.harness.project import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """Exact versions, so that a floor which another package rules out fails the install."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    allowed = [*project["dependencies"], *(each for extra in extras.values() for each in extra)]
    assert all(">=" in requirement for requirement in allowed)
    lowest = [requirement.replace(">=", "==") for requirement in allowed]
    return install(tmp_path_factory.mktemp("lowest"), ROOT, *lowest)


@pytest.fixture(params=["with Redis", "without"])
def path(request, tmp_path, monkeypatch):
    if request.param == "with Redis":
        program = Path(shutil.which("redis-server") or shutil.which("valkey-server"))
        (tmp_path / program.name).symlink_to(program)
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.usefixtures("path")
def test_a_game_is_played(programs, tmp_path, monkeypatch):
    monkeypatch.setenv("CARDHALL_COMMAND", str(programs / "cardhall"))
    bot = ROOT / "clients/python/examples/bot.py"
    with run_server() as server:
        assert "REASON_" in run(programs / "python", bot, server.grpc, cwd=tmp_path)
        assert "cardhall_moves_total" in fetch(f"{server.admin}/metrics")
        assert "games" in fetch(f"{server.http}/v1/games")


def test_every_module_imports_and_a_tracer_starts(programs, tmp_path):
    script = """if True:
        import importlib, pkgutil, cardhall, cardhall_cli, cardhall_engine, cardhall_server
        for package in cardhall, cardhall_cli, cardhall_engine, cardhall_server:
            for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
                if not module.name.endswith(("__main__", ".testing")):  # That is pytest's plugin.
                    importlib.import_module(module.name)
        cardhall_server.telemetry.tracing.Tracer()
    """
    run(programs / "python", "-c", script, cwd=tmp_path)
