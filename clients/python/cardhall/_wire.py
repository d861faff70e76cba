"""All the I/O that the client does, once for asyncio and once for threads.

Everything above this module is written once, as coroutines. Those of `BlockingWire` block
instead of suspending, so `Client` can run the same code to its end with no event loop.
"""

import asyncio
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from queue import Empty, SimpleQueue
from typing import Any, Protocol

import grpc
import grpc.aio
from google.protobuf.message import Message

from cardhall._channel import Metadata, Target
from cardhall._status import from_rpc_error, silent_for
from cardhall.errors import ClientClosed
from cardhall.v1.service_pb2_grpc import GameServiceStub


class Stream(Protocol):
    def send(self, request: Message) -> None:
        """Queues a request on Play. It leaves no later than the next `read`."""

    async def read(self, timeout: float) -> Any:
        """The next message, or None after a clean close. After an error, only `cancel` is left."""

    def cancel(self) -> None: ...


class Wire(Protocol):
    @property
    def stub(self) -> Any: ...

    async def call(self, rpc: str, request: Message, metadata: Metadata, timeout: float) -> Any: ...

    def open(self, rpc: str, request: Message, metadata: Metadata) -> Stream: ...

    async def sleep(self, seconds: float) -> None: ...

    async def close(self) -> None: ...


@contextmanager
def _our_errors(closed: threading.Event) -> Iterator[None]:
    if closed.is_set():
        raise ClientClosed
    try:
        yield
    except grpc.RpcError as error:
        raise (ClientClosed() if closed.is_set() else from_rpc_error(error)) from None
    except ValueError:
        # How the blocking API refuses a channel that another thread has just closed.
        if closed.is_set():
            raise ClientClosed from None
        raise
    except asyncio.CancelledError:
        # grpc.aio ends the calls of a closing channel as if their tasks had been cancelled.
        task = asyncio.current_task()
        if closed.is_set() and task and not task.cancelling():
            raise ClientClosed from None
        raise


class AsyncWire:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._channel: grpc.aio.Channel | None = None
        self._closed = threading.Event()

    @cached_property
    def stub(self) -> Any:
        # A channel belongs to the loop that it is opened in, so wait until there is one.
        self._channel = channel = self._target.open(grpc.aio)
        return GameServiceStub(channel)

    async def call(self, rpc: str, request: Message, metadata: Metadata, timeout: float) -> Any:
        with _our_errors(self._closed):
            return await getattr(self.stub, rpc)(request, metadata=metadata, timeout=timeout)

    def open(self, rpc: str, request: Message, metadata: Metadata) -> Stream:
        with _our_errors(self._closed):
            if rpc != "Play":
                call = getattr(self.stub, rpc)(request, metadata=metadata)
                return _AsyncStream(call, self._closed)
            return _AsyncStream(self.stub.Play(metadata=metadata), self._closed, request)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        self._closed.set()
        if self._channel:
            await self._channel.close()


class _AsyncStream:
    def __init__(self, call: Any, closed: threading.Event, *requests: Message) -> None:
        self._call = call
        self._closed = closed
        self._outbox = deque(requests)

    def send(self, request: Message) -> None:
        self._outbox.append(request)

    async def read(self, timeout: float) -> Any:
        try:
            with _our_errors(self._closed):
                async with asyncio.timeout(timeout):
                    while self._outbox:
                        # If the call has ended, the read below says how.
                        with suppress(asyncio.InvalidStateError, grpc.RpcError):
                            await self._call.write(self._outbox.popleft())
                    message = await self._call.read()
        except TimeoutError:
            raise silent_for(timeout) from None
        return message if isinstance(message, Message) else None

    def cancel(self) -> None:
        self._call.cancel()

    def __del__(self) -> None:
        with suppress(RuntimeError):  # Its event loop may have closed.
            self.cancel()


class BlockingWire:
    def __init__(self, target: Target) -> None:
        self._channel = target.open(grpc)
        self._closed = threading.Event()
        self.stub: Any = GameServiceStub(self._channel)

    async def call(self, rpc: str, request: Message, metadata: Metadata, timeout: float) -> Any:
        with _our_errors(self._closed):
            return getattr(self.stub, rpc)(request, metadata=metadata, timeout=timeout)

    def open(self, rpc: str, request: Message, metadata: Metadata) -> Stream:
        outbox: SimpleQueue[Message | None] = SimpleQueue()
        with _our_errors(self._closed):
            if rpc == "Play":
                outbox.put(request)
                call = self.stub.Play(iter(outbox.get, None), metadata=metadata)
            else:
                call = getattr(self.stub, rpc)(request, metadata=metadata)
        return _BlockingStream(call, self._closed, outbox)

    async def sleep(self, seconds: float) -> None:
        self._closed.wait(seconds)

    async def close(self) -> None:
        self._closed.set()
        self._channel.close()


class _BlockingStream:
    """gRPC's blocking read takes no timeout, so a thread does it: one message for each asked."""

    def __init__(
        self, call: Any, closed: threading.Event, outbox: SimpleQueue[Message | None]
    ) -> None:
        self._call = call
        self._closed = closed
        self._outbox = outbox
        self._wanted: SimpleQueue[bool] = SimpleQueue()
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        queues = (call, self._wanted, self._inbox)
        threading.Thread(target=_fetch, args=queues, name="cardhall-stream", daemon=True).start()

    def send(self, request: Message) -> None:
        self._outbox.put(request)

    async def read(self, timeout: float) -> Any:
        with _our_errors(self._closed):
            self._wanted.put(True)
            try:
                message = self._inbox.get(timeout=timeout)
            except Empty:
                raise silent_for(timeout) from None
            if isinstance(message, Exception):
                raise message
            return message

    def cancel(self) -> None:
        self._call.cancel()
        self._outbox.put(None)
        self._wanted.put(False)

    __del__ = cancel


def _fetch(call: Iterator[Message], wanted: SimpleQueue[bool], inbox: SimpleQueue[Any]) -> None:
    try:
        while wanted.get():
            inbox.put(next(call, None))
    except Exception as error:
        inbox.put(error)
