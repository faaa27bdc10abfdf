"""The places on a model's floors and the strides between them, before any wall is looked at."""

from typing import NamedTuple

import numpy as np

from ...core.avatar import Avatar
from ...core.jobs import Job, within
from ...core.lengths import DEEPEST_TREAD
from ...simulation import footing
from ...simulation.columns import Columns
from .memory import Memory, matched

_SWAY = 14  # cells over which a brink or a slope decides a place: seven strides of up to two


class Footholds(NamedTuple):
    """Each array has a value for each place."""

    onward: np.ndarray  # the place that a stride in each of WAYS leads to, or -1
    crest: np.ndarray  # the highest ground within a stride or two, and the lowest
    trough: np.ndarray
    rails: np.ndarray
    inland: np.ndarray  # far from any brink
    borders: np.ndarray  # with no place beside it, on some side


def footholds_of(
    lattice: Columns,
    upness: np.ndarray,
    tilts: np.ndarray,
    avatar: Avatar,
    memory: Memory,
    name: str,
) -> Job[Footholds]:
    """After an edit, they are worked out only around the columns that differ."""
    items, last = np.column_stack([lattice.points, upness, tilts]), memory.last(name)
    if last and len(last[1]) and last[0] == lattice.cell:
        found = yield from _patched(lattice, items, last[1], last[2], avatar)
    else:
        found = yield from _laid(lattice, items, avatar)
    memory.keep(name, (lattice.cell, items, found))
    return found


def _laid(lattice: Columns, items: np.ndarray, avatar: Avatar) -> Job[Footholds]:
    upness, tilts = items[:, 3].copy(), items[:, 4:]
    along_x, along_z, borders = yield from within(
        footing.strides_of(lattice, upness, tilts, avatar), 0, 0.4
    )
    along_x, along_z, inland, rails = footing.without_rails(along_x, along_z, upness)
    yield 0.7
    heights, onward = lattice.points[:, 1], np.full((len(upness), len(footing.WAYS)), -1)
    crest, trough = (footing.highest(heights * s, along_x, along_z, 2) * s for s in (1, -1))
    for way, (starts, ends) in enumerate((along_x.T, along_z.T)):
        onward[starts, way + 2 * (ends < starts)] = ends
    return Footholds(onward, crest, trough, rails, inland, borders)


def _patched(
    lattice: Columns, items: np.ndarray, old_items: np.ndarray, old: Footholds, avatar: Avatar
) -> Job[Footholds]:
    was = matched(old_items, items)
    now = np.full(len(old_items) + 1, -1)
    now[was] = np.arange(len(was))
    now[-1] = -1
    differing = np.vstack([items[was < 0], old_items[now[:-1] < 0]])[:, :3:2]
    if not len(differing):
        return old
    found = Footholds(*(values.take(was, 0) for values in old))
    found = found._replace(onward=now.take(found.onward))
    # A flight of stairs is looked along too.
    margin = (_SWAY + 2) * lattice.cell + DEEPEST_TREAD * avatar.eye
    low, high = differing.min(axis=0) - margin, differing.max(axis=0) + margin
    x, _, z = lattice.points.T
    outer = np.arange(*np.searchsorted(x, (low[0] - margin, high[0] + margin)))
    outer = outer[(z[outer] > low[1] - margin) & (z[outer] < high[1] + margin)]
    window = yield from _laid(lattice.only(outer), items[outer], avatar)
    window = window._replace(onward=np.append(outer, -1)[window.onward])
    plan = lattice.points[outer, ::2]
    inner = ((plan > low) & (plan < high)).all(axis=1)
    for whole, part in zip(found, window):
        whole[outer[inner]] = part[inner]
    return found
