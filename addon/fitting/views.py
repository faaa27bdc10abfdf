"""Views: the spots around a point, in the frame of a box that is sought there."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.graph import members
from ..core.level import Box
from .skin import Skin

_CELL = 6  # spacings: of the grid in which spots are looked up
WELL_WITHIN = 0.9  # reaches: a box that ends this far from a spot surely covers it
_MISSED = 1.01  # reaches: the gap of a spot that is near a box, but beyond its edge


class Task(NamedTuple):
    """What the boxes of one kind are to do. Each array has a value for each spot of the skin."""

    needed: np.ndarray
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
    deepest: float = math.inf  # how far down a box goes from where it is sought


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
        self._rest = np.column_stack([skin.normals, cubes, task.air, task.stretch, task.reach])
        low = np.minimum(task.points[:, 1], skin.points[:, 1] - task.stretch[:, 0]) - sizes
        high = skin.points[:, 1] + sizes + task.stretch[:, 1]
        # Spots far from players have large cubes, so each size has a grid of its own.
        finest, self._grids = _CELL * float(np.median(skin.spacings)) if len(skin) else 1.0, []
        tiers = np.ceil(np.log2(sizes / finest * 2).clip(0)).astype(np.int64)
        for rows in members(tiers, np.arange(len(skin))):
            cell = finest * 2.0 ** tiers[rows[0]]
            keys = np.floor(skin.points[rows][:, ::2] / cell).astype(np.int64) @ (1 << 32, 1)
            rows, keys = rows[order := np.argsort(keys, kind="stable")], keys[order]
            self._grids.append((cell, sizes[rows].max(), keys, rows, low[rows], high[rows]))

    def near(self, box: Box) -> np.ndarray:
        """The spots that may matter to anything within a box."""
        cos, sin = abs(math.cos(box.yaw)), abs(math.sin(box.yaw))
        (x, y, z), (a, b, c) = box.center.tolist(), (box.size / 2).tolist()
        found = [np.empty(0, np.int64)]
        for cell, size, keys, rows, low, high in self._grids:
            dx, dz = a * cos + c * sin + size, a * sin + c * cos + size
            x0, x1, z0, z1 = (math.floor(end / cell) for end in (x - dx, x + dx, z - dz, z + dz))
            ends = [(column << 32) + end for column in range(x0, x1 + 1) for end in (z0, z1 + 1)]
            spans = keys.searchsorted(np.array(ends, np.int64)).tolist()
            for part in map(slice, spans[::2], spans[1::2]):
                if part.stop > part.start:
                    found.append(rows[part][(low[part] < y + b) & (high[part] > y - b)])
        return np.concatenate(found)

    def at(self, origin: np.ndarray, yaw: float, limits: np.ndarray) -> View:
        rows, axes = self.near(_box(origin, yaw, limits)), axes_at(yaw)
        places, shift = self._places.take(rows, 0).T, (axes @ origin)[:, None]
        points, middle = axes @ places[:3] - shift, (limits[3:] - limits[:3]) / 2
        half = limits[3:] - middle
        beyond = np.maximum(*(np.abs(points[n] - middle[n]) - half[n] for n in (0, 2)))
        kept = np.flatnonzero(beyond < places[3])
        rows, points = rows[kept], points.take(kept, 1)
        rest = self._rest.take(rows, 0).T
        normals, cubes = axes @ rest[:3], axes @ rest[3:6] - shift
        halves = np.where(rest[6] > 0, rest[6] / np.abs(normals).sum(axis=0), -np.inf)
        air = np.vstack([-cubes - halves, cubes - halves])
        air[4] -= rest[7]
        air[1] -= rest[8]
        is_within = (air[:3] < limits[:3, None]) & (air[3:] < limits[3:, None])
        air = air.take(np.flatnonzero(is_within[0] & is_within[1] & is_within[2]), 1)
        return View(origin, yaw, limits, rows, points, normals, rest[9].copy(), air)

    def gaps(self, view: View, extents: np.ndarray) -> np.ndarray:
        """How far each spot is from the box, in its own reaches. Up to 1, the box covers it."""
        task, middle = self._task, (extents[3:, None] - extents[:3, None]) / 2
        out = np.maximum(np.abs(view.points - middle) - (extents[3:, None] - middle), 0)
        distances = np.sqrt(np.einsum("ij,ij->j", out, out))
        gaps = distances / view.reach * (1 - 1e-6)
        at = np.flatnonzero((gaps <= 1) & (distances > 0))
        at = at[distances[at] > task.beside[view.rows[at]]]
        rows, points = view.rows[at], view.points.take(at, 1)
        ways, beside = axes_at(view.yaw) @ task.ways[rows].T + 1e-9, task.beside[rows]
        ends = (
            (-extents[:3, None] - points - beside) / ways,
            (extents[3:, None] - points + beside) / ways,
        )
        gaps[at[np.minimum(*ends).max(axis=0) > np.maximum(*ends).min(axis=0)]] = _MISSED
        return gaps
