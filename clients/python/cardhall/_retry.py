"""When to try again, and for how long."""

import logging
import random
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, TypeVar

from google.protobuf.message import Message

from cardhall._channel import Metadata
from cardhall._wire import Wire
from cardhall.errors import CardhallError, OutcomeUnknown
from cardhall.v1.service_pb2 import ListEventsRequest, ListGamesRequest

M = TypeVar("M", bound=Message)

_log = logging.getLogger("cardhall")

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 1.0
_LEAST_PATIENCE = 5.0


class Attempts:
    """The tries that one call, or one outage of a stream, may take within `timeout` seconds."""

    def __init__(self, wire: Wire, rpc: str, timeout: float) -> None:
        self._wire = wire
        self.rpc = rpc
        self._deadline = monotonic() + timeout
        self._patience = max(_LEAST_PATIENCE, timeout / 4)
        self._pause = _FIRST_PAUSE
        self.doubt: OutcomeUnknown | None = None
        """The last failure after which the call may have taken effect."""

    @property
    def time_left(self) -> float:
        return max(0.0, self._deadline - monotonic())

    @property
    def patience(self) -> float:
        """How long to wait for one answer, so that a stalled worker leaves time to try another."""
        return min(self._patience, self.time_left)

    async def failed(self, error: CardhallError) -> None:
        """Returns when it is time for the next try, or raises if there is to be none."""
        if isinstance(error, OutcomeUnknown):
            self.doubt = error
            await self._wire.recover(error)
        elif error.retry_after is None:
            raise error
        pause = (error.retry_after or 0) + self._pause * random.uniform(0.5, 1)
        if pause >= self.time_left:
            # "Busy" would claim that nothing changed, which an earlier try may have made untrue.
            raise self.doubt or error
        _log.info("%s failed (%s); trying again in %.2f s", self.rpc, error, pause)
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)
        await self._wire.sleep(pause)


@dataclass(frozen=True, kw_only=True)
class Caller:
    """Who calls, over which wire, and how patiently."""

    wire: Wire
    metadata: Metadata = field(repr=False)
    timeout: float
    silence: float
    max_outage: float

    def attempts(self, rpc: str, timeout: float | None = None) -> Attempts:
        return Attempts(self.wire, rpc, self.timeout if timeout is None else timeout)

    async def call(self, rpc: str, request: Message, _: type[M], timeout: float | None) -> M:
        response: M = await self.keep_calling(request, self.attempts(rpc, timeout))
        return response

    async def pages(
        self, rpc: str, request: ListGamesRequest | ListEventsRequest
    ) -> AsyncIterator[Any]:
        while True:
            yield (page := await self.keep_calling(request, self.attempts(rpc)))
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    async def keep_calling(self, request: Message, attempts: Attempts) -> Any:
        """Every try sends the same request, so the same request id."""
        rpc = attempts.rpc
        try:
            while True:
                try:
                    return await self.wire.call(rpc, request, self.metadata, attempts.patience)
                except CardhallError as error:
                    await attempts.failed(error)
        except CardhallError as error:
            error.request_id = getattr(request, "request_id", "")
            raise
