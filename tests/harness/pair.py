"""A primary and a replica behind one address, as a managed Redis is sold."""

from tests.harness.ports import HOST
from tests.harness.proxy import Proxy
from tests.harness.topology import Topology
from tests.harness.wait import until


class Pair(Topology):
    """The test decides what the replica has, and when it takes over."""

    @property
    def url(self):
        return self.access.url([self.endpoint.address])

    def detach(self):
        """Let the replica catch up, then hear no more."""
        written = self.primary.client.info("replication")["master_repl_offset"]
        until(lambda: self.replica.client.info("replication")["master_repl_offset"] >= written)
        self.replica.client.replicaof("NO", "ONE")

    def attach(self):
        self.replica.client.replicaof(HOST, self.primary.port)
        self.wait_settled()

    def promote(self):
        """Point the address at the detached replica. Open connections stay where they are."""
        self.primary, self.replica = self.replica, self.primary
        self.endpoint.target_port = self.primary.port

    def _start(self):
        self.primary, self.replica = (self._new_node().start() for _ in range(2))
        self.endpoint = self._stack.enter_context(Proxy(self.primary.port))
        self.attach()

    def _healthy(self):
        return self._replicated(self.primary)
