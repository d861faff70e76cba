"""The options of `cardhall play` for a new table, and the calls that create or find the table."""

import getpass
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

import click
from google.protobuf.message import Message

import cardhall
from cardhall import AsyncClient, Bot, OnTimeout, Visibility
from cardhall.v1.service_pb2 import CreateGameResponse, FindMatchResponse
from cardhall_cli.arguments import Decorator, choice_of, stacked, text, value_of
from cardhall_cli.connection import Access
from cardhall_server.config import values
from cardhall_server.config.flags import Option, duration

_NOT_IN_A_MATCH = ("invite", "visibility", "max_turns", "seed", "allow_hints")
_AWAY_TIME = timedelta(minutes=1)


class Clock(NamedTuple):
    move_time: timedelta | None = None
    bank: timedelta | None = None
    increment: timedelta | None = None


def read_clock(typed: str) -> Clock:
    """Reads a time for each move, as in `30s`, or a bank and increment, as in `5m+3s` or `5m+3`."""
    time, plus, increment = (part.strip() for part in typed.partition("+"))
    if not plus:
        return Clock(move_time=values.duration(time, least=1))
    in_seconds = f"{increment}s" if re.fullmatch(r"[0-9.]+", increment) else increment
    return Clock(
        bank=values.duration(time, least=10), increment=values.duration(in_seconds, least=0) or None
    )


def _login_name() -> str:
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return "Player"


name_option = click.option(
    "--name", type=text, default=_login_name, help="Your name at the table. By default, your login."
)


def table_options(most: int) -> Decorator:
    """Adds an option for each field of `TableOptions` except `variants`."""
    return stacked(
        name_option,
        click.option(
            "--opponents", type=click.IntRange(1, most), help="People and bots, besides you."
        ),
        click.option(
            "--bots",
            type=choice_of(Bot),
            default="greedy",
            show_default=True,
            help="Their strength.",
        ),
        click.option(
            "--invite",
            type=click.IntRange(0, most),
            default=0,
            help="Seats to leave open for people. Takes --server.",
        ),
        click.option(
            "--match", is_flag=True, help="Play whoever asks for the same game. Takes --server."
        ),
        click.option("--pool", type=text, default="", help="Match only those who give this text."),
        click.option(
            "--wait",
            cls=Option,
            help="After this long, bots take the seats that are still open.",
            **duration(least=1),
        ),
        click.option(
            "--away-time",
            cls=Option,
            help="How long a person may be gone before the others can `claim`. By default, 1m.",
            **duration(least=5),
        ),
        click.option("--visibility", type=choice_of(Visibility), help="By default, unlisted."),
        click.option(
            "--clock",
            cls=Option,
            read=read_clock,
            type=click.UNPROCESSED,
            metavar="TIME",
            help="Time for each move, such as 30s, or a bank and its increment, such as 5m+3s.",
        ),
        click.option("--on-timeout", type=choice_of(OnTimeout), help="By default, a move is made."),
        click.option("--allow-hints", is_flag=True, help="Let every player use `hint` and `auto`."),
        click.option("--allow-rematch", is_flag=True, help="Needed only with --api-key."),
        click.option("--max-turns", type=click.IntRange(1, 10_000), help="By default, 500."),
        click.option("--seed", type=text, default="", help="The same text deals the same cards."),
    )


@dataclass(frozen=True)
class TableOptions:
    variants: Message
    name: str
    opponents: int
    bots: str
    invite: int
    match: bool
    pool: str
    wait: timedelta | None
    away_time: timedelta | None
    visibility: str | None
    clock: Clock | None
    on_timeout: str | None
    allow_hints: bool
    allow_rematch: bool
    max_turns: int | None
    seed: str

    @classmethod
    def read(
        cls, variants: Message, options: dict[str, Any], access: Access, least: int
    ) -> "TableOptions":
        """Refuses options that contradict each other. `least` is the fewest opponents."""
        least = max(least, options["invite"])
        options["opponents"] = options["opponents"] or least
        table = cls(variants, **options)
        clash = next((name.replace("_", "-") for name in _NOT_IN_A_MATCH if options[name]), None)
        alone = access.server is None
        for is_wrong, problem in (
            (table.opponents < least, f"--opponents must be at least {least} here"),
            (table.match and clash, f"--match cannot be combined with --{clash}"),
            (table.invite and alone, "--invite takes --server, one that your guests can reach"),
            (table.match and alone, "--match takes --server, one where others play"),
            (table.pool and not table.match, "--pool takes --match"),
            (table.wait and not (table.invite or table.match), "--wait takes --invite or --match"),
            (table.on_timeout and not table.clock, "--on-timeout takes --clock"),
        ):
            if is_wrong:
                raise click.UsageError(problem)
        return table

    async def create(self, client: AsyncClient, request_id: str = "") -> CreateGameResponse:
        bots = [cardhall.bot(value_of(Bot, self.bots))] * (self.opponents - self.invite)
        return await client.create_game(
            self.variants,
            [self.name, *[cardhall.open_seat()] * self.invite, *bots],
            max_turns=self.max_turns or 0,
            seed=self.seed,
            visibility=value_of(Visibility, self.visibility),
            join_code=self.invite > 0,
            allow_hints=self.allow_hints,
            request_id=request_id,
            **self._game_config,
        )

    async def find_match(self, client: AsyncClient, request_id: str) -> FindMatchResponse:
        return await client.find_match(
            self.variants,
            self.name,
            seat_count=self.opponents + 1,
            pool=self.pool,
            request_id=request_id,
            **self._game_config,
        )

    @property
    def _game_config(self) -> dict[str, Any]:
        return {
            **(self.clock or Clock())._asdict(),
            "on_timeout": value_of(OnTimeout, self.on_timeout),
            "wait": self.wait,
            "away_time": self.away_time or (_AWAY_TIME if self.invite or self.match else None),
            "wait_bot": value_of(Bot, self.bots) if self.wait else None,
            "allow_rematch": self.allow_rematch,
        }
