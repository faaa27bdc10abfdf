"""Climbs: each one of the survey is made on the boxes, and a Wall that jams it is dealt with."""

from typing import NamedTuple

import numpy as np

from ..core.editing import OVERLAP
from ..core.graph import members
from ..core.jobs import Job, in_batches
from ..core.kinds import CARRIES, PUSHES, Kind
from ..core.lengths import CLEAR_STEP
from ..core.level import Box, Level, turn
from ..core.listed_ramps import boxes_of
from ..core.ramps import Ramp
from ..core.triangles import LEVEL
from ..simulation.bodies import UP, Bodies, apart
from ..simulation.footing import WAYS
from ..simulation.world import Ground, World
from .ledges import are_ledges
from .settling import PROUD, lowered_by
from .single import thickened
from .viewers import Viewers

_ALONG = 6  # points on a stride of the survey, which a climber passes in about as many frames
_AHEAD = 0.7  # a cosine: strides go along X and Z, so one of them leads this nearly any way
_UNTRIED = 2  # radii from a wall to the first stride along it, at most
_LATE = 0.5  # step heights that a Ramp lies below its slope
_ACROSS = 5 * _ALONG  # jams, as of three strides abreast: fewer have only brushed a sill or a rock
_BATCH = 5000  # strides between two reports of progress


class _Jams(NamedTuple):
    feet: np.ndarray
    rows: np.ndarray  # of the Walls
    excess: np.ndarray  # how much too high each is above those feet


def cleared(
    walls: list[Box], floors: list[Box], ground: np.ndarray, viewers: Viewers
) -> Job[list[Box]]:
    """A Wall under a climb is lowered until that can be made."""
    finished = [thickened(own, only_if_flat=True) for own in walls]
    feet, rows, excess = yield from _jams(finished, floors, ground, viewers)
    return lowered_by(walls, rows, feet, excess, viewers.avatar)


def cleared_between(
    pieces: list[list[Box]], every: list[Box], ground: np.ndarray, viewers: Viewers
) -> Job[list[list[Box]]]:
    """The same for finished pieces, since a climb may start on one and be jammed by the next.

    Each list holds the boxes that may change, and `every` holds all the level's.
    """
    walls = [box for own in pieces for box in own if box.kind in (Kind.WALL, Kind.SOLID)]
    floors = [box._replace(kind=Kind.FLOOR) for box in every if CARRIES[box.kind]]
    feet, rows, excess = yield from _jams(walls, floors, ground, viewers)
    is_in_the_way = (excess < _LATE * viewers.avatar.step) | (np.bincount(rows)[rows] >= _ACROSS)
    eased = {}
    for own in members(rows, np.flatnonzero(is_in_the_way)):
        wall = walls[rows[own[0]]]
        sunk = [wall._replace(kind=Kind.WALL)]
        sunk = lowered_by(sunk, 0 * own, feet[own], excess[own], viewers.avatar)
        eased[id(wall)] = sunk + [wall._replace(kind=Kind.STEP)] * bool(CARRIES[wall.kind])
    return [[part for box in own for part in eased.get(id(box), [box])] for own in pieces]


def aprons(
    ramps: list[Ramp], floors: list[Box], ground: np.ndarray, viewers: Viewers
) -> Job[list[Box]]:
    """A Ramp's Walls cannot be lowered, so a Step raises the ground before one that jams a climb.

    It rises above the model by at most a step: the player gets on to a kerb when they touch it.
    """
    avatar = viewers.avatar
    parts = [[box for box in boxes_of(own, avatar).boxes() if PUSHES[box.kind]] for own in ramps]
    if not (walls := [box for own in parts for box in own]):
        return []
    step, margin = avatar.step, (1 - UP) * viewers.places.cell / 2
    feet, rows, excess = yield from _jams(walls, floors, ground, viewers)
    raised, found = feet + np.outer(excess, UP), []
    is_near = viewers.model.cast(raised + UP * step, -UP)[1] < 2 * step
    owners = np.repeat(range(len(ramps)), [*map(len, parts)])[rows]
    for own in members(owners, np.arange(len(rows))):
        is_near[own] &= ~_is_made_for(ramps[owners[own[0]]], feet[own])
    for own in members(rows, np.flatnonzero(is_near)):
        wall = walls[rows[own[0]]]
        local, (first, last) = turn(raised[own], -wall.yaw), wall.span()
        low, high = local.min(axis=0) - margin - UP * step / 2, local.max(axis=0) + margin
        # Climbs are not tried beside a wall, so it goes on toward the Ramp's sides.
        low[2] = np.clip(first[2], low[2] - _UNTRIED * avatar.radius, low[2])
        high[2] = np.clip(last[2], high[2], high[2] + _UNTRIED * avatar.radius)
        found.append(Box.spanning(low, high, wall.yaw, Kind.STEP))
    return found


