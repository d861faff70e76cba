"""Runs a server: its ports, its Redis, and one worker or several."""

import sys
from collections.abc import Callable
from dataclasses import replace

import uvloop

from cardhall_server.config.settings import Settings
from cardhall_server.launch import CannotStart, open_files
from cardhall_server.launch.choose_redis import redis_for
from cardhall_server.launch.ports import Addresses, claim_ports
from cardhall_server.launch.supervisor import Supervisor
from cardhall_server.launch.worker import Worker


def serve(settings: Settings, on_listening: Callable[[Addresses, str], None]) -> None:
    """`on_listening` is given the server's addresses, and where its games are kept."""
    if settings.workers > 1 and sys.platform != "linux":
        raise CannotStart("--workers needs Linux: other systems give one worker every connection")
    open_files.raise_limit(settings)
    if not settings.redis_url:
        settings = replace(settings, scrub_aof=True)
    with claim_ports(settings) as ports, redis_for(settings) as (redis, whereabouts):
        server = Worker(settings, redis) if settings.workers == 1 else Supervisor(settings, redis)
        uvloop.run(server.run(ports, lambda at: on_listening(at, whereabouts)))
