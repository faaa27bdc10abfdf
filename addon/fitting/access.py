"""Access: where players get to from the spawns, by walking, jumping and falling."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core.avatar import Avatar, Point
from ..core.graph import closure, ranks
from ..core.grid import Grid, runs, voxel_keys
from ..core.jobs import Job, within
from ..core.lengths import BESIDE, DEEPEST_FALL, LEAST_SPACE, WIDTH
from ..core.triangles import NO_TRIANGLES, in_order, normals_and_areas
from ..simulation.bodies import UP, apart
from ..simulation.nearest import Nearest
from ..simulation.rays import MeshRays
from ..simulation.survey import Survey, survey
from .site import near_others
from .viewers import Viewers
from .ways import KNEE, OFF, drops_off

_RIM_SPACING = WIDTH  # radii between the places that jumps are tried from and to
_LEAST_LANDING = 4  # places: nobody aims at fewer
_LEAST_TOP = 2 * WIDTH**2  # square radii of firm ground: room to land on, whatever its flanks are
_TAKE_OFF = 2 * BESIDE  # radii: places this near together jump at the same few spots
_DIVE = 1  # eye heights: a jump to lower ground is tried as far as one that falls so much goes
_AT_SPAWN = 3  # radii: a spawn may stand too near a wall, or hang in the air
_KNEE_AND_HEAD = KNEE, 0.95  # eye heights at which a jump has to be clear
_SQUEEZED = 0.5  # of the body's radius: a jump may be askew to the one that is tried
_VAST = 500_000  # square radii of terrain: more would take the survey over 1 GB
_BATCH = 1000  # places that jump at a time, which bounds the memory


class Start(NamedTuple):
    plane: float | None
    window: np.ndarray | None  # as the survey takes it
    spawns: Sequence[Point]
    is_steady: bool = False  # whether the places stay where they are when the model grows


def viewers_of(
    triangles: np.ndarray, is_gentle: np.ndarray, start: Start, avatar: Avatar
) -> Job[Viewers]:
    """`is_gentle` marks terrain that can be walked all over."""
    field = NO_TRIANGLES
    if normals_and_areas(triangles[is_gentle])[1].sum() > _VAST * avatar.radius**2:
        # Then it is surveyed only around all else, and players may come from any of it.
        is_kept = near_others(triangles, is_gentle, avatar)
        is_kept[0] = True  # the survey needs some
        triangles, field = triangles[is_kept], triangles[is_kept & is_gentle]
        yield 0.05
    job = survey(
        in_order(triangles),
        avatar,
        start.plane,
        start.window,
        keeps_all=bool(start.spawns),
        is_steady=start.is_steady,
    )
    places = yield from within(job, 0.05, 0.7)
    reached = yield from within(from_spawns(places, start.spawns, avatar, field), 0.7, 0.95)
    last = Viewers.of(reached or places, avatar, reached is not None, is_trimmed=len(field) > 0)
    viewers = yield from within(last, 0.95, 1)
    yield 1.0
    return viewers


def from_spawns(
    places: Survey, spawns: Sequence[Point], avatar: Avatar, field: np.ndarray = NO_TRIANGLES
) -> Job[Survey | None]:
    """The same survey, in which only that is floor. None if no spawn stands on it."""
    sizes, starts = places.sizes, []
    for spawn in spawns:
        yield 0.0
        starts += _under(places, sizes, np.array(spawn), avatar)
    if spawns and len(field):
        starts += np.flatnonzero(
            ~MeshRays.of(field).is_clear(places.feet, avatar.step / 2)
        ).tolist()
    if not starts:
        return None
    spots, links = _spots(places, sizes, avatar), np.empty((0, 2), np.int64)
    feet, rims = places.feet[spots], spots[places.is_rim[spots]]
    span, rise = _leap(np.array(-_DIVE * avatar.eye), avatar), avatar.jump_height + avatar.step
    before, beyond = np.array([[span, rise, span], [span, DEEPEST_FALL * avatar.eye, span]])
    grid, nearest = Grid(feet - before, feet + beyond, np.arange(len(spots))), Nearest(feet)
    # Only from where players have got to: most of a map may be scenery.
    while (reached := closure(places.areas, np.array(starts), links))[rims].any():
        new, rims = rims[reached[rims]], rims[~reached[rims]]
        for part in np.array_split(new, 1 + len(new) // _BATCH):
            yield reached.mean()
            at, to = grid.containing(places.feet[part])
            pairs = np.column_stack([part[at], spots[to]])
            pairs = _worth_a_try(places, pairs[~reached[pairs[:, 1]]], avatar)
            jumps = pairs[_are_clear(places, pairs, avatar)]
            links = np.vstack([links, jumps, _drops(places, part, spots, nearest, avatar)])
    return replace(places, on_floor=reached, spacious=places.spacious & reached, doubtful=~reached)


def _under(places: Survey, sizes: np.ndarray, spawn: np.ndarray, avatar: Avatar) -> list[int]:
    offsets = places.feet - spawn
    near = np.hypot(offsets[:, 0], offsets[:, 2]) < _AT_SPAWN * avatar.radius
    near = np.flatnonzero(near & (offsets[:, 1] < avatar.eye / 2) & (sizes >= _LEAST_LANDING))
    chest = UP * avatar.eye / 2
    near = near[
        ~places.model.crosses(places.feet[near] + chest, (spawn + chest) + 0 * offsets[near])
    ]
    if not len(near):  # open field has places only around what stands on it
        drop = places.model.cast((spawn + chest)[None], -UP)[1][0]
        floor = max(spawn[1] + chest[1] - drop, places.plane_height)
        near = np.unique(places.far_links)
        near = near[np.abs(places.feet[near, 1] - floor) < avatar.step / 2]
    return near[np.linalg.norm(offsets[near], axis=1).argsort(kind="stable")[:1]].tolist()


def _are_landings(places: Survey, sizes: np.ndarray, avatar: Avatar) -> np.ndarray:
    """A patch of cliff or vault that is only just gentle enough is none: it gets no floor, and so
    leads nowhere in the game either."""
    firm = np.bincount(places.areas, places.is_firm)[places.areas]
    each = (places.cell / avatar.radius) ** 2
    is_fit = (firm > sizes / 2) | (firm * each >= _LEAST_TOP) | (sizes * each >= LEAST_SPACE)
    return (sizes >= _LEAST_LANDING) & is_fit


def _spots(places: Survey, sizes: np.ndarray, avatar: Avatar) -> np.ndarray:
    """The places that jumps are tried from and to."""
    spots = np.flatnonzero(_are_landings(places, sizes, avatar))
    spots = spots[np.argsort(~places.is_rim[spots], kind="stable")]  # a cube's rim stands for it
    keys = voxel_keys(places.feet[spots], _RIM_SPACING * avatar.radius) + places.areas[spots]
    return spots[np.unique(keys, return_index=True)[1]]


def _leap(rises: np.ndarray, avatar: Avatar) -> np.ndarray:
    """How far a running jump goes, to ground that is so much higher."""
    fall = np.sqrt(2 * (avatar.jump_height + avatar.step - rises).clip(0) / avatar.gravity)
    return avatar.run * (avatar.airtime / 2 + fall) + 2 * avatar.radius


def _worth_a_try(places: Survey, pairs: np.ndarray, avatar: Avatar) -> np.ndarray:
    """Some jumps from each take-off to each area in range. The shortest between two areas will not
    do: they may all lie behind one wall, or under the take-off."""
    starts, ends = places.feet[pairs.T]
    lengths = apart(starts, ends)
    ways = voxel_keys(starts, _TAKE_OFF * avatar.radius) + places.areas[pairs[:, 1]]
    ways += places.areas[pairs[:, 0]].astype(np.int64) * len(places.areas)
    order = np.flatnonzero(lengths < _leap(ends[:, 1] - starts[:, 1], avatar))
    order = order[np.lexsort((lengths[order], ways[order]))]
    rank = ranks(ways[order])
    return pairs[order[rank & (rank + 1) == 0]]  # the shortest, the 2nd, the 4th, the 8th...


def _are_clear(places: Survey, pairs: np.ndarray, avatar: Avatar) -> np.ndarray:
    """Jumps from one to the other. It errs toward too many, since a place missed has no floor."""
    model, (start, end) = places.model, places.feet[pairs.T]
    top = np.maximum(start, end)

    def is_clear(can: np.ndarray, brink: np.ndarray) -> np.ndarray:
        for height in np.outer(_KNEE_AND_HEAD, UP) * avatar.eye:
            for a, b in pairwise((start, np.where(UP, top, start), np.where(UP, top, brink), end)):
                can[can] = ~model.crosses(a[can] + height, b[can] + height)
        return can

    found, brink = is_clear(np.ones(len(start), bool), end), (start + end) / 2
    # A line can slide down the very plane of a wall, and so out of a room at its floor's edge.
    at, radius = np.flatnonzero(found), avatar.ball
    corners = np.where(UP, top + avatar.eye / 2, np.where(start[:, 1:2] < end[:, 1:2], start, end))
    found[at] = model.is_clear(corners[at], _SQUEEZED * radius)
    # Or aslant, to a floor under a ceiling. The body must fit, since a crack may lead out of a map.
    at = np.flatnonzero(is_clear(~found & (end[:, 1] < start[:, 1] - avatar.eye), brink))
    first = np.where(UP, top, brink)[at]
    counts = np.ceil(np.linalg.norm(end[at] - first, axis=1) / radius).astype(np.int64)
    rows, steps = runs(counts)
    waists = first[rows] + (end[at] - first)[rows] * (steps / counts[rows])[:, None]
    found[at] = True
    found[at[rows[~model.is_clear(waists + UP * avatar.eye / 2, radius)]]] = False
    return found


def _drops(
    places: Survey, rims: np.ndarray, spots: np.ndarray, nearest: Nearest, avatar: Avatar
) -> np.ndarray:
    """Off every rim, to a spot below. One gap in a long parapet is all that a way down needs."""
    knee, (starts, over, falls) = UP * KNEE * avatar.eye, drops_off(places, rims, avatar)
    lands = falls < DEEPEST_FALL * avatar.eye
    starts, ends = starts[lands], over[lands] - UP * falls[lands, None]
    rows, gaps = nearest.to(ends)
    is_there = gaps < OFF * avatar.radius
    is_there &= ~places.model.crosses(ends + knee, places.feet[spots[rows]] + knee)
    return np.column_stack([starts, spots[rows]])[is_there]
