"""Terraces: deep treads over risers that are higher than a step.

A riser's Wall is sunk, or it would stop the climber. A second Wall, which stands back from the
riser by the body's reach, stops the shots that pass over that one.
"""

import numpy as np

from ..core.avatar import Avatar
from ..core.editing import OVERLAP, resized
from ..core.lengths import CLEAR_STEP, HIGHEST_RISER, WIDTH
from ..core.level import Box, turn
from ..core.triangles import LEVEL
from ..simulation.bodies import UP
from ..simulation.rays import BoxRays
from .cover import Found
from .leaks import tops_within
from .skin import Skin
from .viewers import Viewers

REACH = 1.1  # radii: how far off a Wall pushes, with a frame's stride
SET_BACK = 1.2  # radii from a riser to such a Wall: beyond the reach, for either avatar's stride
_SIDES = (0, -1), (0, 1), (2, -1), (2, 1)
_OUT = np.linspace(0, REACH, 6)  # radii from a Wall's side, at which the ground is tried
_ALONG = np.linspace(-0.45, 0.45, 9)  # of its length, likewise
_FLUSH = 0.3  # step heights: a Wall whose top is this near to a tread lies in it
_LEAST_LEFT = 1 / 3  # of its width: a Wall that would keep less is better lowered


def drawn_back(found: Found, skin: Skin, carriers: BoxRays, avatar: Avatar) -> Box:
    """Away from each riser whose climbers it would push, unless it is a wall on that side too."""
    wall, r, step = found.box, avatar.radius, avatar.step
    span, highest = np.array(wall.span()), HIGHEST_RISER * avatar.eye + _FLUSH * step
    local = np.zeros((len(_SIDES), len(_ALONG), len(_OUT), 3)) + UP * (wall.size[1] / 2 + step)
    for tries, (axis, side) in zip(local, _SIDES):
        tries[..., 2 - axis] = _ALONG[:, None] * wall.size[2 - axis]
        tries[..., axis] = side * (wall.size[axis] / 2 + _OUT * r - OVERLAP)
    below = carriers.cast(wall.center + turn(local, wall.yaw), -UP).distances - step
    for drops, (axis, side) in zip(below.reshape(local.shape[:-1]), _SIDES):
        is_riser = (drops[:, 1:] > drops[:, :-1] + step) & (drops[:, 1:] < highest)
        if is_riser.any() and np.median(np.abs(drops[:, 0])) < _FLUSH * step:
            nosing = _OUT[is_riser.any(axis=0).argmax()]
            span[int(side > 0), axis] -= side * (SET_BACK - nosing) * r
    sizes = span[1] - span[0]
    if (sizes < _LEAST_LEFT * wall.size).any() or np.allclose(sizes, wall.size):
        return wall
    core, rows = Box.spanning(span[0], span[1], wall.yaw, wall.kind), found.covered
    rows = rows[~skin.carries[rows] & (skin.lids[rows] == np.inf)]
    beside = np.abs(core.local(skin.points[rows])) - sizes / 2
    return wall if (beside.max(axis=1) > skin.reach[rows]).any() else core


def in_terraces(tops: list[Found], skin: Skin, leaks: Skin, viewers: Viewers) -> list[Found]:
    """A Wall in each deep, level tread that shots leak through, down to its riser's Wall. In the
    top of a bank it stands back from the slopes all round."""
    avatar, leaks = viewers.avatar, leaks.take(leaks.lids < leaks.points[:, 1])
    is_terrace = viewers.ways.is_terrace[viewers.place_at(leaks.points)]
    is_bank = leaks.carries & (leaks.normals[:, 1] < LEVEL) & ~is_terrace
    depth = HIGHEST_RISER * avatar.eye - CLEAR_STEP * avatar.step + OVERLAP
    tops = [
        own._replace(box=resized(own.box, 1, -1, max(own.box.size[1], depth)))
        for own in tops
        if own.box.size[::2].min() * (1 - _LEAST_LEFT) > WIDTH * REACH * avatar.radius
        and np.median(skin.normals[own.covered, 1]) > LEVEL
    ]
    found, inset = tops_within(tops, leaks.points[is_terrace], OVERLAP), 2 * REACH * avatar.radius
    for own in tops:
        points = leaks.points[is_bank & (leaks.points[:, 1] < own.box.span()[1][1])]
        is_thick = np.median(skin.depths[own.covered]) > depth  # or it would hang under a deck
        if is_thick and tops_within([own], points, WIDTH * avatar.radius):
            found.append(own._replace(box=own.box._replace(size=own.box.size - (1 - UP) * inset)))
    return found
