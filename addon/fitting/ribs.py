"""Ribs: no face of a palisade or a corrugated sheet need lie along it, but its spots do."""

import numpy as np

from ..core.level import turn
from ..core.ties import snapped
from .single import yaw_along

_ACROSS = turn((0, 0, 1), np.arange(30) * np.pi / 30 + 0.01).T  # askew, so that none tie
_FEWEST = 12  # spots: fewer may lie in a line by chance
_SHORTEST = 6  # reaches
_ROUNDS = 2  # the first line goes through one spot, which may be on a crest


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
