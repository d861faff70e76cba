"""The service, put together."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from google.protobuf.message import Message

from cardhall_server.service.access import Credentials, Gate
from cardhall_server.service.acting import Acting
from cardhall_server.service.admission import Admission, Priority
from cardhall_server.service.bot_turns import BotTurns
from cardhall_server.service.history import History
from cardhall_server.service.hub import Hub
from cardhall_server.service.keeper import Keeper
from cardhall_server.service.listing import Lobby, Pages
from cardhall_server.service.rate_limit import RateLimit
from cardhall_server.service.reading import Reading
from cardhall_server.service.streams import Streams
from cardhall_server.service.writer import Writer
from cardhall_server.settings import Settings
from cardhall_server.store.catalog import Catalog
from cardhall_server.store.feed import Feed
from cardhall_server.store.games import GameStore
from cardhall_server.store.health import Health
from cardhall_server.store.keys import Keys
from cardhall_server.store.nodes import Nodes
from cardhall_server.store.timers import Timers
from cardhall_server.store.url import RedisUrl

Unary = Callable[[Any, Credentials], Awaitable[Message]]


class GameService:
    def __init__(self, settings: Settings, redis: RedisUrl) -> None:
        self._nodes = nodes = Nodes(redis, settings.wait_replicas)
        keys = Keys(settings.redis_prefix)
        store = GameStore(nodes, keys, settings.keep_unfinished, settings.keep_finished)
        catalog = Catalog(nodes, keys)
        gate = Gate(settings.api_keys, settings.anonymous_use)

        self._feed = Feed(nodes, keys)
        self._hub = Hub(store, self._feed)
        self._writer = writer = Writer(store, self._hub)
        self._bots = BotTurns(store, writer)
        self._keeper = Keeper(store, Timers(nodes, keys), writer, self._bots)
        writer.after_commit = self._keeper.follow_up

        self.health = Health(nodes, keys)
        self.admission = Admission(settings.max_calls, settings.max_streams)
        history, pages = History(store, self.admission), Pages(store, self.admission)
        heartbeat = settings.heartbeat.total_seconds()
        self.streams = Streams(gate, self._hub, history, pages, catalog, heartbeat)
        self.acting = Acting(gate, store, writer, RateLimit(settings.anonymous_creates_per_minute))
        reading = Reading(gate, store, history)
        unary: Mapping[str, tuple[Priority, Unary]] = {
            "SubmitMove": (Priority.MOVE, self.acting.submit_move),
            "Resign": (Priority.MOVE, self.acting.resign),
            "GetGame": (Priority.VIEW, reading.get_game),
            "CreateGame": (Priority.SETUP, self.acting.create_game),
            "JoinGame": (Priority.SETUP, self.acting.join_game),
            "DeleteGame": (Priority.SETUP, self.acting.delete_game),
            "ListEvents": (Priority.BULK, reading.list_events),
            "ListGames": (Priority.BULK, Lobby(gate, pages, catalog).list_games),
        }
        self.unary = {name: answer for name, (_, answer) in unary.items()}
        self.priorities = {name: priority for name, (priority, _) in unary.items()}
        self.priorities |= dict.fromkeys(("StreamState", "Play", "StreamChanges"), Priority.VIEW)

    async def run(self) -> None:
        """Does the work that no call asks for, until cancelled."""
        try:
            async with asyncio.TaskGroup() as jobs:
                jobs.create_task(self.health.run())
                jobs.create_task(self._feed.run(self._hub))
                jobs.create_task(self.streams.run())
                jobs.create_task(self._writer.run())
                jobs.create_task(self._keeper.run())
                jobs.create_task(self._bots.run())
        finally:
            self._nodes.close()
