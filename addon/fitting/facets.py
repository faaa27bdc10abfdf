"""Segment: a surface cut into small rectangles, and the creases where it ends or bends."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.grid import distinct, runs, voxel_keys
from ..core.triangles import LEVEL, normals_and_areas
from ..simulation.rays import unit

_CREASE = math.cos(math.radians(20))  # between two normals: a smaller bend is a curve
_MOST_PARTS = 4  # along each side, in one round of splitting


class Facets(NamedTuple):
    """Rectangles in their triangles' own planes. Those at an edge reach beyond it."""

    faces: np.ndarray
    low: np.ndarray  # along the triangle's longest edge, and toward its third corner
    size: np.ndarray

    def take(self, rows: np.ndarray) -> "Facets":
        return Facets(*(values[rows] for values in self))


class Creases(NamedTuple):
    """Points along the edges that a surface ends or turns away at."""

    points: np.ndarray
    faces: np.ndarray
    outward: np.ndarray  # in the face's plane
    along: np.ndarray
    is_rim: np.ndarray  # no other face goes on from there


class Surface:
    def __init__(self, triangles: np.ndarray) -> None:
        lengths = np.linalg.norm(triangles[:, [1, 2, 0]] - triangles, axis=2)
        order = (lengths.argmax(axis=1)[:, None] + np.arange(3)) % 3
        self.triangles = np.take_along_axis(triangles, order[..., None], axis=1)
        self.normals, self.areas = normals_and_areas(self.triangles)
        a, b, c = self.triangles.transpose(1, 0, 2)
        along = unit(b - a)
        self._axes = np.stack([along, np.cross(self.normals, along)], axis=1)
        self._base, self._apex = lengths.max(axis=1), np.einsum("nij,nj->ni", self._axes, c - a)
        self.widths = self._apex[:, 1]
        upness = np.abs(self.normals[:, 1])
        self.is_square = (upness > LEVEL) | (upness**2 < 1 - LEVEL**2)  # level or plumb

    def whole(self, faces: np.ndarray) -> Facets:
        sizes = np.column_stack([self._base, self._apex[:, 1]])[faces]
        return Facets(faces, np.zeros_like(sizes), sizes)

    def _span(self, faces: np.ndarray, height: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the triangles begin and end, at a height above their longest edge."""
        apex, base = self._apex[faces], self._base[faces]
        share = height / apex[:, 1]
        return apex[:, 0] * share, base + (apex[:, 0] - base) * share

    def split(self, facets: Facets, most: np.ndarray | float) -> tuple[Facets, np.ndarray]:
        """Toward sides of at most that length, in one round. Also gives each part's parent."""
        counts = np.ceil(facets.size / np.reshape(most, (-1, 1)) - 1e-6).clip(1)
        # Take the odd factor first, so that the last round ends near the wanted length.
        rounds = np.ceil(np.log(counts) / math.log(_MOST_PARTS) - 1e-9).clip(1)
        counts = np.ceil(counts ** (1 / rounds) - 1e-9).astype(np.int64)
        parents, offsets = runs(counts.prod(axis=1))
        faces, size = facets.faces[parents], (facets.size / counts)[parents]
        low = facets.low[parents] + np.column_stack(np.divmod(offsets, counts[parents, 1])) * size
        start, end = self._span(faces, low[:, 1])
        first, last = np.maximum(low[:, 0], start), np.minimum(low[:, 0] + size[:, 0], end)
        kept = np.flatnonzero(last - first > 1e-3 * size[:, 0])
        low[:, 0], size[:, 0] = first, last - first
        return Facets(faces, low, size).take(kept), parents[kept]

    def refined(
        self, facets: Facets, most: Callable[[Facets, np.ndarray], np.ndarray]
    ) -> tuple[Facets, np.ndarray]:
        """Split until each is small enough. `most` gets facets and the rows that they came from."""
        done, origins = [], np.arange(len(facets.faces))
        while True:
            wanted = most(facets, origins)
            large = facets.size.max(axis=1, initial=0) > wanted * 1.001
            done.append((*facets.take(~large), origins[~large]))
            if not large.any():
                *parts, origins = map(np.concatenate, zip(*done))
                return Facets(*parts), origins
            facets, parents = self.split(facets.take(large), wanted[large])
            origins = origins[large][parents]

    def points(self, facets: Facets) -> np.ndarray:
        """Near the middle of each, and on its triangle."""
        faces, low, size = facets
        apex, base = self._apex[faces], self._base[faces]
        u = low[:, 0] + size[:, 0] / 2
        rising, falling = u / apex[:, 0].clip(1e-12), (base - u) / (base - apex[:, 0]).clip(1e-12)
        top = np.minimum(np.minimum(rising, falling) * apex[:, 1], low[:, 1] + size[:, 1])
        flat = np.column_stack([u, (low[:, 1] + top) / 2])
        return self.triangles[faces, 0] + np.einsum("ni,nij->nj", flat, self._axes[faces])

    def weights(self, facets: Facets) -> np.ndarray:
        """About the area of each that is on its triangle."""
        faces, low, size = facets
        start, end = self._span(faces, low[:, 1] + size[:, 1] / 2)
        width = np.minimum(low[:, 0] + size[:, 0], end) - np.maximum(low[:, 0], start)
        return np.maximum(width, size[:, 0] / 8) * size[:, 1]

    def creases(self, spacing: float) -> Creases:
        starts, ends = (self.triangles[:, order].reshape(-1, 3) for order in ([0, 1, 2], [1, 2, 0]))
        faces = np.arange(len(starts)) // 3
        along = unit(ends - starts)
        outward = np.cross(along, self.normals[faces])
        # An edge is smooth if another with the same middle carries the surface on beyond it.
        keys = voxel_keys((starts + ends) / 2, spacing / 200)
        order = np.argsort(keys, kind="stable")
        sharp, alone = np.ones((2, len(keys)), bool)
        for shift in (1, 2, 3):  # doubled faces put four at one edge
            a, b = order[:-shift], order[shift:]
            a, b = a[keys[a] == keys[b]], b[keys[a] == keys[b]]
            bend = (outward[a] * outward[b]).sum(axis=1)
            smooth, other = bend < -_CREASE, bend < _CREASE
            alone[a[other]] = alone[b[other]] = False
            sharp[a[smooth]] = sharp[b[smooth]] = False
        counts = np.ceil(np.linalg.norm(ends - starts, axis=1) / spacing).astype(np.int64) * sharp
        edges, offsets = runs(counts)
        points = starts[edges] + (ends - starts)[edges] * ((offsets + 0.5) / counts[edges])[:, None]
        once = distinct(points, outward[edges], spacing / 2)[0]
        edges = edges[once]
        return Creases(points[once], faces[edges], outward[edges], along[edges], alone[edges])
