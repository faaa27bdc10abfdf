"""Slits: which gaps in a model are made to be fired through."""

import itertools
from typing import NamedTuple

import numpy as np

from ..core.avatar import Avatar
from ..core.grid import voxel_keys
from ..core.lengths import BESIDE, NOTICED, PIER
from ..core.level import turn
from ..core.triangles import LEVEL, UPRIGHT, normals_and_areas
from ..simulation.bodies import UP
from ..simulation.footing import STEEPEST
from ..simulation.nearest import Nearest
from ..simulation.rays import MeshRays, unit
from .config import OPENING_TOLERANCE
from .regions import Regions
from .skin import Skin
from .viewers import Viewers

HIGHEST, WIDEST = 0.55, 1.6  # eye heights, and radii: no body passes a lesser opening
_THROAT = 0.45  # eye heights: an opening that is nowhere lower is a window
_AIMED = 0.45  # eye heights: a slit lies within this of the eye of whoever shoots through it
_FIELD = BESIDE  # radii of clear sight before a slit and behind it
_WALLED = -0.45, -0.3, 0.3, 0.38  # eye heights across a slit from its middle: there is wall
_ASIDE = 0, -1.2, 1.2  # radii along it, likewise: a table's leg and a barrel are no wall
_THICK, _FACING = 2, 0.7  # that wall is within so many radii, and faces the shot by this cosine
_JAMBS = 0.08, 0.16, 0.24  # eye heights beyond its ends, likewise: a baluster is narrower
_ASLANT = 0.1  # of a sill's or a lintel's normal, along the slit
_LONGEST = 3  # eye heights from its middle to such an end
_CRACK = 0.05  # eye heights: nobody aims down a deep gap that is narrower
_SHORT = 0.27  # eye heights: a gun cannot be swung in a shorter opening, and piles have many
_LINING = 4  # radii: a longer face lines no small hole, and is seen by some player
_ROW = 3  # eye heights from one slit of a row to the next, at most
_ABREAST = _THROAT / 2  # eye heights that its lining may be higher or lower by
_NEAR_CORNERS = 0.1 + 0.7 * np.eye(3)  # shares of each corner of a face
_FEWEST = 3  # such points in a piece's slit, as a crenel has sides: a chink in a pile has fewer
_ACROSS = turn((1, 0, 0), (np.arange(6) + 0.3) * np.pi / 6)


class Slits(NamedTuple):
    is_lining: np.ndarray  # for each spot: whether it lies inside one
    middles: np.ndarray  # points within them. The rest has a value for each of these
    ways: np.ndarray  # a clear one through it
    is_upright: np.ndarray

    @property
    def across(self) -> np.ndarray:
        return _across(self.ways, self.is_upright)


class _Open(NamedTuple):
    """As in Slits."""

    middles: np.ndarray
    ways: np.ndarray
    is_upright: np.ndarray


class _Walls(NamedTuple):
    model: MeshRays
    normals: np.ndarray  # of its faces
    avatar: Avatar


def slits_among(skin: Skin, at: np.ndarray, regions: Regions, viewers: Viewers) -> Slits:
    """Those that any of these spots lie in, and the rest of their rows."""
    at = at[_are_aimed_at(skin.points[at], viewers)]
    own, walls = skin.take(at), _Walls(viewers.model, viewers.places.normals, viewers.avatar)
    rows, is_open, slits = _gaps(own.points, own.normals, own.ahead, walls)
    at = at[rows]
    # The corners of a slit are part of it, though no line through them is clear.
    found = np.zeros(len(skin), bool)
    found[at] = np.isin(skin.faces[at], skin.faces[at[is_open]])
    if is_open.any():
        faces = _faces_beside(slits.middles, regions, viewers)
        more = _slits_on(regions.triangles[faces], regions.normals[faces], walls)
        slits = _Open(*map(np.concatenate, zip(slits, more)))
    return Slits(found, *slits)


def has_a_slit(triangles: np.ndarray, avatar: Avatar) -> bool:
    """At any height, since a piece does not tell where its floor is."""
    walls = _Walls(MeshRays.of(triangles), normals_and_areas(triangles)[0], avatar)
    return len(_slits_on(triangles, walls.normals, walls).middles) >= _FEWEST


def _are_aimed_at(points: np.ndarray, viewers: Viewers) -> np.ndarray:
    if not len(viewers.played):
        return np.ones(len(points), bool)
    # The nearest player may stand on a bank outside, so a lower one is sought too.
    eye = viewers.avatar.eye
    feet = np.array([viewers.nearest(points - UP * eye * down) for down in (0.5, 1)])
    return (np.abs(points[:, 1] - feet[..., 1] - eye) < _AIMED * eye).any(axis=0)


