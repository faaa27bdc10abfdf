"""Stairs in a level, for the game's avatar: their treads are shallower than its lattice's cells."""

import math

import numpy as np
import pytest

from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import Kind
from addon.core.lengths import NOTICED
from addon.core.level import turn
from addon.core.ramps import expand
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit
from addon.simulation.bodies import Bodies
from addon.simulation.world import Ground, World
from tests.benchmarks.courses import Course
from tests.checks.judge.buildings import SCALES
from tests.fitting import shapes
from tests.fitting.test_levels import end_of

METRE = SCALES[GAME]
# The crate keeps the level from being copied box by box.
YARD = np.concatenate(
    [
        shapes.soup(((-14, -0.2, -22), (8, 0, 6)), ((-14, 0, 5.7), (8, 3, 6))),
        shapes.soup(((7.7, 0, -22), (8, 3, 6))),
        shapes.placed(shapes.soup(((0, 0, 0), (1, 2, 1))), 0.3, (5, 0, 4)),
    ]
)


def deck(length, height):
    return (-3, 0, -length - 4), (3, height, -length)


def walls(length, height, width):
    return [((x, 0, -length), (x + 0.3, height + 2.5, 0)) for x in (-width / 2 - 0.3, width / 2)]


def nosings(count, rise, run, width, depth):
    """Boards that stand out 3 cm before each riser."""
    tops = [(rise * (n + 1), -run * n) for n in range(count)]
    return [((-width / 2, y - 0.05, z - depth), (width / 2, y, z + 0.03)) for y, z in tops]


def climbed(model, length, height, shift, yaw):
    """Its fit, once a player has walked up it."""

    def placed(points):
        return (turn(np.array(points, float), yaw) + np.array([shift, 0, shift])) * METRE

    level, spawn = np.concatenate([placed(model), YARD * METRE]), (*placed((0, 0, 3)),)
    fit = finish(auto_fit([Piece("Yard", level)], Config(GAME), spawns=[spawn]))
    bodies = Bodies(World(fit.welded.level, GAME, Ground(None)))
    goal = placed((0, height, -length - 2))
    assert end_of(bodies, spawn, goal) == pytest.approx(goal, abs=0.3)
    return fit


@pytest.mark.parametrize(
    ("count", "rise", "run", "shift"), [(12, 0.2, 0.25, 0.2), (10, 0.25, 0.5, 0), (6, 0.4, 0.5, 0)]
)
def test_each_of_a_flights_open_treads_carries_a_climber(count, rise, run, shift):
    length, height = count * run, count * rise
    model = shapes.soup(*nosings(count, rise, run, 1.6, run), deck(length, height))
    fit = climbed(model, length, height, shift, 0)
    tops = fit.welded.level.bounds[1][:, 1] / METRE
    assert all(np.isclose(tops, rise * (n + 1), atol=0.01).any() for n in range(count))
    assert fit.ramps == [[]]


@pytest.mark.parametrize("shift", [0, 0.1, 0.2])
def test_open_treads_that_are_no_more_than_specks_get_a_step_each(shift):
    length, height = 20 * 0.27, 20 * 0.19
    model = shapes.soup(*nosings(20, 0.19, 0.27, 1.3, 0.27), deck(length, height))
    level = climbed(model, length, height, shift, 0.5).welded.level
    tops = level.bounds[1][level.kinds == Kind.STEP, 1] / METRE
    assert all(np.isclose(tops, 0.19 * (n + 1), atol=0.01).sum() == 1 for n in range(19))


@pytest.mark.parametrize(
    ("count", "rise", "run", "yaw"), [(12, 0.2, 0.2, 0), (7, 0.33, 0.4, 0.5), (6, 0.4, 0.5, 0.5)]
)
def test_narrow_stairs_between_walls_are_one_ramp(count, rise, run, yaw):
    length, height = count * run, count * rise
    spans = *shapes.stairs(count, rise, run, 1.3), *walls(length, height, 1.3), deck(length, height)
    model = np.concatenate([shapes.skin(*spans), shapes.soup(*nosings(count, rise, run, 1.3, 0))])
    [[ramp]] = climbed(model, length, height, yaw / 5, yaw).ramps
    assert ramp.foot[1] == 0 and ramp.head[1] == pytest.approx(ramp.treads * rise * METRE)
    assert ramp.treads >= count - 1  # the last is part of the deck


@pytest.mark.parametrize(
    ("count", "rise", "run", "shift"), [(12, 0.2, 0.2, 0.2), (7, 0.33, 0.4, 0)]
)
def test_no_wall_for_a_leak_jams_a_steep_flight(count, rise, run, shift):
    length, height = count * run, count * rise
    model = shapes.skin(*shapes.stairs(count, rise, run, 1.6), deck(length, height))
    climbed(model, length, height, shift, 0)


