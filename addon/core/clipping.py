"""Triangles cut by planes and by boxes."""

import numpy as np

from .grid import Grid
from .level import Box, Level, turn


def below(triangles: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The parts where the heights, given for each corner, are at most 0. Also whose each is."""
    counts = (is_in := heights <= 0).sum(axis=1)
    whole, rows = np.flatnonzero(counts == 3), np.flatnonzero((counts == 1) | (counts == 2))
    is_tip = counts[rows] == 1
    # Each is turned so that the corner which is alone on its side comes first.
    order = ((is_in[rows] == is_tip[:, None]).argmax(axis=1)[:, None] + np.arange(3)) % 3
    a, b, c = triangles[rows[:, None], order].transpose(1, 0, 2)
    at_a, at_b, at_c = heights[rows[:, None], order].T[..., None]
    ab, ac = a + (b - a) * at_a / (at_a - at_b), a + (c - a) * at_a / (at_a - at_c)
    parts = (
        triangles[whole],
        np.stack([a, ab, ac], axis=1)[is_tip],
        np.stack([ab, b, c], axis=1)[~is_tip],
        np.stack([ab, c, ac], axis=1)[~is_tip],
    )
    return np.concatenate(parts), np.concatenate([whole, rows[is_tip], *[rows[~is_tip]] * 2])


def within_boxes(triangles: np.ndarray, level: Level) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The parts inside each box, in that box's own frame. Also each one's box and triangle."""
    grid = Grid(*level.bounds, np.arange(len(level)))
    faces, rows = grid.overlapping(triangles.min(axis=1), triangles.max(axis=1))
    parts = turn(triangles[faces] - level.centers[rows, None], -level.yaws[rows, None])
    for axis in range(3):
        for side in (1, -1):
            parts, kept = below(parts, side * parts[..., axis] - level.sizes[rows, axis, None] / 2)
            rows, faces = rows[kept], faces[kept]
    return parts, rows, faces


def within_box(triangles: np.ndarray, box: Box) -> np.ndarray:
    return box.center + turn(within_boxes(triangles, Level.of([box]))[0], box.yaw)


def outside_box(triangles: np.ndarray, box: Box) -> np.ndarray:
    found = []
    for axis in range(3):
        for side in (1, -1):
            heights = side * box.local(triangles)[..., axis] - box.size[axis] / 2
            found.append(below(triangles, -heights)[0])
            triangles = below(triangles, heights)[0]
    return np.concatenate(found)
