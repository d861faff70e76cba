"""`cardhall play`: take a seat at a new table, at another's, or at one that you left."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import click
from click.core import ParameterSource
from google.protobuf.message import Message

import cardhall
from cardhall import AsyncClient, Bot, CustomGame, GridlockOptions, ShiftOptions
from cardhall._address import unquoted
from cardhall.v1.service_pb2 import GameKindInfo, JoinGameResponse
from cardhall_cli.arguments import game_link, text, variant_flag
from cardhall_cli.connection import Access, token_option, with_access
from cardhall_cli.links import Link, is_join_code
from cardhall_cli.own_bots import bot_name
from cardhall_cli.own_server import own_server
from cardhall_cli.saved_seats import SavedSeat, find_seat
from cardhall_cli.seating import access_to, play_as_given, save_and_play, take_seat
from cardhall_cli.table.text import printable
from cardhall_cli.table_options import TableOptions, name_option, table_options
from cardhall_engine.games import GAMES

_as_option = click.option(
    "--as",
    "bot",
    metavar="BOT",
    type=bot_name,
    help="Have your own function play the seat, such as mybot:choose.",
)


class _AnyGame(click.Group):
    """Takes any other word for the name of a game, because a server may have games of its own."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *GAMES})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        return self.commands.get(cmd_name) or _custom_command(cmd_name)


@click.group(cls=_AnyGame)
def command() -> None:
    """Play in the terminal, against bots, friends or strangers.

    With --server, you may also name any other game that the server offers.
    """


@command.command()
@click.option("--short-shift", is_flag=True, help="Three suits, and so three pairs.")
@click.option("--perfect-knowledge", is_flag=True, help="All cards lie face up.")
@click.option("--distinct-pairs", is_flag=True, help="No two pairs may share a suit.")
@click.option("--skip-arranging", is_flag=True, help="Start with the hands as dealt.")
@table_options(most=9)
@_as_option
@with_access
def shift(access: Access, bot: str | None, **options: Any) -> None:
    """Start a game of Shift: get your row of suits into pairs."""
    variants = _take_variants(ShiftOptions, options)
    _sit_down(access, bot, TableOptions.read(variants, options, access, least=2))


@command.command()
@click.option("--diagonals", is_flag=True, help="Diagonals count as lines.")
@click.option("--aces-high", is_flag=True, help="The ace follows the king.")
@table_options(most=5)
@_as_option
@with_access
def gridlock(access: Access, bot: str | None, **options: Any) -> None:
    """Start a game of Gridlock: claim sets on a grid of cards."""
    variants = _take_variants(GridlockOptions, options)
    _sit_down(access, bot, TableOptions.read(variants, options, access, least=1))


def _custom_command(game: str) -> click.Command:
    """Only the server knows the game's variants, so their flags are read once it has answered."""
    about = "Start a game that the server offers."
    if installed := GAMES.get(game):
        flags = ", ".join(map(variant_flag, installed.variants)) or "none"
        about = f"Start a game of {installed.title}.\n\nIts variants: {flags}."

    @click.command(game, help=about, context_settings={"ignore_unknown_options": True})
    @click.argument("flags", metavar="[--VARIANT]...", nargs=-1, type=click.UNPROCESSED)
    @table_options(most=15)
    @_as_option
    @with_access
    def custom(access: Access, bot: str | None, flags: tuple[str, ...], **options: Any) -> None:
        if access.server is None and not installed:
            if game in GAMES.broken:
                raise click.ClickException(printable(f"{game} is broken: {GAMES.broken[game]}"))
            raise _no_such_game(game, "installed", [*GAMES])
        with _reachable(access) as server:
            kinds = server.run(AsyncClient.list_game_kinds)
            if game not in kinds:
                raise _no_such_game(game, "on that server", [*kinds])
            table = _custom_table(kinds[game], flags, options, access)
            _take_a_seat(server, bot, table, lasting=server is access)

    return custom


def _custom_table(
    kind: GameKindInfo, flags: tuple[str, ...], options: dict[str, Any], access: Access
) -> TableOptions:
    offered = {variant_flag(variant): variant for variant in kind.variants}
    if unknown := [flag for flag in flags if flag not in offered]:
        known = ", ".join(offered) or "none"
        problem = f"{unknown[0]} is not an option, nor one of this game's variants ({known})"
        raise click.UsageError(printable(problem))
    if max(options["opponents"] or 0, options["invite"]) >= kind.max_seats:
        raise click.UsageError(printable(f"{kind.title} takes at most {kind.max_seats} players"))
    asked = click.get_current_context().get_parameter_source("bots") != ParameterSource.DEFAULT
    if not asked and Bot.BOT_GREEDY not in kind.bots:
        options["bots"] = "random"
    variants = CustomGame(kind).Options(**{offered[flag]: True for flag in flags})
    return TableOptions.read(variants, options, access, least=kind.min_seats - 1)


