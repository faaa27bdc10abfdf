"""What a player can do with one piece, as far as the piece alone tells."""

import math
from typing import NamedTuple

import numpy as np

from ..core.avatar import Avatar
from ..core.graph import members
from ..core.grid import voxel_keys
from ..core.jobs import finish
from ..core.lengths import LEAST_FLOOR
from ..core.level import Box, turn
from ..core.sheets import WELD, Sheets
from ..core.slopes import is_slope
from ..core.triangles import LEVEL, bounds, normals_and_areas
from ..simulation.bodies import UP
from ..simulation.rays import MeshRays, unit
from ..simulation.survey import Survey, survey

_NEARLY_SQUARE = math.cos(math.radians(12))  # of a normal along an axis: a weathered face still is
_FILLED = 0.95  # the share of its bounds that a crate hides, from every side
_BUMPY = math.cos(math.radians(6))  # of a normal: a floor may be this uneven
_GENTLE = math.cos(math.radians(15))  # the same: a steeper slope rises by half a step under a body
_ONE_PLANE = 0.003  # of a normal: its noise on one plane
_LEAST_CLIMB = 2.5**2  # square radii of rising ground
_LEAST_ROOM = 5  # radii across, walls and all
_PIT = 0.8  # of the looks around a place with no roof: a corner or walled stairs stop fewer
_CHEST = 0.75  # eye heights above a floor, where a room is looked for: over its furniture
_SQUEEZED = 0.75  # radii: a way may be askew to the few that are tried, but no ray's chink is one
_UPRIGHT, _ONE_SLOPE = 0.05, 0.1  # of a normal: its height in a wall, and its spread on one slope
_FEW_SLOPES = 4  # those of a hipped roof
_LEAVES, _LEAF = 10, 6  # loose sheets, and radii across them: four times area over outline
_FLAT = 0.8  # of the squared outline that a disc of its area has: a sheet with less is a bowl
_FOOT = 1 / 3  # of a rock's height: a climb that ends lower is only over its rubble
_SPOTS = (np.arange(12) + 0.5) / 12 - 0.5
_SQUARE = np.stack(np.meshgrid(_SPOTS, _SPOTS), axis=-1).reshape(-1, 2)
_AROUND = turn((1, 0, 0), np.arange(8) * math.pi / 4)
_WAYS_OUT = np.vstack([turn((1, 0, 0), np.arange(16) * math.pi / 8), UP])


def square_share(triangles: np.ndarray, yaws: list[float], least: float = _NEARLY_SQUARE) -> float:
    """The share of its area that is square to the axes of a box at one of these yaws."""
    normals, areas = normals_and_areas(triangles)
    along = np.max([np.abs(turn(normals, -yaw)).max(axis=1) for yaw in yaws], axis=0)
    return float(areas[along > least].sum() / areas.sum())


def is_sealed_room(triangles: np.ndarray, avatar: Avatar) -> bool:
    """A shell that faces inward, with room for a player."""
    low, high = bounds(triangles)
    if high[1] - low[1] <= avatar.eye or (high - low)[::2].min() <= 2 * avatar.radius:
        return False
    if np.linalg.det(triangles - (low + high) / 2).sum() >= 0:
        return False
    places = finish(survey(triangles, avatar, None))
    return bool((places.enclosed & places.on_floor & ~places.doubtful).any())


