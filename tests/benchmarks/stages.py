"""Times each stage of one fit, and draws its result: python3 build.py stages MODEL [FIT OPTIONS]"""

import inspect
import os
import sys
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from unittest.mock import patch

import bpy
import numpy as np

from addon import cli
from addon.core import axes, ramp_shape
from addon.core.level import QUADS
from addon.fitting import barriers, pipeline, propose, structure, underfoot
from addon.fitting.compact import voxels
from addon.fitting.cover import Cover
from build import ROOT
from tests.benchmarks.measure import duration


def _spots(skin, *_):
    return skin.points[:, None]


def _closer_spots(skin, before, *_):
    return skin.points[skin.spacings < before.spacings.min(initial=np.inf), None]


def _boxes(boxes, *_):
    return np.reshape([box.corners() for box in boxes], (-1, 8, 3))


# Where each is called from, and its result and arguments as points, edges, triangles or boxes.
STAGES = {
    "terrain": (pipeline, "terrain_of", lambda land, triangles, _: triangles[land.ground]),
    "access": (pipeline, "viewers_of", lambda own, *_: own.places.feet[own.played, None]),
    "lattice": (voxels, "roughly", lambda found, *_: _boxes(found[0])),
    "regions": (propose, "regions_of", lambda regions, *_: regions.creases.ends),
    "skin": (propose, "skin_of", _spots),
    "slits": (propose, "with_slits", _closer_spots),
    "doors": (propose, "with_doors", _closer_spots),
    "underfoot": (underfoot, "with_footing", lambda skin, *_: skin.points[skin.carries, None]),
    "hidden air": (structure, "for_floors", lambda skin, *_: skin.points[skin.air < 0, None]),
    "Ramps": (structure, "ramps_on", lambda found, *_: [*map(ramp_shape.corners, found.ramps)]),
    "floors, walls": (Cover, "boxes", lambda found, *_: _boxes([own.box for own in found])),
    "holes": (structure, "holes_in", _spots),
    "pitfalls": (structure, "pitfalls_in", _spots),
    "cracks": (structure, "cracks_in", _spots),
    "leaks": (structure, "leaks_in", _spots),
    "settling": (structure, "settled", _boxes),
    "aprons": (structure, "aprons", _boxes),
    "climbs": (structure, "cleared", _boxes),
    "headroom": (structure, "overhead", _boxes),
    "bridges": (structure, "bridged", _boxes),
    "fences": (barriers, "fenced", _boxes),
    "weld": (pipeline, "weld", lambda welded, *_: welded.level.corners()),
    "judge": (pipeline, "judge", lambda found, *_: [[own.point] for own in found[0].findings]),
}


def traced(words):
    """Runs `fit`, and gives its status and each stage's seconds and shapes."""
    times, shapes = Counter(), defaultdict(list)

    def watched(name, stage, shapes_of):
        def ended(start, result, arguments):
            times[name] += time.perf_counter() - start
            shapes[name].extend(shapes_of(result, *arguments))
            return result

        def job(steps, arguments):
            return ended(time.perf_counter(), (yield from steps), arguments)

        def call(*arguments, **options):
            start, result = time.perf_counter(), stage(*arguments, **options)
            is_job = inspect.isgenerator(result)
            return job(result, arguments) if is_job else ended(start, result, arguments)

        return call

    with ExitStack() as stack:
        for name, (owner, called, shapes_of) in STAGES.items():
            stack.enter_context(
                patch.object(owner, called, watched(name, getattr(owner, called), shapes_of))
            )
        return cli.main(["fit", *map(str, words)]), times, shapes


def drawn(name, shapes):
    count, corners, _ = np.shape(shapes)
    starts = corners * np.arange(count)[:, None, None]
    parts = starts + (QUADS if corners == 8 else np.arange(corners))
    parts = parts.reshape(-1, parts.shape[-1]).tolist()
    points = axes.to_blender(np.reshape(shapes, (-1, 3)))
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points, parts * (corners == 2), parts * (corners > 2))
    return bpy.data.objects.new(name, mesh)


def main(words):
    (folder := ROOT / "dist").mkdir(exist_ok=True)
    status, times, shapes = traced([*words, "-o", folder / "stages.json"])
    if not times:
        return status
    bpy.ops.wm.read_factory_settings(use_empty=True)
    print("| Stage | Time | Shapes |\n|---|---|---|")
    for name in filter(times.__contains__, STAGES):
        print(f"| {name} | {duration(times[name])} | {len(shapes[name]):,} |")
        if shapes[name]:
            bpy.context.scene.collection.objects.link(drawn(name, shapes[name]))
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "stages.blend"))
    return status


if __name__ == "__main__":
    status = main(sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # bpy may hang while shutting down
