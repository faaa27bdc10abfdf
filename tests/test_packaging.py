import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import bpy
import pytest

import build
from addon.core import glb
from tests import reference


def python(*arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, env=os.environ | variables, cwd=build.ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_zip_is_valid_and_reproducible(tmp_path):
    made = build.build_zip(tmp_path)
    validator = Path(bpy.utils.system_resource("SCRIPTS"), "addons_core/bl_pkg/cli/blender_ext.py")
    assert "Success" in python(validator, "validate", made)
    assert made.read_bytes() == build.build_zip(tmp_path / "again").read_bytes()


def test_the_installed_zip_works(tmp_path):
    code = f"""
import os, bpy
bpy.ops.extensions.package_install_files(
    filepath={str(build.build_zip(tmp_path))!r}, repo="user_default", enable_on_install=True
)
bpy.ops.bunker.add_box(kind="TOP")
bpy.context.scene.bunker.export_level = True
bpy.ops.bunker.export_json(filepath={str(tmp_path / "out.json")!r})
os._exit(0)
"""
    python("-c", code, BLENDER_USER_RESOURCES=str(tmp_path), BLENDER_USER_EXTENSIONS=str(tmp_path))
    assert (tmp_path / ".user/user_default/bunker_colliders/written.json").exists()
    assert json.loads((tmp_path / "out.json").read_text())[0]["kind"] == "top"


@pytest.mark.once
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_the_command(tmp_path, source):
    clone = tmp_path / "clone"
    shutil.copytree(build.ROOT / "addon", clone / "addon")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(build.ROOT / name, clone)
    if source == "git":
        for words in ("init", "add .", "-c user.name=a -c user.email=a@example.com commit -m a"):
            subprocess.run(["git", *words.split()], cwd=clone, check=True, capture_output=True)
        given = f"git+{clone.as_uri()}"
    else:
        python("-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, clone)
        [given] = tmp_path.glob("*.whl")
    python("-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", given)
    command, level = tmp_path / "site/bin/bunker-colliders", reference.VECTORS / "colliders.json"
    assert (
        len(json.loads(python(command, "export", level, PYTHONPATH=str(tmp_path / "site")))) == 120
    )
    shipped = {path.name for path in (tmp_path / "site/bunker_colliders").rglob("*.*")}
    assert {p.name for p in (build.ROOT / "addon").rglob("*.*") if p.suffix != ".pyc"} <= shipped


@pytest.mark.once
def test_the_demo(tmp_path):
    printed = python("-m", "docs.demo", tmp_path)
    assert 'Hit "Target at Slit"' in printed and "Blocked by" in printed
    assert re.search(r"steps.* height 9\.8", printed)
    assert {"bunker.blend", "colliders.json", "bunker.png"} <= set(os.listdir(tmp_path))


def test_the_validator_can_fail(validate):
    if not validate:
        pytest.skip("install Node.js and npm")
    assert validate(glb.pack({"asset": {"version": "2.0"}, "scene": 3}, b""))


def test_one_version_everywhere():
    manifest = tomllib.loads((build.ROOT / "blender_manifest.toml").read_text())
    project = tomllib.loads((build.ROOT / "pyproject.toml").read_text())["project"]
    assert manifest["version"] == project["version"]


def test_a_missing_python_is_explained():
    with pytest.raises(SystemExit, match=r"pyenv install 3\.99"):
        build.find_python("3.99")


def test_the_docs_list_the_public_surface(scene):
    page = (build.ROOT / "docs/scripting.md").read_text()
    names = [f"bunker.{name}" for name in dir(bpy.ops.bunker)]
    names += [name for name in bpy.types.Object.bl_rna.properties.keys() if "bunker" in name]  # noqa: SIM118
    names += set(scene.bunker.bl_rna.properties.keys()) - {"rna_type", "name"}
    assert [name for name in names if f"`{name}" not in page] == []
