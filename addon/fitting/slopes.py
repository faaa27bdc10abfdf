"""Finding a model's even slopes, and telling ramps from roofs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.level import Level
from .surface import Samples

_MOST_SLOPES = 12


class Slope(NamedTuple):
    points: np.ndarray
    downhill: np.ndarray  # level, of length 1
    area: float

    @property
    def across(self) -> np.ndarray:
        return np.cross(self.downhill, (0, 1, 0))

    def rows(self, level: Level, width: float, tolerance: float) -> set[int]:
        """The boxes whose tops lie along it, over at least that width."""
        found = set()
        for row, top in enumerate(level.bounds[1][:, 1]):
            own = self.points[np.abs(self.points[:, 1] - top) < 3 * tolerance]
            own = own[level.distances(row, own) < tolerance]
            if len(own) and np.ptp(own @ self.across) >= width:
                found.add(row)
        return found


def slopes(samples: Samples, tolerance: float) -> Iterator[Slope]:
    normals = samples.normals * np.sign(samples.normals[:, 1:2])
    left = (normals[:, 1] > 0.55) & (normals[:, 1] < 0.997)
    for _ in range(_MOST_SLOPES):
        if not left.any():
            return
        rounded = normals[left].round(1) + 0.0
        _, groups, counts = np.unique(rounded, axis=0, return_inverse=True, return_counts=True)
        up = np.median(normals[left][groups.ravel() == counts.argmax()], axis=0)
        up /= np.linalg.norm(up)
        even, similar = left & (normals @ up > 0.997), left & (normals @ up > 0.9)
        points, area = samples.points[even], float(samples.weights[even].sum())
        left &= ~similar
        # On a rock or a dome no one way stands out, and bevels do not fill their outline.
        if area < max((8 * tolerance) ** 2, 0.8 * samples.weights[similar].sum()):
            continue
        slope = Slope(points, up * (1, 0, 1) / np.hypot(up[0], up[2]), area)
        outline = np.ptp(points @ slope.across) * np.ptp(points @ np.cross(up, slope.across))
        if area > 0.35 * outline and np.ptp(points[:, 1]) > 2.5 * tolerance:
            yield slope


def starts_on_ground(slope: Slope, samples: Samples, tolerance: float) -> bool:
    """Whether its foot is at the model's base, or has level floor in front of it."""
    points, foot = samples.points, slope.points[:, 1].min()
    if foot - points[:, 1].min() < max(2.5 * tolerance, 0.1 * np.ptp(points[:, 1])):
        return True
    ahead = points @ slope.downhill - (slope.points @ slope.downhill).max()
    floor = (np.abs(samples.normals[:, 1]) > 0.997) & (np.abs(points[:, 1] - foot) < 2 * tolerance)
    floor &= (ahead > 0) & (ahead < 6 * tolerance)
    return bool(samples.weights[floor].sum() > 3 * tolerance * np.ptp(slope.points @ slope.across))


def has_ridge(slope: Slope, others: list[Slope]) -> bool:
    return any(
        other.downhill @ slope.downhill < -0.7 and other.area > slope.area / 3 for other in others
    )
