"""One real `cardhall serve` process."""

import json
import os
import sys
import urllib.error
import urllib.request
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.harness import identity
from tests.harness.ports import HOST
from tests.harness.process import Process

API_KEY = "test-key-0123456789abcdef0123456789abcdef"
DEFAULT_ACCESS = dict.fromkeys(
    [
        "CARDHALL_API_KEYS",
        "CARDHALL_ALLOW_ANONYMOUS",
        "CARDHALL_ANONYMOUS_CREATES",
        *identity.SETTINGS,
    ]
)
"""An `env` that removes the harness's settings for who may call."""

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Worker(Process):
    """`with Worker(redis.url, "--heartbeat", "200ms") as worker: ...`

    The defaults travel as variables, so both `flags` and `env` outrank them; None in `env`
    removes one. With no `redis_url` the worker starts a Redis of its own, in its folder.
    """

    python = sys.executable

    def __init__(self, redis_url, *flags, prefix="cardhall", env=None):
        super().__init__()
        self.flags = flags
        self.prefix = prefix
        self.api_key = API_KEY
        self.grpc_port, self.http_port, self.admin_port = (self._claim_port() for _ in range(3))
        self.grpc = f"{HOST}:{self.grpc_port}"
        self.http = f"http://{HOST}:{self.http_port}"
        self.admin = f"http://{HOST}:{self.admin_port}"
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("CARDHALL_")}
        self.env = {
            **inherited,
            "CARDHALL_GRPC_PORT": self.grpc_port,
            "CARDHALL_HTTP_PORT": self.http_port,
            "CARDHALL_ADMIN_PORT": self.admin_port,
            "CARDHALL_REDIS_URL": redis_url,
            "CARDHALL_REDIS_PREFIX": prefix,
            "CARDHALL_DATA_DIR": None if redis_url else self.folder / "data",
            "CARDHALL_API_KEYS": API_KEY,
            "CARDHALL_ALLOW_ANONYMOUS": "true",
            "CARDHALL_ANONYMOUS_CREATES": 0,
            "CARDHALL_LOG_FORMAT": "json",
            **identity.SETTINGS,
            # Only fetching Valkey needs the system's authorities, and reading them slows a start.
            **({"SSL_CERT_FILE": os.devnull} if redis_url else {}),
            **(env or {}),
        }

    def start(self, *, wait=True):
        env = {name: str(value) for name, value in self.env.items() if value is not None}
        self._spawn([Path(self.python).with_name("cardhall"), "serve", *self.flags], env)
        return self.wait_ready() if wait else self

    def wait_ready(self):
        """Until it is ready, and Redis takes its writes."""
        self._await(lambda: self.ready and self.metric("cardhall_redis_up"), f"{self.admin}/readyz")
        return self

    @property
    def ready(self):
        return self.probe("/readyz") == 200

    def logged(self, *levels):
        lines = map(json.loads, self.log.splitlines())
        return [line for line in lines if line["level"] in levels]

    def probe(self, path):
        """The HTTP status of a path on the admin port, or None if nothing answers."""
        try:
            with _direct.open(self.admin + path, timeout=10) as response:
                return response.status
        except urllib.error.HTTPError as error:
            with error:
                return error.code
        except OSError:
            return None

    def metric(self, name, **labels):
        """The sum of the samples called `name` that carry `labels`; 0 if there are none yet."""
        with _direct.open(f"{self.admin}/metrics", timeout=10) as response:
            lines = response.read().decode().splitlines()
        declared = [line.split()[2] for line in lines if line.startswith("# TYPE")]
        assert name.startswith(tuple(declared)), f"no metric {name}"
        # The parser is slow, so it gets only the lines that may count.
        wanted = "\n".join(line for line in lines if line.startswith(name))
        families = text_string_to_metric_families(wanted)
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )
