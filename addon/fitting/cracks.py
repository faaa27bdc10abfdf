"""Cracks: where boxes that cover the spots on both sides leave a wall open."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..core.editing import OVERLAP
from ..core.grid import touching
from ..core.jobs import Job
from ..core.kinds import STOPS_SHOTS
from ..core.lengths import WIDTH
from ..core.level import Box, Level
from ..core.triangles import LEVEL
from ..core.weld import separations
from ..simulation.bodies import UP
from ..simulation.rays import BoxRays, unit
from .config import Config
from .regions import Regions
from .skin import Skin

# Across a spot's square, with no two in one row or column: a crack of a 13th of it holds one.
_TRIED = (np.arange(13)[:, None] * (1, 5) % 13 + 0.5) / 13 - 0.5
_ASIDE = -0.75, -0.5, -0.25, 0.25, 0.5, 0.75  # spacings
_BENT = 0.5  # of what distance adds to the tolerance: a vault bends away from a spot's square
_DEEPEST = WIDTH  # radii: nobody notices a notch in a wall, if a box closes it within this
_ON_SURFACE, _GOES_ON = 0.01, 0.3  # reaches. The latter allows for a slight bend
CHINK = 3  # spots in a crack: fewer get no Wall, and a Floor only if none is near
_BATCH = 2500  # spots between two reports of progress


def squares_of(
    skin: Skin, rows: np.ndarray
) -> Iterator[tuple[float, np.ndarray, np.ndarray, np.ndarray]]:
    """In batches: the progress, each point's spot, the points, and the two sides of its square."""
    for first in range(0, len(rows), _BATCH):
        at = rows[first : first + _BATCH].repeat(len(_TRIED))
        normals = skin.normals[at]
        across = unit(np.cross(normals, np.where(np.abs(normals[:, 1:2]) > LEVEL, (0, 0, 1), UP)))
        ways = np.stack([across, np.cross(normals, across)]) * skin.spacings[at, None]
        shares = np.tile(_TRIED.T, len(at) // len(_TRIED))[..., None]
        yield first / len(rows), at, skin.points[at] + (ways * shares).sum(axis=0), ways


def bare_spots(skin: Skin, parts: list[tuple[np.ndarray, np.ndarray]], weight: float = 1) -> Skin:
    """New spots at points, each like the one in its row. They have no air, and allow no miss."""
    at, points = map(np.concatenate, zip((np.empty(0, np.int64), np.empty((0, 3))), *parts))
    like = skin.take(at)
    return replace(
        like,
        points=points,
        air=like.air * 0 - 1,
        beside=like.beside * 0,
        weights=like.weights * 0 + weight,
    )


def cracks_in(
    skin: Skin, rows: np.ndarray, boxes: list[Box], regions: Regions, config: Config
) -> Job[Skin]:
    """New spots, in the cracks around those `rows` of wall."""
    deepest, coarsened = (
        _DEEPEST * config.avatar.radius,
        (skin.reach - config.wall_tolerance).clip(0),
    )
    rays, parts = BoxRays(Level.of(boxes), STOPS_SHOTS), []

    def is_on(points: np.ndarray, at: np.ndarray, reaches: float = _ON_SURFACE) -> np.ndarray:
        return ~regions.rays.is_clear(points, reaches * skin.reach[at] + _BENT * coarsened[at])

    def is_shut(points: np.ndarray, at: np.ndarray, way: int = 1) -> np.ndarray:
        """To a shot into the wall, or out of it: none meets the box that it starts in."""
        out = skin.slack[at] + skin.reach[at] + (skin.points[at, 1] - skin.lids[at]).clip(0)
        depths = out + np.minimum(skin.depths[at], deepest)
        starts = points + skin.normals[at] * (out if way > 0 else -depths)[:, None]
        return rays.cast(starts, -way * skin.normals[at], out + depths).distances < out + depths

    for progress, at, points, ways in squares_of(skin, rows):
        yield progress
        bare = np.flatnonzero(~is_shut(points, at))
        bare = bare[is_on(points[bare], at[bare]) & ~is_shut(points[bare], at[bare], -1)]
        # At an outline a box may end short. A crack lies within a sheet, or between two boxes.
        goes_on, is_between = np.ones((2, 2, len(bare)), bool)
        for number, way in enumerate(ways[:, bare]):
            for share in _ASIDE:
                goes_on[number] &= is_on(points[bare] + way * share, at[bare], _GOES_ON)
            for share in _ASIDE[0], _ASIDE[-1]:
                is_between[number] &= is_shut(points[bare] + way * share, at[bare])
        is_within = goes_on.all(axis=0) & skin.is_sheet[at[bare]]
        bare = bare[is_within | (goes_on & is_between).any(axis=0)]
        parts.append((at[bare], points[bare]))
    return bare_spots(skin, parts)


def lapped(walls: list[Box], slopes: list[Box], crack: float) -> list[Box]:
    """Each Wall that all but touches a Ramp's box runs on into it, since that cannot grow."""
    level, found = Level.of(walls + slopes), list(walls)
    pairs = np.sort(touching(*level.bounds, crack), axis=1)
    is_ramp = pairs >= len(walls)
    own, other = pairs[~is_ramp[:, 0] & is_ramp[:, 1] & STOPS_SHOTS[level.kinds[pairs[:, 1]]]].T
    apart = separations(level, own, other)
    widths = np.maximum(apart, separations(level, other, own)).max(axis=1, initial=-np.inf)
    growth = np.zeros((len(walls), 2, 3))
    for n in np.flatnonzero((widths > -OVERLAP / 2) & (widths < crack)):
        axis = int(apart[n].argmax())
        is_upper = int(walls[own[n]].local(level.centers[other[n]])[axis] > 0)
        growth[own[n], is_upper, axis] = max(growth[own[n], is_upper, axis], widths[n] + OVERLAP)
    growth[:, 1, 1] = 0  # a higher top might be in a climber's way
    for row in np.flatnonzero(growth.any(axis=(1, 2))):
        low, high = walls[row].span() + growth[row] * [[-1], [1]]
        found[row] = Box.spanning(low, high, walls[row].yaw, walls[row].kind)
    return found
