"""Flush joints between walls in line, at which a sliding player stops."""

import math
from collections.abc import Iterator

import numpy as np

from ..core.editing import is_parallel
from ..core.graph import components
from ..core.kinds import STOPS_SHOTS, Kind
from ..core.lengths import NOTICED
from ..core.level import Box, turn
from ..core.weld import FLUSH, holds, spans
from ..core.witness import Move, Walk, point_of
from ..simulation.bodies import UP
from .finding import Finding, Fix
from .probe import Probe
from .tolerances import CONTACT, JUST_UNDER

_COLUMN = 40  # points above a low wall, in search of a lintel
_RUN_UP = 0.8  # radii before a joint, where a slide starts
_PAST = NOTICED / 2  # radii beyond it that a slide would get to
_PATIENCE = 1.5  # of the time that this would take
_SLIDE, _STEEP_SLIDE = 10, 4  # degrees off head-on


def _heading(box: Box) -> float:
    return box.yaw + (math.pi / 2 if box.size[2] > box.size[0] else 0)


def flush_sides(a: Box, b: Box) -> list[int]:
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


def merging(boxes: dict[int, Box], changes: dict[int, Box | None]) -> Fix | None:
    """One box along the whole run, listed first, in place of those that it holds. None if they
    have no cross-section in common."""
    yaw = _heading(next(iter(boxes.values())))
    ends = np.array([box.span_at(yaw) for box in boxes.values()])
    low, high = ends[:, 0].max(axis=0), ends[:, 1].min(axis=0)
    low[0], high[0] = ends[:, 0, 0].min(), ends[:, 1, 0].max()
    if (low >= high).any():
        return None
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


def could_be_one(probe: Probe, a: int, b: int) -> bool:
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
    for side, end in [(side, end) for side in flush_sides(first, second) for end in (0, 1)]:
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
        if flush_sides(probe.level.box(a), probe.level.box(b)) and could_be_one(probe, a, b):
            flush.append((a, b))
    runs = components(len(probe.level), *np.array(flush, np.int64).reshape(-1, 2).T)
    reported: set[int] = set()
    for a, b in flush:
        yield None
        if a not in reported and (found := _snag_walk(probe, a, b)):
            rows = np.flatnonzero(runs == runs[a]).tolist()
            reported.update(rows)
            message = f"A player who slides along {probe.quoted(*rows)} stops dead at a flush joint"
            fix = merging({row: probe.level.box(row) for row in rows}, {})
            yield Finding("snag", message, (*rows,), point_of(found[1]), found[0], fix)
