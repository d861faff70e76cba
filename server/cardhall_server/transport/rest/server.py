"""An HTTP listener, for the API and for the admin port."""

import logging
import socket
from collections.abc import Awaitable, Callable
from ssl import SSLContext
from typing import Final

from aiohttp import web
from aiohttp.http import HttpProcessingError

IDLE_TIMEOUT: Final = 75.0
"""Longer than the usual proxy's 60 s, so that it is the proxy that closes an idle connection."""


def _not_malformed_http(record: logging.LogRecord) -> bool:
    """aiohttp reports a malformed request by quoting it, and it may hold a token."""
    error = record.exc_info and record.exc_info[1]
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)


logging.getLogger("aiohttp.server").addFilter(_not_malformed_http)


async def listen(
    handler: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]],
    bound: socket.socket,
    *,
    tls: SSLContext | None = None,
    grace: float,
) -> web.BaseRunner:
    """Serves until the runner's `cleanup`, which waits at most twice `grace` for calls."""
    server = web.Server(
        handler,
        handler_cancellation=True,
        access_log=None,
        auto_decompress=False,
        keepalive_timeout=IDLE_TIMEOUT,
        lingering_time=1.0,
        max_headers=64,
    )
    runner = web.ServerRunner(server, shutdown_timeout=grace)
    await runner.setup()
    await web.SockSite(runner, bound, ssl_context=tls, backlog=4096).start()
    return runner