def _take_variants(kind: type[Message], options: dict[str, Any]) -> Message:
    return kind(**{n: options.pop(n) for n in kind.DESCRIPTOR.fields_by_name if n in options})


def _no_such_game(game: str, where: str, games: list[str]) -> click.UsageError:
    choices = f"the games {where} are {', '.join(games)}"
    return click.UsageError(printable(f"No such command or game {game!r}: {choices}"))


@command.command()
@click.argument("words", metavar="CODE|LINK|GAME_ID", type=text, nargs=-1, required=True)
@name_option
@_as_option
@with_access
@token_option
def join(words: tuple[str, ...], name: str, bot: str | None, access: Access) -> None:
    """Take an open seat, by a join code, an invitation link, or a game's id and invite token.

    To take a seat that is reserved for you, give the game's id and your own --token.
    """
    typed = " ".join(words)
    if is_join_code(typed):
        found = replace(access, token=None).run(lambda client: client.resolve_code(unquoted(typed)))
        link = Link(found.game_id, found.invite_token)
    else:
        link = game_link(typed)
    game_id, access = link.game_id, access.following(link)

    async def ask(client: AsyncClient, request_id: str) -> JoinGameResponse:
        return await client.join_game(game_id, name, request_id=request_id)

    save_and_play(take_seat(access, ask, game_id, name), bot)


@command.command()
@click.argument("link", metavar="[GAME_ID]", type=game_link, required=False)
@click.option("--seat", type=click.IntRange(min=1), help="Which, if you hold more than one.")
@_as_option
@with_access
@token_option
def resume(link: Link | None, seat: int | None, bot: str | None, access: Access) -> None:
    """Come back to a seat: by default, the one that you left last.

    For a seat from elsewhere, give the game's id with --token, or with --api-key and --seat.
    """
    game_id = link.game_id if link else None
    saved = None if access.token else find_seat(game_id, seat, access.server)
    if saved:
        at_home = access.server in (None, saved.server)
        if not at_home:
            if not saved.belongs_at(access.address):
                raise click.ClickException(
                    printable(
                        f"that seat was taken at {saved.server}, so its token is not sent to "
                        f"another host: if the server has moved, give --token from {saved.path}"
                    )
                )
            saved = replace(saved, server=access.address)
        if not at_home or access.tls is not None or access.tls_ca:
            saved = replace(saved, tls=access.tls, tls_ca=access.tls_ca)
        access_to(saved).run(lambda client: _confirm(client, saved, at_home))
        save_and_play(saved, bot)
    elif game_id and (access.token or access.api_key):
        play_as_given(access, game_id, bot, None if access.token else seat)
    else:
        raise click.ClickException("no such seat is remembered here; see `play resume --help`")


def _sit_down(access: Access, bot: str | None, table: TableOptions) -> None:
    with _reachable(access) as server:
        _take_a_seat(server, bot, table, lasting=server is access)


@contextmanager
def _reachable(access: Access) -> Iterator[Access]:
    """Gives the server that was named, or else a throwaway server."""
    if access.server is not None:
        yield access
        return
    with own_server() as local:
        yield local


def _take_a_seat(server: Access, bot: str | None, table: TableOptions, *, lasting: bool) -> None:
    if lasting:
        ask = table.find_match if table.match else table.create
        save_and_play(take_seat(server, ask, table.variants.DESCRIPTOR.full_name, table), bot)
        return
    made = server.run(table.create)
    seat = replace(server, token=made.seat_tokens[0].token)
    play_as_given(seat, made.game.game_id, bot, lasting=False)


async def _confirm(client: AsyncClient, saved: SavedSeat, at_home: bool) -> None:
    """Forgets a seat that its own server no longer knows."""
    try:
        await client.get_game(saved.game_id)
    except (cardhall.NotFound, cardhall.Unauthenticated):
        if not at_home:
            raise
        saved.forget()
        raise click.ClickException(
            "that seat is gone: it changed hands, or its game expired or was deleted"
        ) from None