def _faces_beside(middles: np.ndarray, regions: Regions, viewers: Viewers) -> np.ndarray:
    """Those that may line the next slit of a row. Few players see into a small, deep one."""
    avatar, centers = viewers.avatar, regions.triangles.mean(axis=1)
    at = np.flatnonzero(regions.lengths < _LINING * avatar.radius)
    rows, gaps = Nearest(middles).to(centers[at])
    is_abreast = np.abs(centers[at, 1] - middles[rows, 1]) < _ABREAST * avatar.eye
    at = at[is_abreast & (gaps > WIDEST * avatar.radius) & (gaps < _ROW * avatar.eye)]
    return at[_are_aimed_at(centers[at], viewers)]


def _slits_on(triangles: np.ndarray, normals: np.ndarray, walls: _Walls) -> _Open:
    """Those that these faces line, with either side."""
    # Near their corners too, where a splayed slit is narrowest.
    points, r = (_NEAR_CORNERS @ triangles).reshape(-1, 3), walls.avatar.radius
    normals = normals.repeat(len(_NEAR_CORNERS), axis=0)
    keys = voxel_keys(points, NOTICED * r) + 31 * voxel_keys(normals, 1)
    at = np.unique(keys, return_index=True)[1]
    points, normals = np.tile(points[at], (2, 1)), np.vstack([normals[at], -normals[at]])
    lift = OPENING_TOLERANCE * r
    ahead = walls.model.cast(points + normals * lift, normals, walls.avatar.eye)[1] + lift
    return _gaps(points, normals, ahead, walls)[2]


def _gaps(
    points: np.ndarray, normals: np.ndarray, ahead: np.ndarray, walls: _Walls
) -> tuple[np.ndarray, np.ndarray, _Open]:
    """The spots that face a tight one, which of those are in a slit, and these slits."""
    model, avatar = walls.model, walls.avatar
    middles = points + normals * 2 * OPENING_TOLERANCE * avatar.radius
    up, down = (model.cast(middles, way, HIGHEST * avatar.eye)[1] for way in (UP, -UP))
    is_tight = up + down < _THROAT * avatar.eye
    middles[is_tight, 1] += (up[is_tight] - down[is_tight]) / 2
    steep = np.flatnonzero(~is_tight & (np.abs(normals[:, 1]) < STEEPEST))
    steep = steep[ahead[steep] < WIDEST * avatar.radius]
    middles[steep] = points[steep] + normals[steep] * ahead[steep, None] / 2
    is_tight[steep] = True
    is_upright = np.isin(np.flatnonzero(is_tight), steep)
    at, middles = np.flatnonzero(is_tight), middles[is_tight]

    ways, shut, far = 0 * middles, np.arange(len(at)), _FIELD * avatar.radius
    # A deep and narrow one is clear only along its own cheeks.
    is_cheek = (np.abs(normals[at, 1]) < UPRIGHT) & (ahead[at] > _CRACK * avatar.eye)
    cheeks = unit(np.cross(normals[at], UP)) * is_cheek[:, None]
    # And one that plunges, as a tower's does, only down its own sill.
    is_sloped = ~is_upright & (np.abs(normals[at, 1]) > STEEPEST) & (np.abs(normals[at, 1]) < LEVEL)
    sills = unit(np.cross(np.cross(normals[at], UP), normals[at])) * is_sloped[:, None]
    level = np.broadcast_to(_ACROSS[:, None], (len(_ACROSS), *middles.shape))
    for way in (*level, cheeks, sills):
        clear = shut[way[shut].any(axis=1)]
        clear = clear[~model.crosses(*(middles[clear] + way[clear] * end for end in (-far, far)))]
        # A splayed one may show its wall only to a look that is square to it, at its narrow end.
        for side in 1, -1:
            if not len(rows := clear[~ways[clear].any(axis=1)]):
                break
            rows = rows[_is_in_a_wall(middles[rows], side * way[rows], is_upright[rows], walls)]
            ways[rows] = way[rows]
        shut = np.setdiff1d(shut, clear[ways[clear].any(axis=1)])
    is_open = ways.any(axis=1)
    return at, is_open, _Open(middles[is_open], ways[is_open], is_upright[is_open])


def _across(ways: np.ndarray, is_upright: np.ndarray) -> np.ndarray:
    """From one long side of a slit toward the other."""
    return np.where(is_upright[:, None], np.cross(ways, UP), UP)


