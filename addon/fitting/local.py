"""The fit of one part of a piece: the wall behind a face, or whatever lies in some place."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.editing import OVERLAP
from ..core.graph import components
from ..core.grid import Grid, touching
from ..core.jobs import Job, within
from ..core.kinds import CARRIES, PUSHES
from ..core.level import Box, Level
from ..core.triangles import LEVEL, sample
from ..simulation.footing import STEEPEST
from ..simulation.rays import MeshRays
from . import propose, site
from .access import Start, viewers_of
from .config import NEARBY, Config
from .names import names_of
from .pieces import Piece, lands_of
from .propose import Proposal
from .regions import Regions
from .single import tightest
from .skin import PARALLEL, THICKEST, Skin
from .terrain import Terrain, terrain_of
from .viewers import Viewers

_IN_PLANE = 0.05  # tolerances between faces that are parts of one wall
_TRIED = 200  # points of a face, from which its far side is sought
_FAR_SIDE = 0.3  # of those points: fewer meet a buttress or a shelf
_MITRE = 2  # thicknesses by which a wall's far side may be longer at each end
_PLACE = 3  # usual tolerances around the boxes that are replaced: coarse ones served that far


class Stage(NamedTuple):
    """What all local fits of a piece share."""

    piece: Piece
    others: np.ndarray
    regions: Regions
    land: Terrain  # by the regions' faces
    plane: float | None
    gentle: np.ndarray  # by the triangles of the piece, and then the others


class Part(NamedTuple):
    """Boxes that lie around it, and which of the spots in them need colliders."""

    places: Level
    needs: Callable[[Skin], Skin]


class Fitted(NamedTuple):
    proposal: Proposal
    names: list[str]


def stage_of(piece: Piece, others: np.ndarray, plane: float | None, config: Config) -> Stage:
    whole = np.concatenate([piece.triangles, others])
    terrain = terrain_of(whole, config.avatar)
    regions, land = propose.in_regions(piece.triangles, lands_of([piece], terrain)[0], config)
    around = site.plane_around(whole, whole[terrain.ground], plane, plane, config)
    return Stage(piece, others, regions, land, around, terrain.boxless)


def fitted(stage: Stage, part: Part, config: Config) -> Job[Fitted]:
    avatar, (low, high), triangles = config.avatar, part.places.bounds, stage.regions.triangles
    window = np.array([low.min(axis=0), high.max(axis=0)]) + np.outer((-1, 1), NEARBY * avatar.eye)
    whole = np.concatenate([stage.piece.triangles, stage.others])
    job = viewers_of(whole, stage.gentle, Start(stage.plane, window, ()), avatar)
    viewers: Viewers = yield from within(job, 0, 0.4)
    # The faces around it say where boxes must not stand.
    grid = Grid(low - avatar.eye, high + avatar.eye, np.arange(len(low)))
    faces = np.unique(grid.overlapping(triangles.min(axis=1), triangles.max(axis=1))[0])
    found = propose.by_stages(stage.regions, faces, stage.land, viewers, config, part.needs)
    proposal = yield from within(found, 0.4, 1)
    return Fitted(proposal, names_of(proposal.boxes, viewers))


def sheet_of(regions: Regions, face: int, config: Config) -> np.ndarray:
    """The faces in its plane that it is joined to, be it only by touching."""
    normal, triangles = regions.normals[face], regions.triangles
    gap = _IN_PLANE * config.wall_tolerance
    offsets = np.abs((triangles - triangles[face, 0]) @ normal).max(axis=1)
    faces = np.flatnonzero((offsets < gap) | (regions.labels == regions.labels[face]))
    pairs = touching(triangles[faces].min(axis=1), triangles[faces].max(axis=1), gap)
    labels = components(len(faces), *pairs.T)
    return faces[labels == labels[faces == face]]


def behind(regions: Regions, face: int, way: np.ndarray, config: Config) -> Part:
    """The wall, floor or slope of a face that is seen along `way`, with its reveals."""
    near, normal = sheet_of(regions, face, config), regions.normals[face]
    inward, lift = normal * np.sign(normal @ way), _IN_PLANE * config.wall_tolerance
    points = sample(regions.triangles[near], np.inf, _TRIED).points[:_TRIED]
    met, depths = regions.rays.cast(points + inward * lift, inward, THICKEST * config.avatar.radius)
    is_far = (met >= 0) & (np.abs(regions.normals[met] @ normal) > PARALLEL)
    corners, far = regions.triangles[near].reshape(-1, 3), near[:0]
    slab = tightest(corners, float(np.arctan2(normal[0], normal[2])))
    if is_far.mean() > _FAR_SIDE:
        middle = np.flatnonzero(is_far)[depths[is_far].argsort(kind="stable")[is_far.sum() // 2]]
        far, depth = sheet_of(regions, met[middle], config), depths[middle] + lift
        corners = np.vstack([corners, corners + inward * depth])
        beyond = np.abs(slab.local(regions.triangles[far])) - slab.size / 2
        if beyond.max() < _MITRE * depth:  # or else it is that of several rooms
            corners = np.vstack([corners, regions.triangles[far].reshape(-1, 3)])
        slab = Box.around(corners, slab.yaw)
    slab = slab._replace(size=slab.size + 2 * OVERLAP)
    is_out = (np.abs(slab.local(regions.triangles)) > slab.size / 2).any(axis=(1, 2))
    is_own = np.bincount(regions.labels, is_out)[regions.labels] == 0
    is_own[near] = is_own[far] = True
    is_floor = abs(normal[1]) > STEEPEST and inward[1] < 0
    if is_floor and abs(normal[1]) < LEVEL:  # what stands on a slope lies in its box too
        is_own &= np.isin(np.arange(len(is_own)), [*near, *far])

    def needs(skin: Skin) -> Skin:
        at = is_own[skin.faces] & (np.abs(slab.local(skin.points)) <= slab.size / 2).all(axis=1)
        # The designer has pointed at it, so it counts as walked on, whatever the survey says.
        carries = np.isin(skin.faces, near) & (skin.normals[:, 1] > STEEPEST) & is_floor
        carries |= skin.carries & at & is_floor
        return replace(skin, stops=skin.stops & at, carries=carries, is_asked=at)

    return Part(Level.of([slab]), needs)


def within_places(boxes: Level, soup: np.ndarray | None, staying: Level, config: Config) -> Part:
    """What is in these boxes or on that soup, and is not served by the boxes that stay."""
    tolerance, places = config.wall_tolerance, boxes.boxes()
    chosen = None if soup is None else MeshRays.of(soup)
    places += [] if soup is None else [Box.around(soup)]

    def needs(skin: Skin) -> Skin:
        at = _is_near(boxes, skin.points, _PLACE * tolerance / config.detail)
        if chosen:
            at |= ~chosen.is_clear(skin.points, _IN_PLANE * tolerance)
        walls, floors = (staying.take(np.flatnonzero(k[staying.kinds])) for k in (PUSHES, CARRIES))
        return replace(
            skin,
            stops=skin.stops & at & ~_is_near(walls, skin.points, tolerance),
            carries=skin.carries & at & ~_is_near(floors, skin.points, config.floor_tolerance),
            is_asked=at,
        )

    return Part(Level.of(places), needs)


def _is_near(level: Level, points: np.ndarray, reach: float) -> np.ndarray:
    low, high = level.bounds
    at, rows = Grid(low - reach, high + reach, np.arange(len(level))).containing(points)
    return np.bincount(at, level.distances(rows, points[at]) <= reach, len(points)) > 0
