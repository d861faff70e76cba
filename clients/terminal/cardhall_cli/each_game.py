"""What `end`, `pause` and `resume` share: one call for each game that is named."""

from collections.abc import Awaitable, Callable, Sequence

import click

from cardhall import AsyncClient, FailedPrecondition, InvalidRequest, NotFound
from cardhall_cli.arguments import game_link
from cardhall_cli.connection import Access
from cardhall_cli.links import Link
from cardhall_cli.table.text import count, printable

games_argument = click.argument(
    "games", metavar="GAME_ID...", type=game_link, nargs=-1, required=True
)


def for_each_game(
    access: Access,
    games: Sequence[Link],
    call: Callable[[AsyncClient, str], Awaitable[object]],
    done: str,
) -> None:
    """Says what became of each game. A game that refuses the call does not hold up the others."""

    async def call_each(client: AsyncClient) -> int:
        refused = 0
        for game_id in dict.fromkeys(game.game_id for game in games):
            try:
                await call(client, game_id)
            except (FailedPrecondition, InvalidRequest, NotFound) as refusal:
                click.echo(printable(f"{game_id}: {refusal.message}"), err=True)
                refused += 1
            else:
                click.echo(f"{game_id} {done}")
        return refused

    if refused := access.run(call_each):
        raise click.ClickException(f"{count(refused, 'game')} could not be {done}")
