"""The `cardhall` command. Each subcommand is a module in `commands`, loaded on demand."""

import os
from importlib import import_module
from typing import Final

import click

from cardhall_engine.games import GameClash
from cardhall_server.launch import CannotStart, collect_garbage_seldom

# gRPC reads these when it is imported. Its own log lines would not be in our format, and no
# process here forks.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")

_COMMANDS: Final = (
    "serve",
    "demo",
    "play",
    "watch",
    "games",
    "end",
    "pause",
    "resume",
    "verify",
    "export",
    "arena",
    "new-game",
    "backup",
    "restore",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f"{__name__}.commands.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def invoke(self, ctx: click.Context) -> object:
        collect_garbage_seldom()  # Collecting would otherwise slow the command's imports.
        try:
            return super().invoke(ctx)
        except (CannotStart, GameClash) as problem:
            raise click.ClickException(str(problem)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cardhall")
def main() -> None:
    """A game server for Shift and Gridlock."""
