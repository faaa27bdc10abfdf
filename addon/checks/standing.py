"""Where the player can stand on the boxes, and the strides between those places.

The lattice is that of a model's survey, with its columns laid through the boxes. Each place to
stand in a column is a node, pushed clear of the walls so that the narrowest door still has some.
"""

from typing import NamedTuple

import numpy as np

from ..core.editing import is_parallel
from ..core.jobs import Job
from ..core.slabs import TIE
from ..simulation.bodies import UP, apart
from ..simulation.columns import NUDGE, OFFSET, Columns, X, Z
from ..simulation.finder import Finder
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
_LONG_STRIDE = 0.9  # cells more than their columns are apart: two nodes have a wall between them


class _Lines(NamedTuple):
    """Where the columns stand. Two lines are neighbours across a stretch that needs none."""

    cell: float
    xs: np.ndarray
    zs: np.ndarray


def _spaced(low: np.ndarray, high: np.ndarray, cell: float) -> np.ndarray:
    """Evenly spaced over these ranges, and not at all in the empty stretches between."""
    first, last = np.floor(low / cell).astype(np.int64), np.ceil(high / cell).astype(np.int64)
    order = np.argsort(first)
    first, last = first[order], np.maximum.accumulate(last[order])
    begins = np.flatnonzero(first > np.concatenate([[first[0] - 1], last[:-1]]))
    ends = np.append(begins[1:], len(first)) - 1
    return (
        np.concatenate([np.arange(first[a], last[b] + 1) for a, b in zip(begins, ends)]) + OFFSET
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


def _lines(probe: Probe) -> _Lines | None:
    """None if the level is too wide."""
    r, budget = probe.avatar.radius, max(_COLUMNS_A_BOX * len(probe.level), _FEW_COLUMNS)
    for ends_only in (False, True):
        low, high = _stretches(probe, ends_only)
        if (high - low)[:, ::2].max() > r * _WIDEST:
            continue
        for share in _CELLS:
            xs, zs = (_spaced(low[:, axis], high[:, axis], share * r) for axis in (0, 2))
            if len(xs) * len(zs) <= min(budget, _MOST_COLUMNS):
                break
        if len(xs) * len(zs) <= _MOST_COLUMNS / (1 if ends_only else 2):
            return _Lines(share * r, xs, zs)
    return None


def standing_places(probe: Probe) -> Job["Standing | None"]:
    """None if the level is too large."""
    if (lines := _lines(probe)) is None:
        return None
    (cell, xs, zs), found = lines, []
    for first in range(0, count := len(xs) * len(zs), BATCH):
        i, j = np.divmod(np.arange(first, min(first + BATCH, count), dtype=np.int64), len(zs))
        at, heights, rows, standable = probe.surfaces(np.column_stack([xs[i], 0 * i, zs[j]]))
        i, j = i[at], j[at]
        asked = (points := np.column_stack([xs[i], heights, zs[j]]))[standable]
        feet, free = probe.relax(asked)
        free &= apart(feet, asked) <= NUDGE * cell
        feet = np.where(free[:, None], feet, asked)
        is_outer = np.isin(i, (0, len(xs) - 1)) | np.isin(j, (0, len(zs) - 1))
        found.append((i * X + j * Z, points, rows, is_outer, standable, feet, free))
        if sum(len(part[0]) for part in found) > _MOST_SURFACES:
            return None
        yield first / count
    *parts, standable, feet, free = map(np.concatenate, zip(*found))
    return Standing(probe, lines, Columns(cell, *parts), standable, feet, free)


class Standing:
    """Nodes are rows of `lattice` and of `feet`. One that is not `free` is inside a wall."""

    def __init__(
        self,
        probe: Probe,
        lines: _Lines,
        surfaces: Columns,
        standable: np.ndarray,
        feet: np.ndarray,
        free: np.ndarray,
    ) -> None:
        self.probe, self.feet, self.free = probe, feet, free
        self.lattice = surfaces.only(np.flatnonzero(standable))
        self.rows, self._lines, self._finder = self.lattice.faces, lines, Finder(surfaces)
        # From a surface that has another just above, the ground ray lifts the player on to that.
        self._settles = np.append(np.cumsum(standable) - standable, -1)

    def _landing(self, keys: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """The node that feet at these heights end up on, or -1."""
        return self._settles[self._finder.in_column(keys, heights + self.probe.avatar.ray_height)]

    def nodes_at(self, feet: np.ndarray) -> np.ndarray:
        """For each place, a free node beside it, or -1."""
        (_, xs, zs), found, best = self._lines, np.full(len(feet), -1), np.full(len(feet), np.inf)
        for di, dj in ((0, 0), (0, 1), (1, 0), (1, 1)) if len(self.feet) else ():
            i = np.clip(np.searchsorted(xs, feet[:, 0]) - di, 0, len(xs) - 1)
            j = np.clip(np.searchsorted(zs, feet[:, 2]) - dj, 0, len(zs) - 1)
            nodes = self._landing(i * X + j * Z, feet[:, 1])
            gaps = np.linalg.norm(self.feet[nodes] - feet, axis=1)
            gaps[(nodes < 0) | ~self.free[nodes]] = np.inf
            found, best = np.where(gaps < best, nodes, found), np.minimum(gaps, best)
        return found

    def strides(self, starts: np.ndarray, shift: int) -> tuple[np.ndarray, np.ndarray]:
        """To the next column: level walks, which work both ways, and climbs and drops."""
        probe, cell, step = self.probe, self.lattice.cell, max(self.probe.avatar.step, HAIR)
        ends = self._landing(self.lattice.keys[starts] + shift, self.feet[starts, 1])
        starts, ends = starts[ends >= 0], ends[ends >= 0]
        here, there = self.feet[starts], self.feet[ends]
        spacing = apart(self.lattice.points[starts], self.lattice.points[ends])
        length, rise = apart(here, there), there[:, 1] - here[:, 1]
        near = length <= spacing + _LONG_STRIDE * cell

        walks = near & self.free[ends] & (np.abs(rise) < step)
        tight = np.flatnonzero(walks & (np.abs(length - spacing) > TIE))  # beside a wall
        walks[tight] = probe.relax((here[tight] + there[tight]) / 2, passes=3)[1]

        other = np.flatnonzero(near & (np.abs(rise) >= step))
        over = there[other] - UP * rise[other, None]
        moved, free = probe.relax(over)
        other = other[free & (apart(moved, over) <= NUDGE * cell)]
        # A player who walks off a ledge is pushed clear of it on the way down.
        landed, free = probe.relax(there[other])
        nodes = np.where(free, self.nodes_at(landed), -1)
        drops = np.column_stack([starts[other], nodes])[nodes >= 0]
        return np.column_stack([starts, ends])[walks], drops
