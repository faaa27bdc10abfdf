"""What a fit must still stop shots with, though it is small, or lies on a way."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import STOPS_SHOTS, Kind
from addon.core.level import Box, Level
from addon.core.triangles import normals_and_areas
from addon.fitting import underfoot
from addon.fitting.config import Config
from addon.fitting.cover import Found
from addon.fitting.headroom import overhead
from addon.fitting.leaks import _duels, in_floors, leaks_in
from addon.fitting.openings import with_slits
from addon.fitting.outside import Outside
from addon.fitting.pipeline import Piece, auto_fit
from addon.fitting.regions import regions_of
from addon.fitting.settling import footed, lowered_by, settled
from addon.fitting.simplify import without_redundant
from addon.fitting.skin import skin_of
from addon.fitting.terrain import Terrain
from addon.fitting.viewers import Viewers
from addon.scene.reading import pieces
from addon.simulation.bodies import UP
from addon.simulation.rays import BoxRays, MeshRays
from addon.simulation.survey import survey
from tests.benchmarks import pillboxes
from tests.fitting import levels, shapes
from tests.fitting.test_structure import CONFIG, FLOOR, carrying, staged, town_fit

SCREEN = (-1, 0, -0.1), (1, 2, 0.1)


def no_land(regions):
    return Terrain(*np.zeros((2, len(regions.triangles)), bool))


@pytest.mark.parametrize(("right", "leaks"), [(0.5, True), (0.9, False)])
def test_shots_find_a_box_that_ends_short_by_more_than_the_tolerance(right, leaks):
    regions, viewers, skin = staged(FLOOR, shapes.soup(SCREEN))
    boxes = [Box.spanning(SCREEN[0], (right, 2, 0.1))]
    x = finish(leaks_in(skin, boxes, regions, no_land(regions), viewers, CONFIG)).points[:, 0]
    x = x.round(5)  # the ray tree is in single precision
    assert bool(len(x)) == leaks and ((x >= right) & (x <= 1.001)).all()


def test_a_room_with_little_cover_gets_more_shots():
    """Both have as many spots, but few shots meet the screen at the side."""
    counts = []
    for z in 0, 3:
        screen = shapes.soup(((-3, 0, z - 0.1), (3, 2, z + 0.1)))
        _, viewers, skin = staged(FLOOR * (2 / 3, 1, 2 / 3), screen)
        counts.append(len(finish(_duels(skin.points[skin.stops], skin.stops.sum(), viewers))))
    assert counts[1] > 1.5 * counts[0]


@pytest.mark.parametrize(("width", "is_way"), [(0.24, False), (0.9, True)])
def test_a_sloping_handrail_is_no_way_but_a_plank_is(width, is_way):
    _, viewers, _ = staged(FLOOR, shapes.ramp(25, 5, closed=False) * (width / 2, 1, 1))
    is_high = np.abs(viewers.places.feet[:, 1] - 1.5) < 0.5
    assert is_high.any() and (viewers.ways.leads_on[is_high] == is_way).all()


@pytest.mark.parametrize("is_stopped", [False, True])
def test_a_floor_gets_a_wall_if_shots_pass_it_and_nothing_else(is_stopped):
    deck = (-3, 2.9, -3), (3, 3, 3)
    regions, viewers, skin = staged(FLOOR, shapes.soup(deck, ((5, 0, -6), (6, 5, 6))))
    skin = finish(underfoot.with_footing(skin, regions, viewers, CONFIG))
    skin = replace(skin, stops=skin.stops & ~skin.carries)
    top = Box.spanning(*deck)
    leaks = finish(leaks_in(skin, [top] * is_stopped, regions, no_land(regions), viewers, CONFIG))
    tops = [Found(top, *np.zeros((2, 1), int)) for _ in range(2)]
    assert [own is tops[0] for own in in_floors(tops, leaks, CONFIG)] == [True] * (not is_stopped)


def test_most_of_a_handrail_is_not_sunk_with_its_stairs():
    """It is as high as the next tread but one, and under a beam, so that nobody stands on it."""
    treads = [((-1, 0, n / 2), (1, 0.29 * (n + 1), 5.5)) for n in range(7)]
    rail = shapes.soup(((1, 0.8, 0), (1.2, 0.95, 3)), ((1, 2, 0), (1.2, 2.1, 3)))
    rail[..., 1] += 0.58 * rail[..., 2]
    regions, viewers, skin = staged(FLOOR, shapes.soup(*treads), rail)
    skin = finish(underfoot.with_footing(skin, regions, viewers, CONFIG))
    x, y, z = skin.points.T
    on_rail = (z > 0.5) & (z < 2.5) & (np.abs(y - 0.58 * z - 0.95) < 0.01)
    assert (skin.lids[on_rail] == np.inf).mean() > 0.8  # at a nosing it is very near
    assert (skin.lids < y)[(np.abs(x) < 0.5) & (y > 1) & (y < 1.6)].any()


def test_a_box_inside_another_is_left_out_unless_it_does_more():
    wall = Box.spanning((0, 0, 0), (2, 2, 2))
    inner = Box.spanning((0.5, 1, 0.5), (1, 2, 1))
    floor = inner._replace(kind=Kind.FLOOR)
    assert [box.kind for box in without_redundant([inner, wall, floor], [], METRIC)] == [
        Kind.WALL,
        Kind.FLOOR,
    ]
    assert not without_redundant([inner], [wall], METRIC)


def test_a_book_on_a_wide_counter_stops_shots():
    hall = (-12, -0.2, -12), (12, 0, 12)
    counter, book = ((-0.55, 0, -2), (0.55, 0.8, 2)), ((-0.3, 0.8, -0.3), (0.3, 0.99, 0.3))
    level = town_fit(shapes.soup(hall, counter, book)).welded.level
    assert BoxRays(Level.of(level.boxes()), STOPS_SHOTS).cast((0, 0.86, -5), (0, 0, 1)).rows >= 0


@pytest.mark.parametrize("side", [1, -1])
def test_a_box_is_outside_a_sheet_on_either_side(side):
    sheet = levels.sheet(np.array([[(x, y, 0) for x in (-3.0, 3.0)] for y in (0.0, 3.0)]))
    regions, _, skin = staged(FLOOR, sheet)
    box = Box(np.array([0, 1.5, side * 0.25]), np.array([4, 1, 0.5]))
    points, _ = Outside(skin, regions, METRIC.radius).of_wall(box)
    assert (np.abs(points[:, 2] - side * 0.5) < 1e-6).sum() == 9


@pytest.mark.parametrize("shift", [-0.02, -0.01, 0, 0.01, 0.02])
def test_a_thin_box_that_runs_on_past_the_end_of_a_sheet_is_outside(shift):
    sheet = levels.sheet(np.array([[(x, y, 0) for x in (-3.0, 0)] for y in (0.0, 3.0)]))
    regions, _, skin = staged(FLOOR, sheet)
    box = Box.spanning((-3, 0, shift - 0.001), (0.5, 3, shift + 0.001))
    points, _ = Outside(skin, regions, METRIC.radius).of_wall(box)
    assert (np.abs(points[:, :2] - (0.5, 1.5)) < 1e-6).all(axis=1).sum() == 3


@pytest.mark.parametrize("x", [-2.7, -1.6, 1.5, 3.1])
def test_a_long_thin_slab_is_outside_where_it_spans_a_trench(x):
    banks = ((-6, 0, -6), (x - 0.6, 1.4, 6)), ((x + 0.6, 0, -6), (6, 1.4, 6))
    regions, _, skin = staged(FLOOR, shapes.soup(*banks))
    slab = Box.spanning((-5.9, 0.9, -1), (5.9, 0.95, 1))
    points, _ = Outside(skin, regions, METRIC.radius).of_wall(slab)
    assert len(points) and (np.abs(points[:, 0] - x) < 0.6).all()


def fitted_pillbox(seed):
    pillboxes.build(seed)
    models = {obj.name: 3.45 * soup for obj, soup in pieces.visible(bpy.context.view_layer).items()}
    given = [Piece(name, soup) for name, soup in models.items()]
    return finish(auto_fit(given, Config(GAME), 0.0, spawns=[(0, 0, 0)])), models


def test_no_corner_of_a_leaning_round_wall_holds_a_player_who_walks_along_it(scene):
    assert fitted_pillbox(220)[0].is_good


def test_no_slab_juts_out_of_a_round_wall_over_the_floor_of_another_piece(scene):
    fit, models = fitted_pillbox(226)
    level = fit.welded.level
    corners = level.corners()[STOPS_SHOTS[level.kinds]].reshape(-1, 3)
    shins = corners[(corners[:, 1] > GAME.step) & (corners[:, 1] < GAME.eye / 2)]
    model, normals = MeshRays.of(models["Pillbox"]), normals_and_areas(models["Pillbox"])[0]
    over = model.cast(shins, UP)[0]
    is_buried = (over >= 0) & (normals[over, 1] > 0)
    assert model.clearances(shins[~is_buried], 9).max() < 0.5 * GAME.radius


@pytest.mark.parametrize(
    ("underside", "bottom"), [(1.7, 1.67), (1.8001, 1.67), (1.6, 1.45), (2.5, 2.35)]
)
def test_a_sunk_wall_stays_out_of_the_way_beneath_it(underside, bottom):
    tread = Box.spanning((0, underside, 0), (1, underside + 0.28, 1))
    places = finish(survey(shapes.soup(tread.span()), METRIC, 0.0))
    sunk = tread._replace(center=tread.center - (0, 0.15, 0))
    [kept] = overhead([sunk], places, METRIC)
    assert [end[1] for end in kept.span()] == pytest.approx([bottom, underside + 0.13])


@pytest.mark.parametrize(("sunk", "height", "count"), [(0.3, 0.1, 0), (0.3, 0, 0), (0, 0.01, 1)])
def test_a_wall_with_no_room_over_a_head_is_dropped_unless_the_model_is_there(sunk, height, count):
    underside = METRIC.eye + 0.01 + sunk
    places = finish(survey(shapes.soup(((0, underside, 0), (1, 2.2, 1))), METRIC, 0.0))
    wall = Box.spanning((0, underside - sunk - height, 0), (1, underside - sunk, 1))
    assert len(overhead([wall], places, METRIC)) == count


@pytest.mark.parametrize(
    ("at", "by", "tops"), [(0, 0.5, [0.5, 1]), (6, 0.5, [1, 0.5, 1]), (6, 0.1, [0.9])]
)
def test_a_long_wall_is_notched_where_it_has_to_go_far_down(at, by, tops):
    beam, points = Box.spanning((0, 0.8, 0), (12, 1, 0.3)), np.array([(at, 1, 0)])
    parts = lowered_by([beam], np.array([0]), points, np.array([by]), METRIC)
    low, high = Level.of(parts).bounds
    assert high[:, 1] == pytest.approx(tops)
    assert (low[0, 0], high[-1, 0]) == pytest.approx((0, 12)) and (low[1:, 0] < high[:-1, 0]).all()


def test_headroom_over_the_plane_is_kept_like_that_over_a_floor():
    beam = shapes.soup(((-3, 1.7, -0.3), (3, 2, 0.3)))
    viewers = finish(Viewers.of(finish(survey(beam, METRIC, 0.0)), METRIC, is_complete=True))
    skin = finish(skin_of(regions_of(beam, 1e-4), np.arange(len(beam)), viewers, CONFIG))
    assert 0 < skin.slack[skin.is_seen & (skin.normals[:, 1] < -0.9)].max() < 1.7 - METRIC.eye


@pytest.fixture(scope="module")
def embrasure():
    sill, lintel = ((-3, 0, 0), (3, 1.4, 0.8)), ((-3, 1.7, 0), (3, 3, 0.8))
    regions, viewers, skin = staged(FLOOR, shapes.soup(sill, lintel, ((1, 1.4, 0), (3, 1.7, 0.8))))
    skin = finish(with_slits(skin, regions, viewers, CONFIG))
    return regions, Outside(skin, regions, METRIC.radius)


@pytest.mark.parametrize(("top", "enters"), [(1.4, False), (1.5, True)])
def test_a_thin_plate_is_caught_in_a_slit(top, enters, embrasure):
    assert embrasure[1].enters_a_slit(Box.spanning((0.3, 0, 0.2), (0.9, top, 0.21))) == enters


def test_a_hovering_wall_goes_down_to_the_floor_but_not_to_a_sill(embrasure):
    wall = Box.spanning((-2, 0.2, -0.03), (-1, 1, 0.01))
    lintel = Box.spanning((0.85, 1.69, 0.2), (0.95, 2.5, 0.6))
    found = footed([wall, lintel], *embrasure, 0.12)
    assert [box.span()[0][1] for box in found] == pytest.approx([0, 1.69], abs=1e-5)


@pytest.mark.parametrize(
    ("height", "overhang", "top"), [(0.3, 0, 0.285), (0.45, 0, 0.45), (0.45, 0.03, 0.45)]
)
def test_a_parapet_that_is_higher_than_a_step_is_not_sunk(height, overhang, top):
    span = (-5, 0, -0.4), (5, height, 0.4)
    regions, viewers, skin = staged(FLOOR, shapes.soup(span))
    skin = finish(underfoot.with_footing(skin, regions, viewers, CONFIG))
    box = Box.spanning(span[0], (5, height, 0.4 + overhang))
    wall = Found(box, *[np.flatnonzero(skin.points[:, 1] > 0.01)] * 2)
    floors = [Box.spanning(*own, 0, Kind.FLOOR) for own in (span, ((-6, -0.2, -6), (6, 0, 6)))]
    land = no_land(regions)
    [box] = settled([wall], skin, carrying(floors), regions, land, METRIC)
    assert box.span()[1][1] == pytest.approx(top, abs=1e-4)


@pytest.mark.parametrize("is_ground", [False, True])
def test_no_shot_leaks_through_ground(is_ground):
    regions, viewers, skin = staged(FLOOR, shapes.soup(SCREEN))
    land = Terrain(
        np.full(len(regions.triangles), is_ground), np.zeros(len(regions.triangles), bool)
    )
    land = land._replace(boxless=land.ground & (regions.normals[:, 1] > 0.5))
    assert bool(len(finish(leaks_in(skin, [], regions, land, viewers, CONFIG)))) != is_ground
