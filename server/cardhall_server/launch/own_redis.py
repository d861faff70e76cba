"""The Redis that a server starts for itself when it is given none."""

import fcntl
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Final, NamedTuple

from platformdirs import user_data_path

from cardhall_server.launch import CannotStart, RedisLost
from cardhall_server.launch.child_process import Ending, child_process
from cardhall_server.settings import Settings
from cardhall_server.telemetry import logs

NO_REDIS: Final = (
    "No usable redis-server or valkey-server is on PATH, so games live in memory and will not be "
    "kept. To keep them, install Redis 7 or later: apt install redis-server, or brew install redis."
)
_LONGEST_SOCKET_FOLDER: Final = 70
_MOST_FAILED_STARTS: Final = 5
_MOST_ENDS_A_MINUTE: Final = 30


class OwnRedis(NamedTuple):
    url: str
    whereabouts: str
    """Where games are kept, for a person to read."""
    notice: str | None = None


@contextmanager
def own_redis(settings: Settings) -> Iterator[OwnRedis]:
    """If Redis is lost for good, the server is told to drain, and this raises `RedisLost`."""
    programs = filter(None, map(shutil.which, ("redis-server", "valkey-server")))
    program = next(filter(_is_new_enough, programs), None)
    if program is None:
        command = [sys.executable, "-P", "-m", "cardhall_server.launch.memory_redis"]
        with _supervised(command, _scratch(), is_ready=lambda line: "redis://" in line) as url:
            yield OwnRedis(url, "in memory only", NO_REDIS)
        return

    kept = settings.data_dir
    if kept is None and settings.grpc_port:
        kept = user_data_path("cardhall") / f"port-{settings.grpc_port}"
    scratch = _scratch()
    folder, socket = (kept or scratch).absolute(), scratch / "redis.sock"
    config = {
        "port": 0,
        "unixsocket": socket,
        "dir": folder,
        "appendonly": "yes",
        "appendfsync": "always",
        "save": "",
    }
    command = [program, *(word for key in config for word in (f"--{key}", str(config[key])))]
    with ExitStack() as running:
        running.callback(shutil.rmtree, scratch, ignore_errors=True)  # If Redis never starts.
        lock = running.enter_context(_locked(folder))
        running.enter_context(
            _supervised(command, scratch, _accepts_connections, folder, [lock.fileno()])
        )
        yield OwnRedis(f"unix://{socket}", f"in {kept}" if kept else "until this server stops")


@contextmanager
def _supervised(
    command: Sequence[str],
    scratch: Path,
    is_ready: Callable[[str], bool],
    folder: Path | None = None,
    pass_fds: Sequence[int] = (),
) -> Iterator[str]:
    """Starts Redis again whenever it ends, for as long as that brings back `folder`'s games."""
    ends: deque[float] = deque(maxlen=_MOST_ENDS_A_MINUTE)
    failed_starts, lost = 0, ""

    def on_end(ending: Ending) -> bool:
        nonlocal failed_starts, lost
        ends.append(time.monotonic())
        failed_starts = 0 if ending.was_ready else failed_starts + 1
        if folder is None:
            lost = "the stand-in for Redis has gone, and with it the games in memory"
        elif not os.path.exists(folder / "appendonlydir"):
            lost = f"Redis cannot be started again, as its games are no longer in {folder}"
        elif failed_starts == _MOST_FAILED_STARTS:
            lost = f"Redis cannot be started again on the games in {folder}"
        elif len(ends) == ends.maxlen and ends[-1] - ends[0] < 60:
            lost = f"Redis has stopped {len(ends)} times in a minute"
        else:
            logs.warn_seldom("the server's own Redis stopped; starting it again", why=ending.how)
            time.sleep(0.2 * failed_starts)
            return True
        lost += f": it {ending.how}"
        os.kill(os.getpid(), signal.SIGTERM)
        return False

    with child_process(
        command, scratch, is_ready=is_ready, on_end=on_end, pass_fds=pass_fds
    ) as line:
        yield line
    if lost:
        raise RedisLost(lost)


def _is_new_enough(program: str) -> bool:
    """Sharded pub/sub came with Redis 7, and some distributions still ship 6."""
    said = subprocess.run([program, "--version"], capture_output=True, check=False).stdout
    return not re.search(rb" v=[0-6]\.", said)


def _accepts_connections(line: str) -> bool:
    return "ready to accept connections" in line.lower()


def _scratch() -> Path:
    """A private folder whose name is short enough for a Unix socket in it."""
    short = len(tempfile.gettempdir()) <= _LONGEST_SOCKET_FOLDER
    return Path(tempfile.mkdtemp(prefix="cardhall-", dir=None if short else "/tmp"))


@contextmanager
def _locked(folder: Path) -> Iterator[IO[str]]:
    """Two Redis servers on one file would ruin it. One that is just stopping gets a moment."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder / "lock").open("w")
    except OSError as error:
        raise CannotStart(f"cannot keep games in {folder}: {error.strerror}") from None
    with lock:
        for _ in range(30):
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                time.sleep(0.1)
        else:
            raise CannotStart(f"another server keeps its games in {folder}: set --data-dir")
        yield lock
