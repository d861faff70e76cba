"""The examples, the code in the manual and the pytest plugin, run as a reader would run them."""

import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

import cardhall
from cardhall.testing import run_server
from tests.clients.python.tables import advance, duel
from tests.harness import manual
from tests.harness.process import Process
from tests.harness.project import ROOT
from tests.harness.wait import until

EXAMPLES = ROOT / "clients/python/examples"


def python(*arguments, cwd=None, **env):
    command = [sys.executable, "-W", "error", *arguments]
    done = subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def code_in(page):
    """The page's programs, and apart from them, the files that it names in a first comment."""
    blocks = manual.blocks(page, "python")
    files = {m[1]: block for block in blocks if (m := re.match(r"# (\w+\.py)\n", block))}
    return "\n".join(block for block in blocks if block not in files.values()), files


def test_the_sample_plays_both_games(worker):
    output = python(EXAMPLES / "both_games.py", worker.grpc)
    assert re.findall(r"GAME_KIND_(\w+)", output) == ["SHIFT", "GRIDLOCK"]
    assert output.count("RESULT_") == 6


@pytest.mark.slow
def test_the_tournament_gets_past_a_no_show_and_a_player_who_walks_away(worker):
    output = python(EXAMPLES / "tournament.py", worker.grpc, CARDHALL_API_KEY=worker.api_key)
    assert re.findall(r"Round of (\d)", output) == ["8", "4", "2"]
    assert sorted(re.findall(r"\w+ beats \w+(?= on time)", output)) == [
        "Cy beats Dee",
        "Hal beats Gus",
    ]
    assert (output.count(" beats "), output.count("wins the tournament")) == (7, 1)


def test_the_bot_fits_in_15_lines_and_finishes(worker):
    assert len((EXAMPLES / "bot.py").read_text().splitlines()) <= 15
    assert "reason: REASON_" in python(EXAMPLES / "bot.py", worker.grpc)


@pytest.mark.parametrize(
    "page", ["docs/python.md", "docs/your-site.md", "clients/python/README.md"]
)
def test_the_code_in_the_manual_runs(worker, page):
    program, _ = code_in(page)
    program = program.replace("localhost:50051", worker.grpc)
    assert python("-c", program, CARDHALL_API_KEY=worker.api_key)


class Backend(Process):
    def __init__(self, worker):
        super().__init__()
        self.worker = worker

    def start(self):
        env = os.environ | {"CARDHALL_API_KEY": self.worker.api_key}
        self._spawn([sys.executable, EXAMPLES / "backend.py", self.worker.grpc], env)
        return self

    def notices(self, game_id):
        return re.findall(rf"^{re.escape(game_id)} (.*)", self.log, re.M)

    def sql(self, *statement):
        with closing(sqlite3.connect(self.folder / "backend.db")) as db, db:
            return db.execute(*statement).fetchall()

    def has_saved(self, game_id):
        return self.sql("SELECT 1 FROM told WHERE game_id = ?", (game_id,))


def test_the_back_end_misses_nothing_across_its_own_restart(worker):
    client = cardhall.Client(worker.grpc, credential=worker.api_key)
    with client, Backend(worker) as backend:
        quiet, moved, ended = games = [duel(client) for _ in range(3)]
        until(lambda: all(backend.notices(game) and backend.has_saved(game) for game in games))
        backend.kill()
        backend.sql("DELETE FROM told")  # Now only the cursor keeps it from starting afresh.

        advance(client, moved, 2)
        client.acting_for(1).resign(ended)
        new = duel(client)
        backend.start()

        first = "'North': your turn (version 1)"
        expected = {
            quiet: [first],
            moved: [first, "'South': your turn (version 3)"],
            ended: [first, "'North': RESULT_LOSS, score 0", "'South': RESULT_WIN, score 0"],
            new: [first],
        }
        until(lambda: all(len(backend.notices(g)) >= len(n) for g, n in expected.items()))
        assert {game: backend.notices(game) for game in expected} == expected


def test_the_fixture_serves_a_test_suite_and_leaves_nothing_behind(tmp_path):
    _, files = code_in("docs/python.md")
    for name, code in files.items():
        (tmp_path / name).write_text(code)
    (scratch := tmp_path / "scratch").mkdir()
    output = python(
        *("-m", "pytest", "--disable-plugin-autoload"),
        cwd=tmp_path,
        TMPDIR=str(scratch),
        CARDHALL_REDIS_URL=f"unix://{tmp_path}/not-for-tests.sock",
    )
    assert "1 passed" in output
    assert not list(scratch.iterdir())
    assert not [p for p in psutil.process_iter(["cwd"]) if str(tmp_path) in (p.info["cwd"] or "")]


def test_the_fixtures_server_ends_with_a_test_run_that_is_killed(tmp_path):
    def left():
        return [p for p in psutil.process_iter(["cwd"]) if str(tmp_path) in (p.info["cwd"] or "")]

    program = "import os, cardhall.testing as t\nwith t.run_server(): os.kill(os.getpid(), 9)"
    env = os.environ | {"TMPDIR": str(tmp_path)}
    try:
        assert (
            subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=env).returncode == -9
        )
        until(lambda: not (left() or list(tmp_path.iterdir())))
    finally:
        for process in left():
            process.kill()


def test_the_fixture_says_what_went_wrong(monkeypatch, tmp_path):
    with (
        pytest.raises(RuntimeError, match=r"(?s)exited with 2.*--no-such"),
        run_server("--no-such"),
    ):
        pass
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    with pytest.raises(RuntimeError, match="pipx install"), run_server():
        pass
    monkeypatch.setenv("CARDHALL_COMMAND", str(tmp_path / "missing"))
    with pytest.raises(RuntimeError, match="CARDHALL_COMMAND is"), run_server():
        pass
