"""Auto-Fit on the pieces in BUNKER_PIECES, beside simpler fits and CoACD if it is installed.

With BUNKER_TOOLS, the outside score_fit.py is used instead of our own score.
"""

import importlib.util
import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from addon.core.avatar import METRIC
from addon.core.jobs import finish
from addon.core.level import Box, Level
from addon.core.writer import level_text
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit
from addon.scene.files import loading
from addon.scene.reading import pieces
from build import ROOT
from tests.benchmarks.measure import duration, megabytes
from tests.fitting import props, shapes
from tests.fitting.score import score


def welded(triangles):
    points, faces = np.unique(triangles.reshape(-1, 3).round(5), axis=0, return_inverse=True)
    return points, faces.reshape(-1, 3)


def loose_parts(triangles):
    points, faces = welded(triangles)
    labels = np.arange(len(points))
    while (labels[faces] != labels[faces].min(axis=1, keepdims=True)).any():
        np.minimum.at(labels, faces, labels[faces].min(axis=1, keepdims=True))
    return [Box.around(points[labels == label]) for label in np.unique(labels)]


def coacd_boxes(triangles):
    import coacd

    coacd.set_log_level("error")
    parts = coacd.run_coacd(coacd.Mesh(*welded(triangles)), threshold=0.12, apx_mode="box")
    return [Box.around(points) for points, _ in parts]


def ours(triangles):
    return finish(auto_fit([Piece("", triangles)], Config(), 0.0)).boxes[0]


def scorer():
    if not (tools := os.environ.get("BUNKER_TOOLS")):
        return lambda t, boxes: np.multiply(
            score(t, boxes, 0.02 * np.linalg.norm(Box.around(t).size)), 100
        )
    outside = runpy.run_path(f"{tools}/score_fit.py")

    def measure(triangles, boxes):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "colliders.json")).write_text(
                level_text(Level.of(boxes).rounded())
            )
            result = outside["score"](*welded(triangles), outside["read_boxes"](path))
        return result["leak %"], result["phantom %"]

    return measure


def line(name, which, method, models):
    measure, results = scorer(), []
    for triangles in models:
        start = time.perf_counter()
        boxes = method(triangles)
        results.append((time.perf_counter() - start, len(boxes), *measure(triangles, boxes)))
    took, count, leak, phantom = np.mean(results, axis=0)
    worst = np.max(results, axis=0)[3]
    shares = f"{phantom:.2f}% | {worst:.1f}% | {leak:.2f}%"
    return f"| {name} | {which} | {count:.1f} | {shares} | {duration(took)} |"


def run():
    yield "| Method | Pieces | Boxes | Phantom | Worst phantom | Leak | Time |"
    yield "|---|---|---|---|---|---|---|"
    if folder := os.environ.get("BUNKER_PIECES"):
        paths = sorted(Path(folder).glob("*/*.gl*"))
        models = {p: pieces.joined(pieces.visible(loading.open_model(p, print))) for p in paths}
        every, some = (
            list(models.values()),
            [models[p] for p in paths if p.parent.name == "prototype"],
        )
        yield line("One bounding box", f"all {len(every)}", lambda t: [Box.around(t)], every)
        yield line("One box for each loose part", f"all {len(every)}", loose_parts, every)
        yield line("Auto-Fit", f"all {len(every)}", ours, every)
        yield line("Auto-Fit", f"{len(some)} prototype", ours, some)
        if importlib.util.find_spec("coacd"):
            yield line(
                "CoACD, box mode, threshold 0.12", f"{len(some)} prototype", coacd_boxes, some
            )
    yield line("Auto-Fit", "8 props built in code", ours, [shape for _, shape in props.every()])
    yield (
        "\n"
        + subprocess.check_output([sys.executable, "-m", __name__], cwd=ROOT, text=True).strip()
    )


if __name__ == "__main__":  # in a process of its own, for the sake of its peak memory
    stairs = shapes.placed(shapes.soup(*shapes.stairs(10, 0.33, 0.5)), 0, (7, 0, 3))
    big = shapes.weathered(shapes.subdivided(np.concatenate([shapes.bunker(), stairs]), 4))
    start = time.perf_counter()
    fit = finish(auto_fit([Piece("", big)], Config(METRIC), 0.0))
    took, peak = time.perf_counter() - start, megabytes("VmHWM")
    print(
        f"A bumpy bunker of {len(big):,} triangles, metric avatar: {len(fit.boxes[0])} boxes in "
        f"{duration(took)}, with a peak of {peak:.0f} MB for the whole process.",
        flush=True,
    )
    os._exit(0)
