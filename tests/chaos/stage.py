"""The servers of a run: Redis, three workers, and the proxies at which connections fail."""

from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from tests.harness.cluster import Cluster
from tests.harness.proxy import Proxy
from tests.harness.redis_server import DURABLE
from tests.harness.sentinel import Sentinel
from tests.harness.topology import Single, Topology
from tests.harness.worker import Worker

TOPOLOGIES = {
    "single": lambda: Single(*DURABLE, proxied=True),
    "sentinel": lambda: Sentinel(proxied=True, brisk=True),
    "cluster": lambda: Cluster(proxied=True),
}
WORKERS = 3


class Stage(NamedTuple):
    redis: Topology
    workers: list[Worker]
    client_proxies: tuple[Proxy, Proxy]
    """The clients' way to the first worker's gRPC and HTTP ports. To put every worker behind
    proxies would cost the run much of its speed."""

    @property
    def addresses(self):
        """One way to each worker, so that they share the load evenly."""
        grpc, http = self.client_proxies
        direct = [(worker.grpc, worker.http) for worker in self.workers[1:]]
        return [*direct, (grpc.address, f"http://{http.address}")]

    def tracebacks(self):
        """The last line of each that a worker logged. No fault here should cause one."""
        lines = [line for worker in self.workers for line in worker.log.splitlines()]
        endings = {line.rpartition("\\n")[2] for line in lines if "Traceback (most" in line}
        return [f"a worker logged a traceback: {ending}" for ending in sorted(endings)]


@contextmanager
def set_stage(topology, logs=None, flags=()):
    with ExitStack() as stack:
        redis = stack.enter_context(TOPOLOGIES[topology]())
        workers = [Worker(redis.url, *flags) for _ in range(WORKERS)]
        for worker in workers:
            stack.callback(worker.close)
            worker.start(wait=False)
        if logs:
            stack.callback(_keep_logs, logs / topology, workers, redis)
        for worker in workers:
            worker.wait_ready()
        ports = workers[0].grpc_port, workers[0].http_port
        yield Stage(redis, workers, tuple(stack.enter_context(Proxy(port)) for port in ports))


def _keep_logs(folder, workers, redis):
    folder.mkdir(parents=True, exist_ok=True)
    kinds = {"worker": workers, "redis": redis.nodes, "sentinel": redis.sentinels}
    for kind, processes in kinds.items():
        for number, process in enumerate(processes, 1):
            (folder / f"{kind}-{number}.log").write_text(process.log)