def test_a_short_narrow_slope_between_walls_is_one_ramp():
    length = 2.5 / math.tan(math.radians(35))
    around = shapes.soup(deck(length, 2.5), *walls(length, 2.5, 1.3))
    model = np.concatenate([shapes.ramp(35, length) * (0.65, 1, 1), around])
    assert list(map(len, climbed(model, length, 2.5, 0, 0).ramps)) == [1]


@pytest.mark.parametrize(("shift", "yaw"), [(0, 0), (0.1, 0.3), (0.2, 0.7), (0.3, 1.1)])
def test_stairs_of_stacked_blocks_between_walls_are_one_ramp(shift, yaw):
    """Most of each block's top is buried in the next."""
    length, height = 9 * 0.27, 9 * 0.18
    spans = *shapes.stairs(9, 0.18, 0.27, 1.5), *walls(length, height, 1.3), deck(length, height)
    [[ramp]] = climbed(shapes.soup(*spans), length, height, shift, yaw).ramps
    assert ramp.foot[1] == pytest.approx(0, abs=0.01) and ramp.treads >= 8


@pytest.mark.parametrize("yaw", [0, 0.39, 0.78, 1.3])
def test_winding_stairs_are_climbed_though_each_tread_is_a_speck(yaw):
    wedge, bend = shapes.soup(((0.25, 0, -1), (2, 1, 1))), math.tau / 18
    wedge[..., 2] *= wedge[..., 0] * math.tan(bend / 2)
    angles, tops = yaw + bend * np.arange(12), 0.18 * np.arange(1, 13)
    model = [turn(wedge * (1, top, 1), angle) for angle, top in zip(angles, tops)]
    model += [turn(shapes.soup(((1.75, 0, -0.4), (2.3, 5, 0.4))), angle) for angle in angles]
    model.append(shapes.soup(((-0.2, 0, -0.2), (0.2, 5, 0.2))))
    yard = Piece("Yard", np.concatenate([*model, YARD]) * METRE)
    level = finish(auto_fit([yard], Config(GAME), spawns=[(0, 0, 4 * METRE)])).welded.level
    stops = (turn((1.1, 0, 0), angles) + np.outer(tops, (0, 1, 0)))[:-1] * METRE
    end = end_of(Bodies(World(level, GAME, Ground(None))), *stops)
    assert end == pytest.approx(stops[-1], abs=0.2 * METRE)


@pytest.mark.parametrize("shift", np.arange(6) * 0.05)
def test_a_short_flight_of_uneven_risers_is_a_way(shift):
    tops = zip((0, -0.28, -0.5, -0.81), (0.2, 0.44, 0.64, 0.84))
    treads = [((-1, 0, -1.08), (1, y, z)) for z, y in tops]
    climbed(shapes.soup(*treads, deck(1.08, 0.84)), 1.08, 0.84, shift, 0)


def test_stairs_whose_treads_share_steps_have_no_ledge():
    """The Steps of this course show one high riser, which its model lacks."""
    rng = np.random.default_rng(1059)
    rng.random(3)
    course = Course(rng, GAME.radius / METRE)
    piece = Piece("Course", np.concatenate(list(course.pieces.values())) * METRE)
    level = finish(auto_fit([piece], Config(GAME), 0.0, spawns=[(0, 0, 0)])).welded.level
    way = np.array(course.ways)[:, 0] * METRE
    bodies = Bodies(World(level, GAME, Ground(0.0)))
    assert end_of(bodies, *way) == pytest.approx(way[-1], abs=GAME.radius)


@pytest.mark.parametrize(("avatar", "rise", "waist"), [(GAME, 0.18, 0.15), (METRIC, 0.33, 0.3)])
def test_the_walls_of_thin_stairs_stay_in_them(avatar, rise, waist):
    """Their risers are over a step high, and the soffit is a `waist` below the inner corners."""
    scale, run, count = SCALES[avatar], 0.33, round(3 / rise)
    first, height = np.array([(-0.8, 0, -run), (0.8, rise, 0)]), count * rise
    treads = [first + n * np.array([0, rise, -run]) for n in range(count)]
    soffit = shapes.sloping(rise / run, ((-0.8, -waist, -count * run), (0.8, 0, 0)))
    landing = (-3, height - 0.2, -8), (3, height, -count * run - 0.001)
    model = np.concatenate([YARD, soffit, shapes.soup(*treads, landing)]) * scale
    spawn, goal = np.array([(0, 0, 3), (0, height, -7)]) * scale
    fit = finish(auto_fit([Piece("Yard", model)], Config(avatar), spawns=[(*spawn,)]))
    [ramp] = fit.ramps[0]
    _, y, z = np.vstack([box.corners() for box in expand(ramp, avatar)]).T / scale
    assert (-z * rise / run - waist - y)[y > 0].max() * scale < NOTICED * avatar.radius
    bodies = Bodies(World(fit.welded.level, avatar, Ground(None)))
    assert end_of(bodies, spawn, goal) == pytest.approx(goal, abs=0.05 * scale)