def is_shelter(triangles: np.ndarray, avatar: Avatar, needs_roof: bool = True) -> bool:
    """Whether a player has room under its roof, with walls on most sides: a hut or a pillbox.
    An open gun pit does too, unless it `needs_roof`."""
    low, high = bounds(triangles)
    if high[1] - low[1] <= avatar.eye or (high - low)[::2].min() <= _LEAST_ROOM * avatar.radius:
        return False
    model, chest = MeshRays.of(triangles), _CHEST * avatar.eye
    spots = np.insert(_SQUARE, 1, 0, axis=1) * (high - low) + np.where(UP, low, (low + high) / 2)
    # Over each floor, which may lie on a thick foundation.
    spots = np.vstack([spots + UP * up for up in np.arange(chest, (high - low)[1], chest)])
    spots[:, 1] = np.maximum(spots[:, 1] - model.cast(spots, -UP)[1], low[1]) + chest
    spots = spots[np.unique(voxel_keys(spots, avatar.radius / 4), return_index=True)[1]]
    spots = spots[model.is_clear(spots, avatar.radius)]
    is_roofed = model.cast(spots, UP)[0] >= 0
    if needs_roof:
        spots, is_roofed = spots[is_roofed], is_roofed[is_roofed]
    met = np.array([model.cast(spots, way)[0] for way in _AROUND])
    walled = (met >= 0).mean(axis=0) > np.where(is_roofed, 0.5, _PIT)
    area = walled.sum() / len(_SQUARE) * (high - low)[::2].prod()
    if area < (_LEAST_ROOM * avatar.radius / 2) ** 2:
        return False
    faces = met[:, walled].ravel()
    fronts = normals_and_areas(triangles[faces])[0] * _AROUND.repeat(walled.sum(), axis=0)
    return bool(np.mean((faces < 0) | (fronts.sum(axis=1) < 0)) > 0.1)  # or it is a solid's inside


class Climb(NamedTuple):
    """Whether a walk on a piece gains more than a step's height, and whether by a slope."""

    exists: bool = False
    is_ramp: bool = False
    height: float = 0.0  # that it gets to, as a share of the piece's


def climb_on(triangles: np.ndarray, avatar: Avatar) -> Climb:
    low, high = bounds(triangles)
    if high[1] - low[1] <= avatar.step or (high - low)[::2].min() < 2 * avatar.radius:
        return Climb()
    places = finish(survey(triangles, avatar, float(low[1])))
    grounded = np.isin(places.areas, places.areas[places.feet[:, 1] <= low[1] + avatar.eye])
    grounded &= places.on_floor & np.isin(places.areas, places.areas[places.spacious])
    grounded &= places.faces >= 0
    is_long = _on_long_slopes(places, grounded, avatar)
    rising = grounded & (places.crest - places.trough > avatar.step / 2)
    rising &= places.feet[:, 1] > low[1] + avatar.step * 1.2  # and not just up on to a floor
    rising |= is_long
    if rising.sum() * places.cell**2 < _LEAST_CLIMB * avatar.radius**2:
        return Climb()
    faces = triangles[places.faces[rising]]
    normals, areas = normals_and_areas(faces)
    sloped = is_slope(normals, 0, _BUMPY)
    widths = 2 * areas / np.linalg.norm(faces - faces[:, [1, 2, 0]], axis=2).max(axis=1)
    wide = (sloped & (widths > 2 * avatar.radius)).sum() * places.cell**2  # and no bevel or rail
    is_ramp = bool(sloped.mean() > 0.5 or is_long.any() or wide >= _LEAST_CLIMB * avatar.radius**2)
    return Climb(True, is_ramp, (places.feet[rising, 1].max() - low[1]) / (high - low)[1])


def _on_long_slopes(places: Survey, among: np.ndarray, avatar: Avatar) -> np.ndarray:
    """On a plane that is too gentle to show around any one place, and yet rises by over a step."""
    normals, found = places.normals[places.faces[among]], np.zeros(len(among), bool)
    is_gentle = (np.abs(normals[:, 1]) < LEVEL) & (np.abs(normals[:, 1]) > _GENTLE)
    planes = np.zeros(len(among), np.int64)
    planes[among] = voxel_keys(normals * np.sign(normals[:, 1:2]), _ONE_PLANE)
    for rows in members(planes, np.flatnonzero(among)[is_gentle]):
        is_broad = len(rows) * places.cell**2 > LEAST_FLOOR * avatar.radius**2
        found[rows] = is_broad and np.ptp(places.feet[rows, 1]) > avatar.step
    return found


def _between(triangles: np.ndarray, avatar: Avatar) -> tuple[MeshRays, np.ndarray]:
    """Spots at a player's waist that are in open air, with the piece on opposite sides."""
    low, high = bounds(triangles)
    model, spots = MeshRays.of(triangles), np.insert(_SQUARE, 1, 0, axis=1) * (high - low)
    if high[1] - low[1] < avatar.eye / 2 or (high - low)[::2].max() < 2 * avatar.radius:
        return model, spots[:0]
    spots += np.where(UP, low + avatar.eye * 0.4, (low + high) / 2)
    spots = spots[model.is_clear(spots, avatar.ball)]
    walled = np.array([model.cast(spots, way)[0] >= 0 for way in (*_AROUND, UP)])
    return model, spots[(walled[:4] & walled[4:8]).any(axis=0) & ~walled.all(axis=0)]


