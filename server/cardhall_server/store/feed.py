"""News of the games that this worker streams, over one subscriber connection for each node.

Pub/sub may lose anything, so the feed promises only this: whenever it may have missed news of
a game, it says so once it is listening again. While it cannot listen, it polls the change index.
"""

import asyncio
import re
from contextlib import suppress
from typing import Any, Final, NamedTuple, Protocol

from redis.exceptions import RedisError

from cardhall_server.redis.link import Subscriber, cause_of
from cardhall_server.redis.nodes import Nodes
from cardhall_server.redis.topology import PARTITIONS, partition_of
from cardhall_server.redis.url import Address
from cardhall_server.store import codec
from cardhall_server.store.changes import ChangeIndex
from cardhall_server.store.codec import Entry, Snapshot
from cardhall_server.store.keys import Keys
from cardhall_server.store.queues import redis_clock
from cardhall_server.telemetry import logs, metrics
from cardhall_server.telemetry.failures import log_failures

_RETRY: Final = 0.25
_POLL_EVERY: Final = 0.1
_POLL_AT_ONCE: Final = 2000
_LOOK_BACK: Final = 5_000_000
"""How far back polling starts, in microseconds, because a subscriber may have been silent for this
long before that was noticed. A change's number in the index is also its time."""
_PRESENCE: Final = re.compile(rb"presence 0 \d\d(\w{16})(.*)")
_SAFE: Final = re.compile(rb"safe 0 00(\w{16})(.*)")
_NEWS: Final = re.compile(rb"(\w*) (\d{1,9}) (.*)", re.DOTALL)


class News(NamedTuple):
    """A published commit. Most news is of this worker's own commits, so it is decoded only on
    demand."""

    previous_tag: bytes
    tag: bytes
    event_size: int
    payload: bytes

    def read(self) -> tuple[Snapshot, Entry]:
        event, state = self.payload[: self.event_size], self.payload[self.event_size :]
        return codec.read_state(state), codec.read_entry(event)


class Listener(Protocol):
    def on_commit(self, game_id: str, news: News) -> None: ...

    def on_delete(self, game_id: str) -> None: ...

    def on_presence(self, game_id: str, tag: bytes, presence: bytes) -> None:
        """`tag` names the commit that the game stood at."""

    def on_safe(self, game_id: str, tag: bytes, mark: str) -> None:
        """A commit has reached as many replicas as `mark` says."""

    def on_gap(self, game_id: str) -> None:
        """Every later commit of the game will be heard, but earlier commits may have been
        missed."""


