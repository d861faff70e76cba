"""The engine as a library. Times are CPU time, in this process."""

from random import Random
from time import process_time

from cardhall import GridlockOptions, ShiftOptions
from cardhall_engine import start

_MOVES = 10_000
_PASSES = 5


async def random_play():
    """Dealing, listing the legal moves and playing one, through the public names."""
    return {
        f"moves a second of random play, {name}": max(_rate(options, seats) for _ in range(_PASSES))
        for name, options, seats in [
            ("Gridlock", GridlockOptions(), 2),
            ("Shift", ShiftOptions(), 3),
        ]
    }


CHECKS = [random_play]


def _rate(options, seats):
    chance, moves, began = Random(0), 0, process_time()
    while moves < _MOVES:
        state = start(options, seats, seed=str(moves))
        while state.to_act:
            state = state.play(chance.choice(state.legal_moves()))
        moves += state.version - 1
    return moves / (process_time() - began)
