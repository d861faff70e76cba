"""From gRPC statuses to exceptions."""

import re
from contextlib import suppress
from typing import Any

from google.protobuf.message import DecodeError
from google.rpc.error_details_pb2 import ErrorInfo, RetryInfo
from google.rpc.status_pb2 import Status
from grpc import StatusCode

from cardhall import errors

_CODES = {code.value[0]: code for code in StatusCode}

_BY_REASON: dict[str, type[errors.CardhallError]] = {
    "ILLEGAL_MOVE": errors.IllegalMove,
    "NOT_YOUR_TURN": errors.NotYourTurn,
    "SEAT_RESIGNED": errors.SeatResigned,
    "GAME_NOT_STARTED": errors.GameNotStarted,
    "GAME_PAUSED": errors.GamePaused,
    "GAME_OVER": errors.GameOver,
    "GAME_FULL": errors.GameFull,
    "TOKEN_EXPIRED": errors.TokenExpired,
}

_BY_CODE: dict[StatusCode, type[errors.CardhallError]] = {
    StatusCode.INVALID_ARGUMENT: errors.InvalidRequest,
    StatusCode.FAILED_PRECONDITION: errors.FailedPrecondition,
    StatusCode.ABORTED: errors.VersionConflict,
    StatusCode.ALREADY_EXISTS: errors.RequestIdReused,
    StatusCode.UNAUTHENTICATED: errors.Unauthenticated,
    StatusCode.PERMISSION_DENIED: errors.PermissionDenied,
    StatusCode.NOT_FOUND: errors.NotFound,
    StatusCode.RESOURCE_EXHAUSTED: errors.ResourceExhausted,
    StatusCode.UNAVAILABLE: errors.Unavailable,
    StatusCode.DEADLINE_EXCEEDED: errors.DeadlineExceeded,
}

# Without a reason from the server, these codes mean that the call was cut on the way.
_CUT = {StatusCode.CANCELLED, StatusCode.INTERNAL, StatusCode.UNKNOWN}

OLD_WORKER = "FORMAT_TOO_NEW"
"""During a rolling upgrade, another worker can serve the game that this reason refuses."""

_WITHOUT_TLS = (
    "to send keys and cards in clear text, pass tls=False or start the address with http://"
)

# gRPC reports a wrong protocol only in an error's text. No retry can mend such an error.
WRONG_PROTOCOL = {
    "NO_TLS": (
        re.compile("WRONG_VERSION_NUMBER|wrong version number"),
        f"the server does not speak TLS: give it a certificate or, {_WITHOUT_TLS}",
    ),
    "NOT_GRPC": (
        re.compile(r"Trying to connect an http1\.x server"),
        "that port speaks HTTP/1, as the REST port does: give the gRPC port, usually 50051",
    ),
}


def from_status(status: Status) -> errors.CardhallError:
    info, retry_after = ErrorInfo(), None
    for detail in status.details:
        if detail.Is(ErrorInfo.DESCRIPTOR):
            detail.Unpack(info)
        elif detail.Unpack(retry := RetryInfo()):
            retry_after = retry.retry_delay.ToNanoseconds() / 1e9
    code = _CODES.get(status.code, StatusCode.UNKNOWN)
    kind = _BY_REASON.get(info.reason) or _BY_CODE.get(code, errors.ServerError)
    if code in _CUT and not info.reason:
        kind = errors.Unavailable
    return kind(
        status.message,
        code=code,
        reason=info.reason,
        metadata=info.metadata,
        retry_after=retry_after,
    )


def from_rpc_error(error: Any) -> errors.CardhallError:
    """Converts an `RpcError` of `grpc` or of `grpc.aio`, which have no common type."""
    status = Status()
    for key, value in error.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            with suppress(DecodeError):
                status = Status.FromString(value)
    status.code = error.code().value[0]
    status.message = error.details() or error.code().name
    if status.code == StatusCode.UNAVAILABLE.value[0] and not status.details:
        for reason, (sign, message) in WRONG_PROTOCOL.items():
            if sign.search(status.message):
                return errors.Unavailable(message, code=StatusCode.UNAVAILABLE, reason=reason)
        if "Handshake read failed" in status.message:  # A stopping TLS server also causes this.
            status.message += f"; the server may not speak TLS: {_WITHOUT_TLS}"
    return from_status(status)


def silent_for(seconds: float) -> errors.DeadlineExceeded:
    return errors.DeadlineExceeded(
        f"the server sent nothing for {seconds:.3g} s", code=StatusCode.DEADLINE_EXCEEDED
    )


def timed_out(
    rpc: str, seconds: float, earlier: errors.CardhallError | None
) -> errors.DeadlineExceeded:
    """`earlier` is the failure of the try before the last, which may show the cause."""
    message = f"{rpc} got no answer within {seconds:g} s"
    if earlier and not isinstance(earlier, errors.DeadlineExceeded):
        message += f"; an earlier try failed with: {earlier.message}"
    return errors.DeadlineExceeded(message, code=StatusCode.DEADLINE_EXCEEDED)


def closed_early() -> errors.Unavailable:
    return errors.Unavailable("the stream closed before its end", code=StatusCode.UNAVAILABLE)
