"""What the commands that list games need for games from other packages."""

from typing import Any

import click
from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from cardhall import AsyncClient, Game, GameKind
from cardhall_cli.arguments import text
from cardhall_engine.games import GAMES


class _GameName(click.Choice[str]):
    """The shell completes the built-in games. Only the server knows which other names are right."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return text(value)


kind_option = click.option(
    "--kind",
    metavar="NAME",
    type=_GameName(["shift", "gridlock"], case_sensitive=False),
    help="Only this card game, such as shift or gridlock.",
)


async def kind_filter(client: AsyncClient, kind: str | None) -> dict[str, Any]:
    """Returns the arguments of `list_games` for --kind."""
    name = (kind or "unspecified").strip().lower()
    if (built_in := f"GAME_KIND_{name.upper()}") in GameKind.keys():  # noqa: SIM118
        return {"kind": GameKind.Value(built_in)}
    if name not in (offered := await client.list_game_kinds()):
        choices = ", ".join(map(ascii, offered))
        raise click.BadParameter(f"{name!a} is not one of {choices}", param_hint="'--kind'")
    return {"game_name": name}


async def learn_messages(client: AsyncClient, game: Game) -> None:
    """Lets a game be written as JSON even if its package is not installed on this machine."""
    pool = descriptor_pool.Default()
    if not game.HasField("custom") or game.game_name in GAMES:
        return
    try:
        pool.FindMessageTypeByName(game.custom.TypeName())
    except KeyError:
        kind = (await client.list_game_kinds())[game.game_name]
        for file in FileDescriptorSet.FromString(kind.descriptors).file:
            try:
                pool.FindFileByName(file.name)
            except KeyError:
                pool.Add(file)
