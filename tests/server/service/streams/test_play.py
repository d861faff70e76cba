"""Play: a seat's moves and news on one gRPC stream."""

import queue
from random import Random

import grpc
import pytest
from grpc_status import rpc_status

from cardhall.v1.service_pb2 import PlayRequest
from tests.harness.callers import PATIENCE, Refused
from tests.harness.tables import DRAW, SWAP, Table, events_of, read_to, read_until, versions


class Play:
    """An open stream, and all that it has said."""

    def __init__(self, caller):
        self._outbox = queue.SimpleQueue()
        self.heard = []
        self.call = caller.wire.stub.Play(
            iter(self._outbox.get, None), metadata=[*caller.headers.items()], timeout=PATIENCE
        )

    def __iter__(self):
        for message in self.call:
            self.heard.append(message)
            yield message

    def send(self, **step):
        self._outbox.put(PlayRequest(**step))

    def answer(self):
        return read_until(self, lambda message: message.request_id)[-1]

    def submit(self, move, **fields):
        self.send(submit={"move": move, **fields})
        return self.answer()

    def stop_sending(self):
        self._outbox.put(None)

    def failure(self):
        with pytest.raises(grpc.RpcError) as caught:
            list(self)
        return Refused(rpc_status.from_call(caught.value))


@pytest.fixture
def play(cleanup):
    """Opens a stream, and unless told otherwise attaches it and reads its first message."""

    def open_stream(caller, attach=True, **fields):
        stream = Play(caller)
        cleanup.callback(stream.stop_sending)
        cleanup.callback(stream.call.cancel)
        if attach:
            stream.send(attach={"game_id": caller.game_id, **fields})
            next(iter(stream))
        return stream

    return open_stream


def test_two_seats_play_a_whole_game_through_two_workers(rpc, wires, play):
    table, chance = Table(rpc, gridlock={}, seed="play"), Random(5)
    seats = {n: play(table[n].but(wire=wires[n - 1]), include_legal_moves=True) for n in (1, 2)}
    game = table.created.game
    while game.to_act:
        seat = seats[game.to_act[0]]
        if seat.heard[-1].game.version < game.version:
            read_to(seat, game.version)
        move = chance.choice(seat.heard[-1].game.legal_moves)
        answer = seat.submit(move, expected_version=game.version)
        assert answer.move_version == game.version + 1 == events_of(seat.heard)[-1].version
        game = answer.game
    for seat in seats.values():
        list(seat)
        assert seat.call.code() == grpc.StatusCode.OK
        assert versions(events_of(seat.heard)) == list(range(2, game.version + 1))
        assert seat.heard[-1].game.outcome == game.outcome


def test_submits_are_answered_in_order_and_a_refusal_leaves_the_stream_open(rpc, play):
    table = Table(rpc)
    seat = play(table[1])
    submits = {
        "shape": {},
        "other game": {"move": SWAP, "game_id": Table(rpc).id},
        "version": {"move": SWAP, "expected_version": 7},
        "fine": {"move": SWAP, "game_id": table.id},
        "turn": {"move": SWAP},
    }
    for request_id, fields in submits.items():
        seat.send(submit={"request_id": request_id, **fields})
    answers = [seat.answer() for _ in submits]
    assert [answer.request_id for answer in answers] == list(submits)
    assert [answer.move_version or Refused(answer.error).reason for answer in answers] == [
        "INVALID_REQUEST",
        "INVALID_REQUEST",
        "VERSION_CONFLICT",
        2,
        "NOT_YOUR_TURN",
    ]
    assert Refused(answers[-1].error).args == table[1].attempt("SubmitMove", move=SWAP).args


def test_ids_and_cursors_are_shared_with_the_other_calls(rpc, rest, play):
    table = Table(rest)
    cursor = table[1].attempt("StreamState").cursor
    table[1].move(SWAP, request_id="a")
    seat = play(table[1].but(wire=rpc.wire), cursor=cursor)
    assert seat.submit(SWAP, request_id="a").move_version == 2
    assert Refused(seat.submit(DRAW, request_id="a").error).reason == "REQUEST_ID_REUSED"
    assert versions(events_of(seat.heard)) == [2]


def test_a_watcher_may_attach_but_not_move(rpc, play):
    table = Table(rpc)
    watcher = play(table.watcher)
    assert Refused(watcher.submit(SWAP).error).reason == "CREDENTIAL_REQUIRED"
    table.swap()
    assert versions(events_of(read_to(watcher, 2))) == [2]


def test_a_key_plays_for_the_seat_that_it_names(rpc, play):
    answer = play(Table(rpc).operator.but(seat=1)).submit(DRAW)
    assert answer.events[-1].gridlock.drawn == "AH"


def test_news_goes_on_after_the_caller_stops_sending(rpc, play):
    table = Table(rpc)
    seat = play(table[1])
    seat.send(submit={"move": SWAP})
    seat.stop_sending()
    assert seat.answer().move_version == 2
    table[2].Resign()
    assert list(seat)[-1].game.outcome.winner == 1


def test_a_stream_must_begin_with_a_good_attach(rpc, play):
    table = Table(rpc)
    for caller, step, reason in [
        (table[1], {"submit": {"game_id": table.id, "move": SWAP}}, "INVALID_REQUEST"),
        (table[1], {}, "INVALID_REQUEST"),
        (table[1].but(token="wrong"), {"attach": {"game_id": table.id}}, "BAD_CREDENTIAL"),
    ]:
        stream = play(caller, attach=False)
        stream.send(**step)
        assert stream.failure().reason == reason
    assert table.watcher.game().version == 1


def test_a_second_attach_is_refused_like_a_bad_submit(rpc, play):
    table = Table(rpc)
    seat = play(table[1])
    seat.send(attach={"game_id": table.id})
    assert Refused(seat.answer().error).reason == "INVALID_REQUEST"
    assert seat.submit(SWAP).move_version == 2


def test_a_submit_may_ask_for_legal_moves_in_its_own_answer(rpc, play):
    north = play(Table(rpc)[1])
    drawn = north.submit(DRAW, include_legal_moves=True)
    assert [move.gridlock.WhichOneof("action") for move in drawn.game.legal_moves] == [
        "discard"
    ] * 5
    assert not north.submit(DRAW).game.legal_moves
