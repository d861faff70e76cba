"""The checker passes real, faultless games, and catches each fault that is planted in one."""

import copy

import pytest
import uvloop

from cardhall.v1.event_pb2 import CAUSE_BOT, CAUSE_PLAYER, CAUSE_TIMEOUT, Event
from cardhall.v1.game_pb2 import STATUS_PLAYING
from cardhall.v1.service_pb2 import PlayResponse
from cardhall.v1.shift_pb2 import SHIFT_PHASE_TARGET_PLACE, SUIT_CLUBS
from cardhall_engine.table import Table, replay
from tests.chaos.checker import check, check_calls
from tests.chaos.crowd import Crowd
from tests.chaos.history import ASSIGNED, AUTOPLAY, PAUSED, Call, History, Join, Stream
from tests.chaos.report import Report
from tests.chaos.stored import read_stored
from tests.chaos.table_checks import check_banks, check_claims, check_outages, check_pauses
from tests.harness.records import Record

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def played(worker, redis_server):
    crowd = Crowd([(worker.grpc, worker.http)], games=12, seed=1)
    crowd.enough = True
    uvloop.run(crowd.play())
    for history in crowd.histories:
        read_stored(history, lambda _: redis_server.client)
    return crowd.histories


@pytest.fixture
def histories(played):
    return copy.deepcopy(played)


@pytest.fixture
def history(histories):
    """A game that people played to its end, with no refusal or retry to blur the account."""
    return next(
        history
        for history in reversed(histories)
        if all(event.cause == CAUSE_PLAYER for event in history.log)
        and len(history.log) > 20
        and not (history.places or history.log[0].created.clock.HasField("bank"))
        and not any(call.change in (ASSIGNED, AUTOPLAY, PAUSED) for call in history.calls)
    )


def kinds(history):
    return {violation.kind for violation in check(history)}


def rewrite(stream, messages):
    stream.messages = [message.SerializeToString() for message in messages]


def roll_back(history, version):
    """Leave Redis as it was at `version`: a log and a state that agree with each other."""
    table = Table.create(Table.decode(history.state).seating.config).table
    del history.log[version:]
    for event in history.log[1:]:
        table = replay(table, event).table
    history.state = table.encode()


def test_faultless_games_pass(played):
    assert [check(history) for history in played] == [[]] * len(played)


def test_a_lost_move(history):
    roll_back(history, len(history.log) - 1)
    assert "lost" in kinds(history)


def test_an_acknowledged_move_in_whose_place_is_another(history):
    first, *others = (call for call in history.calls[5:] if call.versions)
    first.change = next(call.change for call in others if call.change != first.change)
    assert kinds(history) == {"lost"}


def test_a_lost_game(history):
    history.state, history.log = b"", []
    assert kinds(history) == {"lost"}


def twins(history):
    """Two acknowledged calls in which one seat made the same move."""
    seen = {}
    for call in history.calls:
        if call.versions and seen.setdefault((call.seat, call.change), call) is not call:
            return seen[call.seat, call.change], call
    pytest.fail("no seat made a move twice")


def test_a_move_that_its_retry_doubled(history):
    first, second = twins(history)
    history.calls.remove(first)
    second.retries = 1
    assert kinds(history) == {"doubled"}


def test_a_repeated_request_that_made_a_second_version(history):
    first, second = twins(history)
    history.calls.remove(second)
    first.versions += second.versions
    assert kinds(history) == {"doubled"}


@pytest.mark.parametrize("retries", [0, 1])
def test_a_refused_move_that_was_stored(history, retries):
    call, _ = twins(history)
    call.versions, call.retries = [], retries
    assert kinds(history) == {"refused"}


@pytest.mark.parametrize(
    ("which", "retries", "found"), [(-1, 1, set()), (-1, 0, {"refused"}), (0, 1, {"refused"})]
)
def test_a_ban_excuses_only_the_last_call_and_only_if_it_went_unanswered(
    history, which, retries, found
):
    history.log.append(Event(version=len(history.log) + 1, seat=1, assigned={}))
    call = [call for call in history.calls if call.seat == 1 and call.versions][which]
    call.versions, call.retries, call.banned = [], retries, True
    assert {violation.kind for violation in check_calls(history)} == found


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda messages: messages[:4] + messages[5:], id="skipped"),
        pytest.param(lambda messages: messages[:5] + messages[4:], id="repeated"),
        pytest.param(lambda m: [*m[:4], m[5], m[4], *m[6:]], id="out of order"),
        pytest.param(lambda messages: messages[:-1], id="cut short"),
        pytest.param(lambda messages: messages[:5] + messages, id="restarted without notice"),
    ],
)
def test_a_gap(history, spoil):
    stream = history.streams[0]
    rewrite(stream, spoil([message for message in stream.read() if message.events]))
    assert kinds(history) == {"gap"}


