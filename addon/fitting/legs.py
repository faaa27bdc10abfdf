"""Legs: those of a table or a chair get no box, as they are neither cover nor in anyone's way."""

import math

import numpy as np

from ..core.grid import Grid
from ..core.kinds import PUSHES, Kind
from ..core.level import Box, Level
from ..simulation.bodies import UP
from ..simulation.rays import MeshRays
from .barriers import is_cover
from .config import Config

_THICKEST = 1.2  # tolerances: a shot that is moved by one passes a thinner leg


def without_legs(boxes: list[Box], model: MeshRays, config: Config) -> list[Box]:
    """A leg is a thin post under a top that keeps the player away already."""
    level, avatar, slack = Level.of(boxes), config.avatar, config.wall_tolerance
    (low, high), is_thin = level.bounds, level.sizes[:, ::2].max(axis=1) < _THICKEST * slack
    posts = np.flatnonzero(is_thin & (level.kinds == Kind.WALL))
    feet, aside = np.where(UP, low, level.centers)[posts], (1 - UP) * slack
    # One that hangs from a ceiling is met from the floor below.
    drops = np.nan_to_num(model.cast(level.centers[posts] + aside, -UP)[1], posinf=0)
    feet[:, 1] = np.minimum(feet[:, 1], level.centers[posts, 1] - drops)
    grid = Grid(low, high, np.flatnonzero(PUSHES[level.kinds] & ~is_thin))
    at, tops = grid.overlapping(feet - aside, feet + aside + UP * (avatar.eye - slack))
    is_over = level.distances(tops, np.where(UP, level.centers[tops], feet[at])) < slack
    is_over &= high[tops, 1] > high[posts[at], 1] - config.floor_tolerance / 2
    legs = set(posts[at[is_over]].tolist())
    return [
        box
        for row, box in enumerate(boxes)
        if row not in legs or _is_in_a_wall(box, model, avatar.radius)
    ]


def _is_in_a_wall(post: Box, model: MeshRays, radius: float) -> bool:
    """As one is that closes a crack."""
    return any(is_cover(post, post.yaw + by, model, radius) for by in (0, math.pi / 2))
