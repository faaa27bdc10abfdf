"""Classify, on stairs and slopes: the boxes that would jam a climber, and what they become."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.avatar import Avatar
from ..core.editing import OVERLAP
from ..core.graph import members
from ..core.grid import Grid
from ..core.jobs import Job
from ..core.kinds import Kind
from ..core.lengths import CLEAR_STEP, HIGHEST_RISER
from ..core.level import DECIMALS, Box, Level
from ..core.triangles import LEVEL
from ..core.weld import FLUSH, grown, separations
from ..simulation.bodies import UP, Bodies
from ..simulation.footing import WAYS
from ..simulation.rays import unit
from ..simulation.survey import Survey
from ..simulation.world import Ground, World
from .classify import slack_of, tops_near
from .config import Config
from .terraces import SET_BACK

_ON_TREAD = 0.75  # cells from a place: less than its distance from any wall
_LOWERED = 0.3  # floor tolerances: the most that a box on a slope gives way
_WIDER = 1.1  # radii: with room for the overlaps that are added later
_NOTCHED = 3  # a box this many times larger than its jam is cut there, not sunk whole
_TOWARD = 0.3  # of a direction along one of the survey's ways, for that way to count
_RISE = 0.6  # radii that a way may rise within one radius, besides one riser
_BATCH = 15_000  # stances between two reports of progress
# Where a player is tried within a cell, no two in line.
_STANCES = np.array([(-3, 0, -1), (-1, 0, 3), (1, 0, -3), (3, 0, 1)]) / 8


class Eased(NamedTuple):
    """What a box becomes, so that it pushes no player who climbs toward it."""

    boxes: list[Box]  # a Step, and any parts of the box that stay
    sunk: Box | None = None  # a Wall beneath that stops shots, and keeps players out at the sides
    core: Box | None = None  # one on top of that, out of the climbers' reach


def unjammed(level: Level, survey: Survey, config: Config, ground: Ground) -> Job[list[Eased]]:
    radius = config.avatar.radius * _WIDER
    avatar, tops = config.avatar, level.bounds[1][:, 1]
    most = _LOWERED * config.wall_tolerance * config.floor_share
    rows, jams, sloped = yield from _jams(level, survey, config, ground, most)
    # On a slope a box's height is only approximate anyway, so a small jam just lowers it.
    drops = np.zeros(len(level))
    np.maximum.at(drops, rows, tops[rows] - _harmless(jams, avatar))
    drops[drops > most] = drops[rows[~sloped]] = 0
    level = replace(level, centers=level.centers - UP * drops[:, None])
    order = np.argsort(tops, kind="stable")
    under = order[np.searchsorted(tops[order], jams[:, 1]).clip(max=len(tops) - 1)]
    jams[:, 1] -= drops[under] * (tops[under] == jams[:, 1])
    left = level.bounds[1][rows, 1] - jams[:, 1] >= avatar.step * (1 + CLEAR_STEP) / 2
    rows, jams, sloped = rows[left], jams[left], sloped[left]

    sunk = np.full(len(level), np.inf)
    np.minimum.at(sunk, rows, _harmless(jams, config.avatar))
    level = _underpinned(level, sunk, config.wall_tolerance, avatar.step)
    found = [Eased([box]) for box in level.boxes()]
    for group in members(rows, np.arange(len(rows))):
        row = int(rows[group[0]])
        found[row] = _eased(
            level.box(row), jams[group], radius + survey.cell / 3, not sloped[group].any(), config
        )
    return found


def _jams(
    level: Level, survey: Survey, config: Config, ground: Ground, margin: float
) -> Job[tuple[np.ndarray, ...]]:
    """Where a tread ahead pushes a player, or nearly: its row, the feet, and if on a slope."""
    avatar, slack = config.avatar, slack_of(config)
    least = max(avatar.step * (1 + CLEAR_STEP) / 2 - margin, 1e-3)
    bodies = Bodies(World(level, replace(avatar, step=least), ground))
    rising = np.flatnonzero(survey.crest - survey.trough > avatar.step / 2)
    # Only a box that the way leads over is a tread. Others are beside it, and meant to push.
    places, rows, gaps = tops_near(level, survey, rising, slack, slack)
    is_tread = np.zeros(len(level), bool)
    is_tread[rows[gaps <= _ON_TREAD * survey.cell]] = True
    highest = HIGHEST_RISER * avatar.eye + _RISE * avatar.radius
    found: list[tuple[np.ndarray, ...]] = []
    for part in np.array_split(rising, 1 + len(rising) * len(_STANCES) // _BATCH):
        yield len(found) * len(part) / (len(rising) + 1)
        feet = bodies.grounded(survey.feet[part, None] + _STANCES * survey.cell)
        places = np.repeat(part, len(_STANCES))
        # Off the side of a stair, the ground is the floor below.
        on_course = feet[:, 1] >= survey.feet[places, 1] - slack - survey.cell / 2
        feet, places = feet[on_course], places[on_course]
        at, rows = bodies.touching(feet, avatar.radius + survey.cell / 2)
        at, rows = at[is_tread[rows]], rows[is_tread[rows]]
        # The ground that counts is where the player would be stopped, between two stances.
        offsets = (level.nearest(rows, feet[at]) - feet[at]) * (1, 0, 1)
        spare = (np.linalg.norm(offsets, axis=1, keepdims=True) - avatar.radius * _WIDER).clip(0)
        feet, places = bodies.grounded(feet[at] + unit(offsets) * spare), places[at]
        toward = unit(offsets) @ WAYS.T
        way_up = np.where(
            (toward > _TOWARD) | ~toward.any(axis=1, keepdims=True), survey.ahead[places], -np.inf
        )
        ahead = bodies.high[rows, 1] <= way_up.max(axis=1, initial=-np.inf) + slack
        rises = bodies.high[rows, 1] - feet[:, 1]
        ahead &= feet[:, 1] >= survey.feet[places, 1] - slack - survey.cell / 2
        ahead &= (rises >= least) & (rises <= highest)
        faces = survey.faces[places[ahead]]
        sloped = (faces >= 0) & (np.abs(survey.normals[faces, 1]) < LEVEL)
        found.append((rows[ahead], feet[ahead], sloped))
    return tuple(map(np.concatenate, zip(*found)))


def _underpinned(level: Level, sunk: np.ndarray, slack: float, step: float) -> Level:
    """With each box that stands on a tread reaching down to where that tread's Wall will be."""
    (low, high), treads = level.bounds, np.flatnonzero(sunk < np.inf)
    others = Grid(low, high, np.arange(len(level)))
    at, rows = others.overlapping(low[treads], high[treads] + UP * slack)
    treads = treads[at]
    stands = (low[rows, 1] > sunk[treads] - OVERLAP) & (high[rows, 1] > high[treads, 1] + FLUSH)
    for pair in ((rows, treads), (treads, rows)):
        stands &= separations(level, *pair)[:, ::2].max(axis=1, initial=-np.inf) < 0
    # What only overlaps a tread would hang in the air beside it, so it goes no farther than a step.
    above = level.centers[rows] * (1, 0, 1) + UP * level.centers[treads, 1:2]
    stands &= (level.distances(treads, above) == 0) | (low[rows, 1] - sunk[treads] < step)
    stands &= low[rows, 1] - sunk[treads] < 2 * step
    below = np.zeros((len(level), 3))
    np.maximum.at(below[:, 1], rows[stands], (low[rows, 1] - sunk[treads] + OVERLAP)[stands])
    return grown(level, below, below * 0)


