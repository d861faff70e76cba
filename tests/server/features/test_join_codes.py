"""Join codes and ResolveCode."""

from collections import Counter
from functools import partial

from cardhall_server.features.join_codes import WRONG_GUESSES_PER_MINUTE
from tests.harness.callers import Grpc, Rest, refused
from tests.harness.tables import OPEN, Table, at_once, players, secret
from tests.harness.worker import API_KEY

WAITING = {"seats": [*players(1), OPEN], "join_code": True}


def test_a_code_leads_to_the_invitation_until_play_starts(api, elsewhere):
    request = WAITING | {"visibility": "VISIBILITY_PRIVATE", "request_id": secret()}
    table = Table(api, **request)
    code, stranger = table.created.join_code, api.but(wire=elsewhere)
    assert table.host.GetInvite().join_code == Table(api, **request).created.join_code == code

    front, back = code[:3], code[3:]
    for typed in code, code.lower(), f" {front}-{back}\n", " ".join(code), f"{front} \u2013 {back}":
        found = stranger.ResolveCode(code=typed)
        assert (found.game_id, found.invite_token) == (table.id, table.created.invite_token)
    with refused("INVALID_REQUEST", field="code"):
        stranger.ResolveCode(code=front)

    table.join()
    assert not table.host.GetInvite().join_code
    with refused("GAME_NOT_FOUND"):
        stranger.ResolveCode(code=code)


def test_only_a_waiting_table_that_asks_gets_a_code(rpc):
    assert not Table(rpc, join_code=True).created.join_code
    assert not Table(rpc, seats=WAITING["seats"]).created.join_code


def test_only_wrong_guesses_count_and_then_no_guess_is_answered(start_worker, connect):
    worker = start_worker()
    rpc, rest = connect(worker, Grpc), connect(worker, Rest)
    table = Table(rpc, **WAITING)
    code = table.created.join_code
    for _ in range(2 * WRONG_GUESSES_PER_MINUTE):
        assert rest.ResolveCode(code=code).game_id == table.id

    guesses = [partial(each.attempt, "ResolveCode", code="AAAAAA") for each in [rpc, rest] * 10]
    reasons = Counter(error.reason for error in at_once(guesses))
    assert reasons == {"GAME_NOT_FOUND": 10, "RATE_LIMITED": 10}
    with refused("RATE_LIMITED"):
        rest.ResolveCode(code=code)
    assert rest.but(token=API_KEY).ResolveCode(code=code).game_id == table.id
    lookups = [worker.metric("cardhall_code_lookups_total", result=r) for r in ("found", "wrong")]
    assert lookups == [2 * WRONG_GUESSES_PER_MINUTE + 1, 10]
