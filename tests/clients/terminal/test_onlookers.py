"""`cardhall watch`, `games` and `verify`. The last two need no terminal, so they run in-process."""

import io
import json
import re
import uuid
from contextlib import closing
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from rich.console import Console

from cardhall import AsyncClient, GridlockOptions, ShiftOptions, Visibility, gridlock, open_seat
from cardhall_cli import connection
from cardhall_cli.commands import end, games, pause, play, resume, verify, watch
from cardhall_cli.table.watching import replay
from tests.harness.ports import HOST
from tests.harness.wait import until

NO_CREDENTIALS = {"CARDHALL_API_KEY": None, "CARDHALL_TOKEN": None}


@pytest.fixture
def run(worker):
    def run(module, *words, server=worker.grpc):
        words = [*words, "--server", server]
        return CliRunner(env=NO_CREDENTIALS).invoke(module.command, words, catch_exceptions=False)

    return run


def finished(operator, options=None, **settings):
    made = operator.create_game(
        options or GridlockOptions(), ["North", "East"], first_seat=1, **settings
    )
    operator.acting_for(1).submit_move(made.game, gridlock.swap("a1", "b1"))
    operator.acting_for(2).resign(made.game.game_id)
    return made


def complaint(result):
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    return result.stderr


def test_watch_follows_a_game_to_its_end(user, worker, operator):
    made = operator.create_game(GridlockOptions(), ["[/]North", "East"], first_seat=1)
    terminal = user.open("watch", made.game.game_id, "--server", worker.grpc)
    terminal.shows(r"Waiting for \[1\] \[/\]North")
    until(lambda: terminal.text.count("░░░░") == 8)
    operator.acting_for(1).submit_move(made.game, gridlock.swap("a1", "b1"))
    terminal.shows("swapped a1 and b1")
    operator.acting_for(2).resign(made.game.game_id)
    assert terminal.exits() == 0
    assert "North wins" in terminal.text
    assert terminal.text.count("Gridlock ·") == 1


def test_a_replay_keeps_suits_apart_in_ascii(user, worker, operator):
    game_id = finished(operator).game.game_id
    shown = user.run(
        "watch", game_id, "--replay", "--server", worker.grpc, PYTHONIOENCODING="ascii"
    )
    assert shown.stdout.count("Gridlock -") == 3
    assert "?" not in shown.stdout
    assert all(card in shown.stdout for card in operator.get_game(game_id).gridlock.board)


def test_games_filters_and_prints_json(run, worker, operator):
    player = uuid.uuid4().hex
    me = {"name": "[red]Zoë", "player_id": player}
    old = operator.create_game(ShiftOptions(), [me, open_seat(), open_seat()]).game.game_id
    new = operator.create_game(GridlockOptions(), [me, "East"]).game.game_id

    def listed(*flags):
        return run(games, "--api-key", worker.api_key, "--player-id", player, *flags)

    assert [game["gameId"] for game in json.loads(listed("--json").stdout)] == [new, old]
    assert listed("--json").stdout.isascii()
    assert json.loads(listed("--json", "--status", "finished").stdout) == []
    _, row = listed("--kind", "Shift").stdout.splitlines()
    assert row.split()[:3] == [old, "Shift", "waiting"]
    assert "[1] [red]Zoë" in row
    cut = listed("--limit", "1")
    assert (old in cut.stdout, "--limit" in cut.stderr) == (False, True)
    assert new not in run(games).stdout


