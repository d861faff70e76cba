"""The metrics, dashboard and alerts, under a real Prometheus."""

import json
import math
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlencode

import pytest
import yaml

from cardhall import Client, GridlockOptions, NotFound, bot
from tests.harness.ports import HOST
from tests.harness.programs import CHART, COMPOSE, Daemon, fetch, relocate, run
from tests.harness.wait import until

pytestmark = pytest.mark.deploy

ALERTS = CHART / "files/alerts.yaml"
ALERT_CASES = Path(__file__).with_name("alert-cases.yaml")
(RULES,) = [group["rules"] for group in yaml.safe_load(ALERTS.read_text())["groups"]]


def start_prometheus(cleanup, workers):
    """With the compose file's configuration, but for addresses and a faster pace."""
    server = Daemon()
    cleanup.callback(server.close)
    address = f"{HOST}:{server.claim_port()}"
    places = {f"worker-{n}:9090": f"{HOST}:{w.admin_port}" for n, w in enumerate(workers, 1)}
    places |= {"/etc/prometheus/alerts.yaml": ALERTS, "15s": "500ms"}
    config = server.write("config", relocate((COMPOSE / "prometheus.yaml").read_text(), places))
    server.command = [
        "prometheus",
        f"--config.file={config}",
        f"--web.listen-address={address}",
        f"--storage.tsdb.path={server.folder}/data",
    ]
    server.ready = lambda: fetch(f"http://{address}/-/ready")
    server.start()

    def ask(path, **query):
        return json.loads(fetch(f"http://{address}/api/v1/{path}?{urlencode(query)}"))["data"]

    return ask


def dashboard_queries():
    """As Grafana would send them."""
    variables = {"$namespace": ".*", "$job": "cardhall", "$__rate_interval": "5m"}
    for panel in json.loads((CHART / "files/dashboard.json").read_text())["panels"]:
        for target in panel.get("targets", []):
            yield relocate(target["expr"], variables)


def do_a_bit_of_everything(worker, store):
    with Client(worker.grpc, credential=worker.api_key) as client:
        options, seats = GridlockOptions(), ["North", bot("random")]
        created = client.create_game(options, seats, max_turns=2, move_time=timedelta(seconds=1))
        list(client.stream_state(created.game.game_id))
        fetch(f"{worker.http}/v1/games/{created.game.game_id}")
        client.delete_game(created.game.game_id)
        client.find_match(options, "South")
        with suppress(NotFound):
            client.get_game(created.game.game_id)
    store.client.client_kill_filter(_type="normal", skipme=True)


def test_two_workers_are_scraped_and_every_query_has_data(start_worker, start_redis, cleanup):
    store = start_redis()
    workers = [start_worker(f"--workers={count}", redis_url=store.url) for count in (1, 2)]
    ask = start_prometheus(cleanup, workers)

    def values(query):
        found = [float(series["value"][1]) for series in ask("query", query=query)["result"]]
        return [value for value in found if not math.isnan(value)]

    waiting = set(dashboard_queries())
    assert len(waiting) > 20

    def all_answered():
        for worker in workers:
            do_a_bit_of_everything(worker, store)
        waiting.difference_update([query for query in waiting if values(query)])
        return not waiting

    until(all_answered, timeout=60, what=waiting)
    # At this pace a scrape has only half a second, so a busy machine fails one now and then.
    until(lambda: values('up{job="cardhall"}') == [1, 1])
    for worker in workers:
        run("promtool", "check", "metrics", input=fetch(f"{worker.admin}/metrics"))

    # A rule over a misspelt metric would pass its unit test, and never fire.
    scraped = set(ask("label/__name__/values"))
    for rule in RULES:
        named = {piece.replace("(", " ").split()[-1] for piece in rule["expr"].split("{")[:-1]}
        assert named <= scraped, rule["alert"]
    (group,) = ask("rules")["groups"]
    assert [rule["health"] for rule in group["rules"]] == ["ok"] * len(RULES)


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule["alert"])
def test_an_alert_fires_when_it_should_and_only_then(rule, tmp_path):
    cases = yaml.safe_load(ALERT_CASES.read_text())[rule["alert"]]
    assert cases["fires"]
    assert cases["quiet"]
    assert len(rule["annotations"]["description"].split()) > 15, "say what to do"

    firing = f'count(ALERTS{{alertname="{rule["alert"]}", alertstate="firing"}})'
    tests = [
        {
            "name": f"{verdict}: {case}",
            "interval": "1m",
            "input_series": [{"series": name, "values": values} for name, values in case.items()],
            "promql_expr_test": [{"expr": firing, "eval_time": "20m", "exp_samples": expected}],
        }
        for verdict, expected in {"fires": [{"labels": "{}", "value": 1}], "quiet": []}.items()
        for case in cases[verdict]
    ]
    suite = tmp_path / "suite.yaml"
    suite.write_text(yaml.safe_dump({"rule_files": [str(ALERTS)], "tests": tests}))
    run("promtool", "test", "rules", suite)
