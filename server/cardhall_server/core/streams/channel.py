"""What this worker knows of one game that it streams, and the messages that the game's streams
send."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from itertools import islice, pairwise
from time import time
from typing import Final

from cardhall.v1.game_pb2 import Game, Move
from cardhall.v1.service_pb2 import StreamStateResponse
from cardhall_server.store.codec import Entry, Snapshot, new_tag
from cardhall_server.store.presence import claimable_times, presence_in

RECENT: Final = 8
"""How many events are kept in memory. A stream that falls further behind reads Redis."""


class Channel:
    __slots__ = (
        "_recent",
        "game_id",
        "gone",
        "held",
        "last_gap",
        "latest",
        "presence",
        "restated",
        "updates",
        "wakers",
    )

    def __init__(self, snapshot: Snapshot) -> None:
        self.game_id = snapshot.table.seating.game_id
        self.latest = snapshot
        self.presence = snapshot.presence
        """The newest presence. It may be newer than `latest`, which then has yet to show it."""
        self.restated = 0
        """How often the game's view has changed with no new version."""
        self.gone = False
        self.last_gap = 0
        """The value that the hub's count of gaps had when the feed last reported a gap for this
        game."""
        self.held: dict[bytes, tuple[bytes, Snapshot, Entry]] = {}
        """Commits that were heard of before they were safe from a failover, by their tags. Each has
        the tag of the commit before it."""
        self.updates: dict[Hashable, tuple[Update, float]] = {}
        """Messages about `latest` that streams can share, each with the `monotonic` time at which
        it goes stale."""
        self.wakers: set[Callable[[], None]] = set()
        self._recent: deque[tuple[bytes, Entry]] = deque(maxlen=RECENT)
        """The events that led to `latest`, each with the tag of the commit before it."""

    def knows(self, tag: bytes) -> bool:
        return tag == self.latest.tag or any(tag == previous for previous, _ in self._recent)

    def since(self, version: int, tag: bytes | None) -> list[Entry] | None:
        """The events after a commit, or None if memory cannot say."""
        if tag == self.latest.tag:
            return []
        if self._recent and self._recent[-1][0] == tag:
            return [self._recent[-1][1]]
        start = len(self._recent) - (self.latest.table.version - version)
        if 0 <= start < len(self._recent) and self._recent[start][0] == tag:
            return [entry for _, entry in islice(self._recent, start, None)]
        return None

    def advance(self, snapshot: Snapshot, entry: Entry) -> None:
        """Takes the commit that follows `latest`."""
        if entry.event.HasField("erased"):  # The earlier events have been rewritten.
            self._recent.clear()
        self._recent.append((self.latest.tag, entry))
        self._show(snapshot)

    def jump(self, snapshot: Snapshot, tail: Sequence[Entry] = ()) -> None:
        """Takes a commit that does not directly follow `latest`. It is further on or, after a
        failover, in a different history."""
        self._recent.clear()
        self._recent.extend((previous.tag, entry) for previous, entry in pairwise(tail))
        self._show(snapshot)

    def restate(self, credit: Callable[[Snapshot], Snapshot]) -> None:
        """Has `latest` credited with an outage. Streams get a message only if a time has moved."""
        before = self.latest.deadline, claimable_times(self.latest)
        self.latest = credit(self.latest)
        if (self.latest.deadline, claimable_times(self.latest)) != before:
            self.restated += 1
            self._show(self.latest)

    def show_presence(self) -> None:
        """Brings `latest` up to date. Streams get a message only if they would see a change."""
        before = presence_in(self.latest)
        self.latest.presence = self.presence
        if presence_in(self.latest) != before:
            self.latest.common = None
            self.restated += 1
            self._show(self.latest)

    def end(self) -> None:
        """The game was deleted. If it was unfinished, its streams hear that it is cancelled."""
        self.gone = True
        # The game cannot be resumed, so showing the held commits gives nothing away.
        for previous, snapshot, entry in self.held.values():
            if previous == self.latest.tag:
                self.advance(snapshot, entry)
        if self.latest.table.outcome is None:
            table, event, *_ = self.latest.table.cancel()
            tag, now = new_tag(), int(time() * 1_000_000)
            cancelled = Snapshot(table, self.latest.format, tag, self.latest.created, now, 0, now)
            self.advance(cancelled, Entry(event, tag, now))

    def _show(self, snapshot: Snapshot) -> None:
        if snapshot.presence != self.presence:
            self.presence = snapshot.presence = max(self.presence, snapshot.presence)
            snapshot.common = None
        self.latest = snapshot
        self.updates.clear()
        for wake in self.wakers:
            wake()


class Update:
    """One message of a game's stream.

    The message is kept in three parts, which a transport joins as it encodes them. Copying the
    legal moves into the game would cost half as much as all the rest of a move.
    """

    __slots__ = ("_encoded", "game", "legal_moves", "rest")

    def __init__(self, game: Game, legal_moves: Sequence[Move], rest: StreamStateResponse) -> None:
        self.game = game
        self.legal_moves = legal_moves
        self.rest = rest
        self._encoded: dict[object, bytes] = {}

    def encoded(self, encode: "Callable[[Update], bytes]") -> bytes:
        """Encodes the message once for each encoding, however many streams share it."""
        if encode not in self._encoded:
            self._encoded[encode] = encode(self)
        return self._encoded[encode]
