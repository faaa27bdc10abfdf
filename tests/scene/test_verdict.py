"""The verdict stands only while it is true, and comes from the command line too."""

import json

import bpy
import pytest

from addon import cli
from addon.scene import results
from tests.fitting.shapes import PLAIN, skin, stairs
from tests.scene import making


@pytest.fixture
def door(scene):
    scene.bunker.preset = "METRIC"
    making.select(door := making.model(skin(*PLAIN["doorway"]), "Door"))
    bpy.ops.bunker.auto_fit()
    assert scene.bunker.fit_report == "Plays well: 3 boxes"
    return door


CHANGES = {
    "a box": lambda door: setattr(door.children[0], "bunker_kind", "TOP"),
    "a vertex": lambda door: setattr(door.data.vertices[0].co, "x", -9),
    "a new model": lambda door: making.block((5, 0, 0), (6, 1, 1)),
    "its role": lambda door: setattr(door, "bunker_role", "DECORATION"),
    "the avatar": lambda door: setattr(bpy.context.scene.bunker, "radius", 0.4),
    "a spawn": lambda door: bpy.ops.bunker.add_marker(role="SPAWN"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_it_is_withdrawn_by_any_change(scene, door, change):
    door.hide_set(True)
    assert scene.bunker.fit_report
    CHANGES[change](door)
    assert scene.bunker.fit_report == ""


def test_its_reasons_are_findings_that_can_be_accepted(scene, door):
    making.box((0, -0.2, 1), (1.5, 0.1, 2.5)).name = "Plug"
    bpy.ops.bunker.check()
    [reason] = results.of(scene).report.listed(scene)
    assert scene.bunker.fit_report == "Plays badly: 1 problem, 4 boxes"
    assert (reason.code, reason.piece, reason.is_reason) == ("sealed-opening", "Door", True)
    assert '"Plug"' in reason.message and "Cut an opening" in reason.message
    bpy.ops.bunker.accept_finding(index=0)
    assert scene.bunker.fit_report == "Plays well: 4 boxes"


def test_a_ramp_that_shuts_a_door_is_not_to_be_cut(scene, door):
    bpy.ops.bunker.add_ramp(start=(-3, -0.2, 0), end=(0.8, -0.2, 3), width=0.3)
    bpy.ops.bunker.check()
    sealed = [own for own in results.of(scene).report.found if own.code == "sealed-opening"]
    assert sealed and all("resize the Ramp" in own.message and not own.fix for own in sealed)


def test_a_ramp_with_no_model_is_not_to_be_made_a_clip(scene, door):
    bpy.ops.bunker.add_ramp(start=(-3, -2, 0), end=(1, -2, 3), width=1)
    bpy.ops.bunker.check()
    unseen = [own.message for own in results.of(scene).report.found if own.code == "invisible-wall"]
    assert unseen and all("resize the Ramp" in own and "Clip" not in own for own in unseen)


def test_a_fit_of_some_pieces_says_nothing_of_the_others(scene, door):
    assert not results.of(scene).judged.is_partial
    crate = making.block((5, 0, 0), (6, 1, 1))
    bpy.ops.bunker.refit_changed()
    assert results.of(scene).judged.is_partial
    bpy.ops.bunker.check()
    assert not results.of(scene).judged.is_partial
    making.select(door, crate)
    bpy.ops.bunker.auto_fit()
    assert not results.of(scene).judged.is_partial


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_good_fit_of_the_whole_level_clears_the_outdated_problems(scene, door, is_whole):
    crate = making.block((5, 0, 0), (6, 1, 1))
    bpy.ops.bunker.check()
    making.select(crate, *[door] * is_whole)
    bpy.ops.bunker.auto_fit()
    assert (results.of(scene).report is None) == is_whole


def test_shots_over_a_stairs_sunk_walls_name_their_step_and_do_not_ask_for_a_solid(scene):
    making.select(making.model(skin(*stairs(12, 0.18, 0.28)) * 3.45, "Stairs"))
    bpy.ops.bunker.auto_fit()
    report = results.of(scene).report
    assert report.verdict.reasons
    for reason in report.verdict.reasons:
        assert f'The Wall in "{report.level.names[reason.rows[0]]}" is low' in reason.message
    bpy.data.batch_remove([obj for obj in scene.objects if obj.bunker_kind == "WALL"])
    bpy.ops.bunker.check()
    assert any("put a Wall in it" in own.message for own in results.of(scene).report.found)


def test_steps_on_a_piece_with_no_slope_say_why_it_got_one_box(scene, door):
    bpy.ops.bunker.set_fit(mode="STEPS")
    assert len(door.children) == 1 and '"Door" has no slope' in scene.bunker.fit_report


@pytest.mark.parametrize("has_spawn", [True, False])
def test_a_missed_budget_asks_for_a_spawn_only_if_there_is_none(scene, door, has_spawn):
    if has_spawn:
        scene.cursor.location = 0, -3, 0
        bpy.ops.bunker.add_marker(role="SPAWN")
    scene.bunker.budget = 1
    bpy.ops.bunker.fit_to_budget()
    assert "or raise it" in scene.bunker.fit_report
    assert ("Add a Spawn" in scene.bunker.fit_report) != has_spawn


def test_raising_the_budget_ends_its_warning_and_leaves_the_verdict(scene, door):
    scene.bunker.budget = 1
    bpy.ops.bunker.fit_to_budget()
    verdict, _warning = scene.bunker.fit_report.splitlines()
    scene.bunker.budget = 500
    assert scene.bunker.fit_report == verdict


def test_fix_all_does_not_refit_over_an_edit(scene, door, export):
    max(door.children, key=lambda box: box.bunker_position.x).bunker_size = 4, 0.2, 3
    before = export()
    bpy.ops.bunker.fix_all()
    assert export() == before and scene.bunker.fit_report.startswith("Plays badly")


def test_accepting_one_place_of_a_piece_leaves_its_others(scene):
    making.model(skin(((0, 0, 0), (12, 9, 1)), ((70, 0, 0), (82, 9, 1))))
    bpy.ops.bunker.check()
    bpy.ops.bunker.accept_finding(index=0)
    assert scene.bunker.fit_report == "Plays badly: 1 problem, 0 boxes"


def test_the_command_line(door, tmp_path, path, capfd):
    def run(*words):
        capfd.readouterr()
        return cli.main([str(word) for word in words]), *capfd.readouterr()

    bpy.data.batch_remove(list(door.children))
    bpy.ops.wm.obj_export(filepath=str(model := tmp_path / "door.obj"))
    bpy.ops.wm.save_as_mainfile(filepath=str(blend := tmp_path / "door.blend"))
    metric = "--avatar", "metric"
    assert run("fit", model, *metric, "--strict", "--spawn", 0, 0, 3, "-o", path)[0] == 0
    assert run("check", path, "--model", model, *metric) == (
        0,
        "No findings\n",
        "Plays well: 3 boxes\n",
    )
    assert "Try --avatar metric" in run("check", path, "--model", model)[2]
    for strict, expected in (([], 0), (["--strict"], 1)):
        assert (
            run("fit", model, "--scale", 3.45, "--max-boxes", 1, *strict, "-o", path)[0] == expected
        )
    status, out, _ = run("check", path, "--model", model, "--scale", 3.45, "--json")
    [finding] = json.loads(out)
    assert (status, finding["code"], finding["boxes"], finding["piece"]) == (
        1,
        "sealed-opening",
        [0],
        "Door",
    )
    for words, message in (
        ((blend, "--model", model), "its own models"),
        ((path, "--scale", 2), "--model"),
        ((path, "--model", tmp_path / "none.glb"), "none.glb is not a file"),
        ((path, "--model", model, "-o", model), "would replace"),
    ):
        status, _, said = run("check", *words)
        assert status == 2 and message in said
