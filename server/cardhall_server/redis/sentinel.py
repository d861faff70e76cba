"""Finding the primary that a group of sentinels has elected.

A sentinel that is cut off goes on naming the old primary. So all of them are asked, and the answer
with the highest configuration epoch wins. Each failover raises the epoch.
"""

import asyncio
from collections.abc import Iterable
from functools import partial
from math import inf
from time import monotonic
from typing import Final, NamedTuple

from redis import exceptions

from cardhall_server.redis.link import Link
from cardhall_server.redis.single_flight import SingleFlight
from cardhall_server.redis.topology import PARTITIONS, UNREACHABLE, Topology, warn_of_silence
from cardhall_server.redis.url import Address, RedisUrl

_GOSSIP_TIME: Final = 3.0
"""Seconds within which every sentinel hears of a promotion that one of them has made."""
_EPOCH_LAPSES: Final = 10.0
"""If a majority of the sentinels do not know our epoch for this many seconds, we assume that they
were set up afresh and count epochs from zero again."""
_CATCH_UP_TIME: Final = 30.0
"""The longest wait, in seconds, for a live replica to catch up. With Redis's default timings, a
deposed primary needs about 17 to be demoted and to get its copy."""
_STRAGGLERS: Final = 0.2
"""Seconds for which the other sentinels are waited for, once one has answered."""


class _Report(NamedTuple):
    """One sentinel's view. Its times are on this worker's `monotonic` clock."""

    epoch: int
    primary: Address
    failing_over: bool
    quorum: int
    """How many sentinels must miss the primary for a failover to begin."""
    reached_primary: float
    heard_majority: float
    """When the sentinel last had news from more than half of its group, counting itself."""
    peers: frozenset[Address]
    """The other sentinels that this sentinel has heard from lately. If two addresses report the
    same peers, they lead to the same sentinel."""
    may_promote_stale: bool
    """Whether there are replicas to promote, but none of them is following the primary."""


class Sentinel(Topology):
    # A sentinel can take a new primary for dead before it has connected to it. It then promotes the
    # old primary again, if that has restarted, although the old primary has yet to catch up.
    promotion_is_final = False

    def __init__(self, url: RedisUrl) -> None:
        super().__init__(url)
        self._links: dict[Address, Link] = {}
        self._asking: SingleFlight[_Report] = SingleFlight()
        self._epoch = -1
        self._contradicted_since = inf
        """When sentinels that are in touch with a majority began to name a primary other than
        ours."""

    async def refresh(self) -> None:
        await self._ask_all(self.url.seeds)

    async def vouches(self, primary: Address, link: Link, since: float, wrote: float) -> bool:
        """Checks that no failover has happened, and that none is coming.

        A failover needs a majority of the sentinels, so a sentinel that is in touch with a majority
        would have heard of it. A failover begins only when a quorum has lost touch with the
        primary. The URL may not name every sentinel, so their peers are asked too, and a peer that
        does not answer counts as having lost touch.

        Every planned failover leaves the old primary alive and out of date, and the sentinels would
        promote it again as it is. So a replica that only has to catch up is waited for.
        """
        if wrote - since < _GOSSIP_TIME:
            return False
        named = await self._ask_all(self.url.seeds)
        reports = await self._ask_all(set(self.url.seeds).union(*(each.peers for each in named)))
        in_touch = [r for r in reports if r.primary == primary and r.reached_primary > since + 1]
        if wrote - since < _CATCH_UP_TIME and any(each.may_promote_stale for each in in_touch):
            return False
        content = len({report.peers for report in in_touch})
        return (
            primary == self.primaries[0]
            and not any(report.failing_over for report in reports)
            and any(
                report.heard_majority > since + _GOSSIP_TIME / 2
                and 1 + len(report.peers) - content < report.quorum
                for report in in_touch
            )
        )

    def close(self) -> None:
        self._asking.cancel()
        for link in self._links.values():
            link.close("closed")

    async def _ask_all(self, sentinels: Iterable[Address]) -> list[_Report]:
        """Returns the reports that come in time, and raises only if no sentinel answers. A report
        that comes late is still followed."""
        asked = [self._asking.start(each, partial(self._ask, each)) for each in sentinels]
        waiting = set(asked)
        while waiting:
            done, waiting = await asyncio.wait(waiting, return_when=asyncio.FIRST_COMPLETED)
            if not all(task.exception() for task in done):
                await asyncio.wait(asked, timeout=_STRAGGLERS)
                return [task.result() for task in asked if task.done() and not task.exception()]
        return [asked[0].result()]

    async def _ask(self, sentinel: Address) -> _Report:
        try:
            if sentinel not in self._links or self._links[sentinel].closed:
                self._links[sentinel] = Link(await self.connector.connect(sentinel, sentinel=True))
            report = await _report(self._links[sentinel], self.url.service)
        except (*UNREACHABLE, exceptions.ResponseError) as error:
            warn_of_silence(sentinel, error)
            raise
        self._follow(report)
        return report

    def _follow(self, report: _Report) -> None:
        now = monotonic()
        if (report.epoch, report.primary) == (self._epoch, self.primaries[0]):
            self._contradicted_since = inf
            return
        in_majority = report.heard_majority > now - _GOSSIP_TIME
        if in_majority:
            self._contradicted_since = min(self._contradicted_since, now)
        lapsed = in_majority and now - self._contradicted_since > _EPOCH_LAPSES
        if report.epoch > self._epoch or lapsed:
            self._epoch, self._contradicted_since = report.epoch, inf
            if report.primary != self.primaries[0]:
                self.primaries = (report.primary,) * PARTITIONS


