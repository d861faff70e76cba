"""One stream's place in one game."""

import asyncio
from collections.abc import Callable
from time import monotonic
from typing import Final

from cardhall.v1.service_pb2 import StreamStateResponse
from cardhall_engine.table import Table, show_legal_moves
from cardhall_server import errors
from cardhall_server.access.admission import Priority
from cardhall_server.access.permissions import Caller
from cardhall_server.core import cursors
from cardhall_server.core.history import History
from cardhall_server.core.responses import event_for, game_for, set_server_time
from cardhall_server.core.streams.channel import Update
from cardhall_server.core.streams.hub import Hub
from cardhall_server.json.encode import encode
from cardhall_server.store.codec import Entry, Snapshot
from cardhall_server.store.games import HistoryChanged
from cardhall_server.store.presence import occupancy

_MOST_EVENTS: Final = 240
_MOST_BYTES: Final = 59_000
"""For a message's game and events as JSON, the longest encoding. With its other fields a message
stays under 60 KB, and so fits a WebSocket library's buffer of 64 KiB, such as Godot's."""
_SHARED_FOR: Final = 0.02
"""Seconds for which watchers share one message, so its `server_time` may be this much behind."""


class Follower:
    """Holds a position and no queue. However slow a stream's reader is, the next message has the
    newest game and the events that the reader missed. Call `wait` and then `take`, until `done`."""

    def __init__(
        self,
        hub: Hub,
        history: History,
        snapshot: Snapshot,
        caller: Caller,
        *,
        version: int,
        tag: bytes | None,
        legal_moves: bool,
        on_change: "Callable[[Follower], None]" = lambda _: None,
    ) -> None:
        """`tag` is None if the caller named only a version. `on_change` is called whenever
        `occupancy` may have changed."""
        self.game_id = snapshot.table.seating.game_id
        self.version = version
        """The version of the last event that was delivered."""
        self.caller = caller
        self.done = False
        self.quiet_since = monotonic()
        """When the last event or heartbeat was. A ping does not count, because it reads nothing."""
        self.muted = False
        """While this is set, `wait` sleeps on. It is for a task that will take the news itself."""
        self._on_change = on_change
        self._present = True
        self._tag = tag
        self._restated = 0
        self._hub = hub
        self._history = history
        self._seating = snapshot.table.seating
        self._viewer = caller.viewer(self._seating)
        self._legal_moves = legal_moves
        self._owes_message = True
        self._must_reload = False
        self._stopped: Exception | None = None
        self._waiter: asyncio.Future[None] | None = None
        self._channel = hub.join(snapshot, self._wake)

    @property
    def table(self) -> Table:
        return self._channel.latest.table

    @property
    def occupancy(self) -> str | None:
        """The seat and occupant that this stream makes connected, if any."""
        counts = self._present and self._viewer.seat and self.table.outcome is None
        return occupancy(self._seating, self._viewer.seat) if counts else None

    @property
    def has_news(self) -> bool:
        channel = self._channel
        return (
            self._owes_message
            or self._tag != channel.latest.tag
            or self._restated != channel.restated
        )

    async def wait(self) -> None:
        """Returns once there is news, or the stream is done."""
        while not (self.has_news or self.done):
            self._waiter = asyncio.get_running_loop().create_future()
            await self._waiter

    async def take(self, *, legal_moves: bool = False) -> Update:
        """The next message, with legal moves if the stream or this call asks for them.
        Raises a `Refusal` if the stream cannot go on."""
        if self._must_reload and self._stopped is None:
            await self._hub.reload(self.game_id)
        if self._stopped is not None:
            raise self._stopped
        self._owes_message = self._must_reload = False
        legal_moves = legal_moves or self._legal_moves
        return self._from_memory(legal_moves) or await self._catch_up(legal_moves)

    def unmute(self) -> None:
        self.muted = False
        if self.has_news or self.done:
            self._wake()

    def set_present(self, present: bool) -> None:
        """For a transport to say that the reader has stopped answering, or answers again."""
        self._present = present
        self._on_change(self)

    def heartbeat(self, *, reload: bool = True) -> None:
        """Sends the game again. With `reload` it is read from Redis, in case news was lost."""
        self._owes_message = True
        self._must_reload |= reload
        self.quiet_since = monotonic()
        self._wake()

    def stop(self, why: Exception) -> None:
        self._stopped, self._owes_message = why, True
        self._wake()

    def close(self) -> None:
        self.set_present(False)
        self._hub.leave(self._channel, self._wake)

    def _wake(self) -> None:
        """Makes a pending `wait` check for news again."""
        if not (self.muted or self._waiter is None or self._waiter.done()):
            self._waiter.set_result(None)

    def _from_memory(self, legal_moves: bool) -> Update | None:
        channel, snapshot = self._channel, self._channel.latest
        entries = channel.since(self.version, self._tag)
        if entries is None:
            return None
        self._move_to(snapshot, entries[-1] if entries else None)
        # Watchers share their messages. A seat seldom has more than one stream.
        key = None if self._viewer.seat or len(entries) > 1 else (self._viewer, len(entries))
        if key and (shared := channel.updates.get(key)) and monotonic() < shared[1]:
            return shared[0]
        message = StreamStateResponse()
        for entry in entries:
            event_for(snapshot, entry, self._viewer, message.events.add())
        update = self._finish(message, snapshot, legal_moves)
        if key:
            channel.updates[key] = update, monotonic() + _SHARED_FOR
        return update

    async def _catch_up(self, legal_moves: bool) -> Update:
        """Reads the missed events from Redis, or every event if a failover undid the position."""
        channel, snapshot, message = self._channel, self._channel.latest, StreamStateResponse()
        last: Entry | None = None
        room = _MOST_BYTES - len(encode(game_for(snapshot, self._viewer)))
        if legal_moves:
            room -= sum(len(encode(m)) + 1 for m in show_legal_moves(snapshot.table, self._viewer))

        def take(entry: Entry) -> None:
            nonlocal last, room
            if last is None or room > 0:
                event_for(snapshot, entry, self._viewer, event := message.events.add())
                room -= len(encode(event)) + 1
                if last is None or room > 0:
                    last = entry
                else:
                    del message.events[-1]

        if not channel.gone:
            try:
                if self._tag is not None:
                    stored = await self._hub.store.events(snapshot, self.version, 1)
                    message.history_lost = not stored or stored[0].tag != self._tag
                if message.history_lost:  # First make sure that this node is still the primary.
                    await self._hub.store.confirm(snapshot)
                first = 1 if message.history_lost else self.version + 1
                await self._history.read(  # A game may stand still until this player catches up.
                    snapshot, first, _MOST_EVENTS, take, patience=None, priority=Priority.VIEW
                )
            except HistoryChanged:
                await self._hub.load(self.game_id)
                if channel.latest is snapshot and not channel.gone:
                    raise
                return await self._catch_up(legal_moves)
            if channel.latest.erasures != snapshot.erasures:  # The events may hold an erased name.
                return await self._catch_up(legal_moves)
        elif not snapshot.table.cancelled:  # A cancellation can be sent without its events.
            raise errors.GameNotFound
        self._move_to(snapshot, last)
        return self._finish(message, snapshot, legal_moves)

    def _move_to(self, snapshot: Snapshot, last: Entry | None) -> None:
        """Takes the position of a message that shows `snapshot` and ends with that event."""
        if snapshot.table.seating is not self._seating:  # A token dies when its seat is given up.
            self._viewer = self.caller.viewer_again(snapshot.table.seating, self._viewer)
            self._seating = snapshot.table.seating
            self._on_change(self)
        self.version = last.event.version if last else snapshot.table.version
        self._tag = last.tag if last else snapshot.tag
        if snapshot is self._channel.latest:
            self._restated = self._channel.restated
        if last:
            self.quiet_since = monotonic()
        if snapshot.table.outcome is not None and self._tag == snapshot.tag:
            self.done = True
            self._wake()

    def _finish(
        self, message: StreamStateResponse, snapshot: Snapshot, legal_moves: bool
    ) -> Update:
        assert self._tag is not None
        message.cursor = cursors.for_stream(self.game_id, self.version, self._tag)
        set_server_time(message.server_time, snapshot)
        moves = show_legal_moves(snapshot.table, self._viewer) if legal_moves else ()
        return Update(game_for(snapshot, self._viewer), moves, message)
