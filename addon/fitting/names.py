"""What a designer would call each box of a building."""

import numpy as np

from ..core.kinds import Kind
from ..core.lengths import BESIDE
from ..core.level import Box, Level
from ..simulation.bodies import UP
from .viewers import Viewers

_FLAT = 0.5  # its height over its width: a slab
_OVERHEAD = 0.6  # eye heights above the floor
_SLIM = BESIDE  # radii: the longest side of a pillar
_LIFT = 0.02  # radii: how far beyond a face a ray starts
_OPENING = 0.1, 1.5  # eye heights: the lowest slit, and the highest window
_SPLAY = 1.0  # radii: how far inside a sill or a lintel its face may end


def names_of(boxes: list[Box], viewers: Viewers) -> list[str]:
    level, avatar = Level.of(boxes), viewers.avatar
    (low, high), (short, long) = level.bounds, np.sort(level.sizes[:, ::2], axis=1).T
    floors = np.full(len(level), low[:, 1].min(initial=np.inf))
    if len(viewers.played) and boxes:
        floors = viewers.nearest(level.centers - UP * level.sizes[:, 1:2] / 2)[:, 1]
    is_flat = level.sizes[:, 1] < _FLAT * short
    is_overhead = low[:, 1] - floors > _OVERHEAD * avatar.eye
    is_low = high[:, 1] - floors < avatar.eye

    def is_open(way: np.ndarray) -> np.ndarray:
        """Whether the model ends where the box does, and goes on beyond an opening."""
        lengths = viewers.model.cast(
            level.centers, way, level.sizes[:, 1] / 2 + _SPLAY * avatar.radius
        )[1]
        beyond = np.minimum(lengths, level.sizes[:, 1])[:, None] + _LIFT * avatar.radius
        gaps = viewers.model.cast(level.centers + way * beyond, way)[1] / avatar.eye
        return (lengths < np.inf) & (gaps > _OPENING[0]) & (gaps < _OPENING[1])

    cases = {
        "Floor": is_flat & is_low & (level.kinds == Kind.SOLID) & (short > _SLIM * avatar.radius),
        "Roof": is_flat & is_overhead & (short > _SLIM * avatar.radius),
        "Lintel": is_overhead & is_open(-UP),
        "Sill": is_low & is_open(UP),
        "Pillar": ~is_low & ~is_overhead & (long < _SLIM * avatar.radius) & (short > long / 2),
        "Block": is_low & (short > long / 3),
    }
    names = np.select(list(cases.values()), list(cases), "Wall").tolist()
    return [
        name if box.kind in (Kind.WALL, Kind.SOLID) else Kind(box.kind).label
        for box, name in zip(boxes, names)
    ]
