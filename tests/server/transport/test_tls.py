"""TLS on both transports."""

import json
import ssl
from contextlib import closing
from http.client import HTTPException, HTTPSConnection

import grpc
import pytest

from cardhall import Client, GridlockOptions
from tests.harness.callers import Rest, server_sent_events
from tests.harness.certificates import Certificates
from tests.harness.ports import HOST


def test_both_transports_speak_tls_and_nothing_else(start_worker, call, tmp_path):
    tls = Certificates(tmp_path)
    worker = start_worker(f"--tls-cert={tls.cert}", f"--tls-key={tls.key}")
    with Client(worker.grpc, tls=str(tls.ca)) as client:
        game_id = client.create_game(GridlockOptions(), ["North", "South"]).game.game_id
    trusting = ssl.create_default_context(cafile=tls.ca)
    with closing(HTTPSConnection(HOST, worker.http_port, timeout=30, context=trusting)) as https:
        https.request("GET", f"/v1/games/{game_id}/stream")
        with https.getresponse() as response:
            events = server_sent_events(response)
            assert json.loads(next(events)["data"])["game"]["gameId"] == game_id

            with pytest.raises(ConnectionError, match=grpc.StatusCode.UNAVAILABLE.name):
                call(worker).ListGames()
            with pytest.raises((ConnectionError, HTTPException)):
                call(worker, Rest).ListGames()
            assert worker.terminate() == 0
            assert not list(events)
    assert f'"http": "https://{HOST}:{worker.http_port}"' in worker.log
    assert '"level": "error"' not in worker.log
