"""Where the player can stand on the boxes, and the strides between those places.

The level is covered with columns a little over half a radius apart. Each place to stand in a
column is a node, pushed clear of the walls so that a door of just two radii still has some.
"""

from typing import NamedTuple

import numpy as np

from ..core.editing import is_parallel
from ..core.jobs import Job
from ..core.slabs import TIE
from ..simulation.bodies import UP, Surfaces, apart
from .probe import Probe
from .tolerances import HAIR

BATCH = 100_000
_MOST_COLUMNS = 2_000_000  # so many take about 600 MB
_MOST_SURFACES = 3_000_000  # in all of them
_WIDEST = 200_000  # radii across a level
_MARGIN = 6  # radii of open ground around the boxes
_HUGE = 400  # radii: a slab this wide needs columns only where something else is
_CELLS = 0.6, 0.75, 0.9  # radii: the first that keeps to the budget of columns
_COLUMNS_A_BOX, _FEW_COLUMNS = 300, 200_000  # that budget, and its least
_OFFSET = 0.37  # cells, so that no column stands on an edge at a round number
_NUDGE = 0.75  # cells: how far a node may be pushed from its column
_LONG_STRIDE = 0.9  # cells more than their columns are apart: two nodes have a wall between them


class Lattice(NamedTuple):
    cell: float
    xs: np.ndarray
    zs: np.ndarray

    def points(self, columns: np.ndarray) -> np.ndarray:
        i, j = np.divmod(columns, len(self.zs))
        return np.column_stack([self.xs[i], np.zeros(len(i)), self.zs[j]])


def _lines(low: np.ndarray, high: np.ndarray, cell: float) -> np.ndarray:
    """Evenly spaced over these ranges, and not at all in the empty stretches between."""
    first, last = np.floor(low / cell).astype(np.int64), np.ceil(high / cell).astype(np.int64)
    order = np.argsort(first)
    first, last = first[order], np.maximum.accumulate(last[order])
    begins = np.flatnonzero(first > np.concatenate([[first[0] - 1], last[:-1]]))
    ends = np.append(begins[1:], len(first)) - 1
    return (
        np.concatenate([np.arange(first[a], last[b] + 1) for a, b in zip(begins, ends)]) + _OFFSET
    ) * cell


def _stretches(probe: Probe, ends_only: bool) -> tuple[np.ndarray, np.ndarray]:
    """The bounds that need columns. Along a box that is square to the axes, nothing changes
    between its ends."""
    r, low, high = probe.avatar.radius, probe.low, probe.high
    square = is_parallel(probe.level.yaws, 0) & ends_only
    whole = ~square & ((high - low)[:, ::2].min(axis=1) <= _HUGE * r)
    start = [probe.spawn or (probe.level.centers[0] if len(low) else (0, 0, 0))]
    points = np.vstack([low[square], high[square], start])
    low, high = (np.vstack([side[whole], points]) for side in (low, high))
    return low - _MARGIN * r, high + _MARGIN * r


def _lattice(probe: Probe) -> Lattice | None:
    """None if the level is too wide."""
    r, budget = probe.avatar.radius, max(_COLUMNS_A_BOX * len(probe.level), _FEW_COLUMNS)
    for ends_only in (False, True):
        low, high = _stretches(probe, ends_only)
        if (high - low)[:, ::2].max() > r * _WIDEST:
            continue
        for share in _CELLS:
            xs, zs = (_lines(low[:, axis], high[:, axis], share * r) for axis in (0, 2))
            if len(xs) * len(zs) <= min(budget, _MOST_COLUMNS):
                break
        if len(xs) * len(zs) <= _MOST_COLUMNS / (1 if ends_only else 2):
            return Lattice(share * r, xs, zs)
    return None


def standing_places(probe: Probe) -> Job["Standing | None"]:
    """None if the level is too large."""
    if (lattice := _lattice(probe)) is None:
        return None
    count, found = len(lattice.xs) * len(lattice.zs), []
    for first in range(0, count, BATCH):
        points = lattice.points(np.arange(first, min(first + BATCH, count)))
        surfaces = probe.surfaces(points)
        asked = (points[surfaces.columns] + UP * surfaces.heights[:, None])[surfaces.standable]
        feet, free = probe.relax(asked)
        free &= apart(feet, asked) <= _NUDGE * lattice.cell
        feet = np.where(free[:, None], feet, asked)
        found.append((surfaces.columns + first, *surfaces[1:], feet, free))
        if sum(len(part[0]) for part in found) > _MOST_SURFACES:
            return None
        yield first / count
    *parts, feet, free = map(np.concatenate, zip(*found))
    return Standing(probe, lattice, Surfaces(*parts), feet, free)


