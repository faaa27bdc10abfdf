"""Seams between walls, and under them, that let shots through."""

import math
from collections.abc import Iterator

import numpy as np

from ..core.editing import OVERLAP, is_parallel
from ..core.lengths import BESIDE, NOTICED
from ..core.level import Box, turn
from ..core.slabs import TIE
from ..core.triangles import GOLDEN
from ..core.weld import FLUSH, TOUCH
from ..core.witness import Ray, point_of
from ..simulation.bodies import UP
from .box_gaps import widened
from .finding import Finding, Fix
from .probe import Probe
from .snags import could_be_one, flush_sides, merging
from .tolerances import JUST_UNDER, SPECK

_SHARES = (np.arange(96) * GOLDEN + 0.5) % 1 * 0.96 + 0.02  # along a joint, middle first
_FULL_HEIGHT = 0.9  # eye heights: a box this high is a wall, whatever its other sides
_PLATE = 1.5  # a barrier is this many times as wide as it is thick, and twice as long
_ROOF = BESIDE  # radii: a narrower level plate is a shelf
_EDGE = 0.1  # least openings: corners this near to a joint take part in it
_SHORTEST = NOTICED / 2  # radii: a shorter joint or leak is not noticed
_VISIBLE = 1e-7  # units: through a narrower gap, one shot is all that can be asked for
_COVER_TRIES, _COVER_DEPTHS = 24, 41  # along a joint and through it, in search of a third box
_BARE = 0.25  # of those tries: with more in the open, nothing covers the joint


def _axes(box: Box) -> np.ndarray:
    return turn(np.eye(3), box.yaw)


def _leak(
    probe: Probe, points: np.ndarray, way: np.ndarray, depth: float, least: int
) -> Ray | None:
    """A shot through one of these points, from open air to open air, if enough get through."""
    reach = depth / 2 + probe.avatar.radius
    origins, ends = points - way * reach, points + way * reach
    free = probe.world.walls.cast(origins, way).distances > 2 * reach
    for at in (origins, ends) if free.any() else ():
        free &= probe.distances(at, probe.stops) > 0
        free &= at[:, 1] > probe.lowest
    if free.sum() < least:
        return None
    return Ray(point_of(origins[free.argmax()]), point_of(way), 2 * reach)


def _through(probe: Probe, box: Box, other: Box, axis: int) -> int | None:
    """The axis that shots take through a joint on this face, if the box is a barrier there."""
    thin, long = sorted({0, 1, 2} - {axis}, key=lambda n: (box.size[n], n == 1))
    if axis != 1 and box.size[1] >= _FULL_HEIGHT * probe.avatar.eye:
        thin, long = 2 - axis, 1
        sides = [b.corners() @ _axes(box)[thin] for b in (box, other)]
        if (
            np.abs(np.sort(sides[0]) - np.sort(sides[1])).max() < FLUSH
            and box.size[axis] >= box.size[thin]
        ):
            return thin  # however thick, it carries on the same wall
    plate = box.size[thin] <= min(box.size[long] / 2, box.size[axis] / _PLATE)
    return (
        thin
        if plate and (thin != 1 or box.size[::2].min() >= _ROOF * probe.avatar.radius)
        else None
    )


def _separations(probe: Probe, pairs: np.ndarray) -> np.ndarray:
    """How far apart each pair is along each axis of its first box. Overlap is negative."""
    level = probe.level
    # A quarter turn cannot be written exactly, and is not what makes a joint a rotated one.
    yaws = np.where(
        is_parallel(level.yaws, 0), np.round(level.yaws / (math.pi / 2)) * (math.pi / 2), level.yaws
    )
    own, other = pairs.T
    offsets = turn(level.centers[other] - level.centers[own], -yaws[own])
    reaches = np.abs(
        turn(np.eye(3) * level.sizes[other, None] / 2, (yaws[other] - yaws[own])[:, None])
    )
    return np.abs(offsets) - reaches.sum(axis=1) - level.sizes[own] / 2


def seams(probe: Probe) -> Iterator[Finding | None]:
    pairs = probe.pairs(probe.stops, probe.least_opening)
    apart = np.hstack([_separations(probe, pairs), _separations(probe, pairs[:, ::-1])])
    widths = apart.max(axis=1, initial=-np.inf)
    for n in np.flatnonzero((widths > -TOUCH) & (widths < probe.least_opening * JUST_UNDER)):
        yield _seam(probe, int(pairs[n, 0]), int(pairs[n, 1]), apart[n])


