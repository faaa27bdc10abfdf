from dataclasses import replace

import numpy as np
import pytest

from addon.core.kinds import Kind
from addon.core.level import Box, Level
from addon.core.weld import weld


def row(count, yaw=0.0, gap=0.0):
    return [
        Box.spanning((n * (4 + gap), 0, 0), (n * (4 + gap) + 4, 3, 1), yaw) for n in range(count)
    ]


def welded(level, owners=None):
    return weld(level, np.arange(len(level)) if owners is None else np.array(owners), 0.03)


@pytest.mark.parametrize("gap", [0, -0.5, 0.02])
@pytest.mark.parametrize("yaw", [0, 0.6, np.pi / 4])
def test_a_row_becomes_one_box_that_knows_its_members(yaw, gap):
    level, members = welded(Level.of(row(4, yaw, gap)))
    assert level.sizes.tolist() == [pytest.approx([16 + 3 * gap, 3, 1])]
    assert members == [[0, 1, 2, 3]]


def test_tiles_at_any_quarter_turn_become_one_floor():
    turns = np.random.default_rng(0).integers(4, size=(30, 30)) * np.pi / 2
    tiles = [
        Box(np.array([2.0 * x, 0, 2.0 * z]), np.array([2, 0.2, 2]), turns[x, z], Kind.FLOOR)
        for x, z in np.ndindex(30, 30)
    ]
    assert welded(Level.of(tiles)).level.sizes.tolist() == [pytest.approx([60, 0.2, 60])]


def test_boxes_that_differ_or_are_left_alone_stay_apart():
    level = Level.of(row(2))
    lava = replace(level, extras=np.array(['{"lava": true}', ""], object))
    retagged = replace(level, kinds=np.array([Kind.WALL, Kind.TOP], np.int8))
    assert [len(welded(other).level) for other in (level, lava, retagged)] == [1, 2, 2]
    for owners in ([-1, 0], [5, 5]):
        assert np.array_equal(welded(level, owners).level.sizes, level.sizes)


def test_the_weld_never_fills_open_air_nor_loses_a_point():
    rng = np.random.default_rng(0)
    lows = rng.integers(0, 6, (60, 3))
    before = Level.of(Box.spanning(low, low + rng.integers(1, 3, 3)) for low in lows)
    after, points = welded(before).level, rng.uniform(0, 8, (4000, 3))
    old, new = (
        np.min([level.distances(n, points) for n in range(len(level))], axis=0)
        for level in (before, after)
    )
    assert len(after) < len(before) and (new[old == 0] == 0).all() and (old[new == 0] < 0.1).all()


@pytest.mark.parametrize(("eaves", "end"), [(2.95, 1), (2, 1.04)])
def test_a_jamb_grows_into_its_neighbour_but_not_for_a_roof_that_it_barely_meets(eaves, end):
    jamb, other = Box.spanning((0, 0, 0), (1, 3, 0.2)), Box.spanning((1.025, eaves, -9), (9, 5, 9))
    level = welded(Level.of([jamb, other])).level
    assert level.bounds[1][0, 0] == pytest.approx(end, abs=0.01)


def test_a_wall_that_is_sunk_under_its_own_step_does_not_grow_up_into_a_neighbour():
    sunk, jamb = Box.spanning((0, 0, 0), (1, 0.1, 0.1)), Box.spanning((0.5, 0.1, -1), (3, 3, 1))
    step = Box.spanning((0, 0, 0), (1, 0.2, 0.1), kind=Kind.STEP)
    level, members = welded(Level.of([sunk, step, jamb]), [0, 0, 1])
    assert level.bounds[1][members.index([0]), 1] == pytest.approx(0.1)
