"""`cardhall watch`: follow a game."""

from contextlib import suppress

import click

from cardhall_server.cli.calling import Access, text, token_option, with_access
from cardhall_server.terminal import watching
from cardhall_server.terminal.text import open_console

_REPLAY_PAUSE = 0.7


@click.command()
@click.argument("game_id", type=text)
@click.option("--replay", is_flag=True, help="Step through the moves so far, from the first.")
@with_access
@token_option
def command(game_id: str, replay: bool, access: Access) -> None:
    """Follow a game until it ends. A private one takes a token or a key."""
    console = open_console()
    with suppress(KeyboardInterrupt):
        if replay:
            access.run(lambda client: watching.replay(client, game_id, console, _REPLAY_PAUSE))
        else:
            access.run(lambda client: watching.watch(client, game_id, console))
