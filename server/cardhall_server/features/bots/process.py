"""The process in which bots think, and the worker's end of the socket to it.

Bots think in a process of their own, so that their thinking holds up no call. The worker sends that
process only what the seat's own stream could have carried, so a bot cannot see a hidden card.
"""

import asyncio
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from enum import Enum, auto
from time import monotonic, perf_counter
from typing import Final

from cardhall.v1.event_pb2 import CAUSE_BOT
from cardhall.v1.game_pb2 import Bot, Move
from cardhall.v1.service_pb2 import StreamStateResponse
from cardhall_engine.table import Change, Table, Viewer
from cardhall_server import errors
from cardhall_server.core.responses import event_for, game_for
from cardhall_server.features.bots import child
from cardhall_server.features.bots.fair_queue import FairQueue
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.games import GameStore
from cardhall_server.telemetry import logs, metrics

_PATIENCE: Final = 3.0
"""Seconds to wait for an answer. This is tens of times what the slowest bot needs."""
_START_PATIENCE: Final = 60.0
"""Seconds to wait for a new process, which loads slowly on a busy machine."""
_BARRED_FOR: Final = 60.0
"""Seconds for which a game's bots are not asked, after they hang or crash twice in a row."""
_MOST_SUSPECTS: Final = 1024


class Audience(Enum):
    """Who is waiting for a table's bots."""

    PLAYING = auto()
    """A person who has moved lately, or who asks for a hint."""
    EXPECTED = auto()
    """People who have not had a turn yet, and who may never come."""
    NOBODY = auto()


class BotFailed(Exception):
    """Says why a bot gave no move, and names no card."""


class BotProcess:
    def __init__(self) -> None:
        self._shares = FairQueue()
        self._pooled = {Audience.EXPECTED: FairQueue(), Audience.NOBODY: FairQueue()}
        self._starting = asyncio.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._suspects: dict[str, float] = {}
        """Games whose bot last hung or crashed, and the time until which each game is barred."""

    async def run(self) -> None:
        """Starts the process, and stops it when cancelled."""
        try:
            await self._start()
            await asyncio.Future()
        finally:
            self._stop()

    @asynccontextmanager
    async def reserved(self, game_id: str, audience: Audience) -> AsyncIterator[None]:
        """Waits until the table may use the process, for a bot's turn or a hint alike.

        Each table at which a person is playing gets an equal share of the process's time. The
        tables of each other audience divide one such share between them.
        """
        if pool := self._pooled.get(audience):
            async with pool.turn(game_id), self._shares.turn(audience.name):
                yield
        else:
            async with self._shares.turn(game_id):
                yield

    async def choose(
        self, bot: Bot.ValueType, seen: StreamStateResponse, *, is_hint: bool = False
    ) -> Move:
        """Returns the bot's move, legal or not, or raises `BotFailed`. Call it in `reserved`."""
        game = seen.game
        if self._suspects.get(game.game_id, 0) > monotonic():
            raise BotFailed("it keeps hanging or ending its process")
        await self._start()
        began = perf_counter()
        try:
            self._writer.write(child.framed(bytes((bot,)) + seen.SerializeToString()))
            answer = await self._read(_PATIENCE)
        except BotFailed:
            self._suspect(game.game_id)
            raise
        self._suspects.pop(game.game_id, None)
        if answer.startswith(child.FAILURE):
            raise BotFailed(answer[1:].decode())
        name = "hint" if is_hint else Bot.Name(bot).removeprefix("BOT_").lower()
        metrics.bot_thinking.labels(game.game_name, name).observe(perf_counter() - began)
        return Move.FromString(answer[1:])

    async def _start(self) -> None:
        """Returns once a process is listening. A slow or failed start counts against no game."""
        async with self._starting:
            if self._process is not None and self._process.poll() is not None:
                logs.warn_seldom("the bots' process ended; starting it again", why=self._stop())
            pause = 0.3
            while self._process is None:
                try:
                    await self._spawn()
                    await self._read(_START_PATIENCE)
                except (BotFailed, OSError) as error:
                    event = "the bots' process did not start; trying again"
                    logs.warn_seldom(event, why=str(error))
                    await asyncio.sleep(pause)
                    pause = min(2 * pause, 6)

    async def _spawn(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._reader, self._writer = await asyncio.open_unix_connection(sock=ours)
            try:
                # gRPC does not survive a fork. asyncio's subprocesses fork, and Popen does not.
                self._process = subprocess.Popen(  # noqa: ASYNC220
                    [sys.executable, "-P", "-m", child.__name__],
                    stdin=theirs.fileno(),
                    process_group=0,
                )
            except OSError:
                self._writer.close()
                raise

    async def _read(self, patience: float) -> bytes:
        """Reads one answer. Any failure stops the process, because a late answer would
        otherwise be taken for the answer to the next question."""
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
        """Stops the process, and says how it ended."""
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
        self._suspects[game_id] = monotonic() + _BARRED_FOR if game_id in self._suspects else 0


def try_move(table: Table, seat: int, move: Move) -> Change:
    """Returns the change that a bot's move would make, or raises `BotFailed`."""
    try:
        return table.move(seat, table.seating.rules.parse(move), CAUSE_BOT)
    except errors.Refusal as refusal:  # The refusal's text may name a card, so omit it.
        raise BotFailed(f"its move was refused with {refusal.reason}") from None


async def seen_by(seat: int, snapshot: Snapshot, store: GameStore) -> StreamStateResponse:
    """What a bot is told: its seat's view and the newest events, as the seat's stream has them."""
    table, viewer, seen = snapshot.table, Viewer(seat), StreamStateResponse()
    recall = table.seating.definition.recall
    for entry in await store.events(snapshot, max(table.version - recall, 0) + 1, recall):
        event_for(snapshot, entry, viewer, seen.events.add())
    game_for(snapshot, viewer, legal_moves=True, into=seen.game)
    return seen
