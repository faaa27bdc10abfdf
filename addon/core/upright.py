"""From vertices and matrices in Blender's axes to upright boxes, or to the reason why not."""

from enum import IntEnum
from itertools import combinations
from typing import NamedTuple

import numpy as np

from . import axes
from .level import CORNERS, DECIMALS, MAX_COORDINATE

TOLERANCE = 5e-4  # how far a corner on screen may lie from the exported one
FLOAT32_NOISE = 4e-7  # and this share of its distance from the origin on top


class Fault(IntEnum):
    NONE = 0
    NOT_A_BOX = 1
    TILTED = 2
    SHEARED = 3
    FLAT = 4
    NOT_FINITE = 5
    MODIFIED = 6
    BAD_EXTRA = 7
    REALIZED = 8
    MISSING = 9
    TOO_MANY = 10
    ON_ITS_SIDE = 11


class Upright(NamedTuple):
    """In the game's axes. Rows with a fault hold the nearest upright box, if there is one."""

    centers: np.ndarray
    sizes: np.ndarray
    yaws: np.ndarray
    faults: np.ndarray


def cube_matrices(vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For sets of 8 vertices: the matrix that takes a unit cube nearest to them.

    Also returns the largest offset that remains, which is zero for a box.
    """
    matrices, offsets = _fit_cubes(vertices)
    extents = np.abs(matrices[:, :3, :3]).max(axis=(1, 2))
    for row in np.flatnonzero(np.abs(offsets).max(axis=1) > 1e-3 * extents):
        # Editing or conversion may have renumbered the vertices of a perfectly good box.
        tries, misses = _fit_cubes(_renumberings(vertices[row]))
        best = np.abs(misses).max(axis=1).argmin()
        matrices[row], offsets[row] = tries[best], misses[best]
    return matrices, offsets


def _fit_cubes(vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centers = vertices.mean(axis=1)
    spread = vertices - centers[:, None]
    edges = CORNERS.T @ spread / 2
    misses = spread - CORNERS @ edges
    matrices = np.zeros((len(vertices), 4, 4))
    matrices[:, :3, :3] = edges.transpose(0, 2, 1)
    matrices[:, :3, 3], matrices[:, 3, 3] = centers, 1
    worst = (misses**2).sum(axis=2).argmax(axis=1)
    return matrices, misses[np.arange(len(vertices)), worst]


def _renumberings(vertices: np.ndarray) -> np.ndarray:
    """The vertices in cube order, for each guess at the first one's three neighbours."""
    edges = vertices[list(combinations(range(1, 8), 3))] - vertices[0]
    expected = vertices[0] + (CORNERS + 0.5) @ edges
    nearest = np.linalg.norm(expected[:, :, None] - vertices, axis=3).argmin(axis=2)
    whole = (np.sort(nearest, axis=1) == np.arange(8)).all(axis=1)
    return vertices[np.vstack([np.arange(8), nearest[whole]])]


def stand(matrices: np.ndarray, offsets: np.ndarray, hints: np.ndarray) -> Upright:
    """Upright boxes from unit-cube world matrices and the world offsets of `cube_matrices`.

    A yaw that means the same as its hint takes the hint's value, so 270° stays 270°.
    """
    finite = (np.abs(matrices) <= MAX_COORDINATE).all(axis=(1, 2))
    matrices = np.where(finite[:, None, None], matrices, np.eye(4))
    edges = matrices[:, :3, :3].transpose(0, 2, 1)
    lengths = np.linalg.norm(edges, axis=2)
    rows = np.arange(len(edges))
    vertical = (np.abs(edges[:, :, 2]) / np.maximum(lengths, 1e-30)).argmax(axis=1)
    first, second = np.array([[1, 0, 0], [2, 2, 1]])[:, vertical]
    order = np.stack([first, second, vertical], axis=1)
    edges, sizes = edges[rows[:, None], order], lengths[rows[:, None], order]
    x, y, up = edges.transpose(1, 0, 2)

    # Let both horizontal edges vote by length: a short one alone is noisy far from the origin.
    mirrored = x[:, 0] * y[:, 1] - x[:, 1] * y[:, 0] < 0
    y = np.where(mirrored[:, None], -y, y)
    weighted_x, weighted_y = x * sizes[:, :1], y * sizes[:, 1:2]
    yaws = np.arctan2(weighted_x[:, 1] - weighted_y[:, 0], weighted_x[:, 0] + weighted_y[:, 1])
    cos, sin = np.cos(yaws), np.sin(yaws)
    lean = (np.abs(x[:, 2]) + np.abs(y[:, 2]) + np.hypot(up[:, 0], up[:, 1])) / 2
    skew = (np.abs(x[:, 1] * cos - x[:, 0] * sin) + np.abs(y[:, 0] * cos + y[:, 1] * sin)) / 2
    yaws = np.where(mirrored, (yaws + np.pi / 2) % np.pi - np.pi / 2, yaws)
    same = np.abs((yaws - hints + np.pi) % (2 * np.pi) - np.pi) < 4e-7
    yaws = np.where(same, hints, yaws)

    centers = matrices[:, :3, 3]
    tolerance = TOLERANCE + FLOAT32_NOISE * (np.abs(centers).max(axis=1) + sizes.max(axis=1))
    units = edges / np.maximum(sizes, 1e-30)[:, :, None]
    square = np.abs((units * units[:, [1, 2, 0]]).sum(axis=2)).max(axis=1) < 1e-3
    crooked = np.maximum(lean, skew) > tolerance
    faults = np.select(
        [
            ~finite,
            ~(np.linalg.norm(offsets, axis=1) <= tolerance),
            sizes.min(axis=1).round(DECIMALS) <= 0,
            crooked & square & (lean > tolerance),
            crooked,
        ],
        [Fault.NOT_FINITE, Fault.NOT_A_BOX, Fault.FLAT, Fault.TILTED, Fault.SHEARED],
        Fault.NONE,
    )
    return Upright(axes.to_game(centers), axes.swap_size(sizes), yaws, faults)