async def _report(sentinel: Link, service: str) -> _Report:
    """Asks one sentinel for its view. The address is asked for separately, because during a
    failover SENTINEL MASTER gives the new epoch with the old address."""
    asked = monotonic()
    questions = "MASTER", "GET-MASTER-ADDR-BY-NAME", "SENTINELS", "REPLICAS"
    answers = (sentinel.send("SENTINEL", question, service) for question in questions)
    try:
        state, address, peers, replicas = await asyncio.gather(*answers)
    except exceptions.ResponseError as error:
        raise exceptions.ResponseError(f"asking for the service {service!r}: {error}") from None

    def ago(fields: list[bytes], name: bytes) -> float:
        return asked - int(_field(fields, name)) / 1000

    heard = sorted([asked, *(ago(peer, b"last-hello-message") for peer in peers)], reverse=True)
    candidates = filter(_is_candidate, replicas)
    return _Report(
        epoch=int(_field(state, b"config-epoch")),
        primary=Address(address[0].decode(), int(address[1])),
        failing_over=b"failover_in_progress" in _field(state, b"flags"),
        quorum=int(_field(state, b"quorum")),
        reached_primary=ago(state, b"last-ok-ping-reply"),
        heard_majority=heard[len(heard) // 2],
        peers=frozenset(
            Address(_field(peer, b"ip").decode(), int(_field(peer, b"port")))
            for peer in peers
            if ago(peer, b"last-hello-message") > asked - 2 * _GOSSIP_TIME
        ),
        may_promote_stale={_field(each, b"master-link-status") for each in candidates} == {b"err"},
    )


def _is_candidate(replica: list[bytes]) -> bool:
    """Whether a sentinel could promote this replica. It passes over a replica that is silent, has
    priority 0, or lost its primary more than ten times `down-after-milliseconds` ago."""
    silence, priority, apart, down_after = (
        int(_field(replica, name))
        for name in (
            b"last-ok-ping-reply",
            b"slave-priority",
            b"master-link-down-time",
            b"down-after-milliseconds",
        )
    )
    return silence < _GOSSIP_TIME * 1000 and priority > 0 and apart <= 10 * down_after


def _field(pairs: list[bytes], name: bytes) -> bytes:
    return pairs[2 * pairs[::2].index(name) + 1]
