"""A fitted Ramp among its surroundings."""

import math

import numpy as np
import pytest

from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import PUSHES, Kind
from addon.core.level import DECIMALS, Box, Level, turn
from addon.core.listed_ramps import boxes_of
from addon.core.ramps import Ramp
from addon.core.triangles import NO_TRIANGLES
from addon.fitting.climbs import aprons
from addon.fitting.pipeline import Piece, auto_fit
from addon.simulation.bodies import UP, Bodies
from addon.simulation.world import Ground, World
from tests.benchmarks.courses import hull
from tests.fitting import levels, shapes
from tests.fitting.test_buildings import walked
from tests.fitting.test_levels import end_of, fitted
from tests.fitting.test_structure import CONFIG, staged, town_fit

pytestmark = pytest.mark.once

HALL = shapes.soup(((-12, -0.2, -12), (12, 0, 12)))


def played(*soups, spawn):
    fit = town_fit(np.concatenate([HALL, *soups]), spawn)
    return fit, Bodies(World(fit.welded.level, METRIC, Ground(None)))


@pytest.mark.parametrize("degrees", [10, 18])
def test_a_slope_that_starts_at_a_kerb_is_climbed(degrees):
    kerb = 0.9 * METRIC.step
    slope = shapes.placed(shapes.ramp(degrees, 6), 0, (0, kerb, 0))
    plinth = shapes.soup(((-1, -0.1, -6), (1, kerb, 0)))
    _, bodies = played(slope, plinth, spawn=(0, 0, 4))
    height = kerb + 5 * math.tan(math.radians(degrees))
    assert end_of(bodies, (0, 0, 2), (0, 0, -5)) == pytest.approx((0, height, -5), abs=0.2)


def test_a_slab_does_not_hang_into_the_room_below_its_foot():
    """The slope starts on a thin deck, and is a thick slab by its head."""
    profile = np.array([(0, 0, -2), (0, 0, 0), (0, 3, -6), (0, 2, -6), (0, 0, -2)], float)
    left, right = profile - np.eye(3)[0], profile + np.eye(3)[0]
    sides = [own[[(0, 1, 2), (0, 2, 3)],] for own in (left, right)]
    deck = shapes.soup(((-3, -0.05, 0), (3, 0, 5)))
    upstairs = np.concatenate([levels.sheet(np.stack([left, right])), *sides, deck]) + 2 * UP
    fit, bodies = played(upstairs, spawn=(0, 2, 3))
    assert sum(map(len, fit.ramps)) == 1
    assert end_of(bodies, (0, 0, 3), (0, 0, -5)) == pytest.approx((0, 0, -5), abs=0.01)


@pytest.mark.parametrize(("degrees", "ramps"), [(3, 0), (6, 1)])
def test_a_floor_that_is_only_tilted_is_no_ramp(degrees, ramps):
    fit, bodies = played(shapes.ramp(degrees, 11) * (3, 1, 1), spawn=(0, 0, 4))
    height = 10 * math.tan(math.radians(degrees))
    assert sum(map(len, fit.ramps)) == ramps
    assert end_of(bodies, (0, 0, 2), (0, 0, -10)) == pytest.approx((0, height, -10), abs=0.15)


@pytest.mark.parametrize(("low", "count"), [(0, 0), (0.08, 1)])
def test_a_step_raises_a_low_tread_before_a_ramps_foot(low, count):
    spans = [*shapes.stairs(9, 0.25, 0.25), ((-3, 0, -6), (3, 2.25, -2.25))]
    _, viewers, _ = staged(HALL, shapes.skin(*spans))
    upper = Ramp(np.array([0, 0.75, -0.75]), np.array([0, 2.25, -2.25]), 2, 0.2, 6)
    slopes = boxes_of(upper, METRIC).boxes()
    second = spans[1][0], (1, 0.5 - low, -0.25)
    tops = ((-9, -1, -9), (9, 0, 9)), spans[0], second, spans[2], spans[-1]
    floors = slopes + [Box.spanning(*span, 0, Kind.STEP) for span in tops]
    found = finish(aprons([upper], floors, NO_TRIANGLES, viewers))
    assert len(found) == count
    bodies = Bodies(World(Level.of(floors + found), METRIC, Ground(None)))
    for x in -0.8, 0, 0.8:
        assert end_of(bodies, (x, 0, 2), (x, 0, -4)) == pytest.approx((x, 2.25, -4), abs=0.01)


