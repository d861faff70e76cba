"""What the commands that work through many games share: a progress bar, and writing a file."""

import errno
import gzip
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Final

import click
import orjson
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from cardhall_cli.table.text import printable
from cardhall_engine import Record
from cardhall_engine.exports import is_gzip_name
from cardhall_server.json.encode import as_json

STANDARD_STREAM: Final = Path("-")
output_path: Final = click.Path(dir_okay=False, writable=True, allow_dash=True, path_type=Path)


def progress_bar() -> Progress:
    """Makes a progress bar, which shows only on a terminal."""
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        disable=not sys.stderr.isatty(),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )


@contextmanager
def games_file(path: Path) -> Iterator[Callable[[Record], object]]:
    """Gives a function that writes a game as a line of an export."""
    with output_file(path) as file, ExitStack() as stack:
        packed = is_gzip_name(path)
        lines = stack.enter_context(gzip.GzipFile("", "wb", 6, file)) if packed else file
        yield lambda record: lines.write(_line(record))


@contextmanager
def output_file(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Opens a file, or the standard output. Only its owner can read a `private` file."""
    try:
        if path == STANDARD_STREAM:
            if private and stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
                os.chmod(sys.stdout.fileno(), 0o600)
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        else:
            is_plain = path.is_file() or not path.exists()
            with _replacing(path.resolve(), private) if is_plain else path.open("wb") as file:
                yield file
    except OSError as error:
        if error.errno == errno.EPIPE:
            raise
        name = "the output" if path == STANDARD_STREAM else path
        raise click.ClickException(printable(f"cannot write {name}: {error.strerror}")) from None


@contextmanager
def _replacing(path: Path, private: bool) -> Iterator[BinaryIO]:
    """Writes a draft, which takes the file's name only if the block ends well. A failure therefore
    destroys no earlier file. The draft is never open to more readers than the earlier file was."""
    draft, earlier = Path(f"{path}.partial"), path.stat() if path.exists() else None
    mode = 0o600 if private or earlier else 0o666
    draft.unlink(missing_ok=True)
    file = open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
    created = os.fstat(file.fileno())

    def is_ours() -> bool:
        """A later command that writes the same file puts its own draft in place of this one."""
        return draft.exists() and os.path.samestat(created, draft.stat())

    try:
        with file:
            if earlier and not private:
                _copy_permissions(earlier, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if not is_ours():
            raise OSError(errno.EBUSY, "another command has begun to write it")
        draft.replace(path)
    finally:
        # An export that was cut short still has whole games, but part of a backup is of no use.
        if is_ours() and (private or not draft.stat().st_size):
            draft.unlink()


def _copy_permissions(earlier: os.stat_result, draft: Path) -> None:
    """If the draft cannot have the earlier file's owner and group, the draft stays private."""
    with suppress(PermissionError):
        if (draft.stat().st_uid, draft.stat().st_gid) != (earlier.st_uid, earlier.st_gid):
            os.chown(draft, earlier.st_uid, earlier.st_gid)
        draft.chmod(stat.S_IMODE(earlier.st_mode))


def _line(record: Record) -> bytes:
    """The server's encoder is much quicker than `Record.to_json`, but does not keep to ASCII."""
    line = orjson.dumps({"game": as_json(record.game), "events": [*map(as_json, record.events)]})
    is_safe = line.isascii() and b"\x7f" not in line
    return (line if is_safe else record.to_json().encode()) + b"\n"
