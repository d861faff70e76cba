"""`cardhall games`: list a server's games."""

import json
import sys
import time
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import aclosing
from datetime import timedelta

import click
from google.protobuf.json_format import MessageToDict
from rich.table import Table
from rich.text import Text

from cardhall import AsyncClient, Game, Status
from cardhall_cli.arguments import choice_of, text, value_of
from cardhall_cli.connection import Access, with_access
from cardhall_cli.game_kinds import kind_filter, kind_option, learn_messages
from cardhall_cli.table import scene
from cardhall_cli.table.pieces import named
from cardhall_cli.table.text import open_console, printable, span
from cardhall_server.config import flags

_LIMIT = 20
_LARGEST_PAGE = 200
_UNFINISHED = [Status.STATUS_WAITING, Status.STATUS_PLAYING]


def _labels(_: click.Context, __: click.Parameter, typed: tuple[str, ...]) -> set[tuple[str, str]]:
    parts = [text(each).partition("=") for each in typed]
    if not all(key and sign for key, sign, _ in parts):
        raise click.BadParameter("write a label as KEY=VALUE")
    return {(key, value) for key, _, value in parts}


@click.command()
@kind_option
@click.option("--status", type=choice_of(Status), help="Only games at this stage.")
@click.option("--player-id", type=text, default="", help="Only this player's games. Takes a key.")
@click.option(
    "--label",
    "labels",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_labels,
    help="Only games with this label. May be repeated. Takes a key.",
)
@click.option(
    "--idle",
    cls=flags.Option,
    help="Only unfinished games in which nothing has happened for this long, such as 5m.",
    **flags.duration(least=0),
)
@click.option("--paused", is_flag=True, help="Only paused games.")
@click.option("--limit", type=click.IntRange(min=1), help=f"The most to list.  [default: {_LIMIT}]")
@click.option("--json", "as_json", is_flag=True, help="Print an array of games, as REST has them.")
@click.option("--ids", is_flag=True, help="Print only ids, and by default all of them.")
@with_access
def command(
    *,
    kind: str | None,
    status: str | None,
    player_id: str,
    labels: set[tuple[str, str]],
    idle: timedelta | None,
    paused: bool,
    limit: int | None,
    as_json: bool,
    ids: bool,
    access: Access,
) -> None:
    """List games, newest first: the listed ones, or with a key, all."""
    if labels:
        access.require_key("only a key sees labels")
    if as_json and ids:
        raise click.UsageError("give --json or --ids, not both")
    most = limit or (sys.maxsize if ids else _LIMIT)
    only_unfinished = idle is not None or paused
    statuses = _UNFINISHED if only_unfinished and not status else [value_of(Status, status)]

    def matches(game: Game) -> bool:
        if idle is not None and (
            game.status not in _UNFINISHED or _idle(game) < idle.total_seconds()
        ):
            return False
        return (game.paused or not paused) and labels <= set(game.labels.items())

    async def fetch(client: AsyncClient) -> list[Game]:
        found: list[Game] = []
        of_kind = await kind_filter(client, kind)
        page_size = _LARGEST_PAGE if only_unfinished or labels else min(most + 1, _LARGEST_PAGE)
        for stage in statuses:
            listing = client.list_games(
                **of_kind, status=stage, player_id=player_id, page_size=page_size
            )
            found += await _first(listing, matches, most + 1)
        for game in found if as_json else ():
            await learn_messages(client, game)
        # A table that starts meanwhile is listed twice.
        unique = {game.game_id: game for game in found}.values()
        return sorted(unique, key=lambda game: game.create_time.ToNanoseconds(), reverse=True)

    games = access.run(fetch)
    if as_json:
        # ASCII only, so that no name can reach a terminal as a control character.
        plain = [MessageToDict(game, always_print_fields_with_no_presence=True) for game in games]
        click.echo(json.dumps(plain[:most], indent=2, ensure_ascii=True))
    elif not games:
        hint = "" if access.api_key else " Without --api-key, only listed ones show."
        click.echo(f"No games.{hint}", err=True)
    elif ids:
        click.echo("\n".join(printable(game.game_id) for game in games[:most]))
    else:
        _print(games[:most])
    if len(games) > most:
        click.echo("There are more: raise --limit.", err=True)


async def _first(
    games: AsyncGenerator[Game, None], matches: Callable[[Game], bool], count: int
) -> list[Game]:
    found = []
    async with aclosing(games):
        async for game in games:
            if matches(game):
                found.append(game)
                if len(found) == count:
                    break
    return found


def _idle(game: Game) -> float:
    return max(time.time() - game.update_time.ToMilliseconds() / 1000, 0)


def _print(games: list[Game]) -> None:
    console = open_console()
    if not console.is_terminal:
        console.width = sys.maxsize  # One line for each game, for grep.
    table = Table(box=None, pad_edge=False)
    for heading in "ID", "GAME", "STATE", "AGE", "IDLE", "TO MOVE", "CONNECTED":
        table.add_column(heading, no_wrap=True)
    table.add_column("SEATS")
    for game in games:
        table.add_row(
            Text(printable(game.game_id)),
            Text(printable(scene.name_of(game).replace("_", " ").title()) or "?"),
            _state(game),
            span(time.time() - game.create_time.seconds),
            span(_idle(game)) if game.status in _UNFINISHED else "-",
            _numbers(game.to_act),
            _numbers(seat.seat for seat in game.seats if seat.connected),
            Text(" ").join(named(seat.seat, seat.name) for seat in game.seats),
        )
    console.print(table)


def _numbers(seats: Iterable[int]) -> str:
    return ",".join(map(str, seats)) or "-"


def _state(game: Game) -> str:
    if game.paused:
        return "paused"
    if game.status == Status.STATUS_WAITING:
        return "waiting"
    if game.status == Status.STATUS_PLAYING:
        return f"turn {game.turn_number}" if game.turn_number else "starting"
    return f"[{game.outcome.winner}] won" if game.outcome.winner else "no winner"
