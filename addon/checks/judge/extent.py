"""Vast Ground needs places only around what stands on it."""

import numpy as np

from ...core.avatar import Avatar, Point
from ...core.grid import Grid, voxel_keys
from ...core.lengths import SLIT_RANGE
from ...simulation.columns import SHIFTS, Columns
from .model import Model


def without_bare_ground(model: Model, spawns: list[Point], avatar: Avatar) -> np.ndarray:
    """The pieces' faces, and the Ground near them or a spawn. The game walks on the very triangles
    of the rest, so nothing can differ there."""
    faces, first = model.faces, model.first_of_terrain
    low, high = (np.vstack([ends[:first], *spawns]) for ends in (faces.low, faces.high))
    ground = Grid(faces.low, faces.high, np.arange(first, len(faces.low)))
    # In blocks, or every triangle of a building would be paired with all the Ground around it.
    low, high = (
        np.floor(low / avatar.eye) - SLIT_RANGE,
        np.ceil(high / avatar.eye) + SLIT_RANGE,
    )
    low[:, 1] = high[:, 1] = 0
    some = np.unique(voxel_keys(low, 1) * 3 + voxel_keys(high, 1), return_index=True)[1]
    low[:, 1], high[:, 1] = -np.inf, np.inf
    near = ground.overlapping(low[some] * avatar.eye, high[some] * avatar.eye)[1]
    return np.append(np.arange(first), np.unique(near))


def cut_edges(lattice: Columns, model: Model) -> np.ndarray:
    """Marks the crossings with the Ground, beside which it has been left out."""
    ends = [~np.isin(lattice.keys + shift, lattice.keys) for shift in SHIFTS]
    return (lattice.faces >= model.first_of_terrain) & np.any(ends, axis=0)
