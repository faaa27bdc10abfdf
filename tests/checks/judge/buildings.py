"""A pillbox with exact boxes, on ground of any size. In metres."""

import numpy as np

from addon.checks.probe import Probe
from addon.core.avatar import GAME, METRIC
from addon.core.kinds import Kind
from addon.core.level import TRIANGLES, Box, Level, turn
from addon.simulation.world import Ground, World

SCALES = {METRIC: 1, GAME: 3.45}
WALLS = {
    "left": ((-3, 0, -3), (-2.5, 3, 3)),
    "right": ((2.5, 0, -3), (3, 3, 3)),
    "sill": ((-3, 0, -3), (3, 1.45, -2.5)),
    "over the slit": ((-3, 1.75, -3), (3, 3, -2.5)),
    "slit left": ((-2.9, 0, -2.99), (-0.8, 3, -2.51)),
    "slit right": ((0.8, 0, -2.99), (2.9, 3, -2.51)),
    "lintel": ((-3, 2.3, 2.5), (3, 3, 3)),
    "door left": ((-3, 0, 2.5), (-0.7, 3, 3)),
    "door right": ((0.7, 0, 2.5), (3, 3, 3)),
    "roof": ((-3, 2.9, -3), (3, 3.3, 3)),
}
SLIT, DOOR = ((-1, 1.4, -2.8), (1, 1.8, -2.7)), ((-0.8, 0, 2.7), (0.8, 2.4, 2.8))


def pillbox(avatar=METRIC, yaw=0.4, ground=8, spawn=(0, 0, 6), models=None, flip=False, **boxes):
    """A keyword adds a box by its two corners and maybe a kind, or with None takes one away."""
    scale, floor = SCALES[avatar], ((-ground, -0.3, -ground), (ground, 0, ground))

    def placed(low, high, kind=Kind.WALL):
        return Box.spanning(np.multiply(low, scale), np.multiply(high, scale), yaw, kind)

    def soup(*spans):
        return np.concatenate([placed(*own).corners()[TRIANGLES] for own in spans])[
            :, :: 1 - 2 * flip
        ]

    spans = {
        name: own for name, own in ({"floor": (*floor, Kind.FLOOR)} | WALLS | boxes).items() if own
    }
    level = Level.of([placed(*own) for own in spans.values()], list(spans)).rounded()
    shown = {"Ground": soup(floor), "Pillbox": soup(*WALLS.values())}
    shown |= {name: soup(own) for name, own in (models or {}).items()}
    feet = spawn and tuple(turn(spawn, yaw) * scale)
    return Probe(World(level, avatar, Ground(None)), feet, models=shown)
