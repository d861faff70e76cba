"""Which Redis node is the primary of each partition."""

from collections import deque
from typing import Any, Final

from redis import exceptions
from redis.crc import key_slot

from cardhall_server.redis.causes import cause_of
from cardhall_server.redis.connector import Connector
from cardhall_server.redis.link import Link
from cardhall_server.redis.partitions import PARTITIONS
from cardhall_server.redis.url import Address, RedisUrl
from cardhall_server.telemetry import logs

UNREACHABLE: Final = (exceptions.ConnectionError, exceptions.TimeoutError, OSError)
_SLOTS: Final = [key_slot(str(partition).encode()) for partition in range(PARTITIONS)]


class Topology:
    """One node, which never moves."""

    def __init__(self, url: RedisUrl) -> None:
        self.url = url
        self.connector = Connector(url)
        self.primaries: tuple[Address, ...] = (url.seeds[0],) * PARTITIONS
        """By partition. Replaced, never changed, and only a guess before the first `refresh`."""

    @staticmethod
    def of(url: RedisUrl) -> "Topology":
        return {"single": Topology, "sentinel": _Sentinel, "cluster": _Cluster}[url.mode](url)

    async def refresh(self) -> None:
        """Asks where the primaries are now."""

    def doubt(self) -> None:
        """Has the next `refresh` ask another guide: this one may have missed a failover."""

    def moved(self, partition: int, to: Address) -> None:
        """Takes a cluster node's word that another serves the partition."""
        to = to._replace(host=to.host or self.primaries[partition].host)
        self.primaries = (*self.primaries[:partition], to, *self.primaries[partition + 1 :])

    def close(self) -> None:
        pass


class _Discovered(Topology):
    """A deployment with guides: nodes that can say where the primaries are."""

    def __init__(self, url: RedisUrl) -> None:
        super().__init__(url)
        self._guides = deque(url.seeds)
        self._link: Link | None = None
        self._doubted = False

    async def refresh(self) -> None:
        if self._doubted:
            self._change_guide()
        for guides_left in reversed(range(len(self._guides))):
            try:
                if self._link is None or self._link.closed:
                    sentinel = self.url.mode == "sentinel"
                    connection = await self.connector.connect(self._guides[0], sentinel=sentinel)
                    self._link = Link(connection)
                primaries = await self._ask(self._link)
            except (*UNREACHABLE, exceptions.ResponseError) as error:
                logs.warn_seldom(
                    "a Redis node did not say where the primaries are",
                    redis=str(self._guides[0]),
                    why=cause_of(error),
                )
                self._change_guide()
                if not guides_left:
                    raise
            else:
                if primaries != self.primaries:
                    self.primaries = primaries
                return

    def doubt(self) -> None:
        self._doubted = True

    def close(self) -> None:
        if self._link is not None:
            self._link.close("closed")

    def _change_guide(self) -> None:
        self.close()
        self._guides.rotate(-1)
        self._doubted = False

    async def _ask(self, guide: Link) -> tuple[Address, ...]:
        raise NotImplementedError


class _Sentinel(_Discovered):
    async def _ask(self, guide: Link) -> tuple[Address, ...]:
        primary = await guide.send("SENTINEL", "GET-MASTER-ADDR-BY-NAME", self.url.service)
        if primary is None:
            raise exceptions.ResponseError(f"the sentinels know no service {self.url.service!r}")
        return (Address(primary[0].decode(), int(primary[1])),) * PARTITIONS


class _Cluster(_Discovered):
    async def _ask(self, guide: Link) -> tuple[Address, ...]:
        ranges = await guide.send("CLUSTER", "SLOTS")
        if not ranges:
            raise exceptions.ResponseError("the cluster serves no slots")
        primaries = list(self.primaries)
        members = dict.fromkeys([self._guides[0], *self.url.seeds])
        for first, last, *nodes in ranges:
            members |= dict.fromkeys(map(self._address, nodes))
            for partition, slot in enumerate(_SLOTS):
                if first <= slot <= last:
                    primaries[partition] = self._address(nodes[0])
        self._guides = deque(members)
        return tuple(primaries)

    def _address(self, node: list[Any]) -> Address:
        """A node that does not know its own address is on the host that we asked."""
        address = Address((node[0] or b"").decode() or self._guides[0].host, node[1])
        details = node[3] if len(node) > 3 else []
        if hostname := dict(zip(details[::2], details[1::2], strict=False)).get(b"hostname"):
            self.connector.hostnames[address] = hostname.decode()
        return address
