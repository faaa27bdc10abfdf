"""Measuring a model's door, slit or hatch, from a line of sight through it."""

import numpy as np

from ..core.avatar import Avatar
from ..core.cutting import Opening, depth_of
from ..core.kinds import PUSHES
from ..core.level import Box, turn
from .rays import MeshRays

_SECTIONS = 64  # through the wall's depth
_WIDEST = 3  # eye heights from the line to a jamb: beyond that, it is a room
_STEEPEST_SPLAY = 3  # aside for each unit of depth, about 70°: more is where the wall ends
_TRIES = 3  # each from the middle of the last one's throat


def opening_along(
    model: MeshRays,
    boxes: list[Box],
    through: int,
    point: np.ndarray,
    way: np.ndarray,
    avatar: Avatar,
) -> Opening | None:
    """The model's opening in the wall of the first box, where a line through `point` enters it."""
    yaw, radius = boxes[0].yaw, avatar.radius
    start, heading = turn([point, way], -yaw)
    spot = Opening(yaw, through, start[None], start[None])
    near, far = depth_of(boxes, spot, radius)
    # A box need not be as thick as the model's wall, or lie just in it.
    depths = np.linspace(near - radius, far + radius, _SECTIONS)
    if abs(heading[through]) < 1e-3:
        return None
    lengths = np.sort((depths - start[through]) / heading[through])
    first = point + way * lengths[0]
    lengths = lengths[lengths - lengths[0] < model.cast(first[None], way)[1][0]]
    sides = _sides(model, spot, start + heading * lengths[:, None], avatar)
    if not len(framed := np.flatnonzero(_is_framed(sides, through))):
        return None
    narrowest = framed[sides[framed].clip(max=_WIDEST * avatar.eye).sum(axis=(1, 2)).argmin()]
    middle = _middle(start + heading * lengths[narrowest], sides[narrowest], spot)
    # A door on Ground or on the plane has no sill, and ends where its wall does.
    found, foot = (
        None,
        min(box.span()[0][1] for box in boxes if box is boxes[0] or PUSHES[box.kind]),
    )
    for _ in range(_TRIES):
        if (found := _measured(model, spot, middle, depths, avatar)) is None:
            return None
        found.lows[:, 1] = found.lows[:, 1].clip(foot if through != 1 else -np.inf)
        middle = found.throat.mean(axis=0)
    return found


def _sides(model: MeshRays, frame: Opening, points: np.ndarray, avatar: Avatar) -> np.ndarray:
    """From each point to the model, toward the low and the high side of each axis across."""
    ways = turn(np.eye(3)[frame.across] * [[[-1]], [[1]]], frame.yaw).reshape(4, 3)
    origins = turn(points, frame.yaw)
    found = [model.cast(origins, way, _WIDEST * avatar.eye)[1] for way in ways]
    return np.transpose(found).reshape(-1, 2, 2)


def _is_framed(sides: np.ndarray, through: int) -> np.ndarray:
    """A door needs no floor, which may be Ground or the plane."""
    met = np.isfinite(sides)
    if through != 1:
        met[:, 0, int(through == 2)] = True
    return met.all(axis=(1, 2))


def _middle(point: np.ndarray, sides: np.ndarray, frame: Opening) -> np.ndarray:
    middle = point.copy()
    middle[frame.across] += np.where(np.isfinite(sides).all(axis=0), sides[1] - sides[0], 0) / 2
    return middle


def _measured(
    model: MeshRays, frame: Opening, middle: np.ndarray, depths: np.ndarray, avatar: Avatar
) -> Opening | None:
    """Along the straight line through `middle`. None if that meets the model, as in a niche."""
    axis, step = frame.through, depths[1] - depths[0]

    def at(own: np.ndarray) -> np.ndarray:
        return np.where(np.arange(3) == axis, own[:, None], middle)

    sides = _sides(model, frame, at(depths), avatar)
    reach = sides.clip(max=_WIDEST * avatar.eye)
    areas = np.where(_is_framed(sides, axis), reach.sum(axis=1).prod(axis=1), np.inf)
    if areas[throat := int(areas.argmin())] == np.inf:
        return None
    # Each side is followed from the throat for as long as it goes on, and then stays as it was.
    last = []
    for rows in (np.arange(throat, -1, -1), np.arange(throat, len(depths))):
        jumps = np.abs(np.diff(reach[rows], axis=0)) > _STEEPEST_SPLAY * step
        counts = (jumps.cumsum(axis=0) == 0).sum(axis=0)
        held = np.minimum(np.arange(len(rows))[:, None, None], counts)
        reach[rows] = np.take_along_axis(reach[rows], held, 0)
        last.append(rows[int(np.median(counts))])
    ends = turn(at(depths[last] + (-step, step)), frame.yaw)
    if model.crosses(ends[:1], ends[1:])[0]:
        return None
    lows, highs = at(depths), at(depths)
    lows[:, frame.across] -= reach[:, 0]
    highs[:, frame.across] += reach[:, 1]
    return frame._replace(lows=lows, highs=highs)
