"""Openings: slits, which are shot through, and doors. No tolerance or budget lets a box in."""

from dataclasses import replace

import numpy as np

from ..core.avatar import Avatar
from ..core.grid import voxel_keys
from ..core.jobs import Job, within
from ..core.lengths import BESIDE, WIDTH
from ..core.triangles import LEVEL, UPRIGHT
from ..simulation.bodies import UP
from ..simulation.nearest import Nearest
from ..simulation.rays import unit
from .config import FRAME_TOLERANCE, OPENING_TOLERANCE, TOLERANCE, Config
from .regions import Regions
from .skin import SPACING, Skin, joined, probed
from .slits import HIGHEST, WIDEST, Slits, slits_among
from .viewers import Viewers

_TO_JAMB = 2  # spacings along a slit, within which its end is sought from each point in it
_CLOSER = 3  # times as close as elsewhere: the spots in and around a slit
_WIDEST_DOOR = 3 * WIDTH  # radii: a box that stands out a little is not felt in a wider one
_DEEPEST_JAMB, _LOWEST_JAMB = BESIDE, 0.4  # radii across, and eye heights high
_PLANK = 0.2  # eye heights: a lower face is the edge of a board or a shelf, however long it is
_THINNEST = 0.2  # radii: a jamb has at least the area that it would in a wall so thick
_SHORT = 0.1  # radii that a box may end short of a jamb, or twice that if it leaves only scraps
_PARALLEL = 0.99  # the cosine between two jambs
_ALONG = np.linspace(-2, 2, 13)  # radii from a slit's middle: as far as a thick wall goes


def with_doors(skin: Skin, regions: Regions, viewers: Viewers, config: Config) -> Job[Skin]:
    """With close spots, which keep boxes out, on the jambs, lintels and sills of openings."""
    if not len(at := _jambs(skin, regions, viewers, config)):
        return skin
    r, close = config.avatar.radius, _close(config, OPENING_TOLERANCE)
    piers = at[(skin.depths[at] > r) & _is_square(regions)[skin.faces[at]]]
    faces = np.append(skin.faces[at], _lintels_and_sills(skin.take(piers), regions, config.avatar))
    faces = np.flatnonzero(np.isin(regions.labels, regions.labels[faces]))
    job = probed(regions, faces, TOLERANCE * r, lambda _, around: around * 0, viewers, close)
    reveals = yield from job
    # Or one box does for the piers of two storeys, whose windows differ.
    reach = skin.reach.copy()
    reach[piers] = reach[piers].clip(max=_SHORT * r * config.looseness)
    return joined([replace(skin, reach=reach), replace(reveals, stops=reveals.stops & False)])


def _jambs(skin: Skin, regions: Regions, viewers: Viewers, config: Config) -> np.ndarray:
    """The spots on narrow upright faces that face another."""
    eye, r, widths = config.avatar.eye, config.avatar.radius, regions.widths[skin.faces]
    is_jamb = skin.stops & (np.abs(skin.normals[:, 1]) < UPRIGHT) & _is_close(skin, config)
    is_jamb &= (skin.ahead > WIDEST * r) & (skin.ahead < _WIDEST_DOOR * r)
    is_jamb &= (widths < _DEEPEST_JAMB * r) & (_heights(regions)[skin.faces] > _PLANK * eye)
    # In a thin wall it is no wider than a table's leg, but has a pier behind it.
    across = np.where(skin.depths > r, widths / 2, r).clip(_THINNEST * r, r)
    at = np.flatnonzero(is_jamb & (regions.totals[skin.faces] > _LOWEST_JAMB * eye * across))
    starts = skin.points[at] + skin.normals[at] * r
    facing = viewers.places.normals[viewers.model.cast(starts, skin.normals[at])[0]]
    return at[np.abs((facing * skin.normals[at]).sum(axis=1)) > _PARALLEL]


def _lintels_and_sills(jambs: Skin, regions: Regions, avatar: Avatar) -> np.ndarray:
    """Their faces. A sill that a player fits over is a floor, and is fitted as one."""
    middles = jambs.points + jambs.normals * jambs.ahead[:, None] / 2
    (lintels, up), (sills, down) = (
        regions.rays.cast(middles, way, avatar.eye) for way in (UP, -UP)
    )
    faces = np.append(lintels[lintels >= 0], sills[up + down < avatar.eye])
    is_narrow = regions.widths[faces] < _DEEPEST_JAMB * avatar.radius
    return faces[is_narrow & (np.abs(regions.normals[faces, 1]) > LEVEL)]


