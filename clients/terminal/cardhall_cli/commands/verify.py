"""`cardhall verify`: check a finished game against its deal."""

import os
import re
from pathlib import Path

import click
from rich.text import Text

from cardhall import AsyncClient, Event, Game, Status
from cardhall_cli.arguments import game_link
from cardhall_cli.connection import Access, token_option, with_access
from cardhall_cli.links import Link
from cardhall_cli.output import progress_bar
from cardhall_cli.table import scene
from cardhall_cli.table.text import count, open_console, printable
from cardhall_engine import read_games
from cardhall_engine.table.audit import Discrepancy, audit, was_dealt


def _digest(_: click.Context, __: click.Parameter, typed: str | None) -> str | None:
    if typed is not None and not re.fullmatch(r"[0-9a-fA-F]{64}", typed.strip()):
        raise click.BadParameter("a commitment is 64 hex digits")
    return typed and typed.strip().lower()


def _game_or_file(typed: str) -> Link | Path:
    if typed == "-":
        return Path("/dev/stdin")
    if os.path.exists(typed):
        return Path(typed)
    if re.search(r"\.(jsonl?|gz)$", typed, re.IGNORECASE):
        raise click.BadParameter(printable(f"there is no file {typed}"))
    return game_link(typed)


@click.command()
@click.argument("source", metavar="GAME_ID|FILE", type=_game_or_file)
@click.option(
    "--commitment",
    metavar="HEX",
    callback=_digest,
    help="The commitment that the game showed before it was played.",
)
@with_access
@token_option
def command(source: Link | Path, commitment: str | None, access: Access) -> None:
    """Deal a finished game again, and replay it through the rules.

    Exits with 0 only if everything agrees. A private game takes a token or a key. Given a file
    from `cardhall export`, or - for the standard input, it verifies every game with no server.
    """
    if isinstance(source, Path):
        _verify_file(source, commitment)
        return
    game_id, access = source.game_id, access.following(source)

    async def fetch(client: AsyncClient) -> tuple[Game, list[Event]]:
        game = await client.get_game(game_id)
        if game.status != Status.STATUS_FINISHED:
            raise click.ClickException(printable(_too_soon(game)))
        return game, [event async for event in client.list_events(game_id, page_size=1000)]

    game, events = access.run(fetch)
    try:
        audit(game, events, commitment)
    except Discrepancy as discrepancy:
        raise click.ClickException(printable(f"verification failed: {discrepancy}")) from None

    console = open_console()
    for check in _checked(game, commitment):
        console.print(Text.assemble(("ok  ", "bold green"), check), soft_wrap=True)
    console.print()
    console.print(_conclusion(game, commitment))


def _verify_file(path: Path, commitment: str | None) -> None:
    """One of the file's games must have the commitment, if a commitment is given."""
    games, failed, committed = 0, 0, commitment is None
    try:
        with progress_bar() as progress:
            for game, events in progress.track(read_games(path), description="Verifying"):
                games += 1
                committed |= game.deal_commitment == commitment
                try:
                    audit(game, events)
                except Discrepancy as discrepancy:
                    failed += 1
                    which = game.game_id or f"Game {games}"
                    click.echo(printable(f"{which} failed: {discrepancy}"), err=True)
    except ValueError as problem:
        raise click.ClickException(printable(str(problem))) from None
    except OSError as error:
        raise click.ClickException(printable(f"cannot read {path}: {error.strerror}")) from None
    if failed:
        raise click.ClickException(f"verification failed for {failed:,} of {count(games, 'game')}")
    if not (games and committed):
        lacks = "no game with that commitment" if games else "no games"
        raise click.ClickException(printable(f"{path} holds {lacks}"))
    click.echo(f"Verified {count(games, 'game')}: each follows from its deal by the rules.")


def _too_soon(game: Game) -> str:
    if game.preset:
        return "the game is not over, so its cards are still secret"
    return (
        "the game is not over, so its seed is still secret. "
        f"Once it is, verify it with --commitment {game.deal_commitment}"
    )


def _checked(game: Game, noted: str | None) -> list[Text | str]:
    checks: list[Text | str] = ["The commitment is the one that you noted."] if noted else []
    if not was_dealt(game):
        return [*checks, f"All {count(game.version, 'event')} are allowed, and lead to this table."]
    if not game.preset:
        checks.append(f"The seed's SHA-256 is the commitment, {game.deal_commitment}.")
    origin = f'the seed "{printable(game.deal_seed)}"' if game.deal_seed else "the given position"
    return [
        *checks,
        f"The cards were laid out again from {origin}.",
        f"The rules allow all {count(game.version, 'event')}, and give each the same effect.",
        "The final cards and scores are the same.",
        Text.assemble("So is the outcome: ", scene.result(game)),
    ]


def _conclusion(game: Game, noted: str | None) -> str:
    if not was_dealt(game):
        return "Verified as called off before its start: it shows no card, so has no deal to check."
    if game.preset:
        return (
            "Verified as a preset game: its creator fixed the cards, so there was no commitment. "
            "This shows that the rules were followed, and nothing about the deal."
        )
    proviso = "" if noted else ", if the game showed this commitment from the start (--commitment)"
    return (
        f"Verified: no card was changed after the deal{proviso}. "
        "This cannot show that the operator never looked at the cards, or did not choose the seed."
    )
