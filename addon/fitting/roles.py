"""Choosing each fitted box's kind by what should happen in play."""

import numpy as np

from ..core.avatar import Avatar
from ..core.kinds import Kind
from ..core.level import Box, Level
from . import slopes, stairs
from .surface import Samples

_SLAB = 0.3  # a box lower than this share of its width is a slab


def _real_treads(
    level: Level, tops: list[np.ndarray], samples: Samples, avatar: Avatar, tolerance: float
) -> set[int]:
    """The boxes on a round thing are stepped too, but the model is not level there."""
    flat = samples.points[np.abs(samples.normals[:, 1]) > 0.98]

    def is_level(row: int) -> bool:
        near = flat[np.abs(flat[:, 1] - level.bounds[1][row, 1]) < tolerance]
        near = near[level.distances(row, near) < tolerance][:2000]
        spots = tops[row][:: len(tops[row]) // 30 + 1]
        gaps = np.linalg.norm(spots[:, None] - near, axis=2).min(axis=1, initial=np.inf)
        return bool((gaps < 2.5 * tolerance).mean() > 0.6)

    flights = stairs.flights(level.boxes(), avatar, tolerance)
    return {row for flight in flights if np.mean([*map(is_level, flight)]) > 0.6 for row in flight}


def _on_slopes(level: Level, samples: Samples, avatar: Avatar, tolerance: float) -> dict[int, Kind]:
    found = list(slopes.slopes(samples, tolerance))
    kinds: dict[int, Kind] = {}
    low, high = level.bounds
    for slope in found:
        rows = slope.rows(level, 0.9 * stairs.least_width(level, avatar), tolerance)
        if not rows or slopes.starts_on_ground(slope, samples, tolerance):
            kinds |= dict.fromkeys(rows, Kind.STEP)
            continue
        # A slope on top of a block is a ramp whose lowest box has to block. Others are roofs.
        lowest = min(rows, key=lambda row: high[row, 1])
        on_block = low[lowest, 1] < low[:, 1].min() + tolerance and not slopes.has_ridge(
            slope, found
        )
        kinds |= dict.fromkeys(rows, Kind.STEP if on_block else Kind.SOLID) | {lowest: Kind.SOLID}
    return kinds


def tagged(boxes: list[Box], samples: Samples, avatar: Avatar, tolerance: float) -> list[Box]:
    level = Level.of(boxes)
    low, high = level.bounds
    base, height = low[:, 1].min(), high[:, 1].max() - low[:, 1].min()
    width = Box.around(level.corners(), boxes[0].yaw).size[::2].min()
    tops = stairs.bare_tops(level, tolerance / 20)
    known = _on_slopes(level, samples, avatar, tolerance)
    known |= dict.fromkeys(_real_treads(level, tops, samples, avatar, tolerance), Kind.STEP)
    # A floor with a hole is made of narrow strips, but a ring of walls is narrower still.
    squat = (level.sizes[:, ::2].min(axis=1) >= 0.45 * level.sizes[:, 1]).all()
    all_floor = squat and height <= _SLAB * width and np.ptp(high[:, 1]) <= 2 * tolerance

    def kind_of(row: int, box: Box) -> Kind:
        (short, long), tall = sorted(box.size[::2]), box.size[1]
        roomy = short >= min(2 * avatar.radius, 0.3 * height)
        roomy &= short >= min(0.3 * long, 4 * avatar.radius)
        underfoot = low[row, 1] <= base + tolerance and short >= min(
            0.4 * height, 6 * avatar.radius
        )
        if row in known:
            return known[row]
        if all_floor or (underfoot and tall <= min(_SLAB * short, 0.5 * avatar.eye)):
            return Kind.FLOOR
        if roomy and tall <= 2 * short and len(tops[row]) > 0.3 * len(stairs.TOP):
            return Kind.SOLID
        return Kind.SOLID if height < avatar.step else Kind.WALL  # or it is walked through

    return [box._replace(kind=kind_of(row, box)) for row, box in enumerate(boxes)]
