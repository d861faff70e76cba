"""What was written against the last release keeps working. All that is expected is read from it.

One file, so that a run installs each release once.
"""

import json
import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from threading import Event

import pytest
import yaml
from jsonschema import validate
from prometheus_client.parser import text_string_to_metric_families

import cardhall
from cardhall.v1.event_pb2 import CAUSE_BOT, CAUSE_TIMEOUT
from cardhall_engine.table.audit import audit
from cardhall_server.store.keys import digest
from tests.harness.callers import Caller, Grpc, Refused, Rest
from tests.harness.playing import everything_in, watch
from tests.harness.programs import CHART, fetch, run
from tests.harness.project import ROOT
from tests.harness.proxy import Proxy
from tests.harness.release import FirstReleaseWorker, ReleasedWorker, export, release
from tests.harness.tables import (
    OPEN,
    SWAP,
    Table,
    events_of,
    read_to,
    read_until,
    secret,
    versions,
)
from tests.harness.wait import until
from tests.harness.worker import API_KEY, Worker

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
BREAKS = {
    r"cardhall reindex\b": "`cardhall reindex` is gone",
    r"cardhall\.(Async)?Client\.__init__ defaults to tls=False": "pass `tls=False` in Python",
    r"cardhall\.(Async)?Client\.start_game defaults to bot='greedy'": "`start_game` with no `bot`",
}
"""What was taken away on purpose: a pattern for how the lost facts begin, and the words of the
changelog's entry that tells users what to do."""
CHANGED_BEHAVIOUR = [
    # Because of this break, `program.py` retries its creates on today's worker.
    "If a 0.3 worker stores a CreateGame and its retry reaches a 0.2 worker",
    "`python -m cardhall_server` is gone",
    "A key may hold only letters, digits",
    "any `CARDHALL_` variable that is not a setting now stops the start",
    "A comment after a value",
    "a folder that is really named `~`",
    "`--clock` and `--wait` refuse `5M`",
]
"""The changelog's words for each break that no list of names shows."""


def python(version, *arguments):
    """Runs an interpreter that sees only what is installed in it."""
    program = release().python if version == "released" else sys.executable
    return run(program, "-I", *arguments, timeout=60)


def lost(released, today):
    assert released, "nothing was read from the release"
    gone = set(released) - set(today)
    return sorted(fact for fact in gone if not any(re.match(each, fact) for each in BREAKS))


@pytest.fixture(scope="module")
def surfaces():
    return [json.loads(python(version, HERE / "surface.py")) for version in ("released", "today")]


@pytest.fixture(scope="module")
def side_by_side(redis_server):
    url, prefix = redis_server.url, secret()
    with ReleasedWorker(url, prefix=prefix) as old, Worker(url, prefix=prefix) as new:
        yield old, new


@pytest.mark.parametrize("part", ["package", "command", "metrics"])
def test_all_that_the_release_offered_is_still_offered(surfaces, part):
    assert lost(*(surface["offers"][part] for surface in surfaces)) == []


@pytest.mark.parametrize("entry", [*BREAKS.values(), *CHANGED_BEHAVIOUR])
def test_each_deliberate_break_has_its_upgrade_step(entry):
    newest = (ROOT / "CHANGELOG.md").read_text().split("\n## ")[1]
    assert entry in " ".join(newest.partition("### Upgrading")[2].split())


def test_no_function_or_command_needs_more_than_it_did(surfaces):
    released, today = (surface["needs"] for surface in surfaces)
    more = {name: set(today.get(name, ())) - set(needs) for name, needs in released.items()}
    assert {name: needs for name, needs in more.items() if needs} == {}


def test_a_worker_still_serves_each_metric(side_by_side):
    def served(worker):
        families = text_string_to_metric_families(fetch(f"{worker.admin}/metrics"))
        return [family.name for family in families]

    assert lost(*map(served, side_by_side)) == []


def chart_values(schema, node, path=""):
    """Each value that a chart's schema names, and each choice that it gives for one."""
    if "$ref" in node:
        node = schema["definitions"][node["$ref"].rpartition("/")[2]]
    yield path
    yield from (f"{path}={choice}" for choice in node.get("enum", ()))
    for name, child in node.get("properties", {}).items():
        yield from chart_values(schema, child, f"{path}.{name}")


