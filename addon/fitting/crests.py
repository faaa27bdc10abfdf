"""Crests: Walls in the treads of uneven ground, where shots graze it.

They would pass over a box that is as low as the tolerance allows. As in a Ramp, each Wall is as
high as its tread, and stands back until a climber who touches it is within a step of its top.
"""

import numpy as np

from ..core.avatar import Avatar
from ..core.editing import OVERLAP
from ..core.lengths import CLEAR_STEP, HIGHEST_RISER, WIDTH
from ..core.level import Box, turn
from ..core.ties import snapped
from ..core.triangles import LEVEL
from ..simulation.bodies import UP
from ..simulation.rays import BoxRays
from .cover import Found
from .leaks import tops_within
from .skin import Skin
from .terraces import REACH

# Of its half: where the ground is tried beside a tread. Never on an edge, which others share.
_ALONG = np.linspace(-0.99, 0.99, 9)
_OUT = np.linspace(0, 1, 10)  # reaches from its edge, likewise
_LEAST_CORE = 1  # radii across: a narrower Wall stops too few shots for an entry


def in_crests(tops: list[Found], leaks: Skin, carriers: BoxRays, avatar: Avatar) -> list[Found]:
    points = leaks.points[leaks.carries & (leaks.normals[:, 1] < LEVEL)]
    tops = [own for own in tops if own.box.size[::2].min() > WIDTH * avatar.radius]
    tops = tops_within(tops, points, avatar.step)
    cores = (own._replace(box=_core(own.box, carriers, avatar)) for own in tops)
    return [own for own in cores if own.box.size[::2].min() > _LEAST_CORE * avatar.radius]


def _core(tread: Box, carriers: BoxRays, avatar: Avatar) -> Box:
    """The part that is out of reach from any ground more than a step below it."""
    reach, half = REACH * avatar.radius, tread.size[::2] / 2
    out = OVERLAP / 2 + _OUT * reach
    lines = [np.concatenate([_ALONG * own, own + out, -own - out]) for own in half]
    plan = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, 2)
    local = np.insert(plan, 1, tread.size[1] / 2 + avatar.step, axis=1)
    drops = carriers.cast(tread.center + turn(local, tread.yaw), -UP).distances - avatar.step
    low = plan[(drops > CLEAR_STEP * avatar.step) & (drops < HIGHEST_RISER * avatar.eye)]
    # Each moves the side that it is farthest beyond. Low ground may begin just after the last try.
    beyond, insets = (np.abs(low) - half).clip(0), np.zeros((2, 3))
    ahead = np.sqrt((reach**2 - beyond.min(axis=1) ** 2).clip(0)) + _OUT[1] * reach
    axes = snapped(beyond).argmax(axis=1)
    sides = (low[np.arange(len(low)), axes] > 0).astype(np.int64)
    np.maximum.at(insets, (sides, 2 * axes), ahead - beyond.max(axis=1))
    first, last = tread.span() + insets * [[1], [-1]]
    return Box.spanning(first, np.maximum(first, last), tread.yaw)
