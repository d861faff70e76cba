"""The process in which bots think, and the worker's end of the socket to it.

In a process of its own, thinking holds up no call. And since all that crosses the socket is a
message that the seat's own stream could have carried, a bot cannot see a hidden card.
"""

import asyncio
import os
import socket
import subprocess
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from random import Random
from select import select
from time import monotonic, perf_counter
from typing import Final

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Bot, Game, Move
from cardhall.v1.service_pb2 import StreamStateResponse
from cardhall_engine import bots
from cardhall_server.telemetry import logs, metrics

_PATIENCE: Final = 3.0
"""Seconds for an answer, which is hundreds of times what the slowest bot needs."""
_BAR: Final = 60.0
"""Seconds for which a game's bots are not asked, once they have twice running cost a process."""
_MOST_SUSPECTS: Final = 1024
_IDLE: Final = 1.0
_MOVE: Final = b"m"
_FAILURE: Final = b"f"


class BotFailed(Exception):
    """Says why a bot gave no move, and names no card."""


class BotProcess:
    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._suspects: dict[str, float] = {}
        """Games whose last question cost a process, and the time until which each is barred."""

    async def __aenter__(self) -> None:
        async with self._turn:
            await self._start()

    async def __aexit__(self, *_: object) -> None:
        self._stop()

    async def choose(self, game: Game, events: Sequence[Event]) -> Move:
        """What the bot chose, legal or not. Raises `BotFailed`."""
        if self._suspects.get(game.game_id, 0) > monotonic():
            raise BotFailed("it keeps hanging or ending its process")
        question = StreamStateResponse(game=game, events=events).SerializeToString()
        async with self._turn:
            if self._process is not None and self._process.poll() is not None:
                logs.warn_seldom("the bots' process ended; starting it again", why=self._stop())
            await self._start()
            began = perf_counter()
            try:
                self._writer.write(_framed(question))
                answer = await self._read(_PATIENCE)
            except BotFailed:
                self._suspect(game.game_id)
                raise
        self._suspects.pop(game.game_id, None)
        if answer.startswith(_FAILURE):
            raise BotFailed(answer[1:].decode())
        bot = Bot.Name(_bot_of(game)).removeprefix("BOT_").lower()
        metrics.bot_thinking.labels(game.WhichOneof("view"), bot).observe(perf_counter() - began)
        return Move.FromString(answer[1:])

    async def _start(self) -> None:
        """Returns once a process is listening. A slow or failed start is no bot's fault."""
        patience = _PATIENCE
        while self._process is None:
            try:
                await self._spawn()
                await self._read(patience)
            except (BotFailed, OSError) as error:
                logs.warn_seldom("the bots' process did not start; trying again", why=str(error))
                await asyncio.sleep(patience / 10)
                patience = min(2 * patience, 60)

    async def _spawn(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._reader, self._writer = await asyncio.open_unix_connection(sock=ours)
            try:
                # Popen needs no fork, which gRPC would not survive; asyncio's subprocesses do.
                self._process = subprocess.Popen(  # noqa: ASYNC220
                    [sys.executable, "-P", "-m", __name__], stdin=theirs.fileno(), process_group=0
                )
            except OSError:
                self._writer.close()
                raise

    async def _read(self, patience: float) -> bytes:
        """After any failure the process is stopped, or its answer would go to the next question."""
        try:
            async with asyncio.timeout(patience):
                size = int.from_bytes(await self._reader.readexactly(4))
                return await self._reader.readexactly(size)
        except TimeoutError:
            self._stop()
            raise BotFailed(f"no answer in {patience:.0f} s") from None
        except (EOFError, OSError):
            raise BotFailed(self._stop()) from None
        except BaseException:
            self._stop()
            raise

    def _stop(self) -> str:
        """Says how the process ended."""
        if self._process is None:
            return ""
        self._writer.close()
        self._process.kill()
        status, self._process = self._process.wait(), None
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return f"the process {how}"

    def _suspect(self, game_id: str) -> None:
        if len(self._suspects) >= _MOST_SUSPECTS:
            self._suspects.clear()
        self._suspects[game_id] = monotonic() + _BAR if game_id in self._suspects else 0


def _framed(message: bytes) -> bytes:
    return len(message).to_bytes(4) + message


def _bot_of(game: Game) -> Bot.ValueType:
    seat = game.seats[game.viewer_seat - 1]
    return seat.bot or seat.autoplay


def _think() -> None:
    """Answers questions until the worker goes away, however it does."""
    os.nice(5)
    chance, unprepared = Random(), bots.preparations()
    with socket.socket(fileno=0) as worker, worker.makefile("rb") as questions:
        worker.sendall(_framed(b""))
        while True:
            idle_after = _IDLE
            while unprepared and not select([worker], [], [], idle_after)[0]:
                unprepared.pop(0)()
                idle_after = 0
            if not (size := int.from_bytes(questions.read(4))):
                return
            seen = StreamStateResponse.FromString(questions.read(size))
            worker.sendall(_framed(_answer(seen, chance)))


def _answer(seen: StreamStateResponse, chance: Random) -> bytes:
    try:
        move = bots.choose(_bot_of(seen.game), seen.game, seen.events, chance)
        return _MOVE + move.SerializeToString()
    except (Exception, SystemExit) as error:  # Its message is left out, as it may name a card.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = "/".join(Path(frame.filename).parts[-2:])
        return _FAILURE + f"it raised {type(error).__name__} at {where}:{frame.lineno}".encode()


if __name__ == "__main__":
    with suppress(ConnectionError):
        _think()
