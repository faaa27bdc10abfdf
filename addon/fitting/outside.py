"""Where a box has slipped between the skin's cubes of air, and stands outside its model."""

import itertools
import math

import numpy as np

from ..core.level import Box, turn
from ..simulation.footing import STEEPEST
from ..simulation.nearest import Nearest
from .config import OPENING_TOLERANCE, TOLERANCE
from .regions import Regions
from .skin import Skin

_TRIED = np.array([p for p in itertools.product((-0.5, 0, 0.5), repeat=3) if any(p)])
_BESIDE = 1.2  # spacings: a corner that stands out between two spots is this near to their air
_LIFT = 0.02  # reaches: how far off a surface a ray ends


class Outside:
    """Each method gives the points that are out in the air, and how much too far each is."""

    def __init__(self, skin: Skin, regions: Regions, radius: float) -> None:
        self._skin, self._model = skin, regions.rays
        # Off the surface, since a sheet has a spot for each side at one point.
        self._lifted = skin.points + skin.normals * _LIFT * skin.reach[:, None]
        self._spots = Nearest(self._lifted)
        # A corner may stand out twice as far as a face, but at a wall not so far that it is felt.
        felt = np.maximum(TOLERANCE * radius, 2 * skin.reach - TOLERANCE * radius)
        is_met = skin.stops & (np.abs(skin.normals[:, 1]) < STEEPEST)
        felt[~is_met] = np.inf
        felt[skin.is_brushed] = skin.slack[skin.is_brushed].clip(TOLERANCE * radius)
        self._most = np.minimum(2 * skin.slack, felt)
        self._exact = OPENING_TOLERANCE * radius
        slits = skin.take(skin.slack < self._exact / 2)
        air = slits.points + slits.normals * slits.spacings[:, None]
        along_x = np.argsort(air[:, 0], kind="stable")
        self._air, self._beside = np.asfortranarray(air[along_x]), _BESIDE * slits.spacings[along_x]
        self._widest = self._beside.max(initial=0)

    def of_wall(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        points = np.vstack([box.center + turn(_TRIED * box.size, box.yaw), self._toward_slits(box)])
        return self._among(points, is_floor=False)

    def enters_a_slit(self, box: Box) -> bool:
        rooms = self._among(self._toward_slits(box), is_floor=False)[1]
        return bool((rooms > self._exact).any())

    def _toward_slits(self, box: Box) -> np.ndarray:
        """Its points that are nearest to the air in a slit. A thin box slips between cubes."""
        around = math.hypot(*box.size[::2]) / 2 + self._widest
        rows = slice(*self._air[:, 0].searchsorted(box.center[0] + np.array([-around, around])))
        air = box.local(self._air[rows])
        nearest = air.clip(-box.size / 2, box.size / 2)
        is_beside = np.linalg.norm(air - nearest, axis=1) < self._beside[rows]
        return box.center + turn(nearest[is_beside], box.yaw)

    def of_floor(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """Only its top is met, and it may run on where no player looks or falls."""
        top = _TRIED[_TRIED[:, 1] > 0]
        return self._among(box.center + turn(top * box.size, box.yaw), is_floor=True)

    def _among(self, points: np.ndarray, is_floor: bool) -> tuple[np.ndarray, np.ndarray]:
        skin, (rows, distances) = self._skin, self._spots.to(points)
        most = self._most[rows]
        is_out = ((points - skin.points[rows]) * skin.normals[rows]).sum(axis=1) > 0
        is_out &= skin.is_seen[rows] | skin.is_brushed[rows] | (not is_floor)
        at = np.flatnonzero(is_out & (distances > most))
        if len(at):
            distances[at] = self._model.clearances(points[at], distances[at])
            at = at[distances[at] > most[at]]
            at = at[~self._model.crosses(points[at], self._lifted[rows[at]])]
        return points[at], distances[at] - skin.slack[rows[at]]