def _harmless(feet: np.ndarray, avatar: Avatar) -> np.ndarray:
    """The highest top that does not push a player there, even once it is rounded."""
    return feet[:, 1] + avatar.step * CLEAR_STEP - 2 * 10.0**-DECIMALS


def _eased(box: Box, jams: np.ndarray, radius: float, has_ends: bool, config: Config) -> Eased:
    """A tread of built stairs `has_ends` that may be part of the walls beside it, and stay."""
    low, high = box.span()
    top = _harmless(jams, config.avatar).min()
    spots = box.local(jams) + (low + high) / 2
    first = np.maximum(spots.min(axis=0) - radius, low)
    last = np.minimum(spots.max(axis=0) + radius, high)
    first[1], last[1] = low[1], high[1]
    parts, notch = [], box
    is_large = box.size[::2].prod() > _NOTCHED * (last - first)[::2].prod()
    sags = top - config.avatar.step / 2 < low[1] - 2 * config.wall_tolerance
    axes = [0, 2] if is_large and (sags or box.kind is Kind.WALL) else []
    if not axes and has_ends and high[1] - top > config.wall_tolerance:
        axes = [2 * int(np.ptp(spots[:, ::2], axis=0).argmax())]
    first, last = (
        np.where(np.isin(range(3), axes), *ends) for ends in ((first, low), (last, high))
    )
    if axes:
        for axis in axes:
            for start, end in ((low[axis], first[axis]), (last[axis], high[axis])):
                if end - start > config.avatar.radius:
                    a, b = low.copy(), high.copy()
                    a[axis], b[axis] = start, end
                    parts.append(Box.spanning(a, b, box.yaw, box.kind))
                elif start == low[axis]:
                    first[axis] = start
                else:
                    last[axis] = end
        lap = np.array([OVERLAP, 0, OVERLAP])
        notch = Box.spanning(np.maximum(first - lap, low), np.minimum(last + lap, high), box.yaw)
    step = notch._replace(kind=Kind.STEP)
    return Eased([*parts, step], _sunk(step, top, config.avatar), _core(step, top, jams, config))


def _sunk(box: Box, top: float, avatar: Avatar) -> Box:
    """A thin one moves down whole."""
    low, high = box.span()
    low[1], high[1] = (
        min(low[1], top - min(box.size[1], max(avatar.step / 2, avatar.radius / 8))),
        top,
    )
    return Box.spanning(low, high, box.yaw, Kind.WALL)


def _core(step: Box, bottom: float, jams: np.ndarray, config: Config) -> Box | None:
    """Stops the shots that pass over the sunk Wall of a deep tread, such as the top of a dais."""
    span, r = np.array(step.span()), config.avatar.radius
    spots = step.local(jams)[:, ::2]
    beyond = np.hstack([-spots, spots]) - np.tile(step.size[::2], 2) / 2
    is_climbed = np.isin(range(4), beyond.argmax(axis=1)).reshape(2, 2)
    span[:, ::2] += is_climbed * [[1], [-1]] * SET_BACK * r
    span[0, 1] = bottom - OVERLAP
    if span[1, 1] - bottom < config.wall_tolerance or min((span[1] - span[0])[::2]) < r:
        return None
    return Box.spanning(span[0], span[1], step.yaw, Kind.WALL)
