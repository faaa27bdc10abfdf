"""A level and an avatar that are measured in different units."""

from collections.abc import Iterator

import numpy as np

from ..core.witness import point_of
from .finding import Finding
from .probe import Probe

_LEAST_WALLS = 4  # fewer are a prop, and tell nothing of the scale
_SLENDER = 2  # a wall is this many times as high as it is thick
_DWARF = 0.75  # eye heights: when even the highest walls are lower, no door could be entered
_STOREYS = 6  # a level that is this many times as high as its walls has other walls
_ALIKE = 0.9  # of the highest walls: as high as those
_GIANT = 25  # eye heights: a typical wall this high is no building
_BULKY = 1.0  # eye heights: and in such a level even the thin walls are thicker than this
_HIGHEST, _THINNEST = 95, 10  # percentiles, so that one mast or one pane decides nothing


def wrong_units(probe: Probe) -> Iterator[Finding | None]:
    sizes, eye = probe.level.sizes, probe.avatar.eye
    thickness = sizes[:, ::2].min(axis=1)
    walls = probe.pushes & (sizes[:, 1] >= _SLENDER * thickness)
    if walls.sum() < _LEAST_WALLS:
        return
    highest, typical = np.percentile(sizes[walls, 1], (_HIGHEST, 50))
    is_giant = typical > _GIANT * eye and np.percentile(thickness[walls], _THINNEST) > _BULKY * eye
    # A building's walls share their height, which the treads of a stair do not.
    is_built = (sizes[walls, 1] > _ALIKE * highest).sum() >= _LEAST_WALLS
    # Thin plates around a slit are low too, but the level around them is not.
    is_low = (
        np.ptp([probe.low[probe.pushes, 1].min(), probe.high[probe.pushes, 1].max()])
        < _STOREYS * highest
    )
    if is_giant or (is_built and is_low and highest < _DWARF * eye):
        message = (
            f"The walls are about {typical if is_giant else highest:.3g} high and the avatar's "
            f"eye is at {eye:.3g}, so they look to be in different units. Choose another avatar, "
            "or scale the level"
        )
        yield Finding("units", message, (), point_of(np.median(probe.level.centers, axis=0)))
