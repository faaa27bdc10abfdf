"""Joints between walls: seams that let shots through, and flush joints that snag."""

import math
from collections.abc import Iterator

import numpy as np

from ..core.editing import OVERLAP, is_parallel
from ..core.graph import components
from ..core.kinds import STOPS_SHOTS, Kind
from ..core.level import Box, turn
from ..core.slabs import TIE
from ..core.triangles import GOLDEN
from ..core.weld import FLUSH, TOUCH, holds, spans
from ..core.witness import Move, Ray, Walk, point_of
from ..simulation.bodies import UP
from .finding import Finding, Fix
from .gaps import widened
from .probe import Probe
from .tolerances import CONTACT, JUST_UNDER, SPECK

_SHARES = (np.arange(96) * GOLDEN + 0.5) % 1 * 0.96 + 0.02  # along a joint, middle first
_FULL_HEIGHT = 0.9  # eye heights: a box this high is a wall, whatever its other sides
_PLATE = 1.5  # a barrier is this many times as wide as it is thick, and twice as long
_ROOF = 4  # radii: a narrower level plate is a shelf
_EDGE = 0.1  # least openings: corners this near to a joint take part in it
_SHORTEST = 0.25  # radii: a shorter joint or leak is not noticed
_VISIBLE = 1e-7  # units: through a narrower gap, one shot is all that can be asked for
_COVER_TRIES, _COVER_DEPTHS = 24, 41  # along a joint and through it, in search of a third box
_BARE = 0.25  # of those tries: with more in the open, nothing covers the joint
_COLUMN = 40  # points above a low wall, in search of a lintel
_RUN_UP = 0.8  # radii before a joint, where a slide starts
_PAST = 0.25  # radii beyond it that a slide would get to
_PATIENCE = 1.5  # of the time that this would take
_SLIDE, _STEEP_SLIDE = 10, 4  # degrees off head-on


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
    rows = np.flatnonzero(probe.stops & (level.sizes[:, 1] > probe.avatar.step))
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


def _heading(box: Box) -> float:
    return box.yaw + (math.pi / 2 if box.size[2] > box.size[0] else 0)


def _flush_sides(a: Box, b: Box) -> list[int]:
    """The sides, 0 or 1, on which two walls in a line share a face."""
    (low, high), (other_low, other_high) = both = [box.span_at(_heading(a)) for box in (a, b)]
    in_line = is_parallel(a.yaw, b.yaw) and other_high[0] - other_low[0] >= JUST_UNDER * (
        other_high[2] - other_low[2]
    )
    meet = max(other_low[0] - high[0], low[0] - other_high[0]) < FLUSH
    stacked = min(high[1], other_high[1]) - max(low[1], other_low[1]) < FLUSH
    if not in_line or not meet or stacked:
        return []
    return [side for side in (0, 1) if abs(both[0][side, 2] - both[1][side, 2]) < FLUSH]


def _merging(boxes: dict[int, Box], changes: dict[int, Box | None]) -> Fix:
    """One box along the whole run, listed first, in place of those that it holds."""
    yaw = _heading(next(iter(boxes.values())))
    ends = np.array([box.span_at(yaw) for box in boxes.values()])
    low, high = ends[:, 0].max(axis=0), ends[:, 1].min(axis=0)
    low[0], high[0] = ends[:, 0, 0].min(), ends[:, 1, 0].max()
    kinds = {box.kind for box in boxes.values()}
    if len(kinds) > 1 and kinds & {Kind.FENCE, Kind.CLIP}:
        kinds = {Kind.CLIP}  # a Top over a fence would be taken for cover that shots pass
    kind = (
        kinds.pop()
        if len(kinds) == 1
        else Kind.WALL
        if STOPS_SHOTS[list(kinds)].all()
        else Kind.TOP
    )
    leader = Box.spanning(low, high, yaw, kind)
    gone = {row: None for row, box in boxes.items() if box.kind == kind and holds(leader, box)}
    return Fix("Merge", changes | gone, leader)


def _with_flush_merged(probe: Probe, row: int, grown: Box, other: int) -> Fix:
    """Overlapping two flush walls would leave a joint that snags."""
    if _flush_sides(grown, probe.level.box(other)) and _could_be_one(probe, row, other):
        return _merging({row: grown, other: probe.level.box(other)}, {row: grown})
    return Fix("Overlap", {row: grown})


