"""Tables of bots alone do not hold up a table where a person waits."""

from cardhall.v1.event_pb2 import CAUSE_BOT
from tests.harness.tables import Table
from tests.harness.wait import until

STRONG = {"bot": "BOT_STRONG"}


def test_a_persons_bot_goes_ahead_of_a_flood_of_bot_tables(start_worker, connect):
    worker = start_worker()
    api = connect(worker)
    for _ in range(300):
        Table(api, seats=[STRONG, STRONG], gridlock={})
    table = Table(api, seats=[{"name": "North"}, STRONG], gridlock={}, first_seat=1)

    before = worker.metric("cardhall_moves_total", cause="bot")
    for _ in range(5):
        table[1].move(table[1].game(include_legal_moves=True).legal_moves[0])
        until(lambda: table[1].game().to_act == [1])
    flood_moves = worker.metric("cardhall_moves_total", cause="bot") - before

    assert sum(event.cause == CAUSE_BOT for event in table.operator.events()) >= 5
    # In one queue, each of the five turns would wait for all 300 tables.
    assert flood_moves < 300
