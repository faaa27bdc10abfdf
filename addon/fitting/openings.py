"""Openings: slits, which are shot through, and doors. No tolerance or budget lets a box in."""

import itertools
from dataclasses import replace

import numpy as np

from ..core.grid import voxel_keys
from ..core.jobs import Job, within
from ..core.lengths import BESIDE, NOTICED, WIDTH
from ..core.level import turn
from ..simulation.bodies import UP
from ..simulation.footing import STEEPEST
from ..simulation.nearest import Nearest
from .config import FRAME_TOLERANCE, OPENING_TOLERANCE, TOLERANCE, Config
from .regions import Regions
from .skin import SPACING, UPRIGHT, Skin, joined, probed
from .viewers import Viewers

_HEIGHT, _WIDTH = 0.55, 1.6  # eye heights, and radii: no body passes a lesser opening
_AIMED = 0.45  # eye heights: a slit lies within this of the eye of whoever shoots through it
_FIELD = BESIDE  # radii of clear sight before a slit and behind it
_WALLED = -0.45, -0.3, 0.3, 0.38  # eye heights across a slit from its middle: there is wall
_ASIDE = 0, -0.5, 0.5  # radii along it, likewise: a table's leg and a mug are no wall
_THICK, _FACING = 2, 0.7  # that wall is within so many radii, and faces the shot by this cosine
_SHORT = 0.27  # eye heights: a gun cannot be swung in a shorter opening, and piles have many
_CLOSER = 3  # times as close as elsewhere: the spots in and around a slit
_WIDEST_DOOR = 3 * WIDTH  # radii: a box that stands out a little is not felt in a wider one
_DEEPEST_JAMB, _LEAST_JAMB = BESIDE, 0.4  # radii across, and eye heights times radii of area
_PARALLEL = 0.99  # the cosine between two jambs
_ALONG = np.linspace(-2, 2, 13)  # radii from a slit's middle: as far as a thick wall goes
_ACROSS = turn((1, 0, 0), (np.arange(6) + 0.3) * np.pi / 6)


def with_doors(skin: Skin, regions: Regions, viewers: Viewers, config: Config) -> Job[Skin]:
    """With close spots, which keep boxes out, on jambs: narrow upright faces that face another."""
    avatar, r = config.avatar, config.avatar.radius
    labels = regions.labels[skin.faces]
    is_jamb = skin.stops & (np.abs(skin.normals[:, 1]) < UPRIGHT) & _is_close(skin, config)
    is_jamb &= (skin.ahead > 2 * r) & (skin.ahead < _WIDEST_DOOR * r)
    is_jamb &= regions.widths[skin.faces] < _DEEPEST_JAMB * r
    is_jamb &= regions.totals[skin.faces] > _LEAST_JAMB * avatar.eye * r
    at = np.flatnonzero(is_jamb)
    starts = skin.points[at] + skin.normals[at] * r
    facing = viewers.places.normals[viewers.model.cast(starts, skin.normals[at])[0]]
    at = at[np.abs((facing * skin.normals[at]).sum(axis=1)) > _PARALLEL]
    if not len(at):
        return skin
    faces, close = (
        np.flatnonzero(np.isin(regions.labels, labels[at])),
        _close(config, OPENING_TOLERANCE),
    )
    job = probed(regions, faces, TOLERANCE * r, lambda _, around: around * 0, viewers, close)
    jambs = yield from job
    return joined([skin, replace(jambs, stops=jambs.stops & False)])


def _close(config: Config, radii: float) -> Config:
    tolerance = min(radii * config.avatar.radius, config.wall_tolerance)
    return replace(config, tolerance=tolerance, detail=1.0, looseness=1.0)


def with_slits(skin: Skin, regions: Regions, viewers: Viewers, config: Config) -> Job[Skin]:
    """With closer spots in each slit, which keep boxes out, and around it, which ask for boxes."""
    yield 0.0
    in_slit, middles, ways, is_upright = _lining(skin, viewers, config)
    if not in_slit.any():
        return skin
    yield 0.3
    r, spacing = (
        config.avatar.radius,
        SPACING * min(config.wall_tolerance, TOLERANCE * config.avatar.radius),
    )
    # Spots miss a narrow face, and one that no eye sees. A look along the slit does not.
    along = (middles[:, None] + ways[:, None] * _ALONG[:, None] * r).reshape(-1, 3)
    kept = np.unique(voxel_keys(along, spacing / _CLOSER), return_index=True)[1]
    along, kept, most = along[kept], kept // len(_ALONG), _HEIGHT * config.avatar.eye
    across = _across(ways, is_upright)[kept]
    (above, up), (below, down) = (regions.rays.cast(along, way, most) for way in (across, -across))
    # A loophole's cheeks limit the field of fire as far as they go, though they part widely.
    at = np.flatnonzero(np.where(is_upright[kept], np.maximum(up, down), up + down) < most)
    faces = np.unique(np.concatenate([skin.faces[in_slit], above[at], below[at]]))
    viewers = viewers.also_at(np.vstack([middles, along[at]]))
    ends = along[at] + across[at] * up[at, None], along[at] - across[at] * down[at, None]
    lining = Nearest(np.vstack([skin.points[in_slit], *ends]))

    def wanted(points: np.ndarray, around: np.ndarray) -> np.ndarray:
        return np.where(lining.to(points)[1] - around < spacing, 0, 8 * spacing)

    def near_it(faces: np.ndarray, radii: float) -> Job[Skin]:
        found = yield from probed(
            regions, faces, spacing / _CLOSER, wanted, viewers, _close(config, radii)
        )
        return found.take(lining.to(found.points)[1] < spacing)

    inside = yield from within(near_it(faces, OPENING_TOLERANCE), 0.3, 0.6)
    at = np.flatnonzero(skin.stops & ~in_slit & _is_close(skin, config))
    at = at[lining.to(skin.points[at])[1] < 2 * skin.spacings[at]]
    frame = yield from within(near_it(np.setdiff1d(skin.faces[at], faces), FRAME_TOLERANCE), 0.6, 1)
    beside = frame.beside.clip(max=2 * OPENING_TOLERANCE * r)
    return joined(
        [
            replace(skin, beside=np.where(in_slit, skin.reach, skin.beside)),
            replace(inside, stops=inside.stops & False, slack=inside.slack / 4),
            replace(
                frame,
                slack=frame.slack.clip(max=2 * OPENING_TOLERANCE * r),
                beside=beside,
                weights=frame.weights / _CLOSER,
            ),
        ]
    )


