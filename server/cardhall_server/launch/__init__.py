"""Bringing a worker up and down: its ports, its own Redis if it needs one, and its drain."""

import gc
import sys


class CannotStart(Exception):
    """Something that the operator has to put right. The message is one or two plain lines."""

    event = "cannot start"
    """The name of the event in a JSON log."""


class RedisLost(CannotStart):
    """The server was running, and cannot bring its own Redis back."""

    event = "stopped, having lost its own Redis"


def check_platform() -> None:
    """Refuses to go on where the server cannot run."""
    if sys.platform == "win32":
        raise CannotStart(
            "the server runs on Linux and macOS: on Windows, start it in WSL or a container.\n"
            "Commands such as `play` work here, and reach that server with --server."
        )


def collect_garbage_seldom() -> None:
    """The objects loaded so far live for good, and reference counting frees nearly all that a game
    allocates, so the garbage collector has little to find."""
    gc.freeze()
    gc.set_threshold(20_000)
