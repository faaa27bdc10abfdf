"""Each box's surface, from the materials that it covers."""

import numpy as np

from ..core.kinds import CARRIES
from ..core.level import Box, Level, turn
from ..simulation.rays import MeshRays

_ACROSS = np.linspace(-0.4, 0.4, 5)
_FACE = np.stack(np.broadcast_arrays(_ACROSS[:, None], 0.5, _ACROSS), axis=-1).reshape(-1, 3)


def surfaces_of(boxes: list[Box], materials: dict[str, np.ndarray]) -> list[str]:
    """The material nearest to most of its top if it is stood on, or else of its broad sides."""
    if not boxes or not materials:
        return [""] * len(boxes)
    level, names = Level.of(boxes), list(materials)
    is_slab = level.sizes[:, 1] <= 2 * level.sizes[:, ::2].min(axis=1)
    axes = np.where(CARRIES[level.kinds] & is_slab, 1, 2 * level.sizes[:, ::2].argmin(axis=1))
    sides = np.vstack([_FACE, _FACE * (1, -1, 1)])
    faces = np.array([sides[:, [1, 0, 2]], np.vstack([_FACE, _FACE]), sides[:, [0, 2, 1]]])
    points = level.centers[:, None] + turn(faces[axes] * level.sizes[:, None], level.yaws[:, None])
    nearest, _ = MeshRays.of(np.concatenate(list(materials.values()))).nearest_faces(
        points.reshape(-1, 3)
    )
    owners = np.repeat(np.arange(len(names)), [len(soup) for soup in materials.values()])
    return [names[np.bincount(votes).argmax()] for votes in owners[nearest].reshape(len(boxes), -1)]
