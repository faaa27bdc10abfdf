"""Runs this folder's scripts under node, beside the module and one version of three.js."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from build import ROOT

FOLDER = Path(__file__).parent
PACKAGES = FOLDER / "node_modules"
VERSIONS = {"current": ("three", "three-mesh-bvh"), "r128": ("three-r128", "three-mesh-bvh-0.4")}


def is_ready():
    return bool(shutil.which("node")) and PACKAGES.exists()


def level_of(colliders, model, scale=1):
    """For the scripts that play a fit: its two files, and the model's routes."""
    paths = colliders, colliders.with_suffix(".level.json"), model.with_suffix(".routes.json")
    data, level, recorded = (json.loads(path.read_text()) for path in paths)
    routes = [(np.array(route) * scale).tolist() for route in recorded["routes"]]
    return {"data": data, "level": level, "routes": routes}


def run(script, given, version="current", screen=False):
    """The script reads `given` as JSON from standard input, and prints its result as JSON."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path in (
            *FOLDER.glob("*.js"),
            FOLDER / "package.json",
            *ROOT.glob("addon/runtime/colliders*.js"),
        ):
            shutil.copy(path, folder)
        (folder / "node_modules").mkdir()
        others = "playwright-core", "@dimforge", "gltf-validator"
        for link, package in zip((*VERSIONS["current"], *others), (*VERSIONS[version], *others)):
            (folder / "node_modules" / link).symlink_to(PACKAGES / package)
        command = ["node", "--preserve-symlinks", folder / script]
        if screen and shutil.which("xvfb-run"):  # a headless Firefox has no WebGL
            command = ["xvfb-run", "-a", *command]
        done = subprocess.run(
            command, input=json.dumps(given), capture_output=True, text=True, timeout=400
        )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)
