"""Classify: each box's kind, from what the survey says that a player does there."""

from dataclasses import replace

import numpy as np

from ..core.editing import OVERLAP
from ..core.graph import members
from ..core.grid import Grid, touching
from ..core.kinds import Kind
from ..core.lengths import BESIDE
from ..core.level import Box, Level
from ..core.weld import FLUSH, separations, spans
from ..simulation.bodies import UP
from ..simulation.survey import Survey
from .config import Config
from .single import SLAB

_SQUAT = 2  # a box higher than this many times its width is a wall or a post
_SLACK = 1.5  # floor tolerances: a top this near to a place's height is that place's ground
_BATCH = 50_000  # places at a time
_BROAD = BESIDE  # radii, or a third of its length: a narrower top is that of a wall
_FILLED = 0.6  # of its bounds, seen from above: a tile may be round, or have a hole
_PROUD = 0.1  # step heights: a top that stands out less is not noticed


def slack_of(config: Config) -> float:
    return _SLACK * config.wall_tolerance * config.floor_share


def tagged(level: Level, owners: np.ndarray, survey: Survey, config: Config) -> Level:
    """Solid where a player can be on top, Floor for the ground's own tiles, and otherwise Wall."""
    avatar, (low, high) = config.avatar, level.bounds
    short, tall = level.sizes[:, ::2].min(axis=1), level.sizes[:, 1]
    bases = np.full(owners.max() + 1, np.inf)
    np.minimum.at(bases, owners, low[:, 1])
    squat = tall <= _SQUAT * short
    broad = squat & (
        short >= np.minimum(level.sizes[:, ::2].max(axis=1) / 3, _BROAD * avatar.radius)
    )
    jumpable = high[:, 1] - bases[owners] <= avatar.jump_height + avatar.step
    slack = slack_of(config)

    carries = high[:, 1] - bases[owners] <= avatar.step  # or it would be walked through
    for part in np.array_split(np.arange(len(survey.feet)), 1 + len(survey.feet) // _BATCH):
        places, rows, gaps = tops_near(level, survey, part, slack, avatar.step + slack)
        feet, spacious, top = survey.feet[places], survey.spacious[places], high[rows, 1]
        beside = (gaps == 0) | (top <= survey.crest[places] + slack)
        rising = survey.crest[places] - survey.trough[places] > avatar.step / 2
        suits = broad[rows] | jumpable[rows]
        carries[rows[beside & suits]] = True
        # Any other box carries only where a way leads over it, and nothing else does that job.
        served = np.isin(places, places[beside & suits & (gaps == 0)])
        under = (gaps == 0) & (~served | (top > feet[:, 1] + _PROUD * avatar.step))
        at = np.flatnonzero(beside & spacious & ~carries[rows] & (under | rising | squat[rows]))
        carries[rows[at[_is_bare(level, rows[at], feet[at], slack / 10)]]] = True

    pairs = touching(low * (1, 0, 1) + UP * (high[:, 1:2] - avatar.step), high, FLUSH)
    upper, lower = np.vstack([pairs, pairs[:, ::-1]]).T
    apart = np.maximum(separations(level, upper, lower), separations(level, lower, upper))
    apart, rise = apart[:, ::2].max(axis=1, initial=-np.inf), high[upper, 1] - high[lower, 1]
    # A Wall less than a step above a top would be walked through.
    follows = (rise > _PROUD * avatar.step) & (apart < 0) & (owners[upper] == owners[lower])
    # And boxes in line must be alike, to be welded.
    in_line = (np.abs(rise) < FLUSH) & (np.abs(low[upper, 1] - low[lower, 1]) < FLUSH)
    follows |= in_line & (apart < FLUSH) & (np.abs(short[upper] - short[lower]) < FLUSH)
    while (more := follows & carries[lower] & ~carries[upper]).any():
        carries[upper[more]] = True
    # Nobody stands on a table's legs, and each Solid is two entries.
    first, last = spans(level, upper, lower)
    is_over = (np.maximum(-first, last) < level.sizes[upper] / 2 + OVERLAP)[:, ::2].all(axis=1)
    is_over &= (rise > -FLUSH) & (short[upper] > short[lower] + FLUSH)
    is_over &= carries[upper] & (owners[upper] == owners[lower])
    carries[lower[is_over]] = False
    kinds = np.where(carries, Kind.SOLID, Kind.WALL).astype(np.int8)

    floors = survey.feet[survey.on_floor & (survey.faces >= 0) & ~survey.doubtful, 1]
    lowest = floors.min() if len(floors) else high[:, 1].min()
    plane = np.inf if survey.plane is None else survey.plane
    for rows in members(owners, np.arange(len(level))):
        tops_at, base = high[rows, 1], low[rows, 1].min()
        is_low = tops_at.max() <= lowest + avatar.step and base < plane + avatar.eye / 2
        # Players on the plane would walk about inside a slab that is higher than they are.
        if is_low and tops_at.max() < plane + avatar.eye and np.ptp(tops_at) <= slack:
            size = Box.around(level.corners(rows), level.yaws[rows[0]]).size
            # The wall around a gun pit is as low, and so are crates, but they are mostly air.
            filled = level.sizes[rows, ::2].prod(axis=1).sum() / size[::2].prod()
            if size[1] <= SLAB * size[::2].min() and (filled > _FILLED or size[1] <= avatar.step):
                kinds[rows] = Kind.FLOOR
    return replace(level, kinds=kinds)


def _is_bare(level: Level, rows: np.ndarray, near: np.ndarray, lift: float) -> np.ndarray:
    """Whether no box stands on each box's top, where that is nearest to a point."""
    spots = level.nearest(rows, near, inset=lift)
    spots[:, 1] = level.bounds[1][rows, 1] + lift
    at, others = Grid(*level.bounds, np.arange(len(level))).containing(spots)
    return ~np.isin(np.arange(len(rows)), at[level.distances(others, spots[at]) == 0])


def tops_near(
    level: Level, survey: Survey, places: np.ndarray, below: float, above: float
) -> tuple[np.ndarray, ...]:
    """The places and boxes where a top is within a cell, and about as high as the ground there.

    Also gives their distance, seen from above. A place stands for its whole cell, so a box between
    two places is found too.
    """
    low, high = level.bounds
    reach = np.array([survey.cell, 1.5 * survey.cell + above, survey.cell])
    tops = Grid(low * (1, 0, 1) + UP * high[:, 1:2] - reach, high + reach, np.arange(len(level)))
    at, rows = tops.containing(survey.feet[places])
    places, top = places[at], high[rows, 1]
    gaps = level.distances(rows, survey.feet[places] * (1, 0, 1) + UP * level.centers[rows, 1:2])
    near = (top >= survey.trough[places] - below) & (top <= survey.crest[places] + above)
    near &= gaps < survey.cell
    return places[near], rows[near], gaps[near]
