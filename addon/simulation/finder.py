"""Looking up the places of a lattice, on a model or on boxes."""

import numpy as np

from ..core.grid import runs
from .columns import Columns, X, Z

_SIEVE = 1_000_003  # a prime


class Finder:
    def __init__(self, lattice: Columns) -> None:
        self.keys, self._cell, heights = lattice.keys, lattice.cell, lattice.points[:, 1]
        self._origin = lattice.points[:1, ::2].sum(axis=0), self.keys[:1].sum()
        is_first = np.diff(self.keys, prepend=-1) != 0
        self._columns, ranks = self.keys[is_first], np.cumsum(is_first) - 1
        self._firsts = np.append(np.flatnonzero(is_first), len(is_first))
        self._low, self._span = heights.min(initial=0) - 1, np.ptp(np.append(heights, 0)) + 3
        self._sorted = ranks * self._span + heights - self._low

    def in_column(self, keys: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """The highest place at or below each height, or -1."""
        if not len(self.keys):
            return keys * 0 - 1
        wanted = np.searchsorted(self._columns, keys) * self._span
        wanted += (heights - self._low).clip(0, self._span - 1)
        at = np.searchsorted(self._sorted, wanted, "right") - 1
        return np.where((at >= 0) & (self.keys[at] == keys), at, -1)

    def all_in(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of one of these columns and a place in it."""
        is_used = np.zeros(_SIEVE, bool)  # most are not there, and that is quicker than a search
        is_used[self._columns % _SIEVE] = True
        found = np.flatnonzero(is_used[keys % _SIEVE])
        at = np.searchsorted(self._columns, keys[found]).clip(max=len(self._columns) - 1)
        is_there = self._columns[at] == keys[found]
        found, at = found[is_there], at[is_there]
        owners, offsets = runs(self._firsts[at + 1] - self._firsts[at])
        return found[owners], self._firsts[at[owners]] + offsets

    def under(self, points: np.ndarray) -> np.ndarray:
        cells = ((points[:, ::2] - self._origin[0]) / self._cell).round().clip(-X / 4, X / 4)
        return self.in_column(cells.astype(np.int64) @ (X, Z) + self._origin[1], points[:, 1])
