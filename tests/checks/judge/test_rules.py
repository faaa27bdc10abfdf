"""Faces that a rule is about are judged as objects that are marked so."""

import bpy
import pytest

from addon import cli
from addon.core.avatar import METRIC
from addon.core.ground_mesh import GroundMesh, indexed
from addon.core.jobs import finish
from addon.core.level import Box, Level
from addon.core.level_file import LevelFile
from addon.core.triangles import with_area
from addon.core.writer import level_text
from addon.scene import level_check
from tests.fitting import shapes
from tests.scene.editing.test_rules import painted

BRICK, BANNER = ((-2, 0, 0), (2, 3, 0.4)), ((-2, 0, -2), (2, 3, -1.9))
PARTS = {"Brick": [BRICK], "Banner": [BANNER]}


@pytest.fixture
def checked(scene, path, capfd):
    def check(parts, boxes, rule):
        painted(parts)
        bpy.ops.wm.obj_export(filepath=str(model := path.with_name("camp.obj")))
        path.write_text(level_text(Level.of(Box.spanning(*own) for own in boxes)))
        options = f"--model={model}", "--avatar=metric", f"--rule={rule}", "--strict"
        status, said = cli.main(["check", str(path), *options]), "".join(capfd.readouterr())
        assert status == ("Plays badly" in said)
        return said

    return check


def test_decor_by_rule_may_have_boxes(checked, path):
    assert "Plays well" in checked(PARTS, [BRICK, BANNER], "banner=decor")
    bpy.context.scene.bunker.preset = "METRIC"
    bpy.ops.bunker.import_json(filepath=str(path))
    bpy.ops.bunker.add_rule(pattern="banner", meaning="DECOR")
    assert finish(level_check.check(bpy.context.view_layer)).verdict.is_good


@pytest.mark.parametrize(
    ("lawn", "said"),
    [(((-5, 0, -5), (5, 0, 5)), "walks into"), (((-4, 0, -2), (-3, 0, 2)), "nothing was tried")],
)
def test_ground_with_no_plane_hides_no_unboxed_model(checked, path, lawn, said):
    ground = GroundMesh("Lawn", *indexed(with_area(shapes.soup(lawn))[:2]))
    rest = LevelFile(METRIC, None, ground=(ground,))
    path.with_suffix(".level.json").write_text(rest.text())
    found = checked(PARTS | {"Lawn": [lawn]}, [BRICK], "lawn=ground")
    assert "Plays badly" in found and said in found
