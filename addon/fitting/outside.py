"""Where a box has slipped between the skin's cubes of air, and stands outside its model."""

import itertools

import numpy as np

from ..core.level import Box, turn
from ..simulation.rays import Nearest
from .regions import Regions
from .skin import Skin

_TRIED = np.array([p for p in itertools.product((-0.5, 0, 0.5), repeat=3) if any(p)])
_LIFT = 0.02  # reaches: how far off a surface a ray ends


class Outside:
    """Each method gives the points that are out in the air, and how much too far each is."""

    def __init__(self, skin: Skin, regions: Regions) -> None:
        self._skin, self._model, self._spots = skin, regions.rays, Nearest(skin.points)

    def of_wall(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        return self._among(box.center + turn(_TRIED * box.size, box.yaw), is_floor=False)

    def of_floor(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """Only its top is met, and it may run on where no player looks."""
        top = _TRIED[_TRIED[:, 1] > 0]
        return self._among(box.center + turn(top * box.size, box.yaw), is_floor=True)

    def _among(self, points: np.ndarray, is_floor: bool) -> tuple[np.ndarray, np.ndarray]:
        skin, (rows, distances) = self._skin, self._spots.to(points)
        most = 2 * skin.slack[rows]  # a corner may stand out farther
        is_out = ((points - skin.points[rows]) * skin.normals[rows]).sum(axis=1) > 0
        at = np.flatnonzero(is_out & (distances > most) & (skin.is_seen[rows] | (not is_floor)))
        if len(at):
            distances[at] = self._model.clearances(points[at], distances[at])
            at = at[distances[at] > most[at]]
            lifted = (
                skin.points[rows[at]] + skin.normals[rows[at]] * _LIFT * skin.reach[rows[at], None]
            )
            at = at[~self._model.crosses(points[at], lifted)]
        return points[at], distances[at] - skin.slack[rows[at]]
