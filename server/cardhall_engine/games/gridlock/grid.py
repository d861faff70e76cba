"""The grid and its sets. A cell is a number from 0 (a1), through 1 (b1), to 24 (e5)."""

from collections.abc import Sequence
from typing import Final

SIDE: Final = 5
CELL_NAMES: Final = tuple(column + row for row in "12345" for column in "abcde")
CELLS: Final = {name: cell for cell, name in enumerate(CELL_NAMES)}

Ray = tuple[int, ...]
"""The cells from a cell's neighbour out to the edge."""

_STRAIGHT: Final = ((1, 0), (-1, 0), (0, 1), (0, -1))
_DIAGONAL: Final = ((1, 1), (-1, -1), (1, -1), (-1, 1))


def _ray(cell: int, right: int, down: int) -> Ray:
    row, column = divmod(cell, SIDE)
    places = ((column + right * far, row + down * far) for far in range(1, SIDE))
    return tuple(y * SIDE + x for x, y in places if 0 <= x < SIDE and 0 <= y < SIDE)


def _rays(directions: Sequence[tuple[int, int]]) -> list[list[tuple[Ray, Ray]]]:
    """Lists, for each cell, every ray that leaves the cell, paired with the opposite ray."""
    return [
        [(ray, _ray(cell, -x, -y)) for x, y in directions if (ray := _ray(cell, x, y))]
        for cell in CELLS.values()
    ]


_RAYS: Final = _rays(_STRAIGHT)
_RAYS_WITH_DIAGONALS: Final = _rays(_STRAIGHT + _DIAGONAL)

_PAIRS: Final = [
    [
        (
            [ray[:2] for ray, _ in rays if len(ray) >= 2],
            [(ray[0], opposite[0]) for ray, opposite in rays if ray < opposite],
        )
        for rays in grid
    ]
    for grid in (_RAYS, _RAYS_WITH_DIAGONALS)
]
"""For each cell, the pairs of cells that make three in a line with it: first the pairs that lead
outward from the cell, then the pairs that lie on both sides of it. The first index is
`diagonals`."""

TOUCHING: Final = dict.fromkeys(
    (cell, ray[0]) for cell, rays in enumerate(_RAYS) for ray, _ in rays if cell < ray[0]
)
"""Every pair of cells that touch in a row or a column, with the lower-numbered cell first."""


def sets_through(ranks: Sequence[int], cell: int, rank: int, diagonals: bool) -> set[int]:
    """Every cell of every set that would pass through `cell` if its card had this rank.

    A set is three or more neighbours in a line whose ranks step by 0, by 1 or by -1.
    `ranks` holds each cell's rank; that of `cell` itself is not read.
    """
    found: set[int] = set()
    for ray, opposite in (_RAYS_WITH_DIAGONALS if diagonals else _RAYS)[cell]:
        step = ranks[ray[0]] - rank
        if not -1 <= step <= 1:
            continue
        third_ahead = len(ray) > 1 and ranks[ray[1]] == rank + 2 * step
        if third_ahead or (opposite and ranks[opposite[0]] == rank - step):
            ahead, behind = _in_step(ranks, ray, rank, step), _in_step(ranks, opposite, rank, -step)
            found.update(ahead, behind, (cell,))
    return found


def _in_step(ranks: Sequence[int], ray: Ray, rank: int, step: int) -> Ray:
    """Returns the cells at the start of a ray whose ranks go on from `rank` by `step` each."""
    for length, cell in enumerate(ray):
        rank += step
        if ranks[cell] != rank:
            return ray[:length]
    return ray


def ranks_that_complete(ranks: Sequence[int], cell: int, diagonals: bool) -> list[int]:
    """Returns the ranks with which `sets_through` would find a set. A rank may appear twice."""
    outward, across = _PAIRS[diagonals][cell]
    found = []
    for near, far in outward:
        if -1 <= ranks[near] - ranks[far] <= 1:
            found.append(2 * ranks[near] - ranks[far])
    for one, other in across:
        if ranks[one] - ranks[other] in (-2, 0, 2):
            found.append((ranks[one] + ranks[other]) // 2)
    return found


def has_set(ranks: Sequence[int], diagonals: bool) -> bool:
    for rank, (_, across) in zip(ranks, _PAIRS[diagonals], strict=True):
        for one, other in across:
            if -1 <= ranks[one] - rank == rank - ranks[other] <= 1:
                return True
    return False
