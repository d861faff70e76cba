"""The files that a worker serves: its OpenAPI document and the browser table."""

import gzip
from collections.abc import Mapping
from functools import cached_property
from hashlib import sha256
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import PurePath
from typing import Final

from aiohttp import web

_POLICY: Final = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_TYPES: Final = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}


class _Page:
    def __init__(self, file: Traversable) -> None:
        self.body = file.read_bytes()
        self.headers = {
            "Content-Type": _TYPES.get(PurePath(file.name).suffix, "text/plain; charset=utf-8"),
            "ETag": f'W/"{sha256(self.body).hexdigest()[:16]}"',
            "Cache-Control": "no-cache",
            "Content-Security-Policy": _POLICY,
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
        }

    @cached_property
    def compressed(self) -> bytes:
        return gzip.compress(self.body, 6)


class Pages:
    """All are read at the start, so no path that a caller sends ever reaches the disk."""

    def __init__(self, *, with_table: bool) -> None:
        root = files("cardhall_server")
        self._pages = {"/openapi.json": _Page(root / "transport/json/openapi.json")}
        if with_table:
            self._pages["/"] = _Page(root / "web/index.html")
            for asset in (root / "web/assets").iterdir():
                self._pages[f"/assets/{asset.name}"] = _Page(asset)

    def serve(self, request: web.BaseRequest, cors: Mapping[str, str]) -> web.Response | None:
        page = self._pages.get(request.path)
        if page is None or request.method not in ("GET", "HEAD"):
            return None
        headers = {**page.headers, **cors, "Vary": "Accept-Encoding, Origin"}
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return web.Response(status=304, headers=headers)
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            return web.Response(
                body=page.compressed, headers=headers | {"Content-Encoding": "gzip"}
            )
        return web.Response(body=page.body, headers=headers)
