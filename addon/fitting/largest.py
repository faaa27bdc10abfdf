"""The box around a point that holds the most of some points, and meets none of some cubes.

Everything is in one frame, about that point. Arrays have one row for each axis.
"""

import math

import numpy as np

from ..core.ties import snapped

# Tolerances: the extents that are tried. Any that followed from the points would make a far one
# change the box, and that box the next.
_LADDER = np.array([0, 0.4, 0.8, 1.3, 2, *3.2 * 1.45 ** np.arange(30)])
_SCATTER = np.array([75.48777, 56.98403, 43.01597])  # picks evenly from a lattice
_ACROSS = 1, 4, 2, 5  # the faces whose extents are tried. Along X they follow from those
_MOST_POINTS = 500  # that boxes are compared by


def largest(
    points: np.ndarray, weights: np.ndarray, air: np.ndarray, limits: np.ndarray, tolerance: float
) -> np.ndarray | None:
    """Its extents: how far it goes toward -X, -Y and -Z, and toward +X, +Y and +Z.

    `air` has the extent at which each of those six faces would touch each cube. A box meets a cube
    if all six are beyond that. None if the point is in a cube itself.
    """
    if (air.max(axis=0, initial=-np.inf) < 0).any():
        return None
    sides, rungs = sides_of(points), _LADDER * tolerance
    ends = np.minimum(sides.max(axis=1, initial=0), limits).take(_ACROSS)
    levels = [rungs[: rungs.searchsorted(end) + 1].clip(max=end) for end in ends]
    boxes = _maximal(air, levels, limits)
    [at] = (sides <= boxes.max(axis=1)[:, None]).all(axis=0).nonzero()
    if len(at) > _MOST_POINTS:  # by place, so that one point more or less changes no others
        share = 0.5 ** math.ceil(math.log2(len(at) / _MOST_POINTS))
        at = at[_SCATTER @ points.take(at, 1) / tolerance % 1 < share]
    held = (sides.take(at, 1)[:, None] <= boxes[..., None]).all(axis=0)
    return grown(boxes[:, snapped(held @ weights[at]).argmax()], air, limits, _ACROSS)


def sides_of(points: np.ndarray) -> np.ndarray:
    """The extent at which each of the six faces would touch each point."""
    return np.concatenate([-points, points])


def grown(
    extents: np.ndarray, air: np.ndarray, limits: np.ndarray, faces: tuple[int, ...]
) -> np.ndarray:
    """With each of these faces in turn moved out as far as it can go."""
    extents, beyond = extents.copy(), air < extents[:, None]
    for face in faces:
        beyond[face] = True
        extents[face] = air[face].compress(beyond.all(axis=0)).min(initial=limits[face])
        beyond[face] = air[face] < extents[face]
    return extents


def _maximal(air: np.ndarray, levels: list[np.ndarray], limits: np.ndarray) -> np.ndarray:
    """Of the boxes with these extents in Y and Z, those that no other holds."""
    size = max(map(len, levels)) + 1
    cells = []
    for axis, (lower, upper) in zip((1, 2), (levels[:2], levels[2:])):
        is_upper = air[axis + 3] >= air[axis]
        # So few rungs are quicker to count than to search.
        firsts = (
            (own[:, None] <= air[axis + side]).sum(axis=0, dtype=np.int8)
            for own, side in ((upper, 3), (lower, 0))
        )
        cells.append(is_upper * size + np.where(is_upper, *firsts))
    is_upper = air[3] >= air[0]
    # For each way along X, and each quarter around it: the nearest cube within two extents.
    table = np.full(8 * size * size, np.inf)
    np.minimum.at(
        table, (is_upper * 2 * size + cells[0]) * 2 * size + cells[1], np.maximum(air[0], air[3])
    )
    table = np.minimum(table.reshape(2, 2, size, 2, size), limits[::3, None, None, None, None])
    table = np.minimum.accumulate(np.minimum.accumulate(table, axis=2), axis=4)
    # Most extents are barred on their own, which leaves few to combine.
    free = table.min(axis=0) >= 0
    alone = (
        free[0, :, :, 0].all(1),
        free[1, :, :, 0].all(1),
        free[:, 0, 0].all(0),
        free[:, 0, 1].all(0),
    )
    a, b, c, d = (min(int(own.sum()), len(values)) for own, values in zip(alone, levels))
    below = np.minimum(table[:, 0, :a, 0, :c, None], table[:, 0, :a, 1, None, :d])
    above = np.minimum(table[:, 1, :b, 0, :c, None], table[:, 1, :b, 1, None, :d])
    left, right = np.minimum(below[:, :, None], above[:, None])
    lengths = np.where(np.minimum(left, right) >= 0, left + right, -1)
    kept = lengths >= 0
    for axis in range(4):
        own, wider = (lengths.swapaxes(0, axis)[part] for part in (slice(-1), slice(1, None)))
        kept.swapaxes(0, axis)[:-1] &= wider < own
    down, up, back, front = (values[at] for values, at in zip(levels, np.nonzero(kept)))
    return np.array([left[kept], down, back, right[kept], up, front])