class Feed:
    def __init__(self, nodes: Nodes, keys: Keys, changes: ChangeIndex) -> None:
        self._nodes = nodes
        self._keys = keys
        self._changes = changes
        self._deaf: set[Address] = set()
        """Nodes whose subscriber has failed, and has not been heard from since."""
        self._subscribers: dict[Address, Subscriber] = {}
        self._placed: dict[str, Address] = {}
        self._unplaced: set[str] = set()
        self._wanted = asyncio.Event()

    def follow(self, game_id: str) -> None:
        self._unplaced.add(game_id)
        self._wanted.set()

    def unfollow(self, game_id: str) -> None:
        self._unplaced.discard(game_id)
        if address := self._placed.pop(game_id, None):
            self._subscribers[address].unsubscribe(self._channel(game_id))

    async def run(self, listener: Listener) -> None:
        await asyncio.gather(self._subscribe(listener), self._poll(listener))

    async def _poll(self, listener: Listener) -> None:
        """Keeps games moving while pub/sub has failed but the rest of Redis works."""
        positions = None
        while True:
            await asyncio.sleep(_POLL_EVERY)
            self._deaf.intersection_update(self._nodes.topology.primaries)
            if not (self._deaf and (self._placed or self._unplaced)):
                positions = None
                continue
            positions = positions or [redis_clock.now() - _LOOK_BACK] * PARTITIONS
            with log_failures():
                changed = await self._changes.after(positions, _POLL_AT_ONCE)
                positions = changed.positions
                for game_id in changed.game_ids + changed.deleted_ids:
                    listener.on_gap(game_id)

    async def _subscribe(self, listener: Listener) -> None:
        """Keeps every followed game subscribed at its primary."""
        primaries = self._nodes.topology.primaries
        try:
            while True:
                self._wanted.clear()
                if primaries is not self._nodes.topology.primaries:
                    primaries = self._nodes.topology.primaries
                    self._drop_misplaced()
                for address in {self._primary(game_id) for game_id in self._unplaced}:
                    try:
                        await self._place(address, listener)
                    except (RedisError, OSError) as error:
                        self._failed(address, error)
                if self._unplaced and not self._wanted.is_set():
                    await asyncio.sleep(_RETRY)
                else:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._wanted.wait(), _RETRY)
        finally:
            for subscriber in list(self._subscribers.values()):
                subscriber.close("closed")

    def _drop_misplaced(self) -> None:
        stale = {at for game_id, at in self._placed.items() if at != self._primary(game_id)}
        for address in stale | (self._subscribers.keys() - set(self._nodes.topology.primaries)):
            self._subscribers[address].close("no longer the primary")

    async def _place(self, address: Address, listener: Listener) -> None:
        if address not in self._subscribers:
            subscriber = Subscriber(
                await self._nodes.topology.connector.connect(address),
                on_push=lambda push: self._on_push(push, address, listener),
                on_close=lambda why: self._on_close(address, why),
            )
            self._subscribers[address] = subscriber
        for game_id in [game for game in self._unplaced if self._primary(game) == address]:
            self._unplaced.remove(game_id)
            self._placed[game_id] = address
            self._subscribers[address].subscribe(self._channel(game_id))

    def _on_push(self, push: list[Any], address: Address, listener: Listener) -> None:
        self._deaf.discard(address)
        game_id = push[1].rpartition(b":")[2].decode() if push[1] else ""
        if self._placed.get(game_id) != address:
            return
        match push:
            case [b"smessage", _, b""]:
                listener.on_delete(game_id)
            case [b"smessage", _, message] if parts := _PRESENCE.fullmatch(message):
                listener.on_presence(game_id, *parts.groups())
            case [b"smessage", _, message] if parts := _SAFE.fullmatch(message):
                listener.on_safe(game_id, parts[1], parts[2].decode())
            case [b"smessage", _, message] if parts := _NEWS.fullmatch(message):
                previous, size, payload = parts.groups()
                listener.on_commit(game_id, News(previous[2:], payload[2:18], int(size), payload))
            case [b"smessage", *_]:
                logs.warn_seldom("cannot read news of a game; loading it instead", game_id=game_id)
                listener.on_gap(game_id)
            case [b"ssubscribe", *_]:
                listener.on_gap(game_id)
            case [b"sunsubscribe", channel, _]:
                # Either we left the game and came back, or its slot has moved. In the second case
                # the node refuses, which closes the subscriber and has its games placed again.
                self._subscribers[address].subscribe(channel.decode())

    def _on_close(self, address: Address, why: str) -> None:
        """The subscriber's games are subscribed again in the next round. Doing that at once could
        become a busy loop."""
        metrics.redis_errors.labels("subscriber").inc()
        if (subscriber := self._subscribers.pop(address, None)) and why != "closed":
            self._nodes.has_refused |= subscriber.was_refused
            self._failed(address, why)
        for game_id in [game for game, at in self._placed.items() if at == address]:
            del self._placed[game_id]
            self._unplaced.add(game_id)

    def _failed(self, address: Address, why: Exception | str) -> None:
        self._deaf.add(address)
        event = "lost Redis's pub/sub connection; polling for other workers' moves meanwhile"
        logs.warn_seldom(event, redis=str(address), why=cause_of(why))

    def _primary(self, game_id: str) -> Address:
        return self._nodes.topology.primaries[partition_of(game_id)]

    def _channel(self, game_id: str) -> str:
        return self._keys.game(game_id)["state"]
