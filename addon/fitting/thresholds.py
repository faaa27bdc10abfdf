"""Thresholds: a Step over each crack that a way crosses from one box to the next.

A floor's box may end short at a brink. Where another piece goes on from there, neither knows it.
"""

from collections.abc import Iterator

import numpy as np

from ..core.graph import near_groups
from ..core.jobs import Job, in_batches
from ..core.kinds import CARRIES, Kind
from ..core.level import Box, Level
from ..core.ties import snapped
from ..simulation.bodies import UP, Bodies
from ..simulation.rays import BoxRays
from ..simulation.world import Ground, World
from .config import Config
from .single import yaw_along
from .viewers import Viewers

# Along a stride, and as far beyond each end: a place itself may lie in the crack.
_ALONG = np.linspace(-1, 2, 36)
_IS_BETWEEN = np.abs(_ALONG - 0.5) < 0.55
_FEWEST = 2  # strides across a crack: one alone only cuts a corner
_WIDEST = 2  # cells across one Step: a broader one might reach out over a brink
_BATCH = 2000  # strides between two reports of progress


def thresholds(
    level: Level, ground: Ground, viewers: Viewers, config: Config
) -> Job[list[tuple[int, Box]]]:
    """Each with the row of a box beside it. The `ground` is all else that carries."""
    places, avatar, is_way = viewers.places, config.avatar, viewers.is_way
    drop = avatar.step + config.floor_tolerance
    rows, at, rays = np.full(len(is_way), -1), np.flatnonzero(is_way), BoxRays(level, CARRIES)
    hits = rays.cast(places.feet[at] + UP * drop, -UP, 2 * drop)
    rows[at] = np.where(hits.distances < 2 * drop, hits.rows, -1)
    strides = viewers.strides_of_ways()
    strides = strides[rows[strides[:, 0]] != rows[strides[:, 1]]]
    bodies = Bodies(World(level, avatar, Ground(ground.plane)))

    def cracks(part: slice) -> tuple[np.ndarray, np.ndarray]:
        ends = places.feet[strides[part]]
        lines = ends[:, :1] + _ALONG[:, None] * (ends[:, 1:] - ends[:, :1])
        lines[..., 1] = ends[..., 1].min(axis=1, keepdims=True)
        is_bare = bodies.grounded(lines)[:, 1].reshape(lines.shape[:2]) < lines[..., 1] - drop
        if len(ground.terrain):
            starts = lines[is_bare] + UP * avatar.eye / 2
            is_bare[is_bare] = ~ground.rays.crosses(starts, lines[is_bare] - UP * drop)
        before = np.logical_or.accumulate(~is_bare, axis=1)
        after = np.logical_or.accumulate(~is_bare[:, ::-1], axis=1)[:, ::-1]
        is_crack = is_bare & before & after & _IS_BETWEEN
        return np.nonzero(is_crack)[0] + part.start, lines[is_crack]

    parts = yield from in_batches(cracks, len(strides), _BATCH)
    at, points = map(np.concatenate, zip(*parts))
    found = []
    for own, box in _strips(points, _WIDEST * places.cell):
        if len(set(at[own])) >= _FEWEST:
            size = np.where(UP, avatar.step / 2, box.size + places.cell)
            middle = np.where(UP, points[own, 1].min() - size[1] / 2, box.center)
            found.append((int(rows[strides[at[own]]].max()), Box(middle, size, box.yaw, Kind.STEP)))
    return found


def _strips(points: np.ndarray, widest: float) -> Iterator[tuple[np.ndarray, Box]]:
    """The rows of each straight crack, and the box around them."""
    groups = near_groups(points, np.arange(len(points)), widest)
    while groups:
        own = points[rows := groups.pop()]
        box = Box.around(own, yaw_along(own))
        if min(box.size[0], box.size[1:].max()) < widest:
            yield rows, box
        else:
            is_first = snapped(box.local(own)[:, 0]) < 0
            groups += [rows[is_first], rows[~is_first]]
