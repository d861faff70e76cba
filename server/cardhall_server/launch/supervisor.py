"""Several workers on the same ports, each in a process of its own.

The supervisor starts the workers, replaces any that dies, and answers on the admin port for all of
them. It carries no calls: each worker listens for itself, and the kernel shares out connections.
"""

import asyncio
import pickle
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Final

import structlog

from cardhall_server.config.settings import Settings
from cardhall_server.launch import CannotStart, supervised
from cardhall_server.launch.combined_status import CombinedStatus
from cardhall_server.launch.open_files import connection_caps
from cardhall_server.launch.ports import Addresses, Ports, reserve_for_sharing
from cardhall_server.launch.worker import on_stop_signal
from cardhall_server.redis.url import RedisUrl
from cardhall_server.telemetry import logs
from cardhall_server.transport.http.admin import Admin
from cardhall_server.transport.http.listener import Listener

log = structlog.get_logger()

_EXIT_WITHIN: Final = 8.0
"""Seconds after which a worker that was told to drain is killed. A drain takes 5 at most."""
_PAUSE_AFTER_FAILED_START: Final = 1.0


class Supervisor:
    def __init__(self, settings: Settings, redis: RedisUrl) -> None:
        self._settings = settings
        self._redis = redis
        self._numbers = range(1, settings.workers + 1)
        self._admin_ports: dict[int, int] = {}
        """The private admin port of each worker that is listening, by the worker's number."""
        self._all_listening = asyncio.Event()
        self._stopping = asyncio.Event()
        self._failure: CannotStart | None = None

    async def run(self, ports: Ports, on_listening: Callable[[Addresses], None]) -> None:
        """Serves until a signal says to stop. Raises `CannotStart` if a worker's first start
        fails."""
        on_stop_signal(self._stopping.set)
        addresses = ports.addresses(self._settings)
        with reserve_for_sharing(ports.grpc) as grpc, reserve_for_sharing(ports.http) as http:
            settings = replace(self._settings, grpc_port=grpc, http_port=http)
            status = CombinedStatus(self._numbers, self._admin_ports, self._stopping)
            admin = Listener(Admin(status), ports.admin, cap=connection_caps(settings).admin)

            async def greet() -> None:
                await self._all_listening.wait()
                on_listening(addresses)

            async with asyncio.TaskGroup() as tasks:
                greeting = tasks.create_task(greet())
                for number in self._numbers:
                    tasks.create_task(self._keep_running(number, settings))
                await self._stopping.wait()
                greeting.cancel()
            await admin.stop(0.1)
        if self._failure:
            raise self._failure

    async def _keep_running(self, number: int, settings: Settings) -> None:
        while not self._stopping.is_set():
            try:
                ending = await self._run_worker(number, settings)
            except (CannotStart, OSError) as problem:
                if not self._all_listening.is_set():
                    self._failure = self._failure or CannotStart(str(problem))
                    self._stopping.set()
                    return
                logs.warn_seldom("cannot replace a worker", worker=number, why=str(problem))
                await asyncio.sleep(_PAUSE_AFTER_FAILED_START)
            else:
                if not self._stopping.is_set():
                    log.warning("a worker stopped; replacing it", worker=number, why=ending)

    async def _run_worker(self, number: int, settings: Settings) -> str:
        """Runs one worker's process to its end, and says how the process ended."""
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-m", supervised.__name__),
                    stdin=theirs.fileno(),
                    start_new_session=True,  # A terminal's signals are for the supervisor.
                )
            reader, writer = await asyncio.open_connection(sock=ours.dup())

        async def drain_when_stopping() -> None:
            await self._stopping.wait()
            with suppress(OSError):
                writer.write_eof()
            await asyncio.sleep(_EXIT_WITHIN)
            log.error("a worker did not drain in time; killing it", worker=number)
            process.kill()

        writer.write(pickle.dumps((number, settings, self._redis)))
        draining, report = asyncio.create_task(drain_when_stopping()), ""
        try:
            with suppress(ConnectionError):
                report = (await reader.readline()).decode().strip()
            if report.isdecimal():
                self._admin_ports[number] = int(report)
                if len(self._admin_ports) == len(self._numbers):
                    self._all_listening.set()
            status = await process.wait()
        finally:
            self._admin_ports.pop(number, None)
            draining.cancel()
            writer.close()
        ending = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        if not report.isdecimal():
            raise CannotStart(report or f"worker {number} did not start: it {ending}")
        return f"it {ending}"
