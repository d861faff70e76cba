"""What only REST has: JSON as people send it, and Server-Sent Events."""

import codecs
import json

import pytest

from tests.harness.callers import ROUTES, Refused, server_sent_events
from tests.harness.tables import Table, shift_position
from tests.harness.worker import API_KEY

ROTATE = b'{"move": {"shift": {"rotate": {"fromEnd": "END_LEFT", "count": 1}}}}'


def send(caller, verb, path, body=None, **headers):
    """Returns the response and its JSON."""
    headers = caller.headers | {name.replace("_", "-"): value for name, value in headers.items()}
    with caller.wire.open(verb, path.format(caller.game_id), body, headers) as response:
        assert response.headers.get_content_type() == "application/json"
        return response, json.load(response)


def follow(caller, query="", last_event_id=None, path="/v1/games/{}/stream"):
    headers = caller.headers | ({} if last_event_id is None else {"Last-Event-ID": last_event_id})
    return caller.wire.open("GET", path.format(caller.game_id) + query, None, headers)


def first_event(*arguments, **options):
    with follow(*arguments, **options) as response:
        event = next(server_sent_events(response))
    return event["id"], json.loads(event["data"])


@pytest.fixture
def shift(rest):
    return Table(rest, shift=shift_position(*["HSCDHSCD"] * 3))


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (ROTATE, "application/x-www-form-urlencoded"),
        (ROTATE, "text/plain; charset=unknown"),
        (codecs.BOM_UTF8 + ROTATE, "application/json"),
        (ROTATE.replace(b'"fromEnd": "END_LEFT"', b'"from_end": "Left"'), "application/json"),
    ],
)
def test_json_as_people_send_it_is_the_clean_request(shift, body, content_type):
    _, reply = send(shift[1], "POST", "/v1/games/{}/moves", body, content_type=content_type)
    assert reply["event"]["shift"]["move"] == json.loads(ROTATE)["move"]["shift"]


def test_the_scheme_of_a_credential_may_be_in_any_case(shift):
    _, reply = send(shift.watcher, "GET", "/v1/games/{}", authorization=f"bearer  {shift[2].token}")
    assert reply["game"]["viewerSeat"] == 2


def test_a_post_needs_no_body(shift):
    _, reply = send(shift[1], "POST", "/v1/games/{}/resign")
    assert reply["event"]["resigned"] == {}


def test_zeros_appear_in_json(rest):
    _, reply = send(Table(rest).watcher, "GET", "/v1/games/{}")
    game = reply["game"]
    assert (game["viewerSeat"], game["legalMoves"], game["dealSeed"]) == (0, [], "")
    assert game["gridlock"]["hands"][0] == {"seat": 1, "size": 4, "cards": [], "score": 0}


@pytest.mark.parametrize(
    ("query", "body", "field"),
    [
        ("", b"", "move"),
        ("", b'{"move": null}', "move"),
        ("", ROTATE[:-1], "body"),
        ("", ROTATE[:-1] + b', "expectedVersion": null}', "expected_version"),
        ("", ROTATE.replace(b"1", b"null"), "move.shift.rotate.count"),
        ("", ROTATE.replace(b"END_LEFT", b"middle"), "move.shift.rotate.from_end"),
        ("", ROTATE.replace(b"count", b"cuont"), "move.shift.rotate"),
        ("", ROTATE[:-1] + b', "gameId": "other"}', "game_id"),
        ("?expectedVersion=%ff", ROTATE, "expected_version"),
        ("?token=abc", ROTATE, "query"),
    ],
)
def test_a_malformed_request_is_refused_by_name_and_changes_nothing(shift, query, body, field):
    response, reply = send(shift[1], "POST", "/v1/games/{}/moves" + query, body)
    assert response.status == 400
    assert reply["error"].pop("message").startswith(f"{field}: ")
    info = {
        "@type": "type.googleapis.com/google.rpc.ErrorInfo",
        "reason": "INVALID_REQUEST",
        "domain": "cardhall",
        "metadata": {"field": field},
    }
    assert reply == {"error": {"code": 400, "status": "INVALID_ARGUMENT", "details": [info]}}
    assert shift.watcher.game().version == 1


@pytest.mark.parametrize(("verb", "path"), [("GET", "/v1/gmaes"), ("PUT", "/v1/games")])
def test_an_unknown_route_gets_a_json_error(rest, verb, path):
    response, reply = send(rest, verb, path)
    assert response.status == reply["error"]["code"]
    assert 400 <= response.status < 500


def test_a_view_is_never_cached(shift):
    response, _ = send(shift[1], "GET", "/v1/games/{}")
    assert "no-store" in response.headers["Cache-Control"]


def test_a_quiet_stream_gives_headers_and_a_snapshot_at_once(shift):
    with follow(shift.watcher) as response:
        assert response.headers.get_content_type() == "text/event-stream"
        assert response.headers["X-Accel-Buffering"] == "no"
        event = next(server_sent_events(response))
    message = json.loads(event["data"])
    assert "event" not in event
    assert (event["id"], message["game"]["version"]) == (message["cursor"], 1)
    assert (message["events"], message["historyLost"]) == ([], False)


def test_last_event_id_outranks_the_query(rest):
    table = Table(rest)
    oldest, _ = first_event(table.watcher)
    table.swap()
    cursor, _ = first_event(table.watcher)
    table.swap()
    for query in ("", "?afterVersion=0", f"?cursor={oldest}"):
        _, message = first_event(table.watcher, query, cursor)
        assert [event["version"] for event in message["events"]] == [3]
    _, message = first_event(table.watcher, "?afterVersion=0", "")
    assert len(message["events"]) == 3


def test_a_browser_is_told_to_stop_only_when_nothing_is_left(rest):
    table = Table(rest)
    before_the_end, _ = first_event(table.watcher)
    table[1].Resign()
    last, message = first_event(table.watcher, last_event_id=before_the_end)
    assert message["game"]["outcome"]["winner"] == 2
    with follow(table.watcher, last_event_id=last) as response:
        assert (response.status, response.read()) == (204, b"")
    assert first_event(table.watcher, f"?cursor={last}")[1]["game"] == message["game"]


@pytest.mark.parametrize("rpc", ["StreamState", "StreamChanges"])
@pytest.mark.parametrize("cursor", [b"wrong", b"\xff\xfe"])
def test_a_bad_last_event_id_is_an_ordinary_error(shift, rpc, cursor):
    with follow(shift.operator, last_event_id=cursor, path=ROUTES[rpc][1]) as response:
        assert response.status == 400
        assert Refused.from_json(response.read()).metadata["field"] in ("cursor", "Last-Event-ID")


@pytest.mark.parametrize("header", ["authorization", "cardhall_seat"])
def test_a_header_that_is_not_text_is_refused(shift, header):
    value = b"Bearer \xff\xb2"
    response, _ = send(shift.watcher.but(token=API_KEY), "GET", "/v1/games/{}", **{header: value})
    assert response.status in (400, 401)
