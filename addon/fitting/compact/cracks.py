"""Parts only have to come near the surface, so they may leave cracks that the model lacks."""

from itertools import combinations

import numpy as np

from ...core.editing import OVERLAP
from ...core.kinds import EVERY_KIND
from ...core.level import Level
from ...core.triangles import Samples
from ...simulation.rays import BoxRays
from .cover import Part

_WIDEST = 2.2  # tolerances: two parts may each stop one short, so no crack is wider
_THROUGH = 8  # tolerances that a shot goes on for, if it has passed the model


def close_gaps(parts: list[Part], tolerance: float) -> None:
    """Grows parts that stop short of each other until they overlap, unless an opening is there."""
    for space in dict.fromkeys(part.space for part in parts):
        own = sorted(
            (part for part in parts if part.space is space), key=lambda part: part.extent[4]
        )
        for lower, upper in sorted(combinations(own, 2), key=lambda pair: _gaps(*pair).max()):
            low = np.maximum(lower.extent[:3], upper.extent[:3])
            high = np.minimum(lower.extent[3:], upper.extent[3:])
            gaps = low - high
            if not -1e-6 <= gaps.max() <= _WIDEST * tolerance or gaps.min() > -tolerance / 2:
                continue
            axis = int(gaps.argmax())
            between = np.concatenate([np.minimum(low, high), np.maximum(low, high)])
            if _is_bridged(own, between, axis):
                continue
            sections = [np.delete(p.extent[3:] - p.extent[:3], axis).prod() for p in (lower, upper)]
            part, other = (lower, upper) if sections[0] <= sections[1] else (upper, lower)
            extent, length = part.extent.copy(), gaps[axis] + min(OVERLAP, tolerance / 2)
            if extent[axis] < other.extent[axis]:
                extent[axis + 3] += length
            else:
                extent[axis] -= length
            if space.is_legal(space.around(extent)):
                part.extent = extent


def _gaps(a: Part, b: Part) -> np.ndarray:
    return np.maximum(a.extent[:3] - b.extent[3:], b.extent[:3] - a.extent[3:])


def _is_bridged(parts: list[Part], between: np.ndarray, axis: int) -> bool:
    """Whether parts already run from one side of the gap to the other."""
    extents = np.array([part.extent for part in parts])
    holds = (extents[:, :3] <= between[:3] + 1e-6) & (extents[:, 3:] >= between[3:] - 1e-6)
    holds[:, axis] = True
    reached = between[axis] - 1e-6
    for start, end in sorted(extents[holds.all(axis=1)][:, [axis, axis + 3]].tolist()):
        reached = max(reached, end) if start < reached - 1e-6 else reached
    return bool(reached > between[axis + 3] + 1e-6)


def cracked(parts: list[Part], samples: Samples, tolerance: float) -> np.ndarray:
    """The samples that a shot passes straight through, with parts close by on either side."""
    bare = np.count_nonzero(samples.normals, axis=1) > 0
    for part in parts:
        bare[part.space.holds(part.extent, tolerance / 100)] = False
    rays = BoxRays(Level.of(part.box() for part in parts), EVERY_KIND)

    def room(way: np.ndarray) -> np.ndarray:
        return np.array([rays.cast(samples.points[bare], way * side).distances for side in (-1, 1)])

    bare[bare] = room(samples.normals[bare]).min(axis=0) > _THROUGH * tolerance
    normals = samples.normals[bare]
    across = np.cross(normals, np.where(np.abs(normals[:, 1:2]) < 0.9, (0, 1, 0), (1, 0, 0)))
    widths = np.minimum(room(across).sum(axis=0), room(np.cross(normals, across)).sum(axis=0))
    bare[bare] = widths < _WIDEST * tolerance
    return bare