def _is_made_for(ramp: Ramp, feet: np.ndarray) -> np.ndarray:
    """Climbers on itself, and on ground that is level with its foot. These only seem to be jammed,
    or step on to it from the side."""
    x, y, z = turn(feet - ramp.foot, -ramp.yaw).T
    is_on = (x > 0) & (x < apart(ramp.foot, ramp.head)) & (np.abs(z) < ramp.width / 2)
    return (np.abs(y) < OVERLAP) | is_on


def _jams(walls: list[Box], floors: list[Box], ground: np.ndarray, viewers: Viewers) -> Job[_Jams]:
    places, ways, avatar = viewers.places, viewers.ways, viewers.avatar
    is_way = places.on_floor & ways.leads_on & (ways.crest > ways.behind)
    strides = places.strides[is_way[places.strides].all(axis=1)]
    bodies = Bodies(World(Level.of(walls + floors), avatar, Ground(None, ground)))
    # The boxes may carry a climber lower than the model does.
    lowest = np.where(UP, ways.behind[:, None] - avatar.step, places.feet)[is_way]
    near = np.flatnonzero(is_way)[_under_the_way(bodies, len(walls), lowest, ways.crest[is_way])[0]]
    strides = strides[np.isin(strides, near).any(axis=1)]
    parts = yield from in_batches(
        lambda at: _jams_on(strides[at], bodies, len(walls), viewers), len(strides), _BATCH
    )
    return _Jams(*map(np.concatenate, zip(*parts)))


def _under_the_way(
    bodies: Bodies, walls: int, feet: np.ndarray, crests: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a body and a Wall that pushes it. The first so many boxes are the `walls`."""
    at, rows = bodies.touching(feet, bodies.avatar.radius)
    is_under = (rows < walls) & (bodies.high[rows, 1] < crests[at] + bodies.avatar.step)
    return at[is_under], rows[is_under]


def _jams_on(strides: np.ndarray, bodies: Bodies, walls: int, viewers: Viewers) -> _Jams:
    places, ways, avatar = viewers.places, viewers.ways, viewers.avatar
    lines = np.linspace(places.feet[strides[:, 0]], places.feet[strides[:, 1]], _ALONG)
    heights = bodies.grounded(lines)[:, 1].reshape(_ALONG, -1)
    # The game pushes before it lifts, so a body gets to each point at the height of the last.
    lower = np.minimum(heights[1:], heights[:-1])
    feet = np.where(UP, lower[..., None], np.stack([lines[1:], lines[:-1]]))
    crests = np.broadcast_to(ways.crest[strides].max(axis=1), feet.shape[:-1])
    is_carried = feet[..., 1] > ways.behind[strides].min(axis=1) - avatar.step
    at, rows = _under_the_way(bodies, walls, feet[is_carried], crests[is_carried])
    feet, level = feet[is_carried][at], bodies.level
    lowers = strides[np.arange(len(strides)), places.feet[strides, 1].argmin(axis=1)]
    ahead = np.broadcast_to(places.ahead[lowers], (*is_carried.shape, len(WAYS)))
    is_uphill = ahead[is_carried][at] > feet[:, 1:2] + OVERLAP
    # A parapet beside the way is no part of it: nothing carries a player over its edge.
    half = level.sizes[rows] / 2 - OVERLAP
    edges = turn(feet - level.centers[rows], -level.yaws[rows]).clip(-half, half)
    edges = level.centers[rows] + turn(np.where(UP, half, edges), level.yaws[rows])
    is_crossed = bodies.grounded(edges)[:, 1] > edges[:, 1] - PROUD * avatar.step
    # On a slope the tread under a corner may lie low, but the model's own way goes over it.
    near = viewers.place_at(edges)
    is_on_slope = ways.leads_on[near] & (np.abs(places.normals[places.faces[near], 1]) < LEVEL)
    is_crossed |= is_on_slope & (np.linalg.norm(places.feet[near] - edges, axis=1) < places.cell)
    # Nor is a barrel beside its foot, toward which the way does not rise.
    is_toward = (edges - feet) @ WAYS.T >= _AHEAD * apart(edges, feet)[:, None] - OVERLAP
    is_crossed &= (is_toward & is_uphill).any(axis=1)
    at = np.flatnonzero(is_crossed)
    is_crossed[at] = ~are_ledges(
        edges[at], edges[at] - feet[at], places.model, places.normals, avatar
    )
    feet, rows = feet[is_crossed], rows[is_crossed]
    return _Jams(feet, rows, bodies.high[rows, 1] - feet[:, 1] - CLEAR_STEP * avatar.step)
