"""What is the WebSocket's own: its handshake, its frames and how it closes."""

import json
import subprocess
import sys
from contextlib import closing, suppress
from itertools import islice

import pytest
from websockets import ConnectionClosed, InvalidStatus
from websockets.frames import Opcode

from cardhall.v1.service_pb2 import PlayRequest
from tests.harness import identity
from tests.harness.callers import Refused, Rest, refused
from tests.harness.manual import blocks
from tests.harness.playing import Duel, keys_of, watch
from tests.harness.sockets import frame, read_all, send, upgrade
from tests.harness.tables import DRAW, SWAP, Table
from tests.harness.wait import until
from tests.harness.websocket import SOCKETS, JsonSocket, ProtobufSocket, SocketPlay

LIMIT = 64 * 1024


@pytest.fixture(params=SOCKETS)
def wire(request, worker):
    return request.param(worker)


@pytest.fixture
def attach(cleanup):
    def attach(wire, caller):
        stream = cleanup.enter_context(closing(wire.play(caller.headers)))
        stream.send(attach={"game_id": caller.game_id})
        next(stream)
        return stream

    return attach


def handshake_refusal(wire, *target, **options):
    with pytest.raises(InvalidStatus) as caught:
        wire.connect(*target, **options)
    return Refused.from_json(caught.value.response.body)


@pytest.mark.parametrize(
    ("offered", "chosen", "reader"),
    [
        (None, None, JsonSocket),
        (["chat", "cardhall.v1.json", "cardhall.v1.proto"], "cardhall.v1.json", JsonSocket),
        (["cardhall.v1.proto", "cardhall.v1.json"], "cardhall.v1.proto", ProtobufSocket),
    ],
)
def test_the_callers_first_known_subprotocol_is_used(rest, worker, offered, chosen, reader):
    table, wire = Table(rest), reader(worker)
    with wire.connect(subprotocols=offered) as socket:
        assert socket.subprotocol == chosen
        (stream := SocketPlay(wire, socket)).send(attach={"game_id": table.id})
        assert next(stream).game == table.watcher.game()


def test_a_bad_handshake_is_refused_by_name_and_never_logged(rest, worker):
    wire, token = JsonSocket(worker), Table(rest).tokens[1]
    assert handshake_refusal(wire, f"/v1/play?credential={token}").metadata == {"field": "query"}
    assert "cardhall.v1.proto" in handshake_refusal(wire, subprotocols=[token]).message
    assert token not in worker.log
    with wire.open("GET", "/v1/play") as response:
        assert Refused.from_json(response.read()).metadata == {"field": "Upgrade"}
    with wire.open("POST", "/v1/play") as response:
        assert response.status == 405


def test_json_is_as_rest_writes_it_and_as_the_document_says(rest, worker, contract):
    table = Table(rest)
    with rest.wire.open(
        "GET", f"/v1/games/{table.id}?includeLegalMoves=true", None, table[1].headers
    ) as response:
        game = json.load(response)["game"]
    steps = [
        {"attach": {"gameId": table.id, "includeLegalMoves": True}, "credential": table.tokens[1]},
        {"submit": {"move": DRAW, "requestId": "a"}},
        {"submit": {"move": DRAW, "requestId": "b"}},
        {"ping": True},
    ]
    operation, heard = contract.document["paths"]["/v1/play"]["get"], []
    with JsonSocket(worker).connect() as socket:
        for step in steps:
            contract.validate(step, operation["x-sends"])
            socket.send(json.dumps(step))
            heard.append(json.loads(socket.recv(30)))
            contract.validate(heard[-1], operation["x-receives"])
    game["seats"][0]["connected"] = True
    del game["seats"][0]["awaySince"]
    assert heard[0]["game"] == game
    assert [(each["requestId"], each["moveVersion"]) for each in heard] == [
        ("", 0),
        ("a", 2),
        ("b", 0),
        ("", 0),
    ]


