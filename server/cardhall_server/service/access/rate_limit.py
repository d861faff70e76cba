"""How often one address may create a game without a key."""

from collections import OrderedDict
from ipaddress import ip_address, ip_network
from time import monotonic
from typing import Final

from cardhall_server.errors import RateLimited

_ADDRESSES: Final = 10_000


class RateLimit:
    """A minute's allowance may be spent at once, and comes back evenly."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._whole_at: OrderedDict[str, float] = OrderedDict()
        """When each address has its whole allowance again."""

    def spend(self, address: str) -> None:
        if not self._per_minute:
            return
        now, owner = monotonic(), _owner(address)
        whole_in = max(self._whole_at.get(owner, now) - now, 0) + 60 / self._per_minute
        if whole_in > 60.001:
            raise RateLimited(
                f"without an API key, one address may create {self._per_minute} games a minute",
                retry_after=whole_in - 60,
            )
        self._whole_at[owner] = now + whole_in
        self._whole_at.move_to_end(owner)
        if len(self._whole_at) > _ADDRESSES:
            self._whole_at.popitem(last=False)


def _owner(address: str) -> str:
    """One IPv6 customer has a whole /64."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return ""
    if parsed.version == 4:
        return str(parsed)
    return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
