"""TLS on both transports."""

import json
import ssl
from contextlib import closing
from http.client import HTTPException, HTTPSConnection
from tempfile import mkdtemp

import grpc
import pytest

from cardhall import Client, GridlockOptions
from tests.harness.callers import Rest, server_sent_events
from tests.harness.certificates import Certificates
from tests.harness.ports import HOST
from tests.harness.wait import until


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


def test_a_renewed_certificate_is_served_and_a_broken_one_is_not(start_worker, tmp_path):
    old, new = (Certificates(mkdtemp(dir=tmp_path)) for _ in range(2))
    worker = start_worker(f"--tls-cert={old.cert}", f"--tls-key={old.key}")

    def serves(certificates):
        trusting = ssl.create_default_context(cafile=certificates.ca)
        with closing(HTTPSConnection(HOST, worker.http_port, context=trusting)) as https:
            https.request("GET", "/v1/games")
            assert https.getresponse().status == 200
        with Client(worker.grpc, tls=str(certificates.ca), timeout=5) as client:
            return client.create_game(GridlockOptions(), ["North", "South"]).game.game_id

    game_id = serves(old)
    with Client(worker.grpc, tls=str(old.ca), credential=worker.api_key) as connected:
        stream = connected.stream_state(game_id)
        next(stream)
        new.cert.replace(old.cert)
        until(lambda: "keeping the old one" in worker.log)
        assert serves(old)
        new.key.replace(old.key)
        until(lambda: "renewed" in worker.log)
        assert serves(new)
        connected.acting_for(1).resign(game_id)
        assert next(stream).game.outcome.winner == 2
