"""Avatars, dummies, shots and lasers."""

import math

import numpy as np
from bpy.types import Region

from ..core.avatar import Avatar, Point
from ..core.level import Box, turn
from ..scene.properties import avatar_of
from ..scene.reading import cache, markers
from ..scene.reading.laser import Lasers
from ..scene.reading.snapshot import Snapshot
from ..scene.stored import Context
from ..simulation.play import describe
from ..simulation.world import Shot, dummies
from . import draw, view

OUTCOME_COLORS = {"hit": draw.GOOD, "blocked": draw.BAD, "miss": draw.WHITE}
DUMMY = 0.9, 0.9, 0.9, 1.0


def body(avatar: Avatar, feet: Point, yaw: float, color: draw.Color) -> None:
    """The shape that really collides, on a line down to the feet, and where it looks."""
    r, knee, eye = avatar.radius, min(avatar.step, avatar.eye), avatar.eye
    if avatar.body == "BOX":
        draw.boxes(
            Box(np.add(feet, (0, eye / 2, 0)), np.array([2 * r, eye, 2 * r])).corners(), color
        )
    elif avatar.body == "CAPSULE":
        cap, arc = min(r, (eye - knee) / 2), np.linspace(0, math.pi / 2, 4)
        low = [(r * math.sin(a), knee + cap * (1 - math.cos(a))) for a in arc]
        draw.lathe(feet, low + [(radius, eye + knee - y) for radius, y in reversed(low)], color)
    else:
        draw.lathe(feet, [(0, knee), (r, knee), (r, eye), (0, eye)], color)
    draw.lines([feet, np.add(feet, (0, knee, 0))], color, 3)
    draw.dots(feet, r / 6, color)
    draw.arrow(np.add(feet, (0, eye, 0)), turn((0, 0, -2 * r), yaw), color)


def shots(fired: list[Shot], size: float) -> None:
    """Tracers, impacts with their normals, and the boxes hit."""
    for outcome, color in OUTCOME_COLORS.items():
        alike = [shot for shot in fired if shot.outcome == outcome]
        ends = [(shot.origin, shot.end) for shot in alike]
        with draw.translucent(through=True):
            draw.lines(ends, draw.faded(color, 0.3), 1.5)
        with draw.translucent():
            draw.lines(ends, color, 2.5 if len(fired) == 1 else 1.5)
            struck = {
                shot.box.corners().tobytes(): shot.box.corners() for shot in alike if shot.box
            }
            draw.boxes(list(struck.values()), draw.faded(draw.WHITE, 0.9), 0.3, 2.5)
        if alike and outcome != "miss":
            with draw.translucent(through=True):
                draw.dots([shot.end for shot in alike], size / 6, color)
                draw.lines([(s.end, s.end + s.normal * size) for s in alike], draw.WARN, 2.5)


def label_shots(region: Region, fired: list[Shot]) -> None:
    if (
        len(fired) == 1
        and fired[0].outcome != "miss"
        and (pixel := view.to_pixel(region, fired[0].end))
    ):
        draw.label_beside(pixel, describe(fired), OUTCOME_COLORS[fired[0].outcome])


def _lasers(context: Context, snapshot: Snapshot, states: np.ndarray) -> list[Shot]:
    found = cache.kept(context.view_layer, "lasers", Lasers).shots(context.scene, snapshot)
    return [shot for row, shot in found.items() if states[row]]


def draw_markers(context: Context, snapshot: Snapshot, states: np.ndarray, playing: bool) -> None:
    avatar = avatar_of(context.scene)
    spawns, targets = (
        [markers.marker_at(snapshot, row) for row in snapshot.roles[role] if states[row]]
        for role in ("SPAWN", "TARGET")
    )
    if not playing:  # a preview draws its own
        with draw.translucent():
            for spawn in spawns:
                body(avatar, spawn.feet, spawn.yaw, draw.faded(draw.GOOD, 0.8))
            draw.boxes(dummies(targets, avatar).corners(), DUMMY, 0.6)
    for shot in _lasers(context, snapshot, states):
        shots([shot], avatar.radius)


def label_lasers(context: Context, snapshot: Snapshot, states: np.ndarray) -> None:
    for shot in _lasers(context, snapshot, states):
        label_shots(context.region, [shot])
