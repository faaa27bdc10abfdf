"""A large piece is fitted for the ground that its spawns reach."""

import bpy
import numpy as np
import pytest

from addon.core.avatar import METRIC
from addon.core.level import Box, Level
from addon.core.triangles import with_area
from addon.scene.editing import played
from tests.fitting import shapes
from tests.scene import making
from tests.scene.editing.designer import fit
from tests.scene.editing.test_freshness import delete, stale
from tests.scene.editing.test_refit import piece

ops = bpy.ops.bunker


@pytest.fixture(autouse=True)
def settings(scene):
    scene.bunker.preset, scene.bunker.use_plane = "METRIC", False


def yard():
    """Open sheets, as a level is: a floor, and a wall at each end."""
    spans = ((-12, 0, -6), (12, 0, 6)), *(((x, 0, -6), (x, 3, 6)) for x in (-12, 12))
    return making.model(with_area(shapes.soup(*spans)), "Yard")


def spawn(*location):
    bpy.context.scene.cursor.location = location
    ops.add_marker(role="SPAWN")
    return bpy.context.view_layer.objects.active


def test_only_new_ground_or_fewer_spawns_ask_for_a_refit(reopen):
    fit(yard(), piece("wall", (0, 30, 0)))
    spawn(0, 0, 0).name = "First"
    assert stale() == {"Yard": "SPAWNS"}
    ops.refit_changed()
    reopen()
    first, level = bpy.data.objects["First"], bpy.data.objects["Yard"]
    first.location = 6, 5, 0
    second = spawn(-6, -2, 0)
    assert not stale()
    for away in ((0, 60, 0), (0, 0, 8)):
        second.location = away
        assert stale() == {"Yard": "SPAWNS"}
    delete(second)
    assert not stale()
    level.location.x = 100
    assert stale() == {"Yard": "SPAWNS"}
    first.location.x += 100
    assert not stale()
    delete(first)
    assert stale() == {"Yard": "SPAWNS"}


def test_a_spawn_in_a_solid_cube_asks_for_a_refit_as_a_room(reopen):
    fit(making.model(shapes.soup(((-2, 0, -2), (2, 3, 2))), "Hut"))
    marker = spawn(0, 0, 3)
    assert not stale() and len(bpy.data.objects["Hut"].children) == 1
    marker.location.z = 0
    assert stale() == {"Hut": "SPAWNS"}
    ops.refit_changed()
    reopen()
    assert not stale() and len(bpy.data.objects["Hut"].children) == 6


def test_played_ground_ends_at_a_wall():
    saved = played.packed([(0, 0, 0)], np.array([(0, 0, 0), (1.2, 0, 0)]), METRIC)
    wall = Level.of([Box.spanning((1.6, 0, -5), (1.8, 3, 5))])
    for level, x, holds in ((wall, 0.6, True), (wall, 2.2, False), (Level.of([]), 2.2, True)):
        assert played.still_holds(saved, np.eye(4), [(x, 0, 0)], level, METRIC) == holds


def test_a_large_kit_piece_does_not_depend_on_the_spawns():
    source = making.link(yard(), kit := making.collection())
    making.instance(kit, (0, 40, 0))
    marker = spawn(0, 40, 0)
    fit(source, piece("wall", (0, 30, 0)))
    marker.location.x = 200
    assert len(source.children) >= 3 and not stale()
