"""`cardhall play`: take a seat at a new table, at another's, or at one that you left."""

import getpass
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import click

import cardhall
from cardhall import AsyncClient, Bot, Game, GridlockOptions, OnTimeout, ShiftOptions, Visibility
from cardhall_cli.connection import (
    Access,
    game_link,
    named,
    own_server,
    stacked,
    text,
    token_option,
    value_of,
    with_access,
)
from cardhall_cli.flags import Option, duration
from cardhall_cli.links import Link
from cardhall_cli.table import scene
from cardhall_cli.table.playing import play
from cardhall_cli.table.seats import HeldSeat, find_seat
from cardhall_cli.table.text import open_console

_PRIVATE = Visibility.VISIBILITY_PRIVATE


@click.group()
def command() -> None:
    """Play in the terminal, against bots or friends."""


def _login_name() -> str:
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return "Player"


_name_option = click.option(
    "--name", type=text, default=_login_name, help="Your name at the table. By default, your login."
)


@dataclass(frozen=True)
class _Wishes:
    """The options that a new table of either game takes."""

    name: str
    opponents: int | None
    bots: str
    invite: int
    visibility: str | None
    clock: timedelta | None
    on_timeout: str | None
    max_turns: int | None
    seed: str


def _table_options(most: int) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return stacked(
        _name_option,
        click.option(
            "--opponents", type=click.IntRange(1, most), help="People and bots, besides you."
        ),
        click.option(
            "--bots", type=named(Bot), default="greedy", show_default=True, help="Their strength."
        ),
        click.option(
            "--invite",
            type=click.IntRange(0, most),
            default=0,
            help="Seats to leave open for people. Takes --server.",
        ),
        click.option("--visibility", type=named(Visibility), help="By default, unlisted."),
        click.option(
            "--clock",
            cls=Option,
            help="Time for each move, such as 30s.",
            **duration(least=1, may_be_months=False),
        ),
        click.option("--on-timeout", type=named(OnTimeout), help="By default, a move is made."),
        click.option("--max-turns", type=click.IntRange(1, 10_000), help="By default, 500."),
        click.option("--seed", type=text, default="", help="The same text deals the same cards."),
        with_access,
    )


@command.command()
@click.option("--short-shift", is_flag=True, help="Three suits, and so three pairs.")
@click.option("--perfect-knowledge", is_flag=True, help="All cards lie face up.")
@click.option("--distinct-pairs", is_flag=True, help="No two pairs may share a suit.")
@click.option("--skip-arranging", is_flag=True, help="Start with the hands as dealt.")
@_table_options(most=9)
def shift(access: Access, **options: Any) -> None:
    """Start a game of Shift: get your row of suits into pairs."""
    _host(access, ShiftOptions, options, least=2)


@command.command()
@click.option("--diagonals", is_flag=True, help="Diagonals count as lines.")
@click.option("--aces-high", is_flag=True, help="The ace follows the king.")
@_table_options(most=5)
def gridlock(access: Access, **options: Any) -> None:
    """Start a game of Gridlock: claim sets on a grid of cards."""
    _host(access, GridlockOptions, options, least=1)


@command.command()
@click.argument("link", metavar="GAME_ID", type=game_link)
@_name_option
@with_access
@token_option
def join(link: Link, name: str, access: Access) -> None:
    """Take an open seat, by a browser's invitation link, or by the game's id and invite token."""
    game_id, access = link.game_id, access.following(link)
    joined = access.run(lambda client: client.join_game(game_id, name))
    _keep_and_play(_hold(access, joined.game, joined.seat, joined.seat_token))


@command.command()
@click.argument("link", metavar="[GAME_ID]", type=game_link, required=False)
@click.option("--seat", type=click.IntRange(1, 10), help="Which, if you hold more than one.")
@with_access
@token_option
def resume(link: Link | None, seat: int | None, access: Access) -> None:
    """Come back to a seat: by default, the one that you left last.

    For a seat from elsewhere, give the game's id with --token, or with --api-key and --seat.
    """
    game_id = link.game_id if link else None
    held = None if access.token else find_seat(game_id, seat, access.server)
    if held:
        at_home = access.server in (None, held.server)
        if not at_home:
            held = replace(held, server=access.address, tls=access.tls, tls_ca=access.tls_ca)
        _access_to(held).run(lambda client: _confirm(client, held, at_home))
        _keep_and_play(held)
    elif game_id and (access.token or access.api_key):
        access.run(lambda client: _play_as_given(client, game_id, None if access.token else seat))
    else:
        raise click.ClickException("no such seat is remembered here; see `play resume --help`")


