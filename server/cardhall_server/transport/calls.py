"""What surrounds every call on any transport: admission, metrics, a log line and a span."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from functools import cache
from time import perf_counter
from typing import Final

import structlog

from cardhall.v1.service_pb2 import PlayRequest, StreamStateRequest
from cardhall_server import errors
from cardhall_server.access.admission import Priority
from cardhall_server.service import GameService
from cardhall_server.telemetry import logs, metrics
from cardhall_server.telemetry.tracing import Tracer

log = structlog.get_logger()

MAX_REQUEST_BYTES: Final = 64 * 1024
MAX_HEADER_BYTES: Final = 16 * 1024
REQUEST_WITHIN: Final = 10.0
"""The seconds allowed for a handshake, a body, or a gRPC call's first message."""
IDLE_TIMEOUT: Final = 75.0
"""This is longer than a proxy's usual 60 s, so that the proxy closes an idle connection first."""

_HUNG_UP: Final = (asyncio.CancelledError, ConnectionError)


class Calls:
    """What all the calls of one worker share."""

    def __init__(self, service: GameService, tracer: Tracer | None) -> None:
        self.admission = service.admission
        self.priorities = service.priorities
        self.tracer = tracer
        self.logged = logging.getLogger("cardhall").isEnabledFor(logging.DEBUG)
        for reason in _reasons(errors.Refusal):  # A series must exist before rate() can see it.
            metrics.refusals.labels(reason)


class Method:
    """One RPC on one transport."""

    def __init__(self, calls: Calls, name: str, transport: str, *, streams: bool) -> None:
        self.calls = calls
        self.name = name
        self.transport = transport
        self.priority = calls.priorities[name]
        self.open = metrics.open_streams.labels(name, transport) if streams else None
        self.duration = None if streams else metrics.call_duration.labels(name, transport)
        self.ended = cache(lambda code: metrics.calls.labels(name, transport, code))
        self.ended("OK")

    def turn_away(self, headers: Mapping[str, str], waited: float = 0) -> errors.Overloaded | None:
        """Returns a refusal if the worker has no room for a call. An overloaded worker does
        little else, so this path raises nothing and reuses one refusal."""
        stream = self.open is not None
        refusal = self.calls.admission.refusal(self.priority, stream=stream, waited=waited)
        if refusal is not None:  # It is not timed, because refusals would make calls look fast.
            Call(self, headers).record(refusal.status, refusal.reason, timed=False)
        return refusal


class Call:
    """A context for one call, which is entered once the call has been admitted. Only a `Refusal`
    or the caller's hanging up can escape it: any other error is logged and becomes `Internal`.
    A stream that `resumes` has the priority of a move."""

    __slots__ = ("_began", "_has_queued", "_method", "_priority", "_span")

    def __init__(
        self,
        method: Method,
        headers: Mapping[str, str],
        *,
        resumes: bool = False,
        has_queued: bool = False,
    ) -> None:
        tracer = method.calls.tracer
        self._method = method
        self._has_queued = has_queued
        self._priority = Priority.MOVE if resumes else method.priority
        self._span = tracer.begin(method.name, method.transport, headers) if tracer else None
        self._began = perf_counter()

    async def __aenter__(self) -> None:
        method, admission = self._method, self._method.calls.admission
        refusal = admission.refusal(self._priority, stream=method.open is not None)
        self._count(1)
        try:
            if refusal is not None:
                raise errors.Overloaded(refusal.message)
            await admission.admit(self._priority, has_queued=self._has_queued)
        except BaseException as error:
            await self.__aexit__(None, error, None)
            raise

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._count(-1)
        if error is None:
            self.record("OK")
        elif isinstance(error, errors.Refusal):
            if isinstance(error, errors.GameFault):
                logs.warn_seldom("a game's rules failed", **error.metadata, exc_info=error)
            self.record(error.status, error.reason)
        elif isinstance(error, _HUNG_UP):
            self.record("CANCELLED")
        elif logs.wrote_to_lost_socket(error):
            self.record("CANCELLED")
            raise ConnectionResetError from error
        else:
            log.error("a call failed", method=self._method.name, exc_info=error)
            self.record(errors.Internal.status, errors.Internal.reason)
            raise errors.Internal from error

    def record(self, code: str, reason: str = "", *, timed: bool = True) -> None:
        method, seconds = self._method, perf_counter() - self._began
        if timed and method.duration is not None:
            method.duration.observe(seconds)
        method.ended(code).inc()
        if reason:
            _refusals(reason).inc()
        if self._span is not None:
            self._span(code, reason)
        if method.calls.logged:  # Requests and errors' text hold secrets, so neither is logged.
            where = {"method": method.name, "transport": method.transport}
            log.debug("call", **where, code=code, reason=reason, ms=round(seconds * 1000, 2))

    def _count(self, change: int) -> None:
        method = self._method
        if method.open is None:
            method.calls.admission.calls += change
        else:
            method.calls.admission.streams += change
            method.open.inc(change)


def resumes(first: object) -> bool:
    """Whether a stream's first message asks to go on from a known place in a game."""
    request = first.attach if isinstance(first, PlayRequest) else first
    return isinstance(request, StreamStateRequest) and (
        bool(request.cursor) or request.HasField("after_version")
    )


_refusals = cache(metrics.refusals.labels)


def _reasons(family: type[errors.Refusal]) -> Iterator[str]:
    for member in family.__subclasses__():
        yield from _reasons(member)
        if hasattr(member, "reason"):
            yield member.reason
