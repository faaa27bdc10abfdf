"""Idle tops: Steps and Floors that nobody ever stands on, such as a stringer along a wall."""

import numpy as np

from ..core.avatar import Avatar
from ..core.grid import Grid
from ..core.kinds import CARRIES, PUSHES
from ..core.lengths import HIGHEST_RISER
from ..core.level import Box, Level, turn
from ..core.weld import FLUSH
from ..simulation.bodies import UP

_KEPT_OFF = 0.9  # radii from a Wall: in a corner the game's pushes may leave a little overlap
_CELL, _MOST_CELLS = 0.25, 100  # radii across the cells of a top, and cells along one side


def without_idle_tops(boxes: list[Box], slopes: list[Box], avatar: Avatar) -> list[Box]:
    """All over such a top, a Wall keeps players off or a higher top carries them."""
    level, step = Level.of(boxes + slopes), avatar.step
    (low, high), carries, pushes = level.bounds, CARRIES[level.kinds], PUSHES[level.kinds]
    around = np.where(UP, HIGHEST_RISER * avatar.eye + step, avatar.radius)
    grid, is_kept = Grid(low, high, np.arange(len(level))), np.ones(len(level), bool)
    tops = np.flatnonzero((carries & ~pushes)[: len(boxes)])
    for row in sorted(tops, key=lambda own: round(boxes[own].size[::2].prod(), 4)):
        is_kept[row], top = False, high[row, 1]
        rows = grid.overlapping(low[row : row + 1] - around, high[row : row + 1] + around)[1]
        rises = high[rows, 1] - top
        is_wall = pushes[rows] & (rises > step + FLUSH) & (low[rows, 1] < top + step)
        is_over = carries[rows] & (rises > -FLUSH) & (rises < HIGHEST_RISER * avatar.eye)
        at = (is_wall | is_over) & is_kept[rows]
        reaches = np.where(is_wall[at], _KEPT_OFF * avatar.radius, FLUSH)
        is_kept[row] = not _is_hidden(boxes[row], level, rows[at], reaches, avatar.radius)
    return [box for box, kept in zip(boxes, is_kept) if kept]


def _is_hidden(top: Box, level: Level, rows: np.ndarray, reaches: np.ndarray, r: float) -> bool:
    """Seen from above. One box has to reach all four corners of a cell, so no crack is missed."""

    def reached(counts: np.ndarray) -> np.ndarray:
        x, z = (np.linspace(-0.5, 0.5, count) for count in counts)
        shares = np.stack(np.broadcast_arrays(x[:, None], 0, z), axis=-1)
        points = top.center + turn(shares * top.size, top.yaw)
        return (
            level.distances(rows, np.where(UP, level.centers[rows], points[:, :, None])) < reaches
        )

    if not reached(np.array([3, 3])).any(axis=2).all():  # which spares most the finer look
        return False
    corners = reached((top.size[::2] / (_CELL * r)).astype(np.int64).clip(0, _MOST_CELLS) + 2)
    cells = corners[1:, 1:] & corners[1:, :-1] & corners[:-1, 1:] & corners[:-1, :-1]
    return bool(cells.any(axis=2).all())
