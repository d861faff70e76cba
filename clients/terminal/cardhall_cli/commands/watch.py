"""`cardhall watch`: follow a game."""

from contextlib import suppress

import click

from cardhall_cli.arguments import game_link
from cardhall_cli.connection import Access, token_option, with_access
from cardhall_cli.links import Link
from cardhall_cli.table import watching
from cardhall_cli.table.text import open_console

_REPLAY_PAUSE = 0.7


@click.command()
@click.argument("link", metavar="GAME_ID", type=game_link)
@click.option("--replay", is_flag=True, help="Step through the moves so far, from the first.")
@with_access
@token_option
def command(link: Link, replay: bool, access: Access) -> None:
    """Follow a game until it ends. A private one takes a token or a key."""
    game_id, access = link.game_id, access.following(link)
    console = open_console()
    with suppress(KeyboardInterrupt):
        if replay:
            access.run(lambda client: watching.replay(client, game_id, console, _REPLAY_PAUSE))
        else:
            access.run(lambda client: watching.watch(client, game_id, console))
