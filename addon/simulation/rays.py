"""Rays against a Level or a mesh, through mathutils.bvhtree."""

import copy
import math
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import bpy  # noqa: F401  (the bpy package provides mathutils only once it is imported)
import numpy as np
from mathutils.bvhtree import BVHTree
from numpy.typing import ArrayLike

from ..core.grid import Grid
from ..core.level import CORNERS, TRIANGLES, Level, turn
from ..core.slabs import TIE, Slabs

_BATCH = 8192  # rays at a time, so that the arrays stay in the processor's cache
_MOST_MOVED = 64  # boxes that may move before the tree is built again
_HASH = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
_SLACK = 16  # in margins: how far past the tree's hit the exact test reaches


class Hits(NamedTuple):
    """A miss has row -1, distance inf, and NaN for its point and normal."""

    rows: np.ndarray
    distances: np.ndarray
    points: np.ndarray
    normals: np.ndarray


def _triples(rows: np.ndarray) -> Iterator[Any]:
    """An (n, 3) array as tuples, several times faster than tolist()."""
    values = iter(np.ascontiguousarray(rows).ravel().data)
    return zip(values, values, values)


def _distances(hits: Iterable[Any]) -> np.ndarray:
    """Of a tree's answers. NaN for a miss."""
    return np.fromiter(map(itemgetter(3), hits), float)


