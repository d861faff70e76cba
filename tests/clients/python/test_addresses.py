"""Finding the server: addresses as people write them, proxies, and names that come and go."""

import asyncio
import os
import socket
import subprocess
import sys

import grpc
import pytest

import cardhall
from cardhall._address import read_address
from cardhall._channel import target
from tests.clients.python.tables import duel
from tests.clients.resolver import Resolver
from tests.harness.ports import HOST


@pytest.mark.parametrize(
    ("typed", "dialled", "tls"),
    [
        (' "cards:1"\r\n', "dns:///cards:1", None),
        ("\ufeffGRPCS://cards:1/", "dns:///cards:1", True),
        ("https://cards", "dns:///cards", True),
        ("http://cards", "dns:///cards:80", False),
        ("::1", "dns:///[::1]", None),
        ("unix:1", "dns:///unix:1", None),
        ("dns:///cards:1/", "dns:///cards:1", None),
        ("ipv4:10.0.0.1:1,10.0.0.2:1", "ipv4:10.0.0.1:1,10.0.0.2:1", None),
        ("unix:///run/cards", "unix:///run/cards", None),
    ],
)
def test_an_address_is_a_host_and_port_or_a_url_or_a_target(typed, dialled, tls):
    address = read_address(typed)
    assert (address.target, address.tls) == (dialled, tls)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "empty"),
        ("50051", "no host"),
        ("redis://cards:1", "scheme"),
        ("http://cards:1/#game=a&invite=hunter2", "path"),
        ("https://me:hunter2@cards", "password"),
        ("a:65536", "port is not"),
        ("a b:1", "space"),
        ("(cards:1).", "stray mark"),
    ],
)
def test_what_is_no_address_is_refused_by_its_cause(typed, cause):
    with pytest.raises(ValueError, match=f"HOST:GRPC_PORT, but .*{cause}") as refused:
        cardhall.Client(typed)
    assert "hunter2" not in str(refused.value)


def test_every_spelling_of_this_machine_is_known():
    here = "LocalHost. a.localhost 127.8.0.1 127.1 0.0.0.0 [::1] [::] [::ffff:127.0.0.1]"
    for host in [*here.split(), "dns:///localhost", "ipv6:[::1]"]:
        assert read_address(f"{host}:1").is_local, host
    for host in "localhost.example", "127.0.0.1.example", "10.0.0.1", "dns://127.0.0.1/cards":
        assert not read_address(f"{host}:1").is_local, host
    # A server that listens on these is open to the network.
    assert not any(map(cardhall.is_loopback, ["0.0.0.0", "::", ""]))


@pytest.mark.parametrize("host", ["localhost", HOST, "dns:///localhost", "http://localhost"])
def test_this_machine_is_not_reached_through_a_proxy(connect, worker, monkeypatch, host):
    with socket.socket() as proxy:
        proxy.bind((HOST, 0))
        for name in "grpc_proxy", "https_proxy", "http_proxy":
            monkeypatch.setenv(name, f"http://{HOST}:{proxy.getsockname()[1]}")
        for name in "no_grpc_proxy", "no_proxy":
            monkeypatch.delenv(name, raising=False)
        assert duel(connect(f"{host}:{worker.grpc_port}", credential=worker.api_key, timeout=5))


def test_another_host_gets_no_clear_text_unless_that_is_asked_for(connect, worker, far, caplog):
    game_id = duel(connect(far(worker), tls=False, credential=worker.api_key))
    client = connect(far(worker), credential=worker.api_key)
    with caplog.at_level("INFO", "cardhall"):
        for call in duel, lambda client: next(client.stream_state(game_id)):
            with pytest.raises(cardhall.Unavailable, match=r"not speak TLS.*tls=False.*http://"):
                call(client)
    assert "trying again" not in caplog.text


def test_a_private_authority_is_trusted_only_if_it_is_named(tls_worker, certificates):
    with cardhall.Client(tls_worker.grpc, tls=certificates.ca) as client:
        game_id = duel(client)

    async def read():
        trusting = grpc.ssl_channel_credentials(certificates.ca.read_bytes())
        async with cardhall.AsyncClient(tls_worker.grpc, tls=trusting) as client:
            return await client.get_game(game_id)

    assert asyncio.run(read()).game_id == game_id
    for tls in True, False:
        distrustful = cardhall.Client(tls_worker.grpc, tls=tls, timeout=0.2)
        with distrustful, pytest.raises(cardhall.OutcomeUnknown):
            distrustful.get_game(game_id)


def test_another_host_is_reached_with_tls(tls_worker, certificates, far):
    address = far(tls_worker)
    # gRPC reads the usual authorities once in a process, so this takes a process of its own.
    program = f"""import cardhall
with cardhall.Client({address!r}) as client:
    client.create_game(cardhall.GridlockOptions(), ["North", "South"])"""
    trusting = os.environ | {"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH": str(certificates.ca)}
    assert subprocess.run([sys.executable, "-c", program], env=trusting).returncode == 0


@pytest.mark.parametrize(
    ("address", "tls", "is_secure"),
    [
        ("cards.test:1", None, True),
        ("http://cards.test:1", None, False),
        ("http://cards.test:1", True, True),
        ("grpcs://cards.test:1", False, True),
        ("https://localhost:1", None, True),
        ("unix:///run/cards", None, False),
    ],
)
def test_tls_is_used_if_the_scheme_or_the_argument_asks_for_it(address, tls, is_secure):
    assert (target(address, tls, 40, {}).credentials is not None) == is_secure


def test_the_rest_port_is_named_as_the_wrong_one(connect, worker):
    with pytest.raises(cardhall.Unavailable, match="give the gRPC port"):
        duel(connect(f"http://{HOST}:{worker.http_port}"))


@pytest.mark.slow
def test_a_name_is_looked_up_afresh_until_it_resolves(connect, worker, cleanup):
    resolver = Resolver(cleanup)
    client = connect(
        f"dns://{HOST}:{resolver.port}/cardhall.test:{worker.grpc_port}",
        credential=worker.api_key,
        tls=False,
        channel_options={"grpc.enable_http_proxy": 0},
    )
    stub = client.stub
    # gRPC's own look-ups come after about 1, 2.6 and 5.2 seconds.
    with pytest.raises(cardhall.Unavailable, match="resol"):
        duel(client, timeout=4)
    resolver.knows = True
    assert duel(client, timeout=1)
    assert client.stub is stub
