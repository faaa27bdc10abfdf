"""A solid with no bottom, as kits have them, is no room for the plane that shows inside it."""

from itertools import product

import numpy as np
import pytest

from addon.checks.judge.verdict import judge
from addon.checks.probe import Probe
from addon.core.avatar import METRIC
from addon.core.jobs import finish
from addon.core.kinds import Kind
from addon.core.level import Box, Level, turn
from addon.core.triangles import NO_TRIANGLES, normals_and_areas
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit
from addon.fitting.site import plane_around
from addon.simulation.bodies import UP, Bodies
from addon.simulation.outlook import UPWARD, outlook_of
from addon.simulation.rays import MeshRays
from addon.simulation.survey import survey
from addon.simulation.world import Ground, World
from tests.benchmarks.courses import hull
from tests.fitting import levels, shapes

pytestmark = pytest.mark.once

HOUSE = (-5, 0, -4), (5, 4, 4)
# Under a ledge there is no room to stand, on either side of the wall.
LEDGE = (-2, 1.6, -4.7), (2, 1.8, -3.3)


def bottomless(soup):
    is_bottom = (normals_and_areas(soup)[0][:, 1] < -0.9) & (soup[..., 1].max(axis=1) < 1e-6)
    return soup[~is_bottom]


def is_inside(places):
    return (places.faces < 0) & (np.abs(places.feet[:, ::2]) < (5, 4)).all(axis=1)


def test_no_way_leads_into_it_past_a_ledge():
    places = finish(survey(bottomless(shapes.soup(HOUSE, LEDGE)), METRIC, 0.0, keeps_all=True))
    inside = is_inside(places)
    assert inside.any() and not np.isin(places.areas[inside], places.areas[~inside]).any()


def test_open_field_still_joins_houses_that_are_far_apart():
    house = shapes.soup(HOUSE, LEDGE)
    places = finish(
        survey(np.concatenate([house, shapes.placed(house, 0, (200, 0, 0))]), METRIC, 0.0)
    )
    outdoors = (places.faces < 0) & (places.feet[:, 2] > 5)
    assert np.ptp(places.feet[outdoors, 0]) > 200 and len(set(places.areas[outdoors])) == 1


def test_nobody_stands_in_it():
    assert not is_inside(finish(survey(bottomless(shapes.soup(HOUSE)), METRIC, 0.0))).any()


@pytest.mark.parametrize("flip", [1, -1])
def test_a_room_with_no_door_keeps_its_floor(flip):
    hollow = shapes.soup(((-4.5, 0, -3.5), (4.5, 3.5, 3.5)))
    soup = np.concatenate([bottomless(shapes.soup(HOUSE)), bottomless(hollow)[:, ::-1]])
    places = finish(survey(soup[:, ::flip], METRIC, 0.0))
    assert (is_inside(places) & places.on_floor).sum() * places.cell**2 > 45


@pytest.mark.parametrize("crates", [[], [((1, 0, 1), (2.5, 1.2, 2.5))]])
def test_a_large_bevelled_block_is_one_box_unless_something_stands_in_it(crates):
    corners = [*product((-6, 6), (0, 2.95), (-4, 4)), *product((-5.95, 5.95), [3], (-3.95, 3.95))]
    soup = np.concatenate([hull(np.array(corners)), *map(shapes.soup, crates)])
    fit = finish(auto_fit([Piece("", soup)], Config(METRIC), 0.0))
    has_room = fit.welded.level.distances(np.arange(len(fit.welded.level)), UP).min() > 0.5
    assert has_room == bool(crates) and (has_room or len(fit.boxes[0]) == 1)


def test_a_mound_that_is_let_into_the_floor_is_no_room():
    mound = [*product((-6, 6), [-0.1], (-5, 5)), *product((-5.5, 5.5), [2.2], (-4.5, 4.5))]
    soups = hull(np.array(mound)), shapes.soup(((-9, -0.3, -9), (9, 0, 9)))
    fit = finish(auto_fit([Piece(str(n), own) for n, own in enumerate(soups)], Config(METRIC)))
    assert fit.is_good and len(fit.boxes[0]) <= 4


@pytest.mark.parametrize("has_bottom", [True, False])
def test_a_bank_that_overlaps_a_house_is_no_room(has_bottom):
    bank = hull(np.array([*product((-4, 4), [0], (3.8, 10)), (-4, 3.7, 3.8), (4, 3.7, 3.8)], float))
    soup = np.concatenate([shapes.soup(HOUSE), bank if has_bottom else bottomless(bank)])
    land = shapes.soup(((-12, -0.3, -12), (12, 0.05, 12)))
    feet = finish(survey(np.concatenate([soup, land]), METRIC, None)).feet
    under = feet[(np.abs(feet[:, 0]) < 3.9) & (feet[:, 2] > 4) & (feet[:, 2] < 7), 1]
    assert under.min() > 1


