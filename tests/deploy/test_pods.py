"""The chart's pods, run from their own commands, variables, files and probes."""

import json
from base64 import b64encode
from urllib.error import HTTPError

import pytest
import redis

from cardhall import Client, GridlockOptions, SeatSpec
from tests.deploy.chart import EVERY_OPTION, EXTERNAL_REDIS, OWN_TLS, render
from tests.deploy.node import Node
from tests.harness.access import Access
from tests.harness.certificates import Certificates
from tests.harness.cluster import Cluster
from tests.harness.ports import HOST
from tests.harness.programs import CommandError, fetch
from tests.harness.receiver import Receiver
from tests.harness.sentinel import SERVICE, Sentinel
from tests.harness.wait import until

pytestmark = pytest.mark.deploy

REDIS, WORKERS, HELM_TEST = "StatefulSet/cardhall-redis", "Deployment/cardhall", "Pod/cardhall-test"


def secret(name, data):
    encoded = {key: b64encode(text.encode()).decode() for key, text in data.items()}
    return f"\n---\n{json.dumps({'kind': 'Secret', 'metadata': {'name': name}, 'data': encoded})}"


def test_with_no_values_the_probes_answer_and_helm_test_passes(cleanup):
    node = Node(cleanup, render())
    store, worker = node.start(REDIS), node.start(WORKERS)
    assert node.probe(store, "livenessProbe")
    assert "Finished" in node.complete(HELM_TEST)

    store.kill()
    with pytest.raises(HTTPError, match="503"):
        fetch(f"http://{HOST}:{node.places['8080']}/v1/games/{'0' * 32}")
    assert node.probe(worker, "readinessProbe")
    assert node.probe(worker, "livenessProbe")
    with pytest.raises(CommandError):
        node.probe(store, "startupProbe")

    store.start()
    assert "Finished" in node.complete(HELM_TEST)
    assert worker.terminate() == 0


def test_redis_has_a_password_never_evicts_and_survives_a_kill(cleanup):
    node = Node(cleanup, render())
    store = node.start(REDIS)
    with (
        redis.Redis(HOST, node.places["6379"]) as stranger,
        pytest.raises(redis.AuthenticationError),
    ):
        stranger.ping()

    with redis.Redis(HOST, node.places["6379"], password=store.env["REDISCLI_AUTH"]) as client:
        assert client.config_get("maxmemory", "maxmemory-policy", "appendfsync") == {
            "maxmemory": str(2**30),
            "maxmemory-policy": "noeviction",
            "appendfsync": "always",
        }
        client.set("kept", "yes")
        store.restart()
        assert client.get("kept") == b"yes"


def test_an_erased_name_leaves_the_volume(cleanup):
    def on_disk(name):
        return any(name in file.read_bytes() for file in store.folder.rglob("*.aof"))

    node = Node(cleanup, render("--set", "redis.extraConfig=aof-use-rdb-preamble no"))
    store, worker = node.start(REDIS), node.start(WORKERS)
    address, key = f"{HOST}:{node.places['50051']}", worker.env["CARDHALL_API_KEYS"]
    with Client(address, credential=key) as client:
        client.create_game(GridlockOptions(), [SeatSpec(name="Annabel", player_id="ann"), "Bertie"])
        until(lambda: on_disk(b"Annabel"), ignoring=FileNotFoundError)
        client.erase_player("ann")
    # After one slow rewrite, the worker rests for up to 30 s before the next.
    until(lambda: not on_disk(b"Annabel"), timeout=90, ignoring=FileNotFoundError)
    until(lambda: on_disk(b"Bertie"), ignoring=FileNotFoundError)


def test_a_worker_takes_every_setting_and_any_password(cleanup):
    own = secret("my-keys", {"api-keys": f"{'a' * 32},{'b' * 32}"})
    own += secret("my-password", {"password": "p@ss /#'\"$word"})
    receiver = cleanup.enter_context(Receiver())
    own += secret("my-webhooks", {"url": receiver.url, "secrets": receiver.secret})
    node = Node(cleanup, render(*EVERY_OPTION) + own)
    node.start(REDIS)
    node.start(WORKERS)
    assert "Finished" in node.complete(HELM_TEST)
    assert until(lambda: receiver.attempts)[0].verified(receiver.secret)


def test_an_external_sentinel_with_passwords_and_tls(cleanup, tmp_path):
    tls = Certificates(tmp_path)
    access = Access(password="for-data", tls=tls)
    outside = cleanup.enter_context(Sentinel(access=access, sentinel_password="for-sentinels"))
    files = {"ssl_ca_certs": tls.ca, "ssl_certfile": tls.cert, "ssl_keyfile": tls.key}
    query = "&".join(f"{key}=/etc/cardhall/redis/{file.name}" for key, file in files.items())
    hosts = ",".join(sentinel.address for sentinel in outside.sentinels)
    _plays_with(
        cleanup,
        {
            "url": f"rediss+sentinel://{hosts}/{SERVICE}?{query}",
            "password": "for-data",
            "sentinel-password": "for-sentinels",
            **{file.name: file.read_text() for file in files.values()},
        },
    )


def test_an_external_cluster_from_a_url_alone(cleanup):
    _plays_with(cleanup, {"url": cleanup.enter_context(Cluster(replicas=0)).url})


def test_workers_serve_tls_and_read_a_rotating_password(cleanup, start_redis, tmp_path):
    tls, outside = Certificates(tmp_path), start_redis(access=Access(password="for now"))
    own = secret("my-redis", {"url": f"redis://{outside.address}", "password": "for now"})
    own += secret("my-tls", {"tls.crt": tls.cert.read_text(), "tls.key": tls.key.read_text()})
    node = Node(cleanup, render(*EXTERNAL_REDIS, *OWN_TLS) + own)
    worker = node.start(WORKERS)
    assert "CARDHALL_REDIS_PASSWORD" not in worker.env
    address, key = f"{HOST}:{node.places['50051']}", worker.env["CARDHALL_API_KEYS"]
    with Client(address, credential=key, tls=tls.ca) as client:
        assert client.create_game(GridlockOptions(), ["North", "South"]).game.version == 1


def _plays_with(cleanup, external):
    node = Node(cleanup, render(*EXTERNAL_REDIS) + secret("my-redis", external))
    node.start(WORKERS)
    assert "Finished" in node.complete(HELM_TEST)
