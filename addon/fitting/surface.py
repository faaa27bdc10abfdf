"""Points spread over a model's surface, and the yaws that its walls stand at."""

import math
from typing import NamedTuple

import numpy as np

from .single import tightest

_QUARTER = math.pi / 2
_MOST_YAWS = 6


class Samples(NamedTuple):
    points: np.ndarray
    normals: np.ndarray  # either way round
    weights: np.ndarray  # the area that each stands for


def normals_and_areas(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    lengths = np.linalg.norm(normals, axis=1)
    return normals / np.maximum(lengths, 1e-30)[:, None], lengths / 2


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
    across = (order * 0.6180339887 % 1)[:, None]
    a, b, c = triangles[owners].transpose(1, 0, 2)
    points = a + (b + (c - b) * across - a) * depth[:, None]
    # Vertices stand for no area, but they mark exactly where a face ends.
    corners = triangles[np.argsort(-areas, kind="stable")[:2000]].reshape(-1, 3)
    return Samples(
        np.vstack([points, corners]),
        np.vstack([normals[owners], np.zeros_like(corners)]),
        np.concatenate([np.full(count, total / count), np.zeros(len(corners))]),
    )


def weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values, kind="stable")
    return float(values[order[np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)]])


def wall_yaws(triangles: np.ndarray, tolerance: float) -> list[float]:
    """The yaws that the most wall area lines up with, biggest first, each within 45° of 0."""
    normals, areas = normals_and_areas(triangles)
    weights = areas * np.hypot(normals[:, 0], normals[:, 2]) * (np.abs(normals[:, 1]) < 0.999)
    angles = np.arctan2(-normals[:, 2], normals[:, 0]) % _QUARTER
    total, bins = weights.sum(), 180
    least = max(min(0.08 * total, (16 * tolerance) ** 2), 1e-12)
    yaws: list[float] = []
    while len(yaws) < _MOST_YAWS:
        counts = np.bincount((angles / _QUARTER * bins).astype(int) % bins, weights, bins)
        peak = (2 * counts + np.roll(counts, 1) + np.roll(counts, -1)).argmax()
        middle = (peak + 0.5) / bins * _QUARTER
        offsets = (angles - middle + _QUARTER / 2) % _QUARTER - _QUARTER / 2
        near = (np.abs(offsets) < 1.6 * _QUARTER / bins) & (weights > 0)
        if weights[near].sum() < least:
            break
        # The median passes over stray faces; the mean about it evens out rounding.
        same = near & (np.abs(offsets - weighted_median(offsets[near], weights[near])) < 2e-4)
        around = np.abs(offsets) < math.radians(10)
        bumpy = weights[same].sum() < 0.2 * weights[around].sum()
        chosen = around if bumpy else same
        yaw = middle + np.average(offsets[chosen], weights=weights[chosen])
        yaws.append(round(math.remainder(yaw, _QUARTER), 7))
        weights = weights * (np.abs(offsets) > math.radians(13 if bumpy else 1.5))
    return yaws or [tightest(triangles).yaw]
