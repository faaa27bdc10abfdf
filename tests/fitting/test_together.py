"""Ways that lead from one piece on to the next. In metres."""

from itertools import product

import numpy as np
import pytest

from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import Kind
from addon.core.level import Box, Level, turn
from addon.fitting.config import Config
from addon.fitting.links import Links
from addon.fitting.thresholds import thresholds
from addon.simulation.world import Ground
from tests.benchmarks.courses import hull
from tests.checks.judge.buildings import SCALES
from tests.fitting import shapes
from tests.fitting.test_levels import end_of, fitted
from tests.fitting.test_structure import staged

GROUND = shapes.soup(((-8, -0.3, -14), (8, 0, 8)))


def flight(base, count=8, rise=0.19, run=0.26):
    """The lower floor, stairs that are built up from the ground to start on it, and the upper."""
    treads = [
        ((a[0], 0, a[2]), (b[0], b[1] + base, b[2])) for a, b in shapes.stairs(count, rise, run)
    ]
    upper = (-3, 0, -count * run - 4), (3, base + count * rise, -count * run)
    return shapes.soup(((-3, -0.1, 0), (3, base, 4))), shapes.soup(*treads), shapes.soup(upper)


def arrives(bodies, start, goal, scale=1):
    start, goal = np.multiply([start, goal], scale)
    return end_of(bodies, start, goal) == pytest.approx(goal, abs=0.3)


@pytest.mark.parametrize("avatar", [METRIC, GAME])
@pytest.mark.parametrize("base", [0, 2])
def test_stairs_between_two_other_pieces_are_one_ramp(avatar, base):
    scale = SCALES[avatar]
    fit, bodies = fitted(*(own * scale for own in (GROUND, *flight(base))), avatar=avatar)
    assert [own.treads for own in fit.ramps[2]] == [8]
    assert len(fit.boxes[2]) < 4  # its base, and what eases the last riser
    assert arrives(bodies, (0, base, 2), (0, base + 8 * 0.19, -4), scale)


def test_neither_a_floor_nor_the_wall_beside_stairs_is_a_link():
    pieces = *flight(0), shapes.soup(((1, 0, -3), (1.3, 4, 1)))
    links = Links(staged(GROUND, *pieces)[1])
    assert [links.lead_over(own) for own in pieces] == [False, True, False, False]


@pytest.mark.parametrize(("gap", "count"), [(0, 0), (0.06, 1), (0.25, 1)])
def test_a_crack_between_two_floors_gets_one_step(gap, count):
    viewers = staged(shapes.soup(((-2, -0.2, -4), (2, 0, 4))))[1]
    floors = [
        Box.spanning((-2, -0.2, a), (2, 0, b), kind=Kind.SOLID) for a, b in ((-4, 0), (gap, 4))
    ]
    steps = finish(thresholds(Level.of(floors), Ground(None), viewers, Config(METRIC)))
    assert len(steps) == count
    for _, step in steps:
        low, high = step.corners().min(axis=0), step.corners().max(axis=0)
        assert low[2] < 0 and high[2] > gap and high[1] == pytest.approx(0)
        assert 3.5 < high[0] - low[0] < 4.3


def test_a_floor_that_ends_short_of_a_brink_gets_none():
    viewers = staged(shapes.soup(((-2, -0.2, -4), (2, 0, 4))))[1]
    floor = Box.spanning((-2, -0.2, -4), (2, 0, 3.75), kind=Kind.SOLID)
    assert finish(thresholds(Level.of([floor]), Ground(None), viewers, Config(METRIC))) == []


@pytest.mark.parametrize("yaw", [0, 0.5])
def test_nobody_falls_between_a_bridge_and_a_deck_that_is_not_square(yaw):
    deck, bridge = shapes.prism(8, 2.7, 0, 1.7), shapes.soup(((-0.9, 1.5, 2.7), (0.9, 1.7, 7)))
    scale = SCALES[GAME]
    _, bodies = fitted(*(turn(own, yaw) * scale for own in (GROUND, deck, bridge)), avatar=GAME)
    feet = turn(np.linspace((0.2, 1.7, 2.2), (-0.2, 1.7, 3.2), 100), yaw) * scale
    assert bodies.grounded(feet)[:, 1] == pytest.approx(feet[:, 1], abs=GAME.step)


def test_a_sill_at_the_head_of_a_ramp_is_stepped_over():
    ramp = shapes.sloping(3.2 / 5.9, ((-0.8, -0.18, -5.9), (0.8, 0, 0)))
    sill = shapes.soup(((-0.5, 3.2, -6.03), (0.5, 3.3, -5.88)))
    jambs = shapes.soup(*(((x, 3.2, -6), (x + 2.5, 6, -5.9)) for x in (-3, 0.5)))
    deck = shapes.soup(((-3, 0, -11), (3, 3.2, -5.9)))
    assert arrives(fitted(GROUND, ramp, sill, jambs, deck)[1], (0, 0, 2), (0, 3.2, -8))


def bank_and_block():
    """The bank tapers, and runs into the block 9 cm below the chamfer of its roof."""
    bank = [*product((-3.5, 3.5), [-0.05], (4, -0.2)), *product((-2, 2), [1.8], [-0.2])]
    block = [*product((-4, 4), (-0.1, 1.8), (0, -13))]
    block += product((-3.7, 3.7), [2.1], (-0.3, -12.7))
    return hull(np.array(bank)), hull(np.array(block))


@pytest.mark.parametrize("avatar", [METRIC, GAME])
def test_a_bank_that_tapers_is_one_ramp_and_leads_over_a_chamfer_to_the_roof(avatar):
    scale, pieces = SCALES[avatar], (GROUND, *bank_and_block())
    fit, bodies = fitted(*(own * scale for own in pieces), avatar=avatar)
    assert arrives(bodies, (0, 0, 6), (0, 2.1, -3), scale)
    assert len(fit.ramps[1]) == 1


def test_the_walls_of_a_sloping_roof_stay_out_of_the_way_below():
    scale, slope = SCALES[GAME], 3.2 / 5.5
    sides = [((x, -0.2, -5.5), (x + 0.2, 2.5, 0)) for x in (-0.92, 0.72)]
    tunnel = shapes.sloping(slope, *sides, ((-0.92, 2.3, -5.5), (0.92, 2.7, 0)))
    ramp = shapes.sloping(slope, ((-0.72, -0.2, -5.5), (0.72, 0, 0)))
    deck = shapes.soup(((-3, 0, -10), (3, 3.2, -5.5)))
    _, bodies = fitted(*(own * scale for own in (GROUND, ramp, tunnel, deck)), avatar=GAME)
    assert arrives(bodies, (0, 3.2, -8), (0, 0, 2), scale)
