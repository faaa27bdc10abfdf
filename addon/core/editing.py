"""Reshaping boxes. An axis is 0, 1 or 2 in the box's own frame, and 1 is up."""

import math
from typing import Any

import numpy as np

from . import slopes
from .kinds import Kind
from .level import Box, turn
from .triangles import normals_and_areas

OVERLAP = 0.02  # at a joint; boxes that only touch let shots through once they are rotated
LEAST_SIZE = 0.01
_STEEPEST_RAMP = 0.3  # of its normal's height: about 72°, since the designer has asked for steps
_SAME_RAMP = 0.1  # normals that differ by less are of one ramp
_OF_THE_RAMP = 0.98  # the cosine within which a face is taken with it
_PLANK = 0.1  # risers: a face this far below the topmost is the underside of a plank
_MOST_TREADS = 500


def face_normal(box: Box, axis: int, side: int) -> np.ndarray:
    return turn(np.eye(3)[axis] * side, box.yaw)


def face_center(box: Box, axis: int, side: int) -> np.ndarray:
    return box.center + face_normal(box, axis, side) * box.size[axis] / 2


def resized(box: Box, axis: int, side: int, length: float, centered: bool = False) -> Box:
    """Moves one face, and keeps the opposite one or the centre where it is."""
    size = box.size.copy()
    size[axis] = max(length, LEAST_SIZE)
    shift = 0 if centered else (size[axis] - box.size[axis]) / 2
    return box._replace(center=box.center + face_normal(box, axis, side) * shift, size=size)


def part(box: Box, axis: int, start: float, end: float) -> Box:
    low, high = box.span()
    low[axis], high[axis] = start, end
    return Box.spanning(low, high, box.yaw, box.kind)


def is_parallel(a: Any, b: Any) -> Any:
    """Whether two yaws give the same axes."""
    return np.abs(np.sin(2 * (a - b))) < 2e-4


def split(box: Box, axis: int, share: float) -> list[Box]:
    low, high = box.span()
    at = low[axis] + share * box.size[axis]
    lap = min(OVERLAP / 2, at - low[axis], high[axis] - at)
    return [part(box, axis, low[axis], at + lap), part(box, axis, at - lap, high[axis])]


def merged(boxes: list[Box]) -> Box:
    """The box around them all, with the first one's yaw and kind."""
    return Box.around([box.corners() for box in boxes], boxes[0].yaw, boxes[0].kind)


def ramp_steps(triangles: np.ndarray, rise: float) -> list[Box]:
    """Treads no higher than `rise` along the biggest slope. Empty if there is no slope."""
    normals, areas = normals_and_areas(triangles)
    normals = slopes.upward(normals)
    if not len(sloped := np.flatnonzero(slopes.is_slope(normals, _STEEPEST_RAMP))):
        return []
    groups = slopes.alike(normals[sloped] / _SAME_RAMP)
    largest = sloped[groups == np.bincount(groups, areas[sloped]).argmax()]
    up = areas[largest] @ normals[largest]
    up /= np.linalg.norm(up)
    faces = triangles[normals @ up > _OF_THE_RAMP]
    offsets = faces.mean(axis=1) @ up
    faces = faces[offsets > offsets.max() - _PLANK * rise]

    yaw = math.atan2(up[2], -up[0])  # local +X runs uphill
    low, high = Box.around(faces, yaw).span()
    count = min(max(math.ceil((high[1] - low[1]) / rise - 1e-6), 1), _MOST_TREADS)
    x, y = np.linspace(low[:2], high[:2], count + 1).T
    ends = np.minimum(x[1:] + OVERLAP, high[0])
    return [
        Box.spanning((x[n], y[n], low[2]), (ends[n], y[n + 1], high[2]), yaw, Kind.STEP)
        for n in range(count)
    ]
