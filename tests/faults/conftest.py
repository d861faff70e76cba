from contextlib import closing

import pytest

from tests.api.callers import Caller, Grpc, Rest
from tests.faults.pair import Pair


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
