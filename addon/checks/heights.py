"""Boxes at the wrong height for the player: low ceilings and low walls."""

import math
from collections.abc import Iterator

import numpy as np

from ..core.graph import members
from ..core.kinds import Kind
from ..core.lengths import BESIDE
from ..core.level import turn
from ..core.witness import Move, Walk, point_of
from ..simulation.bodies import UP, apart
from .finding import Finding, Fix
from .probe import Probe
from .tolerances import HAIR, NEIGHBOURS

SIDES = np.array([(0, 0, 1), (0, 0, -1), (1, 0, 0), (-1, 0, 0)])
LOOKS_HIGH_ENOUGH = 0.7  # of the eye's height
_BROAD = 6  # radii: a narrower top is a crate's
_TRIES = 6  # places under one ceiling that are walked to
_JUMPS = 4  # and that are jumped from
_SPOTS = 4  # to each side of a low wall's middle
_BATCH = 500  # ceilings between two looks at the keyboard
_PROUD = 0.2  # step heights: a wall that stands out less is part of the floor


def _ways_out(probe: Probe, row: int) -> np.ndarray:
    """Across the box first, then along it."""
    box = probe.level.box(row)
    return turn(np.roll(SIDES, 2 * (box.size[0] < box.size[2]), axis=0), box.yaw)


