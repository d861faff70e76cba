"""Cardhall's games as a library: the code that the server runs, with no server round it.

    state = start(GridlockOptions(), seats=2, seed="first")
    while not state.outcome:
        state = state.play(state.legal_moves()[0])

It takes and returns the API's own messages. docs/bots.md is the guide, and
docs/adding-a-game.md shows how to write a game. The names below and the modules `pettingzoo` and
`testing` are public. Every other module is private.
"""

from cardhall_engine.bots import BOTS
from cardhall_engine.errors import (
    GameFault,
    GameOver,
    IllegalMove,
    InvalidRequest,
    NotYourTurn,
    Refusal,
)
from cardhall_engine.exports import Record, read_games
from cardhall_engine.games import pack, unpack
from cardhall_engine.games.definition import Strategy
from cardhall_engine.games.encoding import Encoding
from cardhall_engine.games.rules import ALL_SEEING, WATCHER, Rules, Setup, shuffled
from cardhall_engine.state import State, sample, start

__all__ = [
    "ALL_SEEING",
    "BOTS",
    "WATCHER",
    "Encoding",
    "GameFault",
    "GameOver",
    "IllegalMove",
    "InvalidRequest",
    "NotYourTurn",
    "Record",
    "Refusal",
    "Rules",
    "Setup",
    "State",
    "Strategy",
    "pack",
    "read_games",
    "sample",
    "shuffled",
    "start",
    "unpack",
]
