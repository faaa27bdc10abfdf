"""Terrain: which triangles are rolling ground, that no flat floor or even ramp describes."""

import math
from typing import NamedTuple

import numpy as np

from ..core.avatar import Avatar
from ..core.graph import members
from ..core.level import turn
from ..core.triangles import bounds, sample
from ..simulation.bodies import UP
from ..simulation.footing import STEEPEST
from ..simulation.rays import MeshRays
from .sheets import Sheets

_WELD = 1e-3  # radii: nearer corners are one vertex
_LEAST_FIELD = 20**2  # square radii: anything smaller is a rock or a heap, and takes few boxes
_LEAST_WIDTH = 6  # radii, as twice the area over the rim: anything narrower is a path or a ledge
_LEAST_SLAB = 4**2  # square radii: a smaller plane is a facet, and no floor or wall
_BUILT_RIM = 0.55  # of a plane's outline. A cell in the corner of a grid has half of it free
_BENT = 1e-5  # radians of curvature at a vertex: above rounding
_LEAST_BENDS = 12  # vertices: ramps and roofs meet at a few too
_BOTH_WAYS = 0.1  # the lesser kind of curvature, as a share of the greater
_LEAST_RELIEF = 0.25  # radii off its best plane: a flatter sheet is a rough floor or ramp
_MOSTLY = 0.75  # of a sheet: a cellar under terrain, or a house on it, takes up less
_LOOKS = 128  # places on a sheet that look up and down
_MOST_LAYERS = 4  # faces between the top of a roof and the room under it
_HIGHEST_ROOM = 10  # eye heights: what lies deeper is no floor, but a backdrop
_LIFT = 0.05  # radii: how far off a face a ray starts, so as not to meet it
_AROUND = turn((1, 0, 0), (np.arange(8) + 0.3) * math.pi / 4)


class Terrain(NamedTuple):
    """Each has a flag for every triangle."""

    ground: np.ndarray
    boxless: np.ndarray  # given that Ground: all of it that can be climbed, and its underside


def terrain_of(triangles: np.ndarray, avatar: Avatar) -> Terrain:
    """The answer depends on neither the order of the faces nor the way they look."""
    if len(triangles) < _LEAST_BENDS:
        return Terrain(*np.zeros((2, len(triangles)), bool))
    mesh, unit_area = Sheets(triangles, _WELD * avatar.radius), avatar.radius**2
    is_steep = mesh.normals[:, 1] <= STEEPEST
    natural = ~_built(mesh, is_steep, avatar)
    gentle = natural & ~is_steep
    sheets, rim = mesh.joined(gentle), mesh.rim(gentle)
    areas = mesh.totals(sheets, mesh.areas)
    is_wide = 2 * areas >= _LEAST_WIDTH * avatar.radius * mesh.totals(sheets, mesh.length_of(rim))
    large = np.flatnonzero(gentle & is_wide & (areas >= _LEAST_FIELD * unit_area))
    ground, under = np.zeros((2, len(sheets)), bool)
    if rolling := [rows for rows in members(sheets, large) if _rolls(mesh, rows, rim, avatar)]:
        model, in_solids = MeshRays.of(mesh.triangles), mesh.in_solids()
        for rows in rolling:
            ground[rows] = _is_underfoot(mesh.triangles[rows], model, in_solids[rows[0]], avatar)
        rows = np.concatenate(rolling)
        rows = rows[~ground[rows]]
        above = model.cast(mesh.triangles[rows].mean(axis=1) + _lift(avatar), UP, avatar.eye)[0]
        under[rows] = (above >= 0) & ground[above]
    # Its cliffs and their ledges go with it, so that there is no hole behind their Walls.
    whole = mesh.joined(ground | (natural & (is_steep | (areas < _LEAST_FIELD * unit_area))))
    ground = np.isin(whole, whole[ground])
    return Terrain(ground[mesh.face_of], (under | (ground & ~is_steep))[mesh.face_of])


def _built(mesh: Sheets, is_steep: np.ndarray, avatar: Avatar) -> np.ndarray:
    """Walls, floors and ramps. A level patch that the land runs on from is none of them."""
    planes = mesh.planes()
    is_slab = mesh.totals(planes, mesh.areas) >= _LEAST_SLAB * avatar.radius**2
    is_slab &= np.bincount(planes)[planes] > 1  # any one triangle is flat
    built, outline = is_slab & is_steep, np.ones(len(mesh.lengths), bool)
    joints = mesh.joints(is_slab)
    outline[joints[planes[joints[:, 0] // 3] == planes[joints[:, 1] // 3]]] = False
    limits = _BUILT_RIM * mesh.totals(planes, mesh.length_of(outline))
    for _ in range(2):  # a landing, and then the ramp to it
        ends = outline & (mesh.rim(~built) | (mesh.sharers > 2))
        built |= is_slab & (mesh.totals(planes, mesh.length_of(ends)) > limits)
    return built


def _rolls(mesh: Sheets, rows: np.ndarray, rim: np.ndarray, avatar: Avatar) -> bool:
    """Land has both tops and saddles. A dome has only the one, a winding ramp only the other, and
    a vault neither."""
    bends = mesh.curvatures(rows, rim)
    bends = bends[np.abs(bends) > _BENT]
    least, most = sorted((bends[bends > 0].sum(), -bends[bends < 0].sum()))
    if len(bends) < _LEAST_BENDS or least < _BOTH_WAYS * most:
        return False
    points = mesh.triangles[rows].reshape(-1, 3)
    points = points - points.mean(axis=0)
    slope = np.linalg.lstsq(points[:, ::2], points[:, 1], rcond=None)[0]
    return bool(np.abs(points[:, 1] - points[:, ::2] @ slope).max() > _LEAST_RELIEF * avatar.radius)


def _lift(avatar: Avatar) -> np.ndarray:
    return UP * _LIFT * avatar.radius


def _is_underfoot(sheet: np.ndarray, model: MeshRays, is_solid: bool, avatar: Avatar) -> bool:
    """Not of an underside, a ceiling or a roof."""
    spots, (low, high) = sample(sheet, np.inf, _LOOKS).points[:_LOOKS], bounds(sheet)
    lift = _lift(avatar)
    if np.mean(model.cast(spots + lift, UP)[1] < avatar.eye) > _MOSTLY:
        return False
    if not is_solid:  # a building may have walls and no floor
        inside, reach = spots * (1, 0, 1) + UP * (low[1] - avatar.eye), math.dist(low, high)
        if np.mean([model.cast(inside, way, reach)[0] >= 0 for way in _AROUND]) > _MOSTLY:
            return False
    rooms = 0
    for layer in range(_MOST_LAYERS):
        drops = model.cast(spots - lift, -UP, _HIGHEST_ROOM * avatar.eye)[1]
        spots, drops = spots[drops < np.inf], drops[drops < np.inf]
        spots = spots - lift - UP * drops[:, None]
        # Hills come down to the floor or the water that runs on under them, and a roof does not.
        is_room = (drops > avatar.eye) & (spots[:, 1] < low[1] - avatar.eye / 2)
        is_room &= layer > 0 or not is_solid  # just under a solid's top is its inside
        rooms, spots = rooms + int(is_room.sum()), spots[~is_room]
    return rooms <= _MOSTLY * _LOOKS
