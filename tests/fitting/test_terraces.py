"""Risers above the step height: a dais is climbed and stops shots, and a plinth stops players."""

from dataclasses import replace

import numpy as np
import pytest

from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import STOPS_SHOTS, Kind
from addon.core.level import Box, turn
from addon.fitting.climbs import cleared
from addon.fitting.cover import Found
from addon.fitting.settling import settled
from addon.fitting.terraces import drawn_back, in_terraces
from addon.fitting.terrain import Terrain
from addon.fitting.underfoot import with_footing
from addon.simulation.bodies import UP
from addon.simulation.rays import BoxRays
from tests.fitting import shapes
from tests.fitting.test_levels import end_of, fitted
from tests.fitting.test_structure import CONFIG, FLOOR, carrying, staged, town_fit

pytestmark = pytest.mark.once

LOWER, UPPER = ((-3, 0, -3), (3, 0.5, 3)), ((-2, 0, -2), (2, 1, 2))
GROUND = (-6, -0.2, -6), (6, 0, 6)
ANY = np.zeros(1, int)


def floors_of(*spans):
    """Each is a slab under the top, as a fit lays them."""
    return [Box.spanning((x, high[1] - 0.2, z), high, 0, Kind.FLOOR) for (x, _, z), high in spans]


def no_land(regions):
    return Terrain(*np.zeros((2, len(regions.triangles)), bool))


@pytest.mark.parametrize("yaw", [0.3, 0.7])
def test_a_dais_askew_to_the_level_takes_a_few_boxes_a_tier_and_its_top_stops_shots(yaw):
    tiers = [
        ((-8 + out, 0, -3.6 + out), (8 - out, 0.45 + out * 9 / 14, 3.6 - out))
        for out in np.arange(4) * 0.7
    ]
    field = shapes.soup(((-16, -1, -16), (16, 0, 16)))
    fit = town_fit(np.concatenate([field, turn(shapes.soup(*tiers), yaw)]), (0, 0, 14))
    assert fit.is_good and len(fit.welded.level) <= 5 * len(tiers)
    starts = turn([(x, 1.72, 5) for x in np.linspace(-5, 5, 21)], yaw)
    met = BoxRays(fit.welded.level, STOPS_SHOTS).cast(starts, turn((0, 0, -1), yaw)).distances
    assert met.max() < 3.5 + 2 * METRIC.radius


def podium(count, rise, tread, half=3.5):
    """Steps on all four sides, askew to the level."""
    halves = half - tread * np.arange(count)
    tiers = [((-own, 0, -own), (own, rise * (n + 1), own)) for n, own in enumerate(halves)]
    return turn(shapes.skin(*tiers), 0.3)


def stops_shots_at(height, level, scale=1):
    starts = turn([(x, height, 5) for x in np.linspace(-0.8, 0.8, 9)], 0.3) * scale
    return (BoxRays(level, STOPS_SHOTS).cast(starts, turn((0, 0, -1), 0.3)).rows >= 0).all()


@pytest.mark.parametrize("is_piece", [True, False])
@pytest.mark.parametrize(
    ("avatar", "scale", "steps"), [(METRIC, 1, (3, 0.5, 1)), (GAME, 3.45, (6, 0.25, 0.35))]
)
def test_a_podium_is_climbed_from_each_side_and_is_cover_up_to_its_top(
    avatar, scale, steps, is_piece
):
    soups = shapes.soup(((-14, -1, -14), (14, 0, 14))) * scale, podium(*steps) * scale
    fit, bodies = fitted(*soups if is_piece else [np.concatenate(soups)], avatar=avatar)
    assert stops_shots_at(1.48, fit.welded.level, scale)
    for yaw in np.arange(4) * np.pi / 2 + 0.3:
        end = end_of(bodies, turn((0, 0, 6 * scale), yaw), (0, 0, 0))
        assert end == pytest.approx(UP * 1.5 * scale, abs=avatar.radius / 3)


@pytest.fixture(scope="module")
def dais():
    model = np.concatenate([shapes.soup(((-10, -1, -10), (10, 0, 10))), podium(4, 0.45, 0.7, 4)])
    return town_fit(model, (0, 0, 9)).welded.level


