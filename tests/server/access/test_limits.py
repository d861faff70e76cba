"""Each limit lets the largest allowed thing through, and refuses the next by name."""

import json
from ipaddress import ip_network

import pytest

from cardhall.v1.service_pb2 import CreateGameRequest
from cardhall_server.access import permissions, rate_limit
from cardhall_server.config.settings import Settings
from cardhall_server.errors import RateLimited
from cardhall_server.transport.origin import client_address
from tests.harness.callers import Grpc, Refused, Rest, refused
from tests.harness.playing import Duel, persist, watch
from tests.harness.proxy import Proxy
from tests.harness.sockets import head, read_all, send
from tests.harness.tables import OPEN, SWAP, Table, at_once, players, secret
from tests.harness.wait import until
from tests.harness.websocket import SOCKETS

BODY = 64 * 1024
GAME = {"seats": players(2), "gridlock": {}}


def text(length):
    """Of four bytes a character, and never the same twice."""
    return secret().ljust(length, "🂡")


@pytest.mark.parametrize(
    ("field", "limit", "fields"),
    [
        ("seats[0].name", 64, lambda n: {"seats": [{"name": text(n)}, OPEN]}),
        ("seats[0].player_id", 255, lambda n: {"seats": [{"bot": 1, "player_id": text(n)}, OPEN]}),
        ("request_id", 128, lambda n: {"request_id": text(n)}),
        ("seed", 256, lambda n: {"seed": text(n)}),
        ("labels", 16, lambda n: {"labels": {text(64): text(256) for _ in range(n)}}),
        ("labels", 64, lambda n: {"labels": {text(n): ""}}),
        ("labels", 256, lambda n: {"labels": {"key": text(n)}}),
        ("max_turns", 10_000, lambda n: {"max_turns": n}),
    ],
)
def test_the_limits_of_a_create(worker, call, transport, field, limit, fields):
    api = call(worker, transport)
    api.CreateGame(**GAME | fields(limit))
    with refused("INVALID_REQUEST", field=field) as caught:
        api.CreateGame(**GAME | fields(limit + 1))
    assert str(limit) in caught.value.message


@pytest.mark.parametrize(
    ("rpc", "field", "limit", "value", "others"),
    [
        ("JoinGame", "name", 64, text, {}),
        ("JoinGame", "player_id", 255, text, {"name": "South"}),
        ("JoinGame", "request_id", 128, text, {"name": "South"}),
        ("Resign", "request_id", 128, text, {}),
        ("ListGames", "player_id", 255, text, {}),
        ("ListGames", "page_size", 200, int, {}),
        ("ListEvents", "page_size", 1000, int, {}),
    ],
)
def test_the_limits_of_other_calls(worker, call, transport, rpc, field, limit, value, others):
    seats = [*players(1), OPEN] if rpc == "JoinGame" else players(2)
    method = getattr(Table(call(worker, transport), seats=seats).operator.but(seat=1), rpc)
    with refused("INVALID_REQUEST", field=field):
        method(**others, **{field: value(limit + 1)})
    method(**others, **{field: value(limit)})


def test_the_limit_of_a_moves_request_id(any_api):
    seat = Table(any_api)[1]
    with refused("INVALID_REQUEST", field="request_id"):
        seat.move(SWAP, request_id=text(129))
    seat.move(SWAP, request_id=text(128))


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_may_be_64_kib(worker, chunked):
    def post(size):
        body = json.dumps(GAME).ljust(size).encode()
        with Rest(worker).open("POST", "/v1/games", iter([body]) if chunked else body) as response:
            return response.status, response.read()

    assert post(BODY)[0] == 200
    assert (
        Refused.from_json(post(BODY + 1)[1]).message == f"body: is over the limit of {BODY} bytes"
    )


def test_a_huge_body_is_refused_before_it_is_sent(worker, cleanup):
    announced = head("POST", "/v1/games", content_length=10**10, expect="100-continue")
    assert read_all(send(cleanup, worker.http_port, announced)).startswith(b"HTTP/1.1 400")


@pytest.mark.parametrize("size", [BODY, 100 * BODY])
def test_a_huge_grpc_message_is_refused(worker, call, size):
    with pytest.raises((Refused, ConnectionError), match=str(BODY)):
        call(worker).CreateGame(**GAME, seed="x" * size)


@pytest.mark.parametrize(
    ("opening", "closing"), [("[", "]"), ('{"seats":', "}"), ('{"labels":{"a":[', "]}}")]
)
def test_deep_nesting_is_refused(worker, opening, closing):
    depth = (BODY - 1) // len(opening + closing)
    with Rest(worker).open("POST", "/v1/games", f"{opening * depth}0{closing * depth}") as response:
        assert Refused.from_json(response.read()).message == "body: nested too deeply"


