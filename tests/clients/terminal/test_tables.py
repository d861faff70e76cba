"""Before and after the game: waiting, matching, leaving, and playing again."""

import asyncio
import io
import re
import uuid
from datetime import timedelta

import pytest
from click.testing import CliRunner
from rich.console import Console

from cardhall import AsyncClient, Client, GridlockOptions, Status, open_seat, reserved_seat
from cardhall.v1.game_pb2 import VISIBILITY_PRIVATE, VISIBILITY_UNLISTED, SeatSpec
from cardhall_cli.commands.play import command as play_command
from cardhall_cli.request_ids import saved_request_id
from cardhall_cli.table import leaving, playing, prompt
from cardhall_cli.table_options import Clock, read_clock
from tests.harness.identity import sign
from tests.harness.proxy import Proxy
from tests.harness.wait import until


def test_a_host_starts_with_bots_takes_a_hint_and_plays_again(user, worker):
    flags = "--invite", "1", "--clock", "5m+3s", "--max-turns", "2", "--server", worker.grpc
    lines = "start strong", "hint", "start", "rematch", "auto random", "rematch", "resign"
    played = user.run("play", "gridlock", *flags, typed="\n".join(lines))
    assert (played.returncode, played.stderr) == (0, "")
    assert re.search(
        r"(?s)Strong bots took the open seats.*Time  \[1\] [45]m \d\ds.*would play `.*"
        r"The game has started.*comes after the game.*"
        r"A random bot began to play for you.*\(by a bot\).*"
        r"after 2 turns.*You are in seat 1.*You resigned",
        played.stdout,
    ), played.stdout
    assert user.seat_files == []


def test_a_host_comes_back_to_call_the_table_off(user, worker):
    flags = "--invite", "1", "--wait", "1h", "--server", worker.grpc
    assert "Bots sit down in " in user.call("play", "shift", *flags, typed="quit\n").stdout
    assert "The game was called off" in user.call("play", "resume", typed="cancel\n").stdout
    assert user.seat_files == []


@pytest.mark.slow
def test_strangers_are_matched_and_meet_again(user, worker):
    flags = "--match", "--pool", uuid.uuid4().hex, "--server", worker.grpc
    north = user.open("play", "gridlock", *flags, "--name", "North")
    north.shows("Waiting for 1 more player. The table is called off in")
    south = user.open("play", "gridlock", *flags, "--name", "South")
    north.shows("South sat down")
    for line, answer in [
        ("leave", "The game has started"),
        ("hint", "Refused: "),
        ("resign", "Resign this game"),
        ("", "Still playing"),
        ("resign", "(?s)Resign this game.*Resign this game"),
        ("yes", "Type `rematch`"),
        ("rematch", r"South \(awaited\)"),
    ]:
        north.type(line)
        north.shows(answer)
    south.shows("North asked for a rematch")
    south.type("rematch")
    north.shows("(?s)South sat down.*South sat down")
    until(lambda: len(user.seat_files) == 2)


@pytest.mark.slow
def test_a_player_who_has_gone_is_shown_and_can_be_claimed(user, worker, operator):
    created = operator.create_game(
        GridlockOptions(), ["South", open_seat()], first_seat=1, away_time=timedelta(seconds=5)
    )
    where = created.game.game_id, "--token", created.invite_token, "--server", worker.grpc
    north = user.open("play", "join", *where)
    north.shows(r"South \(away\)")
    north.shows("South is away. Type `claim`")
    north.type("claim")
    north.shows(r"(?s)South resigned \(away too long\).*You win on time")


def test_leaving_as_the_game_starts_does_not_resign_it(worker, operator, monkeypatch):
    made = operator.create_game(GridlockOptions(), ["North", open_seat()])
    game_id, lines, shown = made.game.game_id, ["leave", "quit"], io.StringIO()

    async def read(_):
        if len(lines) == 2:  # This blocks the loop, so the stream cannot tell of it in time.
            operator.start_game(game_id)
        return lines.pop(0)

    async def sit():
        async with AsyncClient(worker.grpc, credential=made.seat_tokens[0].token) as client:
            return await playing.play(client, await client.get_game(game_id), Console(file=shown))

    monkeypatch.setattr(prompt._PlainScreen, "read", read)
    assert not asyncio.run(sit()).done
    assert "The game has started" in shown.getvalue()
    assert operator.get_game(game_id).status == Status.STATUS_PLAYING