def headrooms(probe: Probe, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Places on floors under these boxes: the box, the feet, the height clear, and if on stairs."""
    owners, spots = probe.all_spots(probe.level.take(rows), probe.avatar.radius)
    at, heights, under, standable = probe.surfaces(spots)
    rows, feet = rows[owners[at]], spots[at] * (1, 0, 1) + UP * heights[:, None]
    kinds = np.where(under < 0, Kind.FLOOR, probe.level.kinds[under])
    # Nobody expects to stand up on a crate under a roof.
    broad = probe.level.sizes[under][:, ::2].min(axis=1) >= _BROAD * probe.avatar.radius
    room = probe.low[rows, 1] - heights
    keep = standable & ((kinds == Kind.FLOOR) | (kinds == Kind.STEP) | broad)
    keep &= room > LOOKS_HIGH_ENOUGH * probe.avatar.eye
    return rows[keep], feet[keep], room[keep], kinds[keep] == Kind.STEP


def _under_ceilings(probe: Probe) -> Iterator[tuple[np.ndarray, ...] | None]:
    """For each box, the same for the places in play where the player's head could meet it."""
    avatar = probe.avatar
    above = probe.rows(
        probe.pushes & (probe.low[:, 1] > probe.lowest + LOOKS_HIGH_ENOUGH * avatar.eye)
    )
    # Under a small box, one look tells whether anybody walks there.
    middles = probe.level.centers[above] * (1, 0, 1) + UP * (probe.low[above, 1:2] - avatar.eye)
    is_broad = probe.level.sizes[above][:, ::2].max(axis=1, initial=0) > _BROAD * avatar.radius
    above = above[is_broad | probe.is_in_play(middles)]
    for part in np.array_split(above, 1 + len(above) // _BATCH) if len(above) else ():
        yield None
        rows, feet, room, _ = found = headrooms(probe, part)
        at = np.flatnonzero(room <= avatar.eye + avatar.jump_height)
        for own in members(rows, at[probe.is_in_play(feet[at])]):
            yield tuple(values[own] for values in found)


def _too_low(probe: Probe, row: int, feet: np.ndarray, room: np.ndarray) -> Finding | None:
    r, box = probe.avatar.radius, probe.level.box(row)
    moved, free = probe.relax(feet, eye=room - HAIR)
    free &= (np.abs(box.local(moved)) <= box.size / 2)[:, ::2].all(axis=1)
    for goal, clear in list(zip(moved[free], room[free]))[:: max(int(free.sum()) // _TRIES, 1)]:
        for way in _ways_out(probe, row):
            far = np.abs(turn(way, -box.yaw)) @ box.size + BESIDE * r
            start = probe.approach(goal, way, 0, far, eye=clear - HAIR)
            if (
                start is not None
                and apart(probe.path(walk := probe.walk(start, goal))[-1], goal) > r / 2
            ):
                message = (
                    f"{probe.quoted(row)} leaves {clear:.2f} of headroom, and the player needs "
                    f"more than {probe.avatar.eye:.2f}. Raise it"
                )
                return Finding(
                    "low-ceiling", message, (row,), point_of(goal), walk, beyond=point_of(goal)
                )
    return None


def _throws(probe: Probe, row: int, feet: np.ndarray, room: np.ndarray) -> Finding | None:
    avatar = probe.avatar
    frames = math.ceil(avatar.airtime * avatar.rate) + 2
    free = probe.is_free(feet)
    for start, clear in list(zip(feet[free], room[free]))[:_JUMPS]:
        walk = Walk(point_of(start), (Move((0.0, 0.0), frames, jump=True),))
        if (thrown := apart(probe.path(walk), start).max()) > 2 * avatar.radius:
            message = (
                f"Jumping under {probe.quoted(row)} throws the player {thrown:.1f} aside. "
                f"Raise it from {clear:.2f} to above {avatar.eye + avatar.jump_height:.2f}"
            )
            return Finding("low-ceiling", message, (row,), point_of(start), walk)
    return None


def low_ceilings(probe: Probe) -> Iterator[Finding | None]:
    avatar, found = probe.avatar, {}
    for places in _under_ceilings(probe):
        yield None
        if places is None:
            continue
        rows, feet, room, stairs = places
        row = int(rows[0])
        low = room <= avatar.eye
        bumped = ~low & ~stairs & (room <= avatar.eye + avatar.jump_height)
        finding = _too_low(probe, row, feet[low], room[low]) if low.any() else None
        if not finding and bumped.any() and probe.level.sizes[row, ::2].min() > 2 * avatar.radius:
            finding = _throws(probe, row, feet[bumped], room[bumped])
        if finding:
            found[row] = finding
    for rows in probe.clusters(list(found), avatar.radius * NEIGHBOURS):  # the tiles of one ceiling
        first = found[rows[0]]
        yield Finding(
            first.code,
            first.message,
            (*rows.tolist(),),
            first.point,
            first.witness,
            beyond=first.beyond,
        )


def low_walls(probe: Probe) -> Iterator[Finding | None]:
    avatar, level, r = probe.avatar, probe.level, probe.avatar.radius
    rows = probe.rows(level.kinds == Kind.WALL)
    owners, spots = probe.all_spots(level.take(rows), r, _SPOTS)
    owners = rows[owners]
    places = probe.grounded(spots - UP * avatar.step * _PROUD)
    proud = spots[:, 1] - places[:, 1]
    low = np.flatnonzero((proud > avatar.step * _PROUD) & (proud < avatar.step))
    for group in members(owners, low[probe.is_free(places[low])]):
        yield None
        row, feet = int(owners[group[0]]), places[group]
        box = level.box(row)
        goals = feet[:3]
        for goal, way in [(goal, way) for goal in goals for way in _ways_out(probe, row)[:2]]:
            reach = box.size[::2].min() / 2 + r
            if (start := probe.approach(goal, way, reach, reach + r)) is None:
                continue
            path = probe.path(walk := probe.walk(start, 2 * goal - start))
            if ((path - goal) @ way).min() <= 0:
                message = (
                    f"The player walks through {probe.quoted(row)}: it stands "
                    f"{probe.high[row, 1] - goal[1]:.2f} high, below the step of {avatar.step:.2f}"
                )
                fix = Fix("Make Solid", {row: box._replace(kind=Kind.SOLID)})
                yield Finding("low-wall", message, (row,), point_of(goal), walk, fix)
                break
