"""Prisms: a hexagonal deck or a round tank takes a box between each two opposite sides."""

import math
from functools import reduce

import numpy as np

from ...core.clipping import outside_box
from ...core.level import Box, Level, turn
from ...core.ties import snapped
from ...core.triangles import sample, with_area
from ...simulation.bodies import UP
from ...simulation.rays import MeshRays, unit
from ..single import outline_of, tightest

_ROUND = range(8, 26, 2)  # sides of the outlines that may stand for a round one
_MOST_BOXES = _ROUND[-1] // 2
_STRAIGHT = 1e-3  # radians: what single precision does to a corner
_SHORTEST = 0.02  # tolerances: in single precision a shorter side may face any way
_BEVEL = 0.5  # tolerances: how deep one may cut, and how near a box a side needs none of its own


class _Outline:
    """A convex one, at height 0."""

    def __init__(self, corners: np.ndarray) -> None:
        self.starts, self.ends = corners, np.roll(corners, -1, axis=0)
        across = unit(np.cross(self.ends - corners, UP))
        self.inward = across * np.sign((corners.mean(axis=0) - corners[0]) @ across[0])
        self.lengths = np.linalg.norm(self.ends - corners, axis=1)
        self.middle = np.average((corners + self.ends) / 2, 0, self.lengths)
        self.top = np.stack([corners, self.ends, self.middle + 0 * corners], axis=1)

    def depths(self, points: np.ndarray) -> np.ndarray:
        """Of each point behind each side."""
        return points @ self.inward.T - (self.starts * self.inward).sum(axis=1)


def as_prism(triangles: np.ndarray, tolerance: float) -> list[Box]:
    """None unless it is upright and convex but for bevels, and is no plain block."""
    hull = outline_of(triangles)
    hull = hull[np.abs(np.roll(hull, -1) - hull) > _SHORTEST * tolerance]
    sides = np.roll(hull, -1) - hull
    hull = hull[np.abs(np.angle(sides * np.roll(sides, 1).conj())) > _STRAIGHT]
    if len(hull) <= 4:
        return []
    outline = _Outline(np.column_stack([hull.real, 0 * hull.real, hull.imag]))
    low, high = triangles[..., 1].min(), triangles[..., 1].max()
    if not _follows(triangles, outline, low, high, tolerance):
        return []
    tries = (_slabs(own, _BEVEL * tolerance) for own in (outline, *_rounded(outline, tolerance)))
    return [
        own._replace(
            center=np.where(UP, (low + high) / 2, own.center),
            size=np.where(UP, high - low, own.size),
        )
        for own in min(filter(None, tries), key=len, default=[])
    ]


def _follows(
    triangles: np.ndarray, outline: _Outline, low: float, high: float, tolerance: float
) -> bool:
    """Whether nothing lies deep within those sides and ends, and they have no hole in them."""
    if outline.depths(tightest(outline.starts).corners()).min() > -tolerance:  # a block
        return False
    points = sample(triangles, np.inf).points
    depths = outline.depths(points).min(axis=1), points[:, 1] - low, high - points[:, 1]
    if np.min(depths, axis=0).max() > _BEVEL * tolerance:
        return False
    edge, model = min(tolerance, (high - low) / 3), MeshRays.of(triangles)
    if model.is_clear(sample(outline.top + UP * high, np.inf).points, tolerance).any():
        return False
    a, b = (np.stack([outline.starts, outline.ends], 1) + UP * y for y in (low + edge, high - edge))
    walls = np.vstack([np.hstack([a, b[:, :1]]), np.hstack([b, a[:, 1:]])])
    points, normals, weights = sample(walls, np.inf)
    points, ways = points[weights > 0], normals[weights > 0] * tolerance
    return bool(model.crosses(points - ways, points + ways).all())


def _rounded(outline: _Outline, tolerance: float) -> list[_Outline]:
    """The plainest regular one that strays no farther, inward or outward, if there is any."""
    inner = outline.depths(outline.middle).min()
    outer = np.linalg.norm(outline.starts - outline.middle, axis=1).max()
    for count in _ROUND:
        radius = (inner + outer) / (1 + math.cos(math.pi / count))
        if radius - inner <= tolerance:
            yaws = math.tau * (np.arange(count) + 0.5) / count
            return [_Outline(outline.middle + turn((radius, 0, 0), yaws))]
    return []


def _slabs(outline: _Outline, rim: float) -> list[Box]:
    """From each side straight across, the longest first. None if those leave more than a rim."""
    found: list[Box] = []
    for row in np.argsort(-snapped(outline.lengths), kind="stable"):
        ends, way = np.array([outline.starts[row], outline.ends[row]]), outline.inward[row]
        gaps = Level.of(found).distances(np.arange(len(found)), ends[:, None])
        if (gaps < rim).all(axis=0).any():
            continue
        if len(found) == _MOST_BOXES:
            return []
        is_ahead = (closing := -outline.inward @ way) > _STRAIGHT
        depth = (outline.depths(ends)[:, is_ahead] / closing[is_ahead]).min()
        slab = Box.around(np.vstack([ends, ends + way * depth]), math.atan2(way[0], way[2]))
        found.append(slab._replace(size=slab.size + UP))
    bare = reduce(lambda left, slab: with_area(outside_box(left, slab)), found, outline.top)
    is_rim = np.any(outline.depths(bare).max(axis=1) < rim, axis=1)
    return found if is_rim.all() else []
