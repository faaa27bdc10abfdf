"""Slits: which gaps in a model are made to be fired through."""

import itertools
from typing import NamedTuple

import numpy as np

from ..core.lengths import BESIDE, NOTICED
from ..core.level import turn
from ..core.triangles import UPRIGHT
from ..simulation.bodies import UP
from ..simulation.footing import STEEPEST
from ..simulation.rays import unit
from .config import OPENING_TOLERANCE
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
_ACROSS = turn((1, 0, 0), (np.arange(6) + 0.3) * np.pi / 6)


class Slits(NamedTuple):
    is_lining: np.ndarray  # for each spot: whether it lies inside one
    middles: np.ndarray  # points within them. The rest has a value for each of these
    ways: np.ndarray  # a clear one through it
    is_upright: np.ndarray

    @property
    def across(self) -> np.ndarray:
        return _across(self.ways, self.is_upright)


def slits_among(skin: Skin, at: np.ndarray, viewers: Viewers) -> Slits:
    """Those that any of these spots lie in."""
    model, avatar = viewers.model, viewers.avatar
    if len(viewers.played):
        # The nearest player may stand on a bank outside, so a lower one is sought too.
        feet = [viewers.nearest(skin.points[at] - UP * avatar.eye * down) for down in (0.5, 1)]
        offsets = skin.points[at, 1] - np.array(feet)[..., 1] - avatar.eye
        at = at[(np.abs(offsets) < _AIMED * avatar.eye).any(axis=0)]
    middles = skin.points[at] + skin.normals[at] * 2 * OPENING_TOLERANCE * avatar.radius
    up, down = (model.cast(middles, way, HIGHEST * avatar.eye)[1] for way in (UP, -UP))
    is_tight = up + down < _THROAT * avatar.eye
    middles[is_tight, 1] += (up[is_tight] - down[is_tight]) / 2
    steep = np.flatnonzero(~is_tight & (np.abs(skin.normals[at, 1]) < STEEPEST))
    steep = steep[skin.ahead[at[steep]] < WIDEST * avatar.radius]
    middles[steep] = (
        skin.points[at[steep]] + skin.normals[at[steep]] * skin.ahead[at[steep], None] / 2
    )
    is_tight[steep] = True
    is_upright = np.isin(np.flatnonzero(is_tight), steep)
    at, middles = at[is_tight], middles[is_tight]

    ways, shut, far = 0 * middles, np.arange(len(at)), _FIELD * avatar.radius
    # A deep and narrow one is clear only along its own cheeks.
    is_cheek = (np.abs(skin.normals[at, 1]) < UPRIGHT) & (skin.ahead[at] > _CRACK * avatar.eye)
    cheeks = unit(np.cross(skin.normals[at], UP)) * is_cheek[:, None]
    for way in (*np.broadcast_to(_ACROSS[:, None], (len(_ACROSS), *middles.shape)), cheeks):
        clear = shut[way[shut].any(axis=1)]
        clear = clear[~model.crosses(*(middles[clear] + way[clear] * end for end in (-far, far)))]
        # A splayed one may show its wall only to a look that is square to it, at its narrow end.
        for side in 1, -1:
            rows = clear[~ways[clear].any(axis=1)]
            rows = rows[_is_in_a_wall(middles[rows], side * way[rows], is_upright[rows], viewers)]
            ways[rows] = way[rows]
        shut = np.setdiff1d(shut, clear[ways[clear].any(axis=1)])
    is_open = ways.any(axis=1)
    # The corners of a slit are part of it, though no line through them is clear.
    found = np.zeros(len(skin), bool)
    found[at] = np.isin(skin.faces[at], skin.faces[at[is_open]])
    return Slits(found, middles[is_open], ways[is_open], is_upright[is_open])


def _across(ways: np.ndarray, is_upright: np.ndarray) -> np.ndarray:
    """From one long side of a slit toward the other."""
    return np.where(is_upright[:, None], np.cross(ways, UP), UP)


