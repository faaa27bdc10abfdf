"""Finding the boxes that form flights of stairs."""

from typing import NamedTuple

import numpy as np

from ..core.avatar import Avatar
from ..core.lengths import HIGHEST_RISER, NOTICED
from ..core.level import Box, Level, turn

_SPOTS = 16
# Points across a unit cube's top, with some at its very edges, where a tread may be bare.
_ACROSS = np.linspace(-0.499, 0.499, _SPOTS)
TOP = np.stack(np.broadcast_arrays(_ACROSS[:, None], 0.5, _ACROSS), axis=-1).reshape(-1, 3)
_LIFT = 0.05  # tolerances above a top, where it is looked at for boxes that stand on it
_TALLER, _COVERED = 0.1, 0.95  # of that lift: such a box rises above the top, and comes this near
_OF_WIDTH, _OF_LENGTH = 0.6, 0.15  # of a small piece: its stairs are at least this wide
_LEAST_RISE = 1e-4  # units
_WIDE_ENOUGH = 0.9  # of the least width, since the tops are only sampled
_STEEPEST = 3.5  # a riser, in tread depths: more is a ladder
_LANDING = 1.2  # stair widths: a broader box at the foot is the floor
_SHORTEST_RUN = 5  # tolerances: treads that add up to less are ledges
_FLOOR_DEPTH = 4  # tread depths: a deeper top is a floor or a roof
_EVEN = 0.7, 1.4  # the first riser over the second, where two boxes are to count as stairs
_LEAST_WIDTH = 1.5  # risers: narrower stairs are a pile of posts


def bare_tops(level: Level, lift: float) -> list[np.ndarray]:
    """For each box, points on the part of its top that no other box stands on."""
    low, high = level.bounds
    tops = []
    for row, box in enumerate(level.boxes()):
        points = box.center + turn(TOP * box.size, box.yaw)
        near = (low <= high[row] + lift).all(axis=1) & (high >= low[row]).all(axis=1)
        others = np.flatnonzero(near & (high[:, 1] > high[row, 1] + lift * _TALLER))
        gaps = level.distances(others, points[:, None] + np.array([0, lift, 0]))
        tops.append(points[(gaps > lift * _COVERED).all(axis=1)])
    return tops


def least_width(level: Level, avatar: Avatar) -> float:
    """Of stairs: room for the player, or else a good part of the piece."""
    short, long = sorted(Box.around(level.corners(), level.yaws[0]).size[::2])
    return min(2 * avatar.radius, max(_OF_WIDTH * short, _OF_LENGTH * long))


class _Link(NamedTuple):
    above: int
    depth: float  # of the lower tread
    width: float


def _links(
    level: Level, tops: list[np.ndarray], avatar: Avatar, tolerance: float
) -> dict[int, _Link]:
    """For each box with a bare top, the wide one that is a stride above and beyond it."""
    low, high = level.bounds
    narrowest = least_width(level, avatar)
    highest = HIGHEST_RISER * avatar.eye + NOTICED * avatar.radius  # a fit may be rough
    links = {}
    bare = np.array([len(top) > 0 for top in tops])
    for row in np.flatnonzero(bare).tolist():
        rises = high[:, 1] - high[row, 1]
        near = ((low <= high[row] + 2 * tolerance) & (high >= low[row] - tolerance)).all(axis=1)
        above = np.flatnonzero(near & bare & (rises > _LEAST_RISE) & (rises < highest))
        for other in above[np.argsort(rises[above], kind="stable")].tolist():
            own, next_up = (turn(tops[n], -level.yaws[row])[:, ::2] for n in (row, other))
            shared = np.minimum(own.max(0), next_up.max(0)) - np.maximum(own.min(0), next_up.min(0))
            way = int(shared.argmin())
            gaps = level.distances(other, np.add(tops[row], (0, rises[other], 0)))
            depth, spacing = gaps.max(), level.sizes[row, 2 * way] / (_SPOTS - 1)
            wide = shared[1 - way] >= max(_WIDE_ENOUGH * narrowest, np.ptp(own[:, 1 - way]) / 2)
            if wide and gaps.min() < spacing + tolerance and rises[other] < _STEEPEST * depth:
                links[row] = _Link(other, depth, shared[1 - way])
                break
    return links


def treads(boxes: list[Box], avatar: Avatar, tolerance: float) -> set[int]:
    return {row for flight in flights(boxes, avatar, tolerance) for row in flight}


def flights(boxes: list[Box], avatar: Avatar, tolerance: float) -> list[list[int]]:
    """The boxes that form stairs, lowest first. A flight starts at the base or on a floor."""
    level = Level.of(boxes)
    low, high = level.bounds
    links = _links(level, bare_tops(level, tolerance * _LIFT), avatar, tolerance)
    found = []
    for first in sorted(links.keys() - {link.above for link in links.values()}):
        flight = [first]
        while flight[-1] in links:
            flight.append(links[flight[-1]].above)
        rise = np.diff(high[flight, 1]).max()
        depth = np.median([links[row].depth for row in flight[:-1]])
        width = min(links[row].width for row in flight[:-1])
        near = ((low <= high[first] + tolerance) & (high >= low[first] - tolerance)).all(axis=1)
        broad = level.sizes[:, ::2].min(axis=1) > _LANDING * width
        footing = high[near & broad & (high[:, 1] < high[first, 1]), 1].max(initial=low[:, 1].min())
        climb = high[first, 1] - footing
        too_high = climb > 2 * rise + tolerance
        if (
            np.ptp(high[flight, 1]) < 2 * tolerance
            or depth * len(flight) < _SHORTEST_RUN * tolerance
        ):
            continue  # mere ledges
        if links[first].depth > _FLOOR_DEPTH * depth:
            flight = flight[1:]  # that was the floor itself
        elif too_high or (len(flight) == 2 and not _EVEN[0] < climb / rise < _EVEN[1]):
            continue
        last = flight[-1]
        if (
            low[last, 1] > footing + avatar.eye
            and level.sizes[last, ::2].min() > _FLOOR_DEPTH * depth
        ):
            flight.pop()  # a roof, which must stop shots
        if len(flight) > 1 and width > _LEAST_WIDTH * rise:
            found.append(flight)
    return found
