"""Refuses the calls in one of gRPC's queues many at a time.

grpc.aio takes one call from a queue in each pass of the event loop, and spends two tasks on it. A
refusal then costs a quarter of what a create does, so at three times its capacity a worker would
do little else. This costs a third of that. It needs two functions that grpcio does not make public.
Where they are missing or have changed, calls are refused the ordinary way.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Final

import grpc
from grpc._cython import cygrpc  # type: ignore[attr-defined]

from cardhall_server.errors import Overloaded
from cardhall_server.telemetry import logs
from cardhall_server.transport.calls import Method
from cardhall_server.transport.grpc.backlog import Backlog
from cardhall_server.transport.grpc.wire import details

_BATCH: Final = 24
_QUEUE_EMPTY_AFTER: Final = 0.05
_UNREAD: Final[Mapping[str, str]] = {}


class BulkRefusal:
    def __init__(self, server: grpc.aio.Server, method: Method, backlog: Backlog) -> None:
        self._core: Any = getattr(server, "_server", None)
        self._method = method
        self._backlog = backlog
        self._usable = hasattr(self._core, "_request_registered_call")
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        """Goes on for as long as the queue is too long."""
        if self._usable and (self._task is None or self._task.done()):
            self._task = asyncio.create_task(self._run())

    async def stop(self) -> None:
        """Cancels nothing: gRPC's core writes to what a request for a call is waiting with."""
        self._usable = False
        if self._task is not None:
            await asyncio.wait([self._task], timeout=0.25)

    async def _run(self) -> None:
        admission, priority = self._method.calls.admission, self._method.priority
        while self._usable and self._backlog.is_long and (refusal := admission.too_slow(priority)):
            batch = [asyncio.create_task(self._refuse_next(refusal)) for _ in range(_BATCH)]
            _, waiting = await asyncio.wait(batch, timeout=_QUEUE_EMPTY_AFTER)
            # A request for a call cannot be withdrawn, so markers use up those that are left.
            while not all(request.done() for request in waiting):
                await self._backlog.send_marker()

    async def _refuse_next(self, refusal: Overloaded) -> None:
        try:
            call = await self._core._request_registered_call(self._backlog.path.encode())
            with suppress(grpc.aio.InternalError):  # Its caller has gone.
                await cygrpc._send_error_status_from_server(
                    call,
                    grpc.StatusCode[refusal.status].value[0],
                    refusal.message,
                    details(refusal),
                    cygrpc.SendInitialMetadataOperation((), 0),
                    asyncio.get_running_loop(),
                )
        except Exception as error:
            if self._usable:
                logs.warn_seldom("cannot refuse gRPC calls in bulk", why=repr(error))
            self._usable = False
            return
        if self._backlog.refused_markers:  # They are no caller's, so they are not counted.
            self._backlog.refused_markers -= 1
        else:
            self._method.calls.admission.shed(self._method.priority, refusal)
            self._method.note_shed(refusal, _UNREAD)
