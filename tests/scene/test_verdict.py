"""The verdict stands only while it is true, and comes from the command line too."""

import json

import bpy
import pytest

from addon import cli
from addon.scene import results
from tests.fitting.shapes import PLAIN, skin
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
