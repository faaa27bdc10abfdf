"""A Ramp as the upright box around its slope, which is how a scene holds it.

The slope is that box's diagonal, from its lower -X edge to its upper +X edge.
"""

import math

import numpy as np

from . import axes, editing, slopes
from .kinds import Kind
from .level import CORNERS, DECIMALS, EDGES, Box, turn
from .ramps import Ramp
from .triangles import normals_and_areas

# In Blender's axes: the box's edges, less those of the two corners above the foot, and the slope's.
WEDGE_EDGES = np.array([*(edge for edge in EDGES if not {1, 3} & set(edge)), (0, 5), (2, 7)])
_PARALLEL = 0.999  # the cosine between a slab's top and its underside
_THINNEST = 0.01  # a sheet with no thickness is taken for the top of something solid


def box_of(ramp: Ramp) -> Box:
    x, rise, z = ramp.head - ramp.foot
    size = np.array([math.hypot(x, z), rise, ramp.width])
    return Box((ramp.foot + ramp.head) / 2, size, math.atan2(-z, x), Kind.SOLID)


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
