"""A complete bot. Make `choose` cleverer. Usage: python bot.py [HOST:PORT]"""

import random
import sys

import cardhall


def choose(game: cardhall.Game) -> cardhall.Move:
    return random.choice(game.legal_moves)


with cardhall.Client(*sys.argv[1:]) as client:
    new = client.create_game(cardhall.GridlockOptions(), ["My bot", cardhall.bot("greedy")])
    print(client.using(new.seat_tokens[0].token).play(new.game.game_id).play_out(choose).outcome)