def test_the_chart_still_takes_each_value():
    source = release().source
    charts = source / CHART.relative_to(ROOT), CHART
    schemas = [json.loads((chart / "values.schema.json").read_text()) for chart in charts]
    assert lost(*(list(chart_values(schema, schema)) for schema in schemas)) == []
    # `helm upgrade --reuse-values` brings the old chart's defaults along.
    validate(yaml.safe_load((charts[0] / "values.yaml").read_text()), schemas[1])


@pytest.mark.parametrize("client", ["released", "today"])
def test_a_program_plays_through_both_workers(side_by_side, client):
    addresses = (worker.grpc for worker in side_by_side)
    assert python(client, HERE / "program.py", API_KEY, *addresses) == "8 games\n"


@pytest.mark.parametrize("kind", ["shift", "gridlock"])
def test_each_move_may_go_to_either_worker_over_either_transport(side_by_side, cleanup, kind):
    wires = [
        cleanup.enter_context(closing(transport(worker)))
        for worker in side_by_side
        for transport in (Grpc, Rest)
    ]
    table = Table(Caller(wires[0]), max_turns=20, **{kind: {}})
    streams = [
        cleanup.enter_context(table.watcher.but(wire=wire).StreamState(after_version=0))
        for wire in wires
    ]
    openings = [next(stream) for stream in streams]
    *_, last = table.play(random.Random(1), wires)
    history = table.watcher.events()
    assert versions(history) == list(range(1, last.game.version + 1))
    for wire, opening, stream in zip(wires, openings, streams, strict=True):
        assert table.watcher.but(wire=wire).events() == history
        # Not whole events: a finished game's history shows cards that were hidden at the time.
        streamed = events_of([opening, *read_to(stream, last.game.version)])
        assert [(e.version, e.time) for e in streamed] == [(e.version, e.time) for e in history]


@pytest.mark.parametrize("before", [FirstReleaseWorker, ReleasedWorker], ids=["0.1", "0.2"])
def test_the_clock_and_the_bot_that_a_release_left_run_on(redis_server, cleanup, before):
    prefix = secret()
    with before(redis_server.url, prefix=prefix) as worker:
        seats, clock = [{"name": "Absent"}, {"bot": "BOT_GREEDY"}], {"move_time": {"seconds": 1}}
        table = Table(Caller(Rest(worker)), gridlock={}, seats=seats, clock=clock, first_seat=1)
    worker = cleanup.enter_context(Worker(redis_server.url, prefix=prefix))
    with table.watcher.but(wire=Rest(worker)).StreamState(after_version=0) as stream:
        seen = read_until(stream, lambda news: CAUSE_BOT in [event.cause for event in news.events])
    assert CAUSE_TIMEOUT in [event.cause for event in events_of(seen)]


def test_a_rolling_upgrade_loses_no_move(redis_server, cleanup):
    """Callers move without a pause, each through whichever worker is up, and retry as told."""
    url, prefix, finished = redis_server.url, secret(), Event()
    old = cleanup.enter_context(ReleasedWorker(url, prefix=prefix))
    wires = [Rest(old)]
    tables = [Table(Caller(wires[0]), max_turns=10_000) for _ in range(3)]
    made = dict.fromkeys(tables, 0)

    def submit(seat, **request):
        try:
            answer = seat.but(wire=random.choice(wires)).attempt("SubmitMove", **request)
        except OSError:
            return None
        if isinstance(answer, Refused):
            assert answer.status in ("UNAVAILABLE", "RESOURCE_EXHAUSTED"), answer
            return None
        return answer

    def play(table):
        game, acknowledged = table.created.game, []
        while not finished.is_set():
            request = {"move": SWAP, "request_id": secret(), "expected_version": game.version}
            answer = until(partial(submit, table[game.to_act[0]], **request))
            game, made[table] = answer.game, made[table] + 1
            acknowledged.append(answer.event)
        return acknowledged

    def await_moves():
        before = dict(made)
        until(lambda: all(made[table] >= before[table] + 10 for table in tables))

    with ThreadPoolExecutor() as pool:
        players = [pool.submit(play, table) for table in tables]
        try:
            await_moves()
            wires.append(Rest(cleanup.enter_context(Worker(url, prefix=prefix))))
            await_moves()
            old.terminate()
            await_moves()
        finally:
            finished.set()
    for table, player in zip(tables, players, strict=True):
        stored = table.watcher.but(wire=wires[1]).events()[1:]
        assert [(e.version, e.time) for e in stored] == [
            (e.version, e.time) for e in player.result()
        ]


