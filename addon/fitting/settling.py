"""Settling: Walls under a way are lowered until none stands out to trip or throw a player."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core.avatar import Avatar
from ..core.editing import OVERLAP, resized
from ..core.graph import members
from ..core.grid import runs
from ..core.kinds import Kind
from ..core.lengths import BESIDE, CLEAR_STEP, HIGHEST_RISER, NOTICED
from ..core.level import Box, Level, turn
from ..core.ties import snapped
from ..core.triangles import LEVEL
from ..simulation.bodies import UP
from ..simulation.rays import BoxRays, unit
from .cover import Found
from .ledges import are_ledges
from .outside import Outside
from .regions import Regions
from .skin import Skin
from .terraces import REACH, drawn_back
from .terrain import Terrain

PROUD = 0.6  # step heights that a box may rise out of a cliff: a slider is off it before it pushes
_FALLEN_PAST = 2.5  # radii: a top that is farther above a cliff meets only those who fall
_OVER_A_BRINK = 1.7  # step heights: a top that is farther above a floor is no part of it
_TRIM = 0.6  # step heights: the most that a Wall beside a way is lowered, where it overhangs it
_HAIR = 0.15  # step heights: a Wall off the way does not follow a floor's box this little low
_JAM = 0.8  # step heights: a Wall that is in the way by more is the side of a ledge
_KERB = 1.6  # step heights above the boxes: more than a step, however low their floor lies
_SAG = 1  # radii: a Wall that is lowered by less still stops the shots that its model would
_AROUND = 3  # radii that a notch goes on for beyond its tries, which stay clear of walls
_LEAST_REST = 3 * BESIDE  # radii of Wall beside a notch: less is not worth an entry
_HOVERING = 3  # tolerances: a Wall that is higher above a floor does not stand on it
_APART, _MOST_TRIES = 0.25, 120  # radii between the tries on a top, and tries along one side of it
_INLAND = 3  # times as far apart: the tries that are that many or more from an edge


class _Tries(NamedTuple):
    rows: np.ndarray  # of their boxes
    starts: np.ndarray  # a step above their tops
    facing: np.ndarray  # out over the nearest edge or corner
    is_edge: np.ndarray


def _tries(level: Level, spacings: np.ndarray, is_flat: np.ndarray, avatar: Avatar) -> _Tries:
    counts = (level.sizes[:, ::2] / spacings[:, None]).astype(np.int64).clip(0, _MOST_TRIES) + 2
    rows, cells = runs(counts.prod(axis=1))
    cells, last = np.column_stack(np.divmod(cells, counts[rows, 1])), counts[rows] - 1
    # A climber meets a top at its edge. Only uneven ground has dips over the middle of one.
    is_kept = (cells % _INLAND == 0).all(axis=1) | ~is_flat[rows]
    is_kept |= (np.minimum(cells, last - cells) < _INLAND).any(axis=1)
    rows, across = rows[is_kept], cells[is_kept] / last[is_kept] - 0.5
    local = np.insert(across * 0.999, 1, 0.5, axis=1) * level.sizes[rows]
    starts = level.centers[rows] + turn(local, level.yaws[rows]) + UP * avatar.step
    insets = snapped((0.5 - np.abs(across)) * level.sizes[rows, ::2])
    sides = np.sign(across) * (insets == insets.min(axis=1, keepdims=True))
    facing = turn(unit(np.insert(sides, 1, 0, axis=1)), level.yaws[rows])
    return _Tries(rows, starts, facing, (np.abs(across) == 0.5).any(axis=1))


def settled(
    found: list[Found],
    skin: Skin,
    carriers: BoxRays,
    regions: Regions,
    land: Terrain,
    avatar: Avatar,
    are_seals: bool = False,
) -> list[Box]:
    """A Wall settles under the `carriers`, or else into Ground, which has none. Off a climb,
    seals stay: shots have passed there already."""
    step, is_sunk = avatar.step, skin.lids < skin.points[:, 1]
    is_way = skin.carries | skin.is_sheet | is_sunk
    is_uneven = skin.carries & (skin.normals[:, 1] < LEVEL) | is_sunk
    in_way, in_cliff, in_climb = (
        np.array([flags[own.covered].mean() for own in found])
        for flags in (is_way & (skin.lids < np.inf), land.as_ground[skin.faces], is_uneven)
    )
    walls = [
        drawn_back(own, skin, carriers, avatar) if share else own.box
        for own, share in zip(found, in_way)
    ]
    level = Level.of(walls)
    spacings = _APART * avatar.radius * np.where(in_way > 0.5, 1, 2)
    rows, starts, facing, is_edge = _tries(level, spacings, in_climb < 0.5, avatar)
    is_in_way, is_cliff = in_way[rows] > 0.5, in_cliff[rows] > 0.5
    lowered = np.zeros(len(rows))

    def above_model(at: np.ndarray) -> np.ndarray:
        return regions.rays.cast(starts[at], -UP, avatar.eye)[1] - step

    def are_at_ledges(at: np.ndarray) -> np.ndarray:
        edges = starts[at] - UP * step
        return are_ledges(edges, -facing[at], regions.rays, regions.normals, avatar)

    # From over any riser: the tread below a sunk Wall may run on beneath it.
    riser = HIGHEST_RISER * avatar.eye
    below = carriers.cast(starts + UP * riser, -UP)
    proud = below.distances - riser - step
    is_under = np.bincount(rows, np.abs(proud) < step)[rows] > np.bincount(rows)[rows] / 2
    is_in_way |= is_under & (in_way[rows] > 0)
    # A Ramp leaves no spots of the way, so a Wall in its flight is known by the Steps there.
    is_step = np.append(carriers.level.kinds, Kind.FLOOR)[below.rows] == Kind.STEP
    in_flight = is_step & (np.abs(proud) < step)
    is_climbed = (in_climb + np.bincount(rows, in_flight))[rows] > 0

    def is_kerb(at: np.ndarray, points: np.ndarray) -> np.ndarray:
        """One that is higher than a step is jumped onto, and stays as it is. Its own Floor may end
        short of these points, and then only the boxes show that."""
        found = ~is_climbed[at]
        is_high = regions.rays.cast(points[found], -UP)[1] > (2 + _HAIR) * step
        found[found] = is_high | (carriers.cast(points[found], -UP).distances > (1 + _KERB) * step)
        return found

    most = np.where(is_in_way, _OVER_A_BRINK, _TRIM) * step
    most[are_seals & ~(is_in_way & is_climbed)] = 0
    at = np.flatnonzero((proud > 0) & (proud < most) & ~is_cliff)
    at = at[~is_kerb(at, starts[at])]
    # One that is over a step high, and flush with a floor or at its brink, is the edge of that.
    high = at[proud[at] >= step]
    inner = regions.rays.cast(starts[high] - facing[high] * NOTICED * avatar.radius, -UP)[1]
    at = np.setdiff1d(at, high[(np.abs(inner - step) <= _HAIR * step) | are_at_ledges(high)])
    short = proud[at] - above_model(at)  # how far the floor's box is below the model
    proud_of_both = proud[at] - np.where(is_in_way[at] | (short > _HAIR * step), 0, short.clip(0))
    is_over = is_in_way[at] | (np.abs(short) < _TRIM * step)
    np.maximum.at(lowered, at[is_over], proud_of_both[is_over])

    # Nor may it push a climber who is still a body's reach away, on a tread that lies low.
    at = np.flatnonzero((is_in_way | in_flight) & ~is_cliff & is_edge)
    for radii in REACH / 2, REACH:
        around = starts[at] + facing[at] * radii * avatar.radius
        over = carriers.cast(around, -UP).distances - (1 + CLEAR_STEP) * step
        jams = np.flatnonzero((over > 0) & (over < _JAM * step))
        jams = jams[~is_kerb(at[jams], around[jams])]
        jams = jams[~are_at_ledges(at[jams])]
        np.maximum.at(lowered, at[jams], over[jams])

    drops = above_model(at := np.flatnonzero(is_cliff))
    drops[drops > _FALLEN_PAST * avatar.radius] = 0
    np.maximum.at(lowered, at, drops - PROUD * step)
    return lowered_by(walls, rows, starts, lowered, avatar)


def lowered_by(
    walls: list[Box], rows: np.ndarray, points: np.ndarray, by: np.ndarray, avatar: Avatar
) -> list[Box]:
    """Each of the `rows` of Walls is so much too high at a point."""
    found = [[wall] for wall in walls]
    for own in members(rows, np.flatnonzero(by > 0)):
        found[rows[own[0]]] = _notched(walls[rows[own[0]]], points[own], by[own], avatar)
    return [part for parts in found for part in parts]


def _notched(wall: Box, points: np.ndarray, by: np.ndarray, avatar: Avatar) -> list[Box]:
    """A long Wall goes down only where it has to, if it would be noticed elsewhere."""
    (low, high), axis, r = wall.span(), 2 * int(wall.size[::2].argmax()), avatar.radius
    along = turn(points, -wall.yaw)[:, axis]
    deep = along[by > by.max() - _SAG * r]
    sags, cuts, parts = by.max() > _SAG * r, [], []
    if sags and deep.min() - low[axis] > _LEAST_REST * r:
        cuts.append(deep.min() - _AROUND * r)
    if sags and high[axis] - deep.max() > _LEAST_REST * r:
        cuts.append(deep.max() + _AROUND * r)
    for start, end in pairwise([low[axis], *cuts, high[axis]]):
        first, last = low.copy(), high.copy()
        first[axis], last[axis] = max(start - OVERLAP, low[axis]), end
        is_own = (along > start - _AROUND * r / 2) & (along < end + _AROUND * r / 2)
        last[1] -= by[is_own].max(initial=0)
        first[1] = min(first[1], last[1] - min(wall.size[1], avatar.step))
        parts.append(Box.spanning(first, last, wall.yaw, wall.kind))
    return parts


def footed(walls: list[Box], regions: Regions, outside: Outside, tolerance: float) -> list[Box]:
    """The air over a floor keeps a box off it where the wall bends. It goes down to that floor,
    if the model does, and that floor is no slit's sill."""
    level, found = Level.of(walls), list(walls)
    feet = level.centers - UP * level.sizes[:, 1:2] / 2
    gaps = regions.rays.cast(feet, -UP)[1]
    thinnest = level.sizes.argmin(axis=1)
    at = np.flatnonzero((gaps > 0) & (gaps < _HOVERING * tolerance) & (thinnest != 1))
    across = turn(np.eye(3)[thinnest[at]] * (level.sizes[at] / 2 + tolerance), level.yaws[at])
    ankles = feet[at] - UP * gaps[at, None] / 4 * 3
    beside = [regions.rays.cast(feet[at] + way, -UP)[1] for way in (across, -across)]
    is_on_floor = (np.abs(beside - gaps[at]) < OVERLAP).any(axis=0)
    for row in at[is_on_floor & regions.rays.crosses(ankles - across, ankles + across)]:
        taller = resized(walls[row], 1, -1, walls[row].size[1] + gaps[row])
        found[row] = walls[row] if outside.enters_a_slit(taller) else taller
    return found
