"""`cardhall games`: list a server's games."""

import json
import sys
import time
from contextlib import aclosing

import click
from google.protobuf.json_format import MessageToDict
from rich.table import Table
from rich.text import Text

from cardhall import AsyncClient, Game, GameKind, Status
from cardhall_cli.connection import Access, named, text, value_of, with_access
from cardhall_cli.table import scene
from cardhall_cli.table.pieces import named as seat_name
from cardhall_cli.table.text import open_console, printable, span

_LARGEST_PAGE = 200


@click.command()
@click.option("--kind", type=named(GameKind), help="Only this card game.")
@click.option("--status", type=named(Status), help="Only games at this stage.")
@click.option("--player-id", type=text, default="", help="Only this player's games. Takes a key.")
@click.option(
    "--limit", type=click.IntRange(min=1), default=20, show_default=True, help="The most to list."
)
@click.option("--json", "as_json", is_flag=True, help="Print an array of games, as REST has them.")
@with_access
def command(
    kind: str | None, status: str | None, player_id: str, limit: int, as_json: bool, access: Access
) -> None:
    """List games, newest first: the listed ones, or with a key, all."""

    async def fetch(client: AsyncClient) -> list[Game]:
        found = []
        listing = client.list_games(
            kind=value_of(GameKind, kind),
            status=value_of(Status, status),
            player_id=player_id,
            page_size=min(limit + 1, _LARGEST_PAGE),
        )
        async with aclosing(listing):
            async for game in listing:
                found.append(game)
                if len(found) > limit:
                    break
        return found

    games = access.run(fetch)
    if as_json:
        # ASCII only, so that no name can reach a terminal as a control character.
        plain = [MessageToDict(game, always_print_fields_with_no_presence=True) for game in games]
        click.echo(json.dumps(plain[:limit], indent=2, ensure_ascii=True))
    elif games:
        _print(games[:limit])
    else:
        hint = "" if access.api_key else " Without --api-key, only listed ones show."
        click.echo(f"No games.{hint}", err=True)
    if len(games) > limit:
        click.echo("There are more: raise --limit.", err=True)


def _print(games: list[Game]) -> None:
    console = open_console()
    if not console.is_terminal:
        console.width = sys.maxsize  # One line for each game, for grep.
    table = Table(box=None, pad_edge=False)
    for heading in "ID", "GAME", "STATE", "AGE":
        table.add_column(heading, no_wrap=True)
    table.add_column("SEATS")
    for game in games:
        table.add_row(
            Text(printable(game.game_id)),
            scene.renderer(game).title if game.WhichOneof("view") else "?",
            _state(game),
            span(time.time() - game.create_time.seconds),
            Text(" ").join(seat_name(seat.seat, seat.name) for seat in game.seats),
        )
    console.print(table)


def _state(game: Game) -> str:
    if game.status == Status.STATUS_WAITING:
        return "waiting"
    if game.status == Status.STATUS_PLAYING:
        return f"turn {game.turn_number}" if game.turn_number else "starting"
    return f"[{game.outcome.winner}] won" if game.outcome.winner else "no winner"
