"""The three.js module beside one mesh a box with a linear push-out."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from addon import cli
from addon.core.avatar import METRIC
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


def fitted(name):
    """With rays from players' eyes, mostly level."""
    model, dice = Path(os.environ["BUNKER_LEVELS"], f"{name}.glb"), np.random.default_rng(0)
    recorded = json.loads(model.with_suffix(".routes.json").read_text())
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        out = Path(folder, "out.json")
        words = "fit", model, "--avatar", "metric", "--spawn", *recorded["spawns"][0], "-o", out
        cli.main([*map(str, words), "--level", str(out.with_suffix(".level.json"))])
        given = node.level_of(out, model)
    eyes = dice.choice(np.add(recorded["places"], (0, METRIC.eye, 0)), 20_000)
    ways = dice.normal(size=eyes.shape) * (1, 0.3, 1)
    return given | {"rays": np.stack([eyes, ways], axis=1).tolist()}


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
    for name in ("arena", "dungeon") if os.environ.get("BUNKER_LEVELS") else ():
        ray, tree, frame, octree, allocated = node.run("level_speed.js", fitted(name))
        yield compared(f"Rays in the {name}", ray, "three-mesh-bvh, merged, SAH", tree, 2)
        yield compared(f"Frames in the {name}", frame, "Octree with a Capsule", octree, 1)
        yield f"| Bytes that such a frame allocates | {allocated:.0f} | | | |"