@pytest.mark.parametrize("length", [10.7, 11])
def test_a_kerb_along_a_slope_is_stepped_on_to_from_the_side(length):
    kerb, slope = 0.93 * METRIC.step, shapes.ramp(degrees := 26, 11) * (2, 1, 1)
    beside = shapes.placed(shapes.ramp(degrees, length), 0, (3, kerb, 0))
    plinth = shapes.soup(((2, 0, -length), (4, kerb, 0)))
    fit, bodies = played(slope, beside, plinth, spawn=(0, 0, 4))
    for z in np.linspace(-2, -9, 15):
        start = bodies.grounded((0.5, -z * math.tan(math.radians(degrees)), z))[0]
        assert end_of(bodies, start, (3, 0, z))[::2] == pytest.approx((3, z), abs=0.05)
    assert sum(map(len, fit.ramps)) == 2 and fit.is_good


def test_a_ramp_gets_to_its_landing_past_the_corner_of_the_next():
    slope = shapes.ramp(math.degrees(math.atan(0.5)), 4)
    onward = shapes.placed(slope, -math.pi / 2, (1, 2, -5))
    landing = shapes.soup(((-1, 0, -6), (1, 2, -4)), ((1, 0, -6), (5, 2, -4)))
    fit, _ = played(slope, onward, landing, spawn=(0, 0, 4))
    lower = min(fit.ramps[0], key=lambda own: own.head[1])
    assert lower.head[1:] == pytest.approx((2, -4), abs=0.005)


def test_a_cove_at_the_foot_of_a_wall_carries_those_who_walk_up_to_it():
    """It is placed so that no spot on it lies within a radius of a place."""
    top, ends = 0.6 * math.tan(math.radians(42)), np.array([[(-12, 0, 0)], [(12, 0, 0)]])
    wall = levels.sheet(np.array([(0, 0, 0), (0, top, -0.6), (0, 4, -0.6)]) + ends)
    hall = np.concatenate([wall, shapes.soup(((-12, -1, 0), (12, 0, 8)))])
    hall += 0, 0.29, 0.25
    fit = finish(auto_fit([Piece("Hall", hall)], CONFIG))
    bodies = Bodies(World(fit.welded.level, METRIC, Ground(None)))
    for x in -3, 0, 2:
        assert 0.25 < end_of(bodies, (x, 0.29, 2), (x, 0.29, -2), (x + 2, 0.29, -2))[1] < 0.29 + top
    assert fit.is_good


@pytest.mark.parametrize("yaw", [0.1, 0.7, 2.0])
def test_the_middle_of_a_ramp_is_no_tie_for_the_files_rounding(yaw):
    fit, _ = played(shapes.placed(shapes.ramp(20, 6), yaw), spawn=(8, 0, 8))
    [ramp] = fit.ramps[0]
    middle = (ramp.foot + ramp.head)[::2] / 2
    assert middle == pytest.approx(middle.round(DECIMALS), abs=1e-9)


@pytest.mark.parametrize("yaw", [0.22, 0.66])
def test_the_air_over_the_ground_beside_a_plank_does_not_cut_its_ramp_short(yaw):
    plank = shapes.sloping(0.64, ((-0.6, -0.18, -5), (0.6, 0, 0)))
    deck = shapes.soup(((-2, 0, -9), (2, 3.2, -5)))
    ground = shapes.soup(((-12, -0.4, -12), (12, 0, 12)))
    fit, _ = fitted(np.concatenate([turn(np.concatenate([plank, deck]), yaw), ground]))
    [ramp] = fit.ramps[0]
    assert (ramp.foot[1], ramp.head[1]) == pytest.approx((0, 3.2), abs=0.05)


@pytest.mark.parametrize(
    ("avatar", "degrees"), [(METRIC, 35), (METRIC, 45), (GAME, 15), (GAME, 35)]
)
def test_a_ramp_to_a_platform_needs_no_further_steps_and_leaves_it_one_wall(avatar, degrees):
    run = 2.5 / math.tan(math.radians(degrees))
    wedge = hull(np.array([(x, *own) for x in (-1.5, 1.5) for own in ((0, run), (0, 0), (2.5, 0))]))
    rest = shapes.soup(((-12, -0.3, -12), (12, 0, 12)), ((-4, 0, -6), (4, 2.5, 0)))
    fit, end = walked(np.concatenate([wedge, rest]), avatar, (0, 0, 11), (0, 2.5, -3))
    kinds = [box.kind for box in fit.boxes[0]]
    assert len(fit.ramps[0]) == 1 and end == pytest.approx((0, 2.5, -3), abs=0.05)
    assert Kind.STEP not in kinds and PUSHES[kinds].sum() == 1
