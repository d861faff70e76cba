"""Games that need the server's attention: a deadline, an expiry, an owed move or a bot's turn."""

from typing import Final, NamedTuple

from cardhall_server.redis.nodes import Nodes, Script
from cardhall_server.redis.partitions import PARTITIONS
from cardhall_server.store.keys import Keys

_CLAIM: Final = Script("claim")

LEASE: Final = 500_000
"""Microseconds for which other workers leave a claimed game alone. A lease only saves work:
that each timer fires once is the commit's doing."""
_LEASE_WHEN_FULL: Final = 6 * LEASE


class Due(NamedTuple):
    now: int
    """By Redis's clock."""
    more: bool
    """Whether a partition may have further timers due."""
    timers: list[str]
    bots: list[str]
    exhibitions: list[str]


class Timers:
    def __init__(self, nodes: Nodes, keys: Keys) -> None:
        self._nodes = nodes
        size = 1 if nodes.topology.url.mode == "cluster" else PARTITIONS
        self.groups = [range(first, first + size) for first in range(0, PARTITIONS, size)]
        """The partitions that one script can reach: outside a cluster, all of them."""
        self._queues = [(each.timers, each.bots, each.exhibitions) for each in keys.partitions]

    async def claim(self, group: range, *, timers: int, bots: int, exhibitions: int) -> Due:
        """Takes at most so many due games from each partition's queues, oldest first.

        From a full Redis, which could store no move, it takes no bot's turn and few timers.
        """
        keys = [queue for partition in group for queue in self._queues[partition]]
        now, more, *claimed = await self._nodes.run(
            _CLAIM, group[0], keys, (LEASE, _LEASE_WHEN_FULL, timers, bots, exhibitions)
        )
        due = ([game_id.decode() for game_id in queue] for queue in claimed)
        return Due(int(now), bool(more), *due)
