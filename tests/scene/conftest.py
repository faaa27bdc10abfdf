import json

import bpy
import pytest


@pytest.fixture(autouse=True)
def fresh(scene):
    """Every test here starts from an empty file."""


@pytest.fixture
def export(path):
    def export(**options):
        assert bpy.ops.bunker.export_json(filepath=str(path), **options) == {"FINISHED"}
        return json.loads(path.read_text())

    return export


@pytest.fixture
def reopen(tmp_path):
    def reopen():
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))

    return reopen
