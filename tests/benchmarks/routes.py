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


def write_level(triangles, spawns, model):
    """As one mesh."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    mesh = bpy.data.meshes.new(model.stem)
    points, corners = np.unique(triangles.reshape(-1, 3), axis=0, return_inverse=True)
    mesh.from_pydata(points.tolist(), [], corners.reshape(-1, 3).tolist())
    mesh.validate()
    bpy.context.collection.objects.link(bpy.data.objects.new(model.stem, mesh))
    write_with_routes(model, spawns)
