"""Check Level on the fitted levels in BUNKER_LEVELS, with their spawns, beside Recast's build."""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import bpy  # noqa: F401
import numpy as np

from addon.checks.probe import Probe
from addon.checks.run import check
from addon.core import level_file
from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import Kind
from addon.core.level import TRIANGLES, Box, Level
from addon.core.reader import read_level
from addon.scene import properties
from addon.scene.files import loading
from addon.simulation.world import Ground, World
from build import ROOT
from tests.benchmarks.measure import megabytes


def timed(model, colliders):
    """Seconds for a first check and for one after a crate has moved, and the peak megabytes."""
    said = subprocess.check_output([sys.executable, "-m", __name__, model, colliders], cwd=ROOT)
    return [float(word) for word in said.split()[-3:]]


def player_of(model):
    return (GAME, 3.45) if model.stem == "beach" else (METRIC, 1)


def probe_of(model, colliders):
    avatar, scale = player_of(model)
    models = {
        obj.name: soup for obj, soup in loading.triangles_of(model, print, None, scale).items()
    }
    spawns = json.loads(model.with_suffix(".routes.json").read_text())["spawns"]
    first, *more = (tuple(np.multiply(spawn, scale)) for spawn in spawns)
    ground = Ground()
    if beside := level_file.pair_of(colliders)[1]:
        rest = level_file.read(beside)[0]
        ground = Ground.of(rest.plane, rest.ground)
    world = World(read_level(colliders)[0], avatar, ground)
    return Probe(world, first, models=models, more_spawns=tuple(more), assumes_plane=not beside)


def _measure(model, colliders):
    probe, memory = probe_of(model, colliders), None
    boxes, first, models = probe.level.boxes(), probe.spawn, probe.models
    _, scale = player_of(model)
    for aside in (1.0, 1.3):
        crate = Box(
            first + np.array([aside, 0.4, 0]) * scale, np.full(3, 0.8 * scale), 0, Kind.SOLID
        )
        world = replace(probe.world, level=Level.of([*boxes, crate]))
        probe = replace(probe, world=world, models=models | {"Crate": crate.corners()[TRIANGLES]})
        start = time.perf_counter()
        memory = finish(check(probe, (), memory)).memory
        yield time.perf_counter() - start


if __name__ == "__main__":  # in a process of its own, for the sake of its peak memory
    properties.register()
    print(*_measure(*map(Path, sys.argv[1:])), megabytes("VmHWM"), flush=True)
    os._exit(0)
