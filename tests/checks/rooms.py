"""Sound rooms at any yaw, place and avatar size, and the same with one fault planted.

They are laid out for the reference avatar, and then scaled along with it.
"""

import math
from dataclasses import replace

import numpy as np

from addon.checks.probe import Probe
from addon.core.avatar import GAME
from addon.core.kinds import Kind
from addon.core.level import TRIANGLES, Box, Level, turn
from addon.simulation.world import World

WALL, FLOOR, STEP, TOP, SOLID, *_ = Kind
BASE = 1.0  # the floor's top


def span(x, y, z, kind=WALL):
    return Box.spanning((x[0], y[0] + BASE, z[0]), (x[1], y[1] + BASE, z[1]), 0, kind)


def stairs(kind, rise, run, count):
    return {
        f"step {n}": span((-12, -6), (0, rise * (n + 1)), (-15.1, -12 + run * (count - n)), kind)
        for n in range(count)
    }


def room(rng):
    """A roofed room 40 by 30 with a door, a slit, a partition, a crate and stairs."""
    t, h = rng.uniform(0.4, 1.2), rng.uniform(13, 15)
    door, lintel, sill = rng.uniform(3.3, 6), rng.uniform(6, 9), rng.uniform(4, 5.4)
    front = 15, 15 + t
    return {
        "floor": span((-21, 21), (-1, 0), (-16, 17), FLOOR),
        "roof": span((-20 - t, 20 + t), (h - 0.05, h + 1), (-15 - t, 15 + t), SOLID),
        "back": span((-20 - t, 20 + t), (0, h), (-15 - t, -15)),
        "left": span((-20 - t, -20), (0, h), (-15 - t, 15 + t)),
        "right": span((20, 20 + t), (0, h), (-15 - t, 15 + t)),
        "door left": span((-20 - t, -12), (0, h), front),
        "door right": span((-12 + door, 4), (0, h), front),
        "lintel": span((-12.05, -11.95 + door), (lintel, h), front),
        "sill": span((3.95, 10.05), (0, sill), front),
        "above slit": span((3.95, 10.05), (sill + rng.uniform(0.3, 1.5), h), front),
        "slit right": span((10, 20 + t), (0, h), front),
        "partition": span((0, t), (0, h), (-15.1, -4)),
        "crate": span((14, 17), (0, 1.8), (6, 9), SOLID),
        **stairs(STEP, rng.uniform(0.3, 0.8), rng.uniform(0.8, 1.4), 5),
        # Bare Steps would let the player in from the side.
        "stairs left": span((-12.6, -11.9), (0, h), (-15.1, -5)),
        "stairs right": span((-6.1, -5.5), (0, h), (-15.1, -5)),
    }


def split(boxes, name, axis, at, gap):
    box = boxes.pop(name)
    for part, end in ((f"{name} a", 1), (f"{name} b", 0)):
        ends = box.span()
        ends[end][axis] = at + gap / 2 * (1 - 2 * end)
        boxes[part] = Box.spanning(*ends, 0, box.kind)


def reshaped(boxes, name, end, axis, value):
    ends = boxes[name].span()
    ends[end][axis] = value
    boxes[name] = Box.spanning(*ends, 0, boxes[name].kind)


def retagged(boxes, name, kind):
    boxes[name] = boxes[name]._replace(kind=kind)


def pit(boxes, rng):
    """A well beside the top of some stairs."""
    boxes.update(stairs(STEP, 0.9, 1, 5))
    del boxes["stairs right"]
    boxes["landing"] = span((-6.1, -3), (0, 4.5), (-15.1, -9), SOLID)
    boxes["partition"] = span((2, 3), (0, 12), (-15.1, -4))
    boxes["well front"] = span((-4, 2.5), (0, 4.5), (-10, -9.1), SOLID)


def slot(boxes, rng):
    width = rng.uniform(1, 3)
    boxes.update(stairs(STEP, 0.5, 1, 5))
    del boxes["partition"], boxes["stairs right"]
    boxes["platform a"] = span((-6.1, -1), (0, 2.5), (-15.1, -6), TOP)
    boxes["platform b"] = span((-1 + width, 6), (0, 2.5), (-15.1, -6), TOP)


