"""Jumps on the model, taken generously: they tell which ground nobody can reach at all."""

import numpy as np

from ...core.avatar import Avatar
from ...core.grid import Grid, voxel_keys
from ...simulation.bodies import UP, apart
from ..tolerances import FALL_SETTLE
from .model import Model

_SURE_STEP = 0.8  # step heights above a jump's peak that can be counted on
_SPACING = 3  # radii between the take-offs that are tried
_TRIES = 4  # the shortest jumps from one area to another
_MOST_TAKE_OFFS = 20_000


def leaps(
    model: Model, feet: np.ndarray, areas: np.ndarray, rims: np.ndarray, avatar: Avatar
) -> np.ndarray:
    """Pairs of these rim places, in different areas, with a clear jump from one to the other."""
    far, rise = (
        avatar.run * (avatar.airtime + FALL_SETTLE),
        avatar.jump_height + avatar.step * _SURE_STEP,
    )
    keys = voxel_keys(feet[rims], max(_SPACING * avatar.radius, far / 4)) + areas[rims]
    rims = rims[np.unique(keys, return_index=True)[1]][:_MOST_TAKE_OFFS]
    reach = np.array([far, avatar.eye, far])
    # Most rims are of one area, and those need not be paired with each other.
    others = rims[areas[rims] != np.bincount(areas[rims], minlength=1).argmax()]
    at, rows = Grid(feet[rims] - reach, feet[rims] + reach, np.arange(len(rims))).containing(
        feet[others]
    )
    pairs = np.column_stack([others[at], rims[rows]])
    pairs = pairs[areas[pairs[:, 0]] != areas[pairs[:, 1]]]
    pairs = np.vstack([pairs, pairs[:, ::-1]])
    lengths, climbs = apart(*feet[pairs.T]), np.diff(feet[pairs, 1])[:, 0]
    possible = (climbs < rise) & (lengths < far * (1 - climbs.clip(0) / max(rise, 1e-9) / 2))
    pairs, lengths = pairs[possible], lengths[possible]
    links = areas[pairs].astype(np.int64) @ (len(areas), 1)
    order = np.lexsort((lengths, links))
    pairs = pairs[
        order[np.arange(len(order)) - np.searchsorted(links[order], links[order]) < _TRIES]
    ]
    for height in (rise + avatar.step / 4, avatar.eye):
        if len(pairs):
            pairs = pairs[~model.rays.crosses(*(feet[pairs.T] + UP * height))]
    return pairs


def hops(feet: np.ndarray, drops: np.ndarray, avatar: Avatar) -> np.ndarray:
    """The drops that can be jumped back up, turned round."""
    falls = feet[drops[:, 0], 1] - feet[drops[:, 1], 1]
    return drops[falls < avatar.jump_height + avatar.step * _SURE_STEP, ::-1]
