"""docs/adding-a-game.md, followed as a reader would, in a new environment."""

import json
import os

import pytest

from tests.harness.install import UV, build, install, run
from tests.harness.manual import blocks
from tests.harness.project import ROOT
from tests.harness.worker import Worker

PAGE = "docs/adding-a-game.md"


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_the_tutorial_works(tmp_path, redis_server):
    programs = install(tmp_path, build(ROOT, tmp_path), "pip")
    make, play, try_the_bot = blocks(PAGE, "sh")
    imports, bot, oracle = blocks(PAGE, "python")
    package = tmp_path / "highcard"

    def shell(script, folder):
        return run("sh", "-ec", script, cwd=folder, PATH=f"{programs}:{os.environ['PATH']}")

    assert " passed" in shell(make, tmp_path)
    rules, tests = package / "cardhall_highcard/rules.py", package / "test_rules.py"
    rules.write_text(f"{imports}{rules.read_text()}\n{bot}")
    tests.write_text(f"{tests.read_text()}\n{oracle}")
    proto = package / "cardhall_highcard/game.proto"
    proto.write_text(f'{proto.read_text()}import "google/protobuf/empty.proto";\n')
    shell("python generate.py", package)
    assert "200 of 200 games" in shell(try_the_bot, package)

    # The image has the package as a wheel, and not as an editable folder.
    run(UV, "pip", "install", "--python", programs / "python", "--no-deps", package, cwd=tmp_path)
    package.rename(tmp_path / "moved")
    worker = Worker(redis_server.url, prefix="tutorial")
    worker.python = programs / "python"
    with worker:
        commands = play.replace("localhost:8080", worker.http).replace("curl", "curl -sf")
        kinds, created = (json.loads(shell(each, tmp_path)) for each in commands.split("\n\n"))
    assert kinds["kinds"][-1]["bots"] == ["BOT_RANDOM", "BOT_GREEDY"]
    assert created["game"]["custom"]["options"] == {"acesLow": True}
