"""The nearest of some points, through ray trees. Several times quicker than KDTree on floors."""

import numpy as np

from ..core.jobs import Job
from ..core.ties import snapped
from .rays import MeshRays

_SLICE = 150_000  # points: their tree takes a quarter of a second to build, and cannot be stopped


class Nearest:
    """Very many points are cut into slices along X. Each gets its tree when it is first asked."""

    def __init__(self, points: np.ndarray) -> None:
        x, count = snapped(points[:, 0]), 1 + len(points) // _SLICE
        order = np.argsort(x, kind="stable") if count > 1 else np.arange(len(x))
        self._points, self._slices = points, np.array_split(order, count)
        self._cuts = np.array([-np.inf, *(x[rows[0]] for rows in self._slices[1:]), np.inf])
        # One for all, so that no distance is rounded otherwise when an edit moves the cuts.
        self._middle = (points.min(axis=0) + points.max(axis=0)) / 2 if count > 1 else None
        self._trees: dict[int, MeshRays] = {}

    def built(self) -> Job["Nearest"]:
        """For one who will ask about the whole level at once."""
        for number in range(len(self._slices)):
            yield number / len(self._slices)
            self._tree(number)
        return self

    def to(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Its index and its distance, for each. There must be some."""
        if len(self._slices) == 1:
            return self._tree(0).nearest_faces(points)
        x, rows = points[:, 0], np.full(len(points), -1)
        # How far each is beyond each slice. Its own comes first, and rules out most others.
        gaps = np.maximum(self._cuts[:-1, None] - x, x - self._cuts[1:, None])
        distances = np.full(len(points), np.inf)
        for among in gaps <= 0, gaps > 0:
            for number in np.flatnonzero((among & (gaps < distances)).any(axis=1)).tolist():
                at = np.flatnonzero(among[number] & (gaps[number] < distances))
                found, lengths = self._tree(number).nearest_faces(points[at])
                nearer = lengths < distances[at]
                rows[at[nearer]] = self._slices[number][found[nearer]]
                distances[at[nearer]] = lengths[nearer]
        return rows, distances

    def _tree(self, number: int) -> MeshRays:
        if number not in self._trees:
            dots = self._points[self._slices[number]]
            corners = np.arange(len(dots)).repeat(3).reshape(-1, 3)
            self._trees[number] = MeshRays(dots, corners, self._middle)
        return self._trees[number]
