"""Runs a throwaway server, for `cardhall.testing` and for commands that are given no server."""

import json
import os
import secrets
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from urllib.parse import urlsplit

_START_SECONDS = 60
_FETCH_SECONDS = 300
"""How much longer a server gets if it must first fetch Valkey, on a machine with no Redis."""
_STOP_SECONDS = 15
# The watchdog's input closes however this process ends, even by SIGKILL, which runs no `finally`.
# The server gets a few seconds to stop, because until then it may write in its folder.
_WATCHDOG = (
    'read _; kill "$0"; for _ in 1 2 3 4 5 6; do sleep 1; kill -0 "$0" 2>&- || break; done; '
    'rm -rf "$1"'
)


@dataclass(frozen=True, kw_only=True)
class Server:
    grpc: str
    """`HOST:PORT`, for `Client`."""
    http: str
    """The URL of the REST API."""
    admin: str
    """The URL of `/metrics`, `/healthz` and `/readyz`."""
    api_key: str


class DidNotStart(RuntimeError):
    """The server exited or never became ready. The message ends with the server's log."""


@contextmanager
def local_server(
    program: Sequence[str],
    *flags: str,
    traces: bool = True,
    on_exit: Callable[[int], None] = lambda status: None,
) -> Iterator[Server]:
    """Runs `program serve` on free ports, and leaves no process or game behind.

    Without `traces`, the server does not inherit OpenTelemetry's variables. If the server exits
    within the block, another thread calls `on_exit` with the exit status.
    """
    ports = ["--grpc-port", "0", "--http-port", "0", "--admin-port", "0"]
    command = [*program, "serve", *ports, "--log-format", "json", "--allow-anonymous", *flags]
    api_key = secrets.token_urlsafe(32)
    # An inherited CARDHALL_REDIS_URL would point this server at somebody's real games.
    withheld = ("CARDHALL_",) if traces else ("CARDHALL_", "OTEL_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(withheld)}
    env |= {"CARDHALL_API_KEYS": api_key, "CARDHALL_ANONYMOUS_CREATES": "0"}
    stopping = Event()

    def report_exit() -> None:
        status = process.wait()
        if not stopping.is_set():
            on_exit(status)

    with TemporaryDirectory(prefix="cardhall-") as folder:
        env["CARDHALL_DATA_DIR"] = folder
        log = Path(folder, "server.log")
        with log.open("wb") as output:
            process = subprocess.Popen(
                command,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C must not stop the server before its client.
            )
        try:
            with _watched(process, folder):
                server = _wait_until_ready(process, log, api_key)
                Thread(target=report_exit, daemon=True).start()
                yield server
        finally:
            stopping.set()
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_STOP_SECONDS)
            process.kill()
            process.wait()


@contextmanager
def _watched(process: subprocess.Popen[bytes], folder: str) -> Iterator[None]:
    """Stops `process` and removes `folder` if this process dies within the block."""
    command = ["/bin/sh", "-c", _WATCHDOG, str(process.pid), folder]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, env={"PATH": os.defpath}, start_new_session=True
    ) as watchdog:
        try:
            yield
        finally:
            watchdog.kill()


def _wait_until_ready(process: subprocess.Popen[bytes], log: Path, api_key: str) -> Server:
    began = time.monotonic()
    while process.poll() is None:
        fetches = _logged(log, "fetching Valkey") is not None
        if time.monotonic() - began > _START_SECONDS + fetches * _FETCH_SECONDS:
            break
        if (at := _logged(log, "listening")) and _is_ready(at["admin"]):
            return Server(grpc=at["grpc"], http=at["http"], admin=at["admin"], api_key=api_key)
        time.sleep(0.05)
    problem = "never got ready" if process.poll() is None else f"exited with {process.returncode}"
    raise DidNotStart(f"`cardhall serve` {problem}:\n{log.read_text(errors='replace')[-4000:]}")


def _logged(log: Path, event: str) -> dict[str, str] | None:
    for line in log.read_bytes().splitlines():
        with suppress(ValueError):
            record = json.loads(line)
            if isinstance(record, dict) and record.get("event") == event:
                return record
    return None


def _is_ready(admin: str) -> bool:
    connection = HTTPConnection(urlsplit(admin).netloc, timeout=5)
    try:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()
