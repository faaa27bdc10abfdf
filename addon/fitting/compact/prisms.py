"""Prisms: a hexagonal deck or a round tower takes a box between each two opposite sides."""

import math

import numpy as np

from ...core.level import Box
from ...core.outlines import covering
from ...core.triangles import LEVEL, normals_and_areas
from ..single import outline_of

_FEW_SIDES = 8  # so many are seen as corners, and are kept
_MOST_SIDES = 24
_ROUNDING = 1e-3  # of an angle or a share: what single precision does to a corner or an area


def as_prism(triangles: np.ndarray, tolerance: float, noise: float) -> list[Box]:
    """None unless it is upright and convex, with no sharp corner. It lies about the origin."""
    low, high = triangles[..., 1].min(), triangles[..., 1].max()
    if high - low < noise or not _has_only_sides_and_ends(triangles, noise):
        return []
    corners = outline_of(triangles)
    sides = np.roll(corners, -1) - corners
    bends = np.abs(np.angle(sides * np.roll(sides, 1).conj()))
    corners, around = corners[bends > _ROUNDING], np.abs(sides).sum()
    if len(corners) <= 4 or bends.max() > math.pi / 2 + _ROUNDING:
        return []
    area = abs((corners.conj() * np.roll(corners, 1)).imag.sum()) / 2
    normals, areas = normals_and_areas(triangles)
    is_top, is_side = triangles[..., 1].min(axis=1) > high - noise, np.abs(normals[:, 1]) < LEVEL
    whole = area, around * (high - low)
    if not np.allclose((areas @ is_top, areas @ is_side), whole, _ROUNDING):
        return []
    if len(corners := _with_fewer(corners, tolerance)) > _MOST_SIDES:
        return []
    line = np.column_stack([corners.real, 0 * corners.real, corners.imag])
    slabs = covering(np.vstack([line, line[0]]), min(tolerance, area / around) / 2)
    spans = np.array([own.span() for own in slabs])
    spans[..., 1] = low, high
    return [Box.spanning(first, last, own.yaw) for (first, last), own in zip(spans, slabs)]


def _has_only_sides_and_ends(triangles: np.ndarray, noise: float) -> bool:
    heights, normals = triangles[..., 1], normals_and_areas(triangles)[0]
    is_end = (heights > heights.max() - noise).all(1) | (heights < heights.min() + noise).all(1)
    return bool((is_end | (np.abs(normals[:, 1]) < _ROUNDING)).all())


def _with_fewer(corners: np.ndarray, tolerance: float) -> np.ndarray:
    """A round outline as the plainest regular one that strays no farther, inward or outward."""
    middles = (corners + np.roll(corners, 1)) / 2
    centre = np.average(middles, weights=np.abs(corners - np.roll(corners, 1)))
    inner, outer = np.abs(middles - centre).min(), np.abs(corners - centre).max()
    for count in range(_FEW_SIDES, min(len(corners), _MOST_SIDES + 1), 2):
        radius = (inner + outer) / (1 + math.cos(math.pi / count))
        if radius - inner <= tolerance:
            return centre + radius * np.exp(1j * math.tau * (np.arange(count) + 0.5) / count)
    return corners
