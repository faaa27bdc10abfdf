import pytest

from tests.fitting.test_shared import assert_plays, entries

pytestmark = pytest.mark.window


def test_the_hexagon_is_built_by_hand(blender, real_levels, scorer, tmp_path):
    blender.play("tests.window.by_hand:the_hexagon", tmp_path)
    model, out = real_levels.parent / "bunkers/hexagon.glb", tmp_path / "now.json"
    assert_plays(scorer, model, out, "game", slits=1)
    assert entries(out) <= 1.5 * entries(model.with_suffix(".reference.json"))


@pytest.mark.parametrize("scenario", ["rings_and_numbers", "cutting_and_selecting"])
def test_drawing_and_selecting(blender, real_levels, tmp_path, scenario):
    blender.play(f"tests.window.by_hand:{scenario}", tmp_path)
