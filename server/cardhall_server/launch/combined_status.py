"""What the supervisor's admin port says: the health, readiness and metrics of all its workers."""

import asyncio
from collections.abc import Mapping
from typing import Final, NamedTuple

import aiohttp

from cardhall_server.telemetry.merging import merge_metrics

_ANSWER_WITHIN: Final = 4.0
_READINESS_WITHIN: Final = 1.0
"""This is short, so that one frozen worker cannot make a readiness probe of them all time out."""


class _Answer(NamedTuple):
    ok: bool
    text: str


_SILENT: Final = _Answer(False, "does not answer")
_STARTING: Final = _Answer(False, "starting")


class CombinedStatus:
    def __init__(self, numbers: range, ports: Mapping[int, int], stopping: asyncio.Event) -> None:
        """The supervisor keeps `ports` up to date with each listening worker's admin port."""
        self._numbers = numbers
        self._ports = ports
        self._stopping = stopping
        self._all_were_ready = False

    async def why_unhealthy(self) -> str | None:
        """A worker that has died does not count, because it is being replaced."""
        answers = await self._ask_all("/healthz", _ANSWER_WITHIN)
        silent = (number for number in self._ports if answers[number] is _SILENT)
        return "\n".join(f"worker {number}: {_SILENT.text}" for number in silent) or None

    async def why_unready(self) -> str | None:
        """At the start every worker must be ready. After that, one ready worker is enough."""
        if self._stopping.is_set():
            return "draining"
        answers = await self._ask_all("/readyz", _READINESS_WITHIN)
        reasons = [f"worker {n}: {text.strip()}" for n, (ok, text) in answers.items() if not ok]
        self._all_were_ready |= not reasons
        if self._all_were_ready and len(reasons) < len(answers):
            return None
        return "\n".join(reasons)

    async def metrics(self) -> bytes:
        answers = await self._ask_all("/metrics", _ANSWER_WITHIN)
        return merge_metrics({n: text if ok else "" for n, (ok, text) in answers.items()})

    async def _ask_all(self, path: str, within: float) -> dict[int, _Answer]:
        """Returns every worker's answer, by the worker's number."""

        async def ask(number: int) -> tuple[int, _Answer]:
            if not (port := self._ports.get(number)):
                return number, _STARTING
            try:
                async with session.get(f"http://127.0.0.1:{port}{path}") as response:
                    return number, _Answer(response.ok, await response.text())
            except TimeoutError:
                return number, _SILENT
            except aiohttp.ClientError:  # The worker has just exited, and is being replaced.
                return number, _STARTING

        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(within)) as session:
            return dict(await asyncio.gather(*map(ask, self._numbers)))
