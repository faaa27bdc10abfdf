import math

import bpy
import numpy as np
import pytest

from addon.core import axes
from addon.core.avatar import METRIC
from addon.core.mover import Input
from addon.core.reader import read_level
from addon.simulation.world import World
from tests.fitting.shapes import PLAIN, skin
from tests.scene import making


@pytest.fixture(autouse=True)
def metric(scene):
    scene.bunker.preset = "METRIC"


def piece(name, location=(0, 0, 0), degrees=0):
    obj = making.model(skin(*PLAIN[name]), name)
    obj.location, obj.rotation_euler.z = location, math.radians(degrees)
    return obj


def auto_fit(*objects):
    making.select(*objects)
    assert bpy.ops.bunker.auto_fit() == {"FINISHED"}


def test_a_floor_up_in_the_air_is_a_roof(export):
    auto_fit(piece("floor"), piece("floor", (0, 0, 3)))
    assert [entry["kind"] for entry in export()] == ["floor", "wall", "floor"]


@pytest.mark.parametrize("degrees", [0, 37])
def test_flush_pieces_are_merged_so_that_nobody_snags(export, path, degrees):
    parent = making.empty(degrees=(0, 0, degrees))
    row = [piece(name, (4 * n, 0, 0)) for n, name in enumerate(("wall", "window", "wall", "wall"))]
    for obj in row:
        obj.parent = parent
    auto_fit(*row)
    assert len(export()) == 4
    world, yaw = World(read_level(path)[0], METRIC), math.radians(degrees)
    along, into = axes.to_game(
        [(math.cos(yaw), math.sin(yaw), 0), (-math.sin(yaw), math.cos(yaw), 0)]
    )
    for start, sign in ((-1, 1), (13, -1)):
        state = world.mover.spawn(tuple(along * start - into))
        for _ in range(1400):
            state = world.mover.step(state, Input(tuple((along * 0.6 * sign + into * 3.45)[::2])))
        assert np.dot(state.eye, along) == pytest.approx(start + 14 * sign, abs=0.1)


def test_refitting_one_of_a_merged_run_loses_none(export):
    first, second = piece("wall"), piece("wall", (4, 0, 0))
    auto_fit(first, second)
    assert [entry["size"][0] for entry in export()] == [8]
    second.location.y = 9
    auto_fit(second)
    assert [entry["size"][0] for entry in export()] == [4, 4]


def test_pieces_that_only_touch_overlap_afterwards(export):
    auto_fit(piece("wall"), piece("wall", (4, 0.1, 0)))
    assert sorted(entry["size"][0] for entry in export()) == [4, 4.02]