def _heights(regions: Regions) -> np.ndarray:
    """For each face, that of its region."""
    heights, ends = regions.triangles[..., 1], np.full((len(regions.labels), 2), -np.inf)
    np.maximum.at(ends, regions.labels, np.column_stack([-heights.min(1), heights.max(1)]))
    return ends.sum(axis=1)[regions.labels]


def _is_square(regions: Regions) -> np.ndarray:
    """For each face, whether all its region's edges are level or upright, as a box's are."""
    rises = np.abs(unit(np.diff(regions.creases.ends, axis=1)[:, 0])[:, 1])
    slanting = regions.creases.faces[(rises > UPRIGHT) & (rises < LEVEL)]
    return ~np.isin(regions.labels, regions.labels[slanting])


def _close(config: Config, radii: float) -> Config:
    tolerance = min(radii * config.avatar.radius, config.wall_tolerance)
    return replace(config, tolerance=tolerance, detail=1.0, looseness=1.0)


def with_slits(skin: Skin, regions: Regions, viewers: Viewers, config: Config) -> Job[Skin]:
    """With closer spots in each slit, which keep boxes out, and around it, which ask for boxes."""
    yield 0.0
    at = np.flatnonzero(skin.stops & _is_close(skin, config))
    slits = slits_among(skin, at, regions, viewers)
    if not (in_slit := slits.is_lining).any():
        return skin
    yield 0.3
    r = config.avatar.radius
    spacing = SPACING * min(config.wall_tolerance, TOLERANCE * r)
    within_them, met, faces, normals = _looks(slits, regions, spacing, config.avatar)
    sides = regions.sides(skin.faces[in_slit], skin.normals[in_slit])
    sides = np.append(regions.sides(faces, normals), sides)
    faces = np.union1d(skin.faces[in_slit], faces)
    viewers = viewers.also_at(np.vstack([slits.middles, within_them]))
    lining = Nearest(np.vstack([skin.points[in_slit], met]))

    def wanted(points: np.ndarray, around: np.ndarray) -> np.ndarray:
        return np.where(lining.to(points)[1] - around < spacing, 0, 8 * spacing)

    def near_it(faces: np.ndarray, radii: float) -> Job[Skin]:
        # A small hole needs a spot in the middle of each edge: no air fits into its corners.
        found = yield from probed(
            regions, faces, spacing / _CLOSER, wanted, viewers, _close(config, radii), fewest=2
        )
        return found.take(lining.to(found.points)[1] < spacing)

    inside = yield from within(near_it(faces, OPENING_TOLERANCE), 0.3, 0.6)
    # The back of a sheet that lines a slit is not in it, and has to leave room for its box.
    inside = inside.take(np.isin(regions.sides(inside.faces, inside.normals), sides))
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


def _looks(
    slits: Slits, regions: Regions, spacing: float, avatar: Avatar
) -> tuple[np.ndarray, ...]:
    """Points all through the slits, and the points and faces that are met from those, with their
    normals. Spots miss a narrow face, and one that no eye sees."""
    along = slits.middles[:, None] + slits.ways[:, None] * _ALONG[:, None] * avatar.radius
    kept = np.unique(voxel_keys(along := along.reshape(-1, 3), spacing / _CLOSER), True)[1]
    along, kept, most = along[kept], kept // len(_ALONG), HIGHEST * avatar.eye
    across = slits.across[kept]
    up, down = (regions.rays.cast(along, way, most)[1] for way in (across, -across))
    # A loophole's cheeks limit the field of fire as far as they go, though they part widely.
    at = np.flatnonzero(np.where(slits.is_upright[kept], np.maximum(up, down), up + down) < most)
    lengthwise = np.cross(slits.ways[kept], across)[at]
    starts = np.tile(along[at], (4, 1))
    ways = np.vstack([across[at], -across[at], lengthwise, -lengthwise])
    faces, gaps = regions.rays.cast(
        starts, ways, np.repeat([most, _TO_JAMB * spacing], 2 * len(at))
    )
    starts, ways, faces, gaps = (own[faces >= 0] for own in (starts, ways, faces, gaps))
    normals = regions.normals[faces]
    normals *= -np.sign((normals * ways).sum(axis=1, keepdims=True))
    return along[at], starts + ways * gaps[:, None], faces, normals


def _is_close(skin: Skin, config: Config) -> np.ndarray:
    return skin.spacings < 2 * SPACING * config.wall_tolerance * config.looseness
