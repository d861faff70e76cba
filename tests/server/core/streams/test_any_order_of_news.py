"""The real hub, channel and followers, under news and replies that come late, twice or never.

No heartbeat is needed to put things right: once all that is owed has arrived, every stream has
been told the stored game.
"""

import asyncio
from contextlib import ExitStack, closing
from functools import partial

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from cardhall.v1.game_pb2 import REASON_CANCELLED
from cardhall_server import errors
from cardhall_server.access.admission import Admission
from cardhall_server.access.permissions import Caller
from cardhall_server.core.history import History
from cardhall_server.core.streams import hub
from cardhall_server.core.streams.follower import Follower
from tests.server.core.streams.model import GAME_ID, Feed, Store

SEEDED = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    stateful_step_count=40,
    suppress_health_check=list(HealthCheck),
)
KINDS = st.sampled_from(["swap"] * 6 + ["draw"] * 3 + ["resign"])
ANY = st.integers(0, 7)


class Reader:
    """A client that follows the game from version 1, and resumes after a retryable error."""

    def __init__(self, world, seat, slow):
        self.world, self.seat = world, seat
        self.follower = None
        self.told = []
        """The commits that it holds to be the game's history."""
        self.cancelled = self.refused = False
        self.reading = asyncio.Event()
        if not slow:
            self.reading.set()
        self.task = world.loop.create_task(self._read())

    async def _read(self):
        while not (self.follower and self.follower.done):
            try:
                await self._connect()
            except errors.GameNotFound:
                self.refused = True
                return
            except errors.Retryable:
                pass

    async def _connect(self):
        snapshot = (await self.world.hub.load(GAME_ID)).found()
        self.follower = Follower(
            self.world.hub,
            History(self.world.store, Admission(max_calls=100, max_streams=100)),
            snapshot,
            Caller(operator=True, seat=self.seat),
            version=len(self.told),
            tag=self.told[-1].tag if self.told else None,
            legal_moves=False,
        )
        with closing(self.follower):
            while not self.follower.done:
                await self.follower.wait()
                await self.reading.wait()
                update = await self.follower.take()
                self._check(update.game, update.rest)

    def _check(self, game, message):
        store = self.world.store
        if message.history_lost:
            assert self.world.has_undone, "history was not lost"
            self.told.clear()
        for event in message.events:
            if not event.HasField("cancelled"):
                commit = store.made[event.time.ToMicroseconds()]
                assert commit.previous_tag == (self.told[-1].tag if self.told else b"")
                self.told.append(commit)
        if store.has_replicas and not store.deleted_for_good:
            assert all(commit in store.log[: store.safe] for commit in self.told if commit.secret)
        self.cancelled = game.outcome.reason == REASON_CANCELLED
        if self.cancelled:
            assert store.deleted_for_good if store.has_replicas else self.world.has_deleted
        else:
            assert game.update_time.ToMicroseconds() == self.told[-1].entry.time


