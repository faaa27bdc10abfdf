"""The yaws that a piece's walls stand at."""

import math

import numpy as np

from ...core.level import Box
from ...core.ties import snapped
from ...core.triangles import LEVEL, normals_and_areas, weighted_median
from ..single import tightest

_QUARTER = math.pi / 2
_MOST_YAWS = 6  # each takes a lattice of its own
_BIN = math.radians(0.5)
_SAME = 2e-4  # radians: faces this close in yaw differ by rounding alone
BUMPS = math.radians(10)  # how far the faces of one bumpy wall stray
_EVEN = 0.2  # a wall is bumpy if less than this share of it has one yaw
_LEAST_SHARE = 0.08  # of all walls, or else
_RIBS = 4  # tolerances: a wall that is thinner, ribs and all, takes boxes along it alone
_LEAST_SIDE = 16  # tolerances, squared: the area that earns a yaw


def wall_yaws(triangles: np.ndarray, tolerance: float) -> list[float]:
    """The yaws that the most wall area lines up with, biggest first, each within 45° of 0."""
    normals, areas = normals_and_areas(triangles)
    weights = areas * np.linalg.norm(normals[:, ::2], axis=1) * (np.abs(normals[:, 1]) < LEVEL)
    angles = snapped(np.arctan2(-normals[:, 2], normals[:, 0]) / _QUARTER) % 1 * _QUARTER
    total, bins = weights.sum(), round(_QUARTER / _BIN)
    least = max(min(_LEAST_SHARE * total, (_LEAST_SIDE * tolerance) ** 2), 1e-12)
    yaws: list[float] = []
    while len(yaws) < _MOST_YAWS:
        counts = np.bincount((angles / _QUARTER * bins).astype(np.int64) % bins, weights, bins)
        peak = (2 * counts + np.roll(counts, 1) + np.roll(counts, -1)).argmax()
        middle = (peak + 0.5) / bins * _QUARTER
        offsets = (angles - middle + _QUARTER / 2) % _QUARTER - _QUARTER / 2
        near = (np.abs(offsets) < 1.6 * _BIN) & (weights > 0)
        if weights[near].sum() < least:
            break
        # The median passes over stray faces; the mean about it evens out rounding.
        same = near & (np.abs(offsets - weighted_median(offsets[near], weights[near])) < _SAME)
        around = np.abs(offsets) < BUMPS
        bumpy = weights[same].sum() < _EVEN * weights[around].sum()
        chosen = around if bumpy else same
        yaw = middle + np.average(offsets[chosen], weights=weights[chosen])
        yaws.append(round(math.remainder(yaw, _QUARTER), 7))
        weights = weights * (np.abs(offsets) > (BUMPS + 6 * _BIN if bumpy else 3 * _BIN))
    outline = tightest(triangles)
    if not yaws:
        return [outline.yaw]
    # No face of a palisade or a corrugated sheet need lie along it.
    thickness, askew = (box.size[::2].min() for box in (outline, Box.around(triangles, yaws[0])))
    is_ribbed = thickness < _RIBS * tolerance and askew > thickness + _RIBS * tolerance
    return [round(outline.yaw, 7)] if is_ribbed else yaws
