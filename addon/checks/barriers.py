"""Boxes that do not do their job: roofs that shots pass, walls that players pass, and spares."""

import math
from collections.abc import Iterator

import numpy as np

from ..core.editing import OVERLAP
from ..core.kinds import CARRIES, PUSHES, STOPS_SHOTS, Kind
from ..core.level import turn
from ..core.weld import FLUSH
from ..core.witness import Move, Ray, Walk, point_of
from ..simulation.bodies import UP
from .finding import Finding, Fix
from .heights import headrooms
from .probe import Probe
from .tolerances import HAIR, NEIGHBOURS

_MOST = 0.5  # of the shots at a box: when more get through, it is no cover
_UNDER_A_ROOF = 0.25  # eye heights that a shot goes on for, to where a head could be
_CHEST = 0.25  # of a box's height above its middle, where cover is shot at
_ALONG = np.array([[0], [-0.3], [0.3]])  # of its length, from the middle
_WITHIN = FLUSH / 3  # units that a box may stick out of another, from rounding alone


def _passing(probe: Probe, origins: np.ndarray, way: np.ndarray, length: float) -> Ray | None:
    """One of these shots, if most of them get through."""
    free = probe.world.walls.cast(origins, way).distances > length
    free &= probe.distances(origins, probe.stops) > 0
    return (
        Ray(point_of(origins[free.argmax()]), point_of(way), length)
        if free.mean() > _MOST
        else None
    )


def _is_base(probe: Probe, row: int, below: np.ndarray) -> bool:
    """The floor of a level built above the ground plane is no roof over that plane."""
    near, top = probe.avatar.eye / 2, probe.high[row, 1]
    spawn = probe.spawn[1] if probe.spawn else np.inf
    if np.abs(below[:, 1] - spawn).min() < near or probe.low[:, 1].min() < probe.low[row, 1] - near:
        return False
    walls = probe.pushes & (probe.high[:, 1] > top + near) & (probe.low[:, 1] < top + near)
    return bool(walls.any() or abs(spawn - top) < near)


def shoot_throughs(probe: Probe, treads: set[int]) -> Iterator[Finding | None]:
    avatar, level, r = probe.avatar, probe.level, probe.avatar.radius
    rays: dict[int, Ray] = {}
    low_roofs = set()
    for row in probe.rows(np.isin(level.kinds, (Kind.FLOOR, Kind.TOP))).tolist():
        yield None
        if row in treads:
            continue
        box, ray = level.box(row), None
        _, feet, room, _ = headrooms(probe, np.array([row]))
        if len(feet) and box.size[::2].min() >= 2 * r:
            if probe.is_in_play(feet).any() and not _is_base(probe, row, feet):
                origins = feet * (1, 0, 1) + UP * (probe.high[row, 1] + r)
                ray = _passing(probe, origins, -UP, box.size[1] + r + avatar.eye * _UNDER_A_ROOF)
            if box.kind is Kind.FLOOR and room.min() <= avatar.eye + avatar.jump_height:
                low_roofs.add(row)
        elif box.kind is Kind.TOP:
            thin = 0 if box.size[0] < box.size[2] else 2
            way, along = turn(np.eye(3)[[thin, 2 - thin]], box.yaw)
            origins = box.center - way * (box.size[thin] / 2 + r / 2) + UP * box.size[1] * _CHEST
            origins = origins + along * box.size[2 - thin] * _ALONG
            beside = probe.world.heights(np.vstack([origins, origins + way * (box.size[thin] + r)]))
            if min(probe.high[row, 1] - beside.max(), box.size[1]) >= avatar.eye / 2:
                ray = _passing(probe, origins, way, box.size[thin] + r)
        if ray:
            rays[row] = ray
    for rows in (rows.tolist() for rows in probe.clusters(list(rays), r * NEIGHBOURS)):
        ray = rays[rows[0]]
        message = f"Shots pass straight through {probe.quoted(*rows)}"
        fix: Fix | None = Fix(
            "Make Solid", {row: level.box(row)._replace(kind=Kind.SOLID) for row in rows}
        )
        if low_roofs.intersection(rows):  # as a Solid it would throw the player out
            message += f". Raise it above {avatar.eye + avatar.jump_height:.2f}, and make it Solid"
            fix = None
        point = np.add(ray.origin, np.multiply(ray.direction, r))
        yield Finding("shoot-through", message, (*rows,), point_of(point), ray, fix)


