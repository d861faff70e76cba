"""A refusal as each transport carries it."""

from math import ceil
from typing import Any, Final

import orjson
from google.rpc import code_pb2, error_details_pb2, status_pb2

from cardhall_server.errors import Refusal

DOMAIN: Final = "cardhall"
_TYPE: Final = "type.googleapis.com/google.rpc."
_HTTP: Final = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "UNIMPLEMENTED": 405,
    "ABORTED": 409,
    "ALREADY_EXISTS": 409,
    "RESOURCE_EXHAUSTED": 429,
    "INTERNAL": 500,
    "DATA_LOSS": 500,
    "UNAVAILABLE": 503,
}


def rpc_status(refusal: Refusal) -> status_pb2.Status:
    status = status_pb2.Status(code=code_pb2.Code.Value(refusal.status), message=refusal.message)
    status.details.add().Pack(
        error_details_pb2.ErrorInfo(
            reason=refusal.reason, domain=DOMAIN, metadata=refusal.metadata
        ),
        deterministic=True,
    )
    if refusal.retry_after is not None:
        retry = error_details_pb2.RetryInfo()
        retry.retry_delay.FromMilliseconds(ceil(refusal.retry_after * 1000))
        status.details.add().Pack(retry)
    return status


def http_status(refusal: Refusal) -> int:
    return _HTTP[refusal.status]


def http_headers(refusal: Refusal) -> dict[str, str]:
    if refusal.retry_after is not None:
        return {"Retry-After": str(ceil(refusal.retry_after))}
    return {"WWW-Authenticate": "Bearer"} if refusal.status == "UNAUTHENTICATED" else {}


def http_body(refusal: Refusal) -> bytes:
    info = {"reason": refusal.reason, "domain": DOMAIN, "metadata": refusal.metadata}
    details: list[dict[str, Any]] = [{"@type": _TYPE + "ErrorInfo", **info}]
    if refusal.retry_after is not None:
        details.append({"@type": _TYPE + "RetryInfo", "retryDelay": f"{refusal.retry_after:.3f}s"})
    error = {"code": http_status(refusal), "status": refusal.status, "message": refusal.message}
    return orjson.dumps({"error": {**error, "details": details}})
