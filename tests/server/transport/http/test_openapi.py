"""The OpenAPI document is true to the server."""

import json
from random import Random

import pytest
import schemathesis
from jsonschema import ValidationError

from tests.harness.callers import ROUTES, Refused, Rest
from tests.harness.tables import OPEN, Table, gridlock_position, players, shift_position


class CheckedRest(Rest):
    """Holds each request and its response against the document."""

    def __init__(self, worker, contract):
        super().__init__(worker)
        self.contract = contract

    def send(self, rpc, request, headers):
        verb, target, body = self.prepare(rpc, request)
        with self.open(verb, target, body, headers) as response:
            reply = self.contract.check(rpc, response)
        if body and "error" not in reply:
            schema = self.contract.operation(rpc)["requestBody"]["content"]["application/json"]
            self.contract.validate(json.loads(body), schema["schema"])
        return reply

    def call(self, rpc, request, headers):
        reply = self.send(rpc, request, headers)
        if "error" in reply:
            raise Refused.from_json(json.dumps(reply))
        return self.parse(rpc, json.dumps(reply))

    def stream(self, rpc, request, headers):
        yield self.call(rpc, request, headers)


@pytest.fixture
def checked(rest, worker, contract):
    return rest.but(wire=CheckedRest(worker, contract))


def test_the_document_is_valid_and_has_every_route(contract):
    schemathesis.openapi.from_dict(json.loads(contract.text)).validate()
    operations = [op for path in contract.document["paths"].values() for op in path.values()]
    assert sorted(operation["operationId"] for operation in operations) == sorted([*ROUTES, "Play"])
    assert all(contract.operation(rpc)["operationId"] == rpc for rpc in ROUTES)


@pytest.mark.parametrize(
    "options",
    [
        {"gridlock": gridlock_position()},
        {"shift": shift_position(*["HSCDHSCD"] * 3)},
        {"shift": {}},
    ],
)
def test_a_whole_game_keeps_to_the_document(checked, options):
    seats = [*players(1 if "shift" in options else 0), OPEN, OPEN]
    clock = {"move_time": {"seconds": 600, "nanos": 500_000_000}}
    table = Table(checked, seats=seats, max_turns=6, clock=clock, labels={"a": "b"}, **options)
    table[table.join().seat].Resign()
    table.join()
    table.join()
    *_, last = table.play(Random(6))
    assert table.watcher.events()[-1].outcome == last.game.outcome
    assert table.watcher.attempt("StreamState", after_version=0).events
    assert table.operator.attempt("StreamChanges").cursor
    assert table.operator.ListGames(page_size=2).games
    assert table[1].attempt("Resign").reason == "GAME_OVER"
    table.operator.DeleteGame()


@pytest.mark.parametrize("actions", [{}, {"draw": {}, "skip": {}}])
def test_the_document_asks_for_exactly_one_choice(contract, actions):
    schema = {"$ref": "#/components/schemas/GridlockMove"}
    contract.validate({"draw": {}}, schema)
    with pytest.raises(ValidationError):
        contract.validate(actions, schema)