def is_entered(triangles: np.ndarray, avatar: Avatar) -> bool:
    """Whether a player can stand within it, as in a doorway."""
    return len(_between(triangles, avatar)[1]) > 0


def has_planes(triangles: np.ndarray) -> bool:
    """Whether most of it is upright, level, or on a few slopes."""
    normals, areas = normals_and_areas(triangles)
    is_slanted = _is_slanted(normals)
    keys = voxel_keys(normals * np.sign(normals[:, 1:2]), _ONE_SLOPE)[is_slanted]
    slopes = np.bincount(np.unique(keys, return_inverse=True)[1], areas[is_slanted])
    return bool(np.sort(slopes)[:-_FEW_SLOPES].sum() < areas.sum() / 2)


def _is_foliage(triangles: np.ndarray, avatar: Avatar) -> bool:
    """Whether most of it is slanted leaves: loose sheets that are narrow, or cut through others."""
    mesh = Sheets(triangles, WELD * avatar.radius)
    parts = mesh.parts
    outlines, areas = (
        mesh.totals(parts, own) for own in (mesh.length_of(mesh.sharers == 1), mesh.areas)
    )
    sheets = np.flatnonzero((outlines**2 > _FLAT * 4 * math.pi * areas) & _is_slanted(mesh.normals))
    half = mesh.areas.sum() / 2
    if mesh.areas[sheets].sum() < half or len(set(parts[sheets])) < _LEAVES:
        return False
    is_leaf = 4 * areas < _LEAF * avatar.radius * outlines
    if mesh.areas[sheets] @ is_leaf[sheets] <= half:  # a fine crown has very many overlaps
        pairs = parts[sheets[MeshRays.of(mesh.triangles[sheets]).overlaps()]]
        is_leaf |= np.isin(parts, pairs[pairs[:, 0] != pairs[:, 1]])
    return bool(mesh.areas[sheets] @ is_leaf[sheets] > half)


def _is_slanted(normals: np.ndarray) -> np.ndarray:
    return (np.abs(normals[:, 1]) > _UPRIGHT) & (np.abs(normals[:, 1]) < LEVEL)


def is_rough(triangles: np.ndarray, avatar: Avatar) -> bool:
    """A rock or a tree: it has no planes, and no way leads through it, into it or up it.

    Any such thing has a cleft to stand in, some slope at its foot, or a gap between its leaves.
    """
    if has_planes(triangles):
        return False
    if _is_foliage(triangles, avatar):
        return True
    if is_shelter(triangles, avatar):
        return False
    (model, spots), (low, high) = _between(triangles, avatar), bounds(triangles)
    along = np.arange(0, np.linalg.norm(high - low), room := _SQUEEZED * avatar.radius)
    lines = spots[:, None, None] + _WAYS_OUT[:, None] * along[:, None]
    is_clear = model.is_clear(lines.reshape(-1, 3), room).reshape(lines.shape[:-1])
    is_open = np.logical_and.reduce(is_clear, axis=2)
    area = is_open.any(axis=1).sum() / len(_SQUARE) * (high - low)[::2].prod()
    is_passed = np.logical_and(*np.hsplit(is_open[:, :-1], 2)).any()
    if is_passed or area > LEAST_FLOOR * avatar.radius**2:
        return False
    return climb_on(triangles, avatar).height < _FOOT


def fills_its_bounds(triangles: np.ndarray, yaw: float) -> bool:
    """True of a crate. A table or a corner can be seen through or past."""
    box, model = Box.around(triangles, yaw), MeshRays.of(triangles)
    for axis in range(3):
        starts = box.center + turn(np.insert(_SQUARE, axis, -1, axis=1) * box.size, yaw)
        if np.mean(model.cast(starts, unit(turn(np.eye(3)[axis], yaw)))[0] >= 0) < _FILLED:
            return False
    return True
