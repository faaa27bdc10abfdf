"""What the level costs, and what of the budget a fit is left with."""

import bpy
import pytest

from addon.scene.editing import budget
from addon.scene.reading.snapshot import collect
from tests.scene import making
from tests.scene.editing.designer import fit
from tests.scene.editing.test_freshness import stale, walls
from tests.scene.editing.test_refit import piece


@pytest.fixture(autouse=True)
def settings(scene):
    scene.bunker.preset = "METRIC"
    return scene.bunker


def test_the_costs_are_the_exported_entries(export, scene, settings):
    assert budget.costs_of(collect(bpy.context.view_layer)) == (0, [])
    row, kit = walls(2), making.collection()
    door = fit(making.link(piece("doorway", (0, 9, 0)), kit))
    making.instance(kit, (0, 9, 0))
    crate = making.box((0, 30, 1), kind="SOLID")
    snapshot = collect(bpy.context.view_layer)
    entries, dearest = budget.costs_of(snapshot)
    assert entries == len(export()) == 9
    assert [cost[1:] for cost in dearest] == [("doorway", 6), (crate.name, 2), ("wall", 1)]
    settings.budget = 21
    # The weld makes one entry of the two walls, and the doorway is loaded twice.
    left = [budget.left_for(scene, snapshot, own) for own in (row[:1], row, [door])]
    assert left == [12, 13, 9]
    settings.budget = 3
    assert budget.left_for(scene, snapshot, row) == 1


def test_fit_to_budget_refits_the_level_but_for_edits(settings):
    with pytest.raises(RuntimeError, match="Auto-Fit some"):
        bpy.ops.bunker.fit_to_budget()
    assert not settings.fit_to_budget
    edited, plain = walls(2)
    edited.children[0].bunker_kind, plain.scale.z = "TOP", 2
    bpy.ops.bunker.fit_to_budget()
    assert settings.fit_to_budget and not stale()
    assert edited.children[0].bunker_kind == "TOP" and plain.children[0].bunker_size.z == 6