@pytest.mark.parametrize(("announced", "found"), [(False, {"disagreement"}), (True, set())])
def test_an_undone_event_is_excused_only_by_history_lost(history, announced, found):
    stream = history.streams[0]
    seen, again = stream.read(), stream.read()
    seen[0].events[0].time.seconds -= 1
    again[0].history_lost = True
    rewrite(stream, seen[:5] + again if announced else seen)
    assert kinds(history) == found


def test_an_undone_card_or_ending_is_not_excused(history):
    stream = history.streams[0]
    seen, again = stream.read(), stream.read()
    for message in seen[:-1]:
        for event in message.events:
            event.time.seconds -= 1
    again[0].history_lost = True
    rewrite(stream, seen[:-1] + again)
    assert kinds(history) == {"early"}

    rewrite(stream, again)
    history.glimpses = [seen[-1].SerializeToString()]
    assert kinds(history) == set()
    seen[-1].game.update_time.seconds -= 1
    history.glimpses = [seen[-1].SerializeToString()]
    assert kinds(history) == {"early"}


@pytest.mark.parametrize(
    ("token", "shown", "found"),
    [("own", "First", set()), ("next", "First", {"leak"}), ("own", "Next", {"leak"})],
)
def test_a_join_that_got_the_next_occupants_token_or_view(history, token, shown, found):
    history.joins = [Join("Next", "next", "Next"), Join("First", token, shown)]
    assert kinds(history) == found


def test_a_stale_view(history):
    stream = history.streams[0]
    messages = stream.read()
    messages[5].game.version = len(history.log)
    rewrite(stream, messages)
    assert kinds(history) == {"disagreement"}


def test_a_log_that_does_not_lead_to_the_state(history):
    final_state, log = history.state, list(history.log)
    roll_back(history, len(log) - 1)
    history.log = log
    assert kinds(history) == {"replay", "stuck"}
    history.state = final_state
    history.log[10].seat = history.log[10].seat % 2 + 1
    assert "replay" in kinds(history)


def having(histories, trait):
    """The first game with an event of which `trait` holds, and that event."""
    return next((history, e) for history in histories for e in history.log if trait(e))


@pytest.fixture(params=["matched", "rematch"])
def placed(histories, request):
    return having(histories, lambda event: getattr(event.created, request.param))[0]


@pytest.mark.parametrize("other", [{"seat": 9}, {"token": "another"}, {"game_id": "another"}])
def test_a_repeat_that_got_another_place(placed, other):
    placed.places[1] = placed.places[1]._replace(**other)
    assert kinds(placed) == {"seating"}


def test_two_callers_who_were_told_of_one_seat(placed):
    placed.places.append(placed.places[0]._replace(name="Another"))
    assert kinds(placed) == {"lost"}


def test_a_caller_who_was_seated_without_being_told(placed):
    del placed.places[:2]
    assert kinds(placed) == {"doubled"}


def test_a_rematch_that_brought_back_a_banned_player(histories):
    last, ban = having(histories, lambda event: event.HasField("assigned"))
    rematch = next(history for history in histories if history.follows is last)
    last.log.remove(ban)
    assert kinds(rematch) == {"seating"}


def test_a_banned_token_that_still_sees_or_moves(histories):
    history, ban = having(histories, lambda event: event.HasField("assigned"))
    [substitute] = [stream for stream in history.streams if stream.since]
    substitute.since = 0
    assert kinds(history) == {"ban"}

    substitute.since = ban.version
    next(call for call in history.calls if call.since and call.versions).since = 0
    assert kinds(history) == {"ban"}


def test_a_token_that_was_refused_with_no_ban(history):
    history.calls.append(Call(1, b"", banned=True))
    assert kinds(history) == {"ban"}


def test_a_bot_that_moved_for_a_person_unasked(history):
    history.log[10].cause = CAUSE_BOT
    assert "autoplay" in kinds(history)


def test_a_switch_of_autoplay_that_nobody_asked_for(histories):
    history, _ = having(histories, lambda e: e.HasField("autoplay") and e.cause == CAUSE_PLAYER)
    history.calls = [call for call in history.calls if call.change != AUTOPLAY]
    assert kinds(history) == {"doubled"}


def test_a_bank_that_does_not_add_up(histories):
    history, _ = having(histories, lambda event: event.created.clock.HasField("bank"))
    stream = history.streams[0]
    messages = stream.read()
    messages[2].game.seats[0].time_left.seconds += 1
    rewrite(stream, messages)
    assert kinds(history) == {"bank"}


