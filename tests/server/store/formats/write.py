"""Has a real worker write a new format's fixture: `python -m tests.server.store.formats.write`.

A released format's fixture is never written again.
"""

import json
from contextlib import closing
from random import Random

import psutil
from google.protobuf.json_format import MessageToDict

from cardhall.v1 import gridlock_pb2, shift_pb2
from cardhall.v1.game_pb2 import STATUS_FINISHED
from cardhall_server.store.codec import NEWEST_FORMAT
from tests.harness.callers import Caller, Grpc
from tests.harness.redis_server import RedisServer
from tests.harness.tables import OPEN, Table, gridlock_position, players, secret
from tests.harness.wait import until
from tests.harness.worker import Worker
from tests.server.store.formats import fixture

NORTH = {"name": "North ♠", "player_id": "north"}
BOT = {"bot": "BOT_GREEDY"}
KINDS = {"shift": {"shift": {"skip_arranging": True}}, "gridlock": {"gridlock": {}}}


class Recorded(Table):
    """Remembers its requests, so that a test can send them again."""

    def __init__(self, api, **request):
        self.request = {"max_turns": 10, "seats": players(3), "request_id": secret()} | request
        super().__init__(api, **self.request)
        self.repeats = []

    def act(self, role, rpc, **fields):
        request = fields | {"request_id": secret()}
        answer = getattr(self.watcher.but(token=self.credentials[role]), rpc)(**request)
        if rpc == "JoinGame":
            self.tokens[answer.seat] = answer.seat_token
        if "move" in request:
            request["move"] = MessageToDict(request["move"], preserving_proto_field_name=True)
        self.repeats.append({"as": role, "rpc": rpc, "request": request})

    @property
    def credentials(self):
        seats = {f"seat {seat}": token for seat, token in self.tokens.items()}
        return {"guest": self.created.invite_token, **seats}

    def play_until(self, reached, chance):
        while not reached(game := self.operator.game()) and game.to_act:
            seat = game.to_act[0]
            move = chance.choice(self[seat].game(include_legal_moves=True).legal_moves)
            self.act(f"seat {seat}", "SubmitMove", move=move)
        return reached(game)


def played(api):
    """Games that people have played up to some point."""
    chance = Random(1)
    endgame = {"seats": players(2), "gridlock": gridlock_position(deck=""), "max_turns": 0}
    goals = {
        "shift arranging": ({"shift": {"distinct_pairs": True}}, lambda g: g.version == 2),
        "gridlock last round": (endgame, lambda g: g.gridlock.last_round and g.version > 1),
        "gridlock completed": (endgame, lambda g: g.status == STATUS_FINISHED),
        "gridlock after a draw": (
            {"gridlock": {"diagonals": True, "aces_high": True}},
            lambda g: g.gridlock.phase == gridlock_pb2.GRIDLOCK_PHASE_DISCARD,
        ),
    }
    for step in "give", "asker place", "target place":
        phase = shift_pb2.ShiftPhase.Value(f"SHIFT_PHASE_{step.upper().replace(' ', '_')}")
        goals[f"shift {step}"] = KINDS["shift"], lambda g, phase=phase: g.shift.phase == phase
    for kind, options in KINDS.items():
        extras = {"labels": {"event": "ladder"}, "visibility": "VISIBILITY_PRIVATE", "seed": kind}
        goals[f"{kind} seeded, private, labelled"] = options | extras, lambda g: g.turn_number == 3
        goals[f"{kind} turn limit"] = options | {"max_turns": 3}, lambda g: not g.to_act

    for name, (request, reached) in goals.items():
        while not (table := Recorded(api, **request)).play_until(reached, chance):
            table.operator.DeleteGame()
        yield name, table


def seated(api, kind):
    """Games in which people come, go, and stay away."""
    options = KINDS[kind]
    table = Recorded(api, **options, seats=[NORTH, OPEN, OPEN], visibility="VISIBILITY_LISTED")
    table.join()
    table[2].Resign()
    table.act("guest", "JoinGame", name="East")
    yield "waiting", table

    for name, seats in ("one resigned", [3]), ("last seat left", [3, 2]):
        table = Recorded(api, **options, seats=[NORTH, *players(2)], first_seat=1)
        for seat in seats:
            table.act(f"seat {seat}", "Resign")
        yield name, table

    clock = {"move_time": {"seconds": 1}}
    table = Recorded(api, **options, seats=[NORTH, BOT, BOT], clock=clock, max_turns=0)
    until(lambda: table.operator.game().status == STATUS_FINISHED)
    yield "abandoned", table


def due(api, kind):
    """Games in which the server has something to do as soon as they are loaded."""
    options = KINDS[kind] | {"first_seat": 1}
    yield "due for a bot", Recorded(api, **options, seats=[BOT, NORTH, BOT])
    yield "due for a bot, with no person", Recorded(api, **options, seats=[BOT] * 3)
    clock = {"move_time": {"seconds": 20}, "on_timeout": "ON_TIMEOUT_RESIGN"}
    yield "due for a timeout", Recorded(api, **options, clock=clock)


def write(server, worker, api):
    tables = dict(played(api))
    tables |= {f"{kind} {name}": table for kind in KINDS for name, table in seated(api, kind)}
    [thinker] = psutil.Process(worker.pid).children()
    thinker.suspend()
    tables |= {f"{kind} {name}": table for kind in KINDS for name, table in due(api, kind)}

    games = {}
    for name, table in tables.items():
        game = {"id": table.id, "create": table.request, "tokens": table.credentials}
        games[name] = game | {"repeats": table.repeats[-2:], **fixture.observe(api, game)}
    return {
        "games": games,
        "listings": fixture.list_games(api),
        "redis": fixture.dump(server.client),
    }


def outline(value, depth):
    """JSON with one line for each value at `depth`."""
    if not depth or not value or not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if isinstance(value, list):
        return "[\n" + ",\n".join(outline(item, 0) for item in value) + "\n]"
    return "{\n" + ",\n".join(f'"{k}": {outline(v, depth - 1)}' for k, v in value.items()) + "\n}"


if __name__ == "__main__":
    file = fixture.FOLDER / f"{NEWEST_FORMAT.decode()}.json"
    if file.exists():
        raise SystemExit(f"{file.name} has been written already")
    longest = "--keep-unfinished=3650d", "--keep-finished=3650d"
    with (
        RedisServer() as server,
        Worker(server.url, *longest) as worker,
        closing(Grpc(worker)) as wire,
    ):
        file.write_text(outline(write(server, worker, Caller(wire, worker.api_key)), 3) + "\n")
