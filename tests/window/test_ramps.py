import pytest

pytestmark = pytest.mark.window


def test_a_ramp_is_drawn_dragged_and_walked_up(blender, tmp_path):
    blender.play("tests.window.ramps:draw_and_walk", tmp_path)
