"""Redis's clock, as well as this worker can tell it without asking.

Every stored time and deadline is by that clock, so it is the one that clients need.
"""

from time import time_ns


class RedisClock:
    def __init__(self) -> None:
        self._ahead = 0

    def now(self) -> int:
        """In microseconds since 1970."""
        return time_ns() // 1000 + self._ahead

    def correct(self, told: int, asked: int) -> None:
        """Redis has just `told` the time, in answer to a call sent when `now` gave `asked`.
        It read its clock between those moments, so only an error beyond them is put right."""
        self._ahead += max(told - self.now(), 0) + min(told - asked, 0)


redis_clock = RedisClock()
