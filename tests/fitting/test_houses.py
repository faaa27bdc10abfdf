"""What houses have and bunkers seldom do: pitched roofs, tables and chairs."""

import numpy as np
import pytest

from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import STOPS_SHOTS, Kind
from addon.core.level import Box
from addon.fitting import access
from addon.fitting.cover import Cover
from addon.fitting.legs import without_legs
from addon.fitting.openings import with_doors, with_slits
from addon.fitting.outside import Outside
from addon.simulation.bodies import UP, Bodies
from addon.simulation.rays import BoxRays, MeshRays
from addon.simulation.world import Ground, World
from tests.checks.judge.buildings import SCALES
from tests.fitting import levels, shapes
from tests.fitting.test_levels import end_of
from tests.fitting.test_structure import CONFIG, FLOOR, staged, town_fit

pytestmark = pytest.mark.once

TOP = (-0.8, 0.7, -0.5), (0.8, 0.78, 0.5)
LEGS = [((x, 0, z), (x + 0.08, 0.7, z + 0.08)) for x in (-0.75, 0.67) for z in (-0.45, 0.37)]


def roof(*profile):
    """A sheet along X, from heights and places along Z."""
    return levels.sheet(np.array([[(x, y, z) for y, z in profile] for x in (-3, 3)], float))


def above(fit, height):
    level = fit.welded.level
    return (STOPS_SHOTS[level.kinds] & (level.bounds[0][:, 1] > height)).sum()


def test_a_roof_above_every_shot_takes_a_few_bands():
    fit = town_fit(np.concatenate([FLOOR, roof((2.4, -4), (4.2, 0), (2.4, 4))]))
    assert fit.is_good and 3 <= above(fit, METRIC.eye + METRIC.jump_height) == above(fit, 0.1) <= 8


def test_a_roof_that_is_overlooked_has_no_gap():
    deck = shapes.soup(((-6, 5, -6), (6, 5.2, -4.2)))
    model = np.concatenate([FLOOR, deck, roof((2.7, -4), (4.7, 0), (2.7, 4))])
    walls = BoxRays(town_fit(model, spawn=(0, 5.2, -5)).welded.level, STOPS_SHOTS)
    starts = [(x, 6, z) for x in (-2, 0.3, 2) for z in np.linspace(-3.8, 3.8, 200)]
    assert (walls.cast(starts, -UP).distances < 4).mean() > 0.98


def test_the_back_of_a_sheet_that_lines_a_slit_has_room_for_its_box():
    wall = shapes.soup(((-3, 0, -0.1), (3, 1.5, 0.1)))
    regions, viewers, skin = staged(FLOOR, wall, roof((1.65, -0.4), (2.65, 2)))
    skin = finish(with_slits(skin, regions, viewers, CONFIG))
    leans = skin.normals[skin.slack < 0.01, 1]
    assert (leans < -0.9).any() and not ((leans > 0.9) & (leans < 0.99)).any()


def test_a_table_in_a_level_is_its_top_and_still_in_the_way():
    post = shapes.placed(shapes.soup(((0, 0, 0), (0.08, 2, 0.08))), 0.4, (3, 0, 3))
    fit = town_fit(np.concatenate([FLOOR, shapes.soup(TOP, *LEGS), post]))
    bodies = Bodies(World(fit.welded.level, METRIC, Ground(None)))
    assert fit.is_good and (fit.welded.level.bounds[1][:, 1] > 0.1).sum() == 2
    assert end_of(bodies, (0.7, 0, -2), (0.7, 0, 2))[2] == pytest.approx(-0.8, abs=0.14)


@pytest.mark.parametrize(("lift", "panel", "stays"), [(0, 0, False), (1.2, 0, True), (0, 1, True)])
def test_a_post_stays_under_a_roof_and_in_a_wall(lift, panel, stays):
    top, leg = np.add(TOP, UP * lift), np.add(LEGS[0], [UP * 0, UP * lift])
    model = shapes.soup(top, leg, *[((-2, 0, -0.45), (2, 0.7, -0.37))] * panel)
    boxes = [Box.spanning(*top, kind=Kind.SOLID), Box.spanning(*leg)]
    assert len(without_legs(boxes, MeshRays.of(model), CONFIG)) == 1 + stays


def test_a_post_that_hangs_from_a_ceiling_to_a_head_stays():
    spans = ((-2, 2.5, -2), (2, 2.7, 2)), ((0, 1.4, 0), (0.08, 2.5, 0.08))
    model = MeshRays.of(np.concatenate([FLOOR, shapes.soup(*spans)]))
    assert len(without_legs([Box.spanning(*own) for own in spans], model, CONFIG)) == 2


