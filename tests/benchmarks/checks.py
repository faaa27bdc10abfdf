"""Check Level on towns of rooms, every third with a planted fault, and on scattered boxes."""

import math

import numpy as np

from addon.checks.probe import Probe
from addon.checks.run import check_level
from addon.core.jobs import finish
from addon.core.level import TRIANGLES, Level, turn
from addon.simulation.world import World
from tests import reference
from tests.benchmarks.measure import HEADER, duration, row, seconds
from tests.checks.rooms import FAULTS, room


def town(count):
    rng, boxes = np.random.default_rng(0), []
    side = math.ceil(math.sqrt(count / 18))
    for number in range(side * side):
        parts, yaw = room(rng), rng.uniform(-3, 3)
        if number % 3 == 0:
            list(FAULTS.values())[number // 3 % 17](parts, rng)
        at = np.array([number % side, 0, number // side]) * 64
        boxes += [
            b._replace(center=turn(b.center, yaw) + at, yaw=b.yaw + yaw) for b in parts.values()
        ]
    level = Level.of(boxes[:count]).rounded()
    models = {f"Model {n}": corners[TRIANGLES] for n, corners in enumerate(level.corners())}
    return level, models


def scattered(count):
    return reference.random_level(0, count), {}


def check_time(level, models, repeats):
    return seconds(
        lambda: finish(check_level(Probe(World(level), (0, 1, 0), models=models))), repeats
    )


def run():
    yield HEADER
    for name, make in (("a town with models", town), ("scattered boxes", scattered)):
        few, many = check_time(*make(500), 2), check_time(*make(5000), 2)
        yield row(
            f"Check 5,000: {name}", duration(many), f"500, {duration(few)}", many / few, most=15
        )
