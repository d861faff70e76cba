"""Every way in which a call can be refused. Transports turn these into statuses."""

from typing import ClassVar


class Refusal(Exception):
    """A call that failed. The message tells a person what to change."""

    status: ClassVar[str]
    """The name of its `google.rpc.Code`."""
    reason: ClassVar[str]
    """What a program branches on."""
    retry_after: float | None = None
    """Seconds after which the same call may succeed."""

    def __init__(self, message: str, /, **metadata: str) -> None:
        super().__init__(message)
        self.message = message
        self.metadata = metadata


def quote(text: str) -> str:
    """A caller's text as it may appear in a message: short, and with no control character."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


class InvalidRequest(Refusal):
    """The request cannot be understood, whatever the state of the game."""

    status, reason = "INVALID_ARGUMENT", "INVALID_REQUEST"

    def __init__(self, field: str, problem: str) -> None:
        """`field` is a path in the protos' spelling, such as `move.gridlock.swap.first`."""
        super().__init__(f"{field}: {problem}", field=field)


class IllegalMove(Refusal):
    """The move makes sense, but a rule forbids it now."""

    status, reason = "FAILED_PRECONDITION", "ILLEGAL_MOVE"

    def __init__(self, rule: str, message: str) -> None:
        """`rule` is a stable name that the game's page lists, such as `CARD_NOT_HELD`."""
        super().__init__(message, rule=rule)
        self.rule = rule


class NotYourTurn(Refusal):
    status, reason = "FAILED_PRECONDITION", "NOT_YOUR_TURN"


class SeatResigned(Refusal):
    status, reason = "FAILED_PRECONDITION", "SEAT_RESIGNED"


class GameNotStarted(Refusal):
    status, reason = "FAILED_PRECONDITION", "GAME_NOT_STARTED"


class GameOver(Refusal):
    status, reason = "FAILED_PRECONDITION", "GAME_OVER"


class GameFull(Refusal):
    status, reason = "FAILED_PRECONDITION", "GAME_FULL"


class VersionConflict(Refusal):
    status, reason = "ABORTED", "VERSION_CONFLICT"


class RequestIdReused(Refusal):
    status, reason = "ALREADY_EXISTS", "REQUEST_ID_REUSED"


class CredentialRequired(Refusal):
    status, reason = "UNAUTHENTICATED", "CREDENTIAL_REQUIRED"


class BadCredential(Refusal):
    status, reason = "UNAUTHENTICATED", "BAD_CREDENTIAL"


class NotAllowed(Refusal):
    status, reason = "PERMISSION_DENIED", "NOT_ALLOWED"


class GameNotFound(Refusal):
    status, reason = "NOT_FOUND", "GAME_NOT_FOUND"

    def __init__(self) -> None:
        super().__init__("no such game: check the id, and for a private game, the credential")


class Unreadable(Refusal):
    """A stored game that this worker cannot open. It is left as it is."""


class GameDamaged(Unreadable):
    status, reason = "DATA_LOSS", "GAME_DAMAGED"


class FormatTooNew(Unreadable):
    status, reason = "FAILED_PRECONDITION", "FORMAT_TOO_NEW"


class Retryable(Refusal):
    """Nothing is wrong with the request: send it again, with the same request id."""

    retry_after: float | None = 0.25


class Overloaded(Retryable):
    status, reason = "RESOURCE_EXHAUSTED", "OVERLOADED"


class RateLimited(Retryable):
    status, reason = "RESOURCE_EXHAUSTED", "RATE_LIMITED"

    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class StoreFull(Retryable):
    status, reason = "RESOURCE_EXHAUSTED", "STORE_FULL"
    retry_after = 1.0


class StoreUnavailable(Retryable):
    """Redis did not answer, so the outcome of a write is unknown."""

    status, reason = "UNAVAILABLE", "STORE_UNAVAILABLE"


class Contended(Retryable):
    status, reason = "UNAVAILABLE", "CONTENDED"


class Draining(Retryable):
    status, reason = "UNAVAILABLE", "DRAINING"
    retry_after = 0.05

    def __init__(self) -> None:
        super().__init__("this worker is shutting down: try again, and another will answer")


class Internal(Refusal):
    """A bug. The worker's log has the traceback."""

    status, reason = "INTERNAL", "INTERNAL"

    def __init__(self) -> None:
        super().__init__("the server met a bug; its log has the details")
