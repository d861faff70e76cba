"""How many of a primary's replicas must have a change before it is acknowledged.

By default that is every replica that the primary has online. A replica that vanishes may have died,
or may have been promoted, in which case whatever this primary stores from now on will be thrown
away. So the primary is in doubt, and is not used, until the replica is back or the topology
vouches for the primary. Play then goes on with the replicas that are left.
"""

import re
from time import monotonic
from typing import Final

import structlog
from redis.exceptions import RedisError

from cardhall_server import errors
from cardhall_server.redis.info import Info
from cardhall_server.redis.link import Link, cause_of
from cardhall_server.redis.url import Address
from cardhall_server.telemetry import metrics

log = structlog.get_logger()

_WITHHELD: Final = re.compile("no permissions|unknown command", re.IGNORECASE)


class TooFewReplicas(errors.StoreUnavailable):
    def __init__(self, count: int, wanted: int) -> None:
        super().__init__(
            f"only {count} of {wanted} Redis replicas have the change, so it may be lost: "
            "try again with the same request id"
        )
        self.count = count


class Replicas:
    """Waits for a fixed number of replicas, as `--wait-replicas N` asks."""

    def __init__(self, wanted: int) -> None:
        self.wanted = wanted
        self.missing_since: float | None = None
        """The `monotonic` time at which the primary came into doubt, if it is in doubt."""
        self.is_alone = False
        """Whether play has gone on after the primary lost its last replica."""

    def observe(self, info: Info, *, promoted: bool) -> None:
        """Takes note of the primary's INFO. `promoted` says that the node has just replaced another
        primary, for good."""

    def go_on_with(self, info: Info) -> None:
        """Ends the doubt, now that the node is known to be the primary still."""

    async def wait(self, link: Link, wanted: int) -> None:
        """Returns once `wanted` replicas have every write that Redis has answered on `link`. A
        failure is never retried, because WAIT on another connection would say nothing about those
        writes."""
        try:
            count = await link.count_replicas(wanted)
        except (RedisError, OSError) as error:
            if _WITHHELD.search(str(error)):
                metrics.redis_errors.labels("refused").inc()
                raise errors.StoreUnavailable from ValueError(
                    "Allow WAIT in Redis, or pass --wait-replicas 0, with which a failover can "
                    f"lose moves. Redis said: {cause_of(error)}"
                )
            metrics.redis_errors.labels("connection").inc()
            raise errors.StoreUnavailable from error
        self._counted(enough=count >= self.wanted)
        if count < wanted:
            metrics.redis_errors.labels("replicas").inc()
            raise TooFewReplicas(count, wanted)

    def explain(self, count: int) -> str:
        """Tells the operator what the worker is waiting for, when only `count` replicas answer."""
        return (
            f"only {count} of {self.wanted} Redis replicas answer; "
            "waiting for as many as --wait-replicas asks for"
        )

    def _counted(self, *, enough: bool) -> None:
        pass


class OnlineReplicas(Replicas):
    """Waits for every replica that is online, as `--wait-replicas auto` asks."""

    def __init__(self, primary: Address) -> None:
        super().__init__(0)
        self._primary = primary
        self._is_new = True

    def observe(self, info: Info, *, promoted: bool) -> None:
        if promoted:
            self.wanted, self.missing_since = 0, None
        elif self._is_new and info.had_replicas:
            # The node's last replica may have vanished before this worker first looked.
            self.wanted = 1
        self._is_new = False
        self.wanted = max(self.wanted, info.replicas)
        self.is_alone &= not (promoted or self.wanted)
        if info.replicas < self.wanted:
            self._counted(enough=False)

    def go_on_with(self, info: Info) -> None:
        if info.replicas < self.wanted:
            event = "a Redis replica is gone; going on with those that are left"
            log.warning(event, redis=str(self._primary), replicas=info.replicas)
            self.wanted, self.missing_since, self.is_alone = info.replicas, None, not info.replicas
        else:
            # The replica is only slow. If it vanishes later, the doubt must start afresh.
            self.missing_since = monotonic()

    def explain(self, count: int) -> str:
        return (
            f"only {count} of {self.wanted} Redis replicas answer, and a missing replica may be "
            "promoted; waiting for it, or to be sure that this node is still the primary"
        )

    def _counted(self, *, enough: bool) -> None:
        self.missing_since = None if enough else self.missing_since or monotonic()
