"""Gratings: one box for a flat piece of many pickets or bars, whose gaps are no slits."""

import numpy as np

from ..core.avatar import Avatar
from ..core.kinds import Kind
from ..core.lengths import NOTICED
from ..core.level import Box, turn
from ..simulation.rays import MeshRays
from .barriers import MOSTLY_AIR, is_cover, scattered_over
from .single import tightest

_FEWEST = 10  # boxes: fewer pickets are worth their entries
_THICKEST = 1  # radii
_LEAST_AIR = 0.2  # of its face: a wall with a row of loopholes has less
_NARROW = 0.055  # eye heights: nobody aims through a narrower gap between pickets
_RAGGED = 0.1  # of its face may lie in wider gaps, as between pointed tops


def grating(triangles: np.ndarray, boxes: int, avatar: Avatar) -> Box | None:
    """A Fence if it is mostly air, or a Wall if its gaps are narrow and it takes many `boxes`."""
    box, r = tightest(triangles), avatar.radius
    thickness, is_prop = box.size[::2].min(), box.size.max() < avatar.eye
    if is_prop or thickness > min(_THICKEST * r, box.size[1]):
        return None
    model, points = MeshRays.of(triangles), scattered_over(box)
    yaw = box.yaw + np.pi / 2 * (box.size[0] == thickness)
    across = turn((0, 0, r), yaw)
    air = 1 - model.crosses(points - across, points + across).mean()
    gaps = model.clearances(points, np.full(len(points), r))
    if air < _LEAST_AIR or gaps.max() > NOTICED * r:
        return None
    if air > MOSTLY_AIR:
        return None if is_cover(box, yaw, model, r) else box._replace(kind=Kind.FENCE)
    is_narrow = np.mean(2 * gaps > np.hypot(_NARROW * avatar.eye, thickness)) < _RAGGED
    return box._replace(kind=Kind.WALL) if is_narrow and boxes >= _FEWEST else None