def test_stuck_games_are_found_paused_resumed_and_ended(run, worker, operator, monkeypatch):
    league, key = uuid.uuid4().hex, ("--api-key", worker.api_key)
    terms = {"labels": {"league": f"a={league}"}, "first_seat": 2}
    made = [operator.create_game(GridlockOptions(), ["North", "East"], **terms) for _ in range(2)]
    stuck, busy = (each.game.game_id for each in made)
    over = finished(operator, labels=terms["labels"]).game.game_id

    def listed(*flags):
        return run(games, *key, "--label", f"league=a={league}", *flags).stdout

    assert listed("--ids").split() == [over, busy, stuck]
    assert not listed("--idle", "5m")
    with monkeypatch.context() as later:
        now = made[1].game.update_time.ToMilliseconds() / 1000 + 300.001
        later.setattr(games, "time", SimpleNamespace(time=lambda: now))
        assert listed("--idle", "5m", "--ids").split() == [busy, stuck]
        operator.acting_for(2).submit_move(made[1].game, gridlock.swap("a1", "b1"))
        assert listed("--idle", "5m", "--ids").split() == [stuck]
    with closing(operator.using(made[0].seat_tokens[0].token).stream_state(stuck)) as stream:
        next(stream)
        until(lambda: re.search(rf"{stuck} .* \d+s +\d+s +2 +1 +\[1\] North", listed()), every=0.2)

    refused = run(pause, *key, over, stuck)
    assert (refused.exit_code, refused.stdout) == (1, f"{stuck} paused\n")
    assert refused.stderr.startswith(f"{over}: the game ended")
    assert listed("--paused", "--ids").split() == [stuck]
    assert run(resume, *key, stuck, busy).exit_code == 0
    assert not listed("--paused")
    assert run(end, *key, "--winner", "2", stuck, busy).exit_code == 0
    assert [operator.get_game(each).outcome.winner for each in (stuck, busy)] == [2, 2]


def test_verify_says_what_it_checked(run, operator):
    game = finished(operator).game
    passed = run(verify, game.game_id, "--commitment", game.deal_commitment.upper())
    assert passed.exit_code == 0
    for words in game.deal_commitment, "all 3 events", "North wins", "Verified":
        assert words in passed.stdout
    assert "failed" in complaint(run(verify, game.game_id, "--commitment", "0" * 64))


def test_verify_on_unfinished_preset_and_private_games(run, worker, operator):
    game = operator.create_game(GridlockOptions(), ["North", "East"]).game
    assert game.deal_commitment in complaint(run(verify, game.game_id))

    preset = run(verify, finished(operator, seed="\x1b[2J\u202e").game.game_id)
    assert (preset.exit_code, "preset game" in preset.stdout) == (0, True)
    assert not {"\x1b", "\u202e"} & set(preset.stdout)

    made = finished(operator, visibility=Visibility.VISIBILITY_PRIVATE, labels={"a": "b"})
    assert "private" in complaint(run(verify, made.game.game_id))
    for flag, credential in (
        ("--token", made.invite_token),
        ("--token", made.seat_tokens[1].token),
        ("--api-key", worker.api_key),
    ):
        assert run(verify, made.game.game_id, flag, credential).exit_code == 0


def test_an_address_and_an_invitation_are_read_as_pasted(run, worker, operator):
    made = finished(operator, visibility=Visibility.VISIBILITY_PRIVATE)
    game_id, invite = made.game.game_id, made.invite_token
    for server in f" {worker.grpc}\r", f"'http://{worker.grpc}/'":
        assert run(verify, f" {game_id}\r", "--token", invite, server=server).exit_code == 0
    link = f"http://localhost:8080/#game={game_id}&invite={invite}"
    for pasted in link, f'"{link}" ', link.removeprefix("http://"):
        assert run(verify, pasted).exit_code == 0
    for pasted in f"{link}.", f"<{link}>", f"Join me: {link}", link.replace("&", "&amp;"):
        refused = run(verify, pasted)
        assert (refused.exit_code, invite in refused.stderr) == (2, False)
    for name, secret in ("CARDHALL_TOKEN", invite), ("CARDHALL_API_KEY", worker.api_key):
        runner = CliRunner(env=NO_CREDENTIALS | {name: f'"{secret}"\r'})
        assert runner.invoke(verify.command, [game_id, "--server", worker.grpc]).exit_code == 0


@pytest.mark.parametrize(
    ("site", "tls"), [("https://[::1]", True), ("http://[::1]", False), ("[::1]", None)]
)
def test_a_link_names_the_server_but_gets_no_secret_from_a_variable(monkeypatch, site, tls):
    used = []
    monkeypatch.setattr(connection.Access, "run", lambda access, _: used.append(access))
    runner = CliRunner(env=dict.fromkeys(NO_CREDENTIALS, "hunter2"))
    runner.invoke(watch.command, [f"{site}:8443/#game=abc"], catch_exceptions=False)
    assert used == [connection.Access("[::1]:50051", tls=tls, withheld=True)]