@pytest.mark.parametrize(
    ("transport", "data", "field", "request_id"),
    [
        (JsonSocket, "{", "request", None),
        (JsonSocket, b"\xff", "request", None),
        (JsonSocket, "[" * 50_000, "request", None),
        (JsonSocket, '{"submit": {"requestId": 7}}', "submit.request_id", None),
        (JsonSocket, '{"submit": {"mvoe": {}, "requestId": "a"}}', "submit", "a"),
        (
            JsonSocket,
            '{"submit": {"request_id": "a", "move": {"shift": 1}}}',
            "submit.move.shift",
            "a",
        ),
        (ProtobufSocket, b"\xff", "request", None),
        (ProtobufSocket, "{}", "request", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_malformed_frame_names_its_field_and_ends_only_a_stream_that_it_begins(
    rest, worker, attach, cleanup, transport, data, field, request_id
):
    wire = transport(worker)
    seat = attach(wire, Table(rest)[1])
    seat.socket.send(data)
    seat.send(submit={"move": SWAP})
    answer = next(seat)
    assert Refused(answer.error).metadata == {"field": field}
    assert answer.request_id == request_id or (request_id is None and answer.request_id)
    assert next(seat).move_version == 2

    fresh = cleanup.enter_context(closing(wire.play({})))
    fresh.socket.send(data)
    with refused("INVALID_REQUEST", field=field):
        next(fresh)
    assert (fresh.socket.close_code, fresh.socket.close_reason) == (1008, "INVALID_REQUEST")


def test_a_message_may_be_64_kib(rest, wire, attach):
    seat = attach(wire, Table(rest)[1])
    seat.socket.send(b" " * LIMIT)
    assert next(seat).request_id
    seat.socket.send(b" " * (LIMIT + 1))
    with refused("INVALID_REQUEST") as caught:
        next(seat)
    assert (str(LIMIT) in caught.value.message, seat.socket.close_code) == (True, 1009)


def test_a_message_may_come_in_fragments_that_count_towards_the_limit(rest, wire, attach):
    seat = attach(wire, Table(rest)[1])
    submit = wire.write(PlayRequest(submit={"move": SWAP}))
    seat.socket.send([submit[:5], submit[5:]])
    assert next(seat).move_version == 2
    with suppress(ConnectionClosed):  # The refusal may come before the last fragment has gone.
        seat.socket.send([b" " * LIMIT, b" "])
    until(lambda: seat.socket.close_code == 1009)


def test_a_frame_that_breaks_the_protocol_gets_an_error(worker, cleanup):
    said = read_all(send(cleanup, worker.http_port, upgrade() + frame(b"", opcode=3)))
    assert b"request: is a bad frame" in said
    assert said.endswith((1002).to_bytes(2) + b"INVALID_REQUEST")


def test_text_that_is_not_utf8_closes_with_1007(worker, cleanup):
    said = read_all(send(cleanup, worker.http_port, upgrade() + frame(b'{"ping": "\xff"}')))
    assert b"request: is not UTF-8" in said
    assert said.endswith((1007).to_bytes(2) + b"INVALID_REQUEST")


def test_subprotocols_may_be_offered_in_several_headers(worker, cleanup):
    offers = upgrade(sec_websocket_protocol="chat", Sec_WebSocket_Protocol="cardhall.v1.proto")
    said = read_all(send(cleanup, worker.http_port, offers + frame(b"", opcode=2)))
    assert b"Sec-WebSocket-Protocol: cardhall.v1.proto\r\n" in said
    assert b"INVALID_REQUEST" in said


def test_the_close_code_is_1000_only_after_the_outcome(rest, wire, attach):
    table = Table(rest)
    leaving, staying = attach(wire, table[1]), attach(wire, table[2])
    leaving.close()
    table[1].Resign()
    assert list(staying)[-1].game.outcome.winner == 2
    assert (leaving.socket.close_code, staying.socket.close_code) == (1001, 1000)


def test_a_players_socket_plays_their_seat_until_their_token_expires(rest, wire, cleanup):
    table = Table(rest, seats=[{"name": "Ann", "player_id": "ann"}, {"name": "South"}])
    seat = cleanup.enter_context(closing(wire.play({})))
    seat.send(attach={"game_id": table.id}, credential=identity.sign("ann", lifetime=3))
    seat.send(submit={"move": SWAP})
    assert [message.move_version for message in islice(seat, 2)] == [0, 2]
    with refused("TOKEN_EXPIRED"):
        next(seat)


def test_pings_do_not_put_off_the_heartbeat_that_reads_redis(
    start_worker, redis_server, call, attach
):
    worker = start_worker("--heartbeat=300ms")
    table = Table(call(worker))
    seat = attach(JsonSocket(worker), table[1])
    until(lambda: worker.metric("cardhall_redis_duration_seconds_count", operation="load") > 1)
    redis_server.client.delete(*keys_of(table.id, worker.prefix))
    until(lambda: seat.send(ping=True) or next(seat).game.HasField("outcome"), every=0.01)


def test_silent_sockets_take_no_stream_and_give_up_their_connections(start_worker, call, cleanup):
    worker = start_worker("--max-connections=3", "--max-streams=1")
    duel, wire = Duel(call(worker)), JsonSocket(worker)
    oldest, *_ = [cleanup.enter_context(closing(wire.play({}))) for _ in range(3)]
    stream = watch(cleanup, duel.watcher.but(wire=wire))
    with pytest.raises(ConnectionError):
        next(oldest)
    for _ in range(4):
        cleanup.enter_context(closing(wire.play({})))
    duel.watcher.but(wire=Rest(worker)).game()

    extra = cleanup.enter_context(closing(wire.play({})))
    extra.send(attach={"game_id": duel.id})
    with pytest.raises(Refused, match="OVERLOADED"):
        next(extra)
    assert extra.socket.close_code == 1013
    duel.step()
    duel.check_stream(stream, after=1)


def test_a_caller_that_pings_and_never_reads_is_no_longer_read(worker, call, cleanup):
    duel = Duel(call(worker))
    attach = frame(json.dumps({"attach": {"gameId": duel.id}}).encode())
    flooder, before = send(cleanup, worker.http_port, upgrade() + attach), worker.rss
    flooder.settimeout(1)
    with pytest.raises(TimeoutError):
        flooder.sendall(frame(b'{"ping": true}') * 2_000_000)
    duel.step(2)
    assert worker.rss - before < 8 << 20


@pytest.mark.parametrize("opcode", [Opcode.PING, Opcode.PONG])
def test_a_flood_of_control_frames_holds_up_only_its_sender(rest, worker, attach, opcode):
    table, wire = Table(rest), JsonSocket(worker)
    flooder, other = attach(wire, table[1]), attach(wire, table[1])
    submit = frame(json.dumps({"submit": {"move": SWAP}}).encode())
    worker.pause()  # Or it may get through the whole flood before the other move is sent.
    try:
        flooder.socket.socket.sendall(frame(b"", opcode) * 10_000 + submit)
        other.send(submit={"move": SWAP})
    finally:
        worker.resume()
    assert next(other).move_version == 2
    assert other.socket.ping().wait(30)


def test_the_manuals_stock_client_plays_a_whole_game(worker):
    (example,) = blocks("docs/api.md", "python")
    code = example.replace("localhost:8080", worker.http.removeprefix("http://"))
    assert "cardhall" not in code
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert "REASON_" in ran.stdout, ran.stderr
