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

import numpy as np

from addon import cli
from build import ROOT
from tests.benchmarks import judging
from tests.benchmarks.measure import HEADER, duration, megabytes, row

FAULTS = "blocked", "feet", "through", "held", "leak", "phantom", "thrown", "slits"
WITH_GROUND = "beach", "island", "yard"


def recast(tools, model):
    spawn = json.loads(model.with_suffix(".routes.json").read_text())["spawns"][0]
    command = ["node", tools / "make_routes.mjs", model, *map(str, spawn)]
    said = subprocess.run(command, cwd=ROOT / "tests/game", capture_output=True, text=True).stderr
    return float(re.search(r"took ([\d.]+)", said)[1])


def fit(model, out, avatar):
    """Its seconds, its peak megabytes, and whether it plays well."""
    said = subprocess.check_output([sys.executable, "-m", __name__, model, out, avatar], cwd=ROOT)
    return *map(float, said.split()[-3:-1]), said.split()[-1] == b"0"


def _fitted(scorer, model, out, avatar):
    took, peak, is_good = fit(model, out, avatar)
    faults = scorer["play"](model, out, avatar)
    shares = " | ".join(f"{100 * len(faults[n][0]) / faults[n][1]:.2f}" for n in FAULTS)
    return (
        len(json.loads(out.read_text())),
        f"{shares} | {'well' if is_good else 'badly'}",
        took,
        peak,
    )


def _small_models(scorer):
    names = "Model", "Entries", "Reference", *map(str.title, FAULTS), "Plays", "Fit"
    yield f"\n| {' | '.join(names)} |\n" + "|---" * len(names) + "|"
    for folder, avatar in (("bunkers", "game"), ("cases", "metric")):
        for reference in sorted(
            Path(os.environ["BUNKER_LEVELS"], "..", folder).glob("*.reference.json")
        ):
            model = reference.with_name(reference.name.replace("reference.json", "glb"))
            with tempfile.TemporaryDirectory() as scratch:
                count, shares, took, _ = _fitted(scorer, model, Path(scratch, "out.json"), avatar)
            theirs = len(json.loads(reference.read_text()))
            yield f"| {model.stem} | {count} | {theirs} | {shares} | {duration(took)} |"


def run():
    if not (os.environ.get("BUNKER_LEVELS") and os.environ.get("BUNKER_TOOLS")):
        yield "Set BUNKER_LEVELS and BUNKER_TOOLS for the levels"
        return
    tools = Path(os.environ["BUNKER_TOOLS"])
    sys.path.append(str(tools))
    scorer, totals = runpy.run_path(str(tools / "score_level.py")), np.zeros(4)
    names = (
        "Level",
        "Entries",
        *map(str.title, FAULTS),
        "Plays",
        "Fit",
        "Check",
        "Again",
        "Recast",
        "Peak memory",
    )
    yield f"| {' | '.join(names)} |\n" + "|---" * len(names) + "|"
    for model in sorted(Path(os.environ["BUNKER_LEVELS"]).glob("*.glb")):
        avatar = "game" if model.stem == "beach" else "metric"
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "colliders.json")
            count, shares, took, peak = _fitted(scorer, model, out, avatar)
            checked, again, checks_peak = judging.timed(model, out)
        times = took, checked, again, recast(tools, model)
        totals += times
        costs = f"{' | '.join(map(duration, times))} | {peak:.0f}, {checks_peak:.0f} MB"
        yield f"| {model.stem} | {count:,} | {shares} | {costs} |"
    yield from _small_models(scorer)
    yield f"\n{HEADER}"
    fits, checked, again, theirs = totals
    recasts = f"Recast, {duration(theirs)}"
    yield row("Fit all levels", duration(fits), recasts, fits / theirs, most=10)
    yield row("Check all levels", duration(checked), recasts, checked / theirs, most=5)
    first = f"the first check, {duration(checked)}"
    yield row("Check again after a piece moves", duration(again), first, again / checked, most=0.1)


if __name__ == "__main__":  # in a process of its own, for the sake of its peak memory
    import bpy  # noqa: F401

    scale, start = "3.45" if sys.argv[3] == "game" else "1", time.perf_counter()
    model, out = map(Path, sys.argv[1:3])
    words = ["fit", model, "--avatar", sys.argv[3], "--scale", scale, "-o", out, "--strict"]
    for spawn in json.loads(model.with_suffix(".routes.json").read_text())["spawns"]:
        words += ["--spawn", *np.multiply(spawn, float(scale))]
    words += ["--level", out.with_suffix(".level.json")] * (model.stem in WITH_GROUND)
    status = cli.main(list(map(str, words)))
    print(time.perf_counter() - start, megabytes("VmHWM"), status, flush=True)
    os._exit(0)
