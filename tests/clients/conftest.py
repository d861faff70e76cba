import pytest

from tests.clients.resolver import Resolver
from tests.harness.certificates import Certificates
from tests.harness.ports import HOST
from tests.harness.worker import Worker


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("tls"), names=["cardhall.test", HOST])


@pytest.fixture(scope="module")
def tls_worker(redis_server, certificates):
    flags = "--tls-cert", certificates.cert, "--tls-key", certificates.key
    with Worker(redis_server.url, *flags, prefix="client-tls") as worker:
        yield worker


@pytest.fixture
def far(cleanup, monkeypatch):
    """Gives a worker an address that does not look like loopback, though it leads there."""
    monkeypatch.setenv("no_grpc_proxy", "cardhall.test")
    resolver = Resolver(cleanup)
    resolver.knows = True
    return lambda worker: f"dns://{HOST}:{resolver.port}/cardhall.test:{worker.grpc_port}"
