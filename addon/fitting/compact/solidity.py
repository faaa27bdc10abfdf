"""Which cells are inside a model, and which are openings, even if its mesh is untidy."""

import numpy as np

from ...core.avatar import Avatar
from .lattice import Lines, Planes, along, regions

_ROOM_VOTES = 1.8  # of six directions, on average, that must find a sealed space to be a room
_ROOM_WIDTH = 0.1  # of the diagonal: a space this wide is a room even if no player fits in
_THICKEST = 0.2  # of the diagonal, for a wall that lacks a face
_THICKEST_WALL = 0.7  # eye heights
_ENCLOSED = 5  # of six directions that must leave through the surface
_MOST_HOLES = 0.002  # the share of a solid's skin that may be missing


def solid_cells(lines: list[Lines], planes: Planes, avatar: Avatar) -> np.ndarray:
    """Solid is what outside air cannot reach, except rooms, plus the inside of open walls."""
    cuts = [line.cut for line in lines]
    cuts[1] = cuts[1].copy()
    cuts[1][:, 1] = True  # pieces often have no underside
    labels = regions(cuts)
    outside = (labels == labels[-1, -1, -1]) | (labels == 0)

    # From a sealed room, a line leaves as many solids as it enters.
    views = [pair for line in lines for pair in zip(line.winding, line.layers)]
    votes = sum(((turns == 0) & (layers > 1)).astype(np.int8) for turns, layers in views)
    rooms = np.bincount(labels.ravel(), np.ravel(votes)) > _ROOM_VOTES * np.bincount(labels.ravel())
    diagonal = float(np.linalg.norm([own[-2] - own[1] for own in planes]))
    x, y, z = (line.before + line.after for line in lines)
    spacious = np.minimum(np.minimum(x, y), z) > min(2 * avatar.radius, _ROOM_WIDTH * diagonal)
    rooms &= np.bincount(labels[spacious], minlength=len(rooms)) > 0
    solid = ~outside & ~rooms[labels]

    # Air gets into a wall that lacks a face. It is still too thin to be a room.
    for axis, line in enumerate(lines):
        thickest = min(
            _THICKEST * diagonal, avatar.radius if axis == 1 else _THICKEST_WALL * avatar.eye
        )
        within = (line.winding[0] == 1) & (line.winding[1] == 1)
        solid |= outside & within & (line.before + line.after < thickest)

    # A bulky shape with only cracks in it is solid too; one with a doorway is not.
    enclosed = sum((turns != 0).astype(np.int8) for turns, _ in views) >= _ENCLOSED
    leaky = outside & enclosed & ~solid
    if leaky.any():
        air = outside & ~enclosed & ~solid
        holes = skin = 0.0
        for axis, cut in enumerate(cuts):
            u, v = (along(np.diff(planes[other]), other) for other in {0, 1, 2} - {axis})
            meet = (leaky & np.roll(air, 1, axis)) | (air & np.roll(leaky, 1, axis))
            holes += (u * v * (meet & ~cut)).sum()
            skin += (u * v * (meet & cut)).sum()
        solid |= leaky & (holes < _MOST_HOLES * skin)
    return solid


def opening_cells(
    lines: list[Lines],
    planes: Planes,
    solid: np.ndarray,
    far: np.ndarray,
    least: float,
    depth: float,
) -> np.ndarray:
    """The middles of holes at least `least` wide that lead from open air to open air.

    A groove in a wall is no hole: it has the wall within `depth` on one side, and nothing
    on the other. Nor is the wide mouth of a chink, as between two sandbags.
    """
    ground = along((planes[1][:-1] + planes[1][1:]) / 2 - planes[1][1], 1).astype(np.float32)
    central, tunnel, pinched = [], [], []
    for axis, (_, before, after, _, _) in enumerate(lines):
        width, cell = before + after, along(np.diff(planes[axis]).astype(np.float32), axis)
        with np.errstate(invalid="ignore"):
            middle = np.abs(before - after) <= np.maximum(width / 2, 1.1 * cell)
        central.append(middle & (width >= 0.999 * least) & np.isfinite(width))
        pinched.append((width < 0.999 * least) & ~solid)
        if axis == 1:  # a doorway's underside is the ground
            before = np.minimum(before, np.abs(ground))
            width = before + after
        tunnel.append(
            (np.isfinite(width) & (width >= 0.999 * least)) | (np.minimum(before, after) > depth)
        )
    found = np.zeros(solid.shape, bool)
    for axis, line in enumerate(lines):
        u, v = {0, 1, 2} - {axis}
        across = (central[u] & tunnel[v]) | (central[v] & tunnel[u])
        is_through = np.logical_and(*_in_sight(far, line, axis))
        is_chink = np.logical_or(*_in_sight(pinched[u] | pinched[v], line, axis))
        found |= across & is_through & ~is_chink
    found[:, 0] = False
    return found & ~solid


def _in_sight(marked: np.ndarray, line: Lines, axis: int) -> tuple[np.ndarray, np.ndarray]:
    """Whether a marked cell lies behind each with no face between, and whether one lies ahead."""
    layer = line.layers[0]  # which never decreases along a line
    behind = np.maximum.accumulate(np.where(marked, layer, -1), axis)
    ahead = np.minimum.accumulate(np.flip(np.where(marked, layer, 32000), axis), axis)
    return behind == layer, np.flip(ahead, axis) == layer
