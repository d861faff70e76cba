"""`cardhall demo`: the server's bots play one game of each kind."""

import asyncio
import time

import click
from rich.console import Console
from rich.text import Text

from cardhall import AsyncClient, Bot, Game, GridlockOptions, SeatSpec, ShiftOptions
from cardhall_cli.own_server import own_server
from cardhall_cli.table import scene
from cardhall_cli.table.text import open_console
from cardhall_cli.table.watching import replay

_SEATS = (
    SeatSpec(name="North", bot=Bot.BOT_STRONG),
    SeatSpec(name="East", bot=Bot.BOT_GREEDY),
    SeatSpec(name="South", bot=Bot.BOT_GREEDY),
)
_SHOW_TIME = 12.0
"""Seconds from the start by which the pauses are over, however slow the rest was."""
_LONGEST_PAUSE = 0.4
_MAX_TURNS = 60
_MAX_DEALS = 5


@click.command()
def command() -> None:
    """Watch bots play Shift and Gridlock. Needs no server or input."""
    ends = time.monotonic() + _SHOW_TIME
    console = open_console()
    console.print("Starting a server for this demo.", style="dim")
    with own_server() as access:
        console.print(
            f"Its bots are playing: North is the strong one, the others greedy. Each move is "
            f"read back over gRPC from {access.server}, with all cards face up."
        )
        access.run(lambda client: _demo(client, console, ends))
    console.print(
        scene.with_examples("\nYour turn: `cardhall play shift` or `cardhall play gridlock`.")
    )


async def _demo(client: AsyncClient, console: Console, ends: float) -> None:
    games = await asyncio.gather(
        _played(client, ShiftOptions(skip_arranging=True), seats=3),
        _played(client, GridlockOptions(), seats=2),
    )
    for index, game in enumerate(games):
        versions_left = sum(later.version for later in games[index:])
        pause = min(_LONGEST_PAUSE, (ends - time.monotonic()) / versions_left)
        console.print()
        console.rule(Text(scene.renderer(game).title, "bold"), style="dim")
        await replay(client, game.game_id, console, pause)


async def _played(client: AsyncClient, options: ShiftOptions | GridlockOptions, seats: int) -> Game:
    """Has bots play a game to its end. A draw makes a poor show, so it is dealt again."""
    for _ in range(_MAX_DEALS):
        game = (await client.create_game(options, _SEATS[:seats], max_turns=_MAX_TURNS)).game
        async for update in client.stream_state(game.game_id):
            game = update.game
        if game.outcome.winner:
            break
    return game
