"""The three.js module beside one mesh a box with a linear push-out."""

import json

import numpy as np

from addon.core.writer import level_text
from tests import reference
from tests.benchmarks.measure import HEADER, row
from tests.game import node


def scene(count):
    level = reference.random_level(0, count)
    rays = np.stack(reference.random_rays(0, level, 50_000), axis=1).tolist()
    return {"level": json.loads(level_text(level)), "rays": rays, "compare": count == 500}


def run():
    yield HEADER
    (few, simple), (many,) = node.run("speed.js", [scene(500), scene(50_000)])
    for n, (work, base, least) in enumerate(
        [("Rays", "one mesh a box", 50), ("Push-outs", "linear", 10)]
    ):
        yield row(
            f"{work} at 500",
            f"{few[n]:,.0f}/s",
            f"{base}, {simple[n]:,.0f}/s",
            few[n] / simple[n],
            least,
        )
        yield row(
            f"{work} at 50,000",
            f"{many[n]:,.0f}/s",
            f"500, {few[n]:,.0f}/s",
            many[n] / few[n],
            0.333,
        )
