import pytest

from cardhall import Client
from tests.clients.terminal.user import User


@pytest.fixture
def user(tmp_path, cleanup):
    return User(tmp_path, cleanup)


@pytest.fixture
def operator(worker):
    with Client(worker.grpc, credential=worker.api_key) as client:
        yield client
