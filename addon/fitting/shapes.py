"""What a player can do with one piece, as far as the piece alone tells."""

import math
from typing import NamedTuple

import numpy as np

from ..core.avatar import Avatar
from ..core.jobs import finish
from ..core.level import Box, turn
from ..core.slopes import is_slope
from ..core.triangles import bounds, normals_and_areas
from ..simulation.bodies import UP
from ..simulation.rays import MeshRays, unit
from ..simulation.survey import survey

_NEARLY_SQUARE = math.cos(math.radians(12))  # of a normal along an axis: a weathered face still is
_FILLED = 0.95  # the share of its bounds that a crate hides, from every side
_BUMPY = math.cos(math.radians(6))  # of a normal: a floor may be this uneven
_LEAST_CLIMB = 2.5**2  # square radii of rising ground
_LEAST_ROOM = 5  # radii across, walls and all
_SPOTS = (np.arange(12) + 0.5) / 12 - 0.5
_SQUARE = np.stack(np.meshgrid(_SPOTS, _SPOTS), axis=-1).reshape(-1, 2)
_AROUND = turn((1, 0, 0), np.arange(8) * math.pi / 4)


def square_share(triangles: np.ndarray, yaws: list[float]) -> float:
    """The share of its area that is square to the axes of a box at one of these yaws."""
    normals, areas = normals_and_areas(triangles)
    along = np.max([np.abs(turn(normals, -yaw)).max(axis=1) for yaw in yaws], axis=0)
    return float(areas[along > _NEARLY_SQUARE].sum() / areas.sum())


def is_sealed_room(triangles: np.ndarray, avatar: Avatar) -> bool:
    """A shell that faces inward, with room for a player."""
    low, high = bounds(triangles)
    if high[1] - low[1] <= avatar.eye or (high - low)[::2].min() <= 2 * avatar.radius:
        return False
    if np.linalg.det(triangles - (low + high) / 2).sum() >= 0:
        return False
    places = finish(survey(triangles, avatar, None))
    return bool((places.enclosed & places.on_floor & ~places.doubtful).any())


def is_shelter(triangles: np.ndarray, avatar: Avatar) -> bool:
    """Whether a player has room under its roof, with walls on most sides: a hut or a pillbox."""
    low, high = bounds(triangles)
    if high[1] - low[1] <= avatar.eye or (high - low)[::2].min() <= _LEAST_ROOM * avatar.radius:
        return False
    model = MeshRays.of(triangles)
    spots = np.insert(_SQUARE, 1, 0, axis=1) * (high - low) + (low + high) / 2
    spots[:, 1] = low[1] + avatar.eye * 0.75
    spots = spots[model.is_clear(spots, avatar.radius) & (model.cast(spots, UP)[0] >= 0)]
    walled = np.mean([model.cast(spots, way)[0] >= 0 for way in _AROUND], axis=0) > 0.5
    area = walled.sum() / len(_SQUARE) * (high - low)[::2].prod()
    if area < (_LEAST_ROOM * avatar.radius / 2) ** 2:
        return False
    faces = np.concatenate([model.cast(spots[walled], way)[0] for way in _AROUND])
    fronts = normals_and_areas(triangles[faces])[0] * _AROUND.repeat(walled.sum(), axis=0)
    return bool(np.mean((faces < 0) | (fronts.sum(axis=1) < 0)) > 0.1)  # or it is a solid's inside


class Climb(NamedTuple):
    """Whether a walk on a piece gains more than a step's height, and whether by a slope."""

    exists: bool = False
    is_ramp: bool = False


def climb_on(triangles: np.ndarray, avatar: Avatar) -> Climb:
    low, high = bounds(triangles)
    if high[1] - low[1] <= avatar.step or (high - low)[::2].min() < 2 * avatar.radius:
        return Climb()
    places = finish(survey(triangles, avatar, float(low[1])))
    grounded = np.isin(places.areas, places.areas[places.feet[:, 1] <= low[1] + avatar.eye])
    rising = grounded & (places.faces >= 0) & (places.crest - places.trough > avatar.step / 2)
    rising &= places.feet[:, 1] > low[1] + avatar.step * 1.2  # and not just up on to a floor
    rising &= places.on_floor & np.isin(places.areas, places.areas[places.spacious])
    if rising.sum() * places.cell**2 < _LEAST_CLIMB * avatar.radius**2:
        return Climb()
    faces = triangles[places.faces[rising]]
    normals, areas = normals_and_areas(faces)
    sloped = is_slope(normals, 0, _BUMPY)
    widths = 2 * areas / np.linalg.norm(faces - faces[:, [1, 2, 0]], axis=2).max(axis=1)
    wide = (sloped & (widths > 2 * avatar.radius)).sum() * places.cell**2  # and no bevel or rail
    return Climb(True, bool(sloped.mean() > 0.5 or wide >= _LEAST_CLIMB * avatar.radius**2))


def is_entered(triangles: np.ndarray, avatar: Avatar) -> bool:
    """Whether a player can stand in open air with the piece on opposite sides, as in a doorway."""
    low, high = bounds(triangles)
    if high[1] - low[1] < avatar.eye / 2 or (high - low)[::2].max() < 2 * avatar.radius:
        return False
    model = MeshRays.of(triangles)
    spots = np.insert(_SQUARE, 1, 0, axis=1) * (high - low) + (low + high) / 2
    spots[:, 1] = low[1] + avatar.eye * 0.4
    spots = spots[model.is_clear(spots, min(avatar.radius, avatar.eye / 3))]
    walled = np.array([model.cast(spots, way)[0] >= 0 for way in (*_AROUND, UP)])
    return bool(((walled[:4] & walled[4:8]).any(axis=0) & ~walled.all(axis=0)).any())


def fills_its_bounds(triangles: np.ndarray, yaw: float) -> bool:
    """True of a crate. A table or a corner can be seen through or past."""
    box, model = Box.around(triangles, yaw), MeshRays.of(triangles)
    for axis in range(3):
        starts = box.center + turn(np.insert(_SQUARE, axis, -1, axis=1) * box.size, yaw)
        if np.mean(model.cast(starts, unit(turn(np.eye(3)[axis], yaw)))[0] >= 0) < _FILLED:
            return False
    return True
