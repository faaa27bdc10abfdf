"""One upright box around a set of points."""

import math

import bpy  # noqa: F401  (the bpy package provides mathutils only once it is imported)
import numpy as np
from mathutils.geometry import convex_hull_2d

from ..core.avatar import Avatar
from ..core.kinds import Kind
from ..core.level import Box, turn
from ..core.ties import snapped
from .config import THICKNESS

_FLAT = 1e-3  # units: a thinner box has no thickness
SLAB = 0.3  # a box lower than this share of its width is a slab


def outline_of(points: np.ndarray) -> np.ndarray:
    """The corners of their hull as it is seen from above, each as X + Z i. They should lie
    about the origin, since it is found in single precision."""
    plan = np.unique(points[..., 0] + 1j * points[..., 2])
    askew = plan * np.exp(0.1j)  # Blender may keep an inner point that has the same X as a corner
    return plan[convex_hull_2d(np.column_stack([askew.real, askew.imag]).tolist()) or [0]]


def tightest(points: np.ndarray, hint: float = 0.0) -> Box:
    """The smallest at any yaw. Of equally small ones, the one nearest to the hint."""
    points = points.reshape(-1, 3)
    hull = outline_of(points - points.mean(axis=0))
    # The best rectangle has a side along an edge of the hull.
    turns = (-np.angle(np.roll(hull, 1) - hull) - hint + math.pi / 4) % (math.pi / 2) - math.pi / 4
    yaws = hint + np.array([0.0, *sorted(turns, key=abs)])
    outline = np.column_stack([hull.real, np.zeros(len(hull)), hull.imag])
    sides = np.array([np.ptp(turn(outline, -yaw), axis=0) for yaw in yaws])
    slack = 1e-6 * sides.max()  # also keeps a piece with no thickness from having no area
    areas = (sides[:, 0] + slack) * (sides[:, 2] + slack)
    near_best = areas <= areas.min() + 4 * slack * sides.max()
    return Box.around(points, float(yaws[near_best.argmax()]))


def thickened(box: Box, least: float = THICKNESS, only_if_flat: bool = False) -> Box:
    """Grows evenly sideways, but only downward, so that a floor keeps its height."""
    thin = box.size < (_FLAT if only_if_flat else least)
    size = np.where(thin, least, box.size)
    return box._replace(center=box.center - (0, (size[1] - box.size[1]) / 2, 0), size=size)


def one_box(
    points: np.ndarray,
    avatar: Avatar,
    yaw: float | None = 0.0,
    padding: float = 0.0,
    kind: Kind | None = None,
    ground: float = 0.0,
) -> Box:
    """`yaw` is a hint, or None for a world-aligned box. Without a kind, its shape decides."""
    box = Box.around(points) if yaw is None else tightest(points, yaw)
    width, height = box.size[::2].min(), box.size[1]
    if kind is None:
        raised = box.center[1] - height / 2 > ground + avatar.step and height > _FLAT
        kind = Kind.WALL if height > SLAB * width + _FLAT else Kind.SOLID if raised else Kind.FLOOR
    box = thickened(box, only_if_flat=True)
    return box._replace(size=np.maximum(box.size + 2 * padding, _FLAT), kind=kind)


def yaw_along(points: np.ndarray) -> float:
    """At which X runs the way that they spread the most, seen from above."""
    x, _, z = (points - points.mean(axis=0)).T
    return round(math.atan2(*snapped(np.array([-2 * x @ z, x @ x - z @ z]))) / 2, 4)
