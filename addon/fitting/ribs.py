"""Ribs: no face of a palisade or a corrugated sheet need lie along it, but its spots do."""

import math

import numpy as np

from ..core.level import turn
from ..core.ties import snapped
from ..core.triangles import UPRIGHT
from .single import yaw_along

_ACROSS = turn((0, 0, 1), np.arange(30) * np.pi / 30 + 0.01).T  # askew, so that none tie
_FEWEST = 12  # spots: fewer may lie in a line by chance
_SHORTEST = 6  # reaches
_THIN = 1.5  # times as long as it is wide: a stouter face has no way that it runs
_ROUNDS = 2  # the first line goes through one spot, which may be on a crest


def yaw_across(rib: np.ndarray) -> float | None:
    """At which X runs square to a long, thin triangle, unless that is plumb and so tells none."""
    edges = rib - np.roll(rib, 1, axis=0)
    lengths = np.linalg.norm(edges, axis=1)
    short, side, _ = np.argsort(snapped(lengths), kind="stable")  # the longest is a diagonal
    x, _, z = edges[side]
    if lengths[side] < _THIN * lengths[short] or math.hypot(x, z) < UPRIGHT * lengths[side]:
        return None
    return round(math.remainder(math.atan2(x, z), math.pi), 6)


def yaw_of_ribs(offsets: np.ndarray, reach: float) -> float | None:
    """At which X runs along the line that the most of these lie on, as they are seen from one."""
    gaps = snapped(np.abs(offsets @ _ACROSS))
    own = offsets[gaps[:, (gaps < reach).sum(axis=0).argmax()] < reach]
    for _ in range(_ROUNDS):
        if len(own) < _FEWEST:
            return None
        along, _, across = turn(offsets - own.mean(axis=0), -(yaw := yaw_along(own))).T
        own = offsets[is_on := snapped(np.abs(across)) < reach]
    return yaw if np.ptp(along[is_on]) > _SHORTEST * reach else None
