"""Jumps on the model. Taken generously, they tell which ground nobody can reach at all, and the
sure ones lead to ground that is played."""

import numpy as np

from ...core.avatar import Avatar
from ...core.graph import ranks
from ...core.grid import Grid, runs, voxel_keys
from ...core.jobs import Job, finish
from ...core.lengths import SURE_STEP
from ...simulation.bodies import UP, apart
from ..tolerances import FALL_SETTLE, JUST_UNDER
from .memory import Memory, bounds_of
from .model import Model

_SPACING = 3  # radii between the take-offs that are tried
_TRIES = 4  # the shortest jumps from one area to another
_LEAST_LANDING = 4  # places: nobody aims a jump at fewer
_MOST_TAKE_OFFS = 20_000


def leaps(
    model: Model,
    feet: np.ndarray,
    areas: np.ndarray,
    rims: np.ndarray,
    avatar: Avatar,
    memory: Memory,
    name: str,
) -> np.ndarray:
    """Pairs of places on these rims, in different areas, with a clear jump between them."""
    far, rise = (
        avatar.run * (avatar.airtime + FALL_SETTLE),
        avatar.jump_height + avatar.step * SURE_STEP,
    )
    rims = rims[np.bincount(areas)[areas[rims[:, 0]]] >= _LEAST_LANDING, 0]
    keys = voxel_keys(feet[rims], max(_SPACING * avatar.radius, far / 4)) + areas[rims]
    rims = rims[np.unique(keys, return_index=True)[1]][:_MOST_TAKE_OFFS]
    reach = np.array([far, avatar.eye, far])
    # Most rims are of one area, and those need not be paired with each other.
    others = rims[areas[rims] != np.bincount(areas[rims], minlength=1).argmax()]
    at, rows = Grid(feet[rims] - reach, feet[rims] + reach, np.arange(len(rims))).containing(
        feet[others]
    )
    pairs = np.column_stack([others[at], rims[rows]])
    pairs = pairs.compress(areas[pairs[:, 0]] != areas[pairs[:, 1]], 0)
    starts, ends = feet.take(pairs.T, 0)
    lengths, climbs = np.tile(apart(starts, ends), 2), ends[:, 1] - starts[:, 1]
    pairs, climbs = np.vstack([pairs, pairs[:, ::-1]]), np.append(climbs, -climbs)
    possible = (climbs < rise) & (lengths < far * (1 - climbs.clip(0) / max(rise, 1e-9) / 2))
    pairs, lengths = pairs.compress(possible, 0), lengths[possible]
    links = areas[pairs[:, 0]].astype(np.int64) * len(areas) + areas[pairs[:, 1]]
    order = np.lexsort((lengths, links))
    pairs = pairs[order[ranks(links[order]) < _TRIES]]

    def is_clear(ends: np.ndarray) -> np.ndarray:
        clear = np.ones(len(ends), bool)
        for height in (rise + avatar.step / 4, avatar.eye):
            clear[clear] = ~model.rays.crosses(*(ends[clear].transpose(1, 0, 2) + UP * height))
        return clear

    ends = feet.take(pairs, 0)
    touched = memory.is_touched(*bounds_of(ends), UP * (rise + avatar.eye), by_boxes=False)
    return pairs[finish(memory.recall(name, ends, touched, is_clear))]


def are_sure(
    model: Model, jumps: np.ndarray, avatar: Avatar, memory: Memory, name: str
) -> Job[np.ndarray]:
    """For take-offs and landings, shaped (n, 2, 3): whether a runner gets there, body and all."""
    r = avatar.ball

    def test(items: np.ndarray) -> np.ndarray:
        starts, ends = items[:, 0], items[:, 1]
        lengths, climbs = apart(starts, ends), ends[:, 1] - starts[:, 1] - avatar.step * SURE_STEP
        fall = np.sqrt(2 * (avatar.jump_height - climbs).clip(0) / avatar.gravity)
        sure = lengths < avatar.run * (avatar.airtime / 2 + fall)
        rows, steps = runs(np.ceil(lengths / r).astype(np.int64) * sure)
        spots = starts[rows] + (ends - starts)[rows] * (steps * r / lengths[rows])[:, None]
        spots[:, 1] = items[rows, :, 1].max(axis=1)
        for height in (avatar.step + r, avatar.eye - r):
            on = sure[rows]
            sure[rows[on][~model.rays.is_clear(spots[on] + UP * height, r * JUST_UNDER)]] = False
        return sure

    touched = memory.is_touched(*bounds_of(jumps), r + UP * avatar.eye, by_boxes=False)
    return memory.recall(f"{name} jumps", jumps, touched, test)


def hops(feet: np.ndarray, drops: np.ndarray, avatar: Avatar) -> np.ndarray:
    """The drops that can be jumped back up, turned round."""
    falls = feet[drops[:, 0], 1] - feet[drops[:, 1], 1]
    return drops[falls < avatar.jump_height + avatar.step * SURE_STEP, ::-1]
