"""What a fit takes for played: a place that it misses gets no floor."""

import math
from dataclasses import replace

import numpy as np
import pytest

from addon.checks.judge.verdict import judge
from addon.checks.probe import Probe
from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.level import Box, Level
from addon.fitting.access import _are_clear, from_spawns
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit
from addon.simulation.bodies import Bodies
from addon.simulation.survey import survey
from addon.simulation.world import Ground, World
from tests.checks.judge.buildings import SCALES
from tests.fitting import shapes
from tests.fitting.test_levels import end_of

pytestmark = pytest.mark.once

FLOOR = shapes.soup(((-6, -0.2, -6), (6, 0, 6)))
METRE = SCALES[GAME]
SHIFTS = 0, 0.1, 0.2, 0.3  # metres: about a cell of either lattice


def got_to(model, spawn, avatar=METRIC):
    places = finish(survey(model, avatar, None, keeps_all=True))
    return places.feet[finish(from_spawns(places, [spawn], avatar)).on_floor]


def ramp_to_a_deck(degrees, kerb, shift):
    """The model, and the middle of the deck."""
    length, top = 2.5 / math.tan(math.radians(degrees)), 2.5 + kerb
    spans = [((-3, 0, -length - 4), (3, top, -length)), ((-1, -0.1, -length), (1, kerb, 0))]
    built = np.concatenate(
        [shapes.ramp(degrees, length) + np.array([0, kerb, 0]), shapes.soup(*spans)]
    )
    yard = shapes.soup(((-6, -0.2, -12), (6, 0, 5)))
    model = np.concatenate([built + np.array([0, 0, shift]), yard])
    return model * METRE, np.array([0, top, -length - 2]) * METRE


@pytest.mark.parametrize("shift", SHIFTS)
@pytest.mark.parametrize(("degrees", "kerb"), [(30, 0), (45, 0), (45, 0.12), (23, 0.25)])
def test_a_ramp_is_climbed_and_judged_wherever_its_foot_lies(degrees, kerb, shift):
    """Between two places it rises by more than the game's step."""
    (model, deck), spawn = ramp_to_a_deck(degrees, kerb, shift), (0, 0, 3 * METRE)
    fit = finish(auto_fit([Piece("Yard", model)], Config(GAME), spawns=[spawn]))
    bodies = Bodies(World(fit.welded.level, GAME, Ground(None)))
    assert fit.is_good and end_of(bodies, spawn, deck)[1] == pytest.approx(deck[1], abs=0.01)

    bar = Box.spanning(*np.array([(-1.1, 0, shift - 0.1), (1.1, kerb + 0.35, shift)]) * METRE)
    barred = World(Level.of([*fit.welded.level.boxes(), bar]), GAME, Ground(None))
    verdict = finish(judge(Probe(barred, spawn, models={"Yard": model})))[0]
    assert "cut-off" in [own.code for own in verdict.reasons]


@pytest.mark.parametrize("shift", SHIFTS)
@pytest.mark.parametrize("degrees", [23, 45])
def test_a_ramp_that_starts_on_a_barrier_is_not_walked_on_to(degrees, shift):
    places = finish(survey(ramp_to_a_deck(degrees, 0.4, shift)[0], GAME, None))
    heights = places.feet[:, 1] / METRE
    assert not np.isin(places.areas[heights > 2], places.areas[heights < 0.1]).any()


def test_a_jump_is_found_though_all_the_shorter_ones_are_through_a_wall():
    walk = ((-20, -1, -2), (20, 0, 0)), ((18, -1, 0), (20, 0, 8))
    wall, deck = ((-20, 0, 0), (18, 4, 0.3)), ((-20, -1, 0.3), (14.5, 0, 3))
    x, _, z = got_to(shapes.soup(*walk, wall, deck), (0, 0, -1)).T
    assert ((x < 0) & (z > 1)).any()


@pytest.mark.parametrize(("wall", "is_reached"), [(0.5, True), (3, False)])
def test_a_jump_gets_on_to_a_lower_floor_that_lies_under_a_ceiling(wall, is_reached):
    deck, block = ((-4, -1, -2), (0, 0, 2)), ((3, 0, -2), (8, 6, 2))
    below = ((3, -4, -2), (8, -3, 2)), ((3, -3, -2), (3.2, wall - 3, 2))
    feet = got_to(shapes.soup(deck, block, *below), (-2, 0, 0))
    assert np.isclose(feet[:, 1], -3).any() == is_reached


def test_no_jump_gets_to_a_lower_floor_through_a_crack():
    deck, floor = ((-4, -1, -2), (0, 0, 2)), ((3, -4, -2), (8, -3, 2))
    front = ((3, -3, -2), (3.2, 0, -0.2)), ((3, -3, 0.2), (3.2, 0, 2)), ((3, 0, -2), (8, 6, 2))
    assert got_to(shapes.soup(deck, floor, *front), (-2, 0, 0))[:, 1].min() > -1