def _could_be_one(probe: Probe, a: int, b: int) -> bool:
    """False for the sill or lintel of an opening, which has to be a box of its own."""
    step = max(probe.avatar.step, FLUSH)
    if abs(probe.low[a, 1] - probe.low[b, 1]) > probe.avatar.eye / 2:
        return False
    if abs(probe.high[a, 1] - probe.high[b, 1]) <= step:
        return True
    shorter, taller = sorted((a, b), key=lambda row: probe.high[row, 1])
    above = np.linspace(probe.high[shorter, 1] + FLUSH, probe.high[taller, 1], _COLUMN)
    column = probe.level.centers[shorter] * (1, 0, 1) + UP * above[:, None]
    return (
        probe.level.sizes[shorter, 1] >= probe.avatar.eye
        and probe.distances(column, probe.pushes).min() > 0
    )


def _snag_walk(probe: Probe, ahead: int, behind: int) -> tuple[Walk, np.ndarray] | None:
    """Slides along `behind` to where `ahead`, which is listed first, begins."""
    avatar, first, second = probe.avatar, probe.level.box(ahead), probe.level.box(behind)
    yaw = _heading(first)
    own, other = first.span_at(yaw), second.span_at(yaw)
    for side, end in [(side, end) for side in _flush_sides(first, second) for end in (0, 1)]:
        onward, outward = 1 - 2 * end, 2 * side - 1
        room = (own[end, 0] - other[end, 0]) * onward
        if room < avatar.radius * _PAST:
            continue
        joint = turn((own[end, 0], 0, own[side, 2]), yaw)
        along, out = turn([(onward, 0, 0), (0, 0, outward)], yaw)
        run_up = min(room, _RUN_UP * avatar.radius)
        for feet in probe.standing(joint - along * run_up + out * (avatar.radius + FLUSH))[0]:
            both = [ahead, behind]
            if probe.high[both, 1].min() < feet[1] + avatar.step:
                continue
            if probe.low[both, 1].max() > feet[1] + avatar.eye:
                continue
            past = feet + along * (run_up + avatar.radius * _PAST)
            if not probe.is_free([feet, past]).all():
                continue
            for degrees, speed in (
                (_SLIDE, avatar.speed),
                (_SLIDE, avatar.run),
                (_STEEP_SLIDE, avatar.run),
            ):
                sin, cos = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
                frames = math.ceil(
                    _PATIENCE * avatar.rate * (run_up + avatar.radius * _PAST) / (speed * sin)
                )
                walk = Walk(
                    point_of(feet),
                    (Move(point_of((along * sin - out * cos) * speed)[::2], frames),),
                )
                # A player who stops elsewhere was stopped by something else.
                left = probe.path(walk)[-1] - joint
                if -avatar.radius / 2 < left @ along < 0 and left @ out < CONTACT * avatar.radius:
                    return walk, joint + UP * (feet[1] + avatar.eye / 2)
    return None


def snags(probe: Probe) -> Iterator[Finding | None]:
    pairs = probe.pairs(probe.pushes, FLUSH)
    pairs = pairs[is_parallel(*probe.level.yaws[pairs].T)]
    tall = probe.level.sizes[pairs, 1].min(axis=1) >= probe.avatar.step
    (low, high), half = spans(probe.level, *pairs.T), probe.level.sizes[pairs[:, 0]] / 2
    offsets = np.minimum(np.abs(low + half), np.abs(high - half))[:, ::2]
    tall &= offsets.min(axis=1, initial=np.inf) < 2 * FLUSH
    flush = []
    for a, b in pairs[tall].tolist():
        yield None
        if _flush_sides(probe.level.box(a), probe.level.box(b)) and _could_be_one(probe, a, b):
            flush.append((a, b))
    runs = components(len(probe.level), *np.array(flush, np.int64).reshape(-1, 2).T)
    reported: set[int] = set()
    for a, b in flush:
        yield None
        if a not in reported and (found := _snag_walk(probe, a, b)):
            rows = np.flatnonzero(runs == runs[a]).tolist()
            reported.update(rows)
            message = f"A player who slides along {probe.quoted(*rows)} stops dead at a flush joint"
            fix = _merging({row: probe.level.box(row) for row in rows}, {})
            yield Finding("snag", message, (*rows,), point_of(found[1]), found[0], fix)
