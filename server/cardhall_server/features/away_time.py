"""What becomes of a seat once its person has been away for the game's `away_time`.

Each change here is stored only if the game's presence is still as it was read. So if the person
returns at the same moment, either the return or the change comes first, and the other sees it.
"""

from math import ceil

from cardhall.v1 import service_pb2 as api
from cardhall.v1.event_pb2 import CAUSE_TIMEOUT
from cardhall.v1.game_pb2 import ON_TIMEOUT_AUTOPLAY, ON_TIMEOUT_RESIGN, STATUS_WAITING
from cardhall_engine.table import timeouts
from cardhall_server import errors
from cardhall_server.access.admission import Priority
from cardhall_server.access.permissions import Credentials
from cardhall_server.core import validation
from cardhall_server.core.commands import seat_request
from cardhall_server.core.feature import Feature, Parts, UnaryCall
from cardhall_server.core.responses import game_and_event
from cardhall_server.core.scheduler import Due, Job
from cardhall_server.core.writer import ATTEMPTS
from cardhall_server.store.codec import Snapshot
from cardhall_server.store.keys import Queue
from cardhall_server.store.presence import departed, presence_in, runs_out
from cardhall_server.store.queues import redis_clock


def build(parts: Parts) -> Feature:
    away_time = AwayTime(parts)
    return Feature(
        calls={"ClaimTimeout": UnaryCall(Priority.MOVE, away_time.claim_timeout)},
        jobs={Queue.VACANCIES: Job(away_time.vacate_seats, at_once=64, batch=8)},
    )


class AwayTime:
    def __init__(self, parts: Parts) -> None:
        self._authenticator = parts.authenticator
        self._store = parts.store
        self._writer = parts.writer
        self._queues = parts.queues

    async def claim_timeout(
        self, request: api.ClaimTimeoutRequest, credentials: Credentials
    ) -> api.ClaimTimeoutResponse:
        seat, action, target = request.seat, request.action, validation.target(request)
        if action not in (ON_TIMEOUT_AUTOPLAY, ON_TIMEOUT_RESIGN):
            raise errors.InvalidRequest(
                "action", "must be ON_TIMEOUT_AUTOPLAY or ON_TIMEOUT_RESIGN"
            )

        def check_away(snapshot: Snapshot) -> None:
            if (away := presence_in(snapshot)[seat]) is None:
                raise errors.NotAllowed(f"seat {seat} is connected")
            if (left := runs_out(snapshot, away) - redis_clock.now()) > 0:
                seconds = ceil(left / 1_000_000)
                raise errors.NotAllowed(f"seat {seat} has {seconds} s left in which to come back")

        claim = seat_request(
            target,
            await self._authenticator.caller(credentials),
            b"claim %d %d" % (seat, action),
            lambda table, claimant: timeouts.claim(table, claimant, seat, action),
        )
        ensured = await self._writer.ensure(claim._replace(heed_presence=check_away))
        return api.ClaimTimeoutResponse(**game_and_event(*ensured))

    async def vacate_seats(self, due: Due) -> None:
        """Frees the seats at a waiting table whose time has run out, and has the table come due
        again when the next seat's time will."""
        assert due.lease is not None
        for _ in range(ATTEMPTS):
            snapshot = (await self._store.load(due.game_id)).snapshot
            time, seat = _next_to_go(snapshot) if snapshot else (0, 0)
            if snapshot is None or not seat or time > redis_clock.now():
                await self._queues.postpone(due.lease, time)
                return
            leave = snapshot.table.resign(seat, CAUSE_TIMEOUT)
            await self._writer.commit(snapshot, leave, same_presence=True)


def _next_to_go(snapshot: Snapshot) -> tuple[int, int]:
    """When to look at the table again, and the seat to free then. Either may be 0."""
    table = snapshot.table
    if table.status != STATUS_WAITING:
        return 0, 0
    if table.paused:
        return redis_clock.now() + table.seating.away_time, 0
    times = [
        (runs_out(snapshot, away), seat)
        for seat, away in departed(snapshot).items()
        if not timeouts.keeps_seat_while_away(table.seating, seat)
    ]
    return min(times, default=(0, 0))
