"""What was written against the release keeps working. All that is expected is read from it.

One file, so that a run installs the release once.
"""

import json
import random
import re
import sys
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from jsonschema import validate
from prometheus_client.parser import text_string_to_metric_families

from cardhall.v1.event_pb2 import CAUSE_BOT, CAUSE_TIMEOUT
from cardhall_engine.table.audit import audit
from tests.harness.callers import Caller, Grpc, Rest
from tests.harness.programs import CHART, fetch, run
from tests.harness.project import ROOT
from tests.harness.release import ReleasedWorker, export, release
from tests.harness.tables import (
    OPEN,
    SWAP,
    Table,
    events_of,
    players,
    read_to,
    read_until,
    secret,
    versions,
)
from tests.harness.wait import until
from tests.harness.worker import API_KEY, Worker

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent


def python(version, *arguments):
    """Runs an interpreter that sees only what is installed in it."""
    program = release().python if version == "released" else sys.executable
    return run(program, "-I", *arguments, timeout=60)


def lost(released, today):
    assert released, "nothing was read from the release"
    return sorted(set(released) - set(today))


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


def test_no_function_or_command_needs_more_than_it_did(surfaces):
    released, today = (surface["needs"] for surface in surfaces)
    more = {name: set(today.get(name, ())) - set(needs) for name, needs in released.items()}
    assert {name: needs for name, needs in more.items() if needs} == {}


def test_the_server_package_still_runs_as_the_command():
    def words(version):
        usage = python(version, "-m", "cardhall_server", "--help")
        return re.findall(r"^(?:Usage:| ) ([\w-]+)", usage, re.MULTILINE)

    assert lost(words("released"), words("today")) == []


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


@pytest.mark.parametrize(
    ("before", "after"),
    [(ReleasedWorker, Worker), (Worker, ReleasedWorker)],
    ids=["upgrade", "rollback"],
)
def test_one_version_runs_the_clock_and_the_bot_that_the_other_left(
    redis_server, cleanup, before, after
):
    prefix = secret()
    with before(redis_server.url, prefix=prefix) as worker:
        seats, clock = [{"name": "Absent"}, {"bot": "BOT_GREEDY"}], {"move_time": {"seconds": 1}}
        table = Table(Caller(Rest(worker)), gridlock={}, seats=seats, clock=clock, first_seat=1)
    worker = cleanup.enter_context(after(redis_server.url, prefix=prefix))
    with table.watcher.but(wire=Rest(worker)).StreamState(after_version=0) as stream:
        seen = read_until(stream, lambda news: CAUSE_BOT in [event.cause for event in news.events])
    assert CAUSE_TIMEOUT in [event.cause for event in events_of(seen)]


HOUR, BOT = {"seconds": 3600}, {"bot": "BOT_RANDOM"}
USES_OF_WHAT_IS_NEW = {
    "a wait": ({"wait": {"time": HOUR}}, None),
    "a bank": ({"clock": {"bank": HOUR}}, None),
    "autoplay on a timeout": (
        {"clock": {"move_time": HOUR, "on_timeout": "ON_TIMEOUT_AUTOPLAY"}},
        None,
    ),
    "AssignSeat": ({}, lambda table: table.assign(2, {"name": "South"})),
    "StartGame": ({"seats": [*players(1), OPEN]}, lambda table: table.host.StartGame()),
    "EndGame": ({}, lambda table: table.operator.EndGame()),
    "SetAutoplay": ({"allow_hints": True}, lambda table: table[2].SetAutoplay(**BOT)),
}


@pytest.mark.parametrize("use", USES_OF_WHAT_IS_NEW)
def test_a_released_worker_lets_go_of_a_game_at_the_first_commit_that_it_could_misplay(
    side_by_side, use
):
    (old, new), (terms, change) = map(Rest, side_by_side), USES_OF_WHAT_IS_NEW[use]
    table = Table(Caller(new), **terms)
    if change:
        assert table.watcher.but(wire=old).game().version == 1
        change(table)
    table[1].attempt("SubmitMove", move=SWAP)  # A plain move does not bring it back.
    for rpc in "GetGame", "ListEvents", "Resign":
        assert table[1].but(wire=old).attempt(rpc).reason == "FORMAT_TOO_NEW"


@pytest.mark.parametrize("keyed", [True, False])
def test_a_game_that_needs_nothing_new_is_still_shared(side_by_side, keyed):
    old, new = (Caller(Rest(worker), API_KEY if keyed else None) for worker in side_by_side)
    seats = [{"name": "North", "player_id": "north" if keyed else ""}, OPEN]
    for first, second in (old, new), (new, old):
        request = {"gridlock": {}, "seats": seats, "clock": {"move_time": HOUR}}
        request["request_id"] = secret()
        one, again = first.CreateGame(**request), second.CreateGame(**request)
        assert (one.game.game_id, one.seat_tokens) == (again.game.game_id, again.seat_tokens)
        game_id = one.game.game_id
        host = new.but(token=one.host_token or again.host_token, game_id=game_id)
        assert not host.AssignSeat(seat=2, occupant=OPEN).HasField("event")
        old.but(token=host.GetInvite().invite_token, game_id=game_id).JoinGame(name="South")
        new.but(token=one.seat_tokens[0].token, game_id=game_id).Resign(expected_version=2)
        assert old.but(game_id=game_id).game().outcome.winner == 2
        assert host.game().allow_rematch == (first is new and not keyed)
        audit(host.game(), host.events())


def test_the_win_that_the_release_gave_when_nobody_arranged_stands(redis_server, cleanup):
    prefix, clock = secret(), {"move_time": {"seconds": 1}, "on_timeout": "ON_TIMEOUT_RESIGN"}
    with ReleasedWorker(redis_server.url, prefix=prefix) as old:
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


def test_reindex_brings_the_releases_games_into_the_new_indexes(side_by_side, redis_server):
    with closing(Grpc(side_by_side[0])) as old, closing(Grpc(side_by_side[1])) as new:
        key = Caller(new, API_KEY)
        ann, bob, cat = ({"name": name, "player_id": secret()} for name in ("Ann", "Bob", "Cat"))
        left = Table(Caller(old), seats=[OPEN, OPEN])
        left.operator.JoinGame(**ann)
        left.operator.but(seat=1).Resign()
        seated = Table(Caller(old), seats=[cat, bob])
        key.ErasePlayer(player_id=cat["player_id"])
        assert key.GetGame(game_id=seated.id).game.seats[0].name == "Former player"

        moved = Table(key, seats=[ann, bob])
        moved[1].but(wire=old).move(SWAP)
        assert not key.ListGames(player_id=ann["player_id"], to_act=True).games
        for _ in range(2):
            flags = f"--redis-url={redis_server.url}", f"--redis-prefix={side_by_side[1].prefix}"
            assert "Games indexed" in python("today", "-m", "cardhall_server", "reindex", *flags)
        [waiting] = key.ListGames(player_id=bob["player_id"], to_act=True).games
        assert waiting == moved.operator.game()

        key.ErasePlayer(player_id=ann["player_id"])
        assert key.ListEvents(game_id=left.id).events[1].joined.name == "Former player"
        assert left.watcher.attempt("GetGame").reason == "FORMAT_TOO_NEW"
