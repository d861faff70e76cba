"""Asking a user's bot for a move, and telling its author what went wrong."""

import reprlib
import traceback
from collections.abc import Sequence
from random import Random

from google.protobuf import text_format

from cardhall.v1.event_pb2 import Event
from cardhall.v1.game_pb2 import Game, Move
from cardhall_engine.games import pack
from cardhall_engine.games.definition import Strategy


class BotFault(Exception):
    """A bot or a game's rules failed. The message is for the author, and may name cards."""


def ask(bot: str, strategy: Strategy, game: Game, events: Sequence[Event], chance: Random) -> Move:
    """Returns the bot's move without checking that it is legal. Raises `BotFault`."""
    where = _where(bot, game)
    try:
        move = strategy(game, tuple(events), chance)
    except (Exception, SystemExit) as error:
        own_frames = error.__traceback__ and error.__traceback__.tb_next
        trace = "".join(traceback.format_exception(type(error), error, own_frames)).rstrip()
        raise BotFault(f"{where} raised an exception.\n\n{trace}") from None
    try:
        return pack(move)
    except TypeError:
        returned = reprlib.repr(move)
        raise BotFault(f"{where} returned {returned}, which is no cardhall.Move.") from None


def refused(bot: str, game: Game, move: Move, why: str) -> BotFault:
    played = text_format.MessageToString(move, as_one_line=True) or "an empty move"
    return BotFault(f"{_where(bot, game)} played {played}, which was refused: {why}.")


def _where(bot: str, game: Game) -> str:
    return f"{bot}, in seat {game.viewer_seat} at version {game.version},"
