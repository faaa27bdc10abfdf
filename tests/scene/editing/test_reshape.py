import math

import bpy
import numpy as np
import pytest
from mathutils import Vector

from addon.core.cutting import Opening, cut_through
from addon.core.level import Box, Level, turn
from addon.core.mover import Input
from addon.core.outlines import wall_run
from addon.core.reader import read_level
from addon.scene.reading import cache
from addon.scene.reading.laser import Lasers
from addon.simulation.world import World
from tests.scene import making
from tests.scene.making import box, select


def cut_opening(wall, start, end):
    return cut_through([wall], Opening.drawn(wall, start, end), 1).parts[0]


@pytest.mark.parametrize("yaw", [0, 0.7, -2.5])
def test_only_the_opening_lets_shots_through(yaw):
    wall = Box.spanning((-10, 0, 0), (10, 8, 1), yaw)
    parts = Level.of(cut_opening(wall, *turn([(-2, 5, 1), (3, 6, 1)], yaw))).rounded()
    aims = np.random.default_rng(0).uniform((-9.9, 0.1, 9), (9.9, 7.9, 9), (4000, 3))
    aims[:500, 0], aims[:500, 1] = -2, np.linspace(0.1, 4.9, 500)  # along a joint
    missed = World(parts).walls.cast(turn(aims, yaw), turn((0, 0, -1), yaw)).rows < 0
    assert len(parts) == 4
    assert (
        missed.tolist() == ((abs(aims[:, 0] - 0.5) < 2.5) & (abs(aims[:, 1] - 5.5) < 0.5)).tolist()
    )


def test_a_player_slides_past_a_cut_slit():
    parts = cut_opening(
        Box.spanning((-20, 0, -3), (20, 8, -2)), *np.array([(-2, 5, -2), (3, 6, -2)])
    )
    mover = World(Level.of(parts)).mover
    state = mover.spawn((-8, 0, 0))
    for _ in range(400):
        state = mover.step(state, Input((2.4, -13.8)))
    assert state.eye[0] == pytest.approx(8, abs=0.1)


def test_a_closed_run_of_walls_leaks_nothing():
    corners = [np.array([9 * math.cos(a), 0, 9 * math.sin(a)]) for a in (0, 1, 2.9, 3.3, 5, 0)]
    level = Level.of(wall_run(corners, 0.3, 4)).rounded()
    aims = np.repeat(corners, 300, axis=0) + np.random.default_rng(0).normal(size=(1800, 3)) * 1e-3
    assert (World(level).walls.cast((0, 2, 0), aims).rows >= 0).all()


def test_a_hatch_in_a_floor_keeps_kind_parent_and_place_in_the_file(export):
    parent = making.empty(scale=(-1, 1, 1))
    floor = box((0, 0, 0), (8, 8, 1), kind="FLOOR", parent=parent)
    box((0, 0, 9))
    bpy.ops.bunker.cut_opening(start=(-1, -1, 0.5), end=(1, 1, 0.5))
    assert [entry["kind"] for entry in export()] == ["floor"] * 4 + ["wall"]
    assert len(parent.children) == 4 and floor.bunker_size[:] == (3, 8, 1)


def test_an_opening_goes_through_every_layer_of_a_wall(export, path):
    box((0, 0, -0.4), (30, 30, 1), kind="FLOOR")
    box((0, 0, 2), (1, 20, 4), 90)
    box((0, 0, 4), (10, 1, 8))
    bpy.ops.bunker.cut_opening(start=(-2, -0.5, 6), end=(2, -0.5, 0))
    assert [entry["kind"] for entry in export()] == ["floor"] + ["wall"] * 5
    origins = [(x, 2, 9) for x in (-3, 0, 3)]
    assert (World(read_level(path)[0]).walls.cast(origins, (0, 0, -1)).rows < 0).tolist() == [
        0,
        1,
        0,
    ]


def test_split_then_merge(export):
    box((1, 2, 3), (8, 1, 4), 30)
    before = export()
    bpy.ops.bunker.split(share=0.25)
    assert [entry["size"][0] for entry in export()] == [2.01, 6.01]
    bpy.ops.bunker.merge()
    assert export() == before


def wedge():
    points = [(0, y, 0) for y in (0, 4)] + [(8, y, z) for y in (0, 4) for z in (0, 3)]
    piece = making.mesh(points, [(0, 3, 5, 1), (0, 2, 3), (1, 5, 4), (2, 4, 5, 3), (0, 1, 4, 2)])
    piece.rotation_euler.z = 0.5
    return piece


def plank():
    obj = box((0, 0, 0), (math.hypot(8, 3), 4, 0.2))
    obj.rotation_euler = 0, -math.atan2(3, 8), 0.5
    obj.location = obj.rotation_euler.to_matrix() @ Vector((math.hypot(8, 3) / 2, 2, -0.1))
    return obj


@pytest.mark.parametrize("make", [wedge, plank])
def test_ramp_to_steps(export, path, make):
    select(make())
    bpy.ops.bunker.ramp_to_steps()
    assert [entry["kind"] for entry in export()] == ["step"] * 8
    origins = turn([(x + 0.5, 9, -2) for x in range(8)], 0.5)
    heights = World(read_level(path)[0]).heights(origins)
    assert heights == pytest.approx(np.arange(1, 9) * 3 / 8, abs=1e-3)


def test_a_level_box_is_no_ramp():
    box()
    with pytest.raises(RuntimeError, match="sloped"):
        bpy.ops.bunker.ramp_to_steps()


def test_a_laser_follows_its_arrow_and_the_boxes(scene):
    bpy.ops.bunker.add_marker(role="SHOOTER")
    wall, lasers = box((0, 10, 5), (4, 2, 10)), Lasers()
    for y, distance in ((10, 9), (20, 19), (-5, math.inf)):
        wall.location.y = y
        [shot] = lasers.shots(scene, cache.current(bpy.context.view_layer)).values()
        assert shot.distance == pytest.approx(distance)
