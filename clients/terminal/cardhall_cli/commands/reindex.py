"""`cardhall reindex`."""

from collections import Counter
from contextlib import closing
from typing import Any, Final

import click
import uvloop

from cardhall_cli import flags
from cardhall_server import errors
from cardhall_server.launch.choose_redis import redis_for
from cardhall_server.redis.causes import cause_of
from cardhall_server.redis.nodes import Nodes
from cardhall_server.redis.url import RedisUrl
from cardhall_server.settings import Settings
from cardhall_server.store.games import GameStore
from cardhall_server.store.indexes import Indexes
from cardhall_server.store.keys import Keys
from cardhall_server.store.reindex import reindex
from cardhall_server.telemetry import logs

_FINDS_REDIS: Final = ("redis_", "wait_replicas", "data_dir", "grpc_port")


@click.command(
    "reindex", params=[each for each in flags.options() if str(each.name).startswith(_FINDS_REDIS)]
)
def command(**given: Any) -> None:
    """Fill the indexes for games that an older release stored.

    Run it once no older worker is left, with the workers' Redis settings. It changes no game, and
    is safe to repeat. Workers may keep running, except one that has its own Redis.
    """
    settings = Settings(**given)
    logs.configure("text", "error")
    with redis_for(settings) as (redis, store):
        try:
            games = uvloop.run(_run(settings, redis))
        except errors.Retryable as refusal:
            why = cause_of(refusal.__cause__ or refusal.message)
            raise click.ClickException(f"stopped at the games {store.whereabouts}: {why}") from None
    click.echo(f"Games indexed {store.whereabouts}: {games['done']:,}")
    if games["failed"]:
        raise click.ClickException(f"games left out: {games['failed']:,}")


async def _run(settings: Settings, redis: RedisUrl) -> Counter[str]:
    games: Counter[str] = Counter()
    keys = Keys(settings.redis_prefix)
    with closing(Nodes(redis, settings.wait_replicas)) as nodes:
        store = GameStore(nodes, keys, settings.keep_unfinished, settings.keep_finished)
        async for game_id, refusal in reindex(store, Indexes(nodes, keys)):
            games["failed" if refusal else "done"] += 1
            if refusal:
                click.echo(f"{game_id}: {refusal.message}", err=True)
    return games
