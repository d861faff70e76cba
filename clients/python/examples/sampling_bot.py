"""Beats the greedy bot at Gridlock: cardhall arena gridlock sampling_bot:choose greedy"""

from collections.abc import Sequence
from random import Random

from cardhall import Event, Game, Move
from cardhall_engine import BOTS, State, sample


def lead(state: State, seat: int) -> int:
    scores = [hand.score for hand in state.view(0).gridlock.hands]
    return scores.pop(seat - 1) - max(scores)


def choose(game: Game, events: Sequence[Event], chance: Random) -> Move:
    me = game.viewer_seat
    worlds = [sample(game, events, chance) for _ in range(5)]  # Guesses at the hidden cards.

    def lead_a_round_later(state: State) -> int:
        for _ in game.seats:  # Everyone replies greedily, and then so do we.
            if state.to_act:
                state = state.play(BOTS["greedy"](state.view(), [], chance))
        return lead(state, me)

    moves = chance.sample(game.legal_moves, len(game.legal_moves))
    moves.sort(key=lambda move: -lead(worlds[0].play(move), me))
    return max(moves[:6], key=lambda m: sum(lead_a_round_later(w.play(m)) for w in worlds))
