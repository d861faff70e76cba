"""Plays a game of Shift and one of Gridlock, each as one person against the server's bots.

Usage: python both_games.py [HOST:PORT]
Set CARDHALL_API_KEY if the server needs a key to create games.
"""

import os
import random
import sys

from google.protobuf.text_format import MessageToString

import cardhall


def play(
    client: cardhall.Client, options: cardhall.ShiftOptions | cardhall.GridlockOptions
) -> None:
    seats: list[str | cardhall.SeatSpec] = ["North", cardhall.bot("greedy"), cardhall.bot("greedy")]
    created = client.create_game(options, seats, max_turns=60)
    print(cardhall.GameKind.Name(created.game.kind), created.game.game_id)

    with client.using(created.seat_tokens[0].token).play(created.game.game_id) as north:
        for game in north.turns():
            move = random.choice(game.legal_moves)
            north.submit(move)
            print(f"  turn {game.turn_number}: {MessageToString(move, as_one_line=True)}")

    for seat, result in zip(north.game.seats, north.game.outcome.results, strict=True):
        print(f"  seat {seat.seat}, {seat.name}: {cardhall.Result.Name(result.result)}")


with cardhall.Client(*sys.argv[1:], credential=os.environ.get("CARDHALL_API_KEY")) as client:
    play(client, cardhall.ShiftOptions(short_shift=True, skip_arranging=True))
    play(client, cardhall.GridlockOptions())
