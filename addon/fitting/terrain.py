"""Terrain: which triangles are rolling ground, that no flat floor or even ramp describes."""

import math
from typing import NamedTuple

import numpy as np

from ..core.avatar import Avatar
from ..core.graph import members
from ..core.lengths import LEAST_FLOOR, NOTICED
from ..core.level import turn
from ..core.sheets import WELD, Sheets
from ..core.triangles import LEVEL, sample
from ..simulation.bodies import UP
from ..simulation.footing import SHEER, STEEPEST
from ..simulation.rays import MeshRays
from .single import tightest

_LEAST_FIELD = 20**2  # square radii: anything smaller is a rock or a heap, and takes few boxes
_LEAST_WIDTH = 6  # radii, as twice the area over the rim: anything narrower is a path or a ledge
_LEAST_SLAB = LEAST_FLOOR  # square radii: a smaller plane is a facet, and no floor or wall
_BUILT_RIM = 0.55  # of a plane's outline. A cell in the corner of a grid has half of it free
_PLAIN = 0.1  # of its sheet: so large a plane is a floor, whatever lies around it
_OVERHUNG = 0.02  # of a pad's area: about five boxes keep off so much low land around it
_BENT = 1e-5  # radians of curvature at a vertex: above rounding
_LEAST_BENDS = 12  # vertices: ramps and roofs meet at a few too
_LEAST_CURVATURE = 0.04  # radians in all: one hill with slopes of 1 in 12. A warped ramp has less
_BOTH_WAYS = 0.05  # the lesser kind of curvature over the greater. Around a whole hill it is 1
_LEAST_RELIEF = NOTICED / 2  # radii off its best plane: a flatter sheet is a rough floor or ramp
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

    @property
    def as_ground(self) -> np.ndarray:
        """What the game gets as Ground: none of it, if it all needs boxes."""
        return self.ground & self.boxless.any()


def terrain_of(triangles: np.ndarray, avatar: Avatar) -> Terrain:
    """The answer depends on neither the order of the faces nor the way they look."""
    if len(triangles) < _LEAST_BENDS:
        return Terrain(*np.zeros((2, len(triangles)), bool))
    mesh, unit_area = Sheets(triangles, WELD * avatar.radius), avatar.radius**2
    is_steep = mesh.normals[:, 1] <= STEEPEST
    natural = ~_built(mesh, is_steep, avatar)
    gentle = natural & ~is_steep
    sheets, rim = mesh.joined(gentle), mesh.rim(gentle)
    areas = mesh.totals(sheets, mesh.areas)
    is_wide = 2 * areas >= _LEAST_WIDTH * avatar.radius * mesh.totals(sheets, mesh.length_of(rim))
    large = np.flatnonzero(gentle & is_wide & (areas >= _LEAST_FIELD * unit_area))
    rolling = [rows for rows in members(sheets, large) if _rolls(mesh, rows, rim, avatar)]
    if not rolling:
        return Terrain(*np.zeros((2, len(triangles)), bool))
    ground, under = _underfoot(mesh, rolling, natural, avatar)
    # Its cliffs and their ledges go with it, so that there is no hole behind their Walls.
    whole = mesh.joined(ground | (natural & (is_steep | (areas < _LEAST_FIELD * unit_area))))
    ground = np.isin(whole, whole[ground])
    ground |= _banks(mesh, is_steep & ~ground, ground)
    ground |= _pads(mesh, ground, avatar)
    return Terrain(ground[mesh.face_of], (under | (ground & ~is_steep))[mesh.face_of])


