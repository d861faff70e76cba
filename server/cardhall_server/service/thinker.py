"""The process in which bots think, and the worker's end of the socket to it.

In a process of its own, thinking holds up no call. And since all that crosses the socket is a
message that the seat's own stream could have carried, a bot cannot see a hidden card.
"""

import asyncio
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from random import Random
from select import select
from time import perf_counter
from typing import Final

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Bot, Game, Move
from cardhall.v1.service_pb2 import StreamStateResponse
from cardhall_server import bots, metrics

_PATIENCE: Final = 30.0
_IDLE: Final = 1.0


class Thinker:
    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    async def __aenter__(self) -> None:
        await self._start()

    async def __aexit__(self, *_: object) -> None:
        self._stop()

    async def choose(self, game: Game, events: Sequence[Event]) -> Move:
        question = StreamStateResponse(game=game, events=events).SerializeToString()
        async with self._turn:
            if self._process is None:
                await self._start()
            began = perf_counter()
            try:
                async with asyncio.timeout(_PATIENCE):
                    self._writer.write(_framed(question))
                    size = int.from_bytes(await self._reader.readexactly(4))
                    answer = await self._reader.readexactly(size)
            except BaseException:
                self._stop()  # Or its answer would go to the next question.
                raise
        bot = Bot.Name(_bot_of(game)).removeprefix("BOT_").lower()
        metrics.bot_thinking.labels(game.WhichOneof("view"), bot).observe(perf_counter() - began)
        return Move.FromString(answer)

    async def _start(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            # Popen needs no fork, which gRPC would not survive; asyncio's subprocesses do.
            process = subprocess.Popen(  # noqa: ASYNC220
                [sys.executable, "-P", "-m", __name__], stdin=theirs.fileno(), process_group=0
            )
        self._reader, self._writer = await asyncio.open_unix_connection(sock=ours)
        self._process = process

    def _stop(self) -> None:
        if self._process is not None:
            self._writer.close()
            self._process.kill()
            self._process.wait()
            self._process = None


def _framed(message: bytes) -> bytes:
    return len(message).to_bytes(4) + message


def _bot_of(game: Game) -> Bot.ValueType:
    return game.seats[game.viewer_seat - 1].bot


def _think() -> None:
    """Answers questions until the worker goes away, however it does."""
    os.nice(5)
    chance, unprepared = Random(), bots.preparations()
    with socket.socket(fileno=0) as worker, worker.makefile("rb") as questions:
        while True:
            idle_after = _IDLE
            while unprepared and not select([worker], [], [], idle_after)[0]:
                unprepared.pop(0)()
                idle_after = 0
            if not (size := int.from_bytes(questions.read(4))):
                return
            seen = StreamStateResponse.FromString(questions.read(size))
            move = bots.choose(_bot_of(seen.game), seen.game, seen.events, chance)
            worker.sendall(_framed(move.SerializeToString()))


if __name__ == "__main__":
    with suppress(ConnectionError):
        _think()
