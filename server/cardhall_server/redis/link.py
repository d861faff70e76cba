"""One redis-py connection, shared by all of a worker's calls.

Commands sent in one turn of the event loop go out in one write, and a single task reads the
replies. So a command costs a fraction of what a pool charges, connections stay bounded, and a
caller that is cancelled leaves no half-read reply for the next one to find.
"""

import asyncio
import re
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, Final

import hiredis
from redis import exceptions
from redis.asyncio.connection import AbstractConnection

from cardhall_server.telemetry import logs

Word = bytes | str | int

WAIT_TIMEOUT_MS: Final = 1000
_DETAILS: Final = re.compile(r", with args beginning with| script: [0-9a-f]{40}")
_TICK: Final = 0.25
_SILENT_TICKS: Final = 6
"""Silence is counted in ticks, not seconds, so that a worker that was itself paused does not
blame Redis."""

_running: set[asyncio.Task[None]] = set()
"""The event loop holds only weak references to tasks. This set keeps a closed link's tasks alive
until the link has disconnected."""


class _Wire:
    """A connection that is never reopened: after any fault it is closed for good."""

    def __init__(self, connection: AbstractConnection) -> None:
        self.closed = False
        self._connection = connection
        self._loop = asyncio.get_running_loop()
        self._outbox: list[bytes] = []
        self._has_mail = asyncio.Event()
        self._silent_ticks = 0
        self._tasks = [self._start(job()) for job in (self._write, self._read, self._watch)]

    def close(self, why: str) -> None:
        if not self.closed:
            self.closed = True
            for task in self._tasks:
                task.cancel()
            self._start(self._disconnect())
            self._on_close(why)

    def _post(self, command: tuple[Word, ...]) -> None:
        self._outbox.append(hiredis.pack_command(command))  # type: ignore[arg-type]
        self._has_mail.set()

    def _on_reply(self, reply: Any) -> None:
        raise NotImplementedError

    def _on_close(self, why: str) -> None:
        raise NotImplementedError

    def _expects_reply(self) -> bool:
        raise NotImplementedError

    def _start(self, job: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = self._loop.create_task(job)
        _running.add(task)
        task.add_done_callback(self._on_task_end)
        return task

    def _on_task_end(self, task: asyncio.Task[None]) -> None:
        _running.discard(task)
        why = "closed" if task.cancelled() else cause_of(task.exception() or "no answer")
        if not (self.closed or task.cancelled()):
            logs.warn_seldom("lost a connection to Redis", why=why)
        self.close(why)

    async def _write(self) -> None:
        while await self._has_mail.wait():
            self._has_mail.clear()
            batch, self._outbox = b"".join(self._outbox), []
            await self._connection.send_packed_command(batch, check_health=False)

    async def _read(self) -> None:
        while not self.closed:
            try:
                reply = await self._connection.read_response(disconnect_on_error=False)
            except exceptions.ResponseError as error:
                reply = error
            self._silent_ticks = 0
            self._on_reply(reply)

    async def _watch(self) -> None:
        while self._silent_ticks <= _SILENT_TICKS:
            await asyncio.sleep(_TICK)
            self._silent_ticks = self._silent_ticks + 1 if self._expects_reply() else 0

    async def _disconnect(self) -> None:
        with suppress(exceptions.RedisError, OSError):
            await self._connection.disconnect(nowait=True)


class Link(_Wire):
    """Commands and their replies, matched by order."""

    def __init__(self, connection: AbstractConnection) -> None:
        super().__init__(connection)
        self._pending: deque[asyncio.Future[Any]] = deque()
        self._wait: asyncio.Future[int] | None = None

    def send(self, *command: Word) -> asyncio.Future[Any]:
        if self.closed:
            raise exceptions.ConnectionError("the connection was lost")
        reply = self._loop.create_future()
        self._pending.append(reply)
        self._post(command)
        return reply

    async def count_replicas(self, wanted: int) -> int:
        """Counts the replicas that have every write that Redis has answered on this link.

        A WAIT that is still unanswered was queued behind all of those writes, so callers can share
        it.
        """
        if self._wait is None or self._wait.done():
            self._wait = self.send("WAIT", wanted, WAIT_TIMEOUT_MS)
            # Every caller may be cancelled, so mark a failure as seen here.
            self._wait.add_done_callback(asyncio.Future.exception)
        return await asyncio.shield(self._wait)

    def _on_reply(self, reply: Any) -> None:
        waiter = self._pending.popleft()
        if waiter.cancelled():
            return
        if isinstance(reply, Exception):
            waiter.set_exception(reply)
        else:
            waiter.set_result(reply)

    def _on_close(self, why: str) -> None:
        while self._pending:
            self._on_reply(exceptions.ConnectionError(why))

    def _expects_reply(self) -> bool:
        return bool(self._pending)


class Subscriber(_Wire):
    """A connection in subscriber mode. It pings when quiet, so that a silent stall closes it."""

    def __init__(
        self,
        connection: AbstractConnection,
        on_push: Callable[[list[Any]], None],
        on_close: Callable[[str], None],
    ) -> None:
        super().__init__(connection)
        self.was_refused = False
        self._on_push = on_push
        self._tell_closed = on_close

    def subscribe(self, channel: str) -> None:
        self._post(("SSUBSCRIBE", channel))

    def unsubscribe(self, channel: str) -> None:
        self._post(("SUNSUBSCRIBE", channel))

    def _on_reply(self, reply: Any) -> None:
        # The error does not say which subscription failed.
        if isinstance(reply, Exception):
            self.was_refused = True
            self.close(cause_of(reply))
        elif isinstance(reply, list):
            self._on_push(reply)

    def _on_close(self, why: str) -> None:
        self._tell_closed(why)

    def _expects_reply(self) -> bool:
        if self._silent_ticks == 1:
            self._post(("PING",))
        return True


def cause_of(error: BaseException | str) -> str:
    """Describes an error in words that are safe to log, and the same for each script that meets it.
    When Redis does not know a command, it quotes the arguments, which may include a password."""
    return _DETAILS.split(str(error), 1)[0] or "no answer"