def _host(
    access: Access, kind: type[ShiftOptions | GridlockOptions], options: dict[str, Any], least: int
) -> None:
    variants = kind(**{n: options.pop(n) for n in kind.DESCRIPTOR.fields_by_name if n in options})
    wishes = _Wishes(**options)
    opponents = wishes.opponents or max(least, wishes.invite)
    if opponents < max(least, wishes.invite):
        raise click.UsageError(f"--opponents must be at least {max(least, wishes.invite)} here")
    if wishes.invite and access.server is None:
        raise click.UsageError("--invite takes --server, one that your guests can reach")
    if wishes.on_timeout and wishes.clock is None:
        raise click.UsageError("--on-timeout takes --clock")
    bots = [cardhall.bot(value_of(Bot, wishes.bots))] * (opponents - wishes.invite)

    with own_server(open_console()) if access.server is None else nullcontext(access) as host:
        made = host.run(
            lambda client: client.create_game(
                variants,
                [wishes.name, *[cardhall.open_seat()] * wishes.invite, *bots],
                max_turns=wishes.max_turns or 0,
                seed=wishes.seed,
                visibility=value_of(Visibility, wishes.visibility),
                move_time=wishes.clock,
                on_timeout=value_of(OnTimeout, wishes.on_timeout),
            )
        )
        held = _hold(host, made.game, 1, made.seat_tokens[0].token, made.invite_token)
        if access.server is None:
            _access_to(held).run(lambda client: _play_as_given(client, held.game_id))
        else:
            _keep_and_play(held)


async def _confirm(client: AsyncClient, held: HeldSeat, at_home: bool) -> None:
    """Forgets a seat that its own server no longer knows."""
    try:
        await client.get_game(held.game_id)
    except (cardhall.NotFound, cardhall.Unauthenticated):
        if not at_home:
            raise
        held.forget()
        raise click.ClickException("that seat is gone: its game expired or was deleted") from None


async def _play_as_given(client: AsyncClient, game_id: str, seat: int | None = None) -> None:
    """Plays a seat that is not ours to remember."""
    client = client.acting_for(seat) if seat else client
    game = await client.get_game(game_id)
    if not game.viewer_seat:
        raise click.ClickException("playing takes a seat's token, or --api-key with --seat")
    console = open_console()
    _, done = await play(client, game, console)
    if not done:
        console.print("You left the table.")


def _hold(access: Access, game: Game, seat: int, token: str, invite: str = "") -> HeldSeat:
    return HeldSeat(
        server=access.address,
        tls=access.tls,
        tls_ca=access.tls_ca,
        game_id=game.game_id,
        commitment=game.deal_commitment,
        seat=seat,
        token=token,
        invite=invite,
    )


def _access_to(held: HeldSeat) -> Access:
    return Access(held.server, held.tls, held.tls_ca, token=held.token)


def _keep_and_play(held: HeldSeat) -> None:
    """Plays a seat, and remembers it until its game is over for this player."""
    console, access, game_id = open_console(), _access_to(held), held.game_id

    def offer(purpose: str, *words: str) -> None:
        console.print(purpose)
        console.print(f"  {access.command_line(*words)}", style="cyan", soft_wrap=True)

    async def sit(client: AsyncClient) -> None:
        game = await client.get_game(game_id)
        if held.invite and not scene.started(game):
            offer("To join, your guests run:", "play", "join", game_id, "--token", held.invite)
        game, done = await play(client, game, console)
        if not done:
            offer("Your seat is kept. To come back:", *way_back)
            return
        held.forget()
        if game.deal_seed:
            commitment = ["--commitment", held.commitment] if held.commitment else []
            ticket = ["--token", held.token] if game.visibility == _PRIVATE else []
            offer("To check the deal:", "verify", game_id, *commitment, *ticket)

    way_back = ["play", "resume", game_id, "--seat", str(held.seat)]
    try:
        held.remember()
    except OSError as error:
        way_back += ["--token", held.token]
        offer(f"Your seat cannot be saved here ({error.strerror}). To come back:", *way_back)
    access.run(sit)
