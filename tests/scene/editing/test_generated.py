"""A fit's Ramps and names, and what a refit leaves alone."""

import math

import bpy
import numpy as np
import pytest

from addon.cli.fit_command import listed_ramps
from addon.core.avatar import METRIC
from addon.core.jobs import finish
from addon.core.level import Box, Level
from addon.core.listed_ramps import boxes_of
from addon.core.ramps import Ramp
from addon.scene.editing import autofit, generated
from addon.scene.editing.generated import Wanted
from addon.scene.editing.handiwork import Handiwork
from addon.scene.reading import pieces
from addon.scene.reading.snapshot import collect
from tests.fitting import shapes
from tests.scene import making
from tests.scene.editing.designer import duplicate, fit
from tests.scene.editing.test_freshness import stale

ops = bpy.ops.bunker
SLOPE = Ramp(np.array([0.0, 0, 0]), np.array([4.0, 2, 0]), 2.0)
STAIRS = Ramp(np.array([0.0, 0, 4]), np.array([0.0, 2, 8]), 1.5, 0.3, 10)
LINTEL = Box.spanning((5, 2, -1), (6, 3, 1))


@pytest.fixture(autouse=True)
def metric(scene):
    scene.bunker.preset = "METRIC"


def give(piece, *ramps):
    layer, wanted = bpy.context.view_layer, {piece: Wanted.of([LINTEL], ["Lintel"], ramps)}
    made = finish(generated.replace(bpy.context.scene, wanted, {piece}))[0][piece]
    autofit.remember(layer, {piece: (made, {"mode": "AUTO"})}, pieces.shapes(layer, [piece]), {})
    return made


def ends():
    found = [own.ramp for own in collect(bpy.context.view_layer).ramps]
    return [[*ramp.foot, *ramp.head, *ramp[2:]] for ramp in found]


def is_edited(piece):
    return piece in Handiwork(bpy.context.view_layer).edited([piece])


@pytest.fixture
def hall(metric):
    return making.block((0, -1, 0), (6, 1, 3), "Hall")


def test_ramps_follow_the_boxes_and_go_with_the_next_fit(hall):
    lintel, slope, stairs = give(hall, SLOPE, STAIRS)
    assert [obj.name for obj in (lintel, slope, stairs)] == [
        "Hall Lintel",
        "Hall Ramp",
        "Hall Stairs",
    ]
    assert lintel.bunker_order < slope.bunker_order < stairs.bunker_order
    assert ends() == [[0, 0, 0, 4, 2, 0, 2, 0, 0], [0, 0, 4, 0, 2, 8, 1.5, 0.3, 10]]
    assert not stale() and not is_edited(hall)
    assert give(hall, SLOPE._replace(treads=8)) == [lintel, slope] and len(hall.children) == 2
    assert slope.name.startswith("Hall Stairs") and ends() == [[0, 0, 0, 4, 2, 0, 2, 0, 8]]
    fit(hall)
    assert not ends() and len(hall.children) == 1


def test_ramps_go_along_with_moves_copies_and_instances(hall):
    give(hall, SLOPE)
    hall.location.z, hall.scale.x = 1, -1
    copy = duplicate(hall, *hall.children)
    making.select(copy)
    bpy.ops.object.transform_apply()
    making.link(hall, kit := making.collection())
    for obj in hall.children:
        making.link(obj, kit)
    making.instance(kit, (0, 40, 0))
    assert sorted(ends(), reverse=True) == [[0, 1, z, -4, 3, z, 2, 0, 0] for z in (0, -20, -40)]
    assert not stale() and not is_edited(hall) and not is_edited(copy)


@pytest.mark.parametrize(
    "change",
    [
        {"location": (2, 0.5, 1)},
        {"rotation_euler": (0, 0, math.pi)},
        {"bunker_thickness": 0.2},
        {"bunker_treads": 5},
        {"bunker_ramp": False},
    ],
)
def test_an_edit_to_a_ramp_is_noticed_and_a_refit_takes_it_back(hall, change):
    slope = give(hall, SLOPE)[1]
    for name, value in change.items():
        setattr(slope, name, value)
    assert is_edited(hall)
    assert give(hall, SLOPE)[1] == slope and not is_edited(hall)
    assert ends() == [[0, 0, 0, 4, 2, 0, 2, 0, 0]]


def test_the_level_file_lists_a_fits_ramps_as_an_export_does(hall):
    give(hall, SLOPE, STAIRS)
    boxes = [box for ramp in (SLOPE, STAIRS) for box in boxes_of(ramp, METRIC).boxes()]
    listed = listed_ramps(Level.of([LINTEL, *boxes]), [STAIRS, SLOPE], METRIC)
    exported = collect(bpy.context.view_layer).listed_ramps
    assert len(listed) == 2 and [r.to_json() for r in listed] == [r.to_json() for r in exported]


def yard():
    """One mesh: a floor, and four walls that stand apart. The second is at x = -3."""
    walls = [((x, 0, -4), (x + 0.4, 3, 4)) for x in (-9, -3, 3, 9)]
    return making.model(shapes.soup(((-12, -0.4, -6), (12, 0, 6)), *walls), "Yard")


def box_at(piece, x):
    [found] = [obj for obj in piece.children if math.dist(obj.bunker_position, (x, 0, 1.5)) < 0.5]
    return found


def shift_wall(piece, x, by):
    for vertex in piece.data.vertices:
        if abs(vertex.co.x - x) < 0.3:
            vertex.co.x += by
    piece.data.update()


def test_a_refit_of_a_level_touches_only_what_changed_and_keeps_labels():
    level = fit(yard())
    still, nudged, moved = (box_at(level, x) for x in (-8.8, -2.8, 9.2))
    still.name, still.bunker_order, still.bunker_group = "Gate", 77, "gate"
    still.bunker_extra = '{"hp": 3}'
    still.rotation_mode = "ZYX"  # which a fit would put back
    nudged.bunker_surface = moved.bunker_surface = "glass"
    number, name = still.bunker_fit_id, moved.name
    shift_wall(level, -2.8, 0.05)
    shift_wall(level, 9.2, -2)
    assert stale() == {"Yard": "CHANGED"}
    ops.refit_changed()
    assert not stale() and box_at(level, -8.8) == still
    assert (still.name, still.bunker_order, still.bunker_group) == ("Gate", 77, "gate")
    assert (still.bunker_extra, still.rotation_mode) == ('{"hp": 3}', "ZYX")
    assert still.bunker_fit_id == number
    assert box_at(level, -2.75).bunker_surface == "glass" and not box_at(level, 7.2).bunker_surface
    assert f'no box in the place of "{name}"' in bpy.context.scene.bunker.fit_report
