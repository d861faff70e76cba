"""`cardhall play`, at a pseudo-terminal and through pipes."""

import asyncio
import io
import re
import stat
from datetime import timedelta
from unittest.mock import AsyncMock

from rich.console import Console

from cardhall import GridlockOptions, ShiftOptions, bot, open_seat, shift
from cardhall.v1.service_pb2 import StreamStateResponse, SubmitMoveResponse
from cardhall_cli.table import playing, prompt
from tests.harness.proxy import Proxy
from tests.harness.wait import until

RESULT = r"(wins?|A draw).*after\s+\d+\s+turns"


def test_shift_against_bots_needs_no_server(user):
    terminal = user.open("play", "shift", "--short-shift", "--bots", "strong", "--max-turns", "15")
    terminal.shows("Order your hand")
    terminal.type("help")
    terminal.shows("ask 2 hearts +ask a seat")
    terminal.type("rules")
    terminal.shows("by Tanjent")
    terminal.type("hhsscc")
    terminal.shows("Refused: ")
    terminal.play_out()
    assert re.search(RESULT, terminal.text, re.DOTALL)
    assert "░" not in terminal.text
    assert user.processes == []
    assert user.seat_files == []


def test_gridlock_is_played_out_across_a_restart_and_then_verified(user, start_worker):
    worker = start_worker()
    terminal = user.open("play", "gridlock", "--opponents", "4", "--server", worker.grpc)
    assert terminal.move()
    worker.kill()
    terminal.shows("not answering")
    worker.start()
    terminal.shows("The server is back")
    terminal.play_out()
    assert re.search(RESULT, terminal.text, re.DOTALL)
    assert user.seat_files == []

    verified = user.call(*terminal.command("verify"))
    assert verified.returncode == 0, verified.stderr
    assert "the one that you noted" in verified.stdout


def test_ctrl_c_does_not_wait_for_a_server_that_is_down(user, worker, cleanup):
    proxy = cleanup.enter_context(Proxy(worker.grpc_port))
    terminal = user.open("play", "gridlock", "--server", proxy.address)
    terminal.shows("Your turn")
    proxy.refuse()
    terminal.type("draw")
    terminal.shows(r"(?s)> draw\n.*Your turn")
    terminal.press("\x03")
    assert terminal.exits() == 0
    assert "No answer" not in terminal.text
    assert "Your seat is kept" in terminal.text


def test_a_move_that_the_stream_never_tells_does_not_end_the_typing(operator, monkeypatch):
    game_id = operator.create_game(GridlockOptions(), ["North", "South"], first_seat=1).game.game_id
    game = operator.acting_for(1).get_game(game_id, include_legal_moves=True)

    class Forgetful:
        """What a player meets if a failover undoes a move between its answer and its event."""

        async def stream_state(self, *_, **__):
            yield StreamStateResponse(game=game, cursor="before the move")
            await asyncio.Event().wait()

        async def submit_move(self, *_, **__):
            return SubmitMoveResponse(event={"version": game.version + 1})

    lines = AsyncMock(side_effect=["draw", "quit"])
    monkeypatch.setattr(prompt._PlainScreen, "read", lines)
    monkeypatch.setattr(playing, "_PATIENCE", 0.01)
    asyncio.run(asyncio.wait_for(playing.play(Forgetful(), game, Console(file=io.StringIO())), 30))
    assert lines.await_count == 2


