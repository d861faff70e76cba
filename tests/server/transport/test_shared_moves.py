"""Moves that are encoded once."""

from cardhall.v1.game_pb2 import Move
from cardhall_server.transport import shared_moves


def test_moves_that_are_built_afresh_are_never_taken_for_earlier_ones(monkeypatch):
    monkeypatch.setattr(shared_moves, "_REMEMBERED", 5)
    shared = shared_moves.SharedMoves(lambda move: b"%d" % move.shift.rotate.count, b",")
    for first in range(100):
        counts = range(first, first + 1 + first % 3)
        moves = [Move(shift={"rotate": {"count": count}}) for count in counts]
        assert shared.encode(moves).decode() == ",".join(map(str, counts))
