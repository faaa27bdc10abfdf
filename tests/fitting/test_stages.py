"""The survey, and the stages that give a small piece its kinds, each alone."""

import numpy as np
import pytest

from addon.core.avatar import METRIC
from addon.core.jobs import finish
from addon.core.kinds import Kind
from addon.core.level import Box, Level
from addon.core.triangles import with_area
from addon.fitting import classify, treads
from addon.fitting.config import Config
from addon.simulation.exposure import COARSEST, HIDDEN, Exposure
from addon.simulation.survey import survey
from addon.simulation.world import Ground
from tests.fitting import levels, shapes

CONFIG = Config(METRIC)
FLOOR = shapes.soup(((-5, -0.2, -5), (5, 0, 5)))


def surveyed(*soups, plane=None):
    return finish(survey(np.concatenate(soups), METRIC, plane))


def area_at(places, point):
    gaps = np.linalg.norm(places.feet - point, axis=1)
    return places.areas[gaps.argmin()] if gaps.min() < 0.2 else None


def test_gather_drops_lines_however_long():
    line = np.array([[(0, 0, 0), (0, 45, 0), (0, 90, 0)]], float)
    assert len(with_area(np.concatenate([FLOOR, line]))) == len(FLOOR)


@pytest.mark.parametrize(("width", "joined"), [(0.68, True), (0.55, False)])
def test_the_survey_passes_a_door_that_the_player_does(width, joined):
    wall = shapes.soup(((-6, 0, 0), (0, 3, 0.3)), ((width, 0, 0), (6, 3, 0.3)))
    places = surveyed(FLOOR, wall)
    assert (area_at(places, (2, 0, 2)) == area_at(places, (2, 0, -2))) == joined


def test_the_survey_climbs_a_flight_but_not_a_crate_as_high_as_one_riser():
    parts = levels.two_storeys()
    places = surveyed(*parts.values(), shapes.soup(((3, 0, 0), (5, 0.5, 2))))
    floor, upper, crate = (area_at(places, at) for at in ((-3, 0, 2), (3, 3, -6), (4, 0.5, 1)))
    assert floor == upper != crate and crate is not None


def test_the_survey_has_no_place_inside_a_pillar_or_under_a_table():
    places = surveyed(FLOOR, shapes.soup(((0, -0.1, 0), (2, 4, 2)), ((-4, 0.9, -4), (-1, 1, -1))))
    assert area_at(places, (1, 0, 1)) is None and area_at(places, (-2.5, 0, -2.5)) is None


def test_the_tolerance_grows_away_from_players_and_hidden_sides_have_none():
    model = np.concatenate([FLOOR, shapes.soup(((0, 0, 0), (0.5, 30, 3)))])
    exposure = Exposure(0.1, METRIC, surveyed(model))
    points = np.array([(0, 1, 1.5), (0, 5, 1.5), (0, 15, 1.5), (0, 1, 1.5)], float)
    near, higher, far, inside = exposure.tolerances(
        points, np.array([(-1, 0, 0)] * 3 + [(1, 0, 0)])
    )
    assert (near, far, inside) == (0.1, pytest.approx(0.1 * COARSEST), HIDDEN)
    assert near < higher < far


def test_a_tread_that_jams_becomes_a_step_with_a_wall_beneath():
    spans = shapes.stairs(4, 0.5, 0.5)
    places = surveyed(shapes.soup(*spans), plane=0.0)
    level = classify.tagged(
        Level.of(Box.spanning(*span) for span in spans), np.zeros(4, int), places, CONFIG
    )
    assert set(level.kinds) == {Kind.SOLID}
    eased = finish(treads.unjammed(level, places, CONFIG, Ground()))
    for n, ([step], wall, _) in enumerate(eased):
        assert (step.kind, wall.kind) == (Kind.STEP, Kind.WALL)
        assert 0.25 < wall.span()[1][1] - 0.5 * n < METRIC.step
