"""Headroom: where a player walks under the model, no Wall hangs down to meet their head."""

from collections.abc import Sequence

import numpy as np

from ..core.avatar import Avatar
from ..core.editing import OVERLAP, resized
from ..core.grid import Grid
from ..core.lengths import LEAST_SPACE, NOTICED, WIDTH
from ..core.level import Box, Level, turn
from ..core.triangles import UPRIGHT
from ..simulation.bodies import UP, Bodies, apart
from ..simulation.footing import STEEPEST
from ..simulation.survey import Survey
from ..simulation.world import Ground, World
from .single import thickened


def overhead(
    walls: list[Box], places: Survey, avatar: Avatar, floors: Sequence[Box] = ()
) -> list[Box]:
    """A Wall that hangs into a way gets thinner, as under stairs or a sloping ceiling. A small one
    that has sunk out of its model and has no room there is dropped."""
    level, kept = Level.of(thickened(own, only_if_flat=True) for own in walls), list(walls)
    heads, rows = _heads_at(level, places, avatar, floors)
    low, high = (own[:, 1] for own in level.bounds)
    room = high[rows] - heads[:, 1]
    is_left, bottoms = room > 2 * OVERLAP, low.copy()
    np.maximum.at(bottoms, rows[is_left], heads[is_left, 1] + OVERLAP)
    for row in np.unique(rows[is_left]):
        kept[row] = resized(walls[row], 1, -1, high[row] - bottoms[row])
    is_lost = ~is_left & (places.model.cast(heads, UP)[1] > room + OVERLAP)
    is_lost &= level.sizes[rows, ::2].prod(axis=1) < LEAST_SPACE * avatar.radius**2
    return [kept[row] for row in np.setdiff1d(range(len(kept)), rows[is_lost])]


def _heads_at(
    walls: Level, places: Survey, avatar: Avatar, floors: Sequence[Box]
) -> tuple[np.ndarray, np.ndarray]:
    """Where heads touch Walls that hang down in open air, and the rows of those."""
    feet, (low, high), r = places.feet[places.on_floor], walls.bounds, avatar.radius
    # On the way down, a tread carries the player on toward the next place, and may float.
    is_uneven = (places.crest - places.trough > avatar.step)[places.on_floor]
    reach = r + places.cell * is_uneven
    margin = np.where(UP, NOTICED * r + avatar.step, r + places.cell)
    tops = np.where(UP, low + avatar.eye / 2, high + margin)
    at, rows = Grid(low - margin, tops, np.arange(len(walls))).containing(feet + UP * avatar.eye)
    at, again = np.unique(at, return_inverse=True)
    carried = Bodies(World(Level.of(floors), avatar, Ground(None))).grounded(feet[at])
    heads = np.maximum(feet[at], carried.clip(max=feet[at] + margin))[again] + UP * avatar.eye
    edges = np.where(UP, low[rows], walls.nearest(rows, heads))
    gaps = apart(edges, heads)
    # With a margin, since equality blocks and the file's numbers are rounded.
    is_met = (gaps < reach[at][again]) & (low[rows, 1] < heads[:, 1] + OVERLAP / 4)
    at = np.flatnonzero(is_met & ~is_uneven[at][again])
    is_met[at] = ~_hold_a_slope(walls, rows[at], heads[at, 1], places, avatar)
    heads, rows, edges, gaps = (own[is_met] for own in (heads, rows, edges, gaps))
    is_under = gaps < OVERLAP

    # A lintel or a beam beside a place is meant to be met, and its Wall may stand out a little.
    offsets, above = places.model.nearest(edges) - edges, places.model.cast(edges, UP)[1]
    is_sloping = above * STEEPEST < np.linalg.norm(offsets, axis=1)  # that face is over the edge
    is_open = is_under | (edges[:, 1] + np.where(is_sloping, above, offsets[:, 1]) > heads[:, 1])
    return np.where(UP, heads, edges)[is_open], rows[is_open]


def _hold_a_slope(
    walls: Level, rows: np.ndarray, heights: np.ndarray, places: Survey, avatar: Avatar
) -> np.ndarray:
    """Whether a roof comes down through each narrow Wall at that height, as a tent's does. The way
    ends there anyhow, and to raise the Wall would open a slot just where shots are fired from."""
    x, _, z = walls.sizes[rows].T
    across = turn(np.column_stack([x * (x < z), 0 * x, z * (x >= z)]), walls.yaws[rows])
    starts = np.where(UP, heights[:, None], walls.centers[rows]) - across / 2
    faces = places.model.cast(starts, across, widths := np.minimum(x, z))[0]
    is_sloping = (faces >= 0) & (np.abs(places.normals[faces, 1]) > UPRIGHT)
    return is_sloping & (widths < WIDTH * avatar.radius)
