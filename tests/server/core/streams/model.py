"""One game's store and feed, in memory, where the test decides when anything arrives."""

import asyncio
from dataclasses import replace
from types import SimpleNamespace
from typing import NamedTuple

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Move
from cardhall_engine.records.v1.table_pb2 import GameConfig
from cardhall_engine.table import Table
from cardhall_server.errors import StoreUnavailable
from cardhall_server.store.codec import FIRST_FORMAT, Entry, Snapshot
from cardhall_server.store.games import HistoryChanged, Loaded
from tests.harness.tables import DRAW, SWAP, gridlock_position, players

GAME_ID = "0" * 32


class Commit(NamedTuple):
    """It passes for the feed's `News`. Its time is its number among all commits, undone or not."""

    previous_tag: bytes
    snapshot: Snapshot
    entry: Entry
    secret: bool

    @property
    def tag(self):
        return self.snapshot.tag

    def read(self):
        return self.snapshot, self.entry


class Store:
    """Keeps `GameStore`'s promises. Each read happens at once, and its reply waits in `replies`."""

    outages = SimpleNamespace(credit=lambda snapshot: snapshot)

    def __init__(self, waits):
        self.has_replicas = waits
        self.made, self.log, self.replies = [], [], []
        self.deleted = self.deleted_for_good = False
        self.safe = 1
        """How much of the log the replica has."""
        created = Event.Created(
            seats=players(2), gridlock=gridlock_position(), max_turns=10_000, first_seat=1
        )
        self._append(Table.create(GameConfig(game_id=GAME_ID, created=created)), secret=False)

    @property
    def open(self):
        return not self.deleted and self.log[-1].snapshot.table.outcome is None

    def commit(self, kind):
        table = self.log[-1].snapshot.table
        seat, rules = table.to_act[0], table.seating.rules
        if kind == "resign":
            return self._append(table.resign(seat), secret=True)
        legal, move = rules.legal_moves(table.state, seat), Move(**DRAW if kind == "draw" else SWAP)
        move = move if move in legal else legal[0]
        return self._append(table.move(seat, move), secret=not move.gridlock.HasField("swap"))

    def doubts_news(self, game_id):
        return self.has_replicas

    def waits(self, game_id):
        return self.has_replicas

    def mark(self, game_id):
        return "replicas:1" if self.has_replicas else ""

    def replicate(self):
        self.safe, self.deleted_for_good = len(self.log), self.deleted

    def fail_over(self):
        del self.log[self.safe :]
        self.deleted = self.deleted_for_good

    async def load(self, game_id, *, request=b"", tail=0):
        if self.deleted:
            if self.has_replicas:
                self.replicate()
            return await self._reply(Loaded(None, None, ()))
        if self.has_replicas and any(commit.secret for commit in self.log[self.safe :]):
            self.replicate()
        entries = [commit.entry for commit in self.log[-tail:]] if tail else []
        found = self.log[-1].snapshot
        decoded = replace(found, common=None)
        return await self._reply(Loaded(decoded, None, entries))

    async def events(self, snapshot, first, count):
        version = snapshot.table.version
        if first > version:
            return []
        there = not self.deleted and any(commit.tag == snapshot.tag for commit in self.log)
        entries = [commit.entry for commit in self.log[first - 1 : version][:count]]
        return await self._reply(entries if there else HistoryChanged())

    async def confirm(self, snapshot):
        if self.has_replicas:
            self.replicate()
            there = not self.deleted and any(commit.tag == snapshot.tag for commit in self.log)
            await self._reply(None if there else HistoryChanged())

    async def _reply(self, result):
        arrives = asyncio.get_running_loop().create_future()
        self.replies.append(arrives)
        if not await arrives:
            raise StoreUnavailable("the reply was lost")
        if isinstance(result, Exception):
            raise result
        return result

    def _append(self, change, secret):
        number = len(self.made)
        tag = b"%016x" % number
        snapshot, entry = (
            Snapshot(change.table, FIRST_FORMAT, tag, 0, number, 0, 0),
            Entry(change.event, tag, number),
        )
        commit = Commit(self.log[-1].tag if self.log else b"", snapshot, entry, secret)
        self.made.append(commit)
        self.log.append(commit)
        return commit


class Feed:
    """Keeps `Feed`'s one promise: after any loss, it says so once it is listening again."""

    def __init__(self):
        self.following = self.listening = self.owes_gap = False
        self.on_the_way = []
        """Commits, and None for a deletion."""

    def follow(self, game_id):
        self.following = self.owes_gap = True

    def unfollow(self, game_id):
        self.following = self.listening = self.owes_gap = False
        self.on_the_way.clear()

    def publish(self, news):
        if self.listening:
            self.on_the_way.append(news)

    def lose_connection(self):
        self.listening, self.owes_gap = False, self.following

    def report_gap(self, hub):
        if not self.listening:
            self.on_the_way.clear()
        self.listening, self.owes_gap = True, False
        hub.on_gap(GAME_ID)