def test_deep_nesting_is_refused_over_grpc(worker, call):
    create = call(worker).wire.channel.unary_unary("/cardhall.v1.GameService/CreateGame")
    groups = CreateGameRequest(**GAME).SerializeToString() + b"\x5b" * 30_000 + b"\x5c" * 30_000
    assert create.future(groups, 30).code().name == "INVALID_ARGUMENT"


@pytest.mark.parametrize("headers", [{"long": "x" * 16400}, {f"h{n}": "" for n in range(64)}])
def test_headers_are_bounded(worker, cleanup, headers):
    said = read_all(send(cleanup, worker.http_port, head("GET", "/v1/games", **headers)))
    assert said.split()[1] == b"400"


def test_a_busy_worker_refuses_more_streams_and_calls(start_worker, call, cleanup, redis_server):
    proxy = cleanup.enter_context(Proxy(redis_server.port))
    url = f"redis://{proxy.address}"
    worker = start_worker("--max-streams=2", "--max-calls=2", redis_url=url, prefix="busy")
    duel = Duel(call(worker))
    callers = [call(worker, transport).but(game_id=duel.id) for transport in (Grpc, Rest)]

    streams = [watch(cleanup, caller) for caller in callers]
    for caller in callers:
        for rpc in "StreamState", "StreamChanges":
            refusal = caller.attempt(rpc)
            assert (refusal.reason, "2 open streams" in refusal.message) == ("OVERLOADED", True)
    for transport in SOCKETS:
        refusal = duel.watcher.but(wire=transport(worker)).attempt("StreamState")
        assert (refusal.reason, "2 open streams" in refusal.message) == ("OVERLOADED", True)
    duel.step()
    streams[0].close()
    persist(lambda: watch(cleanup, callers[1]))

    def one_too_many():
        until(lambda: worker.metric("cardhall_calls_in_flight") == 2)
        refusals = [caller.attempt("GetGame") for caller in callers]
        proxy.heal()
        return refusals

    proxy.stall(new=True)
    *games, refusals = at_once([callers[0].game, callers[1].game, one_too_many])
    assert [game.version for game in games] == [2, 2]
    assert all("2 calls in flight" in refusal.message for refusal in refusals)


def test_anonymous_creates_are_limited_by_address_on_both_transports(start_worker, call):
    worker = start_worker("--anonymous-creates=2", "--trusted-proxies=127.0.0.0/8")
    rpc, rest = call(worker), call(worker, Rest)

    def create(api, forwarded_for):
        headers = {"x-forwarded-for": forwarded_for}
        return api.wire.call("CreateGame", CreateGameRequest(**GAME), headers)

    create(rpc, "192.0.2.1")
    create(rest, "192.0.2.1")
    for api in rpc, rest:
        with pytest.raises(Refused, match=r"RATE_LIMITED.*2 games a minute"):
            create(api, "198.51.100.7, 192.0.2.1")
        create(api, "192.0.2.2")
        for _ in range(3):
            api.CreateGame(**GAME)
    headers = {"x-forwarded-for": "192.0.2.1"}
    with rest.wire.open("POST", "/v1/games", json.dumps(GAME), headers) as response:
        assert response.status == 429
        assert 1 <= int(response.headers["Retry-After"]) <= 30


@pytest.mark.parametrize(
    ("peer", "forwarded_for", "client"),
    [
        ("192.0.2.1", ["198.51.100.7"], "192.0.2.1"),
        ("10.0.0.1", [], "10.0.0.1"),
        ("10.0.0.1", ["198.51.100.7, 192.0.2.1", "10.0.0.2"], "192.0.2.1"),
        ("::ffff:10.0.0.1", ["192.0.2.1"], "192.0.2.1"),
        ("10.0.0.1", ["192.0.2.1:4711, 10.0.0.2:80"], "192.0.2.1"),
        ("10.0.0.1", ["[2001:db8::1]:4711"], "2001:db8::1"),
        ("10.0.0.1", ["2001:db8::1"], "2001:db8::1"),
    ],
)
def test_only_a_trusted_proxy_is_believed(peer, forwarded_for, client):
    assert client_address(peer, forwarded_for, [ip_network("10.0.0.0/8")]) == client


def test_an_allowance_comes_back_evenly_and_covers_an_ipv6_network(monkeypatch):
    limits = rate_limit.CreateLimits(Settings(anonymous_creates=60))

    def spend(address):
        limits.spend(permissions.Caller(), permissions.Credentials(address=lambda: address))

    for now, allowed in (0, 60), (2, 2), (1000, 60):
        monkeypatch.setattr(rate_limit, "monotonic", lambda now=now: now)
        for host in range(allowed):
            spend(f"2001:db8::{host}")
        with pytest.raises(RateLimited) as caught:
            spend("2001:db8::ffff")
        assert caught.value.retry_after == 1
    spend("2001:db8:0:1::1")


def test_creates_are_limited_by_default_only_off_loopback():
    hosts = "127.0.0.1", "::1", "localhost", "0.0.0.0"
    assert [Settings(host=host).anonymous_creates_per_minute for host in hosts] == [0, 0, 0, 60]