class Standing:
    """Nodes are rows of `feet`. One that is not `free` is inside a wall."""

    def __init__(
        self, probe: Probe, lattice: Lattice, surfaces: Surfaces, feet: np.ndarray, free: np.ndarray
    ) -> None:
        self.probe, self.lattice, self.feet, self.free = probe, lattice, feet, free
        columns, heights, rows, standable = self._surfaces = surfaces
        self.columns, self.rows = columns[standable], rows[standable]
        # From a surface that has another just above, the ground ray lifts the player on to that.
        self._settles = np.cumsum(standable) - standable
        self._base, self._span = heights.min(initial=0) - 1, np.ptp(np.append(heights, 0)) + 3
        self._keys = columns * self._span + (heights - self._base)

    def _landing(self, columns: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """The node that feet at these heights end up on, or -1."""
        if not len(self._keys):
            return columns * 0 - 1
        eyes = np.clip(heights + self.probe.avatar.ray_height - self._base, 0, self._span - 1)
        at = np.searchsorted(self._keys, columns * self._span + eyes, side="right") - 1
        return np.where((at >= 0) & (self._surfaces.columns[at] == columns), self._settles[at], -1)

    def nodes_at(self, feet: np.ndarray) -> np.ndarray:
        """For each place, a free node beside it, or -1."""
        (_, xs, zs), found, best = self.lattice, np.full(len(feet), -1), np.full(len(feet), np.inf)
        for di, dj in ((0, 0), (0, 1), (1, 0), (1, 1)) if len(self.feet) else ():
            i = np.clip(np.searchsorted(xs, feet[:, 0]) - di, 0, len(xs) - 1)
            j = np.clip(np.searchsorted(zs, feet[:, 2]) - dj, 0, len(zs) - 1)
            nodes = self._landing(i * len(zs) + j, feet[:, 1])
            gaps = np.linalg.norm(self.feet[nodes] - feet, axis=1)
            gaps[(nodes < 0) | ~self.free[nodes]] = np.inf
            found, best = np.where(gaps < best, nodes, found), np.minimum(gaps, best)
        return found

    def strides(self, starts: np.ndarray, dx: int, dz: int) -> tuple[np.ndarray, np.ndarray]:
        """To the next column: level walks, which work both ways, and climbs and drops."""
        probe, (cell, xs, zs), step = self.probe, self.lattice, max(self.probe.avatar.step, HAIR)
        i, j = np.divmod(self.columns[starts], len(zs))
        starts = starts[(i + dx >= 0) & (i + dx < len(xs)) & (j + dz >= 0) & (j + dz < len(zs))]
        ends = self._landing(self.columns[starts] + dx * len(zs) + dz, self.feet[starts, 1])
        starts, ends = starts[ends >= 0], ends[ends >= 0]
        here, there = self.feet[starts], self.feet[ends]
        spacing = apart(*(self.lattice.points(self.columns[nodes]) for nodes in (starts, ends)))
        length, rise = apart(here, there), there[:, 1] - here[:, 1]
        near = length <= spacing + _LONG_STRIDE * cell

        walks = near & self.free[ends] & (np.abs(rise) < step)
        tight = np.flatnonzero(walks & (np.abs(length - spacing) > TIE))  # beside a wall
        walks[tight] = probe.relax((here[tight] + there[tight]) / 2, passes=3)[1]

        other = np.flatnonzero(near & (np.abs(rise) >= step))
        over = there[other] - UP * rise[other, None]
        moved, free = probe.relax(over)
        other = other[free & (apart(moved, over) <= _NUDGE * cell)]
        # A player who walks off a ledge is pushed clear of it on the way down.
        landed, free = probe.relax(there[other])
        nodes = np.where(free, self.nodes_at(landed), -1)
        drops = np.column_stack([starts[other], nodes])[nodes >= 0]
        return np.column_stack([starts, ends])[walks], drops

    def is_outer(self, nodes: np.ndarray) -> bool:
        """Whether these nodes reach the open ground around the level."""
        _, xs, zs = self.lattice
        i, j = np.divmod(self.columns[nodes], len(zs))
        return bool(np.isin(i, (0, len(xs) - 1)).any() or np.isin(j, (0, len(zs) - 1)).any())
