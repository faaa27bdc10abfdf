"""Where a box has slipped between the skin's cubes of air, and stands outside its model."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from ..core.editing import resized
from ..core.level import Box, turn
from ..core.ties import snapped
from ..core.triangles import LEVEL, NO_TRIANGLES
from ..simulation.bodies import UP
from ..simulation.footing import STEEPEST
from ..simulation.nearest import Nearest
from ..simulation.rays import MeshRays
from .config import OPENING_TOLERANCE, TOLERANCE
from .regions import Regions
from .skin import Skin

_TRIED = np.array([p for p in itertools.product((-0.5, 0, 0.5), repeat=3) if any(p)])
_BESIDE = 1.2  # spacings: a corner that stands out between two spots is this near to their air
_DEEPER = np.array([1, 1.5])  # times: a face may be askew to the side of a slit
_THIN = 0.5  # radii: a thicker box meets some cube, wherever it comes out of a wall
_APART = 3  # radii between the tries along a thinner one: no way is narrower
_HOLLOW = 8  # such tries: a shorter box gets to no land that lacks spots, and back
_LIFT = 0.02  # reaches: how far off a surface a ray ends


class Outside:
    """Each method gives the points that are out in the air, and how much too far each is."""

    def __init__(
        self,
        skin: Skin,
        regions: Regions,
        radius: float,
        far_ground: np.ndarray = NO_TRIANGLES,
        lifts: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        """`far_ground` is too far from anything that is boxed to have spots. Nor has another
        piece's floor any, so `lifts` tells at which points a top would take players off one."""
        self._skin, self._model, self._radius, self._lifts = skin, regions.rays, radius, lifts
        self._far_ground = MeshRays.of(far_ground) if len(far_ground) else None
        # Off the surface, since a sheet has a spot for each side at one point.
        self._lifted = skin.points + skin.normals * _LIFT * skin.reach[:, None]
        self._spots = Nearest(self._lifted)
        # A corner may stand out twice as far as a face, but at a wall not so far that it is felt.
        felt = np.maximum(TOLERANCE * radius, 2 * skin.reach - TOLERANCE * radius)
        is_met = skin.stops & (np.abs(skin.normals[:, 1]) < STEEPEST)
        is_thin_top = (np.abs(skin.normals[:, 1]) > LEVEL) & (skin.depths < _THIN * radius)
        self._most_aside = np.minimum(2 * skin.slack, np.where(is_thin_top, felt, np.inf))
        felt[~is_met] = np.inf
        felt[skin.is_brushed] = skin.slack[skin.is_brushed].clip(TOLERANCE * radius)
        self._most = np.minimum(2 * skin.slack, felt)
        # At a brink the limit is the slack itself, which a corner would come ever nearer to.
        self._aims = np.where(skin.is_brushed, np.minimum(skin.slack, self._most / 2), skin.slack)
        self._exact = OPENING_TOLERANCE * radius
        rows = np.flatnonzero(skin.slack < self._exact / 2)
        out = np.minimum(skin.spacings, skin.ahead / 2)  # a narrow slit's air is in its middle
        air = skin.points[rows] + skin.normals[rows] * out[rows, None]
        along_x = np.argsort(air[:, 0], kind="stable")
        self._lining, self._air = rows[along_x], np.asfortranarray(air[along_x])
        self._beside = _BESIDE * skin.spacings[self._lining]
        self._widest = self._beside.max(initial=0)

    def of_wall(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        tried = np.vstack([_TRIED, *self._along_thin(box.size)])
        out = self._among(box.center + turn(tried * box.size, box.yaw), is_floor=False)
        points, rooms = map(np.concatenate, zip(out, self._in_slits(box), self._in_hollows(box)))
        return points, rooms

    def _along_thin(self, size: np.ndarray) -> list[np.ndarray]:
        """Shares of a long, thin box. Its corners may be buried, and its middle span a trench."""
        thin, wide, long = np.argsort(snapped(size), kind="stable")
        if size[thin] > _THIN * self._radius or size[long] < 2 * _APART * self._radius:
            return []
        along = np.arange(0, size[long] / 2, _APART * self._radius)[1:] / size[long]
        line = np.outer([*along, *-along], np.eye(3)[long])
        return [line + np.eye(3)[wide] * side for side in (-0.5, 0.5)]

    def enters_a_slit(self, box: Box) -> bool:
        return bool(len(self._in_slits(box)[0]))

    def out_of_slits(self, box: Box) -> Box:
        """With the one face drawn back that does it at the least loss, if any does."""
        if not len(depths := self._in_slits(box)[1]):
            return box
        tries = [
            resized(box, axis, side, box.size[axis] - by)
            for by, axis, side in itertools.product(depths.max() * _DEEPER, range(3), (1, -1))
            if by < box.size[axis] / 2
        ]
        tries.sort(key=lambda own: -snapped(own.size.prod() / box.size.prod()))
        return next((own for own in tries if not self.enters_a_slit(own)), box)

    def _in_slits(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """Among its points that are nearest to a slit's air. A thin box slips between cubes."""
        around = math.hypot(*box.size[::2]) / 2 + self._widest
        near = slice(*self._air[:, 0].searchsorted(box.center[0] + np.array([-around, around])))
        air, beside = box.local(self._air[near]), self._beside[near]
        nearest = air.clip(-box.size / 2, box.size / 2)
        at = np.flatnonzero(np.linalg.norm(air - nearest, axis=1) < beside)
        points = box.center + turn(nearest[at], box.yaw)
        if not len(at):
            return points, np.empty(0)
        rooms = self._model.clearances(points, 2 * beside[at])
        points, rooms, at = (own[rooms > self._exact] for own in (points, rooms, at))
        # It is over the lining, and neither behind it nor out beyond the mouth.
        is_in = self._model.cast(points, -self._skin.normals[self._lining[near][at]])[1]
        is_in = (is_in < 2 * beside[at]) & ~self._model.crosses(points, self._air[near][at])
        return points[is_in], rooms[is_in]

    def of_floor(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """Only its top is met, and it may run on where no player looks or falls."""
        top = _TRIED[_TRIED[:, 1] > 0]
        out = self._among(box.center + turn(top * box.size, box.yaw), is_floor=True)
        points, rooms = map(np.concatenate, zip(out, self._in_hollows(box)))
        return points, rooms

    def _in_hollows(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """A box that runs under the land from one yard to the next may come out of it between."""
        apart = _APART * self._radius
        if self._far_ground is None or box.size[::2].max() < _HOLLOW * apart:
            return np.empty((0, 3)), np.empty(0)
        x, z = (
            np.linspace(-own, own, 2 + int(2 * own / apart)) for own in snapped(box.size[::2] / 2)
        )
        top = np.stack(np.broadcast_arrays(x[:, None], box.size[1] / 2, z), axis=-1).reshape(-1, 3)
        points = box.center + turn(top, box.yaw)
        heights = self._far_ground.cast(points, -UP, apart)[1]
        is_out = np.isfinite(heights) & (heights > self._exact)
        return points[is_out], heights[is_out]

    def _among(self, points: np.ndarray, is_floor: bool) -> tuple[np.ndarray, np.ndarray]:
        skin, (rows, distances) = self._skin, self._spots.to(points)
        most = self._most[rows] if is_floor else self._most_of_wall(points, rows, distances)
        is_met = skin.is_seen[rows] | skin.is_brushed[rows] | (not is_floor)
        at = np.flatnonzero(distances > most)
        if len(at):
            distances[at] = self._model.clearances(points[at], distances[at])
            at = at[distances[at] > most[at]]
            is_out = is_met[at]
            met = at[is_out]
            is_out[is_out] = ~self._model.crosses(points[met], self._lifted[rows[met]])
            if is_floor and self._lifts:
                is_out[~is_out] = self._lifts(points[at[~is_out]])
            at = at[is_out]
        return points[at], distances[at] - self._aims[rows[at]]

    def _most_of_wall(self, points: np.ndarray, rows: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """Beyond the rim of a thin top it is felt too, though the nearest spot looks up or down."""
        most, aside = self._most[rows], self._most_aside[rows]
        at = np.flatnonzero(np.minimum(gaps, most) > aside)
        offsets = points[at] - self._model.nearest(points[at])
        at = at[np.abs(offsets[:, 1]) < STEEPEST * np.linalg.norm(offsets, axis=1)]
        most[at] = aside[at]
        return most
