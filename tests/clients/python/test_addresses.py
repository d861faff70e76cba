"""Finding the server: addresses as people write them, proxies, and names that come and go."""

import socket
import struct
import threading

import pytest

import cardhall
from cardhall._address import read_address
from tests.clients.python.tables import duel
from tests.harness.ports import HOST


@pytest.mark.parametrize(
    ("typed", "target"),
    [
        (' "cards:1"\r\n', "cards:1"),
        ("\ufeffGRPC://cards:1/", "cards:1"),
        ("[::1]:1.", "[::1]:1"),
        ("(cards:1)", "cards:1"),
        ("`cards:1`", "cards:1"),
        ("::1", "[::1]"),
        ("cards", "cards"),
        ("dns:///cards:1/", "dns:///cards:1"),
        ("ipv4:10.0.0.1:1,10.0.0.2:1", "ipv4:10.0.0.1:1,10.0.0.2:1"),
        ("unix:///run/cards", "unix:///run/cards"),
    ],
)
def test_an_address_is_read_as_it_was_meant(typed, target):
    assert read_address(typed).target == target


@pytest.mark.parametrize("typed", ["", "50051", "HTTP://cards:1", "a:1/v1", "a:65536", "a b:1"])
def test_what_is_no_address_is_refused_at_once(typed):
    with pytest.raises(ValueError, match="HOST:GRPC_PORT"):
        cardhall.Client(typed)


def test_every_spelling_of_this_machine_is_known():
    here = "LocalHost. a.localhost 127.8.0.1 127.1 0.0.0.0 [::1] [::] [::ffff:127.0.0.1]"
    for host in [*here.split(), "dns:///localhost", "ipv6:[::1]"]:
        assert read_address(f"{host}:1").is_local, host
    for host in "localhost.example", "127.0.0.1.example", "10.0.0.1", "dns://127.0.0.1/cards":
        assert not read_address(f"{host}:1").is_local, host


@pytest.mark.parametrize("host", ["localhost", HOST, "dns:///localhost"])
def test_this_machine_is_not_reached_through_a_proxy(connect, worker, monkeypatch, host):
    with socket.socket() as proxy:
        proxy.bind((HOST, 0))
        for name in "grpc_proxy", "https_proxy", "http_proxy":
            monkeypatch.setenv(name, f"http://{HOST}:{proxy.getsockname()[1]}")
        for name in "no_grpc_proxy", "no_proxy":
            monkeypatch.delenv(name, raising=False)
        assert duel(connect(f"{host}:{worker.grpc_port}", credential=worker.api_key, timeout=5))


class Resolver:
    """A name server on loopback. Once `knows` is set, every name is this machine."""

    def __init__(self, cleanup):
        self.knows = False
        self._socket = cleanup.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        self._socket.bind((HOST, 0))
        self.port = self._socket.getsockname()[1]
        thread = threading.Thread(target=self._answer)
        thread.start()
        cleanup.callback(thread.join)
        cleanup.callback(self._socket.sendto, b"", (HOST, self.port))

    def _answer(self):
        while (heard := self._socket.recvfrom(512))[0]:
            query, asker = heard
            question = query[12 : query.index(0, 12) + 5]
            found = self.knows and question[-4:-2] == b"\0\1"
            head = struct.pack(">5H", 0x8180 if self.knows else 0x8183, 1, found, 0, 0)
            record = struct.pack(">3HIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(HOST)
            self._socket.sendto(query[:2] + head + question + record * found, asker)


@pytest.mark.slow
def test_a_name_is_looked_up_afresh_until_it_resolves(connect, worker, cleanup):
    resolver = Resolver(cleanup)
    client = connect(
        f"dns://{HOST}:{resolver.port}/cardhall.test:{worker.grpc_port}",
        credential=worker.api_key,
        channel_options={"grpc.enable_http_proxy": 0},
    )
    stub = client.stub
    # gRPC's own look-ups come after about 1, 2.6 and 5.2 seconds.
    with pytest.raises(cardhall.Unavailable, match="resol"):
        duel(client, timeout=4)
    resolver.knows = True
    assert duel(client, timeout=1)
    assert client.stub is stub
