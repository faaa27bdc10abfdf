"""Corrugated sheets, palisades and gratings, whose faces say little of the whole. In metres."""

from itertools import pairwise

import numpy as np
import pytest

from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import Kind
from addon.core.level import CORNERS, turn
from addon.fitting.config import Config
from addon.fitting.gratings import Openwork
from addon.fitting.pipeline import Piece, auto_fit
from tests.benchmarks.courses import hull
from tests.checks.judge.buildings import SCALES
from tests.fitting import levels, shapes
from tests.fitting.test_levels import end_of, fitted

pytestmark = pytest.mark.once


def corrugated(z=0.0):
    waves = [(x, z + 0.03 * np.sin(10 * np.pi * x)) for x in np.linspace(0, 4, 81)]
    return levels.sheet(np.array([[(x, y, out) for y in (0, 2.4)] for x, out in waves]))


def palisade():
    log = turn(shapes.prism(8, 0.11, 0, 2.4), np.pi / 8)
    return np.concatenate([np.add(log, (x, 0, 0)) for x in np.linspace(0.1, 3.9, 18)])


def slats(width, apart, height=1.1):
    rails = [((0, y, 0.025), (3, y + 0.06, 0.06)) for y in (0.1, height - 0.16)]
    bars = [((x, 0, 0), (x + width, height, 0.025)) for x in np.arange(0, 3, apart)]
    return shapes.soup(*rails, *bars)


@pytest.mark.parametrize("avatar", [METRIC, GAME])
@pytest.mark.parametrize("make", [corrugated, palisade])
def test_a_ribbed_wall_is_one_box_along_it(make, avatar):
    fit, _ = fitted(turn(make(), 0.3) * SCALES[avatar], avatar=avatar, plane=0.0)
    [box] = fit.boxes[0]
    assert box.size.max() == pytest.approx(4 * SCALES[avatar], rel=0.05) and fit.is_good


@pytest.mark.parametrize("avatar", [METRIC, GAME])
def test_so_is_each_side_of_a_corrugated_shed(avatar):
    ends = (((x, 0, 0), (x + 0.05, 2.4, 2.3)) for x in (0, 3.95))
    shed = corrugated(), corrugated(2.3), shapes.soup(((0, 2.4, -0.03), (4, 2.45, 2.33)), *ends)
    fit, _ = fitted(np.concatenate(shed) * SCALES[avatar], avatar=avatar, plane=0.0)
    assert fit.by_structure == [True] and len(fit.boxes[0]) <= 6 and fit.is_good


def test_a_corrugated_vault_takes_about_as_few_boxes_as_a_smooth_one():
    def count(ripple):
        arch = turn((3, 0, 0), np.linspace(0, np.pi, 13))[:, [1, 2, 0]] * (1, -1, 1)
        ribs = [arch * (1 + ripple / 3 * (-1) ** n) + (0.2 * n, 0, 0) for n in range(30)]
        hut = Piece("", turn(levels.sheet(np.array(ribs)), 0.3))
        fit = finish(auto_fit([hut], Config(METRIC), 0.0, spawns=[(2, 0, 0)]))
        assert fit.is_good
        return len(fit.boxes[0])

    assert count(0.04) <= 2 * count(0)


@pytest.mark.parametrize("avatar", [METRIC, GAME])
@pytest.mark.parametrize(
    ("sizes", "kind"), [((0.08, 0.15), Kind.WALL), ((0.03, 0.15, 2.4), Kind.FENCE)]
)
def test_pickets_are_one_wall_and_bars_are_one_fence(sizes, kind, avatar):
    fit, _ = fitted(slats(*sizes) * SCALES[avatar], avatar=avatar, plane=0.0)
    assert [box.kind for box in fit.boxes[0]] == [kind] and fit.is_good


@pytest.mark.parametrize(
    "soup",
    [
        slats(0.42, 0.5),  # a row of loopholes
        slats(0.05, 0.99, 2.4),  # a frame that is walked through
        slats(0.2, 0.4),
        np.concatenate([slats(0.04, 0.5), np.add(slats(0.04, 0.5), (0, 0, 1))]),  # two rails
        np.concatenate([slats(0.02, 0.2, 3), shapes.soup(((0, 0, 0), (3, 0.7, 0.06)))]),  # cover
    ],
)
def test_what_is_fired_through_walked_through_or_hidden_behind_is_no_grating(soup):
    openwork = Openwork(soup, METRIC)
    assert openwork.fence() is None and openwork.wall(20) is None


def coil(turns=12):
    """Of wire that is 2 cm thick, along X."""
    angles = np.linspace(0, 2 * np.pi * turns, 12 * turns)
    line = np.column_stack([angles / 25, 0.5 + np.sin(angles) / 2, np.cos(angles) / 2])
    return np.concatenate([bar(*ends, 0.01) for ends in pairwise(line)])


def bar(start, end, half):
    return hull(np.vstack([own + CORNERS * 2 * half for own in np.array([start, end])]))


@pytest.mark.parametrize("avatar", [METRIC, GAME])
@pytest.mark.parametrize("yaw", [0, 0.5])
def test_a_coil_of_wire_is_one_fence(avatar, yaw):
    fit, _ = fitted(turn(coil(), yaw) * SCALES[avatar], avatar=avatar, plane=0.0)
    [box] = fit.boxes[0]
    assert box.kind == Kind.FENCE and fit.is_good
    assert sorted(box.size / SCALES[avatar]) == pytest.approx([1, 1, 3], abs=0.1)


@pytest.mark.parametrize("avatar", [METRIC, GAME])
def test_wire_that_turns_a_corner_holds_players_along_it_and_stops_no_shots(avatar):
    scale, wire = SCALES[avatar], np.concatenate([coil(), turn(coil(), np.pi / 2)])
    fit, bodies = fitted(wire * scale, avatar=avatar, plane=0.0)
    assert {box.kind for box in fit.boxes[0]} == {Kind.FENCE}
    start, goal = np.array([(4, 0, -1.8), (1.8, 0, -1.8)]) * scale
    assert end_of(bodies, start, goal) == pytest.approx(goal, abs=0.1 * scale)
    assert end_of(bodies, goal, goal * (1, 0, -1))[2] < 0


@pytest.mark.parametrize("avatar", [METRIC, GAME])
def test_thin_branches_on_a_trunk_are_no_wire_and_nor_are_pickets(avatar):
    tips = turn((1.5, 4, 0), np.arange(5))
    crown = np.concatenate([bar((0, 2, 0), tip, 0.02) for tip in tips])
    tree = np.concatenate([crown, shapes.prism(8, 0.2, 0, 2)])
    soups = crown, tree, slats(0.1, 0.3)
    found = [Openwork(own * SCALES[avatar], avatar).is_wire for own in soups]
    assert found == [True, False, False]


@pytest.mark.parametrize("avatar", [METRIC, GAME])
def test_a_grate_in_a_floor_is_one_fence_that_is_walked_over(avatar):
    scale, grate = SCALES[avatar], slats(0.03, 0.15, 2)[..., [0, 2, 1]] - (0, 0.06, 0)
    banks = shapes.soup(((-4, -3, 0), (0, 0, 2)), ((2.88, -3, 0), (7, 0, 2)))
    fit, bodies = fitted(grate * scale, banks * scale, avatar=avatar)
    start, goal = np.array([(-2, 0, 1), (1.6, 0, 1)]) * scale
    assert [box.kind for box in fit.boxes[0]] == [Kind.FENCE]
    assert end_of(bodies, start, goal) == pytest.approx(goal, abs=0.05 * scale)