def test_a_key_that_was_kept_from_a_link_is_explained(worker, operator, monkeypatch):
    monkeypatch.setattr(connection, "_USUAL_PORT", worker.grpc_port)
    game_id = finished(operator, visibility=Visibility.VISIBILITY_PRIVATE).game.game_id
    runner = CliRunner(env=NO_CREDENTIALS | {"CARDHALL_API_KEY": worker.api_key})
    words = [f"http://{HOST}/#game={game_id}"]
    assert f"add --server {worker.grpc}" in complaint(runner.invoke(verify.command, words))
    assert runner.invoke(verify.command, [*words, "--server", worker.grpc]).exit_code == 0


def test_another_host_takes_tls_or_no_tls_and_keeps_its_seats(user, worker, far):
    server = far(worker)
    words = "play", "gridlock", "--server", server
    refused = user.call(*words, no_grpc_proxy="cardhall.test")
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert re.search("does not speak TLS.*--no-tls.*http://$", refused.stderr)

    left = user.call(*words, "--no-tls", typed="quit\n", no_grpc_proxy="cardhall.test")
    game_id = re.search(r"play resume (\S+) .* --no-tls", left.stdout)[1]
    elsewhere = user.call("play", "resume", game_id, "--server", worker.grpc)
    assert "not sent to another host" in elsewhere.stderr
    back = user.call("play", "resume", typed="resign\n", no_grpc_proxy="cardhall.test")
    assert "You resigned" in back.stdout


def test_a_missing_credential_is_asked_for_by_its_option(run, operator, start_worker):
    keyed = start_worker(env={"CARDHALL_ALLOW_ANONYMOUS": None})
    assert complaint(run(games, server=keyed.grpc)).endswith(
        "takes an API key: give it with --api-key or CARDHALL_API_KEY\n"
    )
    assert "--api-key" in complaint(run(games, "--player-id", "someone"))
    game_id = operator.create_game(GridlockOptions(), ["North", open_seat()]).game.game_id
    assert "--token" in complaint(run(play, "join", game_id))


def test_tls_and_an_address_that_does_not_answer(run, tls_worker, certificates, monkeypatch):
    secure = tls_worker.grpc
    assert run(games, "--tls-ca", str(certificates.ca), server=secure).exit_code == 0

    monkeypatch.setattr(connection, "_TIMEOUT", 0.3)
    assert f"no answer from {secure}" in complaint(run(games, server=secure))


@pytest.mark.parametrize(
    ("module", "words", "cause"),
    [
        (watch, ["nothing"], "game"),
        (watch, ["http://localhost:8080/"], "names no game"),
        (watch, ["\udcff"], "UTF-8"),
        (games, ["--api-key", "wrong"], "Error"),
        (games, ["--api-key", "två"], "ASCII"),
        (games, ["--label", "league"], "KEY=VALUE"),
        (games, ["--label", "a=b"], "--api-key"),
        (games, ["--idle", "5"], "--idle"),
        (pause, ["0" * 32], "--api-key"),
        (verify, ["g", "--commitment", "abc"], "64 hex digits"),
        (play, ["shift", "--opponents", "1"], "at least 2"),
        (play, ["gridlock", "--invite", "3", "--opponents", "2"], "at least 3"),
        (play, ["gridlock", "--clock", "soon"], "--clock"),
        (play, ["gridlock", "--clock", "9d"], "move_time"),
        (play, ["gridlock", "--on-timeout", "resign"], "takes --clock"),
    ],
)
def test_bad_input_is_named(run, module, words, cause):
    result = run(module, *words)
    assert result.exit_code != 0
    assert cause in result.stderr.splitlines()[-1]


async def test_a_replay_that_falls_behind_tells_every_move(worker, operator):
    game = operator.create_game(GridlockOptions(), ["North", "East"], max_turns=20, seed="a").game
    while game.to_act:
        game = operator.acting_for(game.to_act[0]).submit_move(game, gridlock.swap("a1", "b1")).game
    console = Console(file=io.StringIO(), force_terminal=True, force_interactive=True, width=80)
    async with AsyncClient(worker.grpc) as client:
        await replay(client, game.game_id, console, pause=-1)
    shown = console.file.getvalue()
    assert shown.count("swapped a1 and b1") == 20
    assert "turn 2 " not in shown
    assert "after 20 turns" in shown
