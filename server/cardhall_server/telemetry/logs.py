"""One stream of log lines on stderr, ours and the libraries' alike."""

import logging
import os
import sys
from asyncio import InvalidStateError
from collections import Counter
from time import monotonic
from typing import Final

import structlog
from structlog.typing import Processor

_QUIET: Final = 60.0
_MOST_CAUSES: Final = 8
_quiet_until: Final[dict[str, dict[object, float]]] = {}
"""For each event, the causes that were logged lately."""
_held_back: Final[Counter[str]] = Counter()


def configure(format: str, level: str = "info", **fields: object) -> None:
    """Sets up logging, with `fields` on every line. Tracebacks never show local variables, which
    may hold a hand or a token."""
    stamped: list[Processor] = [
        structlog.stdlib.add_log_level,
        lambda _logger, _method, line: {**line, **fields},
        structlog.processors.TimeStamper(fmt="iso" if format == "json" else "%H:%M:%S"),
        structlog.processors.format_exc_info,
    ]
    render: Processor = structlog.processors.JSONRenderer()
    if format == "text":
        render = structlog.dev.ConsoleRenderer(
            colors=sys.stderr.isatty() and not os.environ.get("NO_COLOR"),
            exception_formatter=structlog.dev.plain_traceback,
            pad_level=False,
            sort_keys=False,
        )
    formatter = structlog.stdlib.ProcessorFormatter
    handler = logging.StreamHandler()
    handler.addFilter(_is_worth_logging)
    handler.setFormatter(
        formatter(foreign_pre_chain=stamped, processors=[formatter.remove_processors_meta, render])
    )
    # Libraries stay at warnings: at debug they log the commands and headers that they send.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("cardhall").setLevel(level.upper())
    structlog.configure(
        processors=[structlog.stdlib.filter_by_level, *stamped, formatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("cardhall"),
        wrapper_class=structlog.stdlib.BoundLogger,
    )


def warn_seldom(event: str, **fields: object) -> None:
    """Logs a warning at most once a minute for each of a few causes, which the field `why` tells
    apart. The line says how many such warnings were held back since the last line.

    The text of `event` is remembered for ever, so whatever varies belongs in `fields`.
    """
    now, why = monotonic(), fields.get("why")
    quiet = {cause: until for cause, until in _quiet_until.get(event, {}).items() if now < until}
    if why in quiet or len(quiet) == _MOST_CAUSES:
        _held_back[event] += 1
        return
    _quiet_until[event] = quiet | {why: now + _QUIET}
    if held_back := _held_back.pop(event, 0):
        fields["held_back"] = held_back
    structlog.get_logger().warning(event, **fields)


def wrote_to_lost_socket(error: object) -> bool:
    """Whether the error came from writing to a connection that was reset in this pass of the event
    loop. uvloop then raises a `RuntimeError` instead of a `ConnectionError`."""
    return isinstance(error, RuntimeError) and str(error).endswith("the handler is closed")


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Libraries log an error when a caller leaves just as its answer is sent. aiohttp also reports
    a malformed request by quoting it, although it may hold a token, and an `InvalidStateError` of
    its own if a call ends just as a drain's grace does."""
    if record.name.startswith("grpc"):
        return not str(record.msg).startswith("ExecuteBatchError")
    error = record.exc_info and record.exc_info[1]
    if record.name == "aiohttp.server":
        from aiohttp import http, web  # The library is large, and backups do not need it.

        malformed = http.HttpProcessingError | web.RequestPayloadError
        if isinstance(error, malformed | InvalidStateError):
            return False
    return not wrote_to_lost_socket(error)
