"""Writes the scene as a level that `score_level.py` can play."""

import os
import subprocess
from pathlib import Path

import bpy
import numpy as np

from build import ROOT


def write_with_routes(model, spawns):
    """The spawns are in metres, Z up."""
    bpy.ops.export_scene.gltf(filepath=str(model), export_normals=False, export_apply=True)
    numbers = map(str, (np.array(spawns)[:, [0, 2, 1]] * (1, 1, -1)).ravel())
    command = ["node", Path(os.environ["BUNKER_TOOLS"], "make_routes.mjs"), model, *numbers]
    routes = subprocess.check_output(command, cwd=ROOT / "tests/game")
    model.with_suffix(".routes.json").write_bytes(routes)
