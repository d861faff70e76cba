"""What a typed line does: a move, or a word such as `hint` or `start`."""

from typing import NamedTuple

from rich.columns import Columns
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from cardhall import AsyncClient, Bot, Event, Game, OnTimeout

from . import scene
from .pieces import LEVELS, missed
from .renderer import NotUnderstood

_HELP = ("help", "h", "?")
_AT_ONCE = (*_HELP, "rules", "start", "cancel", "auto", "back", "claim")
_WHILE_HOSTING = (
    ("start", "fill the open seats with bots; `start strong` chooses their strength"),
    ("start here", "drop the open seats, and play with those who are here"),
    ("cancel", "call the table off"),
)
_HINT = ("hint", "see what the best bot would do")
_AUTO = ("auto", "have a bot play for you, until you type `back`")
_WITH_AWAY_TIME = (
    ("claim", "make a player who has been away too long resign; `claim bot` lets a bot stand in"),
)
_ALWAYS = (
    ("moves", "list every move that you may make now"),
    ("rules", "read the rules"),
    ("leave", "give up your seat before the game has begun"),
    ("resign", "give up the game"),
    ("quit", "close this terminal's table; Ctrl-C and Ctrl-D do the same"),
)


class Seat(NamedTuple):
    """How a player reaches the server."""

    client: AsyncClient
    host: AsyncClient | None
    """A client with the host token, if this player created the table."""
    timeout: float


def needs_turn(line: str) -> bool:
    return line.split()[0] not in _AT_ONCE


def choices(game: Game) -> list[str]:
    return [scene.renderer(game).spell(move) for move in game.legal_moves]


async def carry_out(line: str, seat: Seat, game: Game) -> Event | RenderableType:
    """Returns the change that the line made, or else the answer to show."""
    (client, _, timeout), game_id, renderer = seat, game.game_id, scene.renderer(game)
    match line.split():
        case [word] if word in _HELP:
            return _help(seat, game)
        case ["rules"]:
            return Text(renderer.rules)
        case ["moves"]:
            lines = (renderer.summarise or choices)(game) or ["It is not your move."]
            return Columns(map(Text, lines), padding=(0, 2))
        case ["hint"]:
            hint = await client.get_hint(game_id, timeout=timeout)
            best = "best" if game.HasField("custom") else "strong"
            return scene.with_examples(f"The {best} bot would play `{renderer.spell(hint.move)}`.")
        case ["auto", *level]:
            return (await client.set_autoplay(game_id, _bot(level, game), timeout=timeout)).event
        case ["back"]:
            return (await client.set_autoplay(game_id, None, timeout=timeout)).event
        case ["start", "here"]:
            starter = _starter(seat, game)
            return (await starter.start_game(game_id, drop_open_seats=True, timeout=timeout)).event
        case ["claim", *how] if how in ([], ["bot"]):
            if not (seats := missed(game)):
                raise NotUnderstood("The game is not waiting for anyone who is away.")
            action = OnTimeout.ON_TIMEOUT_AUTOPLAY if how else OnTimeout.ON_TIMEOUT_RESIGN
            return (await client.claim_timeout(game_id, seats[0], action, timeout=timeout)).event
        case ["start", *level]:
            starter = _starter(seat, game)
            return (await starter.start_game(game_id, _bot(level, game), timeout=timeout)).event
        case ["cancel"]:
            return (await _host(seat, game).end_game(game_id, timeout=timeout)).event
        case ["rematch"]:
            raise NotUnderstood("A rematch comes after the game.")
        case _:
            return (
                await client.submit_move(game, renderer.read(line, game), timeout=timeout)
            ).event


def _bot(words: list[str], game: Game) -> Bot.ValueType:
    if not words:
        return Bot.BOT_GREEDY if Bot.BOT_GREEDY in scene.renderer(game).bots else Bot.BOT_RANDOM
    for bot, level in LEVELS.items():
        if words == [level]:
            return bot
    raise NotUnderstood("A bot is `random`, `greedy` or `strong`.")


def _starter(seat: Seat, game: Game) -> AsyncClient:
    """A rematch has no host, and the server says when its players may start without the rest."""
    awaits_someone = any(each.reserved for each in game.seats)
    return seat.client if awaits_someone and not seat.host else _host(seat, game)


def _host(seat: Seat, game: Game) -> AsyncClient:
    if scene.started(game):
        raise NotUnderstood("The game has started. To give up, type `resign`.")
    if not seat.host:
        raise NotUnderstood("That is for whoever made the table. To go, type `leave`.")
    return seat.host


def _help(seat: Seat, game: Game) -> RenderableType:
    table, renderer = Table.grid(padding=(0, 0, 0, 2), pad_edge=True), scene.renderer(game)
    assistance = (_HINT, _AUTO) if len(renderer.bots) > 1 else (_AUTO,)  # A hint is never random.
    for line, meaning in (
        *renderer.examples,
        *(_WHILE_HOSTING if seat.host and not scene.started(game) else ()),
        *(assistance if game.allow_hints else ()),
        *(_WITH_AWAY_TIME if game.HasField("away_time") else ()),
        *_ALWAYS,
    ):
        table.add_row(Text(line, "cyan"), meaning)
    return table
