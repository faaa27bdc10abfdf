"""The sloping faces of a model, and which of them are of one slope."""

import numpy as np

from .triangles import LEVEL

_OFFSET = 0.37  # of a step, so that no round value lies on the border between two groups


def upward(normals: np.ndarray) -> np.ndarray:
    """Either side of a face may be the one that is walked on."""
    return normals * np.where(normals[:, 1:2] < 0, -1, 1)


def is_slope(normals: np.ndarray, steepest: float, gentlest: float = LEVEL) -> np.ndarray:
    """The limits are heights of a unit normal."""
    return (np.abs(normals[:, 1]) > steepest) & (np.abs(normals[:, 1]) < gentlest)


def alike(*measures: np.ndarray) -> np.ndarray:
    """A label for each face, shared by those whose measures are all within about 1."""
    keys = np.floor(np.column_stack(measures) + _OFFSET)
    return np.unique(keys, axis=0, return_inverse=True)[1].ravel()
