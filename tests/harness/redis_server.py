"""One real Redis process."""

import os
import shutil

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.harness.access import OPEN
from tests.harness.ports import HOST
from tests.harness.process import Process

DURABLE = ("--appendonly", "yes", "--appendfsync", "always")
"""Arguments with which a killed Redis comes back with all that it acknowledged."""


def default_program():
    """$TEST_REDIS_SERVER, which is how the suite is run against another Redis or Valkey."""
    found = shutil.which("redis-server") or shutil.which("valkey-server")
    return os.environ.get("TEST_REDIS_SERVER") or found or "redis-server"


class RedisServer(Process):
    """`with RedisServer("--maxmemory", "2mb") as server: server.client.ping()`

    It has an append-only file, as a worker demands, but never syncs it. `config` holds further
    lines for its configuration file, and may be added to before the first start.
    """

    def __init__(self, *arguments, program=None, access=OPEN):
        super().__init__()
        self.arguments = arguments
        self.program = program or default_program()
        self.access = access
        self.port = self._claim_port()
        self.address = f"{HOST}:{self.port}"
        self.url = access.url([self.address])
        self.config = [f"bind {HOST}", 'save ""', "appendonly yes", "appendfsync no"]
        self.config += access.directives(self.port)
        self.client = redis.Redis(
            HOST,
            self.port,
            protocol=2,
            socket_timeout=10,
            retry=Retry(NoBackoff(), 1),
            **access.client_options(),
        )

    def start(self, *, wait=True):
        # Sentinel and its nodes rewrite this file, and must find their own version on a restart.
        file = self.folder / "redis.conf"
        if not file.exists():
            file.write_text("\n".join(self.config) + "\n")
        self._spawn([self.program, file, *self.arguments])
        if wait:
            self._await(self.client.ping, f"Redis on port {self.port}", ignoring=redis.RedisError)
        return self

    def stop(self):
        """Shut down in good order. `start` brings it back."""
        self.terminate()

    def close(self):
        self.client.close()
        super().close()
