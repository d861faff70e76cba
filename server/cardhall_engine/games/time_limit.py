"""Interrupts a game's code that runs on for too long, so that an endless loop ends no worker.

The limit is on CPU time, so a machine that is busy or frozen does not make sound rules fail.
"""

import signal
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Final

_BARRED_FOR: Final = 600.0
"""Seconds for which a call that ran out of time fails at once, so that retries hold up nobody."""


class OutOfTime(Exception):
    """Raised inside the code that used up its time, so that the traceback shows where."""


class TimeLimit:
    """A limit for code in the main thread. It does nothing until `set` is called, because a library
    must leave a program's signals alone."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._running = False
        self._barred: dict[Hashable, float] = {}

    def set(self, seconds: float) -> None:
        signal.signal(signal.SIGVTALRM, self._interrupt)
        self._seconds = seconds

    @contextmanager
    def on(self, call: Hashable) -> Iterator[None]:
        if not self._seconds:
            yield
            return
        if self._barred and self._barred.get(call, 0) > monotonic():
            raise OutOfTime
        self._running = True
        # The timer repeats, in case the code catches the exception and carries on.
        signal.setitimer(signal.ITIMER_VIRTUAL, self._seconds, self._seconds)
        try:
            yield
        except OutOfTime:
            now = monotonic()
            self._barred = {each: end for each, end in self._barred.items() if end > now}
            self._barred[call] = now + _BARRED_FOR
            raise
        finally:
            self._running = False
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def _interrupt(self, *_: object) -> None:
        if self._running:
            raise OutOfTime


TIME_LIMIT: Final = TimeLimit()
