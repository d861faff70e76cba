"""Telling the operator's receiver of every game that has changed, at least once."""

import asyncio
from random import uniform
from typing import Final

from cardhall_engine.table import Viewer
from cardhall_server.config.settings import WebhookType
from cardhall_server.core.feature import Parts
from cardhall_server.core.responses import game_for
from cardhall_server.core.scheduler import TICK, Due
from cardhall_server.features.webhooks.outbox import Outbox, Owed, Pending
from cardhall_server.features.webhooks.sender import Sender, Webhook
from cardhall_server.redis.topology import PARTITIONS
from cardhall_server.store.keys import Queue
from cardhall_server.store.polling import poll
from cardhall_server.telemetry import metrics

AT_ONCE: Final = 32
"""How many first attempts a worker has under way at most. It may have as many retries again."""
_PAUSE_WHILE_DOWN: Final = (0.25, 0.75)
"""After AT_ONCE failures in a row, each retry that fails holds its place for a random time in this
range. However many games are owed, a dead receiver then costs a worker few retries."""


class Delivery:
    def __init__(self, parts: Parts, sender: Sender) -> None:
        self._store = parts.store
        self._queues = parts.queues
        self._outbox = Outbox(parts.nodes, parts.keys)
        self._types = set(parts.settings.webhook_types or WebhookType)
        self._sender = sender
        self._failures_in_a_row = 0
        self._pending = pending = [Pending()] * PARTITIONS
        metrics.webhooks_pending.set_function(lambda: sum(each.games for each in pending))
        metrics.webhook_lag.set_function(lambda: max(each.lag for each in pending))

    async def run(self) -> None:
        """Fills the queue until cancelled."""
        await poll(self._collect, lambda: range(PARTITIONS), TICK, can_wait=True)

    async def deliver(self, due: Due) -> None:
        """Makes one attempt, and moves the game to the queue of retries if the attempt fails.

        The lease is held throughout, so that one game's webhooks go out one after another.
        """
        if not (due.lease and await self._queues.renew(due.lease)):
            return  # The game waited here for so long that another worker has claimed it.
        if owed := await self._queues.hold(due.lease, self._attempt(due.game_id)):
            await self._outbox.delivered(owed)
            return
        await self._queues.back_off(due.lease)
        if due.lease.queue is Queue.WEBHOOK_RETRIES and self._failures_in_a_row > AT_ONCE:
            await asyncio.sleep(uniform(*_PAUSE_WHILE_DOWN))

    async def _collect(self, partition: int) -> None:
        self._pending[partition] = await self._outbox.collect(partition)

    async def _attempt(self, game_id: str) -> Owed | None:
        """Returns the game's last change, if the receiver took it or it needs no webhook."""
        async with self._sender.throttle.turn():
            owed = await self._outbox.owed(game_id)
            webhook = await self._describe(owed)
            if webhook is None or webhook.type not in self._types:
                return owed
            taken = await self._sender.send(webhook)
        self._failures_in_a_row = 0 if taken else self._failures_in_a_row + 1
        return owed if taken else None

    async def _describe(self, owed: Owed) -> Webhook | None:
        """Each attempt reads the game afresh, so that no webhook carries an erased name."""
        if owed.is_deletion:
            await self._store.confirm_gone(owed.game_id)
            return Webhook(WebhookType.DELETED, owed.game_id, str(owed.number), owed.number)
        snapshot = (await self._store.load(owed.game_id)).snapshot
        if snapshot is None:
            return None
        type = WebhookType.CHANGED
        if snapshot.table.outcome is not None and WebhookType.FINISHED in self._types:
            type = WebhookType.FINISHED
        elif type not in self._types:
            return None
        game = game_for(snapshot, Viewer(operator=True))
        return Webhook(type, owed.game_id, snapshot.tag.decode(), snapshot.updated, game)
