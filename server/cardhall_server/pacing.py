"""Two ways to keep the processor's caches warm, which is most of what a move costs in Python."""

import os
import types
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress


@types.coroutine
def regroup() -> Generator[None]:
    """Lets every other ready task catch up. Between two stages of a call, such as building a
    view and encoding it, this has a busy worker run each stage for many calls in a row."""
    yield


@contextmanager
def patient_threads() -> Iterator[None]:
    """Threads started in here wait for a free core, instead of interrupting the event loop for
    each packet, and so find several to handle at once. Only Linux has the policy."""
    restore = False
    with suppress(AttributeError, OSError):
        if os.sched_getscheduler(0) == os.SCHED_OTHER:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            restore = True
    try:
        yield
    finally:
        if restore:
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
