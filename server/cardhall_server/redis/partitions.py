"""Games are spread over partitions, each of which lies in one cluster slot."""

from typing import Final

PARTITIONS: Final = 64


def partition_of(game_id: str) -> int:
    return int(game_id[:2], 16) % PARTITIONS
