"""What HTTP itself asks of a server."""

import re

import pytest

from tests.harness.callers import Caller, Refused, Rest, server_sent_events
from tests.harness.redis_server import DURABLE
from tests.harness.sockets import head, read_all, send
from tests.harness.tables import Table


def test_head_gives_the_headers_of_a_get_and_no_body(worker, cleanup):
    game = f"/v1/games/{Table(Caller(Rest(worker))).id}"
    key = {"authorization": f"Bearer {worker.api_key}"}
    paths = game, f"{game}/events", f"{game}/stream", f"{game}0", "/v1/changes", "/openapi.json"
    for path in paths:
        with Rest(worker).open("GET", path, headers=key) as get:
            said = read_all(
                send(cleanup, worker.http_port, head("HEAD", path, connection="close", **key))
            )
            headers, _, body = said.decode().partition("\r\n\r\n")
            assert (int(headers.split()[1]), body) == (get.status, "")
            assert f"Content-Type: {get.headers['Content-Type']}" in headers
            if length := get.headers["Content-Length"]:
                told = int(re.search(r"Content-Length: (\d+)", headers)[1])
                # A game comes with the server's time, whose fraction has 0, 3 or 6 digits.
                assert abs(told - int(length)) in ((0, 3, 4, 7) if path == game else (0,))


@pytest.mark.parametrize(
    ("path", "allowed"), [("/openapi.json", "GET, HEAD"), ("/v1/games", "POST, GET, HEAD")]
)
def test_a_wrong_verb_is_told_the_right_ones(worker, path, allowed):
    with Rest(worker).open("PUT", path) as response:
        assert (response.status, response.headers["Allow"]) == (405, allowed)


@pytest.mark.parametrize(
    ("accepted", "encoding"),
    [
        *((text, "gzip") for text in ("gzip", "GZip", "br, gzip; q=0.5", "*", "identity;q=0, *")),
        *((text, None) for text in ("gzip;q=0", "gzip; Q=0.000", "*, gzip;q=0", "*;q=0", "")),
        *((text, None) for text in ("*, gzip;\tq=0", "*, gzip;q=.0")),
        *((text, None) for text in ("notgzip", "gzip;q=0.1, identity", "gzip;q=much")),
    ],
)
def test_gzip_is_sent_only_to_those_who_want_it(worker, accepted, encoding):
    with Rest(worker).open("GET", "/openapi.json", headers={"Accept-Encoding": accepted}) as page:
        assert (page.status, page.headers["Content-Encoding"]) == (200, encoding)


def test_any_matching_tag_spares_the_body(worker):
    with Rest(worker).open("GET", "/") as page:
        tag = page.headers["ETag"]
    for tags, status in (tag, 304), (f'"a", {tag[2:]}', 304), ("*", 304), ('"a"', 200):
        with Rest(worker).open("GET", "/", headers={"If-None-Match": tags}) as page:
            assert page.status == status


def test_an_event_source_that_resumes_during_an_outage_gets_no_error_status(
    start_redis, start_worker
):
    redis = start_redis(*DURABLE)
    worker = start_worker(redis_url=redis.url)
    table = Table(Caller(Rest(worker)))

    def resume(path, cursor):
        headers = {"Last-Event-ID": cursor, **table.operator.headers}
        with Rest(worker).open("GET", path, headers=headers) as response:
            assert response.headers["Content-Type"] == "text/event-stream"
            return response.status, next(server_sent_events(response))

    paths = f"/v1/games/{table.id}/stream", "/v1/changes"
    cursors = {path: resume(path, "")[1]["id"] for path in paths}
    table.swap()
    redis.kill()
    for path, cursor in cursors.items():
        status, event = resume(path, cursor)
        assert (status, event["event"], "id" in event) == (200, "error", False)
        assert Refused.from_json(event["data"]).reason == "STORE_UNAVAILABLE"
        assert resume(f"{path}?cursor={cursor}", "") == (status, event)
    redis.start()
    worker.wait_ready()
    for path, cursor in cursors.items():
        assert '"version":2' in resume(path, cursor)[1]["data"]