def _is_in_a_wall(
    middles: np.ndarray, ways: np.ndarray, is_upright: np.ndarray, viewers: Viewers
) -> np.ndarray:
    """A gap between rails or chairs has no wall on both sides, and one in a pile no flat one."""
    model, avatar = viewers.model, viewers.avatar
    across = _across(ways, is_upright)
    along = np.cross(ways, across)
    beside = np.array(list(itertools.product(_WALLED, _ASIDE))) * (avatar.eye, avatar.radius)
    around = np.vstack([beside, beside[:, ::-1]])
    depths, at = np.full((len(around), len(middles)), np.nan), np.arange(len(middles))
    for row, (u, v) in zip(depths, around):  # until the first that meets no wall
        row[at] = _wall_at(middles[at] + across[at] * u + along[at] * v, ways[at], viewers)[0]
        at = at[np.isfinite(row[at])]
    is_long = model.cast(middles, along)[1] + model.cast(middles, -along)[1] > _SHORT * avatar.eye
    below, above = (np.isfinite(own).all(axis=0) for own in np.split(depths[: len(beside)], 2))
    is_even, is_flat = (
        _off_plane(depths[: len(own)], own) < NOTICED * avatar.radius for own in (beside, around)
    )
    found = np.where(is_long, np.where(is_upright, is_even, below & above), is_flat)
    # A parapet or a low wall ends soon above it, and a dome leans away.
    at = np.flatnonzero(below & ~found & ~is_upright)
    found[at] = _is_between_jambs(middles[at], ways[at], viewers)
    found[at] |= is_long[at] & _is_under_a_low_roof(middles[at], ways[at], viewers)
    return found


def _off_plane(depths: np.ndarray, places: np.ndarray) -> np.ndarray:
    """How far each column of depths strays from one plane over these places. NaN if one is."""
    plane = np.insert(places, 0, 1, axis=1)
    return np.abs(depths - plane @ np.linalg.pinv(plane) @ depths).max(axis=0)


def _is_between_jambs(middles: np.ndarray, ways: np.ndarray, viewers: Viewers) -> np.ndarray:
    """With wall beyond both its ends, and level, as no gap in a balustrade or a pile is."""
    model, eye = viewers.model, viewers.avatar.eye
    # Along the wall itself, since a look that is askew would miss a thin jamb.
    depths, normals = _wall_at(middles + UP * _WALLED[1] * eye, ways, viewers)
    along, found = unit(np.cross(normals, UP)), np.ones(len(middles), bool)
    for side in 1, -1:
        lining = viewers.places.normals[model.cast(middles, side * UP)[0]]
        found &= np.abs((lining * along).sum(axis=1)) < _ASLANT
        ends = model.cast(middles, side * along, _LONGEST * eye)[1]
        found &= np.isfinite(ends)
        for beyond in _JAMBS:
            jambs = middles[found] + side * along[found] * (ends[found, None] + beyond * eye)
            offsets = _wall_at(jambs, ways[found], viewers)[0] - depths[found]
            found[found] = np.abs(offsets) < viewers.avatar.radius
    return found


def _is_under_a_low_roof(middles: np.ndarray, ways: np.ndarray, viewers: Viewers) -> np.ndarray:
    """Seen from a side where a player has room to stand. Such a roof may rest on mere posts."""
    model, avatar = viewers.model, viewers.avatar
    inside = middles - ways * _FIELD * avatar.radius
    up, down = model.cast(inside, UP, _AIMED * avatar.eye)[1], model.cast(inside, -UP)[1]
    return np.isfinite(up) & (up + down > avatar.eye)


def _wall_at(points: np.ndarray, ways: np.ndarray, viewers: Viewers) -> tuple[np.ndarray, ...]:
    """How deep a look past each point meets a wall that faces it, or NaN. And its normal."""
    thick = _THICK * viewers.avatar.radius
    faces, met = viewers.model.cast(points - ways * thick, ways, 2 * thick)
    normals = viewers.places.normals[faces]
    is_wall = (faces >= 0) & (np.abs((normals * ways).sum(axis=1)) > _FACING)
    return np.where(is_wall, met, np.nan), normals