@pytest.mark.parametrize("tier", [1, 2, 3])
def test_a_risers_wall_is_sunk_only_for_the_tread_before_it(dais, tier):
    height, half = 0.45 * tier + 0.9 * METRIC.step, 4 - 0.7 * tier
    for yaw in np.arange(4) * np.pi / 2 + 0.3:
        starts = turn([(x, height, 5) for x in np.linspace(-0.9, 0.9, 9) * half], yaw)
        met = BoxRays(dais, STOPS_SHOTS).cast(starts, turn((0, 0, -1), yaw)).distances
        assert met == pytest.approx(5 - half, abs=0.05)


@pytest.mark.parametrize("steps", [(4, 0.45, 0.7), (6, 0.25, 0.35)])
def test_a_podium_takes_a_few_walls_a_tier_and_none_sprawls_under_the_floor(steps):
    model = np.concatenate([shapes.soup(((-16, -1, -16), (16, 0, 16))), podium(*steps)])
    level = town_fit(model * 3.45, (0, 0, 30), avatar=GAME).welded.level
    walls = level.sizes[STOPS_SHOTS[level.kinds]] / 3.45
    assert len(walls) <= 2.5 * steps[0] and walls.max() < 7.1


@pytest.mark.parametrize(("is_wall", "half"), [(False, 1.63), (True, 1.9)])
def test_a_wall_under_a_deep_tread_stands_back_unless_its_side_is_needed(is_wall, half):
    _, _, skin = staged(FLOOR, shapes.soup(LOWER, UPPER))
    side = np.flatnonzero((skin.normals[:, 0] > 0.9) & (skin.points[:, 0] < 2.1))
    skin = replace(skin, lids=np.full(len(skin), np.inf if is_wall else 0.78))
    found = Found(Box.spanning((-1.9, 0, -1.9), (1.9, 1, 1.9)), side, side)
    carriers = carrying(floors_of(GROUND, LOWER, UPPER))
    low, high = drawn_back(found, skin, carriers, METRIC).span()
    assert high[1] == pytest.approx(1)
    assert [*-low[::2], *high[::2]] == pytest.approx([half] * 4, abs=0.04)


@pytest.mark.parametrize(("half", "riser", "count"), [(2, 0.5, 1), (0.45, 0.5, 0), (2, 0.25, 0)])
def test_a_leak_over_a_high_riser_puts_a_wall_in_a_tread_with_room_for_one(half, riser, count):
    tiers = ((-3, 0, -half - 1), (3, riser, half + 1)), ((-2, 0, -half), (2, 2 * riser, half))
    _, viewers, skin = staged(FLOOR, shapes.soup(*tiers))
    height = 2 * riser
    top = np.flatnonzero((skin.points[:, 1] > height - 0.01) & (skin.normals[:, 1] > 0.9))
    slab = Found(Box.spanning((-2, height - 0.02, -half), (2, height, half)), top, top)
    lid, leak = height - 0.22, (0, height - 0.15, half)
    leaks = replace(skin.take(ANY), points=np.array([leak]), lids=np.array([lid]))
    found = in_terraces([slab], skin, leaks, viewers)
    assert len(found) == count and all(own.box.span()[0][1] < lid for own in found)


def test_a_sunk_wall_does_not_settle_on_to_the_tread_that_runs_on_beneath_it():
    regions, _, skin = staged(FLOOR, shapes.soup(LOWER, UPPER))
    risers = np.flatnonzero((skin.points[:, 1] > 0.7) & (np.abs(skin.normals[:, 1]) < 0.1))
    skin = replace(skin, lids=np.full(len(skin), 0.66))
    found = Found(Box.spanning(UPPER[0], (2, 0.66, 2)), risers, risers)
    floors = carrying(floors_of(GROUND, LOWER, UPPER))
    [wall] = settled([found], skin, floors, regions, no_land(regions), METRIC)
    assert wall.span()[1][1] == pytest.approx(0.66)


def test_a_plinth_keeps_its_wall_where_its_floor_ends_short():
    regions, _, skin = staged(FLOOR, shapes.soup(LOWER))
    top = np.flatnonzero((skin.points[:, 1] > 0.4) & (skin.normals[:, 1] > 0.9))
    skin = replace(skin, carries=skin.normals[:, 1] > 0.9, lids=np.full(len(skin), 0.78))
    floors = carrying(floors_of(GROUND, ((-3, 0, -3), (2.75, 0.5, 3))))
    found = Found(Box.spanning(*LOWER), top, top)
    [wall] = settled([found], skin, floors, regions, no_land(regions), METRIC)
    assert wall.span()[1][1] == pytest.approx(0.5)


