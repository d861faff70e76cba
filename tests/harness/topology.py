"""Redis as it is deployed. Each topology is a context manager with a `url` for workers."""

from contextlib import ExitStack

import redis

from tests.harness.access import OPEN
from tests.harness.ports import HOST
from tests.harness.proxy import Proxy
from tests.harness.redis_server import RedisServer
from tests.harness.wait import until

REPLICATION = b"REPLCONF"
"""Marks a link from a replica: `proxy.stall(REPLICATION)` makes the replica fall behind."""

_SENTINEL = b"sentinel-"


class Topology:
    """`arguments`, `program` and `access` go to every node that holds data.

    If `proxied`, each node announces the address of `proxies[node]` as its own, so workers reach
    it through that proxy however they learn of it. Faults there spare replicas and sentinels
    unless aimed at them. `node.client` always goes direct.
    """

    def __init__(self, *arguments, program=None, access=OPEN, proxied=False):
        self.arguments = arguments
        self.program = program
        self.access = access
        self.proxied = proxied
        self.nodes = []
        self.proxies = {}
        self._stack = ExitStack()

    def __enter__(self):
        try:
            self._start()
            self.wait_settled()
        except BaseException:
            self._stack.close()
            raise
        return self

    def __exit__(self, *_):
        self._stack.close()

    def primaries(self):
        """The running nodes that are in charge."""
        raise NotImplementedError

    def primary_for(self, key):
        (primary,) = self.primaries()
        return primary

    def replicas_of(self, primary):
        """The running nodes that follow `primary` and have finished their first sync."""
        following = {"master_port": self.public_port(primary), "master_link_status": "up"}
        return [
            node
            for node in self.nodes
            if node.running and following.items() <= node.client.info("replication").items()
        ]

    def healthy(self):
        """Every key has a primary, with a synced replica if the topology has replicas."""
        try:
            return self._healthy()
        except redis.RedisError:
            return False

    def wait_settled(self):
        """Wait until it is healthy, and could also survive the loss of a primary."""
        until(self._settled, timeout=90, every=0.1, ignoring=redis.RedisError)

    def crash(self, primary):
        """SIGKILL a primary, and wait for a replica, if it has one, to take its place."""
        replicas = self.replicas_of(primary)
        primary.kill()
        if replicas:
            self.await_promotion(replicas)

    def rejoin(self, node):
        """Start a node that was killed."""
        node.start()

    def public_port(self, node):
        return self.proxies.get(node, node).port

    def public_address(self, node):
        return f"{HOST}:{self.public_port(node)}"

    def _start(self):
        raise NotImplementedError

    def _healthy(self):
        raise NotImplementedError

    def _settled(self):
        return self._healthy()

    def _new_node(self):
        node = RedisServer(*self.arguments, program=self.program, access=self.access)
        self._stack.callback(node.close)
        node.config.append("repl-diskless-sync-delay 0")
        if self.proxied:
            proxy = Proxy(node.port, sparing=(REPLICATION, _SENTINEL))
            self.proxies[node] = self._stack.enter_context(proxy)
        self.nodes.append(node)
        return node

    def await_promotion(self, replicas):
        until(
            lambda: set(replicas) & set(self.primaries()),
            timeout=90,
            every=0.1,
            ignoring=redis.RedisError,
            what="a replica to be promoted",
        )

    def _replicated(self, primary):
        links = primary.client.info("replication").values()
        online = any(isinstance(link, dict) and link["state"] == "online" for link in links)
        return online and bool(self.replicas_of(primary))


class Single(Topology):
    """One node."""

    @property
    def url(self):
        return self.access.url([self.public_address(self.nodes[0])])

    def primaries(self):
        return [node for node in self.nodes if node.running]

    def _start(self):
        self._new_node().start()

    def _healthy(self):
        return self.nodes[0].client.ping()
