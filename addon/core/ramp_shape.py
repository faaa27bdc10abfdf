"""A Ramp as the upright box around its slope, which is how a scene holds it.

The slope is that box's diagonal, from its lower -X edge to its upper +X edge.
"""

import math

import numpy as np

from . import axes, editing, slopes
from .avatar import Avatar
from .kinds import Kind
from .level import CORNERS, DECIMALS, EDGES, Box, turn
from .ramps import Ramp
from .triangles import normals_and_areas
from .weld import holds

# In Blender's axes: the box's edges, less those of the two corners above the foot, and the slope's.
WEDGE_EDGES = np.array([*(edge for edge in EDGES if not {1, 3} & set(edge)), (0, 5), (2, 7)])
_PARALLEL = 0.999  # the cosine between a slab's top and its underside
_THINNEST = 0.01  # a sheet with no thickness is taken for the top of something solid


def box_of(ramp: Ramp) -> Box:
    x, rise, z = ramp.head - ramp.foot
    size = np.array([math.hypot(x, z), rise, ramp.width])
    return Box((ramp.foot + ramp.head) / 2, size, ramp.yaw, Kind.SOLID)


def of_cube(cube: np.ndarray, thickness: float = 0.0, treads: int = 0) -> Ramp:
    """From a unit cube's Blender world matrix, however mirrored, and rounded as in a file."""
    half = (cube[:3, 0] + cube[:3, 2]) / 2
    half = -half if half[2] < 0 else half
    foot, head = axes.to_game([cube[:3, 3] - half, cube[:3, 3] + half]).round(DECIMALS) + 0.0
    width = round(float(np.linalg.norm(cube[:3, 1])), DECIMALS)
    return Ramp(foot, head, width, round(float(thickness), DECIMALS), treads)


def is_on_its_side(cubes: np.ndarray) -> np.ndarray:
    """Whether its width is upright."""
    return np.abs(cubes[..., 2, 1]) > 0.9 * np.linalg.norm(cubes[..., :3, 1], axis=-1)


def facing_uphill(box: Box, cube: np.ndarray) -> Box:
    """The same box, with the yaw that takes its +X up the slope."""
    off = math.remainder(box_of(of_cube(cube)).yaw - box.yaw, math.tau)
    if is_on_its_side(cube) or not math.isfinite(off) or not (turns := round(off / (math.pi / 2))):
        return box
    yaw = math.remainder(box.yaw + turns * math.pi / 2, math.tau)
    return box._replace(yaw=yaw, size=box.size[::-1] if turns % 2 else box.size)


def corners(ramp: Ramp) -> np.ndarray:
    """Of the wedge or the slab, in a box's order."""
    box = box_of(ramp)
    local = CORNERS * box.size
    slope = CORNERS[:, 0] * box.size[1]
    under = slope - ramp.thickness if ramp.thickness else -box.size[1] / 2
    local[:, 1] = np.where(CORNERS[:, 1] > 0, slope, under)
    return box.center + turn(local, box.yaw)


def up_to_edge(foot: np.ndarray, head: np.ndarray, ledge: Box) -> np.ndarray:
    """A head on top of a box, moved back to its edge. Farther in, the box would bar the way."""
    (start, end), half = ledge.local([foot, head]), ledge.size / 2
    outside = [axis for axis in (0, 2) if abs(start[axis]) > half[axis] + editing.LEAST_SIZE]
    if not outside or abs(end[1] - half[1]) > editing.OVERLAP:
        return head
    share = max((abs(start[n]) - half[n]) / max(abs(end[n] - start[n]), 1e-9) for n in outside)
    return head + (foot - head) * (1, 0, 1) * max(1 - share, 0)


def degrees(box: Box) -> float:
    return math.degrees(math.atan2(box.size[1], box.size[0]))


def on_slope(triangles: np.ndarray, rise: float) -> Ramp | None:
    """Along the biggest slope, if any. It is a slab if that has an underside."""
    if not (steps := editing.ramp_steps(triangles, rise)):
        return None
    ramp = of_cube(axes.box_matrix(box := editing.merged(steps)))
    up = turn((-box.size[1], box.size[0], 0), box.yaw) / math.hypot(*box.size[:2])
    normals, areas = normals_and_areas(triangles)
    middles = triangles.mean(axis=1)
    depths = (box.center - middles) @ up / up[1]
    under = (slopes.upward(normals) @ up > _PARALLEL) & (depths > _THINNEST)
    under &= np.abs(box.local(middles)[:, 2]) < box.size[2] / 2
    if areas[under].sum() < box.size[0] * box.size[2] / 2:
        return ramp
    return ramp._replace(thickness=round(float(depths[under].max()), DECIMALS))


def left_by(ramp: Ramp, boxes: list[Box], avatar: Avatar) -> list[Box | None]:
    """Of the boxes fitted to a model, what its Ramp does not replace. A tread goes, and one that
    runs on under a landing is cut off at the head. Floors, railings and pillars stay."""
    whole, slack = box_of(ramp), avatar.radius / 2
    (foot, head), left, cut = whole.span(), list[Box | None](boxes), dict[int, Box]()
    for n, box in enumerate(boxes):
        low, high = box.span_at(whole.yaw)
        here, ahead = np.interp((low[0], low[0] + avatar.radius), *np.array([foot, head]).T[:2])
        if (
            not foot[0] - avatar.radius - slack <= low[0] < head[0] - editing.OVERLAP
            or not foot[2] - slack <= low[2] <= high[2] <= head[2] + slack
            or not foot[1] + editing.OVERLAP < high[1] <= ahead + avatar.step + editing.OVERLAP
            or (ramp.thickness and low[1] < here - ramp.thickness - avatar.eye / 2)
        ):
            continue
        if high[0] <= head[0] + slack:
            left[n] = None
        elif editing.is_parallel(box.yaw, whole.yaw):
            left[n] = cut[n] = Box.spanning((head[0], *low[1:]), high, whole.yaw, box.kind)
    for n, box in cut.items():
        others = (other for m, other in enumerate(left) if other and m != n)
        if any(other.kind in (box.kind, Kind.SOLID) and holds(other, box) for other in others):
            left[n] = None
    return left
