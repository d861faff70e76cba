"""One worker, from its first open port to the end of its drain."""

import asyncio
import signal
from collections.abc import Callable
from time import monotonic
from typing import Final

import structlog
from prometheus_client import generate_latest

from cardhall_engine.games.time_limit import TIME_LIMIT
from cardhall_server.config.settings import Settings
from cardhall_server.launch import CannotStart, collect_garbage_seldom
from cardhall_server.launch.open_files import connection_caps, watch_grpc_cap
from cardhall_server.launch.ports import Addresses, Ports
from cardhall_server.redis.url import RedisUrl
from cardhall_server.service import GameService
from cardhall_server.telemetry import metrics
from cardhall_server.telemetry.tracing import Tracer
from cardhall_server.transport.calls import Calls
from cardhall_server.transport.grpc.server import GrpcServer, batch_scheduled_threads
from cardhall_server.transport.http.admin import Admin
from cardhall_server.transport.http.listener import Listener
from cardhall_server.transport.http.rest import Api
from cardhall_server.transport.tls import Certificate

log = structlog.get_logger()

_RULES_TIME: Final = 1.0
"""The seconds of CPU time that one method of a game from another package may take."""
_GRACE: Final = 3.0
"""Seconds for calls under way to finish, within the 5 that a drain may take."""
_PULSE: Final = 0.1


def on_stop_signal(stop: Callable[[], None]) -> None:
    """Calls `stop` on SIGTERM, SIGINT or SIGHUP. Under `nohup`, SIGHUP stays ignored."""
    signals = [signal.SIGTERM, signal.SIGINT]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signals.append(signal.SIGHUP)
    for signum in signals:
        asyncio.get_running_loop().add_signal_handler(signum, stop)


class Worker:
    def __init__(self, settings: Settings, redis: RedisUrl) -> None:
        self._settings = settings
        self._service = GameService(settings, redis)
        self._stopping = asyncio.Event()

    async def run(self, ports: Ports, on_listening: Callable[[Addresses], None]) -> None:
        """Serves until `stop` is called or a signal says to stop."""
        TIME_LIMIT.set(_RULES_TIME)
        settings, service = self._settings, self._service
        on_stop_signal(self.stop)
        addresses = ports.addresses(settings)
        ports.grpc.close()

        tls, tracer = self._certificate(), Tracer.from_environment()
        calls, caps = Calls(service, tracer), connection_caps(settings)
        try:
            with batch_scheduled_threads():
                grpc = GrpcServer(service, calls, settings, caps.grpc)
                await grpc.start(addresses.grpc, tls)
        except RuntimeError:
            raise CannotStart("cannot listen for gRPC: check --grpc-port and --tls-key") from None
        http = Listener(
            Api(service, calls, settings),
            ports.http,
            cap=caps.http,
            tls=tls.context if tls else None,
        )
        admin = Listener(Admin(self), ports.admin, cap=caps.admin)
        on_listening(addresses)
        collect_garbage_seldom()

        async with asyncio.TaskGroup() as tasks:
            work = service.run(), self._pulse(grpc), watch_grpc_cap(caps.grpc, http, admin)
            jobs = [tasks.create_task(job) for job in work]
            if tls is not None:
                jobs.append(tasks.create_task(tls.watch()))
            await self._stopping.wait()
            log.info("draining")
            grpc.health.set_ready(False)
            service.drain()
            await asyncio.gather(grpc.stop(_GRACE), http.stop(_GRACE / 2))
            for job in jobs:
                job.cancel()
        await admin.stop(0.1)
        await service.close()
        if tracer is not None:
            tracer.flush(within=1.0)

    def stop(self) -> None:
        self._stopping.set()

    async def why_unhealthy(self) -> str | None:
        """This ignores Redis, because restarting a worker cannot mend Redis."""
        return None

    async def why_unready(self) -> str | None:
        return "draining" if self._stopping.is_set() else self._service.health.why_unproven

    async def metrics(self) -> bytes:
        return generate_latest()

    async def _pulse(self, grpc: GrpcServer) -> None:
        """Measures the event loop's lag, and keeps gRPC's health in step with /readyz."""
        while True:
            grpc.health.set_ready(await self.why_unready() is None)
            began = monotonic()
            await asyncio.sleep(_PULSE)
            metrics.event_loop_lag.observe(max(monotonic() - began - _PULSE, 0))

    def _certificate(self) -> Certificate | None:
        cert, key = self._settings.tls_cert, self._settings.tls_key
        try:
            return Certificate(cert, key) if cert and key else None
        except OSError as error:
            problem = "--tls-cert and --tls-key must be a matching, unencrypted PEM pair"
            raise CannotStart(f"{problem}: {error.strerror}") from None
