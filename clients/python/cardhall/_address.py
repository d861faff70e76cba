"""A server's address, as people write it."""

import re
import socket
from contextlib import suppress
from ipaddress import ip_address
from os.path import expanduser
from typing import NamedTuple

_TARGET = re.compile(
    r"(?P<resolver>dns|ipv4|ipv6|unix|unix-abstract|vsock|xds|[\w+.-]+(?=:///)):(?P<rest>.+)", re.I
)
# The last marks are those of a sentence that ends with the address.
_HOST_AND_PORT = re.compile(
    r"((?P<scheme>grpcs?|tcp)://)?(?P<host>\[[^]\s]+]|[^\s:/\[\]\"']+)"
    r"(:(?P<port>[0-9]{1,5}|https?)[.,;)]*)?/*",
    re.I,
)
_PADDING = " \t\r\n\xa0\ufeff\u200b\"'`<>()\u2018\u2019\u201c\u201d"


class Address(NamedTuple):
    target: str
    """What gRPC dials."""
    is_local: bool
    """It is this machine, whatever a resolver or a proxy would say."""
    needs_tls: bool = False


def read_address(text: str) -> Address:
    text = text.strip(_PADDING)
    if target := _TARGET.fullmatch(text):
        resolver, rest = target["resolver"].lower(), target["rest"]
        if resolver.startswith("unix"):
            return Address(f"{resolver}:{expanduser(rest)}", True)
        rest = rest.rstrip("/")
        hosts = map(_HOST_AND_PORT.fullmatch, rest.rpartition("/")[2].split(","))
        return Address(f"{resolver}:{rest}", all(at and _is_local(at["host"]) for at in hosts))
    with suppress(ValueError):
        ip = ip_address(text)
        return Address(f"[{ip}]" if ip.version == 6 else str(ip), _is_local(text))
    at = _HOST_AND_PORT.fullmatch(text)
    port = at["port"] if at else None
    if not at or text.isdecimal() or (port and port.isdecimal() and not 0 < int(port) < 65536):
        raise ValueError(f"address is the server's HOST:GRPC_PORT, not {text!r}")
    needs_tls = (at["scheme"] or "").lower() == "grpcs"
    return Address(at["host"] + (f":{port}" if port else ""), _is_local(at["host"]), needs_tls)


def _is_local(host: str) -> bool:
    host = host.strip("[]").lower().removesuffix(".")
    if re.fullmatch(
        r"(.+\.)?localhost|localhost6?(\.localdomain6?)?|ip6-(localhost|loopback)", host
    ):
        return True
    with suppress(OSError, ValueError):
        host = socket.inet_ntoa(socket.inet_aton(host))  # As in 127.1.
    try:
        ip = ip_address(host)
    except ValueError:
        return False
    ip = getattr(ip, "ipv4_mapped", None) or ip
    return ip.is_loopback or ip.is_unspecified
