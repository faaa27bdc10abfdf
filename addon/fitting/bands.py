"""Segment: even slopes, cut into level bands that each become one step."""

from typing import NamedTuple

import numpy as np

from ..core import slopes
from ..simulation.footing import STEEPEST
from .facets import Surface

_HEIGHT = 1.8  # floor tolerances: a band's top is at half its height, so it errs by half this
_LEAST_WIDTH = 8  # floor tolerances, squared: a smaller slope is one facet of a curve
_SAME_NORMAL, _SAME_PLACE = 2e-3, 0.2  # the latter in floor tolerances


class Band(NamedTuple):
    """Distances from a point on the slope."""

    top: float
    nose: float
    back: float


class Bands:
    def __init__(self, surface: Surface, tolerance: float) -> None:
        self._normals = normals = slopes.upward(surface.normals)
        corners = surface.triangles - surface.triangles.mean(axis=(0, 1))
        places = (corners[:, 0] * normals).sum(axis=1) / (_SAME_PLACE * tolerance)
        planes = slopes.alike(normals / _SAME_NORMAL, places)
        low, high = np.full((2, planes.max() + 1), np.inf)
        np.minimum.at(low, planes, surface.triangles[..., 1].min(axis=1))
        np.minimum.at(high, planes, -surface.triangles[..., 1].max(axis=1))
        self._low, rises = low[planes], -(high + low)[planes]
        self._heights = rises / np.ceil(rises / (_HEIGHT * tolerance)).clip(1)
        self._is_even = slopes.is_slope(normals, STEEPEST)
        self._is_even &= (
            np.bincount(planes, surface.areas)[planes] > (_LEAST_WIDTH * tolerance) ** 2
        )
        self._is_even &= (np.bincount(planes)[planes] > 1) & (rises > 2 * _HEIGHT * tolerance)

    def about(self, face: int, point: np.ndarray) -> Band | None:
        """From a point on an even slope: its step."""
        if not self._is_even[face]:
            return None
        height, normal = self._heights[face], self._normals[face]
        above = (point[1] - self._low[face]) % height
        run = normal[1] / np.hypot(normal[0], normal[2])
        return Band(height / 2 - above, above * run, (height - above) * run)
