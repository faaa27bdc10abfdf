"""Whether the verdict agrees with the outside scorer, on fits that are spoiled at random."""

import json
import os
import random
import runpy
import sys
import tempfile
from collections import Counter
from pathlib import Path

from addon.checks.judge.verdict import judge
from addon.core.jobs import finish
from tests.benchmarks import judging, levels

LIMITS = dict(zip(levels.FAULTS, (0.01, 0.005, 0.005, 0.01, 0.005, 0.01, 0.005)))
_LOW = 0.8  # metres: a lower Wall lies under a way, and a box with two longer sides is large


def spoiled(entries, way, rng):
    """A few boxes in a hundred have one of the mistakes that typing makes."""
    for entry in json.loads(json.dumps(entries)):
        kind, size, center, chance = (
            entry.get("kind", "wall"),
            entry["size"],
            entry["center"],
            rng.random(),
        )
        if way == "gone" and sorted(size)[1] > _LOW and chance < 0.012:
            continue
        if way == "grown" and kind == "wall" and chance < 0.02:
            size[rng.choice((0, 2))] += 1
        if way == "raised" and kind == "wall" and size[1] < _LOW and chance < 0.06:
            center[1] += 0.2
        if way == "shifted" and kind in ("floor", "step") and chance < 0.04:
            center[1] += rng.choice((-0.25, 0.25))
        if way == "retagged" and kind == "step" and chance < 0.08:
            entry["kind"] = "top"
        yield entry


def run():
    if not (os.environ.get("BUNKER_LEVELS") and os.environ.get("BUNKER_TOOLS")):
        yield "Set BUNKER_LEVELS and BUNKER_TOOLS for the verdicts"
        return
    sys.path.append(tools := os.environ["BUNKER_TOOLS"])
    play, counts = runpy.run_path(str(Path(tools, "score_level.py")))["play"], Counter()
    for model in sorted(Path(os.environ["BUNKER_LEVELS"]).glob("*.glb")):
        if model.stem in levels.WITH_GROUND:
            continue
        with tempfile.TemporaryDirectory() as folder:
            levels.fit(model, out := Path(folder, "colliders.json"), "metric")
            entries = json.loads(out.read_text())
            for way in ("gone", "grown", "raised", "shifted", "retagged"):
                out.write_text(
                    json.dumps([*spoiled(entries, way, random.Random(model.stem + way))])
                )
                faults = play(model, out)
                worst = max(len(faults[n][0]) / faults[n][1] / most for n, most in LIMITS.items())
                verdict = finish(judge(judging.probe_of(model, out)))[0]
                counts[(worst > 1) + (worst > 2), verdict.is_good] += 1
    yield "| The scorer's worst share | Plays well | Plays badly |\n|---|---|---|"
    for rank, name in enumerate(("Within its limit", "Up to twice that", "More")):
        yield f"| {name} | {counts[rank, True]} | {counts[rank, False]} |"
