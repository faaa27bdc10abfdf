import pytest

pytestmark = pytest.mark.window


def test_ground_is_walked_on_and_shot_at(blender, tmp_path):
    blender.play("tests.window.ground:walk_and_shoot", tmp_path)


def test_fine_ground_is_stopped_and_offered(blender, tmp_path):
    said = 'The Ground "Sand" was left out'
    console = blender.play("tests.window.ground:fine_ground", tmp_path, warning=said)
    assert console.index("Exported 1 collider") < console.index(said)  # the last stays in view
