from contextlib import closing

import pytest

from tests.harness.callers import Caller, Grpc, Rest
from tests.harness.pair import Pair
from tests.harness.websocket import SOCKETS
from tests.server.contract import Contract


@pytest.fixture(scope="session")
def wires(workers):
    """Both transports of both workers. Neighbours in the list are on different workers."""
    wires = [transport(worker) for transport in (Grpc, Rest) for worker in workers]
    yield wires
    for wire in wires:
        wire.close()


@pytest.fixture
def rpc(wires):
    """A caller with no credential, on the first worker's gRPC port."""
    return Caller(wires[0])


@pytest.fixture
def rest(wires):
    return Caller(wires[2])


@pytest.fixture(params=["rpc", "rest"])
def api(request):
    """Runs the test once on each transport."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=[Grpc, Rest, *SOCKETS])
def any_api(request, worker, connect):
    """Like `api`, and over WebSocket in each encoding too: for tests of streams and moves."""
    return connect(worker, request.param)


@pytest.fixture
def elsewhere(api, wires):
    """The wire that shares neither worker nor transport with `api`."""
    return wires[3] if isinstance(api.wire, Grpc) else wires[1]


@pytest.fixture
def connect(cleanup):
    """A caller for a worker of the test's own: `connect(start_worker(...), Rest)`."""
    return lambda worker, transport=Grpc: Caller(cleanup.enter_context(closing(transport(worker))))


@pytest.fixture(scope="session")
def contract(wires):
    return Contract(wires[2])


@pytest.fixture(params=[Grpc, Rest])
def transport(request):
    """Runs the test once on each transport."""
    return request.param


@pytest.fixture
def call(cleanup):
    """A caller with the API key: `call(worker)`, or `call(worker, Rest)`."""

    def call(worker, transport=Grpc):
        return Caller(cleanup.enter_context(closing(transport(worker))), worker.api_key)

    return call


@pytest.fixture
def pair():
    with Pair() as pair:
        yield pair
