"""Reshaping boxes. An axis is 0, 1 or 2 in the box's own frame, and 1 is up."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from . import slopes
from .errors import BadInput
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


def _part(box: Box, axis: int, start: float, end: float) -> Box:
    low, high = box.span()
    low[axis], high[axis] = start, end
    return Box.spanning(low, high, box.yaw, box.kind)


def cut_opening(box: Box, start: np.ndarray, end: np.ndarray) -> list[Box]:
    """The boxes around a hole, given by two corners on one face.

    They overlap, so nothing leaks. The sill and lintel run the whole length and come first,
    so a player who slides along the wall meets no joint.
    """
    low, high = box.span()
    a, b = np.clip(turn([start, end], -box.yaw), low, high)
    through = int(np.abs(a - b).argmin())
    first, last = np.minimum(a, b), np.maximum(a, b)
    if np.delete(last - first, through).min() < LEAST_SIZE:
        raise BadInput("The opening has no area. Drag a rectangle across one face")
    if not (parts := _around_hole(box, first, last, through)):
        raise BadInput("The opening is as big as the box. Delete the box instead")
    return parts


def _around_hole(box: Box, first: np.ndarray, last: np.ndarray, through: int) -> list[Box]:
    low, high = box.span()
    parts = []
    for axis in [axis for axis in (1, 0, 2) if axis != through]:
        for begin, stop in ((low[axis], first[axis]), (last[axis], high[axis])):
            if stop - begin >= LEAST_SIZE:
                parts.append(_part(box, axis, begin, stop))
    return parts


def cut_alongside(box: Box, cut: Box, start: np.ndarray, end: np.ndarray) -> list[Box] | None:
    """The same opening in another box of the same wall. None if it is not in the way."""
    low, high = cut.span()
    a, b = np.clip(turn([start, end], -cut.yaw), low, high)
    through = int(np.abs(a - b).argmin())
    first, last = np.minimum(a, b), np.maximum(a, b)
    first[through], last[through] = low[through], high[through]
    if not is_parallel(box.yaw, cut.yaw):
        return None
    box = Box.around(box.corners(), cut.yaw, box.kind)
    own_low, own_high = box.span()
    thicker = box.size[through] > 2 * cut.size[through]  # such as a floor under the door
    if thicker or (np.minimum(last, own_high) - np.maximum(first, own_low)).min() < LEAST_SIZE:
        return None
    return _around_hole(box, np.maximum(first, own_low), np.minimum(last, own_high), through)


def is_parallel(a: Any, b: Any) -> Any:
    """Whether two yaws give the same axes."""
    return np.abs(np.sin(2 * (a - b))) < 2e-4


def split(box: Box, axis: int, share: float) -> list[Box]:
    low, high = box.span()
    at = low[axis] + share * box.size[axis]
    lap = min(OVERLAP / 2, at - low[axis], high[axis] - at)
    return [_part(box, axis, low[axis], at + lap), _part(box, axis, at - lap, high[axis])]


def merged(boxes: list[Box]) -> Box:
    """The box around them all, with the first one's yaw and kind."""
    return Box.around([box.corners() for box in boxes], boxes[0].yaw, boxes[0].kind)


def wall_run(
    corners: list[np.ndarray], thickness: float, height: float, kind: Kind = Kind.WALL
) -> list[Box]:
    """A wall from each corner to the next. Where two meet, both reach past the corner."""
    bends = [corners[0]]
    for here, following in pairwise(corners[1:]):
        before, after = (here - bends[-1])[::2], (following - here)[::2]
        bend = math.atan2(before[0] * after[1] - before[1] * after[0], before @ after)
        if abs(bend) > 0.01:  # walls in one line become one wall, as their joint would snag
            bends.append(here)
    bends.append(corners[-1])
    closed = np.allclose(bends[0], bends[-1])
    walls = []
    for index, (a, b) in enumerate(pairwise(bends)):
        yaw = math.atan2(a[2] - b[2], b[0] - a[0])
        (x0, y0, z), (x1, y1, _) = turn([a, b], -yaw)
        x0 -= thickness / 2 * (closed or index > 0)
        x1 += thickness / 2 * (closed or index < len(bends) - 2)
        low = x0, min(y0, y1), z - thickness / 2
        walls.append(Box.spanning(low, (x1, max(y0, y1) + height, z + thickness / 2), yaw, kind))
    return walls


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