def test_a_seat_that_reaches_a_released_worker_does_not_become_claimable(side_by_side, cleanup):
    """The released worker records no presence. So it may hold a seat's stream only in a game in
    which nobody can claim, and in any other game the client has to find today's worker."""
    old, new = side_by_side
    plain, strict = Table(Caller(Rest(new))), Table(Caller(Rest(new)), away_time={"seconds": 5})
    balancer = cleanup.enter_context(Proxy(old.grpc_port))
    client = cleanup.enter_context(cardhall.Client(balancer.address))
    streams = [client.using(each.tokens[1]).stream_state(each.id) for each in (plain, strict)]
    assert not next(streams[0]).game.seats[0].connected
    balancer.target_port = new.grpc_port  # The client's open connection stays on the old worker.
    assert next(streams[1]).game.seats[0].connected
    for table, cause in (plain, "created with away_time"), (strict, "seat 1 is connected"):
        assert cause in table[2].attempt("ClaimTimeout", seat=1, action="ON_TIMEOUT_RESIGN").message

    watch(cleanup, plain[2])  # The released worker hears this news of presence, and passes over it.
    plain[1].move(SWAP)
    assert versions(events_of(read_to(streams[0], 2))) == [2]


def test_each_worker_takes_the_others_request_ids_and_feed_cursors(side_by_side):
    old, new = (Caller(Rest(worker), API_KEY) for worker in side_by_side)
    for first, second in (old, new), (new, old):
        cursor = first.ListChanges(from_now=True).cursor
        request = {"gridlock": {}, "name": "North", "pool": secret(), "request_id": secret()}
        one, again = first.FindMatch(**request), second.FindMatch(**request)
        assert (one.game.game_id, one.seat_token) == (again.game.game_id, again.seat_token)
        changed = second.ListChanges(cursor=cursor).games
        assert one.game.game_id in [game.game_id for game in changed]


def test_the_win_that_the_first_release_gave_when_nobody_arranged_stands(redis_server, cleanup):
    prefix, clock = secret(), {"move_time": {"seconds": 1}, "on_timeout": "ON_TIMEOUT_RESIGN"}
    with FirstReleaseWorker(redis_server.url, prefix=prefix) as old:
        table = Table(Caller(Rest(old)), shift={}, clock=clock)
        until(lambda: table.watcher.game().outcome.winner)
    new = table.watcher.but(
        wire=Rest(cleanup.enter_context(Worker(redis_server.url, prefix=prefix)))
    )
    assert (new.game().outcome.winner, new.game(at_version=3).seats[0].resigned) == (3, True)
    audit(new.game(), new.events())


def test_a_clone_without_the_history_is_told_so(tmp_path):
    run("git", "init", "-q", tmp_path)
    with pytest.raises(pytest.fail.Exception, match="git fetch --unshallow"):
        export(tmp_path, tmp_path)


def test_a_player_who_left_a_game_of_the_first_release_is_erased_with_no_manual_step(
    start_redis, start_worker
):
    server = start_redis()
    ann, bob = ({"name": f"{name} {secret()}", "player_id": secret()} for name in ("Ann", "Bob"))
    with FirstReleaseWorker(server.url) as old:
        left = Table(Caller(Rest(old)), seats=[OPEN, OPEN])
        left.operator.JoinGame(**ann)
        left.operator.but(seat=1).Resign()
        left.operator.JoinGame(**bob)
        left.join("Cat")
    assert ann["name"].encode() in everything_in(server.client)

    key = Caller(Rest(start_worker(redis_url=server.url)), API_KEY).but(game_id=left.id)
    [waiting] = key.ListGames(player_id=bob["player_id"], to_act=True).games
    assert waiting.game_id == left.id
    assert key.ErasePlayer(player_id=ann["player_id"]).game_count == 1
    for text in *ann.values(), digest(ann["player_id"]):
        assert text.encode() not in everything_in(server.client)
    assert key.events()[1].joined.name == "Former player"
    key.but(token=left.tokens[2]).Resign()
    audit(key.game(), key.events())
