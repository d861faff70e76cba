"""What the client does with each answer that a bad day can bring."""

import pytest

import cardhall
from cardhall import Event, Game, Status, gridlock
from cardhall.v1 import service_pb2 as api
from tests.clients.python.scripted import RECEIVE, ScriptedServer, status
from tests.clients.python.tables import versions
from tests.harness.wait import until

DRAINING = status("UNAVAILABLE", "DRAINING", retry_after=0)
GONE = status("NOT_FOUND", "GAME_NOT_FOUND")


def news(version, *events, over=False, kind=api.StreamStateResponse, **more):
    state = Status.STATUS_FINISHED if over else Status.STATUS_PLAYING
    return kind(
        game=Game(game_id="g", version=version, status=state),
        events=[Event(version=event) for event in events],
        cursor=f"after {events[-1] if events else version}",
        **more,
    )


def played(*arguments, **options):
    return news(*arguments, kind=api.PlayResponse, **options)


@pytest.fixture
def client(connect, scripted):
    return connect(scripted.address)


def test_a_retry_keeps_its_id_and_waits_as_told(client, scripted):
    scripted.then(DRAINING).then(status("RESOURCE_EXHAUSTED", "RATE_LIMITED", retry_after=0.3))
    scripted.then(api.ResignResponse()).then(api.ResignResponse())
    client.resign("g")
    client.resign("g")
    first, second, third, another = scripted.heard
    assert first.request == second.request == third.request != another.request
    assert third.time - second.time >= 0.3


@pytest.mark.parametrize(
    ("answer", "raised"),
    [
        (status("INTERNAL", "INTERNAL"), cardhall.ServerError),
        (status("FAILED_PRECONDITION", "SEAT_RESIGNED"), cardhall.SeatResigned),
        (status("FAILED_PRECONDITION", "A_REASON_YET_TO_COME"), cardhall.FailedPrecondition),
        (status("RESOURCE_EXHAUSTED", "RATE_LIMITED", retry_after=60), cardhall.ResourceExhausted),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_what_cannot_succeed_in_time_is_raised_at_once(client, scripted, answer, raised):
    scripted.then(answer)
    with pytest.raises(raised):
        client.resign("g")
    assert len(scripted.heard) == 1


def test_an_unknown_outcome_is_never_reported_as_a_refusal(client, scripted):
    scripted.then(DRAINING).then(status("RESOURCE_EXHAUSTED", "STORE_FULL", retry_after=60))
    with pytest.raises(cardhall.OutcomeUnknown) as raised:
        client.resign("g")
    assert raised.value.request_id == scripted.requests[0].request_id


def test_calls_take_turns_over_all_addresses(connect, scripted):
    with ScriptedServer() as other:
        for server in [scripted, other] * 2000:
            server.then(api.GetGameResponse(game=Game(game_id=server.address)))
        client = connect(f"ipv4:{scripted.address},{other.address}")
        until(lambda: client.get_game("g").game_id != client.get_game("g").game_id)
    assert {client.get_game("g").game_id for _ in range(4)} == {scripted.address}


def test_a_delete_whose_answer_was_lost_succeeds(client, scripted):
    scripted.then(DRAINING).then(GONE)
    client.delete_game("g")
    assert len(scripted.heard) == 2


def test_only_the_whole_history_and_the_outcome_end_a_stream(client, scripted):
    scripted.then().then(news(2, 1, 2)).then(news(5, 3, 4, over=True))
    scripted.then(news(5, 5, over=True), DRAINING)
    assert versions(client.stream_state("g", after_version=0)) == [1, 2, 3, 4, 5]
    assert [(r.HasField("after_version"), r.cursor) for r in scripted.requests] == [
        (True, ""),
        (True, ""),
        (False, "after 2"),
        (False, "after 4"),
    ]


def test_changes_have_no_end(client, scripted):
    scripted.then(api.StreamChangesResponse(cursor="b")).then(status("UNAUTHENTICATED", "BAD"))
    with pytest.raises(cardhall.Unauthenticated):
        list(client.stream_changes(cursor="a"))
    assert [request.cursor for request in scripted.requests] == ["a", "b"]


def test_a_stream_gives_up_after_the_longest_outage(connect, scripted):
    scripted.then(news(1), DRAINING)
    with pytest.raises(cardhall.Unavailable):
        list(connect(scripted.address, max_outage=0).stream_state("g"))


def test_a_submit_is_sent_again_until_it_has_a_verdict(client, scripted):
    scripted.then(played(1), RECEIVE)
    busy = api.PlayResponse(request_id="mine", error=status("RESOURCE_EXHAUSTED", "BUSY", 0))
    done = played(3, 3, request_id="mine", move_version=2)
    unsure = api.PlayResponse(request_id="mine", error=DRAINING)
    scripted.then(played(2, 2), RECEIVE, unsure, RECEIVE).then(
        played(2), RECEIVE, busy, RECEIVE, done
    )
    with client.play("g") as player:
        assert player.submit(gridlock.draw(), request_id="mine").event.version == 2
        assert versions([next(player.updates())]) == [2, 3]
    cursors = [step.attach.cursor for step in scripted.requests if step.HasField("attach")]
    submits = [step.submit for step in scripted.requests if step.HasField("submit")]
    assert cursors == ["", "after 1", "after 2"]
    assert [(s.request_id, s.expected_version) for s in submits] == [("mine", 1)] * 4


def test_a_last_move_is_confirmed_though_the_stream_ends_first(client, scripted):
    scripted.then(played(1), RECEIVE, DRAINING).then(played(2, 2, over=True))
    scripted.then(api.SubmitMoveResponse(event=Event(version=2)))
    with client.play("g") as player:
        assert player.submit(gridlock.draw()).event.version == 2
        assert not list(player.turns())
    assert scripted.requests[-1] == scripted.requests[1].submit


def test_lost_history_drops_the_events_that_a_player_has_not_handed_on(client, scripted):
    lost = played(2, 1, 2, history_lost=True, request_id="mine", move_version=2)
    scripted.then(played(3, 2, 3), RECEIVE, lost)
    with client.play("g") as player:
        player.submit(gridlock.draw(), request_id="mine")
        update = next(player.updates())
    assert (update.history_lost, versions([update])) == (True, [1, 2])
