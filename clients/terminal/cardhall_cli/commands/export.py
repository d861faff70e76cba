"""`cardhall export`: finished games as JSON Lines."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from pathlib import Path
from typing import Final

import click

from cardhall import AsyncClient, CardhallError, Game, NotFound, Status
from cardhall_cli.arguments import text
from cardhall_cli.connection import Access, token_option, with_access
from cardhall_cli.game_kinds import kind_filter, kind_option, learn_messages
from cardhall_cli.output import games_file, output_path, progress_bar
from cardhall_cli.table.text import count, printable
from cardhall_engine import Record

_AT_ONCE: Final = 8
_UNREADABLE: Final = ("GAME_DAMAGED", "FORMAT_TOO_NEW", "GAME_NOT_INSTALLED", "GAME_FAULT")


@click.command()
@kind_option
@click.option("--player-id", type=text, default="", help="Only this player's games. Takes a key.")
@click.option("--listed", is_flag=True, help="Only games in the public lobby.")
@click.option("--limit", type=click.IntRange(min=1), help="Only this many, the newest.")
@click.option(
    "--output", "-o", type=output_path, default="-", help="By default, the standard output."
)
@with_access
@token_option
def command(
    kind: str | None,
    player_id: str,
    listed: bool,
    limit: int | None,
    output: Path,
    access: Access,
) -> None:
    """Write finished games as JSON Lines, newest first: the listed ones, or with a key, all.

    Each line has a game and its events. `cardhall_engine.read_games` reads them back. A file
    whose name ends in .gz is packed with gzip.
    """

    async def export(client: AsyncClient) -> tuple[int, int]:
        listing = client.list_games(
            **await kind_filter(client, kind),
            status=Status.STATUS_FINISHED,
            player_id=player_id,
            listed=listed,
            page_size=min(limit or 200, 200),
        )
        written, unreadable, bar = 0, 0, progress.add_task("Exporting", total=limit)
        # A listing shows each game as a watcher sees it, but a token may have a seat in the game.
        fetches = _fetches(client, listing, limit, read_again=bool(access.token))
        async with aclosing(listing), aclosing(fetches):
            async for game_id, fetch in fetches:
                try:
                    write(await fetch)
                    written += 1
                except NotFound:
                    pass  # The game has been deleted since it was listed.
                except CardhallError as error:
                    if error.reason not in _UNREADABLE:
                        raise
                    click.echo(printable(f"Left out {game_id}: {error.message}"), err=True)
                    unreadable += 1
                progress.advance(bar)
        return written, unreadable

    with games_file(output) as write, progress_bar() as progress:
        written, unreadable = access.run(export)
    hint = "" if access.api_key or access.token else " Without --api-key, only listed ones show."
    click.echo(f"Exported {count(written, 'game')}.{hint}", err=True)
    if unreadable:
        raise click.ClickException(f"the server could not read {count(unreadable, 'game')}")


async def _fetches(
    client: AsyncClient, games: AsyncIterator[Game], limit: int | None, *, read_again: bool
) -> AsyncGenerator[tuple[str, asyncio.Task[Record]]]:
    """Yields each game's id and the task that fetches it, and keeps a few more tasks running."""
    running: deque[tuple[str, asyncio.Task[Record]]] = deque()
    begun = 0
    try:
        async for game in games:
            running.append((game.game_id, asyncio.create_task(_fetch(client, game, read_again))))
            if (begun := begun + 1) == limit:
                break
            if len(running) == _AT_ONCE:
                yield running.popleft()
        while running:
            yield running.popleft()
    finally:
        for _, task in running:
            task.cancel()
        await asyncio.gather(*(task for _, task in running), return_exceptions=True)


async def _fetch(client: AsyncClient, game: Game, read_again: bool) -> Record:
    await learn_messages(client, game)
    if read_again:
        game = await client.get_game(game.game_id)
    events = [event async for event in client.list_events(game.game_id, page_size=1000)]
    if len(events) != game.version:  # A player was erased between the calls.
        return await _fetch(client, game, read_again=True)
    return Record(game, events)
