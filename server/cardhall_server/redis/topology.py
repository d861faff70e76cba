"""Which partition holds a game, and which Redis node is the primary of each partition."""

from typing import Final

from redis import exceptions

from cardhall_server.redis.connector import Connector
from cardhall_server.redis.info import Info
from cardhall_server.redis.link import Link, cause_of
from cardhall_server.redis.url import Address, RedisUrl
from cardhall_server.telemetry import logs

PARTITIONS: Final = 64
"""Games are spread over this many partitions, each of which lies in one cluster slot."""
UNREACHABLE: Final = (exceptions.ConnectionError, exceptions.TimeoutError, OSError)
_FENCING_TIME: Final = 30.0
"""We assume that a provider's failover stops the old primary's writes within this many seconds."""


class Topology:
    """A Redis at one address, which never changes. `Sentinel` and `Cluster` extend this class."""

    promotion_is_final = True
    """Whether a node that has just been promoted may be trusted at once, with no replica."""

    def __init__(self, url: RedisUrl) -> None:
        self.url = url
        self.connector = Connector(url)
        self.primaries: tuple[Address, ...] = (url.seeds[0],) * PARTITIONS
        """The address of each partition's primary, which is only a guess before the first
        `refresh`. The tuple is replaced when a primary changes, so its identity shows whether any
        has changed."""

    async def refresh(self) -> None:
        """Asks where the primaries are now."""

    def doubt(self) -> None:
        """Makes the next `refresh` ask another node, because the last node that was asked may have
        missed a failover."""

    async def vouches(self, primary: Address, link: Link, since: float, wrote: float) -> bool:
        """Whether `primary` is surely still the primary, although a replica is missing.

        `since` is when the replica went missing, and `wrote` is when the worker sent a write that
        the node took on `link`. Both are `monotonic` times.
        """
        if wrote - since < _FENCING_TIME:
            return False
        # Providers move an address without closing the connections that it made before.
        fresh = Link(await self.connector.connect(primary))
        try:
            old, new = await Info.of(link), await Info.of(fresh)
        finally:
            fresh.close("closed")
        if old.history != new.history:
            link.close("the address leads to another node")
        return old.history == new.history

    def moved(self, partition: int, to: Address) -> None:
        """Follows a cluster's MOVED reply, which says that another node serves the partition."""
        to = to._replace(host=to.host or self.primaries[partition].host)
        self.primaries = (*self.primaries[:partition], to, *self.primaries[partition + 1 :])

    def close(self) -> None:
        pass


def warn_of_silence(node: Address, error: BaseException) -> None:
    event = "a Redis node did not say where the primaries are"
    logs.warn_seldom(event, redis=str(node), why=cause_of(error))


def partition_of(game_id: str) -> int:
    return int(game_id[:2], 16) % PARTITIONS
