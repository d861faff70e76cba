"""Keeps a channel up to date for each game that this worker streams.

News comes in three ways: from this worker's own commits, from the feed, and from reading Redis. A
commit that follows the channel's latest commit is simply taken. Any other commit that the channel
does not know makes the hub read the game from Redis, which has the last word.

The feed runs ahead of the replicas. So where Redis has replicas, or lately had them, the hub holds
back news that discloses anything, until the worker that made the commit says that it is safe. If no
such word comes, the hub reads the game, and the store returns only what is safe from a failover.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Final

from cardhall_engine.table.disclosure import discloses
from cardhall_server import errors
from cardhall_server.core.streams.channel import RECENT, Channel
from cardhall_server.redis.single_flight import SingleFlight
from cardhall_server.store.codec import Entry, Snapshot
from cardhall_server.store.feed import Feed, News
from cardhall_server.store.games import GameStore, Loaded
from cardhall_server.telemetry.failures import report

_RETRY: Final = 0.25
_SAFE_WITHIN: Final = 0.5
"""Seconds for which the hub waits for word that a commit is safe. Its worker may have died."""


class Hub:
    def __init__(self, store: GameStore, feed: Feed) -> None:
        self.store = store
        self._feed = feed
        self._channels: dict[str, Channel] = {}
        self._doubted: set[str] = set()
        self._readers: dict[str, asyncio.Task[None]] = {}
        self._reloads: SingleFlight[Loaded] = SingleFlight()
        self._gaps = 0
        """How many gaps the feed has reported. A gap that is reported while a reply is awaited may
        have been a failover. The reply may then tell of a commit that has been undone, and no later
        news would say so."""
        self._own: dict[bytes, int] = {}
        """The tags of this worker's commits in flight, each with `_gaps` when it was sent."""
        self._echoes: dict[bytes, tuple[str, News]] = {}
        """News of the commits in `_own` that the feed has already delivered. It is set aside
        without being decoded."""

    def join(self, snapshot: Snapshot, wake: Callable[[], None]) -> Channel:
        """Has `wake` called whenever the game changes. `snapshot` has just come from `load`."""
        game_id = snapshot.table.seating.game_id
        if game_id not in self._channels:
            self._channels[game_id] = Channel(snapshot)
            self._feed.follow(game_id)
        self._channels[game_id].wakers.add(wake)
        return self._channels[game_id]

    def leave(self, channel: Channel, wake: Callable[[], None]) -> None:
        channel.wakers.discard(wake)
        if not channel.wakers:
            self._close(channel)

    def latest(self, game_id: str) -> Snapshot | None:
        channel = self._channels.get(game_id)
        return channel.latest if channel else None

    async def load(self, game_id: str, *, request: bytes = b"") -> Loaded:
        """Reads a game from Redis, and lets its channel, if it has one, learn from that."""
        channel = self._channels.get(game_id)
        known, held = (channel.latest, [*channel.held]) if channel else (None, [])
        gaps, presence = self._gaps, channel.presence if channel else None
        loaded = await self.store.load(game_id, request=request, tail=RECENT + 1 if known else 0)
        if channel and loaded.snapshot:
            for tag in held:
                channel.held.pop(tag, None)
        channel, snapshot = self._channels.get(game_id), loaded.snapshot
        if channel and snapshot:
            # A failover may have undone presence, so a read has the last word unless news came.
            if channel.presence == presence:
                channel.presence = snapshot.presence
            self.on_presence(game_id, snapshot.tag, snapshot.presence)
        if channel is None or (snapshot and snapshot.tag == channel.latest.tag):
            return loaded
        if channel.last_gap > gaps:
            self._doubt(game_id)
        # If the channel moved on during the read, the read may be older than the channel.
        undisturbed = channel.latest is known
        if snapshot and (undisturbed or snapshot.table.version > channel.latest.table.version):
            channel.jump(snapshot, list(loaded.tail))
        elif undisturbed:
            self._end(game_id)
        elif not (snapshot and channel.knows(snapshot.tag)):
            self._doubt(game_id)
        return loaded

    async def reload(self, game_id: str) -> None:
        """Loads the game once for all the streams whose heartbeats fall together."""
        await self._reloads.run(game_id, lambda: self.load(game_id))

    async def show_outages(self) -> None:
        """Has streams send a game again when an outage has moved its deadline."""
        outages = self.store.outages
        while await outages.changed.wait():
            outages.changed.clear()
            for channel in self._channels.values():
                channel.restate(outages.credit)

    @contextmanager
    def committing(
        self, tag: bytes
    ) -> Iterator[Callable[[Snapshot | None, Snapshot, Entry], None]]:
        """Surrounds a commit of this worker's, and gives the function that announces it. Its echo
        on the feed is set aside meanwhile, and heard only if the commit goes unannounced."""
        self._own[tag] = self._gaps
        try:
            yield self._announce
        finally:
            self._hear_echo(tag)
            del self._own[tag]

    def on_commit(self, game_id: str, news: News) -> None:
        if news.tag in self._own:
            self._echoes[news.tag] = game_id, news
        else:
            self._hear_echo(news.previous_tag)
            self._hear(game_id, news)

    def on_presence(self, game_id: str, tag: bytes, presence: bytes) -> None:
        """Presence as of a commit that the channel has yet to take is shown with that commit."""
        if channel := self._channels.get(game_id):
            channel.presence = max(channel.presence, presence)
            if channel.knows(tag):
                channel.show_presence()

    def on_safe(self, game_id: str, tag: bytes, mark: str) -> None:
        channel = self._channels.get(game_id)
        if channel and tag in channel.held:
            previous, snapshot, entry = channel.held[tag]
            if previous == channel.latest.tag and mark == self.store.mark(game_id):
                del channel.held[tag]
                channel.advance(self.store.outages.credit(snapshot), entry)
            else:
                self._doubt(game_id)

    def on_delete(self, game_id: str) -> None:
        if self.store.doubts_news(game_id):
            self._doubt(game_id)
        else:
            self._end(game_id)

    def on_gap(self, game_id: str) -> None:
        if channel := self._channels.get(game_id):
            self._gaps = channel.last_gap = self._gaps + 1
            self._doubt(game_id)

    def _announce(self, before: Snapshot | None, snapshot: Snapshot, entry: Entry) -> None:
        self._echoes.pop(snapshot.tag, None)
        channel = self._channels.get(snapshot.table.seating.game_id)
        if channel is None:
            return
        self._doubt_after_gap(channel.game_id, snapshot.tag)
        if before and before.tag == channel.latest.tag:
            channel.advance(snapshot, entry)
        elif snapshot.table.version > channel.latest.table.version:
            channel.jump(snapshot)
        elif not channel.knows(snapshot.tag):
            self._doubt(channel.game_id)

    def _doubt(self, game_id: str) -> None:
        self._doubted.add(game_id)
        if game_id not in self._readers:
            self._readers[game_id] = asyncio.create_task(self._read_until_sure(game_id))

    def _doubt_after_gap(self, game_id: str, own_tag: bytes) -> None:
        channel = self._channels.get(game_id)
        if channel and channel.last_gap > self._own[own_tag]:
            self._doubt(game_id)

    def _hear_echo(self, tag: bytes) -> None:
        """Handles the news that was set aside for one of this worker's commits, if there is any.
        Later news cannot wait for that commit to be announced."""
        if echo := self._echoes.pop(tag, None):
            self._hear(*echo)
            self._doubt_after_gap(echo[0], tag)

    def _hear(self, game_id: str, news: News) -> None:
        channel = self._channels.get(game_id)
        if channel is None:
            return
        follows, unsafe = news.previous_tag == channel.latest.tag, self.store.doubts_news(game_id)
        if not follows and channel.knows(news.tag):
            return
        with suppress(errors.Unreadable):
            if follows or unsafe:
                snapshot, entry = news.read()
                snapshot = self.store.outages.credit(snapshot)
                if follows and not (unsafe and discloses(entry.event, snapshot.table)):
                    channel.advance(snapshot, entry)
                    return
                if len(channel.held) < RECENT:
                    channel.held[news.tag] = news.previous_tag, snapshot, entry
                    if follows and self.store.waits(game_id):
                        loop = asyncio.get_running_loop()
                        loop.call_later(_SAFE_WITHIN, self._stop_waiting, channel, news.tag)
                        return
        self._doubt(game_id)

    def _stop_waiting(self, channel: Channel, tag: bytes) -> None:
        if tag in channel.held:
            self._doubt(channel.game_id)

    async def _read_until_sure(self, game_id: str) -> None:
        try:
            while game_id in self._doubted and game_id in self._channels:
                self._doubted.remove(game_id)
                try:
                    await self.load(game_id)
                except errors.Unreadable as refusal:
                    report(game_id, refusal)
                    return  # Each stream meets this error itself, at its next heartbeat.
                except errors.Retryable:
                    self._doubted.add(game_id)
                    await asyncio.sleep(_RETRY)
        finally:
            self._doubted.discard(game_id)
            del self._readers[game_id]

    def _end(self, game_id: str) -> None:
        for tag in [tag for tag, (echoed, _) in self._echoes.items() if echoed == game_id]:
            self._hear_echo(tag)
        channel = self._channels[game_id]
        self._close(channel)
        channel.end()

    def _close(self, channel: Channel) -> None:
        if self._channels.get(channel.game_id) is channel:
            del self._channels[channel.game_id]
            self._feed.unfollow(channel.game_id)
