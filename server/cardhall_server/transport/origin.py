"""Where a call came from, when it may have passed through proxies."""

from collections.abc import Iterable, Sequence
from ipaddress import IPv4Network, IPv6Network, ip_address

Networks = Sequence[IPv4Network | IPv6Network]


def client_address(peer: str, forwarded_for: Iterable[str], trusted: Networks) -> str:
    """The nearest hop that is no trusted proxy. Whatever lies beyond it could be made up."""
    hops = [_without_port(hop.strip()) for header in forwarded_for for hop in header.split(",")]
    while hops and _is_within(peer, trusted):
        peer = hops.pop()
    return peer


def _without_port(hop: str) -> str:
    """Some proxies write `192.0.2.1:4711` or `[2001:db8::1]:4711`."""
    if hop.startswith("["):
        return hop[1:].partition("]")[0]
    return hop.partition(":")[0] if hop.count(":") == 1 else hop


def _is_within(address: str, networks: Networks) -> bool:
    try:
        parsed = ip_address(address)
    except ValueError:
        return False
    parsed = getattr(parsed, "ipv4_mapped", None) or parsed
    return any(parsed in network for network in networks)
