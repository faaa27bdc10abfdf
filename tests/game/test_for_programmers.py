"""What the game's programmer gets: the types, and the manual's example."""

import re
import shutil
import subprocess

import bpy
import pytest

from build import ROOT
from tests.game import node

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


def test_the_manuals_game_runs(scene, tmp_path, chromium):
    bpy.ops.bunker.add_sample()
    scene.bunker.export_level = True
    bpy.ops.bunker.export_with_model(filepath=str(tmp_path / "bunker.json"))
    bpy.ops.bunker.save_module()
    code = re.findall(r"```js\n(.*?)```", (ROOT / "docs/runtime.md").read_text(), re.DOTALL)[0]
    (tmp_path / "game.js").write_text(code)
    given = {"folder": str(tmp_path), "program": chromium, "packages": str(node.PACKAGES)}
    assert node.run("example.js", given) == {"errors": [], "atShutDoor": "On concrete, Alarm"}