def _faces_and_distances(hits: Iterable[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Likewise, with -1 and inf for a miss. A list of tuples would busy the garbage collector."""
    found = np.fromiter(chain.from_iterable(map(itemgetter(2, 3), hits)), float)
    return np.fmax(found[::2], -1).astype(np.int64), np.fmin(found[1::2], np.inf)


def unit(vectors: ArrayLike) -> np.ndarray:
    v = np.asarray(vectors, float)
    return v / np.maximum(np.sqrt(np.einsum("...i,...i", v, v)), 1e-300)[..., None]


def across(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two directions square to each line: a level one, and one that rises."""
    side = unit(np.cross(lines, (0, 1, 0)) + np.array([1e-9, 0, 0]))
    return side, np.cross(side, unit(lines))


def anchor_of(points: np.ndarray) -> np.ndarray:
    """The origin, or a round point near points that lie far from it. While it is a mesh's middle,
    rays are rounded as before an edit."""
    low, high = points.reshape(-1, 3).min(axis=0), points.reshape(-1, 3).max(axis=0)
    step = 2 ** np.ceil(np.log2(max((high - low).max(), 1))) * 2
    return np.round((low + high) / 2 / step) * step


class MeshRays:
    """Both sides of every triangle count. Single precision, about the mesh's own middle."""

    def __init__(
        self, points: np.ndarray, triangles: np.ndarray, middle: np.ndarray | None = None
    ) -> None:
        low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, 3))
        self.middle = (low + high) / 2 if middle is None else middle
        self._half = (high - low) / 2 + np.abs((low + high) / 2 - self.middle)
        self.radius = float(np.linalg.norm(self._half))
        shared = iter(np.arange(len(points), dtype=object)[triangles.ravel()])  # saves memory
        self.tree: Any = BVHTree.FromPolygons(
            list(_triples(points - self.middle)),
            list(zip(shared, shared, shared)),
            all_triangles=True,
        )

    @classmethod
    def of(cls, soup: np.ndarray, middle: np.ndarray | None = None) -> "MeshRays":
        """From triangles shaped (n, 3, 3)."""
        points = soup.reshape(-1, 3)
        bits = np.ascontiguousarray(points, float).view(np.uint64)
        keys = (bits ^ (bits >> np.uint64(29))) @ _HASH
        _, first, corners = np.unique(keys, return_index=True, return_inverse=True)
        if not np.array_equal(points[first][corners], points):
            first = corners = np.arange(len(points))
        return cls(points[first], corners.reshape(-1, 3), middle)  # shared corners save memory

    def _hits(self, origins: np.ndarray, directions: np.ndarray, reach: ArrayLike) -> Iterator[Any]:
        ways = _triples(np.broadcast_to(directions, origins.shape))
        reaches = np.broadcast_to(reach, len(origins)).tolist()
        return map(self.tree.ray_cast, _triples(origins - self.middle), ways, reaches)

    def distances(
        self, origins: np.ndarray, directions: np.ndarray, reach: ArrayLike | None = None
    ) -> np.ndarray:
        """NaN for a miss."""
        if reach is not None:
            return _distances(self._hits(origins, directions, reach))
        starts = _triples(origins - self.middle)
        return _distances(map(self.tree.ray_cast, starts, _triples(directions)))

    def cast(
        self, origins: np.ndarray, directions: np.ndarray, reach: ArrayLike = 1e30
    ) -> tuple[np.ndarray, np.ndarray]:
        """The triangle that each ray meets within reach and how far off it is, or -1 and inf."""
        return _faces_and_distances(self._hits(origins, directions, reach))

    def crosses(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        lines = ends - starts
        return self.distances(starts, lines, np.linalg.norm(lines, axis=1)) >= 0

    def overlaps(self) -> np.ndarray:
        """The pairs of triangles that cut through each other."""
        return np.array(self.tree.overlap(self.tree), np.int64).reshape(-1, 2)

    def goes_alike(
        self, starts: np.ndarray, ends: np.ndarray, crosses: np.ndarray, room: np.ndarray | float
    ) -> np.ndarray:
        """Whether each line would also cross, or also not, if it ran that far to any side."""
        alike, rooms = np.ones(len(starts), bool), np.broadcast_to(room, len(starts))[:, None]
        side, up = across(ends - starts)
        for way in (up, -up, side, -side):
            shift = (way * rooms)[alike]
            alike[alike] = (
                self.crosses(starts[alike] + shift, ends[alike] + shift) == crosses[alike]
            )
        return alike

    def clearances(self, points: np.ndarray, most: ArrayLike) -> np.ndarray:
        """The distance from each point to the mesh, or `most` if it is farther."""
        found = np.array(np.broadcast_to(most, len(points)), float)
        offsets = points - self.middle
        near = np.flatnonzero((np.abs(offsets) - self._half < found[:, None]).all(axis=1))
        hits = map(self.tree.find_nearest, _triples(offsets[near]), found[near].tolist())
        found[near] = np.fmin(_distances(hits), found[near])
        return found

    def is_clear(self, points: np.ndarray, distance: ArrayLike) -> np.ndarray:
        """Which points have no triangle within a distance."""
        return self.clearances(points, distance) >= distance

    def nearest_faces(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nearest triangle to each point, and its distance."""
        return _faces_and_distances(map(self.tree.find_nearest, _triples(points - self.middle)))

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """The nearest point of the mesh to each."""
        found = map(self.tree.find_nearest, _triples(points - self.middle))
        return np.array([nearest[0][:] for nearest in found]).reshape(-1, 3) + self.middle


class BoxRays:
    """The game's answer for rays against the boxes whose kind is set in `kinds`.

    The tree is single precision and also hits back faces, so it only says where to look. It
    holds the boxes grown by a margin above its rounding error. At each of its hits, every box
    around that point is tested exactly; if none is entered there, the ray goes on.
    """

    def __init__(self, level: Level, kinds: np.ndarray) -> None:
        self.level = self._built = level
        self._kinds = kinds
        self._slabs = Slabs(level)
        self._counts = kinds[level.kinds]
        self._moved = np.empty(0, np.int64)
        rows = np.flatnonzero(self._counts)
        low, high = level.bounds
        span = np.ptp(np.vstack([low[rows], high[rows]]), axis=0).max() if len(rows) else 0.0
        self._margin = 2e-6 * span + 1e-6
        grown = CORNERS * (level.sizes[rows, None] + 2 * self._margin)
        corners = level.centers[rows, None] + turn(grown, level.yaws[rows, None])
        triangles = TRIANGLES + 8 * np.arange(len(rows))[:, None, None]
        self._mesh = MeshRays(corners.reshape(-1, 3), triangles.reshape(-1, 3))
        reach = (_SLACK + 4) * self._margin
        self._grid = Grid(low - reach, high + reach, rows)

    def updated(self, level: Level) -> "BoxRays":
        """Rays for an edited level. A few moved boxes are tested beside the old tree."""
        if level is self.level:
            return self
        if len(level) != len(self._built):
            return BoxRays(level, self._kinds)
        moved = level.changed_from(self._built)
        if len(moved) > _MOST_MOVED:
            return BoxRays(level, self._kinds)
        rays = copy.copy(self)
        rays.level, rays._slabs, rays._counts = level, Slabs(level), self._kinds[level.kinds]
        rays._moved = moved
        return rays

    def cast(
        self, origins: ArrayLike, directions: ArrayLike, reach: ArrayLike | None = None
    ) -> Hits:
        """Directions need not have length 1. Distances are true lengths.

        A box beyond the `reach` may be missed, which makes short rays quicker.
        """
        starts, ways = np.broadcast_arrays(np.asarray(origins, float), unit(directions))
        starts, ways = starts.reshape(-1, 3), ways.reshape(-1, 3)
        ends = None if reach is None else np.broadcast_to(reach, len(starts))
        batches = [
            self._cast(starts[at], ways[at], None if ends is None else ends[at])
            for at in (slice(n, n + _BATCH) for n in range(0, max(len(starts), 1), _BATCH))
        ]
        return batches[0] if len(batches) == 1 else Hits(*map(np.concatenate, zip(*batches)))

    def top_below(self, x: float, y: float, z: float) -> float:
        """The height at which one downward ray meets a box, or -inf. Far quicker than `cast`."""
        mesh, level, best = self._mesh, self.level, -math.inf
        mx, my, mz = mesh.middle.tolist()
        met = mesh.tree.ray_cast((x - mx, y - my, z - mz), (0, -1, 0))[0] is not None
        rows = (self._grid.near(x, z) if met else []) + self._moved.tolist()
        centers, sizes = (values.take(rows, 0).tolist() for values in (level.centers, level.sizes))
        for row, (cx, cy, cz), (sx, sy, sz) in zip(rows, centers, sizes) if rows else ():
            if best < cy + sy / 2 <= y + TIE and self._counts[row]:
                cos, sin = math.cos(level.yaws[row]), math.sin(level.yaws[row])
                u, v = (x - cx) * cos - (z - cz) * sin, (x - cx) * sin + (z - cz) * cos
                best = cy + sy / 2 if abs(u) <= sx / 2 and abs(v) <= sz / 2 else best
        return best

    def _cast(self, origins: np.ndarray, directions: np.ndarray, reach: np.ndarray | None) -> Hits:
        count = len(origins)
        starts, ways = np.ascontiguousarray(origins.T), np.ascontiguousarray(directions.T)
        best = np.full(count, np.inf)
        found = []

        def test(rays: np.ndarray, rows: np.ndarray) -> None:
            distances, axis = self._slabs.enter(rows, starts.take(rays, 1), ways.take(rays, 1))
            hit = np.flatnonzero((distances < np.inf) & self._counts[rows])
            found.append((rays[hit], rows[hit], distances[hit], axis[hit]))
            np.minimum.at(best, rays[hit], distances[hit])

        live = np.arange(count)
        if len(self._moved) or not count:
            test(np.repeat(live, len(self._moved)), np.tile(self._moved, count))
        # Skip ahead to the level, since a far origin would lose precision in the tree.
        ahead = np.einsum("ij,ij->i", self._mesh.middle - origins, directions)
        travelled = np.maximum(ahead - 1.01 * self._mesh.radius, 0.0)
        at, way = origins, directions
        while len(live):
            left = None if reach is None else reach[live] - travelled + _SLACK * self._margin
            travelled += self._mesh.distances(at + way * travelled[:, None], way, left)
            met = np.flatnonzero(travelled >= 0)
            live, travelled, at, way = live[met], travelled[met], at.take(met, 0), way.take(met, 0)
            rays, rows = self._grid.containing(at + way * travelled[:, None])
            test(live[rays], rows)
            travelled += _SLACK * self._margin
            on = np.flatnonzero(best[live] > travelled)
            live, travelled, at, way = live[on], travelled[on], at.take(on, 0), way.take(on, 0)

        rays, rows, distances, axis = map(np.concatenate, zip(*found))
        nearest = distances <= best[rays] + TIE
        winner = np.full(count, np.iinfo(np.int64).max)
        np.minimum.at(winner, rays[nearest], (rows * 4 + axis)[nearest])
        hit = best < np.inf
        rows, known = np.where(hit, winner >> 2, -1), np.where(hit, 1.0, np.nan)
        normals = self._slabs.normals(rows, winner & 3, ways) if hit.any() else ways
        return Hits(rows, best, (starts + ways * (best * known)).T, (normals * known).T)