FAULTS = {
    "seam: gap": lambda b, rng: split(
        b, "back", 0, rng.uniform(5, 15), 10 ** rng.uniform(-3, -0.85)
    ),
    "seam: exact joint": lambda b, rng: split(b, "back", 0, rng.uniform(5, 15), 0),
    "seam: short of a wall": lambda b, rng: reshaped(
        b, "partition", 0, 2, -15 + rng.uniform(0.01, 0.14)
    ),
    "seam: floating": lambda b, rng: reshaped(b, "partition", 0, 1, BASE + rng.uniform(0.02, 0.14)),
    "seam: under the roof": lambda b, rng: reshaped(
        b, "back", 1, 1, b["roof"].span()[0][1] - rng.uniform(0.01, 0.14)
    ),
    "snag": lambda b, rng: split(b, "back", 0, rng.uniform(5, 15), -rng.uniform(0.02, 1)),
    "narrow-gap: door": lambda b, rng: (
        reshaped(b, "door right", 0, 0, -12 + rng.uniform(1.7, 3.15)),
    ),
    "narrow-gap: corridor": lambda b, rng: b.update(
        block=span((5, 20 - rng.uniform(1.7, 3.15)), (0, 12), (-8, 0))
    ),
    "low-ceiling: lintel": lambda b, rng: reshaped(
        b, "lintel", 0, 1, BASE + rng.uniform(4.5, 5.69)
    ),
    "low-ceiling: jump": lambda b, rng: b.update(
        shelf=span((-16, -4), (rng.uniform(5.8, 7), 8), (0, 10))
    ),
    "low-wall": lambda b, rng: b.update(kerb=span((-8, 2), (0, rng.uniform(0.15, 0.48)), (5, 5.6))),
    "shoot-through: roof": lambda b, rng: retagged(b, "roof", [FLOOR, TOP][rng.integers(2)]),
    "shoot-through: cover": lambda b, rng: b.update(
        cover=span((-8, 2), (0, rng.uniform(3.2, 5)), (5, 6), TOP)
    ),
    "steep-steps": lambda b, rng: b.update(
        stairs(TOP, rng.uniform(0.35, 0.9), rng.uniform(0.7, 1.2), 5)
    ),
    "floor-gap": lambda b, rng: split(b, "floor", 0, rng.uniform(5, 12), rng.uniform(0.02, 0.8)),
    "trap: slot": slot,
    "trap: pit": pit,
    "tunnel": lambda b, rng: b.update(
        sheet=span((-8, 2), (0, 9), (5, 5 + rng.uniform(0.02, 0.15)))
    ),
    "redundant": lambda b, rng: b.update(spare=span((14.5, 16), (0.2, 1), (6.5, 8))),
    "unreachable": lambda b, rng: b.update(
        island=span((60, 70), (8, 9), (0, 10), FLOOR), base=span((60, 70), (-1, 8.5), (0, 10))
    ),
    "uncovered": lambda b, rng: None,
    "invisible-wall": lambda b, rng: b.update(ghost=span((-8, 2), (0, 8), (5, 6))),
}


def build(seed, fault=None):
    rng = np.random.default_rng(seed)
    boxes = room(rng)
    if fault:
        FAULTS[fault](boxes, rng)
    names = [str(name) for name in rng.permutation(list(boxes))]
    scale, yaw = (
        rng.choice([0.19, 0.5, 1, 1, 2]),
        rng.uniform(-math.pi, math.pi) * (seed % 4 > 0 or fault == "seam: exact joint"),
    )
    offset = rng.uniform(-300, 300, 3) * (1, 0, 1)

    def placed(box):
        return Box(
            turn(box.center * scale, yaw) + offset, box.size * scale, box.yaw + yaw, box.kind
        )

    lengths = ("eye", "step", "speed", "run", "jump", "gravity", "snap")
    avatar = replace(
        GAME, radius=GAME.radius * scale, **{n: getattr(GAME, n) * scale for n in lengths}
    )
    if fault == "tunnel":
        avatar = replace(avatar, rate=10, run=17.5 * scale)
    models = {
        name: placed(box).corners()[TRIANGLES] for name, box in boxes.items() if name != "ghost"
    }
    if fault == "uncovered":
        models["statue"] = placed(span((-6, -2), (0, 6), (3, 7))).corners()[TRIANGLES]
    level = Level.of([placed(boxes[name]) for name in names], names).rounded()
    spawn = tuple(turn(np.array([8, BASE, 8]) * scale, yaw) + offset)
    return Probe(World(level, avatar), spawn, models=models)
