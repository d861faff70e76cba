"""Trying everything that the store asks of a Redis node. Managed services and ACL rules each
withhold different commands."""

import structlog
from redis.exceptions import ResponseError

from cardhall_server.redis.causes import cause_of
from cardhall_server.redis.link import Link
from cardhall_server.redis.nodes import Nodes
from cardhall_server.store import scripts
from cardhall_server.store.keys import Keys

log = structlog.get_logger()


async def rehearse(nodes: Nodes, keys: Keys, partition: int) -> str | None:
    """Names a command that Redis refuses, if there is one. Raises redis-py's errors."""
    scratch = keys.game(f"{partition:02x}-rehearsal")
    script, words = scripts.REHEARSE(scratch)
    link = await nodes.link(partition)
    if refused := await link.send("EVAL", script.source, *words):
        return _refuses(*(part.decode(errors="replace") for part in refused))

    # Nothing is published on this channel, so each command gets just its own reply.
    channel = keys.game(f"{partition:02x}-silent")["state"]
    link = Link(await nodes.topology.connector.connect(nodes.topology.primaries[partition]))
    try:
        for command in ("SSUBSCRIBE", channel), ("PING",), ("SUNSUBSCRIBE", channel):
            await link.send(*command)
    except ResponseError as error:
        return _refuses(command[0], error)
    finally:
        link.close("closed")
    return None


async def warn_of_settings(nodes: Nodes, partition: int) -> None:
    """Of those that lose games. INFO has them where CONFIG is withheld, and shows no password."""
    redis, link = str(nodes.topology.primaries[partition]), await nodes.link(partition)
    try:
        lines = (await link.send("INFO")).splitlines()
    except ResponseError as error:
        why = cause_of(error)
        log.info("cannot read Redis's eviction and persistence settings", redis=redis, why=why)
        return
    info = dict(line.partition(b":")[::2] for line in lines)
    if info.get(b"maxmemory_policy", b"noeviction") != b"noeviction":
        log.warning("Redis may evict games: set maxmemory-policy noeviction", redis=redis)
    if info.get(b"aof_enabled") == b"0":
        log.warning(
            "Redis lacks persistence, so its restart loses moves: set appendonly yes", redis=redis
        )


def _refuses(command: str, why: Exception | str) -> str:
    return f"{command} is refused: {cause_of(why)}"
