"""docs/bots.md: a user's function in the arena and at a table, and exports."""

import gzip
import re
import runpy
import shlex
import subprocess
import sys
import uuid
from datetime import timedelta

import pytest
from click.testing import CliRunner

import cardhall
import cardhall_engine as engine
from cardhall_cli import main, own_bots
from cardhall_engine.bots.arena import Share
from tests.harness.manual import blocks, commands
from tests.harness.project import ROOT

PAGE = "docs/bots.md"
FIRST_BOT, ENGINE_TOUR, READING, _PETTINGZOO = blocks(PAGE, "python")
FAULTY = """
import cardhall

def choose(game, events, chance):
    assert [event.version for event in events] == list(range(1, game.version + 1))
    if chance.random() < {odds}:
        {fault}
    return chance.choice(game.legal_moves)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The user's own, with the page's first bot in it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(own_bots, "_folders", type(own_bots._folders)())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "mybot.py").write_text(FIRST_BOT)
    yield tmp_path
    own_bots.load_bot.cache_clear()
    own_bots._folders.switch_to(tmp_path / "nowhere")


def run(line, status=0, **env):
    done = CliRunner(env=env).invoke(main, shlex.split(line.removeprefix("cardhall")))
    assert done.exit_code == status, done.output
    return done


def test_the_pages_arena_gives_the_same_games_in_any_number_of_processes(folder, capsys):
    line = commands(PAGE, "arena") + " --seed s"
    run(line)
    run(line + " --jobs 1 --output alone.jsonl")
    assert (folder / "games.jsonl").read_text() == (folder / "alone.jsonl").read_text()
    games = [record.game for record in engine.read_games("games.jsonl")]
    assert [game.seats[game.outcome.winner - 1].name for game in games] == ["mybot:choose"] * 6
    exec(READING, {})
    exec(ENGINE_TOUR, {})
    assert re.search(r"Seat 2 chose among \d+ moves\n.*Seat \d won", capsys.readouterr().out, re.S)


@pytest.mark.parametrize(
    ("fault", "told", "jobs"),
    [
        ("return {}['oops']", "line 7, in choose.*KeyError: 'oops'", 2),
        ("raise SystemExit", "raised an exception", 1),
        ("return None", "returned None, which is no cardhall.Move", 1),
        ("return cardhall.gridlock.swap('a1', 'e5')", "played gridlock { swap .* refused: ", 1),
        ("return cardhall.shift.give('left')", "this is a game of Gridlock", 1),
    ],
)
def test_a_fault_in_the_arena_comes_with_the_command_that_repeats_it(folder, fault, told, jobs):
    (folder / "mybot.py").write_text(FAULTY.format(odds=0.01, fault=fault))
    (folder / "kept.jsonl").write_text("earlier")
    line = f"arena gridlock mybot:choose random --diagonals --seed s --jobs {jobs} -o kept.jsonl"
    game, report = run(line, 1).stderr.split(", ", 1)
    assert game != "Error: in game 1"
    assert re.search(told, report, re.S)
    assert run(report.splitlines()[-1].strip(), 1).stderr == f"Error: in game 1, {report}"
    assert (folder / "kept.jsonl").read_text() == "earlier"


def test_ctrl_c_gives_the_command_for_the_game_that_a_bot_was_in(folder):
    (folder / "mybot.py").write_text(FAULTY.format(odds=0.01, fault="raise KeyboardInterrupt"))
    stopped = run("arena gridlock mybot:choose random --seed s", 130).stderr
    assert "Stopped in game 1." not in stopped
    assert "Stopped in game 1." in run(stopped.splitlines()[-1].strip(), 130).stderr


def test_what_a_bot_prints_in_another_process_is_not_lost(folder, capfd, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    (folder / "mybot.py").write_text(FAULTY.format(odds=1, fault="return print('thinking')"))
    run("arena gridlock mybot:choose random --games 2 --jobs 2", 1)
    assert "thinking" in capfd.readouterr().out


@pytest.mark.parametrize(
    ("name", "source", "complaint"),
    [
        ("mybot", "", "'mybot' is not one of 'random', 'greedy', 'strong', nor yours, as in"),
        ("nobot:choose", "", "there is no nobot.py in "),
        ("mybot:choose olld/mybot.py:choose", FIRST_BOT, "there is no mybot.py in "),
        ("mybot.v2.py:choose", "", "cannot import a name with a dot in it"),
        ("mybot:pick", "", "mybot has no function pick"),
        ("./mybot.py:choose", "def choose(game): ...", "must take (game, events, chance)"),
        ("mybot:choose", "async def choose(*_): ...", "not an async one"),
        ("mybot:choose", "import no_such_library", "No module named 'no_such_library'"),
        ("mybot:choose", "def choose(:", "SyntaxError"),
        ("random:choose", "", "another module is already called random"),
    ],
)
def test_a_bot_that_cannot_be_loaded_is_explained(folder, name, source, complaint):
    (folder / "mybot.py").write_text(source)
    (folder / "random.py").touch()
    (folder / "mybot.v2.py").touch()
    assert complaint in run(f"arena gridlock {name} greedy", 2).stderr


def test_the_same_function_sits_at_a_server_and_its_game_is_exported(user, worker):
    line = commands(PAGE, "--as").replace("localhost:50051", worker.grpc)
    played = user.run(
        *line.split()[1:], "--name", "Mine", "--visibility", "listed", "--max-turns=6"
    )
    assert played.returncode == 0, played.stderr
    [game_id] = re.findall(r"cardhall verify (\w+)", played.stdout)
    run(commands(PAGE, "export").replace("localhost:50051", worker.grpc) + " --limit 3")
    [record] = [r for r in engine.read_games("played.jsonl") if r.game.game_id == game_id]
    assert {seat for _, seat, _ in record.moves()} == {1, 2}


def test_a_fault_at_a_server_can_be_repeated_and_the_seat_is_kept(
    folder, user, worker, monkeypatch
):
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    fault = "raise KeyError(game.version, chance.random())"
    (folder / "mybot.py").write_text(FAULTY.format(odds="(game.version > 4)", fault=fault))
    table = "play", "shift", "--max-turns=5", "--server", worker.grpc
    failed = user.call(*table, "--as", "mybot:choose")
    assert failed.returncode == 1
    assert "Error: mybot:choose, in seat 1 at version " in failed.stderr
    names = runpy.run_path("mybot.py")
    with pytest.raises(KeyError) as again:
        exec("\n".join(line.strip() for line in failed.stderr.splitlines()[-3:]), names)
    assert f"KeyError: {again.value}" in failed.stderr
    assert "cardhall verify" in user.call("play", "resume", "--as", "greedy").stdout


def test_games_with_new_occupants_banks_and_an_erasure_are_read_back(folder, worker, operator):
    stays, goes = uuid.uuid4().hex, uuid.uuid4().hex
    seats = [cardhall.SeatSpec(name="Ann\n\x1b é", player_id=stays), cardhall.open_seat()]
    options = cardhall.GridlockOptions()
    called_off = operator.create_game(options, seats).game.game_id
    operator.end_game(called_off)
    operator.create_game(options, seats)
    terms = {"seed": "same", "bank": timedelta(minutes=5), "max_turns": 4}
    game_id = operator.create_game(options, seats, **terms).game.game_id
    operator.assign_seat(game_id, 2, cardhall.SeatSpec(name="Bob", player_id=goes))
    state, made = engine.start(options, 2, "same", max_turns=4), []
    while state.to_act:
        seat = operator.acting_for(state.to_act[0])
        game = seat.get_game(game_id, include_legal_moves=True)
        assert (game.gridlock, game.legal_moves) == (state.view().gridlock, state.legal_moves())
        made.append((game.gridlock, game.viewer_seat, move := game.legal_moves[-2]))
        seat.submit_move(game, move)
        state = state.play(move)
    operator.erase_player(goes)

    done = run(f"export --player-id {stays} --server {worker.grpc} --api-key {worker.api_key}")
    assert (done.stderr, done.stdout.count("\n")) == ("Exported 2 games.\n", 2)
    assert "Bob" not in done.stdout
    (folder / "windows.jsonl").write_text(done.stdout + "\n", "utf-8-sig", newline="\r\n")
    played, empty = engine.read_games("windows.jsonl")
    assert played.game == operator.get_game(game_id)
    assert [(then.view(seat).gridlock, seat, move) for then, seat, move in played.moves()] == made
    assert played.events[-1].HasField("erased")
    assert played.states()[-1].outcome == state.outcome
    assert (empty.game.game_id, len(empty.states()), list(empty.moves())) == (called_off, 2, [])


def test_a_damaged_export_and_a_bad_path_are_named(folder):
    run("arena gridlock random random --games 1 -o games.jsonl")
    line = (folder / "games.jsonl").read_text()
    for damaged in line[:100], "[]", '{"game": {"version": "x"}, "events": []}':
        (folder / "games.jsonl").write_text(line + damaged)
        with pytest.raises(ValueError, match=r"games\.jsonl, line 2, holds no game"):
            list(engine.read_games("games.jsonl"))
    record = next(engine.read_games("games.jsonl"))
    record.game.deal_seed = "another"
    with pytest.raises(ValueError, match="cannot be played again"):
        record.states()
    assert "cannot write no/such.jsonl" in run("export -o no/such.jsonl", 1).stderr


@pytest.mark.parametrize("jobs", [1, 2])
def test_bots_in_different_folders_each_use_their_own_modules(folder, jobs):
    for name in "old", "new":
        (folder / name / "parts").mkdir(parents=True)
        for module in "helper.py", "parts/late.py":
            (folder / name / module).write_text(f"NAME = {name!r}")
        (folder / name / "mybot.py").write_text(
            "import helper\n"
            "def choose(game, events, chance):\n"
            "    from parts import late\n"
            f"    assert helper.NAME == late.NAME == {name!r}\n"
            "    return game.legal_moves[0]\n"
        )
    run(f"arena gridlock old/mybot.py:choose new/mybot.py:choose --games 2 --jobs {jobs}")


def test_an_export_is_read_from_a_pipe_or_a_gz_and_utf16_is_named(folder):
    run("arena gridlock random random --games 2 -o games.jsonl.gz")
    games = list(engine.read_games("games.jsonl.gz"))
    with subprocess.Popen(["gzip", "-dc", "games.jsonl.gz"], stdout=subprocess.PIPE) as pipe:
        assert list(engine.read_games(f"/dev/fd/{pipe.stdout.fileno()}")) == games
    assert len(games) == 2

    packed = (folder / "games.jsonl.gz").read_bytes()
    (folder / "short.gz").write_bytes(packed[:-20])
    (folder / "wide.jsonl").write_text(gzip.decompress(packed).decode(), "utf-16")
    for name, cause in ("short.gz", "cannot be unpacked"), ("wide.jsonl", "UTF-16"):
        with pytest.raises(ValueError, match=cause):
            list(engine.read_games(name))


@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_a_file_that_is_replaced_keeps_its_permissions(folder, mode):
    file, stale_draft = folder / "games.jsonl", folder / "games.jsonl.partial"
    file.touch(mode)
    stale_draft.symlink_to(folder / "mybot.py")
    run("arena gridlock random random --games 1 -o games.jsonl")
    assert (file.lstat().st_mode & 0o777, file.read_text().count("\n")) == (mode, 1)
    assert (folder / "mybot.py").read_text() == FIRST_BOT


def test_an_export_is_verified_with_no_server(folder):
    run("arena gridlock random random --games 3 -o games.jsonl")
    assert run("verify games.jsonl").stdout.startswith("Verified 3 games")
    assert "no game with that" in run(f"verify games.jsonl --commitment {'0' * 64}", 1).stderr
    records = list(engine.read_games("games.jsonl"))
    records[1].game.deal_seed = "another"
    (folder / "games.jsonl").write_text("".join(f"{record.to_json()}\n" for record in records))
    assert "failed for 1 of 3 games" in run("verify games.jsonl", 1).stderr
    (folder / "games.jsonl").write_text("")
    assert "holds no games" in run("verify games.jsonl", 1).stderr
    assert "there is no file gmaes.jsonl" in run("verify gmaes.jsonl", 2).stderr


@pytest.mark.slow
def test_the_sampling_example_beats_greedy(monkeypatch):
    monkeypatch.chdir(ROOT / "clients/python/examples")
    report = run("arena gridlock sampling_bot:choose greedy --games 40 --seed manual --jobs 2")
    wins = int(re.search(r"sampling_bot\S* +(\d+)", report.stdout)[1])
    assert Share(wins, 40).interval[0] > 0.5
