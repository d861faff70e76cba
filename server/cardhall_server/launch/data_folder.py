"""The folder in which the server's own Redis keeps its files, and the lock on that folder."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from platformdirs import user_data_path

from cardhall_server.config.settings import Settings
from cardhall_server.launch import CannotStart

if sys.platform != "win32":  # The terminal commands import this module on Windows too.
    import fcntl


def path(settings: Settings) -> Path:
    folder = settings.data_dir or user_data_path("cardhall") / f"port-{settings.grpc_port}"
    return folder.absolute()


@contextmanager
def locked(folder: Path) -> Iterator[IO[str]]:
    """Locks `folder`, because two Redis servers would ruin one file.

    A server that is just stopping gets three seconds to release the lock.
    """
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder / "lock").open("a", encoding="utf-8")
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
            raise CannotStart(
                f"another server keeps its games in {folder}, or a backup or restore is using "
                "that folder.\nStop it or wait for it, or choose another --data-dir."
            )
        lock.truncate(0)
        yield lock


def running_redis(folder: Path) -> str | None:
    """The URL of the Redis that another process is running on `folder`, if there is one. That
    process holds the folder's lock, and writes the URL into the lock's file."""
    with suppress(OSError), (folder / "lock").open(encoding="utf-8") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return lock.read() or None
    return None


def prepare(folder: Path) -> None:
    """Makes Redis's files private. The folder keeps its mode, as it may hold other files."""
    files = folder / "appendonlydir"
    try:
        _refuse_ignored_games(folder, files)
        remove_unfinished_rewrites(folder)
        for file in *folder.glob("appendonly*"), *files.glob("*"):
            file.chmod(0o700 if file.is_dir() else 0o600)
    except OSError as error:
        raise CannotStart(f"cannot make {error.filename} private: {error.strerror}") from None


def _refuse_ignored_games(folder: Path, files: Path) -> None:
    """Redis loads only the files that its manifest lists or, with no manifest, `appendonly.aof`."""
    has_manifest = (files / "appendonly.aof.manifest").exists()
    if not has_manifest and any(file.stat().st_size for file in files.glob("appendonly.aof.*")):
        raise CannotStart(
            f"Redis would overwrite the games in {files}, because appendonly.aof.manifest is "
            "missing.\nPut that file back, or move the folder away and restore a backup."
        )
    snapshots = ["dump.rdb", "appendonly.aof"] if has_manifest else ["dump.rdb"]
    for snapshot in (folder / name for name in snapshots):
        if snapshot.exists():
            raise CannotStart(
                f"Redis would ignore {snapshot}.\nTo load its games, rename it to appendonly.aof "
                "in an empty --data-dir. Otherwise move it away."
            )


def remove_unfinished_rewrites(folder: Path) -> None:
    """A Redis that is killed in a rewrite leaves a copy of its games, which no erasure reaches."""
    for file in folder.glob("temp-rewriteaof-*.aof"):
        file.unlink(missing_ok=True)
