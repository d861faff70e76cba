"""Lets pages from named origins call the API. Tokens travel in a header, so no cookies."""

from collections.abc import Mapping, Sequence
from typing import Final

from aiohttp import web

_REQUEST_HEADERS: Final = (
    "Authorization, Cardhall-Seat, Content-Type, Last-Event-ID, Traceparent, Tracestate"
)


class Cors:
    def __init__(self, origins: Sequence[str]) -> None:
        self._origins = frozenset(origins)

    def headers(self, request: web.BaseRequest) -> Mapping[str, str]:
        if not self._origins:
            return {}
        origin = request.headers.get("Origin")
        if origin not in self._origins:
            return {"Vary": "Origin"}
        return {
            "Vary": "Origin",
            "Access-Control-Allow-Origin": origin,
            "Access-Control-Expose-Headers": "Retry-After",
        }

    def preflight(self, request: web.BaseRequest, verbs: Sequence[str]) -> web.Response:
        headers = {**self.headers(request), "Allow": ", ".join(verbs)}
        if "Access-Control-Allow-Origin" in headers:
            headers["Access-Control-Allow-Methods"] = headers["Allow"]
            headers["Access-Control-Allow-Headers"] = _REQUEST_HEADERS
            headers["Access-Control-Max-Age"] = "3600"
        return web.Response(status=204, headers=headers)
