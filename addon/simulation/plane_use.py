"""Whether a player stands on the ground plane, and would fall in a game that has none."""

import math
from dataclasses import replace

import numpy as np

from ..core.avatar import Point
from ..core.kinds import CARRIES
from ..core.mover import Input
from .world import Ground, World

# Every export asks, so only a few straight walks are tried, among the boxes near their start.
_HEADINGS = 8
_RANGE = 40  # radii
_MOST_STARTS = 4  # that are walked from. At the others, the player only stands


def needs_plane(world: World, starts: list[Point]) -> bool:
    """At one of the starts, or on a walk from it. Walking off the level's rim does not count."""
    level, plane = world.level, world.ground.plane
    if plane is None or not len(level):
        return False
    if not starts:  # then the largest floor that is no higher than the plane is one
        bottoms, tops = (side[:, 1] <= plane + world.avatar.step for side in level.bounds)
        areas = level.sizes[:, ::2].prod(axis=1) * (CARRIES[level.kinds] & tops)
        if not areas.any():
            return bool(bottoms.any())
        x, _, z = level.centers[areas.argmax()].tolist()
        starts = [(x, plane, z)]
    return any(_needs_it_from(world, feet, n < _MOST_STARTS) for n, feet in enumerate(starts))


def _needs_it_from(world: World, feet: Point, walks: bool) -> bool:
    avatar, plane = world.avatar, world.ground.plane or 0.0
    low, high = (side[:, ::2] for side in world.level.bounds)
    reach = (_RANGE * walks + 2) * avatar.radius
    near = ((low - reach <= feet[::2]) & (high + reach >= feet[::2])).all(axis=1)
    level = world.level.take(np.flatnonzero(near))
    world = World(level, replace(avatar, body="GAME"), Ground(plane))
    (west, north), (east, south) = low.min(axis=0), high.max(axis=0)

    def is_bare(x: float, y: float, z: float) -> bool:
        return y >= plane and world.floors.top_below(x, y, z) < plane - max(avatar.step, 1e-3)

    if is_bare(*(first := world.mover.spawn(feet)).eye):
        return True
    speed = avatar.radius / 2 * avatar.rate  # too slow to pass through a wall
    for angle in np.arange(_HEADINGS * walks) * math.tau / _HEADINGS:
        state, wish = first, Input((speed * math.cos(angle), speed * math.sin(angle)))
        for _ in range(2 * _RANGE):
            x, y, z = (state := world.mover.step(state, wish)).eye
            if not (west < x < east and north < z < south):
                break
            if state.grounded and is_bare(x, y, z):
                return True
    return False
