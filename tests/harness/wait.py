"""Waiting on a condition instead of sleeping."""

import asyncio
import inspect
import time


def until(condition, *, timeout=30, every=0.02, ignoring=(), what=None):
    """Call `condition` until it returns something true, and return that.

    Exceptions of the types in `ignoring` count as "not yet".
    """
    deadline = time.monotonic() + timeout
    while True:
        try:
            if last := condition():
                return last
        except ignoring as error:
            last = error
        if time.monotonic() > deadline:
            raise _gave_up(what or condition, timeout, last)
        time.sleep(every)


async def eventually(condition, *, timeout=30, every=0.02, ignoring=(), what=None):
    """`until` for a coroutine. `condition` may be plain or return an awaitable."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            last = condition()
            if inspect.isawaitable(last):
                last = await last
            if last:
                return last
        except ignoring as error:
            last = error
        if time.monotonic() > deadline:
            raise _gave_up(what or condition, timeout, last)
        await asyncio.sleep(every)


def _gave_up(what, timeout, last):
    if code := getattr(what, "__code__", None):
        what = f"the condition at {code.co_filename}:{code.co_firstlineno}"
    return AssertionError(f"waited {timeout} s for {what}; last saw {last!r}")
