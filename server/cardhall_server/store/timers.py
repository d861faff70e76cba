"""Games that need the server's attention: a deadline, an expiry, an owed move or a bot's turn."""

from typing import Final, NamedTuple

from cardhall_server.store.keys import Keys
from cardhall_server.store.nodes import Nodes, Script

_CLAIM: Final = Script("claim")

LEASE: Final = 500_000
"""Microseconds for which other workers leave a claimed game alone. A lease only saves work:
that each timer fires once is the commit's doing."""


class Due(NamedTuple):
    now: int
    """By Redis's clock."""
    leased: bool
    """False if Redis is full, and would hand out the same games again."""
    timers: list[str]
    bots: list[str]
    exhibitions: list[str]


class Timers:
    def __init__(self, nodes: Nodes, keys: Keys) -> None:
        self._nodes = nodes
        self._keys = keys

    async def claim(self, partition: int, *, timers: int, bots: int, exhibitions: int) -> Due:
        """Takes at most so many due games from each of a partition's queues, oldest first."""
        keys = self._keys.partitions[partition]
        now, leased, *queues = await self._nodes.run(
            _CLAIM,
            partition,
            (keys.timers, keys.bots, keys.exhibitions),
            (LEASE, timers, bots, exhibitions),
        )
        due = ([game_id.decode() for game_id in queue] for queue in queues)
        return Due(int(now), bool(leased), *due)
