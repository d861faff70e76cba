"""What `backup` and `restore` share: they call no server, and reach its Redis as a worker does."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import click

from cardhall_cli.table.text import printable
from cardhall_server import errors
from cardhall_server.config import flags
from cardhall_server.config.settings import Risk, Settings
from cardhall_server.launch import check_platform, collect_garbage_seldom
from cardhall_server.launch.choose_redis import redis_for
from cardhall_server.redis.link import cause_of
from cardhall_server.redis.nodes import Nodes
from cardhall_server.redis.url import RedisUrl
from cardhall_server.store.keys import Keys
from cardhall_server.telemetry import logs

_T = TypeVar("_T")


def redis_options(*others: str) -> list[click.Parameter]:
    """The options of `cardhall serve` that say where its games are, and the `others` named."""
    wanted = "redis_", "data_dir", "grpc_port", *others
    options = [option for option in flags.options() if str(option.name).startswith(wanted)]
    helps = {
        "redis_url": "The server's Redis, as `cardhall serve` takes it.",
        "data_dir": "Or the folder of the server's own Redis. The server need not be running.",
        "grpc_port": "Or the server's gRPC port, after which its default folder is named.",
    }
    for option in options:
        assert isinstance(option, click.Option)
        option.help = helps.get(str(option.name), option.help)
    return options


def run_on_redis(
    settings: Settings, work: Callable[[Nodes, Keys, str], Awaitable[_T]], *, if_cut_off: str
) -> _T:
    """Runs `work`, whose last argument says where the games are, for a person to read. If Redis
    fails, the command ends with the cause and the advice `if_cut_off`."""
    check_platform()
    import uvloop  # Windows has no uvloop, and `cardhall --help` imports this module.

    if settings.redis_url and settings.data_dir:
        raise click.UsageError("give --redis-url or --data-dir, not both (check their variables)")

    async def connected(redis: RedisUrl, where: str) -> _T:
        accepts_loss = Risk.DATA_LOSS in settings.accept_risk
        nodes = Nodes(redis, settings.wait_replicas, accepts_loss=accepts_loss)
        try:
            return await work(nodes, Keys(settings.redis_prefix), where)
        finally:
            nodes.close()

    # Only a warning says why the server's own Redis has stopped, as it does on a full disk.
    logs.configure("text", "error" if settings.redis_url else "warning")
    collect_garbage_seldom()
    with redis_for(settings, share=True) as (redis, whereabouts):
        try:
            return uvloop.run(connected(redis, whereabouts))
        except errors.StoreUnsafe as refusal:
            raise click.ClickException(str(refusal)) from None
        except errors.StoreFull:
            raise click.ClickException(
                f"Redis is full: raise its maxmemory.\n{if_cut_off}"
            ) from None
        except errors.Refusal as refusal:
            cause = printable(cause_of(refusal.__cause__ or refusal)).rstrip(".")
            problem = f"cannot reach the games {whereabouts}: {cause}.\n{if_cut_off}"
            raise click.ClickException(problem) from None