def _is_in_a_wall(
    middles: np.ndarray, ways: np.ndarray, is_upright: np.ndarray, walls: _Walls
) -> np.ndarray:
    """A gap between rails or chairs has no wall on both sides, and one in a pile no flat one."""
    model, avatar = walls.model, walls.avatar
    across = _across(ways, is_upright)
    along = np.cross(ways, across)
    beside = np.array(list(itertools.product(_WALLED, _ASIDE))) * (avatar.eye, avatar.radius)
    around = np.vstack([beside, beside[:, ::-1]])
    depths, at = np.full((len(around), len(middles)), np.nan), np.arange(len(middles))
    for row, (u, v) in zip(depths, around):  # until the first that meets no wall
        row[at] = _wall_at(middles[at] + across[at] * u + along[at] * v, ways[at], walls)[0]
        at = at[np.isfinite(row[at])]
    is_long = model.cast(middles, along)[1] + model.cast(middles, -along)[1] > _SHORT * avatar.eye
    below, above = (np.isfinite(own).all(axis=0) for own in np.split(depths[: len(beside)], 2))
    is_even, is_flat = (
        _off_plane(depths[: len(own)], own) < NOTICED * avatar.radius for own in (beside, around)
    )
    found = np.where(is_long, np.where(is_upright, is_even, below & above), is_flat)
    at = np.flatnonzero(below & ~found & ~is_upright & is_long)
    found[at] = _is_under_a_low_roof(middles[at], ways[at], walls)
    # Three walls will do: a parapet ends above it, a dome leans away, or a door is next to it.
    for toward, aside in (-along, across), (along, across), (-across, along), (across, along):
        at = np.flatnonzero(~found & (np.abs(ways[:, 1]) < UPRIGHT))
        for u, v in beside[beside[:, 0] < 0]:
            points = middles[at] - toward[at] * u + aside[at] * v
            at = at[np.isfinite(_wall_at(points, ways[at], walls)[0])]
        found[at] = _is_between_jambs(middles[at], ways[at], toward[at], walls)
    return found


def _off_plane(depths: np.ndarray, places: np.ndarray) -> np.ndarray:
    """How far each column of depths strays from one plane over these places. NaN if one is."""
    plane = np.insert(places, 0, 1, axis=1)
    return np.abs(depths - plane @ np.linalg.pinv(plane) @ depths).max(axis=0)


def _is_between_jambs(
    middles: np.ndarray, ways: np.ndarray, toward: np.ndarray, walls: _Walls
) -> np.ndarray:
    """With wall beyond both ends of its edge that lies `toward` a broad wall, and square, as no gap
    in a balustrade or a pile is. Unless the fourth side is its top, that is a pier, and no bar."""
    model, eye, r = walls.model, walls.avatar.eye, walls.avatar.radius
    depths, normals = _wall_at(middles - toward * _WALLED[1] * eye, ways, walls)

    def is_walled(way: np.ndarray, beyond: tuple[float, ...]) -> np.ndarray:
        found = np.isfinite(ends := model.cast(middles, way, _LONGEST * eye)[1])
        for more in beyond:
            points = middles[found] + way[found] * (ends[found, None] + more * eye)
            found[found] = np.abs(_wall_at(points, ways[found], walls)[0] - depths[found]) < r
        return found

    found = (toward[:, 1] < -LEVEL) | is_walled(-toward, PIER)
    # Along the wall itself, since a look that is askew would miss a thin jamb.
    along = unit(np.cross(normals, toward))
    for side in 1, -1:
        faces = model.cast(middles, side * toward, _LONGEST * eye)[0]
        slants = np.abs((walls.normals[faces] * along).sum(axis=1)) * (faces >= 0)
        found &= (slants < _ASLANT) & is_walled(side * along, _JAMBS)
    return found


def _is_under_a_low_roof(middles: np.ndarray, ways: np.ndarray, walls: _Walls) -> np.ndarray:
    """Seen from a side where a player has room to stand. Such a roof may rest on mere posts."""
    model, avatar = walls.model, walls.avatar
    inside = middles - ways * _FIELD * avatar.radius
    up, down = model.cast(inside, UP, _AIMED * avatar.eye)[1], model.cast(inside, -UP)[1]
    return np.isfinite(up) & (up + down > avatar.eye)


def _wall_at(points: np.ndarray, ways: np.ndarray, walls: _Walls) -> tuple[np.ndarray, ...]:
    """How deep a look past each point meets a wall that faces it, or NaN. And its normal."""
    thick = _THICK * walls.avatar.radius
    faces, met = walls.model.cast(points - ways * thick, ways, 2 * thick)
    normals = walls.normals[faces]
    is_wall = (faces >= 0) & (np.abs((normals * ways).sum(axis=1)) > _FACING)
    return np.where(is_wall, met, np.nan), normals
