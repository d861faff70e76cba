"""The one place that puts a worker's parts together, and collects what the features add."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Final

from cardhall_server.access.admission import Admission, Priority
from cardhall_server.access.permissions import Authenticator
from cardhall_server.access.rate_limit import CreateLimits
from cardhall_server.config.settings import Risk, Settings
from cardhall_server.core.commands import Commands
from cardhall_server.core.creation import Creation
from cardhall_server.core.feature import Feature, Parts, UnaryCall
from cardhall_server.core.history import History
from cardhall_server.core.migrations.migration import Migration
from cardhall_server.core.migrations.reindex import Reindexer
from cardhall_server.core.pages import Pages
from cardhall_server.core.queries import Queries
from cardhall_server.core.scheduler import Job, Scheduler
from cardhall_server.core.streams.attendance import Attendance
from cardhall_server.core.streams.hub import Hub
from cardhall_server.core.streams.open_streams import Streams
from cardhall_server.core.timers import Timers
from cardhall_server.core.writer import Writer
from cardhall_server.features import away_time, changes, hosting, join_codes, rematch
from cardhall_server.features.bots import feature as bots
from cardhall_server.features.erasure import feature as erasure
from cardhall_server.features.listing import feature as listing
from cardhall_server.features.matchmaking import feature as matchmaking
from cardhall_server.features.webhooks import feature as webhooks
from cardhall_server.redis.nodes import Nodes
from cardhall_server.redis.url import RedisUrl
from cardhall_server.store.changes import ChangeIndex
from cardhall_server.store.feed import Feed
from cardhall_server.store.games import GameStore
from cardhall_server.store.health import Health
from cardhall_server.store.holds import Holds
from cardhall_server.store.keys import Keys, Queue
from cardhall_server.store.pointers import Pointers
from cardhall_server.store.queues import Queues

FEATURES: Final[Sequence[Callable[[Parts], Feature]]] = (
    bots.build,
    changes.build,
    erasure.build,
    hosting.build,
    join_codes.build,
    listing.build,
    matchmaking.build,
    away_time.build,
    rematch.build,
    webhooks.build,
)


class GameService:
    """All that a worker does, apart from how its calls arrive."""

    def __init__(self, settings: Settings, redis: RedisUrl) -> None:
        accepts_loss = Risk.DATA_LOSS in settings.accept_risk
        self._nodes = nodes = Nodes(redis, settings.wait_replicas, accepts_loss=accepts_loss)
        keys = Keys(settings.redis_prefix)
        store = GameStore(nodes, keys, settings.keep_unfinished, settings.keep_finished)
        pointers = Pointers(nodes, keys, min(settings.keep_unfinished, settings.keep_finished))
        change_index = ChangeIndex(nodes, keys, settings.keep_finished)
        self._feed = Feed(nodes, keys, change_index)
        self._hub = Hub(store, self._feed)
        self.admission = Admission(settings.max_calls, settings.max_streams)
        parts = Parts(
            settings=settings,
            authenticator=Authenticator(settings),
            admission=self.admission,
            limits=CreateLimits(settings),
            writer=Writer(store, self._hub, pointers),
            history=History(store, self.admission),
            pages=Pages(store, self.admission),
            store=store,
            queues=Queues(nodes, keys),
            pointers=pointers,
            change_index=change_index,
            reindex=Migration(nodes, keys, Queue.REINDEX),
            nodes=nodes,
            keys=keys,
        )
        heartbeat = settings.heartbeat.total_seconds()
        attendance = Attendance(Holds(nodes, keys), self._hub)
        self.streams = Streams(
            parts.authenticator, self._hub, parts.history, attendance, change_index, heartbeat
        )
        self.commands = Commands(parts.authenticator, store, parts.writer)
        self.health = Health(nodes, keys)

        self._features = features = [self._core(parts), *(build(parts) for build in FEATURES)]
        jobs = {queue: job for each in features for queue, job in each.jobs.items()}
        self._scheduler = Scheduler(parts.queues, jobs)
        parts.writer.after_commit = self._scheduler.follow_up

        unary = {rpc: call for each in features for rpc, call in each.calls.items()}
        streaming = {rpc: call for each in features for rpc, call in each.streaming_calls.items()}
        self.unary = {rpc: call.answer for rpc, call in unary.items()}
        self.streaming = {rpc: call.answer for rpc, call in streaming.items()}
        self.priorities = {rpc: call.priority for rpc, call in (unary | streaming).items()}
        # The transports serve these two from `streams` and `commands`.
        self.priorities |= {"StreamState": Priority.VIEW, "Play": Priority.VIEW}

    async def run(self) -> None:
        """Does the work that no call asks for, until cancelled."""
        try:
            async with asyncio.TaskGroup() as tasks:
                for feature in self._features:
                    for task in feature.tasks:
                        tasks.create_task(task())
                tasks.create_task(self._scheduler.run())
        finally:
            self._nodes.close()

    def drain(self) -> None:
        """Ends every stream with an error that tells its reader to resume elsewhere."""
        for feature in self._features:
            if feature.drain:
                feature.drain()

    async def close(self) -> None:
        """Releases what the features hold. Call it after `run` has been cancelled."""
        for feature in self._features:
            if feature.close:
                await feature.close()

    def _core(self, parts: Parts) -> Feature:
        """The core's own calls and background work, in the form that a feature gives them."""
        creation = Creation(parts.authenticator, parts.writer, parts.limits, parts.pointers)
        queries = Queries(parts.authenticator, parts.store, parts.history)
        reindexer = Reindexer(parts.nodes, parts.keys, parts.store)
        reindex = parts.reindex.job(reindexer.reindex, parts.queues, parts.admission)
        timers = Timers(parts.store, parts.writer, parts.queues)
        return Feature(
            calls={
                "CreateGame": UnaryCall(Priority.SETUP, creation.create_game),
                "JoinGame": UnaryCall(Priority.SETUP, self.commands.join_game),
                "SubmitMove": UnaryCall(Priority.MOVE, self.commands.submit_move),
                "Resign": UnaryCall(Priority.MOVE, self.commands.resign),
                "SetAutoplay": UnaryCall(Priority.MOVE, self.commands.set_autoplay),
                "DeleteGame": UnaryCall(Priority.SETUP, self.commands.delete_game),
                "GetGame": UnaryCall(Priority.VIEW, queries.get_game),
                "ListEvents": UnaryCall(Priority.BULK, queries.list_events),
            },
            jobs={
                Queue.TIMERS: Job(timers.fire, at_once=512, batch=8),
                Queue.REINDEX: reindex,
                Queue.REINDEX_RETRIES: reindex,
            },
            tasks=[
                self.health.run,
                parts.authenticator.player_tokens.run,
                lambda: self._feed.run(self._hub),
                self.streams.run,
                parts.writer.run,
                parts.store.outages.run,
                self._hub.show_outages,
                parts.reindex.run,
                parts.change_index.run,
            ],
            drain=self.streams.drain,
        )
