"""The gap between two boxes, seen from above."""

from typing import NamedTuple

import numpy as np

from ..core.level import CORNERS, Box, turn
from ..simulation.bodies import UP
from .probe import Probe

_FACING = 1.05  # of a gap's least width: where it is wider, the two no longer face each other
_LEAST_SLACK = 1e-4  # units, for a gap with next to no width


class Gap(NamedTuple):
    a: int
    b: int
    width: float
    middle: np.ndarray
    across: np.ndarray  # from a to b
    length: float  # over which the two face each other

    @property
    def along(self) -> np.ndarray:
        return np.cross(self.across, UP)


def gaps(probe: Probe, pairs: np.ndarray, least: float, most: float) -> list[Gap]:
    level, flat = probe.level, np.array([1, 0, 1])
    ends = []
    for own, other in (pairs.T, pairs.T[::-1]):
        corners = level.corners(own)[:, CORNERS[:, 1] < 0] * flat
        centers, yaws, halves = (
            level.centers[other, None],
            level.yaws[other, None],
            level.sizes[other, None] / 2,
        )
        nearest = centers + turn(np.clip(turn(corners - centers, -yaws), -halves, halves), yaws)
        ends.append((corners, nearest * flat))
    on_a, on_b = np.hstack([ends[0][0], ends[1][1]]), np.hstack([ends[0][1], ends[1][0]])
    widths = np.linalg.norm(on_b - on_a, axis=2)
    narrowest = widths.min(axis=1, initial=np.inf)
    at = np.flatnonzero((narrowest > least) & (narrowest < most))
    on_a, on_b, widths, narrowest = on_a[at], on_b[at], widths[at], narrowest[at]
    each = np.arange(len(at))
    across = (on_b - on_a)[each, widths.argmin(axis=1)] / narrowest[:, None]
    near, far = (np.einsum("nij,nj->ni", corners[at], across) for corners, _ in ends)
    crossing = far.min(axis=1) - near.max(axis=1) < narrowest / 2  # though no corner is near
    middles, facing = (on_a + on_b) / 2, widths < narrowest[:, None] * _FACING + _LEAST_SLACK
    reach = np.einsum("nij,nj->ni", middles, np.cross(across, UP))
    first = np.where(facing, reach, np.inf).argmin(axis=1)
    last = np.where(facing, reach, -np.inf).argmax(axis=1)
    middle = (middles[each, first] + middles[each, last]) / 2
    lengths = reach[each, last] - reach[each, first]
    return [
        Gap(a, b, float(narrowest[n]), middle[n], across[n], float(lengths[n]))
        for n, (a, b) in enumerate(pairs[at].tolist())
        if not crossing[n]
    ]


def widened(box: Box, way: np.ndarray, amount: float) -> Box:
    """With the face that looks most nearly this way moved out."""
    local = turn(way, -box.yaw)
    axis = int(np.abs(local).argmax())
    grow = np.eye(3)[axis] * amount / abs(local[axis])
    return box._replace(
        center=box.center + turn(grow * np.sign(local[axis]) / 2, box.yaw), size=box.size + grow
    )
