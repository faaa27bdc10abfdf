"""Cracks: where boxes that cover the spots on both sides leave a wall or a floor open."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..checks.box_gaps import gaps
from ..checks.floor_cracks import floor_cracks, run_on
from ..checks.probe import Probe
from ..core.avatar import Avatar
from ..core.editing import OVERLAP
from ..core.grid import touching
from ..core.jobs import Job
from ..core.kinds import CARRIES, STOPS_SHOTS, Kind
from ..core.lengths import WIDTH
from ..core.level import Box, Level
from ..core.triangles import LEVEL
from ..core.weld import separations
from ..simulation.bodies import UP
from ..simulation.rays import BoxRays, unit
from ..simulation.world import Ground, World
from .config import Config
from .regions import Regions
from .skin import Skin
from .underfoot import has_room

# Across a spot's square, with no two in one row or column: a crack of a 13th of it holds one.
_TRIED = (np.arange(13)[:, None] * (1, 5) % 13 + 0.5) / 13 - 0.5
_ASIDE = -0.75, -0.5, -0.25, 0.25, 0.5, 0.75  # spacings
_BENT = 0.5  # of what distance adds to the tolerance: a vault bends away from a spot's square
_DEEPEST = WIDTH  # radii: nobody notices a notch in a wall, if a box closes it within this
_TO_WALL = 2  # spacings: the body's radius, and a wall that is askew to the spots
_ON_GROUND = 0.1  # drops: uneven ground bends away from a spot's square
_BENDS = 0.15  # drops: the same, a radius away
_ON_SURFACE, _GOES_ON = 0.01, 0.3  # reaches. The latter allows for a slight bend
CHINK = 3  # spots in a crack: fewer get no Wall, and a Floor only if none is near
_ALONG_SHAFT = np.linspace(-0.4, 0.4, 5)  # of its length: a crate may stand at its middle
_BATCH = 2500  # spots between two reports of progress


def _tried(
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


def holes_in(
    skin: Skin, rows: np.ndarray, boxes: list[Box], regions: Regions, config: Config
) -> Job[Skin]:
    """New spots around those `rows` of floor, where no box lies within a step above or below."""
    drop = config.avatar.step + config.floor_tolerance
    rays, parts = BoxRays(Level.of(boxes), CARRIES), []
    # Ground, or a floor that is not being fitted, may go on from one that is.
    is_own = np.isin(regions.labels, regions.labels[skin.faces[rows]])
    for progress, at, points, ways in _tried(skin, rows):
        yield progress

        def carries(points: np.ndarray) -> np.ndarray:
            return rays.cast(points + UP * drop, -UP, 2 * drop).distances < 2 * drop

        def is_no_brink(points: np.ndarray, way: np.ndarray) -> np.ndarray:
            waists = points + UP * config.avatar.eye / 2
            return carries(points + way) | regions.rays.crosses(waists, waists + _TO_WALL * way)

        bare = np.flatnonzero(~carries(points))
        bare = bare[~regions.rays.is_clear(points[bare], _ON_GROUND * drop)]
        bare = bare[has_room(points[bare], regions.rays, config)]
        # At a brink a box may end short, by up to a radius. A hole has floor or wall on both sides.
        sides = [[is_no_brink(points[bare], way * n) for n in (1, -1)] for way in ways[:, bare]]
        out = ways[:, bare] / skin.spacings[at[bare], None] * (config.avatar.radius + _BENDS * drop)
        around = points[bare] + np.vstack([out, -out])
        is_inland = ~regions.rays.is_clear(around.reshape(-1, 3), _BENDS * drop).reshape(4, -1)
        faces = regions.rays.cast(points[bare] + UP * _ON_GROUND * drop, -UP)[0]
        bare = bare[np.all(sides, axis=1).any(axis=0) | is_inland.all(axis=0) & is_own[faces]]
        parts.append((at[bare], points[bare]))
    return bare_spots(skin, parts)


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

    for progress, at, points, ways in _tried(skin, rows):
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


def bridged(boxes: list[Box], slopes: list[Box], avatar: Avatar) -> list[Box]:
    """A Floor or a Step runs on under its neighbour, where a player would drop in between them."""
    probe, found = Probe(World(Level.of(boxes + slopes), avatar, Ground(None)), None), list(boxes)
    for gap, _ in floor_cracks(probe):
        for row in sorted((gap.a, gap.b), key=lambda own: probe.high[own, 1]):
            if row < len(boxes) and not probe.pushes[row]:
                wider = run_on(probe, gap, row)
                spans = np.array([wider.span(), found[row].span()])
                low, high = spans[:, 0].min(axis=0), spans[:, 1].max(axis=0)
                found[row] = Box.spanning(low, high, wider.yaw, wider.kind)
                break
    return found + _planks(probe)


def _planks(probe: Probe) -> list[Box]:
    """A Step over each shaft between a floor and a wall that is too narrow for the body. The game
    carries only the player's middle, so it would let them drop in, and hold them there."""
    avatar, r, tops = probe.avatar, probe.avatar.radius, probe.high[:, 1]
    pairs = probe.pairs(probe.carries | probe.pushes, WIDTH * r)
    floor, wall = np.vstack([pairs, pairs[:, ::-1]]).T
    is_beside = (tops[wall] > tops[floor] + avatar.step) & (probe.low[wall, 1] < tops[floor])
    pairs = np.column_stack([floor, wall])[is_beside & probe.carries[floor] & probe.pushes[wall]]
    found: list[Box] = []
    shafts = [gap for gap in gaps(probe, pairs, r, WIDTH * r) if gap.length > WIDTH * r]
    for gap in sorted(shafts, key=lambda own: -round(own.length, 3)):
        top = gap.middle + UP * tops[gap.a]
        brink = top - gap.across * r / 2 + np.outer(_ALONG_SHAFT, gap.along) * gap.length
        is_open = probe.is_free(brink) & (probe.grounded(brink)[:, 1] < top[1] - avatar.eye)
        for plank in found:
            is_open &= (np.abs(plank.local(brink)) > plank.size / 2 + UP * avatar.step).any(axis=1)
        if is_open.any():
            size = np.array([gap.length, avatar.step / 2, gap.width + r])
            yaw = float(np.arctan2(gap.across[0], gap.across[2]))
            found.append(Box(top - UP * size[1] / 2, size, yaw, Kind.STEP))
    return found
