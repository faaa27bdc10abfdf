"""A solid with no bottom, as kits have them, is no room for the plane that shows inside it."""

import numpy as np
import pytest

from addon.checks.judge.verdict import judge
from addon.checks.probe import Probe
from addon.core.avatar import METRIC
from addon.core.jobs import finish
from addon.core.kinds import Kind
from addon.core.level import Box, Level
from addon.core.triangles import normals_and_areas
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit
from addon.simulation.survey import survey
from addon.simulation.world import Ground, World
from tests.fitting import levels, shapes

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