def test_invite_join_and_come_back(user, worker):
    flags = "--invite", "1", "--visibility", "private", "--name", "North", "--server", worker.grpc
    host = user.open("play", "gridlock", *flags)
    invitation = host.command("play join")
    host.shows("Waiting for 1 more player")
    host.press("half a li")
    guest = user.open(*invitation, "--name", "[b]East", NO_COLOR="1")
    host.shows(r"(?s)\[2\] \[b\]East sat down.*> half a li$")
    host.press("\x03")
    assert host.exits() == 0
    assert "Your seat is kept" in host.text

    guest.shows(r"\[b\]East \(you\)")
    assert [stat.S_IMODE(path.stat().st_mode) for path in user.seat_files] == [0o600] * 2
    guest.close()
    assert re.search(r"\x1b\[[0-9;]*48;5;", host.raw)
    assert not re.search(r"\x1b\[([0-9]+;)*([349][0-7]|[34]8)[;m]", guest.raw)

    guest = user.open("play", "resume")
    guest.shows(r"\[b\]East \(you\)")
    resigned = user.call(*host.command("play resume"), typed="resign\n")
    assert "You resigned" in resigned.stdout
    guest.decline_rematch()
    assert "You win as the last seat left" in guest.text
    assert user.seat_files == []


def test_a_person_gives_for_themselves(user, worker, operator):
    position = {"hands": [{"suits": [1, 2, 3, 4] * 2}] * 3}
    made = operator.create_game(ShiftOptions(position=position), ["North", "East", "South"])
    game_id, token = made.game.game_id, made.seat_tokens[1].token
    terminal = user.open("play", "resume", game_id, "--token", token, "--server", worker.grpc)
    terminal.shows(r"Waiting for \[1\] North")
    terminal.type("shift left 1")
    terminal.shows("Refused: you are seat 2")

    operator.acting_for(1).submit_move(made.game, shift.swipe(2, "hearts"))
    terminal.shows("asks for ♥: `give left`")
    terminal.type("give right")
    terminal.shows("(?s)Refused.*Refused")
    assert operator.get_game(game_id).version == 2
    terminal.press("g\t")
    terminal.shows("> give left$")
    terminal.type("")
    terminal.shows("You gave ♥ from the left")
    terminal.press("\x04")
    assert terminal.exits() == 0


def test_a_clock_moves_for_a_player_who_only_looks(user, worker, operator):
    seats, second = ["North", bot("random")], timedelta(seconds=1)
    made = operator.create_game(
        GridlockOptions(), seats, first_seat=1, move_time=second, max_turns=1
    )
    flags = "--seat", "1", "--server", worker.grpc
    terminal = user.open(
        "play", "resume", made.game.game_id, *flags, CARDHALL_API_KEY=worker.api_key
    )
    assert terminal.exits() == 0
    assert "(out of time)" in terminal.text
    assert "at the turn limit" in terminal.text


def test_a_script_plays_through_pipes(user, worker):
    lines = "swap a1 e5", "swap a1 f6", "\x1b[2Jwhat", "moves", "draw"
    flags = "--seed", "pipes", "--server", worker.grpc  # We move first, so no cell is claimed.
    played = user.run("play", "gridlock", *flags, typed="\n".join(lines))
    assert (played.returncode, played.stderr) == (0, "")
    assert "\x1b" not in played.stdout
    assert played.stdout.count("Refused: ") == 2
    for expected in "f6", "That is not a move", "swap d5 e5", "You drew", "Your seat is kept":
        assert expected in played.stdout


def test_leaving_before_the_start_opens_the_seat(user, worker, operator):
    made = operator.create_game(GridlockOptions(), [open_seat(), open_seat()])
    game_id = made.game.game_id
    terminal = user.open(
        "play", "join", game_id, "--server", worker.grpc, "--token", made.invite_token
    )
    terminal.shows("Waiting for 1 more")
    terminal.type("leave")
    assert terminal.exits() == 0
    until(lambda: operator.get_game(game_id).seats[0].open)
    assert user.seat_files == []


def test_a_deleted_game_is_forgotten(user, worker, operator):
    left = user.call("play", "gridlock", "--server", worker.grpc, typed="quit\n")
    operator.delete_game(re.search(r"play resume (\S+)", left.stdout)[1])
    gone = user.call("play", "resume")
    assert (gone.returncode, gone.stderr.count("\n")) == (1, 1)
    assert "that seat is gone" in gone.stderr
    assert user.seat_files == []
