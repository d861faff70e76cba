"""Failure where no caller is waiting to be told."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import structlog

from cardhall_server import errors

log = structlog.get_logger()


@contextmanager
def unattended(game_id: str = "") -> Iterator[None]:
    """Keeps one game's trouble from stopping the others. Its timer will bring it round again."""
    try:
        yield
    except errors.Retryable:
        pass  # The health check reports Redis's state, once.
    except errors.Unreadable as refusal:
        _report_once(game_id, refusal.message)
    except Exception:
        log.exception("could not attend to a game", game_id=game_id)


@lru_cache(maxsize=1024)
def _report_once(game_id: str, why: str) -> None:
    log.error("cannot read a game", game_id=game_id, why=why)
