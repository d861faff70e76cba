"""`cardhall backup`: every game, in one file."""

import sys
from pathlib import Path
from typing import Any

import click

from cardhall_cli.direct_redis import redis_options, run_on_redis
from cardhall_cli.output import STANDARD_STREAM, output_file, output_path, progress_bar
from cardhall_cli.table.text import count, printable
from cardhall_engine.records.v1.backup_pb2 import Batch
from cardhall_server.config.settings import Risk, Settings
from cardhall_server.features.backup import archive
from cardhall_server.features.backup.back_up import Backup
from cardhall_server.launch import data_folder
from cardhall_server.redis.nodes import Nodes
from cardhall_server.store.keys import Keys


@click.command(params=redis_options())
@click.argument("path", metavar="FILE", type=output_path)
def command(path: Path, **given: Any) -> None:
    """Save every game to a file, while play goes on. A FILE of - is the standard output.

    The file holds every hidden card and the secrets behind the tokens, so only its owner can read
    it. An earlier file of that name is replaced only once the new backup is complete.
    """
    # Reading is safe from any Redis, even from a Redis that could lose games.
    settings = Settings(**given, accept_risk=(Risk.DATA_LOSS,))
    if path == STANDARD_STREAM and sys.stdout.isatty():
        raise click.UsageError("a backup is not text: name a file, or redirect the output")
    if not (settings.redis_url or any(data_folder.path(settings).glob("appendonly*"))):
        problem = f"no server has kept games in {data_folder.path(settings)}"
        raise click.ClickException(printable(f"{problem}: give --data-dir or --redis-url"))

    async def back_up(nodes: Nodes, keys: Keys, where: str) -> Backup:
        backup = Backup(nodes, keys)
        if (total := await backup.count_stored()) is None:
            problem = f"no server has kept games {where} under the prefix {settings.redis_prefix}"
            raise click.ClickException(printable(f"{problem}: check --redis-prefix"))
        with (
            output_file(path, private=True) as file,
            archive.writing(file) as write,
            progress_bar() as progress,
        ):
            bar = progress.add_task("Backing up", total=total)

            def save(batch: Batch) -> None:
                write(batch)
                progress.advance(bar, len(batch.games))

            await backup.run(save)
        return backup

    backup = run_on_redis(settings, back_up, if_cut_off="No backup was made.")
    click.echo(f"Backed up {count(backup.games, 'game')}.", err=True)
    for game_id in backup.damaged:
        click.echo(printable(f"Left out {game_id}, which is damaged in Redis."), err=True)
    if backup.damaged:
        raise click.ClickException(f"the backup lacks {count(len(backup.damaged), 'damaged game')}")
