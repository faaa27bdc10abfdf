"""Finds the boxes near a point, seen from above, at a cost that does not grow with the level."""

import math
from typing import Any

import numpy as np

_GIANTS = 8  # this many huge boxes, such as a ground slab, may be listed for every query
_CELLS_PER_BOX = 24
_OFFSET = 0.37  # of a cube, so that no face at a round number lies between two


def runs(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For counts (2, 3): the owners (0, 0, 1, 1, 1) and the offsets (0, 1, 0, 1, 2)."""
    # Keys are made from these, and numpy 1 counts in 32 bits on Windows.
    owners = np.arange(len(counts), dtype=np.int64).repeat(counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts, dtype=np.int64) - counts)[owners]


class Grid:
    """A spatial hash of world-aligned bounds. Answers may hold extra boxes, but miss none."""

    def __init__(self, low: np.ndarray, high: np.ndarray, rows: np.ndarray) -> None:
        self.low, self.high = low, high
        extents = (high - low)[rows][:, ::2]
        typical = float(np.median(extents.max(axis=1))) if len(rows) else 1.0
        self.cell = max(typical / 2, 1e-3)
        area = np.prod(extents / self.cell + 1, axis=1)
        largest = np.argsort(-area)[:_GIANTS]
        giants = largest[area[largest] > 1024]
        self.giants = np.sort(rows[giants])
        rows, extents = np.delete(rows, giants), np.delete(extents, giants, axis=0)
        while np.prod(extents / self.cell + 1, axis=1).sum() > _CELLS_PER_BOX * len(rows) + 4096:
            self.cell *= 1.5

        owners, x, z = self._cells(low[rows], high[rows])
        self.mask = (1 << (2 * len(owners)).bit_length()) - 1
        filed = np.unique(self._slot(x, z) * len(low) + rows[owners])
        slots, self.rows = np.divmod(filed, max(len(low), 1))
        self.starts = np.concatenate([[0], np.cumsum(np.bincount(slots, minlength=self.mask + 1))])
        self._columns = [np.ascontiguousarray(side.T) for side in (low, high)]

    def _slot(self, x: Any, z: Any) -> Any:
        return (x * 73856093 ^ z * 19349663) & self.mask

    def _index(self, values: np.ndarray) -> np.ndarray:
        return np.floor(values / self.cell).astype(np.int64)

    def _cells(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, ...]:
        first = self._index(low[:, ::2])
        counts = self._index(high[:, ::2]) - first + 1
        owners, offsets = runs(counts[:, 0] * counts[:, 1])
        x, z = np.divmod(offsets, counts[owners, 1])
        return owners, first[owners, 0] + x, first[owners, 1] + z

    def _listed(self, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        starts = self.starts[slots]
        owners, offsets = runs(self.starts[slots + 1] - starts)
        return owners, self.rows[starts[owners] + offsets]

    def _with_giants(
        self, queries: np.ndarray, rows: np.ndarray, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        if not len(self.giants):
            return queries, rows
        return (
            np.concatenate([queries, np.arange(count).repeat(len(self.giants))]),
            np.concatenate([rows, self.giants[None].repeat(count, 0).ravel()]),
        )

    def near(self, x: float, z: float) -> list[int]:
        """The rows filed under one point, in order."""
        slot = self._slot(math.floor(x / self.cell), math.floor(z / self.cell))
        rows = self.rows[self.starts[slot] : self.starts[slot + 1]].tolist()
        return sorted(rows + self.giants.tolist()) if len(self.giants) else rows

    def within(self, low: np.ndarray, high: np.ndarray) -> list[int]:
        """The rows whose bounds meet one small box, in order. Far quicker than `overlapping`."""
        xs, zs = (
            range(math.floor(low[n] / self.cell), math.floor(high[n] / self.cell) + 1)
            for n in (0, 2)
        )
        slots = [self._slot(x, z) for x in xs for z in zs]
        rows = np.concatenate(
            [self.giants, *(self.rows[self.starts[s] : self.starts[s + 1]] for s in slots)]
        )
        return sorted(
            set(rows[((self.low[rows] <= high) & (self.high[rows] >= low)).all(axis=1)].tolist())
        )

    def containing(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs (point, row) where the row's bounds hold the point."""
        slots = self._slot(self._index(points[:, 0]), self._index(points[:, 2]))
        queries, rows = self._with_giants(*self._listed(slots), len(points))
        low, high = self._columns
        for axis in (1, 0, 2):  # a cell says nothing of heights, so those rule out most
            values = points[:, axis].take(queries)
            [kept] = (
                (low[axis].take(rows) <= values) & (values <= high[axis].take(rows))
            ).nonzero()
            queries, rows = queries.take(kept), rows.take(kept)
        return queries, rows

    def overlapping(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs (query, row), each once, where the row's bounds meet the query's."""
        wide = np.prod((high - low)[:, ::2] / self.cell + 1, axis=1) > len(self.low) + 64
        narrow = np.flatnonzero(~wide)
        owners, x, z = self._cells(low[narrow], high[narrow])
        cells, rows = self._listed(self._slot(x, z))
        queries, rows = self._with_giants(narrow[owners[cells]], rows, len(low))
        if wide.any():  # quicker to try every row than every cell
            every = np.unique(self.rows)
            queries = np.concatenate([queries, np.repeat(np.flatnonzero(wide), len(every))])
            rows = np.concatenate([rows, np.tile(every, wide.sum())])
        for axis in (1, 0, 2):
            first, last = (side[axis].take(rows) for side in self._columns)
            meet = (first <= high[:, axis].take(queries)) & (low[:, axis].take(queries) <= last)
            queries, rows = queries.compress(meet), rows.compress(meet)
        return np.divmod(
            np.unique(queries.astype(np.int64) * len(self.low) + rows), max(len(self.low), 1)
        )


def touching(low: np.ndarray, high: np.ndarray, gap: float) -> np.ndarray:
    """Each pair of rows whose bounds come within `gap`, lower row first, shaped (n, 2)."""
    first, second = Grid(low, high, np.arange(len(low))).overlapping(low - gap, high + gap)
    return np.column_stack([first, second])[first < second]


def voxel_keys(points: np.ndarray, size: np.ndarray | float) -> np.ndarray:
    """A hash of the cube that each point is in."""
    cells = np.floor(points / np.reshape(size, (-1, 1)) + _OFFSET).astype(np.int64)
    return cells @ np.array([0x2545F4914F6CDD1D, 0x14057B7EF767814F, 0x5851F42D4C957F2D], np.int64)


def voxel_middles(points: np.ndarray, size: np.ndarray | float) -> np.ndarray:
    sizes = np.reshape(size, (-1, 1))
    return (np.floor(points / sizes + _OFFSET) + (0.5 - _OFFSET)) * sizes


def distinct(
    points: np.ndarray, ways: np.ndarray, size: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """One row for each cube and rough direction, and for every row the one that stands for it."""
    keys = voxel_keys(points, size) + voxel_keys(ways, 0.5) * 31
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first, inverse
