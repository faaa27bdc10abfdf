"""Gratings and wire: pieces of many pickets or thin bars, whose gaps are no slits."""

import numpy as np

from ..core.avatar import Avatar
from ..core.kinds import Kind
from ..core.lengths import NOTICED
from ..core.level import Box, turn
from ..core.triangles import sample
from ..simulation.bodies import UP
from ..simulation.rays import MeshRays, across
from .barriers import MOSTLY_AIR, is_cover, scattered_over
from .single import tightest

_FEWEST = 10  # boxes: fewer pickets are worth their entries
_THICKEST = 1  # radii
_LEAST_AIR = 0.2  # of its face: a wall with a row of loopholes has less
_NARROW = 0.055  # eye heights: nobody aims through a narrower gap between pickets
_RAGGED = 0.1  # of its face may lie in wider gaps, as between pointed tops
_WIRE = 0.05  # eye heights: nobody expects a narrower bar to stop a shot
_STOUT = 0.03  # of its surface may be broader, where bars cross. More is a post or a trunk
_TRIES = 200  # points on that surface
_COIL = 1.5  # times as thick as it is high, at most: wire that is broader turns a corner


class Openwork:
    """One piece, as it is seen through the broad side of the box around it."""

    def __init__(self, triangles: np.ndarray, avatar: Avatar) -> None:
        self._triangles, self._avatar, self._model = triangles, avatar, MeshRays.of(triangles)
        self._box = box = tightest(triangles)
        self._is_lying = box.size[1] < min(_THICKEST * avatar.radius, *box.size[::2])
        self._thickness = box.size[1] if self._is_lying else box.size[::2].min()
        self._points = scattered_over(box, self._is_lying)
        self._yaw = box.yaw + np.pi / 2 * (box.size[0] == self._thickness)
        way = UP if self._is_lying else turn((0, 0, 1), self._yaw)
        way = way * (self._thickness + avatar.radius)
        is_hit = self._model.crosses(self._points - way, self._points + way)
        self._air = 0.0 if box.size.max() < avatar.eye else 1 - is_hit.mean()  # a prop has none
        self.is_wire = bool(self._air > MOSTLY_AIR and self._stout_share() < _STOUT)

    def _stout_share(self) -> float:
        points, normals, _ = (own[:_TRIES] for own in sample(self._triangles, np.inf, _TRIES))
        (side, up), way = across(normals), normals * self._avatar.radius
        corners = np.array([side + up, side - up, up - side, -side - up]) / 2
        shots = points + corners * _WIRE * self._avatar.eye
        return np.all([self._model.crosses(own - way, own + way) for own in shots], axis=0).mean()

    def fence(self) -> Box | None:
        """For a grille, a grate or a straight run of wire, with no gap that a player would try."""
        box, r = self._box, self._avatar.radius
        if self.is_wire:
            # Nobody gets into a low run that is closed on top, as they do between two handrails.
            is_low = box.size[1] < self._avatar.eye and self._thickness < _COIL * box.size[1]
            tops = np.where(UP, box.span()[1], self._points)
            is_shut = self._is_flat(r) or (is_low and not self._model.is_clear(tops, r).any())
        else:
            is_shut = self._air > MOSTLY_AIR and self._is_flat(NOTICED * r)
            is_shut = is_shut and (self._is_lying or not is_cover(box, self._yaw, self._model, r))
        return box._replace(kind=Kind.FENCE) if is_shut else None

    def wall(self, boxes: int) -> Box | None:
        """For pickets with narrow gaps, if they would take many `boxes`."""
        is_grating = boxes >= _FEWEST and _LEAST_AIR <= self._air <= MOSTLY_AIR
        if self._is_lying or not (is_grating and self._is_flat(NOTICED * self._avatar.radius)):
            return None
        widest = np.hypot(_NARROW * self._avatar.eye, self._thickness)
        is_narrow = self._model.is_clear(self._points, widest / 2).mean() < _RAGGED
        return self._box._replace(kind=Kind.WALL) if is_narrow else None

    def _is_flat(self, half_gap: float) -> bool:
        """And has no wider gap than twice that."""
        is_thin = self._thickness <= _THICKEST * self._avatar.radius
        return bool(is_thin and not self._model.is_clear(self._points, half_gap).any())