@pytest.mark.parametrize(("vast", "highest"), [(1e9, 2.27), (10, np.inf)])
def test_land_that_is_not_all_surveyed_may_overlook_any_roof(vast, highest, monkeypatch):
    monkeypatch.setattr(access, "_VAST", vast)
    model = np.concatenate([FLOOR, roof((2.4, -4), (4.2, 0))])
    start, is_land = access.Start(None, None, [(0, 0, 0)]), model[:, 0, 1] < 1
    viewers = finish(access.viewers_of(model, is_land, start, METRIC))
    assert viewers.highest_shot == pytest.approx(highest, abs=0.01)
    assert viewers.surround(np.array([(0.0, 20, 0)])) == (highest == np.inf)


@pytest.mark.parametrize(("out", "is_out"), [(0.1, False), (0.15, True)])
def test_a_corner_beyond_the_rim_of_a_thin_top_is_felt(out, is_out):
    regions, _, skin = staged(FLOOR, shapes.prism(16, 0.6, 0.7, 0.8))
    box = Box.spanning((-0.02, 0.8, -0.3), (0.02, 0.82, 0.6 + out))
    skin = skin.take(np.abs(skin.normals[:, 1]) > 0.9)  # a fine rim may have few spots
    assert bool(len(Outside(skin, regions, METRIC.radius).of_wall(box)[0])) == is_out


@pytest.mark.parametrize(
    ("avatar", "rise", "side", "ramps"),
    [(METRIC, 0.2, 0.3, 1), (METRIC, 0.2, 3, 0), (METRIC, 0.35, 0.3, 0), (GAME, 0.2, 0.3, 1)],
)
def test_open_stairs_between_stringers_are_one_ramp(avatar, rise, side, ramps):
    """A high `side` is a wall, which leaves the gaps to be shot through from behind."""
    run, length, height = 0.35, 8 * 0.35, 8 * rise
    first = np.array([(-0.8, rise - 0.05, -run), (0.8, rise, 0)])
    treads = [first + n * np.array([0, rise, -run]) for n in range(8)]
    sides = [((x, -0.1, -length), (x + 0.06, side, 0)) for x in (-0.86, 0.8)]
    deck = (-2, height - 0.2, -6), (2, height, -length - 0.001)
    model = [FLOOR, shapes.soup(*treads, deck), shapes.sloping(rise / run, *sides)]
    scale = SCALES[avatar]
    fit = town_fit(np.concatenate(model) * scale, spawn=(0, 0, 3 * scale), avatar=avatar)
    bodies = Bodies(World(fit.welded.level, avatar, Ground(None)))
    assert len(fit.ramps[0]) == ramps
    end = end_of(bodies, (0, 0, 2 * scale), (0, 0, -5 * scale)) / scale
    assert end == pytest.approx((0, height, -5), abs=0.01 * scale)


@pytest.mark.parametrize(("height", "is_door"), [(0.15, False), (2, True)])
def test_the_edges_of_two_boards_are_no_jambs(height, is_door):
    long = 0.3 / height
    spans = [((x, 0.8, 0), (x + 1, 0.8 + height, long)) for x in (-1.5, 0.5)]
    regions, viewers, skin = staged(FLOOR, shapes.soup(*spans))
    assert (len(finish(with_doors(skin, regions, viewers, CONFIG))) > len(skin)) == is_door


def test_a_clip_is_over_the_slope_that_meets_a_ceiling_and_not_over_a_pile_of_books():
    ceiling = shapes.soup(((-6, 2.6, -6), (6, 2.8, 6)))
    desk = shapes.soup(((3, 0, 3), (4, 0.9, 4)), ((3.3, 0.9, 3.3), (3.7, 1.1, 3.7)))
    model = np.concatenate([FLOOR, ceiling, shapes.ramp(20, 4), desk])
    level = town_fit(model, spawn=(0, 0, 3)).welded.level
    clips = level.centers[level.kinds == Kind.CLIP]
    assert len(clips) and (clips[:, 2] < 0).all()


def test_a_dais_that_is_askew_under_a_ceiling_takes_few_clips():
    ceiling = shapes.soup(((-6, 2.6, -6), (6, 2.8, 6)))
    stairs = shapes.placed(shapes.soup(*shapes.stairs(4, 0.25, 0.7, 1.2)), 0.7)
    level = town_fit(np.concatenate([FLOOR, ceiling, stairs]), spawn=(0, 0, 3)).welded.level
    assert 0 < (level.kinds == Kind.CLIP).sum() <= 3


def test_paving_is_not_given_up_for_the_floor_around_it(monkeypatch):
    """Or else each of its hundreds of spots would seek the same box, and lose it again."""
    best, seeds = Cover._best, []
    monkeypatch.setattr(Cover, "_best", lambda *given: seeds.append(given) or best(*given))
    post = shapes.placed(shapes.soup(((0, 0, 0), (0.3, 2, 0.3))), 0.4, (5, 0, 5))
    fit = town_fit(np.concatenate([FLOOR, post, shapes.soup(((-2, 0, -2), (2, 0.042, 2)))]))
    feet = Bodies(World(fit.welded.level, METRIC, Ground(None))).grounded(np.array([(0, 0.1, 0)]))
    assert len(seeds) < 20 and feet[0, 1] == pytest.approx(0.042, abs=0.037)
