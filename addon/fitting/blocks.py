"""Segment: the loose parts of a large mesh that are themselves made of boxes."""

from collections.abc import Iterator

import numpy as np

from ..core.graph import components, members
from ..core.grid import voxel_keys
from ..core.level import Box
from .compact.voxels import exactly
from .compact.yaws import wall_yaws
from .config import Config, noise

_LEAST_SIZE = 3  # radii across: a smaller part is trim, which another box takes along
_LEAST_FACES, _MOST_FACES = 10, 2000  # triangles: a box with no underside, and a building


def blocks(triangles: np.ndarray, config: Config) -> Iterator[Box]:
    blur = noise(config.wall_tolerance, np.abs(triangles).max())
    corners = np.unique(voxel_keys(triangles.reshape(-1, 3), blur), return_inverse=True)[1]
    corners = corners.reshape(-1, 3)
    labels = components(corners.size, corners[:, :2].ravel(), corners[:, 1:].ravel())[corners[:, 0]]
    counts = np.bincount(labels)[labels]
    for rows in members(labels, np.flatnonzero((counts >= _LEAST_FACES) & (counts <= _MOST_FACES))):
        part = triangles[rows]
        if np.ptp(part, axis=(0, 1)).max() >= _LEAST_SIZE * config.avatar.radius:
            middle = part.mean(axis=(0, 1))
            yaw = wall_yaws(part - middle, config.wall_tolerance)[0]
            for box in exactly(part - middle, yaw, blur, config):
                yield box._replace(center=box.center + middle)