def test_a_timeout_with_time_in_the_bank(histories):
    history, _ = having(histories, lambda event: event.created.clock.HasField("bank"))
    first_turn = next(event for event in history.log if event.HasField("gridlock"))
    first_turn.cause = CAUSE_TIMEOUT
    assert "bank" in kinds(history)


def test_a_turn_that_a_resignation_passes_on_earns_its_increment():
    clock = {"bank": {"seconds": 10}, "increment": {"seconds": 1}}
    record = Record("shift", options={"skip_arranging": True}, clock=clock, first_seat=1)
    record.add(record.table.resign(1)).until(lambda table: table.turn_number == 2)
    game, log = record.game(), record.events()
    game.update_time.CopyFrom(log[-1].time)
    assert [seat.time_left.seconds for seat in game.seats] == [10, 11, 10]
    rewrite(stream := Stream(0, "grpc"), [PlayResponse(game=game)])
    history = History(log=log, streams=[stream])
    assert not list(check_banks(history, [change.table for change in record.changes]))


def test_a_move_during_a_pause():
    log = [Event(paused={}), Event(resumed={}), Event(gridlock={})]
    assert not list(check_pauses(History(log=log)))
    assert list(check_pauses(History(log=log[::2])))


@pytest.mark.parametrize(("after", "early"), [(4, True), (5, False)])
def test_a_claim_that_comes_too_early(after, early):
    log = [
        Event(created={"away_time": {"seconds": 5}}),
        Event(claimed_by=1, time={"seconds": after}),
    ]
    assert bool(list(check_claims(History(log=log)))) == early


@pytest.mark.parametrize("fault", [True, False])
@pytest.mark.parametrize("credited", [True, False])
def test_an_outage_is_credited_and_nothing_else_is(fault, credited):
    outage = {"duration": {"seconds": 8}, "end_time": {"seconds": 9}} if credited else None
    move = Event(cause=CAUSE_PLAYER, gridlock={}, time={"seconds": 10}, outage=outage)
    history = History(log=[Event(created={"clock": {"move_time": {"seconds": 30}}}), move])
    spans = [(1_000_000, 9_000_000)] if fault else []
    assert bool(list(check_outages(history, spans, spans))) == (fault != credited)


def show_seed(message, seat):
    message.game.deal_seed = "seed"


def show_deck(message, seat):
    if message.game.HasField("gridlock"):
        message.game.gridlock.deck.append("AS")


def show_gridlock_hand(message, seat):
    for hand in message.game.gridlock.hands:
        if hand.seat != seat:
            hand.cards.append("AS")


def show_drawn_card(message, seat):
    for event in message.events:
        if event.gridlock.move.HasField("draw") and event.seat != seat:
            event.gridlock.drawn = "AS"


def show_shift_hand(message, seat):
    for hand in message.game.shift.hands:
        if hand.seat != seat:
            hand.suits.append(SUIT_CLUBS)


def show_arrangement(message, seat):
    for event in message.events:
        if event.shift.move.HasField("arrange") and event.seat != seat:
            event.shift.move.arrange.suits.append(SUIT_CLUBS)


def show_card_in_transit(message, seat):
    view = message.game.shift
    if view.phase == SHIFT_PHASE_TARGET_PLACE and not view.swipe.in_transit:
        view.swipe.in_transit = SUIT_CLUBS


def show_card_pushed_out(message, seat):
    for report in (event.shift for event in message.events):
        if report.move.HasField("place") and seat not in (report.asker, report.target):
            report.pushed_out = SUIT_CLUBS


def show_card_placed_by_target(message, seat):
    for event in message.events:
        if event.shift.move.HasField("place") and not event.shift.suit:
            event.shift.suit = SUIT_CLUBS


@pytest.mark.parametrize("show", [f for name, f in globals().items() if name.startswith("show_")])
def test_a_leak_in_one_message(histories, show):
    for history in histories:
        for stream in history.streams:
            for index, message in enumerate(stream.read()):
                show(message, stream.seat)
                leaky = message.SerializeToString()
                if message.game.status == STATUS_PLAYING and leaky != stream.messages[index]:
                    stream.messages[index] = leaky
                    assert "leak" in kinds(history)
                    return
    pytest.fail("found no message to plant it in")


def test_a_run_without_faults_is_no_pass(played):
    report = Report("single", seed=1, resumes=[(4.9, "one game"), (5.1, "another")])
    for history in played:
        report.count(history)
    too_few, idle, slow = report.failures(moves=100_000, resume_within=5)
    assert "of 100,000 moves" in too_few
    assert "no Redis SIGKILL" in idle
    assert "5.1 s to resume" in slow
