"""What a Redis node says about itself. This uses INFO, which holds no secret and works even where
CONFIG is withheld."""

import re
from typing import Final, NamedTuple

from redis.exceptions import BusyLoadingError, ResponseError

from cardhall_server.config.settings import Risk
from cardhall_server.redis.link import Link

_ONLINE_REPLICA: Final = re.compile(r"^slave\d+:.*state=online.*lag=[012]\b", re.MULTILINE)
"""A replica reports to its primary every second. A replica that is cut off is listed as "online"
for another minute, but its lag grows."""


class Info(NamedTuple):
    replicas: int = 0
    """How many replicas are online and keeping up."""
    had_replicas: bool = False
    """Whether the node has had a replica, or been one, within about the last hour."""
    history: str = ""
    """The replication id. A replica takes a new one when it is promoted."""
    previous_history: str = ""
    fullness: float = 0
    """The share of its memory cap that the node uses, or 0 if it has no cap."""
    risk: str | None = None
    """Why the node could lose games, and what to do about that."""

    @classmethod
    async def of(cls, link: Link) -> "Info":
        try:
            text = (await link.send("INFO")).decode(errors="replace")
        except ResponseError:
            text = ""
        fields = dict(line.partition(":")[::2] for line in text.splitlines())
        if fields.get("loading") == "1":  # Until it has loaded, Redis denies its append-only file.
            raise BusyLoadingError("Redis is loading the dataset in memory")
        replicas, cap = len(_ONLINE_REPLICA.findall(text)), int(fields.get("maxmemory", 0))
        return cls(
            replicas,
            had_replicas=fields.get("repl_backlog_active") == "1",
            history=fields.get("master_replid", ""),
            previous_history=fields.get("master_replid2", ""),
            fullness=int(fields.get("used_memory", 0)) / cap if cap else 0,
            risk=_risk(fields, replicas),
        )


def _risk(fields: dict[str, str], replicas: int) -> str | None:
    """Says why the node could lose games, or returns None. A `volatile-*` eviction policy is safe,
    because none of our keys has a TTL."""
    policy = fields.get("maxmemory_policy")
    if policy is None or not (replicas or "aof_enabled" in fields):
        cause = "Redis will not say whether it keeps games through a crash, or evicts them"
        return Risk.DATA_LOSS.refusal(cause, "Allow the INFO command")
    fixes = {}
    if policy.startswith("allkeys-") and fields.get("maxmemory") != "0":
        cause = "has an allkeys eviction policy, so it would drop games when it is full"
        fixes[cause] = "`CONFIG SET maxmemory-policy noeviction`"
    if not replicas and fields["aof_enabled"] != "1":
        cause = "has neither an append-only file nor a replica, so a crash would lose games"
        # A Redis that first sees this setting when it starts ignores its snapshot, and is empty.
        fixes[cause] = "`CONFIG SET appendonly yes`"
    fix = f"Without restarting Redis, run {', '.join(fixes.values())} and then `CONFIG REWRITE`"
    return Risk.DATA_LOSS.refusal(f"Redis {', and '.join(fixes)}", fix) if fixes else None
