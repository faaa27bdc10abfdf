"""Leaks: where the boxes fall short of the model, and shots between players often find it.

Each box is within the tolerance, or nearly, but that says nothing of who fires past it.
"""

import math
from dataclasses import replace

import numpy as np

from ..checks.judge.shots import LOWEST_AIM, RANGE
from ..core.chance import odds
from ..core.editing import OVERLAP
from ..core.graph import members, near_groups
from ..core.grid import voxel_keys
from ..core.jobs import Job, within
from ..core.kinds import STOPS_SHOTS
from ..core.level import Box, Level
from ..simulation.bodies import UP, apart
from ..simulation.nearest import Nearest
from ..simulation.rays import BoxRays, unit
from .config import Config
from .cover import Found
from .cracks import CHINK, bare_spots
from .regions import Regions
from .skin import Skin
from .terrain import Terrain
from .viewers import Viewers

_SHOTS, _MOST_SHOTS = 8, 120_000  # for each spot that stops shots, and in all
_MOST_ROUNDS = 64  # shots from one place
# Where a lesser share of the shots is in cover, as among furniture, so many times more are fired.
_SPARSE, _MORE = 1 / 5, 4
_OFTEN = 2  # leaks within a radius or two: a single one is not worth an entry
_RARE = 15_000  # shots in cover for each leak there, at which it is not worth one either
_BATCH = 10_000  # shots between two reports of progress


def leaks_in(
    skin: Skin, boxes: list[Box], regions: Regions, land: Terrain, viewers: Viewers, config: Config
) -> Job[Skin]:
    """New spots, where shots that are well within the model's cover meet no box."""
    if config.looseness > 1:  # a budget has boxes fall short on purpose
        return bare_spots(skin, [])
    yield 0.0
    rows, rays = np.flatnonzero(skin.stops | skin.carries), BoxRays(Level.of(boxes), STOPS_SHOTS)
    duels = yield from within(_duels(skin.points[rows], int(skin.stops.sum()), viewers), 0, 0)
    # The rest is for Ground to stop, or for boxes that are not being fitted.
    is_asked = np.isin(regions.labels, regions.labels[skin.faces[rows]]) & ~land.as_ground
    covered, parts = 0, [np.empty((2, 0, 3))]
    for first in range(0, len(duels), _BATCH):
        yield first / len(duels)
        starts, ends = duels[first : first + _BATCH].transpose(1, 0, 2)
        ways, lengths = unit(ends - starts), np.linalg.norm(ends - starts, axis=1)
        faces, met = regions.rays.cast(starts, ways, lengths)
        at = np.flatnonzero((faces >= 0) & is_asked[faces])
        covered += len(at)
        at = at[rays.cast(starts[at], ways[at], lengths[at]).distances > lengths[at]]
        at = at[
            regions.rays.goes_alike(starts[at], ends[at], faces[at] >= 0, config.wall_tolerance)
        ]
        parts.append(np.stack([starts[at] + ways[at] * met[at, None], ways[at]]))
    points, ways = np.hstack(parts)
    if not len(points):
        return bare_spots(skin, [])
    job = Nearest(skin.points[rows] + skin.normals[rows] * OVERLAP).built()
    # From the shooter's side, since both sides of a sheet are as near to the hit itself.
    nearest, gaps = (yield from within(job, 1, 1)).to(points - ways * OVERLAP)
    rows = rows[nearest]
    # One Wall does for all of a floor, however far apart its leaks are.
    groups = members(regions.labels[skin.faces[rows]], np.flatnonzero(~skin.stops[rows]))
    is_kept = np.zeros(len(rows), bool)
    for own in groups + near_groups(points, np.flatnonzero(skin.stops[rows]), config.avatar.radius):
        is_kept[own] = len(own) >= max(_OFTEN, covered // _RARE)
    is_kept &= gaps < skin.spacings[rows]
    # Those along a rail are one group, but take many Walls, each of which has to earn its entry.
    found = bare_spots(skin, [(rows[is_kept], points[is_kept])], CHINK / max(1, covered / _RARE))
    return replace(found, ways=ways[is_kept])


def tops_within(tops: list[Found], points: np.ndarray, reach: float) -> list[Found]:
    """Those that any of the points is so near to."""
    treads = Level.of(own.box for own in tops)
    gaps = treads.distances(np.arange(len(treads)), points[:, None]).min(axis=0, initial=np.inf)
    return [own for own, gap in zip(tops, gaps) if gap < reach]


def in_floors(tops: list[Found], leaks: Skin, config: Config) -> list[Found]:
    """A Wall in each floor that was thought to need none. An open shell may have no face below it
    for a shot to leave by."""
    floors, points = Level.of(own.box for own in tops), leaks.points[~leaks.stops]
    is_on = floors.distances(np.arange(len(floors)), points[:, None]) < config.floor_tolerance
    return [tops[n] for n in sorted({own.argmax() for own in is_on if own.any()})]


def _duels(cover: np.ndarray, stoppers: int, viewers: Viewers) -> Job[np.ndarray]:
    """From an eye to a body, shaped (n, 2, 3). Any two places around the cover are as likely.
    A floor is cover too, from players far below, though it has no `stoppers` among its spots."""
    avatar, places, far = viewers.avatar, viewers.places, RANGE * viewers.avatar.eye
    low, high = cover.min(axis=0, initial=np.inf), cover.max(axis=0, initial=-np.inf)
    feet = places.feet[places.spacious & places.roomy]
    feet = feet[((feet > low - avatar.eye) & (feet < high + avatar.eye)).all(axis=1)]
    keys = voxel_keys(feet, places.cell / 2).view(np.uint64)

    def paired(salt: int) -> np.ndarray:
        """Neighbours in a shuffle, so that an edit changes no pair elsewhere."""
        ranks, aims = odds(keys, salt, 2).T
        order = np.argsort(ranks)
        starts = feet[order] + UP * avatar.eye
        heights = 1 - aims[order] * (1 - LOWEST_AIM)
        ends = feet[np.roll(order, 1)] + np.outer(heights, UP) * avatar.eye
        return np.stack([starts, ends], axis=1)[apart(starts, ends) < far]

    yield 0.0
    # A power of two, so that an edit seldom changes how many there are.
    wanted = min(_SHOTS * stoppers, _MOST_SHOTS) / max(len(first := paired(0)), 1)
    rounds = 2 ** round(math.log2(np.clip(wanted, 1, _MOST_ROUNDS)))
    yield 0.0
    if viewers.model.crosses(first[:, 0], first[:, 1]).sum() < _SPARSE * len(first):
        rounds *= _MORE
    duels = [first]
    for salt in range(1, rounds):
        yield salt / rounds
        duels.append(paired(salt))
    return np.vstack(duels)
