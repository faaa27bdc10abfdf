"""Fixes, through the operators that designers use."""

import bpy
import pytest

from addon.core import axes
from addon.scene import reports, results
from addon.scene.editing import colliders, new_markers
from addon.scene.reading import cache
from tests.checks.rooms import FAULTS, build
from tests.checks.test_faults import SEEDS
from tests.scene import making
from tests.scene.making import box
from tests.scene.test_level_check import check, codes, two_walls

NO_FIX = "narrow-gap", "low-ceiling", "trap", "unreachable", "invisible-wall", "uncovered"


def report():
    return results.of(bpy.context.scene).report


def is_current():
    layer = bpy.context.view_layer
    return reports.is_current(layer, report(), cache.current(layer))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("fault", [name for name in FAULTS if not name.startswith(NO_FIX)])
def test_a_planted_fault_is_fixed(scene, fault, seed):
    probe = build(seed + 1000 * list(FAULTS).index(fault), fault)
    for name, value in vars(probe.avatar).items():
        setattr(scene.bunker, name, value)
    colliders.create(scene, probe.level, [scene.collection])
    new_markers.create(scene.collection, "SPAWN", axes.to_blender(probe.spawn))
    assert codes() == [fault.split(":")[0]]
    bpy.ops.bunker.fix_finding(index=0)
    assert [finding.message for finding in report().found] == []


def test_findings_are_not_shown_as_current_after_undo_or_another_avatar(scene):
    two_walls(0.05)
    check()
    bpy.ops.ed.undo_push()
    bpy.ops.bunker.fix_finding("EXEC_DEFAULT", True, index=0)
    assert is_current()
    bpy.ops.ed.undo()
    assert not is_current()
    check()
    bpy.ops.bunker.accept_finding("EXEC_DEFAULT", True, index=0)
    assert not report().listed(bpy.context.scene)
    bpy.ops.ed.undo()
    assert is_current() and len(report().listed(bpy.context.scene)) == 1
    bpy.context.scene.bunker.radius = 1
    assert not is_current()


def test_the_last_fits_report_goes_with_undo():
    making.select(making.block((0, 0, 0), (10, 1, 8)))
    bpy.ops.ed.undo_push()
    bpy.ops.bunker.auto_fit("EXEC_DEFAULT", True)
    assert bpy.context.scene.bunker.fit_report.startswith("Plays well")
    bpy.ops.ed.undo()
    assert not bpy.context.scene.bunker.fit_report


def test_a_fix_that_does_not_help_says_so(capfd, monkeypatch):
    two_walls(0.05)
    check()
    monkeypatch.setattr(colliders, "place", lambda *_: None)
    monkeypatch.setattr(colliders, "remove", lambda *_: None)
    bpy.ops.bunker.fix_finding(index=0)
    assert "Not fixed" in capfd.readouterr().out and len(report().found) == 1


def test_fixes_keep_names_and_extra_fields(export):
    first, second = two_walls(-0.5)
    second.name, second.bunker_extra = "Glass", '{"surface": "glass"}'
    box((0, 20, 1), (9, 9, 2), kind="FLOOR")
    box((0, 20, 1), (4, 4, 2), kind="FLOOR").bunker_extra = '{"surface": "lava"}'
    assert codes() == ["snag"]
    bpy.ops.bunker.fix_finding(index=0)
    surfaces = {entry.get("surface"): entry["size"][0] for entry in export()}
    assert surfaces.keys() == {"glass", "lava", None} and "Glass" in bpy.data.objects
    assert first.bunker_extra == "" and surfaces["glass"] == 10


def test_fix_all_is_one_undo_step_and_deletes_no_hand_made_box(export):
    for y in (0, 30):
        for x in (0, 10.05):
            box((x, y, 4), (10, 1, 8))
    box((0, 15, 0.2), (10, 0.6, 0.4))
    box((0, 30, 4), (1, 0.5, 1)).name = "Spare"
    names, before = set(bpy.data.objects.keys()), export()
    assert sorted(codes()) == ["low-wall", "redundant", "seam", "seam"]
    bpy.ops.ed.undo_push()
    bpy.ops.bunker.fix_all("EXEC_DEFAULT", True)
    assert set(codes()) == {"redundant"} and names <= set(bpy.data.objects.keys())
    bpy.ops.ed.undo()
    assert export() == before