def _seam(probe: Probe, a: int, b: int, apart: np.ndarray) -> Finding | None:
    side, axis = divmod(int(apart.argmax()), 3)
    width = float(apart.max())
    rows = (b, a) if side else (a, b)
    boxes = [probe.level.box(row) for row in rows]
    rotated = axis != 1 and not is_parallel(boxes[0].yaw, 0)
    if width <= TIE and not rotated:
        return None
    normal = _axes(boxes[0])[axis]
    normal *= np.sign(normal @ (boxes[1].center - boxes[0].center))
    corners = [box.corners() for box in boxes]
    middle = ((corners[0] @ normal).max() + (corners[1] @ normal).min()) / 2

    for n in sorted((0, 1), key=lambda n: boxes[n].size.prod() / np.ptp(corners[n] @ normal)):
        own = _axes(boxes[n])
        thin = _through(probe, boxes[n], boxes[1 - n], int(np.abs(own @ normal).argmax()))
        if thin is None:
            continue
        way = own[thin] - normal * (own[thin] @ normal)
        way *= (-1 if thin == 1 else 1) / np.linalg.norm(way)
        along = np.cross(normal, way)
        # Where a box stands askew, only its nearest edge takes part in the joint.
        near = [
            c[np.abs(c @ normal - middle) <= width / 2 + probe.least_opening * _EDGE + TOUCH]
            for c in corners
        ]
        start, end = max((c @ along).min() for c in near), min((c @ along).max() for c in near)
        first, last = max((c @ way).min() for c in near), min((c @ way).max() for c in near)
        if end - start < probe.avatar.radius * _SHORTEST or last - first < -probe.least_opening:
            continue
        points = (
            normal * middle
            + way * (first + last) / 2
            + along * (start + _SHARES * (end - start))[:, None]
        )
        depth = 2 * boxes[n].size[thin] - (last - first)
        least = min(
            math.ceil(len(_SHARES) * probe.avatar.radius * _SHORTEST / (end - start)),
            len(_SHARES) // 2,
        )
        ray = _leak(probe, points, way, depth, least if width > _VISIBLE else 1)
        names = probe.quoted(a, b)
        if ray:
            size = f"a gap of {width:.3g}" if width > TOUCH else "the joint"
            message, point = (
                f"Shots pass through {size} between {names}",
                np.add(ray.origin, way * ray.length / 2),
            )
        elif rotated and width < TOUCH and _is_bare(probe, rows, points, way, depth):
            message, point = (
                f"{names} only just touch, so the least rounding opens a seam",
                points[0],
            )
        else:
            continue
        grown = widened(boxes[n], normal * (1 - 2 * n), max(width, 0) + OVERLAP)
        fix = _with_flush_merged(probe, rows[n], grown, rows[1 - n])
        return Finding("seam", message, (a, b), point_of(point), ray, fix, demoted=ray is None)
    return None


def _is_bare(
    probe: Probe, rows: tuple[int, int], points: np.ndarray, way: np.ndarray, depth: float
) -> bool:
    """Whether no third box covers the joint."""
    others = probe.stops.copy()
    others[list(rows)] = False
    reaches = np.linspace(-1, 1, _COVER_DEPTHS) * (depth / 2 + probe.avatar.radius)
    line = (points[:_COVER_TRIES, None] + way * reaches[:, None]).reshape(-1, 3)
    return bool(
        (probe.distances(line, others).reshape(_COVER_TRIES, -1).min(axis=1) > TOUCH).mean() > _BARE
    )


def floating_walls(probe: Probe) -> Iterator[Finding | None]:
    """Floors stop no shots, so a wall has to reach down to them."""
    level = probe.level
    rows = probe.rows(probe.stops & (level.sizes[:, 1] > probe.avatar.step))
    feet = level.centers[rows] * (1, 0, 1) + UP * probe.low[rows, 1:2]
    widths = feet[:, 1] - probe.world.heights(feet + UP * probe.least_opening)
    for n in np.flatnonzero((widths > SPECK) & (widths < probe.least_opening * JUST_UNDER)):
        row, box = int(rows[n]), level.box(rows[n])
        thin = _through(probe, box, box, 1)
        if thin is None:
            continue
        points = (
            feet[n]
            - UP * widths[n] / 2
            + _axes(box)[2 - thin] * box.size[2 - thin] * (_SHARES[:, None] - 0.5)
        )
        if ray := _leak(probe, points, _axes(box)[thin], box.size[thin], int(len(_SHARES) * _BARE)):
            message = f"Shots pass through a gap of {widths[n]:.3g} under {probe.quoted(row)}"
            fix = Fix("Overlap", {row: widened(box, -UP, widths[n] + OVERLAP)})
            yield Finding(
                "seam",
                message,
                (row,),
                point_of(np.add(ray.origin, np.multiply(ray.direction, ray.length / 2))),
                ray,
                fix,
            )


def _with_flush_merged(probe: Probe, row: int, grown: Box, other: int) -> Fix | None:
    """Overlapping two flush walls would leave a joint that snags."""
    if flush_sides(grown, probe.level.box(other)) and could_be_one(probe, row, other):
        return merging({row: grown, other: probe.level.box(other)}, {row: grown})
    return Fix("Overlap", {row: grown})
