"""The process in which bots think, and the worker's end of the socket to it.

In a process of its own, thinking holds up no call. And since all that crosses the socket is a
message that the seat's own stream could have carried, a bot cannot see a hidden card.
"""

import asyncio
import socket
import subprocess
import sys
from time import monotonic, perf_counter
from typing import Final

from cardhall.v1.game_pb2 import Bot, Move
from cardhall.v1.service_pb2 import StreamStateResponse
from cardhall_server.service.bots import child
from cardhall_server.telemetry import logs, metrics

_PATIENCE: Final = 3.0
"""Seconds for an answer, which is tens of times what the slowest bot needs."""
_BAR: Final = 60.0
"""Seconds for which a game's bots are not asked, once they have twice running cost a process."""
_MOST_SUSPECTS: Final = 1024


class BotFailed(Exception):
    """Says why a bot gave no move, and names no card."""


class BotProcess:
    def __init__(self) -> None:
        self._asking = asyncio.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._suspects: dict[str, float] = {}
        """Games whose last question cost a process, and the time until which each is barred."""
        self._turns = 0
        """How many are waiting for the process, or have it."""
        self._idle = asyncio.Event()
        self._one_hint = asyncio.Lock()
        self._on_hint = False

    async def run(self) -> None:
        """Keeps the process until cancelled."""
        try:
            async with self._asking:
                await self._start()
            await asyncio.Future()
        finally:
            self._stop()

    async def choose(self, bot: Bot.ValueType, seen: StreamStateResponse) -> Move:
        """What the bot chose on its turn, legal or not. Raises `BotFailed`."""
        if self._on_hint and self._process is not None:
            self._process.send_signal(child.GIVE_WAY)
        self._turns += 1
        self._idle.clear()
        try:
            move = await self._ask(child.TURN, bot, seen)
        finally:
            self._turns -= 1
            if not self._turns:
                self._idle.set()
        assert move is not None  # Only a hint gives way.
        return move

    async def choose_when_idle(
        self, bot: Bot.ValueType, seen: StreamStateResponse, patience: float
    ) -> Move:
        """The same for a hint, which is dropped whenever a turn comes, and begun again.

        Raises `TimeoutError` if it is still waiting after `patience` seconds.
        """
        deadline = asyncio.get_running_loop().time() + patience
        async with asyncio.timeout_at(deadline):
            await self._one_hint.acquire()
        try:
            while True:
                async with asyncio.timeout_at(deadline):
                    while self._turns:
                        await self._idle.wait()
                if (move := await self._ask(child.HINT, bot, seen)) is not None:
                    return move
        finally:
            self._one_hint.release()

    async def _ask(self, kind: bytes, bot: Bot.ValueType, seen: StreamStateResponse) -> Move | None:
        game, is_hint = seen.game, kind == child.HINT
        if self._suspects.get(game.game_id, 0) > monotonic():
            raise BotFailed("it keeps hanging or ending its process")
        question = kind + bytes((bot,)) + seen.SerializeToString()
        async with self._asking:
            if self._process is not None and self._process.poll() is not None:
                logs.warn_seldom("the bots' process ended; starting it again", why=self._stop())
            await self._start()
            if is_hint and self._turns:
                return None
            began, self._on_hint = perf_counter(), is_hint
            try:
                self._writer.write(child.framed(question))
                answer = await self._read(_PATIENCE)
            except BotFailed:
                self._suspect(game.game_id)
                raise
            finally:
                self._on_hint = False
        if answer == child.GAVE_WAY:
            return None
        self._suspects.pop(game.game_id, None)
        if answer.startswith(child.FAILURE):
            raise BotFailed(answer[1:].decode())
        name = "hint" if is_hint else Bot.Name(bot).removeprefix("BOT_").lower()
        metrics.bot_thinking.labels(game.WhichOneof("view"), name).observe(perf_counter() - began)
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
                    [sys.executable, "-P", "-m", child.__name__],
                    stdin=theirs.fileno(),
                    process_group=0,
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