def tunnels(probe: Probe) -> Iterator[Finding | None]:
    avatar, level, r = probe.avatar, probe.level, probe.avatar.radius
    speed = max(avatar.speed, avatar.run)
    stride = speed / avatar.rate
    for row in probe.rows(
        probe.pushes & (r + level.sizes[:, ::2].min(axis=1) / 2 < stride)
    ).tolist():
        yield None
        box = level.box(row)
        thin = 0 if box.size[0] < box.size[2] else 2
        way = turn(np.eye(3)[thin], box.yaw) * (box.size[thin] / 2 + r + HAIR)
        feet, _ = probe.standing(probe.spots(box, r, most=3) - way)
        middles = feet - way * (box.local(feet)[:, thin : thin + 1] / np.linalg.norm(way))
        blocks = (probe.high[row, 1] >= feet[:, 1] + avatar.step) & (
            probe.low[row, 1] <= feet[:, 1] + avatar.eye
        )
        for middle in middles[blocks & probe.is_free(middles - way) & probe.is_free(middles + way)][
            :1
        ]:
            velocity = point_of(way / np.linalg.norm(way) * speed)[::2]
            walk = Walk(
                point_of(middle - way),
                (Move((0.0, 0.0), math.ceil(avatar.rate / 2)), Move(velocity, 1)),
            )
            if (probe.path(walk)[-1] - middle) @ way > 0:
                size = box.size.copy()
                size[::2] = np.maximum(size[::2], 2 * (stride - r) + OVERLAP)
                message = (
                    f"At {speed:g} units a second and {avatar.rate} frames a second, the player "
                    f"runs through {probe.quoted(row)}. It needs a thickness of {size[thin]:.2f}"
                )
                yield Finding(
                    "tunnel",
                    message,
                    (row,),
                    point_of(middle),
                    walk,
                    Fix("Thicken", {row: box._replace(size=size)}),
                )


def redundant_boxes(probe: Probe) -> Iterator[Finding | None]:
    level = probe.level
    pairs = probe.pairs(np.ones(len(level), bool), 0)
    inner, outer = np.vstack([pairs[:, ::-1], pairs]).T  # of twins, the later one goes
    fits = (probe.low[inner] >= probe.low[outer] - FLUSH) & (
        probe.high[inner] <= probe.high[outer] + FLUSH
    )
    inner, outer = inner[fits.all(axis=1)], outer[fits.all(axis=1)]
    local = turn(level.corners(inner) - level.centers[outer, None], -level.yaws[outer, None])
    idle = (np.abs(local) <= level.sizes[outer, None] / 2 + _WITHIN).all(axis=(1, 2))
    idle &= level.extras[inner] == level.extras[outer]
    for does in (STOPS_SHOTS, PUSHES):
        idle &= does[level.kinds[outer]] | ~does[level.kinds[inner]]
    same_top = probe.carries[outer] & (probe.high[outer, 1] - probe.high[inner, 1] < FLUSH)
    buried = probe.pushes[outer] & (
        probe.high[outer, 1] - probe.high[inner, 1] >= probe.avatar.step
    )
    idle &= same_top | buried | ~CARRIES[level.kinds[inner]]
    gone: set[int] = set()
    for row, other in zip(inner[idle].tolist(), outer[idle].tolist()):
        if row not in gone and other not in gone and row not in probe.fixed:
            gone.add(row)
            message = f"{probe.quoted(row)} lies inside {probe.quoted(other)} and changes nothing"
            yield Finding(
                "redundant",
                message,
                (row,),
                point_of(level.centers[row]),
                fix=Fix("Delete", {row: None}),
            )