def _is_close(skin: Skin, config: Config) -> np.ndarray:
    return skin.spacings < 2 * SPACING * config.wall_tolerance * config.looseness


def _lining(skin: Skin, viewers: Viewers, config: Config) -> tuple[np.ndarray, ...]:
    """Which spots lie inside a slit. Also points in its middle, a clear way through each, and
    whether it is upright there."""
    model, avatar = viewers.model, viewers.avatar
    at = np.flatnonzero(skin.stops & _is_close(skin, config))
    if len(viewers.played):
        eyes = viewers.nearest(skin.points[at] - UP * avatar.eye / 2)[:, 1] + avatar.eye
        at = at[np.abs(skin.points[at, 1] - eyes) < _AIMED * avatar.eye]
    middles = skin.points[at] + skin.normals[at] * 2 * OPENING_TOLERANCE * avatar.radius
    up, down = (model.cast(middles, way, _HEIGHT * avatar.eye)[1] for way in (UP, -UP))
    is_tight = up + down < _HEIGHT * avatar.eye
    middles[is_tight, 1] += (up[is_tight] - down[is_tight]) / 2
    steep = np.flatnonzero(~is_tight & (np.abs(skin.normals[at, 1]) < STEEPEST))
    steep = steep[skin.ahead[at[steep]] < _WIDTH * avatar.radius]
    middles[steep] = (
        skin.points[at[steep]] + skin.normals[at[steep]] * skin.ahead[at[steep], None] / 2
    )
    is_tight[steep] = True
    is_upright = np.isin(np.flatnonzero(is_tight), steep)
    at, middles = at[is_tight], middles[is_tight]

    ways, shut, far = 0 * middles, np.arange(len(at)), _FIELD * avatar.radius
    for way in _ACROSS:
        clear = shut[~model.crosses(middles[shut] - way * far, middles[shut] + way * far)]
        # A splayed loophole shows its wall only to a look that is square to it, at its narrow end.
        for side, rows in (way, clear), (-way, clear[is_upright[clear]]):
            looks = np.broadcast_to(side, (len(rows), 3))
            ways[rows[_is_in_a_wall(middles[rows], looks, is_upright[rows], viewers)]] = way
        shut = np.setdiff1d(shut, clear[ways[clear].any(axis=1) | ~is_upright[clear]])
    is_open = ways.any(axis=1)
    # The corners of a slit are part of it, though no line through them is clear.
    found = np.zeros(len(skin), bool)
    found[at] = np.isin(skin.faces[at], skin.faces[at[is_open]])
    return found, middles[is_open], ways[is_open], is_upright[is_open]


def _across(ways: np.ndarray, is_upright: np.ndarray) -> np.ndarray:
    """From one long side of a slit toward the other."""
    return np.where(is_upright[:, None], np.cross(ways, UP), UP)


def _is_in_a_wall(
    middles: np.ndarray, ways: np.ndarray, is_upright: np.ndarray, viewers: Viewers
) -> np.ndarray:
    """A gap between rails or chairs has no wall on both sides, and one in a pile no flat one."""
    model, avatar = viewers.model, viewers.avatar
    across = _across(ways, is_upright)
    along, thick = np.cross(ways, across), _THICK * avatar.radius
    beside = np.array(list(itertools.product(_WALLED, _ASIDE))) * (avatar.eye, avatar.radius)
    around, depths = np.vstack([beside, beside[:, ::-1]]), []
    for u, v in around:
        faces, met = model.cast(middles + across * u + along * v - ways * thick, ways, 2 * thick)
        facing = np.abs((viewers.places.normals[faces] * ways).sum(axis=1))
        depths.append(np.where((faces >= 0) & (facing > _FACING), met, np.nan))
    plane = np.insert(around, 0, 1, axis=1)
    off_plane = np.abs(depths - plane @ np.linalg.pinv(plane) @ depths)
    is_long = sum(model.cast(middles, along * side)[1] for side in (1, -1)) > _SHORT * avatar.eye
    is_flat = (off_plane < NOTICED * avatar.radius).all(axis=0)
    return np.where(is_long, np.isfinite(depths[: len(beside)]).all(axis=0), is_flat)
