"""What the game's programmer gets: the types, and the manual's example."""

import json
import re
import shutil
import subprocess

import bpy
import pytest

from build import ROOT
from tests.game import node
from tests.scene import making

pytestmark = pytest.mark.once


def test_the_saved_types_pass_strict_typescript_and_name_every_call(scene, tmp_path):
    bpy.ops.bunker.save_module(filepath=str(tmp_path / "colliders.js"))
    shutil.copy(node.FOLDER / "usage.ts", tmp_path)
    (tmp_path / "node_modules").symlink_to(node.PACKAGES)
    flags = "--strict --noEmit --target es2022 --module esnext --moduleResolution bundler"
    command = [node.PACKAGES / ".bin/tsc", *flags.split(), "usage.ts"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    written, declared = (
        re.findall(r"^  (?:static )?([a-z]\w+)[(<]", text.partition("class ColliderWorld")[2], re.M)
        for text in ((tmp_path / f"colliders.{end}").read_text() for end in ("js", "d.ts"))
    )
    assert sorted(written) == sorted(declared)


def test_the_adapter_in_rapier():
    assert node.run("rapier.js", {}) == 0  # colliders that are left once it is removed


def test_the_switches_reach_the_game_and_come_back(scene, path):
    making.box()
    scene.bunker.export_level = scene.bunker.bump = True
    bpy.ops.bunker.export_json(filepath=str(path))
    avatar = json.loads(path.with_suffix(".level.json").read_text())["avatar"]
    assert avatar["bump"] is True and "smooth" not in avatar and scene.bunker.preset == "GAME"
    scene.bunker.bump, scene.bunker.smooth = False, True
    bpy.ops.bunker.import_json(filepath=str(path))
    assert (scene.bunker.bump, scene.bunker.smooth) == (True, False)


def test_the_manuals_game_runs(scene, tmp_path, chromium):
    bpy.ops.bunker.add_sample()
    scene.bunker.export_level = True
    bpy.ops.bunker.export_with_model(filepath=str(tmp_path / "bunker.json"))
    bpy.ops.bunker.save_module()
    code = re.findall(r"```js\n(.*?)```", (ROOT / "docs/runtime.md").read_text(), re.DOTALL)[0]
    (tmp_path / "game.js").write_text(code)
    given = {"folder": str(tmp_path), "program": chromium, "packages": str(node.PACKAGES)}
    assert node.run("example.js", given) == {"errors": [], "atShutDoor": "On concrete, Alarm"}


@pytest.mark.parametrize("on_mesh", [False, True])
@pytest.mark.parametrize("pivot", [[1, 2, 3], "left"])
def test_the_manuals_door_slides_whatever_its_names_and_properties(scene, path, pivot, on_mesh):
    names = "Door.001", "Door001", "a/b: [c]", "constructor"
    left, right, knob, wall = (making.block((0, 0, 0), (1, 1, 1), name) for name in names)
    left.parent = right.parent = making.empty((10, 0, 0), (0, 0, 180), (2, 2, 2))
    knob.parent, knob.location.z, right.location.x = left, 1, 1
    left.bunker_group = right.bunker_group = knob.bunker_group = "door"
    (left.data if on_mesh else left)["pivot"] = wall["pivot"] = pivot
    making.box().bunker_group = "door"
    bpy.ops.bunker.export_with_model(filepath=str(path))
    text = (ROOT / "docs/runtime.md").read_text()
    find, slide = (
        re.search(rf"{start}.*?\n\n", text, re.S)[0] for start in ("const door", "door.slid =")
    )
    given = {"model": str(path.with_suffix(".glb")), "data": json.loads(path.read_text())}
    found = node.run("recipe.js", given | {"recipe": f"{find} door.isOpen = true; {slide}"})
    for name, corner in zip(names, ([13, 0, 0], [11, 0, 0], [13, 2, 0], [0, 0, -1])):
        assert found[name]["corner"] == pytest.approx(corner, abs=1e-4)
    assert found[left.name]["userData"]["pivot_"] == found[wall.name]["userData"]["pivot"] == pivot
