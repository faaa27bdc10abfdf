"""Triangle soups, shaped (n, 3, 3). Which way a face looks is only ever a hint."""

import math
from typing import NamedTuple

import numpy as np

NO_TRIANGLES = np.empty((0, 3, 3))
_SORTED_BY = 5  # decimals: above the noise of arithmetic
LEVEL = 0.99995  # a normal with this much along an axis is square to it: within about 0.6°
UPRIGHT = 0.02  # of a normal's height: a face with less is within about 1° of plumb
GOLDEN = 0.6180339887  # its multiples spread evenly between 0 and 1
MOSTLY = 0.75  # a share of faces that a few flipped ones do not reach
_SHUT = 1e-4  # of its area: a mesh whose holes add up to less has none
ASKEW = 0.31, 0.83, 0.47  # a direction that no built face lies along
_MOST_CORNERS = 2000  # triangles, largest first, whose corners are sampled


def normals_and_areas(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    lengths = np.linalg.norm(normals, axis=1)
    return normals / np.maximum(lengths, 1e-30)[:, None], lengths / 2


def is_closed(normals: np.ndarray, areas: np.ndarray) -> bool:
    return bool(np.linalg.norm(areas @ normals) < _SHUT * areas.sum())


def is_first_side(normals: np.ndarray) -> np.ndarray:
    """Tells the two sides of a plane apart, whichever way its faces were wound."""
    return normals @ ASKEW > 0


def with_area(triangles: np.ndarray) -> np.ndarray:
    """Without those that are mere lines or points, however long."""
    longest = np.linalg.norm(triangles - triangles[:, [1, 2, 0]], axis=2).max(axis=1, initial=0)
    return triangles[normals_and_areas(triangles)[1] > 1e-7 * longest**2]


def bounds(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))


class Samples(NamedTuple):
    points: np.ndarray
    normals: np.ndarray  # either way round
    weights: np.ndarray  # the area that each stands for


def sample(
    triangles: np.ndarray, spacing: float, least: int = 4000, most: int = 150_000
) -> Samples:
    normals, areas = normals_and_areas(triangles)
    total = areas.sum()
    count = int(min(max(total / spacing**2, least), most))
    order = np.arange(count) + 0.5
    owners = np.searchsorted(np.cumsum(areas), order * total / count)
    # A golden-ratio lattice within each triangle is more even than random points.
    depth = np.sqrt((order * total / count - (np.cumsum(areas) - areas)[owners]) / areas[owners])
    across = (order * GOLDEN % 1)[:, None]
    a, b, c = triangles[owners].transpose(1, 0, 2)
    points = a + (b + (c - b) * across - a) * depth[:, None]
    # Vertices stand for no area, but they mark exactly where a face ends.
    corners = triangles[np.argsort(-areas, kind="stable")[:_MOST_CORNERS]].reshape(-1, 3)
    return Samples(
        np.vstack([points, corners]),
        np.vstack([normals[owners], np.zeros_like(corners)]),
        np.concatenate([np.full(count, total / count), np.zeros(len(corners))]),
    )


def weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values, kind="stable")
    return float(values[order[np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)]])


def in_order(triangles: np.ndarray) -> np.ndarray:
    """Sorted by place, each from its least corner, so that the order they came in does not show."""
    keys = (triangles.round(_SORTED_BY) * (1, math.e, math.pi)).sum(axis=2)
    corners = (keys.argmin(axis=1)[:, None] + np.arange(3)) % 3
    order = np.lexsort(np.take_along_axis(keys, corners, 1).T)
    return np.take_along_axis(triangles, corners[..., None], 1)[order]
