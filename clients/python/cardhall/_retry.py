"""When to try again, and for how long."""

import logging
import random
from collections.abc import AsyncIterator
from dataclasses import dataclass
from time import monotonic
from typing import Any, TypeVar

from google.protobuf.message import Message

from cardhall._channel import Metadata
from cardhall._credential import Credential
from cardhall._requests import id_or_new
from cardhall._status import OLD_WORKER, WRONG_PROTOCOL, timed_out
from cardhall._wire import Wire
from cardhall.errors import CardhallError, DeadlineExceeded, OutcomeUnknown, Unauthenticated
from cardhall.v1.service_pb2 import ListEventsRequest, ListGamesRequest

M = TypeVar("M", bound=Message)

_log = logging.getLogger("cardhall")

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 1.0
_LEAST_PATIENCE = 5.0
_SHORTEST_TRY = 0.25
"""No try is begun with less time than this, or a quarter of a shorter timeout. It would only time
out, and leave the outcome unknown."""


class Attempts:
    """The tries that one call, or one outage of a stream, may take within `timeout` seconds.

    `held` is how long the call asks the server to hold its answer back, which comes on top.
    """

    def __init__(self, session: "Session", rpc: str, timeout: float, held: float) -> None:
        self._wire = session.wire
        self._credential = session.credential
        self.rpc = rpc
        self._timeout = timeout
        self._held = held
        self._deadline = monotonic() + timeout + held
        self._patience = max(_LEAST_PATIENCE, timeout / 4)
        self._pause = _FIRST_PAUSE
        self._last: CardhallError | None = None
        self._just_renewed = False
        self.unknown_outcome: OutcomeUnknown | None = None
        """The last failure after which the call may have taken effect."""

    @property
    def time_left(self) -> float:
        return max(0.0, self._deadline - monotonic())

    @property
    def patience(self) -> float:
        """How long to wait for one answer, so that a stalled worker leaves time to try another."""
        return min(self._patience, self.time_left) + self._held

    async def failed(self, error: CardhallError) -> None:
        """Returns when it is time for the next try, or raises if there is to be none."""
        may_renew = isinstance(error, Unauthenticated) and not self._just_renewed
        self._just_renewed = may_renew and self._credential.renew()
        if self._just_renewed:
            return
        if isinstance(error, OutcomeUnknown) and error.reason not in WRONG_PROTOCOL:
            if self.unknown_outcome:  # After one broken connection, the same channel will do.
                await self._wire.recover(error)
            self.unknown_outcome = error
        elif error.reason == OLD_WORKER:
            await self._wire.recover(error)
        elif error.retry_after is None:
            raise error
        pause = (error.retry_after or 0) + self._pause * random.uniform(0.5, 1)
        if pause + min(_SHORTEST_TRY, self._timeout / 4) >= self.time_left:
            # The last try had only part of the time, so its own error would mislead.
            if isinstance(error, DeadlineExceeded) and self._timeout:
                raise timed_out(self.rpc, self._timeout + self._held, self._last)
            # A refusal would say that nothing changed, but an earlier try may have taken effect.
            raise self.unknown_outcome or error
        _log.info("%s failed (%s); trying again in %.2f s", self.rpc, error, pause)
        self._last = error
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)
        await self._wire.sleep(pause)


@dataclass(frozen=True, kw_only=True)
class Session:
    """A credential, a connection and timeouts, with which calls are made and retried."""

    wire: Wire
    credential: Credential
    seat: Metadata = ()
    """The header with which an API key acts as a seat."""
    timeout: float
    silence: float
    max_outage: float

    async def metadata(self) -> Metadata:
        return await self.credential.metadata() + self.seat

    def attempts(self, rpc: str, timeout: float | None = None, held: float = 0.0) -> Attempts:
        return Attempts(self, rpc, self.timeout if timeout is None else timeout, held)

    async def call(self, request: Any, _: type[M], timeout: float | None, held: float = 0.0) -> M:
        """Makes the call that `request` is for. A write gets a request id if it has none."""
        if hasattr(request, "request_id"):
            request.request_id = id_or_new(request.request_id)
        response: M = await self.keep_calling(request, self.attempts(_rpc(request), timeout, held))
        return response

    async def pages(self, request: ListGamesRequest | ListEventsRequest) -> AsyncIterator[Any]:
        while True:
            yield (page := await self.keep_calling(request, self.attempts(_rpc(request))))
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    async def keep_calling(self, request: Message, attempts: Attempts) -> Any:
        """Retries until there is an answer. Every try sends the same request and request id."""
        rpc = attempts.rpc
        try:
            while True:
                metadata = await self.metadata()
                try:
                    return await self.wire.call(rpc, request, metadata, attempts.patience)
                except CardhallError as error:
                    await attempts.failed(error)
        except CardhallError as error:
            error.request_id = getattr(request, "request_id", "")
            raise


def _rpc(request: Message) -> str:
    return str(request.DESCRIPTOR.name).removesuffix("Request")
