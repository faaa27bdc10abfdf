"""Flights: runs of even treads among the floors that are still to be covered."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.graph import members
from ..core.grid import Grid
from ..core.lengths import HIGHEST_RISER, NOTICED, WIDTH
from ..core.level import turn
from ..core.triangles import LEVEL
from .config import Config
from .regions import Regions
from .skin import Skin

_FEWEST = 3  # treads: fewer are a box each
_DEEPEST, _NARROWEST = 3, WIDTH  # radii: of a tread
_EVEN = 0.3  # tolerances by which a tread may be off its place in the flight


class Flight(NamedTuple):
    foot: np.ndarray  # the middle of its lowest riser's lower edge
    yaw: float  # it rises along X
    going: float
    rise: float
    width: float
    treads: list[np.ndarray]  # the spots of each


class _Top(NamedTuple):
    rows: np.ndarray
    nosings: np.ndarray  # the middles of its two long edges
    yaw: float  # X runs from the first of those to the second
    width: float


def _top(skin: Skin, rows: np.ndarray, regions: Regions, radius: float) -> _Top | None:
    yaws = skin.yaws[rows]
    if not len(yaws := np.sort(yaws[~np.isnan(yaws)].round(4) % math.pi)):
        return None
    yaw = float(yaws[len(yaws) // 2])
    yaw += math.pi / 2 * (np.diff(np.ptp(turn(skin.points[rows], -yaw), axis=0)[::2])[0] < 0)
    local = turn(skin.points[rows], -yaw)
    low, high = local.min(axis=0), local.max(axis=0)
    if high[0] - low[0] > _DEEPEST * radius:
        return None
    # Its ends may be let into walls, where the spots stop short by up to a spacing.
    across = turn(regions.triangles[np.unique(skin.faces[rows])], -yaw)[..., 2]
    low[2], high[2] = across.min(), across.max()
    if high[2] - low[2] < _NARROWEST * radius:
        return None
    corners = turn([(x, high[1], z) for x in (low[0], high[0]) for z in (low[2], high[2])], yaw)
    if regions.rays.is_clear(corners, NOTICED * radius).any():  # it tapers, or turns a corner
        return None
    ends = [(x, high[1], (low[2] + high[2]) / 2) for x in (low[0], high[0])]
    return _Top(rows, turn(ends, yaw), yaw, float(high[2] - low[2]))


def flights(skin: Skin, regions: Regions, left: np.ndarray, config: Config) -> Iterator[Flight]:
    """From the lowest up, and no two with a tread in common."""
    avatar, slack, labels = config.avatar, _EVEN * config.wall_tolerance, regions.labels[skin.faces]
    is_top = skin.normals[:, 1] > LEVEL
    is_seen = skin.is_seen & skin.is_asked
    # All of a tread measures it: whether any of it is trodden depends on where the places fall.
    groups = members(
        labels, np.flatnonzero(is_top & np.isin(labels, labels[is_top & (left | is_seen)]))
    )
    tops = [top for rows in groups if (top := _top(skin, rows, regions, avatar.radius))]
    tops.sort(key=lambda top: top.nosings[0, 1])
    middles = np.reshape([top.nosings.mean(axis=0) for top in tops], (-1, 3))
    reach = np.array([_DEEPEST * avatar.radius, HIGHEST_RISER * avatar.eye])[[0, 1, 0]] + slack
    grid = Grid(middles - reach, middles + reach * (1, 0, 1), np.arange(len(tops)))
    free = set(range(len(tops)))

    def above(number: int, nosing: np.ndarray, yaw: float) -> Iterator[tuple[int, np.ndarray]]:
        """The treads that go on from one, and how far each one's nosing is from this one."""
        for other in grid.within(middles[number], middles[number]):
            offset, back = sorted(turn(tops[other].nosings - nosing, -yaw), key=lambda own: own[0])
            errors = offset[2], back[2], (tops[other].width - tops[number].width) / 2
            if other in free and min(offset[:2]) > slack and np.abs(errors).max() < slack:
                yield other, offset

    for first, top in enumerate(tops):
        for nosing, yaw in zip(top.nosings, (top.yaw, top.yaw + math.pi)):
            if first not in free or not (nexts := list(above(first, nosing, yaw))):
                continue
            step, run = min(nexts, key=lambda pair: pair[1][1])[1], [first]
            if step[0] > math.dist(*top.nosings) + 3 * config.wall_tolerance:
                continue  # there is a gap behind it
            while even := [
                (other, offset)
                for other, offset in above(run[-1], nosing, yaw)
                if other not in run and np.abs(offset - len(run) * step).max() < slack
            ]:
                step = even[0][1] / len(run)
                run.append(even[0][0])
            if sum(left[tops[n].rows].any() for n in run) >= max(_FEWEST, len(run) / 2):
                free -= set(run)
                foot = nosing - (0, step[1], 0)
                yield Flight(
                    foot,
                    yaw,
                    float(step[0]),
                    float(step[1]),
                    top.width,
                    [tops[n].rows for n in run],
                )
