import pytest

pytestmark = pytest.mark.window


def test_ground_is_walked_on_and_shot_at(blender, tmp_path):
    blender.play("tests.window.ground:walk_and_shoot", tmp_path)