def test_a_wall_that_overhangs_the_brink_of_a_way_does_not_sink_to_the_floor_below():
    deck = (-3, 0, -3), (3, 0.62, 3)
    regions, _, skin = staged(FLOOR, shapes.soup(deck))
    top = np.flatnonzero((skin.points[:, 1] > 0.6) & (skin.normals[:, 1] > 0.9))
    skin = replace(skin, carries=skin.normals[:, 1] > 0.9, lids=np.full(len(skin), 0.46))
    found = Found(Box.spanning(deck[0], (3.05, 0.46, 3)), top, top)
    floors = carrying(floors_of(GROUND, deck))
    [wall] = settled([found], skin, floors, regions, no_land(regions), METRIC)
    assert wall.span()[1][1] == pytest.approx(0.46)


def test_a_kerb_is_lowered_if_the_floor_before_it_lies_low():
    kerb = (-3, 0, -3), (3, 0.27, 3)
    _, viewers, _ = staged(FLOOR, shapes.soup(kerb))
    floors = floors_of((GROUND[0], GROUND[1] - UP * 0.05), kerb)
    [wall] = finish(cleared([Box.spanning(*kerb)], floors, np.empty((0, 3, 3)), viewers))
    assert 0.2 < wall.span()[1][1] < METRIC.step - 0.05


@pytest.mark.parametrize("is_piece", [True, False])
@pytest.mark.parametrize(("height", "is_walked"), [(0.25, True), (0.4, False)])
def test_a_doorstep_above_the_step_height_is_walked_over_but_a_barrier_is_not(
    height, is_walked, is_piece
):
    sides = ((-4, 0, 0), (-0.8, 3, 0.6)), ((0.8, 0, 0), (4, 3, 0.6))
    door = shapes.skin(*sides, ((-0.8, 0, 0), (0.8, height, 0.6))) * 3.45
    soups = shapes.soup(((-14, -1, -14), (14, 0, 14))) * 3.45, door
    _, bodies = fitted(*soups if is_piece else [np.concatenate(soups)], avatar=GAME)
    assert (end_of(bodies, (0, 0, -6), (0, 0, 8))[2] > 7) == is_walked


def test_a_brick_as_high_as_a_doorstep_stays_one_solid():
    fit, _ = fitted(shapes.soup(((0, 0, 0), (1, 0.8, 2))), avatar=GAME, plane=0.0)
    assert [box.kind for box in fit.boxes[0]] == [Kind.SOLID]


def test_a_gap_before_a_floating_tread_does_not_hide_the_tread_below():
    treads = [((-2, n / 2 + 0.25, 1.2 * n - 2), (2, n / 2 + 0.5, 1.2 * n - 1)) for n in range(4)]
    regions, viewers, skin = staged(FLOOR, shapes.soup(*treads))
    skin = finish(with_footing(skin, regions, viewers, CONFIG))
    x, y, z = skin.points.T
    nosing = (np.abs(x) < 1) & np.isclose(y, 1.5) & (z < 0.4 + METRIC.radius) & skin.carries
    assert nosing.any() and skin.lids[nosing].max() < 1 + METRIC.step


@pytest.mark.parametrize(
    ("underside", "height", "count"), [(0, 1.65, 1), (1.7, 1.65, 0), (0, 1.9, 0)]
)
def test_a_leak_in_the_slope_below_a_thick_top_puts_a_wall_in_its_middle(underside, height, count):
    bank = shapes.soup(((-3, underside, -1), (3, 1.8, 1)))
    slope = shapes.ramp(35, 2.57, closed=False) + np.array([0, 0, 3.57])
    _, viewers, skin = staged(FLOOR, np.concatenate([bank, slope]))
    top = np.flatnonzero((skin.points[:, 1] > 1.79) & (skin.normals[:, 1] > 0.9))
    slab = Found(Box.spanning((-3, 1.7, -1), (3, 1.8, 1)), top, top)
    leaks = skin.take(np.flatnonzero(np.isclose(skin.normals[:, 1], 0.82, atol=0.01))[:1])
    point, lid = np.array([(0, height, 1.2)]), np.array([1.5])
    leaks = replace(leaks, points=point, lids=lid, carries=np.ones(1, bool))
    found = [own.box.span() for own in in_terraces([slab], skin, leaks, viewers)]
    assert len(found) == count
    assert all(low[1] < 1.5 and high == pytest.approx((2.67, 1.8, 0.67)) for low, high in found)