@pytest.mark.parametrize(("base", "is_room"), [(-1.2, False), (0, False), (-4, True)])
def test_a_thick_slab_is_land_if_a_hut_stands_on_it_and_a_room_if_in_it(base, is_room):
    soup = shapes.soup(((-14, -4, -14), (14, 0, 14)), ((-3, base, -3), (3, base + 3.5, 3)))
    places = finish(survey(soup, METRIC, None))
    assert (places.feet[places.on_floor, 1] < -3).any() == is_room


def test_a_flipped_room_of_loose_sheets_is_no_land():
    room = shapes.soup(((-14, 0, -14), (14, 3, 14)))
    is_floor = room[..., 1].max(axis=1) == 0
    soup = np.concatenate([room[is_floor] * 1.01, room[~is_floor]])
    places = finish(survey(soup, METRIC, None))
    assert (places.feet[places.on_floor, 1] < 1).any()


def test_the_judge_does_not_start_inside_thick_land():
    spans = ((-14, -2, -14), (14, 0, 14)), ((-11, -1.9, -11), (11, 1.5, 11))
    level = Level.of(Box.spanning(*span, 0, Kind.SOLID) for span in spans)
    probe = Probe(World(level, METRIC, Ground(None)), None, models={"Land": shapes.soup(*spans)})
    assert not finish(judge(probe))[0].findings


@pytest.mark.parametrize(("height", "is_open"), [(3, False), (60, True)])
def test_a_ceiling_that_goes_on_past_the_horizon_is_no_sky_unless_it_is_high(height, is_open):
    soup, zeros = shapes.soup(((-200, 0, -200), (200, height, 200))), np.zeros(12, int)
    model, feet = (MeshRays.of(soup), normals_and_areas(soup)[0]), np.zeros((12, 3))
    assert outlook_of(*model, feet, zeros, zeros, UPWARD, METRIC, 50).is_open[0] == is_open


def test_the_judge_does_not_look_for_a_way_into_it():
    level = Level.of(Box.spanning(*span, 0, Kind.SOLID) for span in (HOUSE, LEDGE))
    model = {"House": bottomless(shapes.soup(HOUSE, LEDGE))}
    probe = Probe(World(level, METRIC, Ground(0.0)), (8, 0, 0), models=model)
    assert not finish(judge(probe))[0].findings


@pytest.mark.parametrize("spawns", [[], [(8, 0, 0)]])
def test_it_is_filled_like_a_closed_one(spawns):
    rock = levels.globe(4, 10, 3, 0) * (1, 2, 1)
    lid = rock[:, ::-1] * (1, 0, 1)
    counts = [
        len(
            finish(
                auto_fit([Piece("", soup, detail=0.99)], Config(METRIC), 0.0, spawns=spawns)
            ).boxes[0]
        )
        for soup in (rock, np.concatenate([rock, lid]))
    ]
    assert counts[0] <= 1.1 * counts[1]


def shaft(width):
    """A deck, and across a gap a wall. Both stand on a floor that is two metres below the plane."""
    spans = ((-9, -2, -6), (0, 0, 6)), ((width, -2, -6), (width + 0.4, 3, 6))
    ends = (((-9, -2, z), (width + 0.4, 3, z + 0.4)) for z in (-6.4, 6))
    pit = levels.sheet(np.array([[(x, -2, z) for x in (0.0, 9.0)] for z in (6.0, -6.0)]))
    return np.concatenate([bottomless(shapes.soup(*spans, *ends) + 2 * UP) - 2 * UP, pit])


@pytest.mark.parametrize("yaw", [0, 0.5])
@pytest.mark.parametrize(("width", "feet"), [(0.45, 0), (0.55, 0), (1.2, -2)])
def test_nobody_drops_into_a_shaft_that_is_too_narrow_for_the_body(width, feet, yaw):
    spawn, soup = tuple(turn((-3, 0, 0), yaw)), turn(shaft(width), yaw)
    fit = finish(auto_fit([Piece("", soup)], Config(METRIC), 0.0, spawns=[spawn]))
    bodies = Bodies(World(fit.welded.level, METRIC, Ground(None)))
    assert fit.is_good and fit.plane is None
    path = bodies.path(bodies.walk(spawn, turn((3, 0, 0), yaw), wait=1))
    assert path[-1, 1] == pytest.approx(feet, abs=0.02)


def test_no_ground_is_assumed_under_a_level_that_carries_its_spawns():
    """The verdict would stand on it, and miss a hole in the lowest floor."""
    planes = [
        plane_around(shaft(1.2), NO_TRIANGLES, 0.0, None, Config(METRIC), spawns)
        for spawns in ([], [(-3, 0, 0)], [(-3, 0, 0), (-20, -2, 0)])
    ]
    assert planes == [-2, None, -2]
