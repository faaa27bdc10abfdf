"""The only place that knows Blender is Z up and the game is Y up. Yaw is the same in both."""

import numpy as np
from numpy.typing import ArrayLike

from .kinds import Kind
from .level import Box

_SWAP = [0, 2, 1]


def to_game(points: ArrayLike) -> np.ndarray:
    return np.asarray(points, float)[..., _SWAP] * (1, 1, -1)


def to_blender(points: ArrayLike) -> np.ndarray:
    return np.asarray(points, float)[..., _SWAP] * (1, -1, 1)


def swap_size(sizes: ArrayLike) -> np.ndarray:
    """Converts either way."""
    return np.asarray(sizes, float)[..., _SWAP]


def box_from_blender(location: ArrayLike, size: ArrayLike, yaw: float, kind: Kind) -> Box:
    return Box(to_game(location), swap_size(size), float(yaw), kind)


def box_matrix(box: Box) -> np.ndarray:
    """The Blender world matrix that turns a unit cube into this box."""
    cos, sin = np.cos(box.yaw), np.sin(box.yaw)
    matrix = np.eye(4)
    matrix[:3, :3] = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) * swap_size(box.size)
    matrix[:3, 3] = to_blender(box.center)
    return matrix


def transform(matrix: ArrayLike, points: ArrayLike) -> np.ndarray:
    """Apply a 4×4 matrix to points."""
    m = np.asarray(matrix, float)
    return np.asarray(points, float) @ m[:3, :3].T + m[:3, 3]