@pytest.mark.parametrize("visibility", [VISIBILITY_UNLISTED, VISIBILITY_PRIVATE])
@pytest.mark.parametrize("as_player", [False, True])
async def test_a_retried_leave_has_succeeded(worker, operator, visibility, as_player):
    ann = SeatSpec(name="Ann", player_id=uuid.uuid4().hex)
    made = operator.create_game(GridlockOptions(), [ann, open_seat()], visibility=visibility)
    token = sign(ann.player_id) if as_player else made.seat_tokens[0].token
    async with AsyncClient(worker.grpc, credential=token) as client:
        for _ in range(2):
            assert await leaving.leave(client, made.game, 30) == (made.game, True)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["create", "join"])
def test_a_seat_whose_answer_was_lost_is_taken_back(user, start_worker, cleanup, how):
    worker = start_worker()
    operator = cleanup.enter_context(Client(worker.grpc, credential=worker.api_key))
    proxy = cleanup.enter_context(Proxy(int(worker.grpc.rpartition(":")[2])))
    words = ["gridlock", "--invite", "1"]
    if how == "join":
        made = operator.create_game(GridlockOptions(), [open_seat()] * 3)
        words = ["join", made.game.game_id, "--token", made.invite_token]
    words = ["play", *words, "--name", "Unheard", "--server", proxy.address]

    def seats():
        return [s.seat for game in operator.list_games() for s in game.seats if s.name == "Unheard"]

    proxy.drop_replies_from(b"Unheard")
    first = user.open(*words)
    until(seats)
    first.close()
    proxy.heal()
    assert user.seat_files == []
    assert "You are in seat 1" in user.run(*words, typed="quit\n").stdout
    assert seats() == [1]
    assert list(user.home.rglob("requests/*")) == []


def test_two_terminals_never_share_a_request_id(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with saved_request_id("same") as first, saved_request_id("same") as second:
        assert first != second


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [("30s", (30, 0, 0)), ("5m+3s", (0, 300, 3)), ("1m + 2", (0, 60, 2)), ("1h+0", (0, 3600, 0))],
)
def test_clocks_are_read(typed, seconds):
    assert read_clock(typed) == Clock(*(timedelta(seconds=each) or None for each in seconds))


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        ("--clock 10+5", "a number and a unit"),
        ("--clock 5s+1s", "must be from 10s"),
        ("--match", "--match takes --server"),
        ("--match --seed x", "cannot be combined with --seed"),
        ("--pool x", "--pool takes --match"),
        ("--wait 1m", "--wait takes --invite or --match"),
    ],
)
def test_table_options_that_cannot_be_met_are_named(flags, problem):
    result = CliRunner().invoke(play_command, ["gridlock", *flags.split()])
    assert result.exit_code == 2
    assert problem in result.output


def test_a_guest_joins_by_a_code_and_the_host_starts_with_whoever_came(user, worker):
    server = "--server", worker.grpc
    host = user.call(
        "play", "gridlock", "--invite", "2", "--opponents", "3", *server, typed="quit\n"
    )
    code = re.search(r"join code (\w{6})", host.stdout)[1].lower()
    guest = user.call("play", "join", code[:3], code[3:], *server, typed="quit\n")
    assert "You are in seat 2" in guest.stdout, guest.stderr
    started = user.call("play", "resume", "--seat", "1", typed="start here\nquit\n").stdout
    assert "The open seats were dropped. Seat [4] is now seat [3]." in started
    late = user.call("play", "join", code, *server)
    assert (late.returncode, "no waiting table has this code" in late.stderr) == (1, True)


def test_coming_to_a_reserved_seat_takes_it(user, worker):
    with Client(worker.grpc) as client:
        made = client.create_game(GridlockOptions(), [reserved_seat("North"), "South"])
        seat = made.game.game_id, "--token", made.seat_tokens[0].token, "--server", worker.grpc
        assert user.call("play", "resume", *seat, typed="quit\n").returncode == 0
        assert client.get_game(made.game.game_id).status == Status.STATUS_PLAYING
