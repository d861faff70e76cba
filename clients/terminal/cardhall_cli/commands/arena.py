"""`cardhall arena`: bots against each other, with no server."""

import secrets
import shlex
import sys
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from typing import Final, TypeVar

import click
from rich import box
from rich.console import Console
from rich.table import Column, Table

from cardhall.v1.game_pb2 import RESULT_DRAW, RESULT_LOSS, RESULT_WIN
from cardhall_cli.arena_jobs import play_all
from cardhall_cli.arguments import variant_flag
from cardhall_cli.output import games_file, output_path, progress_bar
from cardhall_cli.own_bots import as_lines, bot_name
from cardhall_cli.table.text import printable
from cardhall_engine import BOTS
from cardhall_engine.bots.arena import Fixture, Match, Share
from cardhall_engine.bots.faults import BotFault
from cardhall_engine.games import GAMES
from cardhall_engine.games.requests import DEFAULT_TURNS, MAX_TURNS

Command = TypeVar("Command", bound=Callable[..., None])

_INTERRUPTED: Final = 130


def _variant_flags(function: Command) -> Command:
    games_with: dict[str, list[str]] = {}
    for game in GAMES:
        for variant in GAMES[game].variants:
            games_with.setdefault(variant, []).append(game.title())
    for variant, games in reversed(games_with.items()):
        about = f"A variant of {' and '.join(games)}."
        function = click.option(variant_flag(variant), variant, is_flag=True, help=about)(function)
    return function


def _check_seed(context: click.Context, option: click.Parameter, seed: str | None) -> str:
    if seed is None:
        return secrets.token_hex(4)
    if not seed or not seed.isprintable():
        raise click.BadParameter("needs some printable text")
    return seed


class _InstalledGame(click.Choice[str]):
    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if problem := GAMES.broken.get(value.lower()):
            raise click.ClickException(printable(f"{value} is broken: {problem}"))
        return super().convert(value, param, ctx)


@click.command()
@click.argument("game", metavar="GAME", type=_InstalledGame(list(GAMES), case_sensitive=False))
@click.argument("bots", metavar="BOT...", nargs=-1, type=bot_name)
@click.option(
    "--games", type=click.IntRange(min=1), default=100, show_default=True, help="Games to play."
)
@click.option(
    "--seed", callback=_check_seed, help="The same seed gives the same games.  [default: random]"
)
@click.option(
    "--max-turns",
    type=click.IntRange(1, MAX_TURNS),
    default=DEFAULT_TURNS,
    show_default=True,
    help="The turn limit of each game.",
)
@click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    default=1,
    show_default=True,
    help="Processes to play in. The results are the same.",
)
@click.option("--output", "-o", type=output_path, help="Write the games here, as `export` does.")
@_variant_flags
def command(
    game: str,
    bots: Sequence[str],
    games: int,
    seed: str,
    max_turns: int,
    jobs: int,
    output: Path | None,
    **variants: bool,
) -> None:
    """Play bots against each other, with no server.

    Name the GAME, and a BOT for each seat: random, greedy, strong, or your own function as
    module:name. The bots move round by one seat for each game. Ctrl-C stops early, and reports
    the games played.

    \b
        cardhall arena gridlock mybot:choose strong --games 1000 --jobs 4
        cardhall arena shift strong greedy greedy --short-shift
    """
    chosen = [variant for variant, wanted in variants.items() if wanted]
    _check_table(game, bots, chosen)
    if str(output) == "-":
        raise click.BadParameter("needs a file: the report takes the screen", param_hint="--output")
    match = Match(
        Fixture(GAMES[game].options(**dict.fromkeys(chosen, True)), max_turns, bots, seed)
    )

    def way_to_repeat() -> str:
        """The command that plays just the game after the last one counted."""
        _, _, seated, its_seed = match.fixture(match.games)
        flags = [
            *map(variant_flag, chosen),
            *[f"--max-turns={max_turns}"] * (max_turns != DEFAULT_TURNS),
        ]
        again = ["cardhall", "arena", game, *seated, *flags, "--games=1", f"--seed={its_seed}"]
        return f"To repeat it:\n  {shlex.join(again)}"

    try:
        _play(match, games, min(jobs, games), output)
    except BotFault as fault:
        report = f"in game {match.games + 1}, {fault}\n\n{way_to_repeat()}"
        raise click.ClickException(as_lines(report)) from None
    if match.games:
        title = " ".join([game.title(), *map(variant_flag, chosen)])
        _report(f"{title}: {match.games:,} of {games:,} games, seed {shlex.quote(seed)}", match)
    if match.games < games:
        if not set(bots) <= BOTS.keys():  # The user's own bot may have been in an endless loop.
            click.echo(f"\nStopped in game {match.games + 1}. {way_to_repeat()}", err=True)
        sys.exit(_INTERRUPTED)


def _check_table(game: str, bots: Sequence[str], variants: Sequence[str]) -> None:
    definition, offered = GAMES[game], GAMES[game].variants
    counts, choices = definition.rules.seat_counts, ", ".join(definition.bots)
    if len(bots) not in counts:
        raise click.UsageError(
            f"{game.title()} has {counts[0]} to {counts[-1]} seats, and you named {len(bots)}: "
            f"name a bot ({choices}) for each seat"
        )
    for bot in bots:
        if bot in BOTS and bot not in definition.bots:
            raise click.UsageError(f"{game.title()} has no {bot} bot: choose from {choices}")
    for variant in variants:
        if variant not in offered:
            raise click.UsageError(
                f"{variant_flag(variant)} is not a variant of {game.title()}, "
                f"which has {', '.join(map(variant_flag, offered)) or 'none'}"
            )


def _play(match: Match, games: int, jobs: int, output: Path | None) -> None:
    with (
        games_file(output) if output else nullcontext() as write,
        suppress(KeyboardInterrupt),
        progress_bar() as progress,
        closing(play_all(map(match.fixture, range(games)), jobs, bool(output))) as results,
    ):
        for played in progress.track(results, total=games, description="Playing"):
            if write:
                write(played.record)
            match.count(played)


def _report(title: str, match: Match) -> None:
    figures = (Column(name, justify="right") for name in ("Wins", "Draws", "Losses", "ms/move"))
    table = Table(
        Column("Bot", overflow="fold"),
        *figures,
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
    )
    for entrant in match.entrants:
        results = (entrant.results[result] for result in (RESULT_WIN, RESULT_DRAW, RESULT_LOSS))
        table.add_row(
            entrant.name,
            *(_describe(Share(times, match.games), "\n") for times in results),
            f"{1000 * entrant.seconds / entrant.moves:.2f}" if entrant.moves else "-",
        )
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(title, style="bold", soft_wrap=True, end="\n\n")
    console.print(table)
    console.print(
        f"\nFirst seat won:      {_describe(Share(match.first_seat_wins, match.games))}",
        f"Hit the turn limit:  {_describe(Share(match.turn_limits, match.games))}",
        f"Turns a game:        {match.turns / match.games:.1f}",
        "\nRanges are 95% Wilson intervals. Time is CPU time spent choosing.",
        sep="\n",
    )


def _describe(share: Share, gap: str = ", ") -> str:
    low, high = share.interval
    return f"{share.times:,} ({share.fraction:.1%}){gap}{100 * low:.1f} to {high:.1%}"
