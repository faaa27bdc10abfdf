"""A soup as a mesh of sheets: which faces continue each other, seen from above."""

import math
from functools import cached_property

import numpy as np

from .graph import components
from .triangles import normals_and_areas

WELD = 1e-3  # radii: nearer corners are one vertex
_COPLANAR = math.cos(math.radians(0.2))  # of two normals: the noise of a stored mesh
_UPRIGHT = math.cos(math.radians(88))  # of a normal: such a face has no top to speak of
_OFF_GRID = 0.37  # of the weld distance: round coordinates must not lie where the rounding flips


def _ranks(rows: np.ndarray) -> np.ndarray:
    """Equal for equal rows, and in their sorted order. Far quicker than `np.unique`."""
    order, ranks = np.lexsort(rows.T), np.empty(len(rows), np.int64)
    ranks[order] = np.cumsum(np.diff(rows[order], axis=0, prepend=rows[order[:1]]).any(axis=1))
    return ranks


class Sheets:
    """Faces and corners are sorted by place, so no order, winding or doubled face shows.

    Edge `3 * face + n` runs from that face's corner n to its next.
    """

    def __init__(self, soup: np.ndarray, weld: float) -> None:
        corners = soup.reshape(-1, 3)
        vertices = _ranks(np.floor(corners / weld + _OFF_GRID))
        points = np.full((vertices.max() + 1, 3), np.inf)
        np.minimum.at(points, vertices, corners)
        faces = np.sort(vertices.reshape(-1, 3), axis=1)
        self.face_of = _ranks(faces)  # for each triangle of the soup
        self.faces = np.empty((self.face_of.max() + 1, 3), np.int64)
        self.faces[self.face_of] = faces
        self.triangles = points[self.faces]
        normals, self.areas = normals_and_areas(self.triangles)
        turns = np.sign(normals[:, 1])
        self.normals = normals * np.where(turns < 0, -1, 1)[:, None]  # upward

        self.ends = np.stack([self.faces, np.roll(self.faces, -1, axis=1)], axis=2).reshape(-1, 2)
        self.lengths = np.linalg.norm(points[self.ends[:, 0]] - points[self.ends[:, 1]], axis=1)
        self.lines = lines = _ranks(np.sort(self.ends, axis=1))  # shared by edges that coincide
        self.sharers = np.bincount(lines)[lines]  # how many faces meet at each edge
        # Two faces continue each other if they alone lie left and right of an edge.
        sides = (turns[:, None] * (1, 1, -1)).ravel()
        edges = np.flatnonzero((self.normals[:, 1] > _UPRIGHT).repeat(3))
        edges = edges[np.bincount(lines[edges])[lines[edges]] == 2]
        pairs = edges[np.argsort(lines[edges], kind="stable")].reshape(-1, 2)
        self._joints = pairs[sides[pairs].sum(axis=1) == 0]

    @cached_property
    def parts(self) -> np.ndarray:
        """A label for each face, which is the same for those of one loose part."""
        return components(self.faces.max() + 1, *self.ends.T)[self.faces[:, 0]]

    def shells(self) -> np.ndarray:
        """The same, but solids that only touch are apart: more than two faces meet there."""
        return components(len(self.faces), *(self.shared_edges() // 3).T)

    def shared_edges(self) -> np.ndarray:
        """The pairs of edges at which just two faces meet."""
        edges = np.flatnonzero(self.sharers == 2)
        return edges[np.argsort(self.lines[edges], kind="stable")].reshape(-1, 2)

    def joints(self, among: np.ndarray) -> np.ndarray:
        """The pairs of edges at which those faces continue each other."""
        return self._joints[among[self._joints // 3].all(axis=1)]

    def joined(self, among: np.ndarray) -> np.ndarray:
        """A label for each face, which is the same for those that lie in one sheet."""
        return components(len(among), *(self.joints(among) // 3).T)

    def planes(self) -> np.ndarray:
        """The same, for one plane."""
        a, b = (self._joints // 3).T
        even = (self.normals[a] * self.normals[b]).sum(axis=1) > _COPLANAR
        labels = components(len(self.faces), a[even], b[even])
        # A fine mesh bends too little at any one edge.
        sums = [self.totals(labels, self.areas * own) for own in self.normals.T]
        is_flat = np.linalg.norm(sums, axis=0) >= _COPLANAR * self.totals(labels, self.areas)
        return np.where(is_flat, labels, np.arange(len(labels)))

    def rim(self, among: np.ndarray) -> np.ndarray:
        """Which edges none of those faces continues."""
        found = np.ones(len(self.lengths), bool)
        found[self.joints(among)] = False
        return found

    def length_of(self, edges: np.ndarray) -> np.ndarray:
        """Of each face's edges that are marked."""
        return (self.lengths * edges).reshape(-1, 3).sum(axis=1)

    @staticmethod
    def totals(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
        """For each face, the sum over all that have its label."""
        return np.bincount(labels, values, len(labels))[labels]

    def curvatures(self, rows: np.ndarray, rim: np.ndarray) -> np.ndarray:
        """In radians, at these faces' inner vertices: above 0 on a hilltop or in a hollow, and
        below it on a saddle."""
        ahead, behind = (np.roll(self.triangles[rows], n, 1) - self.triangles[rows] for n in (1, 2))
        sines = np.linalg.norm(np.cross(ahead, behind), axis=2)
        angles = np.arctan2(sines, (ahead * behind).sum(axis=2))
        vertices, again = np.unique(self.faces[rows].ravel(), return_inverse=True)
        outer = self.ends.reshape(-1, 3, 2)[rows][rim.reshape(-1, 3)[rows]]
        return (math.tau - np.bincount(again, angles.ravel()))[~np.isin(vertices, outer)]

    def in_solids(self) -> np.ndarray:
        """Which faces are part of a mesh with no open edge."""
        return ~np.isin(self.parts, self.parts[(self.sharers == 1).reshape(-1, 3).any(axis=1)])
