"""The commands on an imitation of Windows, which lacks some modules that the server needs."""

import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from tests.harness.project import ROOT

# The libraries are set up first, because they would look for the rest of Windows.
ON_WINDOWS = """
import asyncio, sys, types
import aiohttp, click, grpc.aio, multiprocessing.pool, platformdirs, prompt_toolkit, redis
import prometheus_client, rich.console, rich.progress, structlog
asyncio.run(asyncio.sleep(0))
sys.platform = "win32"
sys.modules.update(dict.fromkeys(["fcntl", "pwd", "resource", "termios", "uvloop"]))
sys.modules["msvcrt"] = types.SimpleNamespace(LK_NBLCK=2, locking=lambda *_: None)
from cardhall_cli import main
main(prog_name="cardhall")
"""


@pytest.fixture
def run(tmp_path):
    def run(*words, typed=""):
        command = [sys.executable, "-c", ON_WINDOWS, *words]
        env = {"HOME": str(tmp_path), "USERNAME": "North"}
        return subprocess.run(
            command, input=typed, env=env, capture_output=True, text=True, timeout=60
        )

    return run


def test_uvloop_is_not_installed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    [uvloop] = (Requirement(each) for each in project["dependencies"] if "uvloop" in each)
    assert not uvloop.marker.evaluate({"sys_platform": "win32"})


def test_every_command_loads(run):
    ran = run("--help")
    assert ran.returncode == 0, ran.stderr


@pytest.mark.parametrize("command", ["serve", "demo"])
def test_a_command_that_needs_a_server_says_where_one_runs(run, command):
    ran = run(command)
    assert ran.returncode == 1
    assert ran.stderr.startswith("Error: the server runs on Linux and macOS")


def test_a_game_is_played_on_a_server_elsewhere(run, worker):
    ran = run("play", "gridlock", "--server", worker.grpc, typed="resign\ny\n")
    assert ran.returncode == 0, ran.stderr
    assert "resigned" in ran.stdout
