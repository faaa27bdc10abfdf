"""The `fit` command on the levels in BUNKER_LEVELS, beside Recast's navmesh build.

BUNKER_TOOLS names the folder with score_level.py and make_routes.mjs.
"""

import json
import os
import re
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from addon import cli
from build import ROOT
from tests.benchmarks.measure import HEADER, duration, megabytes, row

FAULTS = "blocked", "feet", "through", "held", "leak", "phantom"


def recast(tools, model):
    spawn = json.loads(model.with_suffix(".routes.json").read_text())["spawns"][0]
    command = ["node", tools / "make_routes.mjs", model, *map(str, spawn)]
    said = subprocess.run(command, cwd=ROOT / "tests/game", capture_output=True, text=True).stderr
    return float(re.search(r"took ([\d.]+)", said)[1])


def run():
    if not (os.environ.get("BUNKER_LEVELS") and os.environ.get("BUNKER_TOOLS")):
        yield "Set BUNKER_LEVELS and BUNKER_TOOLS for the levels"
        return
    tools = Path(os.environ["BUNKER_TOOLS"])
    sys.path.append(str(tools))
    scorer, totals = runpy.run_path(str(tools / "score_level.py")), [0, 0]
    yield f"| Level | Boxes | {' | '.join(map(str.title, FAULTS))} | Time | Recast | Peak memory |"
    yield "|---" * 11 + "|"
    for model in sorted(Path(os.environ["BUNKER_LEVELS"]).glob("*.glb")):
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "colliders.json")
            command = [sys.executable, "-m", __name__, model, out]
            took, peak = map(float, subprocess.check_output(command, cwd=ROOT).split())
            faults, count = scorer["play"](model, out), len(scorer["read_boxes"](out))
        shares = " | ".join(f"{100 * len(faults[n][0]) / faults[n][1]:.2f}%" for n in FAULTS)
        theirs = recast(tools, model)
        totals = totals[0] + took, totals[1] + theirs
        times = f"{duration(took)} | {duration(theirs)} | {peak:.0f} MB"
        yield f"| {model.stem} | {count:,} | {shares} | {times} |"
    yield f"\n{HEADER}"
    ours, theirs = totals
    yield row(
        "Fit all levels", duration(ours), f"Recast, {duration(theirs)}", ours / theirs, most=25
    )


if __name__ == "__main__":  # in a process of its own, for the sake of its peak memory
    import bpy  # noqa: F401

    start = time.perf_counter()
    cli.main(["fit", sys.argv[1], "--avatar", "metric", "-o", sys.argv[2]])
    print(time.perf_counter() - start, megabytes("VmHWM"), flush=True)
    os._exit(0)