class World(RuleBasedStateMachine):
    def __init__(self, waits):
        super().__init__()
        self.loop, self.timers = asyncio.new_event_loop(), []
        self.loop.call_later = lambda _, *call: self.timers.append(partial(*call))
        self.store, self.feed = Store(waits), Feed()
        self.hub = hub.Hub(self.store, self.feed)
        self.readers, self.own = [], []
        self.has_undone = self.has_deleted = False

    def do(self, action=lambda: None):
        """Runs an action on the loop, and then all that follows without waiting."""

        async def step():
            action()
            for _ in range(8):
                await asyncio.sleep(0)

        self.loop.run_until_complete(step())
        for reader in self.readers:
            if reader.task.done():
                reader.task.result()

    @initialize()
    def start(self):
        self.open_a_stream(seat=0, slow=False)
        self.settle()

    @precondition(lambda self: len(self.readers) < 4)
    @rule(seat=st.integers(0, 1), slow=st.booleans())
    def open_a_stream(self, seat, slow):
        self.readers.append(Reader(self, seat, slow))
        self.do()

    @precondition(lambda self: self.store.open)
    @rule(kind=KINDS, swaps_first=st.sampled_from([0, 0, 0, 1, 9]))
    def another_worker_commits(self, kind, swaps_first):
        for each in ["swap"] * swaps_first + [kind]:
            if self.store.open:
                self.feed.publish(self.store.commit(each))

    @precondition(lambda self: self.store.open)
    @rule(kind=KINDS, reply_is_lost=st.sampled_from([False, False, True]))
    def this_worker_commits(self, kind, reply_is_lost):
        if self.store.has_replicas and any(c.secret for c in self.store.log[self.store.safe :]):
            self.store.replicate()  # As the writer's own read would have seen to.
        before, commit = self.store.log[-1].snapshot, self.store.commit(kind)
        in_flight = ExitStack()
        announce = in_flight.enter_context(self.hub.committing(commit.tag))
        if not reply_is_lost:
            in_flight.callback(announce, before, *commit.read())
        self.feed.publish(commit)
        if self.store.has_replicas and not reply_is_lost:
            self.store.replicate()
        self.own.append(in_flight)

    @precondition(lambda self: self.own)
    @rule(which=ANY)
    def a_commit_returns(self, which):
        self.do(self.own.pop(which % len(self.own)).close)

    @precondition(lambda self: self.store.replies)
    @rule(which=ANY, arrives=st.sampled_from([True, True, True, False]))
    def a_read_returns(self, which, arrives):
        reply = self.store.replies.pop(which % len(self.store.replies))
        self.do(lambda: reply.set_result(arrives))

    @precondition(lambda self: self.feed.on_the_way)
    @rule(which=ANY, again=st.booleans())
    def news_arrives(self, which, again):
        queue = self.feed.on_the_way
        news = queue[which % len(queue)] if again else queue.pop(which % len(queue))
        self.do(lambda: self.hub.on_commit(GAME_ID, news) if news else self.hub.on_delete(GAME_ID))

    @precondition(lambda self: self.store.has_replicas and self.timers)
    @rule(which=st.integers(0, 2), replicas=st.sampled_from([1, 1, 1, 0]))
    def a_commit_is_said_to_be_safe(self, which, replicas):
        """The word may be about an old commit, or from a worker that waits for fewer replicas."""
        if replicas:
            self.store.replicate()
        tag = self.store.log[-1 - which % len(self.store.log)].tag
        self.do(lambda: self.hub.on_safe(GAME_ID, tag, f"replicas:{replicas}"))

    @precondition(lambda self: self.timers)
    @rule()
    def the_hub_stops_waiting(self):
        self.do(self.timers.pop(0))

    @precondition(lambda self: self.feed.on_the_way)
    @rule(which=ANY)
    def news_is_lost(self, which):
        del self.feed.on_the_way[which % len(self.feed.on_the_way)]
        self.feed.owes_gap = True

    @precondition(lambda self: self.feed.owes_gap)
    @rule(at_once=st.booleans())
    def the_feed_reports_a_gap(self, at_once):
        self.do(lambda: self.feed.report_gap(self.hub))
        if at_once and self.store.replies:
            self.a_read_returns(-1, arrives=True)

    @rule(which=ANY)
    def a_heartbeat_falls_due(self, which):
        if follower := self.readers[which % len(self.readers)].follower:
            self.do(follower.heartbeat)

    @precondition(lambda self: len(self.store.log) > self.store.safe or self.store.deleted)
    @rule(caught_up=st.sampled_from([False, False, True]), noticed=st.booleans())
    def redis_fails_over(self, caught_up, noticed):
        """Replies from the old primary may still arrive, even after some from the new."""
        if caught_up:
            self.store.replicate()
        self.has_undone |= len(self.store.log) > self.store.safe
        self.store.fail_over()
        self.feed.lose_connection()
        if noticed and self.feed.owes_gap:
            self.the_feed_reports_a_gap(at_once=True)

    @precondition(lambda self: len(self.store.made) > 3 and not self.store.deleted)
    @rule()
    def the_game_is_deleted(self):
        self.store.deleted = self.has_deleted = True
        self.feed.publish(None)

    @rule()
    def settle(self):
        for reader in self.readers:
            self.do(reader.reading.set)
        for _ in range(500):
            if self.feed.owes_gap:
                self.the_feed_reports_a_gap(at_once=False)
            elif self.store.replies:
                self.a_read_returns(0, arrives=True)
            elif self.feed.on_the_way:
                self.news_arrives(0, again=False)
            elif self.own:
                self.a_commit_returns(0)
            elif self.timers:
                self.the_hub_stops_waiting()
            else:
                break
        else:
            pytest.fail("the hub never comes to rest")
        for reader in self.readers:
            if reader.refused or reader.cancelled:
                assert self.has_deleted
            elif reader.task.done():
                assert reader.told[-1].snapshot.table.outcome
            else:
                assert self.store.open
                assert [c.tag for c in reader.told] == [c.tag for c in self.store.log]

    def teardown(self):
        try:
            self.settle()
        finally:
            tasks = asyncio.all_tasks(self.loop)
            for task in tasks:
                task.cancel()
            if tasks:
                self.loop.run_until_complete(asyncio.wait(tasks))
            self.loop.close()
        assert not self.feed.following


@pytest.mark.parametrize("waits", [False, True], ids=["alone", "with replicas"])
def test_every_stream_is_told_the_stored_game(waits, monkeypatch):
    monkeypatch.setattr(hub, "_RETRY", 0)
    run_state_machine_as_test(lambda: World(waits), settings=SEEDED)


@pytest.mark.parametrize("waits", [False, True], ids=["alone", "with replicas"])
def test_the_echo_of_a_commit_that_was_undone_does_not_have_the_last_word(waits):
    world = World(waits)
    world.start()
    world.this_worker_commits("swap", reply_is_lost=True)
    world.news_arrives(0, again=False)
    world.redis_fails_over(caught_up=False, noticed=True)
    world.teardown()
    assert world.readers[0].told == world.store.made[:1]


@pytest.mark.parametrize(
    ("unheard", "replicas", "shown"),
    [(0, 1, True), (0, 0, False), (1, 1, False)],
    ids=["safe", "on too few replicas", "after lost news"],
)
def test_word_that_a_draw_is_safe_takes_the_place_of_a_read(unheard, replicas, shown):
    world = World(waits=True)
    world.start()
    world.another_worker_commits("draw", swaps_first=unheard)
    del world.feed.on_the_way[:unheard]
    world.news_arrives(0, again=False)
    assert len(world.readers[0].told) == 1
    world.a_commit_is_said_to_be_safe(0, replicas)
    assert (len(world.readers[0].told) > 1, not world.store.replies) == (shown, shown)
    world.teardown()
