"""What surrounds every call on either transport: limits, metrics, a log line and a span."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from time import perf_counter
from types import TracebackType
from typing import Final

import structlog

from cardhall_server import errors, metrics
from cardhall_server.settings import Settings
from cardhall_server.tracing import Tracer

log = structlog.get_logger()

MAX_REQUEST_BYTES: Final = 64 * 1024
_HUNG_UP: Final = (asyncio.CancelledError, ConnectionError)


class _Capacity:
    def __init__(self, limit: int, of: str) -> None:
        self.limit = limit
        self.used = 0
        self.message = f"this worker is at its limit of {limit} {of}: try again shortly"


class Calls:
    def __init__(self, settings: Settings, tracer: Tracer | None) -> None:
        self.tracer = tracer
        self.logged = logging.getLogger("cardhall").isEnabledFor(logging.DEBUG)
        self.calls = _Capacity(settings.max_calls, "calls in flight")
        self.streams = _Capacity(settings.max_streams, "open streams")
        metrics.calls_in_flight.set_function(lambda: self.calls.used)
        for reason in _reasons(errors.Refusal):  # A series must exist before rate() can see it.
            metrics.refusals.labels(reason)


class Method:
    """One RPC on one transport."""

    def __init__(self, calls: Calls, name: str, transport: str, *, streams: bool) -> None:
        self.calls = calls
        self.name = name
        self.transport = transport
        self.capacity = calls.streams if streams else calls.calls
        self.succeeded = metrics.calls.labels(name, transport, "OK")
        self.open = metrics.open_streams.labels(name, transport) if streams else None
        self.duration = None if streams else metrics.call_duration.labels(name, transport)


class Call:
    """A context that lets no exception out but a `Refusal`, or the caller's hanging up."""

    __slots__ = ("_began", "_method", "_span")

    def __init__(self, method: Method, headers: Mapping[str, str]) -> None:
        tracer = method.calls.tracer
        self._method = method
        self._span = tracer.begin(method.name, method.transport, headers) if tracer else None
        self._began = perf_counter()

    def __enter__(self) -> None:
        method = self._method
        if method.capacity.used >= method.capacity.limit:
            refusal = errors.Overloaded(method.capacity.message)
            self._record(refusal.status, refusal.reason)
            raise refusal
        method.capacity.used += 1
        if method.open is not None:
            method.open.inc()

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        method = self._method
        method.capacity.used -= 1
        if method.open is not None:
            method.open.dec()
        if error is None:
            self._record("OK")
        elif isinstance(error, errors.Refusal):
            self._record(error.status, error.reason)
        elif isinstance(error, _HUNG_UP):
            self._record("CANCELLED")
        else:
            log.error("a call failed", method=method.name, exc_info=error)
            self._record(errors.Internal.status, errors.Internal.reason)
            raise errors.Internal from error

    def _record(self, code: str, reason: str = "") -> None:
        method, seconds = self._method, perf_counter() - self._began
        if method.duration is not None:
            method.duration.observe(seconds)
        if code == "OK":
            method.succeeded.inc()
        else:
            metrics.calls.labels(method.name, method.transport, code).inc()
        if reason:
            metrics.refusals.labels(reason).inc()
        if self._span is not None:
            self._span(code, reason)
        if method.calls.logged:  # Never the request or the message: they hold secrets and cards.
            where = {"method": method.name, "transport": method.transport}
            log.debug("call", **where, code=code, reason=reason, ms=round(seconds * 1000, 2))


def _reasons(family: type[errors.Refusal]) -> Iterator[str]:
    for member in family.__subclasses__():
        yield from _reasons(member)
        if hasattr(member, "reason"):
            yield member.reason
