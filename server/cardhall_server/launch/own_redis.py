"""The Redis that a server starts for itself when it is given none."""

import os
import shutil
import signal
import tempfile
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Final

from cardhall_server.config.settings import Settings
from cardhall_server.launch import RedisLost, data_folder
from cardhall_server.launch.child_process import Ending, child_process
from cardhall_server.launch.redis_program import redis_program
from cardhall_server.telemetry import logs

_LONGEST_SOCKET_FOLDER: Final = 70
_MOST_FAILED_STARTS: Final = 5
_MOST_ENDS_A_MINUTE: Final = 30


@contextmanager
def own_redis(settings: Settings) -> Iterator[str]:
    """Runs a Redis on the data folder, and gives its URL.

    If that Redis is lost for good, the server is told to drain, and this raises `RedisLost`.
    """
    program = redis_program(for_a_person=settings.log_format == "text")
    folder, scratch = data_folder.path(settings), _scratch()
    socket = scratch / "redis.sock"
    config = {
        "port": 0,
        "unixsocket": socket,
        "dir": folder,
        "appendonly": "yes",
        "appendfsync": "always",
        # Any Redis or Valkey can load a file of plain commands, but snapshots are not portable.
        "aof-use-rdb-preamble": "no",
        "save": "",
    }
    command = [program, *(word for key in config for word in (f"--{key}", str(config[key])))]
    with ExitStack() as running:
        running.callback(shutil.rmtree, scratch, ignore_errors=True)  # If Redis never starts.
        lock = running.enter_context(data_folder.locked(folder))
        data_folder.prepare(folder)
        running.enter_context(_kept_running(command, scratch, folder, lock))
        url = f"unix://{socket}"
        print(url, end="", file=lock, flush=True)  # For `data_folder.running_redis`.
        yield url


@contextmanager
def _kept_running(
    command: Sequence[str], scratch: Path, folder: Path, lock: IO[str]
) -> Iterator[None]:
    """Starts Redis again whenever it ends, for as long as that brings back `folder`'s games."""
    ends: deque[float] = deque(maxlen=_MOST_ENDS_A_MINUTE)
    failed_starts, lost = 0, ""

    def on_end(ending: Ending) -> bool:
        nonlocal failed_starts, lost
        ends.append(time.monotonic())
        failed_starts = 0 if ending.was_ready else failed_starts + 1
        if not os.path.exists(folder / "appendonlydir"):
            lost = f"Redis cannot be started again, as its games are no longer in {folder}"
        elif failed_starts == _MOST_FAILED_STARTS:
            lost = f"Redis cannot be started again on the games in {folder}"
        elif len(ends) == ends.maxlen and ends[-1] - ends[0] < 60:
            lost = f"Redis has stopped {len(ends)} times in a minute"
        else:
            logs.warn_seldom("the server's own Redis stopped; starting it again", why=ending.how)
            data_folder.remove_unfinished_rewrites(folder)
            time.sleep(0.2 * failed_starts)
            return True
        lost += f": it {ending.how}"
        os.kill(os.getpid(), signal.SIGTERM)
        return False

    with child_process(
        command, scratch, is_ready=_accepts_connections, on_end=on_end, pass_fds=[lock.fileno()]
    ):
        yield
    if lost:
        raise RedisLost(lost)


def _accepts_connections(line: str) -> bool:
    return "ready to accept connections" in line.lower()


def _scratch() -> Path:
    """A private folder whose name is short enough for a Unix socket in it."""
    short = len(tempfile.gettempdir()) <= _LONGEST_SOCKET_FOLDER
    return Path(tempfile.mkdtemp(prefix="cardhall-", dir=None if short else "/tmp"))
