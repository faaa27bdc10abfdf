"""The three.js module beside one mesh a box with a linear push-out."""

import json
import subprocess

import numpy as np

from addon.core.writer import level_text
from build import ROOT
from tests import reference
from tests.benchmarks.measure import HEADER, duration, row
from tests.game import node

RELEASE_1_0 = "9805ffa"


def scene(count):
    level = reference.random_level(0, count)
    rays = np.stack(reference.random_rays(0, level, 50_000), axis=1).tolist()
    return {"level": json.loads(level_text(level)), "rays": rays, "compare": count == 500}


def compared(work, ours, baseline, theirs, least):
    return row(work, f"{ours:,.0f}/s", f"{baseline}, {theirs:,.0f}/s", ours / theirs, least)


def run():
    (few, trees, plain), (many,) = node.run("speed.js", [scene(500), scene(50_000)])
    yield HEADER
    yield compared("Rays at 500", few[0], "one mesh a box, each with a bounds tree", trees[0], 50)
    yield compared("Rays at 500", few[0], "one plain mesh a box", plain[0], None)
    yield compared("Push-outs at 500", few[1], "linear", max(trees[1], plain[1]), 10)
    yield compared("Rays at 50,000", many[0], "500", few[0], 0.333)
    yield compared("Push-outs at 50,000", many[1], "500", few[1], 0.333)
    command = ["git", "show", f"{RELEASE_1_0}:addon/runtime/colliders.js"]
    released = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    rebuild, frame, rays, old = node.run("doors.js", scene(5000) | {"released": released})
    baseline = f"rebuilding the world, {duration(rebuild)}"
    yield row("Move ten doors among 5,000", duration(frame), baseline, frame / rebuild, most=0.02)
    yield compared("Rays at 5,000, ten doors moved", rays, "version 1.0", old, 0.8)