def test_a_jump_lands_on_a_flat_top_between_steep_flanks():
    flank = shapes.ramp(45, 1.2, closed=False) * (0.6, 1, 1) + (0, -1.2, 1.7)
    pipe = [flank, shapes.placed(flank, math.pi), shapes.soup(((-0.6, -0.1, -0.5), (0.6, 0, 0.5)))]
    feet = got_to(np.concatenate([*pipe, shapes.soup(((2, 0, -2), (6, 0.5, 2)))]), (4, 0.5, 0))
    assert np.isclose(feet[:, 1], 0).any()


@pytest.mark.parametrize(("height", "is_reached"), [(0.7, True), (2, False)])
def test_spawns_reach_what_a_jump_does(height, is_reached):
    model = np.concatenate([FLOOR, shapes.soup(((0, 0, 0), (3, height, 3)))])
    places = finish(survey(model, METRIC, None, keeps_all=True))
    reached = finish(from_spawns(places, [(-3, 0, -3)], METRIC))
    assert reached.on_floor[np.isclose(places.feet[:, 1], height)].any() == is_reached
    assert finish(from_spawns(places, [(50, 0, 0)], METRIC)) is None


@pytest.mark.parametrize(("gap", "is_reached"), [(5.5, True), (7.5, False)])
def test_a_jump_goes_farther_to_lower_ground(gap, is_reached):
    model = shapes.soup(((-4, -1, -2), (0, 0, 2)), ((gap, -2.5, -2), (gap + 4, -1.5, 2)))
    places = finish(survey(model, METRIC, None, keeps_all=True))
    found = finish(from_spawns(places, [(-2, 0, 0)], METRIC))
    assert found.on_floor[places.feet[:, 0] > gap].any() == is_reached


@pytest.mark.parametrize(("degrees", "is_reached"), [(30, True), (46, False)])
def test_no_jump_lands_on_a_small_patch_that_is_almost_too_steep(degrees, is_reached):
    patch = shapes.ramp(degrees, 1.8, closed=False) + np.array([0, 0.7, 0])
    places = finish(survey(np.concatenate([FLOOR, patch]), METRIC, None, keeps_all=True))
    reached = finish(from_spawns(places, [(-3, 0, 3)], METRIC))
    assert set(reached.on_floor[places.feet[:, 1] > 0.5]) == {is_reached}


@pytest.mark.parametrize(("depth", "is_reached"), [(3, True), (12, True), (14, False)])
@pytest.mark.parametrize("is_plane", [False, True])
def test_spawns_reach_a_floor_that_runs_on_under_their_walled_deck(depth, is_reached, is_plane):
    walls = ((-8, 0, -8), (8, 3, -7)), ((-8, 0, -7), (-7, 3, 8)), ((7, 0, -7), (8, 3, 8))
    deck = shapes.soup(((-8, -0.5, -8), (8, 0, 8)), *walls, ((-7, 0, 7), (3, 3, 8)))
    floor = shapes.soup(((-12, -depth - 1, -12), (12, -depth, 12)))
    model, plane = (deck, -depth) if is_plane else (np.concatenate([deck, floor]), None)
    places = finish(survey(model, METRIC, plane, keeps_all=True))
    reached = finish(from_spawns(places, [(0, 0, 0)], METRIC))
    assert reached.on_floor[np.isclose(places.feet[:, 1], -depth)].any() == is_reached


@pytest.mark.parametrize("plane", [None, 0.0])
def test_a_spawn_in_open_field_counts(plane):
    field = [shapes.soup(((-200, -1, -200), (200, 0, 200)))] * (plane is None)
    model = np.concatenate([shapes.soup(((0, 0, 0), (3, 2, 3))), *field])
    places = finish(survey(model, METRIC, plane, keeps_all=True))
    reached = finish(from_spawns(places, [(90, 0.05, 90)], METRIC))
    assert set(places.feet[reached.on_floor, 1].round(3)) == {0}


def test_no_jump_slides_down_the_plane_of_a_wall_to_a_floor_below():
    room, roof = shapes.soup(((-3, 2, -3), (1, 5, 3))), shapes.soup(((-3, -1, -3), (1, 0, 3)))
    places = finish(survey(np.concatenate([room, roof]), METRIC, None, keeps_all=True))
    feet = places.feet.copy()
    feet[:2] = (0.5, 2, 0), (1, 0, 0)
    assert not _are_clear(replace(places, feet=feet), np.array([(0, 1)]), METRIC).any()
