"""A knockout of eight players, in which Dee never comes and Gus sits down and walks away.

Usage: [CARDHALL_API_KEY=...] python tournament.py [HOST:PORT]
"""

import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from datetime import timedelta

import cardhall

LIMIT = timedelta(seconds=5)  # For coming to the table, and for being away from it.
hall = cardhall.Client(*sys.argv[1:], credential=os.getenv("CARDHALL_API_KEY"))
threads = ThreadPoolExecutor(20)


def attend(name: str, token: str, game_id: str) -> None:
    """What each player's own device does with its seat token."""
    me = hall.using(token)
    if name != "Dee":
        opponent = 2 if me.join_game(game_id).seat == 1 else 1
    if name not in ("Dee", "Gus"):
        playing = threads.submit(me.play(game_id).play_out, lambda g: random.choice(g.legal_moves))
        while wait([playing], timeout=1).not_done:
            with suppress(
                cardhall.PermissionDenied, cardhall.GameOver
            ):  # It is too early to claim.
                me.claim_timeout(game_id, opponent, cardhall.OnTimeout.ON_TIMEOUT_RESIGN)
        playing.result()


def duel(*names: str) -> str:
    """Returns who goes through. After a draw, that is the player who is named first."""
    rules, seats = cardhall.GridlockOptions(), map(cardhall.reserved_seat, names)
    new = hall.create_game(rules, seats, wait=LIMIT, forfeit=True, away_time=LIMIT, max_turns=20)
    tokens, game_id = [seat.token for seat in new.seat_tokens], new.game.game_id
    list(threads.map(attend, names, tokens, [game_id] * 2))
    outcome = hall.get_game(game_id).outcome
    winner, loser = reversed(names) if outcome.winner == 2 else names
    on_time = " on time" if any(result.timed_out for result in outcome.results) else ""
    print(f"  {winner} beats {loser}{on_time}\n", end="")  # One write, so threads do not mix lines.
    return winner


left = ["Ann", "Bo", "Cy", "Dee", "Eve", "Flo", "Gus", "Hal"]
while len(left) > 1:
    print(f"Round of {len(left)}")
    left = list(threads.map(duel, left[::2], left[1::2]))
print(f"{left[0]} wins the tournament")
