"""All the I/O that the client does, once for asyncio and once for threads.

Everything above this module is written once, as coroutines. Those of `BlockingWire` block
instead of suspending, so `Client` can run the same code to its end with no event loop.
"""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any, Protocol

import grpc
import grpc.aio
from google.protobuf.message import Message

from cardhall._channel import Metadata, Target
from cardhall._status import OLD_WORKER, closed_early, from_rpc_error, silent_for
from cardhall.errors import CardhallError, ClientClosed, Unavailable
from cardhall.v1.service_pb2_grpc import GameServiceStub

_LEAST_CHANNEL_AGE = 0.5
_CALLS_PER_CHANNEL = 90
"""Proxies usually allow 100 calls at once on a connection, and gRPC queues any more in silence.
The other ten are left for calls on `stub`."""


class Stream(Protocol):
    def send(self, request: Message) -> None:
        """Queues a request on Play. It leaves no later than the next `read`."""

    async def read(self, timeout: float) -> Any:
        """The next message, or None after a clean close. After an error, only `cancel` is left."""

    def cancel(self) -> None: ...


class _Channel:
    """A gRPC channel, and the calls and streams that are under way on it."""

    def __init__(self, channel: Any) -> None:
        self.grpc = channel
        self.stub = GameServiceStub(channel)
        self.calls: set[object] = set()
        self.retired = False


class Wire(ABC):
    """The channels to the server. Another opens when they are all full, and they are replaced
    whenever a new channel would recover sooner."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._channels: list[_Channel] = []
        """The first channel stays open until `close`, because `stub` may have handed it out."""
        self._opened = 0.0

    @property
    def stub(self) -> Any:
        # An asyncio channel belongs to the loop that it is opened in, so wait until there is one.
        with self._lock:
            return (self._channels[0] if self._channels else self._connect()).stub

    @abstractmethod
    async def call(self, rpc: str, request: Message, metadata: Metadata, timeout: float) -> Any: ...

    @abstractmethod
    def open(self, rpc: str, request: Message, metadata: Metadata) -> Stream: ...

    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    async def recover(self, error: CardhallError) -> None:
        """Gives the next try a new channel, if this try reached an old worker or no server.

        A load balancer keeps a connection on one worker. And after failed look-ups of the server's
        name a channel waits for up to two minutes, which no option shortens.
        """
        unreached = isinstance(error, Unavailable) and not (error.reason or self._target.is_local)
        if not (unreached or error.reason == OLD_WORKER):
            return
        with self._lock:
            if self._closed.is_set() or monotonic() - self._opened < _LEAST_CHANNEL_AGE:
                return
            for channel in self._channels:
                channel.retired = True
            stale = [channel for channel in self._channels[1:] if not channel.calls]
            self._channels = [channel for channel in self._channels if channel not in stale]
            self._connect()
        for channel in stale:
            await self._close_channel(channel.grpc)

    async def close(self) -> None:
        with self._lock:
            self._closed.set()
        for channel in self._channels:
            await self._close_channel(channel.grpc)

    @contextmanager
    def _place(self, rpc: str) -> Iterator[tuple[Any, Callable[[], None]]]:
        """Gives the method on a channel that has room, and a function that frees the place. That
        function takes no lock, so a finalizer may call it. An error frees the place too."""
        with self._lock:
            if self._closed.is_set():
                raise ClientClosed
            for channel in self._channels:
                if not channel.retired and len(channel.calls) < _CALLS_PER_CHANNEL:
                    break
            else:
                channel = self._connect()
            channel.calls.add(place := object())
        leave = partial(channel.calls.discard, place)
        try:
            with _our_errors(self._closed):
                yield getattr(channel.stub, rpc), leave
        except BaseException:
            leave()
            raise

    def _connect(self) -> _Channel:
        self._channels.append(channel := _Channel(self._open_channel()))
        self._opened = monotonic()
        return channel

    @abstractmethod
    def _open_channel(self) -> Any: ...

    @abstractmethod
    async def _close_channel(self, channel: Any) -> None: ...


@contextmanager
def _our_errors(closed: threading.Event) -> Iterator[None]:
    if closed.is_set():
        raise ClientClosed
    try:
        yield
    except grpc.RpcError as error:
        raise (ClientClosed() if closed.is_set() else from_rpc_error(error)) from None
    except ValueError:
        # The blocking API raises this if another thread has just closed the channel.
        if closed.is_set():
            raise ClientClosed from None
        raise
    except asyncio.CancelledError:
        # grpc.aio ends the calls of a closing channel as if their tasks had been cancelled.
        task = asyncio.current_task()
        if task and not task.cancelling():
            raise (ClientClosed() if closed.is_set() else closed_early()) from None
        raise


class AsyncWire(Wire):
    async def call(self, rpc: str, request: Message, metadata: Metadata, timeout: float) -> Any:
        with self._place(rpc) as (method, leave):
            response = await method(request, metadata=metadata, timeout=timeout)
        leave()
        return response

    def open(self, rpc: str, request: Message, metadata: Metadata) -> Stream:
        with self._place(rpc) as (method, leave):
            if rpc == "Play":
                return _AsyncStream(method(metadata=metadata), self._closed, leave, request)
            return _AsyncStream(method(request, metadata=metadata), self._closed, leave)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    def _open_channel(self) -> Any:
        return self._target.open(grpc.aio)

    async def _close_channel(self, channel: Any) -> None:
        await channel.close()


class _AsyncStream:
    def __init__(
        self, call: Any, closed: threading.Event, leave: Callable[[], None], *requests: Message
    ) -> None:
        self._call = call
        self._leave = leave
        self._closed = closed
        self._outbox = deque(requests)
        self._hung_up = False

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
        except Unavailable:
            if self._hung_up:  # Another task ended this stream, so it is not to be resumed.
                raise asyncio.CancelledError from None
            raise
        return message if isinstance(message, Message) else None

    def cancel(self) -> None:
        self._hung_up = True
        self._leave()
        self._call.cancel()

    def __del__(self) -> None:
        with suppress(RuntimeError):  # Its event loop may have closed.
            self.cancel()


class BlockingWire(Wire):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._connect()

    async def call(self, rpc: str, request: Message, metadata: Metadata, timeout: float) -> Any:
        with self._place(rpc) as (method, leave):
            response = method(request, metadata=metadata, timeout=timeout)
        leave()
        return response

    def open(self, rpc: str, request: Message, metadata: Metadata) -> Stream:
        outbox: SimpleQueue[Message | None] = SimpleQueue()
        with self._place(rpc) as (method, leave):
            if rpc == "Play":
                outbox.put(request)
                call = method(iter(outbox.get, None), metadata=metadata)
            else:
                call = method(request, metadata=metadata)
            return _BlockingStream(call, self._closed, leave, outbox)

    async def sleep(self, seconds: float) -> None:
        self._closed.wait(seconds)

    def _open_channel(self) -> Any:
        return self._target.open(grpc)

    async def _close_channel(self, channel: Any) -> None:
        channel.close()


class _BlockingStream:
    """gRPC's blocking read takes no timeout, so a thread reads each message on request."""

    def __init__(
        self,
        call: Any,
        closed: threading.Event,
        leave: Callable[[], None],
        outbox: SimpleQueue[Message | None],
    ) -> None:
        self._call = call
        self._leave = leave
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
        self._leave()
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