def _built(mesh: Sheets, is_steep: np.ndarray, avatar: Avatar) -> np.ndarray:
    """Walls, floors and ramps. A flat patch that the land runs on from is none of them."""
    planes = mesh.planes()
    areas = mesh.totals(planes, mesh.areas)
    is_slab = areas >= _LEAST_SLAB * avatar.radius**2
    is_slab &= np.bincount(planes)[planes] > 1  # any one triangle is flat
    outline = np.ones(len(mesh.lengths), bool)
    joints = mesh.joints(is_slab)
    outline[joints[planes[joints[:, 0] // 3] == planes[joints[:, 1] // 3]]] = False
    limits = _BUILT_RIM * mesh.totals(planes, mesh.length_of(outline))
    joints, crags = mesh.joints(is_steep), np.zeros(len(outline), bool)
    crags[joints] = ~is_slab[joints[:, ::-1] // 3]  # edges at which a cliff goes on, unevenly
    built = is_slab & is_steep & (mesh.totals(planes, mesh.length_of(outline & ~crags)) > limits)
    for _ in range(2):  # a landing, and then the ramp to it
        plain = _PLAIN * mesh.totals(mesh.joined(~is_steep & ~built), mesh.areas)
        built |= is_slab & ~is_steep & (areas >= np.maximum(plain, _LEAST_FIELD * avatar.radius**2))
        ends = outline & (mesh.rim(~built) | (mesh.sharers > 2))
        built |= is_slab & (mesh.totals(planes, mesh.length_of(ends)) > limits)
    return built


def _banks(mesh: Sheets, walls: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Those that the land runs on from nearly all around, as in a ditch, and that lean so far that
    a player's middle gets over their foot. There they would be a hole in the Ground."""
    leaning = walls & (mesh.normals[:, 1] > SHEER)
    return _amid(mesh, leaning, ground, 1 - _MOSTLY)


def _pads(mesh: Sheets, ground: np.ndarray, avatar: Avatar) -> np.ndarray:
    """Land that was levelled, as for a house, and falls away within the box that would fit it.
    It would take many boxes to follow that edge, and Ground follows it anyway."""
    pads = _amid(mesh, ~ground & (mesh.normals[:, 1] > LEVEL), ground, _BUILT_RIM)
    middles, areas = mesh.triangles[ground].mean(axis=1), mesh.areas[ground]
    for rows in members(mesh.joined(pads), np.flatnonzero(pads)):
        box = tightest(mesh.triangles[rows])
        local = box.local(middles)
        is_under = (np.abs(local) < box.size / 2)[:, ::2].all(axis=1) & (local[:, 1] < -avatar.step)
        pads[rows] = areas[is_under].sum() > _OVERHUNG * mesh.areas[rows].sum()
    return pads


def _amid(mesh: Sheets, among: np.ndarray, ground: np.ndarray, most_free: float) -> np.ndarray:
    """Those patches from which the land runs on, at all but that share of their outline."""
    patches, rim = mesh.joined(among), mesh.rim(among)
    ends = rim & (mesh.rim(among | ground) | (mesh.sharers > 2))  # a wall may stand on an edge
    outline, free = (mesh.totals(patches, mesh.length_of(edges)) for edges in (rim, ends))
    return among & (free < most_free * outline)


def _rolls(mesh: Sheets, rows: np.ndarray, rim: np.ndarray, avatar: Avatar) -> bool:
    """Land has both tops and saddles. A dome has only the one, a winding ramp only the other, and
    a vault neither."""
    bends = mesh.curvatures(rows, rim)
    bends = bends[np.abs(bends) > _BENT]
    least, most = sorted((bends[bends > 0].sum(), -bends[bends < 0].sum()))
    if len(bends) < _LEAST_BENDS or least + most < _LEAST_CURVATURE or least < _BOTH_WAYS * most:
        return False
    points = mesh.triangles[rows].reshape(-1, 3)
    points = points - points.mean(axis=0)
    slope = np.linalg.lstsq(points[:, ::2], points[:, 1], rcond=None)[0]
    return bool(np.abs(points[:, 1] - points[:, ::2] @ slope).max() > _LEAST_RELIEF * avatar.radius)


def _underfoot(
    mesh: Sheets, rolling: list[np.ndarray], natural: np.ndarray, avatar: Avatar
) -> tuple[np.ndarray, np.ndarray]:
    """The faces of those sheets that are no ceiling or roof, and of their undersides."""
    ground, under = np.zeros((2, len(natural)), bool)
    model, lift = MeshRays.of(mesh.triangles), UP * _LIFT * avatar.radius
    in_solids, lands = mesh.in_solids(), mesh.joined(natural)
    for rows in rolling:
        corners = mesh.triangles[rows].reshape(-1, 3)
        spots = sample(mesh.triangles[rows], np.inf, _LOOKS).points[:_LOOKS]
        if np.mean(model.cast(spots + lift, UP)[1] < avatar.eye) > _MOSTLY:
            continue
        if not in_solids[rows[0]]:  # a building may have walls and no floor
            inside = spots * (1, 0, 1) + UP * (corners[:, 1].min() - avatar.eye)
            reach = np.linalg.norm(np.ptp(corners, axis=0))
            met = np.concatenate([model.cast(inside, way, reach)[0] for way in _AROUND])
            # A plateau's own cliffs are no walls.
            if np.mean((met >= 0) & (lands[met] != lands[rows[0]])) > _MOSTLY:
                continue
        floors = _floors_under(spots, model, in_solids[rows[0]], avatar)
        ground[rows] = len(floors) <= _MOSTLY * _LOOKS or _comes_down(corners, floors, avatar)
    rows = np.concatenate(rolling)
    above = model.cast(mesh.triangles[rows].mean(axis=1) + lift, UP, avatar.eye)[0]
    under[rows] = (above >= 0) & ground[above] & ~ground[rows]
    return ground, under


def _floors_under(spots: np.ndarray, model: MeshRays, is_solid: bool, avatar: Avatar) -> np.ndarray:
    """A point on the floor for each spot that has a room under it."""
    floors = []
    for layer in range(_MOST_LAYERS):
        spots = spots - UP * _LIFT * avatar.radius
        drops = model.cast(spots, -UP, _HIGHEST_ROOM * avatar.eye)[1]
        spots, drops = spots[drops < np.inf], drops[drops < np.inf]
        spots = spots - UP * drops[:, None]
        is_room = (drops > avatar.eye) & (layer > 0 or not is_solid)  # or it is the solid's inside
        floors.append(spots[is_room])
        spots = spots[~is_room]
    return np.concatenate(floors)


def _comes_down(corners: np.ndarray, floors: np.ndarray, avatar: Avatar) -> bool:
    """Hills come down to the floor or the water that runs on under them, and a roof does not."""
    lowest = corners[corners[:, 1].argmin()]
    nearest = floors[np.linalg.norm((floors - lowest)[:, ::2], axis=1).argmin()]
    return bool(lowest[1] - nearest[1] < avatar.eye / 2)
