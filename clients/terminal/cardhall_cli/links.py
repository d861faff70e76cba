"""Games and tokens as they are pasted: alone, out of a sentence, or in a browser's link."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from cardhall_cli import values

_LINK = re.compile(r"https?://[^\s#()]*#[^\s)]*", re.IGNORECASE)
_PASTED = re.compile(r"[\W_]*((?:invite_|host_|seat[0-9]+_)?[0-9a-f]{32})[\W_]*", re.IGNORECASE)


class Link(NamedTuple):
    game_id: str
    invite: str = ""
    host: str = ""
    tls: bool = False


def read_link(text: str) -> Link:
    """A game's id, or the address of its table in the browser."""
    in_sentence = _LINK.search(text)
    page, _, fragment = (in_sentence[0] if in_sentence else values.unwrapped(text)).partition("#")
    fields = dict(parse_qsl(unquote(fragment).replace("&amp;", "&")))
    if "game" not in fields:
        if "://" in page:
            raise ValueError("the link names no game: copy all of it, with the part after #")
        return Link(bare(text))
    page = re.sub(r"^[^\w\[]+", "", page)
    url = urlsplit(page if "//" in page else f"//{page}")
    host = url.hostname or ""
    host = f"[{host}]" if ":" in host else host
    return Link(bare(fields["game"]), bare(fields.get("invite", "")), host, url.scheme == "https")


def bare(text: str) -> str:
    """An id or a token, without the punctuation that came along. Other text is left alone."""
    pasted = _PASTED.fullmatch(text)
    return pasted[1].lower() if pasted else text
