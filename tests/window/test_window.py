"""Each scenario runs in a real Blender window, driven by simulated input."""

import json

import pytest

from tests import reference
from tests.window.launch import Blender

pytestmark = pytest.mark.window

SCENARIOS = [
    "basics:cover_and_exposure",
    "basics:preview_is_released",
    "basics:undo_then_fire",
    "basics:refusal_and_fix",
    "basics:dropped_file",
    "basics:hidden_kit_is_drawn",
    "editing:face_handles",
    "editing:yaw_ring_and_laser",
    "editing:draw_tool",
    "editing:cut_opening",
    "editing:first_person",
    "editing:idle_redraw",
    "editing:handles_from_awkward_views",
    "looking:colours_and_selection",
    "looking:edit_mode_under_a_height_cut",
    "looking:page_is_opened_by_its_path",
    "playing:keymaps",
    "playing:two_windows_on_two_scenes",
    "playing:door_and_alarm",
    "playing:pasted_report",
    "avatar:wrong_avatar",
    "checking:findings",
    "checking:maps",
    "checking:a_partial_verdict_offers_the_whole_level",
    "basics:quad_view_and_a_remembered_path",
    "basics:unfolded_panels",
    "basics:other_exports",
    "fitting:rules_and_budget",
    "fitting:progress_and_escape",
    "fitting:the_list_under_an_endless_modal_operator",
    "fitting:a_second_window_deletes_a_piece",
    "fitting:a_long_import_stops_on_escape",
]


def test_from_the_zip_to_an_export(blender, tmp_path):
    Blender(tmp_path, install=False).play("tests.window.basics:whole_job", tmp_path)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario(blender, tmp_path, scenario):
    blender.play(f"tests.window.{scenario}", tmp_path)


@pytest.mark.parametrize("scenario", ["basics:room_of_pieces", "fitting:auto_fit_a_room"])
def test_with_real_pieces(blender, pieces, tmp_path, scenario):
    blender.play(f"tests.window.{scenario}", tmp_path)


@pytest.mark.parametrize("scenario", ["play_the_arena", "refit_the_compound"])
def test_with_real_levels(blender, real_levels, tmp_path, scenario):
    blender.play(f"tests.window.fitting:{scenario}", tmp_path)


def test_a_verdict_on_a_real_pillbox(blender, real_levels, tmp_path):
    blender.play("tests.window.checking:a_bad_verdict_leads_to_the_slit", tmp_path)


def test_first_person_with_a_real_pointer(blender, tmp_path):
    blender.play("tests.window.playing:real_pointer", tmp_path, simulated=False)


def test_the_command_inside_blender(blender, tmp_path):
    blend = tmp_path / "level.blend"
    level = reference.VECTORS / "colliders.json"
    assert blender.run("-c", "bunker_colliders", "import", level, "-o", blend).returncode == 0
    assert len(json.loads(blender.run("-c", "bunker_colliders", "export", blend).stdout)) == 120
    refused = blender.run("-c", "bunker_colliders", "export", tmp_path / "none.blend")
    assert refused.returncode == 2 and "Traceback" not in refused.stdout + refused.stderr
