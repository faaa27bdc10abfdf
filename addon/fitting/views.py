"""Views: the spots around a point, in the frame of a box that is sought there."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..core.level import Box
from ..core.ties import snapped
from ..core.triangles import UPRIGHT
from .largest import sides_of
from .skin import Skin

_CELL = 6  # spacings: of the grid in which spots are looked up
_COLUMN, _TIER = 1 << 28, 1 << 56  # between the keys of neighbouring columns, and of grids
WELL_WITHIN = 0.9  # reaches: a box that ends this far from a spot surely covers it
_MISSED = 1.01  # reaches: the gap of a spot that is near a box, but beyond its edge


class Task(NamedTuple):
    """What the boxes of one kind are to do. Each array has a value for each spot of the skin."""

    needed: np.ndarray
    own: np.ndarray  # a box is kept large enough for these too, where it has grown over them
    points: np.ndarray  # where the surface is taken to be
    cores: np.ndarray  # a box that holds this has covered the spot
    ways: np.ndarray  # or one that a line this way through the point meets
    reach: np.ndarray  # within this distance,
    beside: np.ndarray  # or misses by this
    air: np.ndarray  # the half width of its cube, if above 0
    stretch: np.ndarray  # (n, 2): how much lower and higher its cube goes
    backs: np.ndarray  # how far behind the spot its box may go
    laps: np.ndarray  # and how far beside it, beyond the edge of its face
    outside: Callable[[Box], tuple[np.ndarray, np.ndarray]]
    specks: np.ndarray  # so few spots like it get no box, even if none is near
    grain: float  # between the heights that a box's bottom is rounded to
    deepest: float = math.inf  # how far down a box goes from where it is sought


@lru_cache
def axes_at(yaw: float) -> np.ndarray:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])


class View(NamedTuple):
    """Arrays have one row for each axis. Extents are as `largest` gives them."""

    origin: np.ndarray
    yaw: float
    limits: np.ndarray  # the extents that it holds all the spots for
    rows: np.ndarray
    points: np.ndarray
    normals: np.ndarray
    reach: np.ndarray
    air: np.ndarray  # as `largest` takes it

    def box(self, extents: np.ndarray) -> Box:
        return _box(self.origin, self.yaw, extents)


def _box(origin: np.ndarray, yaw: float, extents: np.ndarray) -> Box:
    middle = (extents[3:] - extents[:3]) / 2 @ axes_at(yaw)
    return Box(origin + middle, extents[:3] + extents[3:], yaw)


class Views:
    def __init__(self, skin: Skin, task: Task) -> None:
        self._task = task
        cubes = skin.points + skin.normals * (skin.slack + task.air)[:, None]
        sizes = task.air.clip(0) * 2 + skin.slack + skin.reach
        # One table, since fetching its rows is most of the work.
        self._places = np.column_stack([task.points, sizes])
        halves = np.where(task.air > 0, task.air, -np.inf)
        self._rest = np.column_stack([skin.normals, cubes, halves, task.stretch, task.reach])
        low = np.minimum(task.points[:, 1], skin.points[:, 1] - task.stretch[:, 0]) - sizes
        high = skin.points[:, 1] + sizes + task.stretch[:, 1]
        # Spots far from players have large cubes, so each size has a grid of its own.
        finest = _CELL * float(np.median(skin.spacings)) if len(skin) else 1.0
        tiers = np.ceil(np.log2(sizes / finest * 2).clip(0)).astype(np.int64)
        self._tiers = {
            tier: (finest * 2**tier, float(sizes[tiers == tier].max()))
            for tier in np.unique(tiers).tolist()
        }
        x, z = np.floor(skin.points.T[::2] / (finest * 2.0**tiers)).astype(np.int64)
        keys = tiers * _TIER + x * _COLUMN + z
        self._rows = np.argsort(keys, kind="stable")
        self._keys, self._heights = keys[self._rows], np.stack([low[self._rows], high[self._rows]])

    def near(self, box: Box) -> np.ndarray:
        """The spots that may matter to anything within a box."""
        cos, sin = abs(math.cos(box.yaw)), abs(math.sin(box.yaw))
        (x, y, z), (a, b, c) = box.center.tolist(), (box.size / 2).tolist()
        ends = []
        for tier, (cell, size) in self._tiers.items():
            dx, dz = a * cos + c * sin + size, a * sin + c * cos + size
            x0, x1, z0, z1 = [math.floor(end / cell) for end in (x - dx, x + dx, z - dz, z + dz)]
            columns = range(tier * _TIER + x0 * _COLUMN, tier * _TIER + x1 * _COLUMN + 1, _COLUMN)
            ends += [column + end for column in columns for end in (z0, z1 + 1)]
        cuts = self._keys.searchsorted(np.array(ends, np.int64)).tolist()
        spans = [
            slice(0),
            *(slice(*pair) for pair in zip(cuts[::2], cuts[1::2]) if pair[0] < pair[1]),
        ]
        rows = np.concatenate([self._rows[at] for at in spans])
        low, high = np.concatenate([self._heights[:, at] for at in spans], axis=1)
        return rows.compress((low < y + b) & (high > y - b))

    def at(self, origin: np.ndarray, yaw: float, limits: np.ndarray) -> View:
        rows, axes = self.near(_box(origin, yaw, limits)), axes_at(yaw)
        places, shift = self._places.take(rows, 0).T, (axes @ origin)[:, None]
        points = snapped(axes @ places[:3] - shift)
        beyond = np.maximum(points[::2] - limits[3::2, None], -limits[:3:2, None] - points[::2])
        [kept] = (np.maximum(*beyond) < places[3]).nonzero()
        rows, points = rows[kept], points.take(kept, 1)
        rest = self._rest.take(rows, 0).T
        normals = axes @ rest[:3]
        air = sides_of(axes @ rest[3:6] - shift)
        # A cube that is askew to its surface shrinks, but not along it: a slab would slip through.
        shares = np.abs(normals)
        halves = rest[6] / np.where(shares < UPRIGHT, 1, shares.sum(axis=0))
        air[:3] -= halves
        air[3:] -= halves
        air[4] -= rest[7]
        air[1] -= rest[8]
        air = snapped(air)
        air = air.compress((air < limits[:, None]).all(axis=0), 1)
        return View(origin, yaw, limits, rows, points, normals, rest[9].copy(), air)

    def gaps(self, view: View, extents: np.ndarray) -> np.ndarray:
        """How far each spot is from the box, in its own reaches. Up to 1, the box covers it."""
        task, low, high = self._task, -extents[:3, None], extents[3:, None]
        out = np.minimum(np.maximum(view.points, low), high) - view.points
        distances = np.sqrt(np.einsum("ij,ij->j", out, out))
        gaps = distances / view.reach * (1 - 1e-6)
        [at] = (gaps <= 1).nonzero()
        if not len(at := at[distances[at] > task.beside[view.rows[at]]]):
            return gaps
        rows, points = view.rows[at], view.points.take(at, 1)
        ways, beside = axes_at(view.yaw) @ task.ways[rows].T + 1e-9, task.beside[rows]
        ends = (low - points - beside) / ways, (high - points + beside) / ways
        gaps[at[np.minimum(*ends).max(axis=0) > np.maximum(*ends).min(axis=0)]] = _MISSED
        return gaps
