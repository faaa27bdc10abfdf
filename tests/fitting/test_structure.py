"""Fitting by structure: each stage alone, and then what the whole promises."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

from addon.checks.snags import merging
from addon.core.avatar import METRIC
from addon.core.errors import BadInput
from addon.core.jobs import finish
from addon.core.kinds import CARRIES, Kind
from addon.core.level import Box, Level, turn
from addon.core.listed_ramps import boxes_of
from addon.core.ramps import Ramp
from addon.core.writer import level_text
from addon.fitting import barriers, site, underfoot
from addon.fitting.climbs import cleared
from addon.fitting.config import Config
from addon.fitting.cover import Cover, Found
from addon.fitting.cracks import cracks_in
from addon.fitting.flights import flights
from addon.fitting.holes import bridged, holes_in
from addon.fitting.largest import grown, largest
from addon.fitting.openings import with_slits
from addon.fitting.outside import Outside
from addon.fitting.pipeline import Piece, auto_fit
from addon.fitting.regions import regions_of
from addon.fitting.settling import settled
from addon.fitting.simplify import joined, without_seams, without_snags
from addon.fitting.skin import skin_of
from addon.fitting.spots import spots_on
from addon.fitting.tasks import wall_task
from addon.fitting.terrain import Terrain
from addon.fitting.viewers import Viewers
from addon.simulation.rays import BoxRays, MeshRays
from addon.simulation.survey import survey
from addon.simulation.world import World
from tests.benchmarks.courses import hull
from tests.fitting import levels, shapes
from tests.fitting.test_levels import end_of, fitted

CONFIG = Config(METRIC)
FLOOR = shapes.soup(((-6, -0.2, -6), (6, 0, 6)))
WALL = (-3, 0, -0.2), (3, 3, 0.2)


def staged(*soups):
    """The regions, viewers and skin of a model."""
    model = np.concatenate(soups)
    viewers = finish(Viewers.of(finish(survey(model, METRIC, None)), METRIC, is_complete=True))
    regions = regions_of(model, 1e-4)
    skin = finish(skin_of(regions, np.arange(len(regions.triangles)), viewers, CONFIG))
    return regions, viewers, skin


def carrying(boxes):
    return BoxRays(Level.of(boxes), CARRIES)


def walls_of(skin, regions):
    outside = Outside(skin, regions, METRIC.radius)
    return Cover(skin, regions, wall_task(skin, regions, outside, CONFIG))


def test_no_slab_slips_through_the_air_before_a_wall_that_is_askew_to_it():
    regions, _, skin = staged(FLOOR, turn(shapes.soup(WALL), math.pi / 4))
    cover = walls_of(skin, regions)
    for height in np.linspace(1, 1.3, 16):
        view = cover.view(np.array([0, height, 0]), 0.0, np.full(6, 2.0))
        assert grown(np.array([0.25, 0, 0] * 2), view.air, view.limits, (2, 5)).max() < 1


def test_regions_are_planes_however_they_are_cut_up():
    regions = regions_of(shapes.subdivided(shapes.soup(WALL), 2), 1e-4)
    areas = np.bincount(regions.labels, regions.areas)
    assert sorted(areas[areas > 0]) == pytest.approx([1.2, 1.2, 2.4, 2.4, 18, 18])
    lengths = np.linalg.norm(np.diff(regions.creases.ends, axis=1), axis=2)
    assert lengths.sum() == pytest.approx(2 * 4 * (6 + 3 + 0.4))


def test_spots_lie_on_one_lattice_however_a_plane_is_cut_up():
    def inner(soup):
        regions = regions_of(soup, 1e-4)
        spots = finish(spots_on(regions, np.arange(len(soup)), 0.25, lambda _, around: around * 0))
        return np.unique(spots.points[~spots.lines.any(axis=1)].round(6), axis=0)

    coarse = inner(shapes.ramp(closed=False))
    assert len(coarse) == pytest.approx(2 * 4 / math.cos(math.radians(30)) / 0.25**2, rel=0.1)
    assert coarse == pytest.approx(inner(shapes.subdivided(shapes.ramp(closed=False), 2)))


def test_a_wall_within_a_steep_flight_settles_out_of_a_climbers_way():
    regions, _, skin = staged(FLOOR, shapes.soup(*shapes.stairs(6, 0.25, 0.25)))
    flight = boxes_of(Ramp(np.zeros(3), np.array([0, 1.5, -1.5]), 2, 0, 6), METRIC).boxes()
    # Under the third tread, for spots that are no part of the way.
    wall = Box.spanning((-1, 0.37, -1.1), (1, 0.66, -0.5), 0, Kind.WALL)
    found, land = Found(wall, *np.zeros((2, 1), int)), np.zeros((2, len(regions.triangles)), bool)
    [lowered] = settled([found], skin, carrying(flight), regions, Terrain(*land), METRIC)
    # From the first tread, the climber's body reaches it before their middle is over the second.
    assert 0.25 < lowered.span()[1][1] < 0.25 + METRIC.step


def test_a_wall_that_jams_a_climb_of_the_survey_is_lowered_and_no_other():
    treads = [*shapes.stairs(4, 0.5, 1), ((-2, 0, -6), (2, 2, -4))]
    _, viewers, _ = staged(FLOOR, shapes.soup(*treads, parapet := ((1, 0, -4), (1.1, 1.5, 0))))
    floors = [Box.spanning(*own[:2], 0, Kind.STEP) for own in (*treads, ((-5, -1, -5), (5, 0, 5)))]
    riser = Box.spanning((-1, 0.5, -2), (1, 1, -1), 0, Kind.WALL)
    side = Box.spanning(*parapet, 0, Kind.WALL)
    lowered, kept = finish(cleared([riser, side], floors, np.empty((0, 3, 3)), viewers))
    assert 0.75 < lowered.span()[1][1] < 0.5 + METRIC.step and kept is side


def test_a_chest_beside_the_foot_of_a_climb_keeps_its_wall():
    treads = [*shapes.stairs(2, 0.5, 1, 8), ((-4, 0, -5), (4, 1, -2))]
    _, viewers, _ = staged(FLOOR, shapes.soup(*treads, chest := ((2.2, 0, 0.25), (2.8, 0.6, 1.4))))
    floors = [
        Box.spanning(*own[:2], 0, Kind.STEP) for own in (*treads, chest, ((-5, -1, -5), (5, 0, 5)))
    ]
    wall = Box.spanning(*chest, 0, Kind.WALL)
    assert finish(cleared([wall], floors, np.empty((0, 3, 3)), viewers))[0] is wall


@pytest.mark.parametrize(
    ("floor", "is_seal", "top"), [(0.77, False, 0.8), (0.7, False, 0.7), (0.7, True, 0.85)]
)
def test_a_table_top_stops_shots_though_its_floor_is_a_hair_low(floor, is_seal, top):
    regions, _, skin = staged(FLOOR, shapes.soup(((0, 0, 0), (1, 0.8, 1))))
    wall, step = (Box.spanning((0, 0, 0), (1, y, 1), 0, Kind.STEP) for y in (0.85, floor))
    found = Found(wall._replace(kind=Kind.WALL), *np.zeros((2, 1), int))
    land = Terrain(*np.zeros((2, len(regions.triangles)), bool))
    [lowered] = settled([found], skin, carrying([step]), regions, land, METRIC, is_seal)
    assert lowered.span()[1][1] == pytest.approx(top, abs=1e-3)


@pytest.mark.parametrize(("is_seal", "top"), [(False, 0.8), (True, 0.99)])
def test_the_seal_for_a_book_is_not_sunk_into_the_counter(is_seal, top):
    counter, book = ((-1, 0, -2), (1, 0.8, 2)), ((-0.3, 0.8, -0.3), (0.3, 0.99, 0.3))
    regions, _, skin = staged(FLOOR, shapes.soup(counter, book))
    way = replace(skin, carries=skin.stops, lids=np.full(len(skin), 1.08))
    found = Found(Box.spanning(*book), *[np.flatnonzero(skin.normals[:, 1] > 0.9)] * 2)
    land = Terrain(*np.zeros((2, len(regions.triangles)), bool))
    floors = [Box.spanning(*counter, 0, Kind.FLOOR)]
    [wall] = settled([found], way, carrying(floors), regions, land, METRIC, is_seal)
    assert wall.span()[1][1] == pytest.approx(top, abs=1e-3)


@pytest.mark.parametrize(("degrees", "is_flight"), [(0, True), (30, False)])
def test_a_sloping_handrail_before_a_post_is_no_flight(degrees, is_flight):
    x, z = np.meshgrid((0, 0.4), (-0.15, 0.15))
    rail = levels.sheet(np.stack([x, 0.45 + z * math.tan(math.radians(degrees)), z], axis=2))
    model = np.concatenate([FLOOR, rail, shapes.soup(((0.4, 0, -2), (3, 0.9, 2)))])
    places = finish(survey(model, METRIC, None))
    floor, post = (places.areas[np.isclose(places.feet[:, 1], y)] for y in (0, 0.9))
    assert np.isin(post, floor).any() == is_flight


@pytest.mark.parametrize(("gap", "end"), [(0.05, 0.07), (0.3, 0)])
@pytest.mark.parametrize("rise", [0, 0.5])
def test_a_floor_runs_on_over_a_crack_but_not_over_a_pit(gap, end, rise):
    low = Box.spanning((-2, -0.3, -1), (0, 0, 1), 0, Kind.FLOOR)
    high = Box.spanning((gap, rise - 0.3, -1), (2, rise, 1), 0, Kind.FLOOR)
    grown, kept = bridged([low, high], [], METRIC)
    assert grown.span()[1][0] == pytest.approx(end, abs=0.005) and kept is high


def test_a_jamb_does_not_grow_toward_the_edge_of_a_floor():
    floor = Box.spanning((-9, -1, -9), (0, 0.1, 9), 0, Kind.FLOOR)
    jamb = Box.spanning((0.02, 0, 0), (1, 2, 0.1))
    floor, jamb = joined([floor, jamb], 0.03)
    assert jamb.span()[0][0] == pytest.approx(0.02) and floor.span()[1][0] > 0.02


@pytest.mark.parametrize(("start", "top"), [(0.2, 1.445), (1.9, 1.4)])
def test_a_sill_grows_up_to_a_wall_on_it_but_not_to_a_jamb_over_its_end(start, top):
    sill = Box.spanning((0, 0, 0), (2, 1.4, 0.05))
    boxes = joined([sill, Box.spanning((start, 1.425, -0.5), (2.2, 3, 0.5), 0.01)], 0.03)
    [sill] = [box for box in boxes if box.yaw == 0]
    assert sill.span()[1][1] == pytest.approx(top)


def test_a_wall_in_a_floor_does_not_grow_out_of_it():
    floor = Box.spanning((0, -0.1, 0), (4, 0, 4), 0, Kind.FLOOR)
    under, over = (
        Box.spanning((0, -0.5, 0), (1, 0, 1)),
        Box.spanning((-1, 0.01, -1), (2, 3, 2), 0.1),
    )
    tops = [box.span()[1][1] for box in joined([floor, under, over], 0.03)]
    assert sorted(tops) == pytest.approx([0, 0, 3])


@pytest.mark.parametrize(("bottom", "added"), [(0, 1), (1.6, 0)])
def test_flush_walls_that_a_player_slides_along_get_one_box_to_lead_them(bottom, added):
    floor = Box.spanning((-9, -1, -9), (9, 0, 9), 0, Kind.FLOOR)
    walls = Box.spanning((0, 0, 0), (4, 3, 0.4)), Box.spanning((-3, bottom, 0), (0.5, 2.9, 0.5))
    boxes = without_snags([*walls, floor], METRIC)
    assert len(boxes) == 3 + added and boxes[0].size.max() == pytest.approx(7 if added else 4)


@pytest.mark.parametrize("is_shut", [True, False])
def test_a_crack_that_the_weld_spares_is_closed_unless_the_model_has_it(is_shut):
    spans = ((-9, 0, 0), (9, 1, 0.08)), ((0, 1.028, -0.2), (0.7, 1.4, 0.04))
    welded = joined([Box.spanning(*span) for span in spans], 0.03)
    model = MeshRays.of(shapes.soup(*spans, *[((0, 0, 0), (1, 1.4, 0.04))] * is_shut))
    closed = without_seams(welded, model, lambda _: False, Config(METRIC, opening=0.03))
    bottoms = [boxes[1].span()[0][1] for boxes in (welded, closed)]
    assert bottoms == pytest.approx([1.028, 0.98 if is_shut else 1.028])


def test_a_crack_between_boxes_that_have_run_on_out_of_the_model_is_closed():
    spans = ((-9, 0, 0), (9, 1, 0.08)), ((0, 1.028, -0.2), (0.7, 1.4, 0.04))
    welded = joined([Box.spanning(*span) for span in spans], 0.03)
    model = MeshRays.of(shapes.soup(((-9, 0, 0), (9, 0.5, 0.08))))
    closed = without_seams(welded, model, lambda _: False, Config(METRIC, opening=0.03))
    assert closed[1].span()[0][1] == pytest.approx(0.98)


def test_walls_with_no_cross_section_in_common_are_not_merged():
    boxes = {n: Box.spanning((n, n, 0), (n + 1.5, n + 1.5, 1)) for n in range(3)}
    assert merging(boxes, {}) is None and merging({n: boxes[n] for n in (0, 1)}, {}).leader


@pytest.mark.parametrize(("is_walled", "is_hole"), [(True, True), (False, False)])
def test_a_floor_that_ends_short_of_a_wall_has_a_hole_but_not_at_a_brink(is_walled, is_hole):
    regions, viewers, skin = staged(FLOOR, *[shapes.soup(((6, 0, -6), (6.3, 3, 6)))] * is_walled)
    x, _, z = skin.points.T
    rows = np.flatnonzero((skin.normals[:, 1] > 0.9) & (x > 5) & (np.abs(z) < 3))
    floor = Box.spanning((-6, -0.2, -6), (5.7, 0, 6), 0, Kind.FLOOR)
    holes = finish(
        holes_in(skin, rows[skin.points[rows, 1] < 1], [floor], regions, viewers, CONFIG)
    )
    assert bool(len(holes)) == is_hole and (holes.points[:, 0] > 5.7).all()


def test_a_flight_is_as_wide_as_its_treads_however_little_of_them_is_trodden():
    regions, _, skin = staged(FLOOR, shapes.skin(*shapes.stairs(5, 0.25, 0.5)))
    trodden = (np.abs(skin.points[:, 0]) < 0.6) & (skin.points[:, 1] > 0.1)
    [flight] = flights(skin, regions, trodden, CONFIG)
    assert flight.width == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize(("taper", "count"), [(0, 1), (2, 0)])
def test_treads_that_taper_toward_their_nosings_are_no_flight(taper, count):
    def tread(n):
        edges = (-n / 2, 3 - taper), (-n / 2 - 0.5, 3)
        return hull(
            np.array([(x, y, z) for z, w in edges for x in (-w, w) for y in (0, n / 4 + 0.25)])
        )

    regions, _, skin = staged(FLOOR, *map(tread, range(5)))
    assert len(list(flights(skin, regions, skin.points[:, 1] > 0.1, CONFIG))) == count


def test_a_slope_under_open_treads_carries_nobody():
    treads = [((-1, 0.25 * n + 0.2, -n / 2 - 0.5), (1, 0.25 * n + 0.25, -n / 2)) for n in range(8)]
    slope = levels.sheet(np.array([[(x, -z / 2 - 0.05, z) for x in (-1, 1)] for z in (0, -4.0)]))
    regions, viewers, skin = staged(FLOOR, shapes.soup(*treads), slope)
    skin = finish(underfoot.with_footing(skin, regions, viewers, CONFIG))
    on_slope = (np.abs(skin.normals[:, 1] - 0.894) < 0.01) & (np.abs(skin.points[:, 0]) < 0.9)
    assert on_slope.sum() > 50 and not skin.carries[on_slope].any()


def test_a_slope_that_bends_a_little_is_one_ramp():
    bends = (0, 0), (-2.3, 0.63), (-4.2, 1.08), (-6.4, 1.72), (-9, 1.72)
    slope = levels.sheet(np.array([[(x, y, z + 4) for x in (-4, 4.0)] for z, y in bends]))
    [[ramp]] = town_fit(np.concatenate([FLOOR, slope]), (0, 0, 5)).ramps
    assert ramp.head - ramp.foot == pytest.approx((0, 1.72, -6.4), abs=0.15)


@pytest.mark.parametrize("flip", [1, -1])
def test_the_skin_faces_the_air_and_knows_its_wall(flip):
    _, _, skin = staged(FLOOR, shapes.soup(WALL)[:, ::flip])
    x, y, z = skin.points.T
    on_wall = (np.abs(x) < 2.5) & (y > 0.5) & (y < 2) & (np.abs(z) < 0.3)
    assert on_wall.sum() > 100 and skin.stops[on_wall].all() and skin.is_wall[on_wall].all()
    assert skin.normals[on_wall, 2] == pytest.approx(np.sign(z[on_wall]))
    assert skin.depths[on_wall] == pytest.approx(0.4, abs=0.01)


@pytest.mark.parametrize(("top", "is_slit"), [(3, True), (1.8, False)])
def test_a_slit_gets_close_spots_but_a_gap_under_a_rail_does_not(top, is_slit):
    spans = ((-3, 0, 0), (3, 1.4, 0.4)), ((-3, 1.7, 0), (3, top, 0.4))
    regions, viewers, skin = staged(FLOOR, shapes.soup(*spans))
    closer = finish(with_slits(skin, regions, viewers, CONFIG))
    assert (closer.spacings.min() < skin.spacings.min() / 2) == is_slit


def test_stairs_give_way_to_a_climber_but_a_stool_and_a_table_do_not():
    furniture = shapes.soup(((3, 0, 0), (3.7, 0.4, 0.8)), ((3.7, 0, 0), (4.7, 0.8, 0.8)))
    regions, viewers, skin = staged(*levels.two_storeys().values(), furniture)
    skin = finish(underfoot.with_footing(skin, regions, viewers, CONFIG))
    (x, y, z), is_sunk = skin.points.T, skin.lids < skin.points[:, 1]
    assert is_sunk[(np.abs(x) < 1) & (y > 1) & (y < 2)].any()
    assert not is_sunk[(x > 3.7) & (y > 0.7) & (z > -1)].any()
    [flight] = flights(skin, regions, skin.carries, CONFIG)
    assert (flight.going, flight.rise, flight.width) == pytest.approx((0.5, 0.5, 2), abs=0.02)
    assert flight.foot == pytest.approx((0, 0, 0), abs=0.02) and len(flight.treads) == 5


@pytest.mark.parametrize("seed", range(5))
def test_the_largest_box_meets_no_cube_and_cannot_grow(seed):
    rng = np.random.default_rng(seed)
    cubes, points = rng.uniform(-5, 5, (2, 3, 300))
    cubes = cubes[:, np.abs(cubes).max(axis=0) > 0.2]
    air, limits = np.vstack([-cubes, cubes]) - 0.1, np.full(6, 4.0)
    extents = largest(points, np.ones(300), air, limits, 0.1)
    assert not (air < extents[:, None]).all(axis=0).any()
    for wider in extents + 1e-6 * np.eye(6):
        assert (wider > limits).any() or (air < wider[:, None]).all(axis=0).any()
    assert largest(points, np.ones(300), air - 9, limits, 0.1) is None


def test_a_box_may_run_on_inside_its_model_but_not_outside():
    regions, _, skin = staged(FLOOR, shapes.soup(WALL))
    outside = Outside(skin, regions, METRIC.radius)
    assert not len(outside.of_wall(Box.spanning((-3, -0.1, -0.2), (3, 3, 0.2)))[0])
    points, _ = outside.of_wall(Box.spanning((-3, 0, -0.2), (4, 3, 0.2)))
    assert len(points) and points[:, 0] == pytest.approx(4)


@pytest.mark.parametrize(("gap", "is_crack"), [(0.04, True), (-0.02, False)])
def test_a_crack_between_two_boxes_is_found_and_an_outline_is_none(gap, is_crack):
    regions, _, skin = staged(FLOOR, shapes.soup(WALL))
    boxes = [Box.spanning((-2.97, 0, -0.2), (0, 3, 0.2)), Box.spanning((gap, 0, -0.2), (3, 3, 0.2))]
    rows = np.flatnonzero((np.abs(skin.normals[:, 2]) > 0.9) & (skin.points[:, 1] > 0))
    x = finish(cracks_in(skin, rows, boxes, regions, CONFIG)).points[:, 0]
    assert bool(len(x)) == is_crack and ((x >= 0) & (x <= gap)).all()


def test_a_railing_is_a_fence_and_a_wall_is_not():
    bars = [((x, 0, 2), (x + 0.03, 1, 2.03)) for x in np.arange(-2, 2, 0.2)]
    _, viewers, _ = staged(FLOOR, shapes.soup(WALL, *bars))
    boxes = [Box.spanning(*WALL), Box.spanning((-2, 0, 2), (2, 1, 2.03))]
    assert [box.kind for box in barriers.fenced(boxes, viewers, 0.1)] == [Kind.WALL, Kind.FENCE]


@pytest.mark.parametrize("as_one", [True, False])
def test_a_clip_stops_a_climber_before_a_low_roof(as_one):
    parts = FLOOR, shapes.ramp(20, 5.5), shapes.soup(((-4, 3, -6), (4, 3.3, 0)))
    fit, bodies = fitted(*[np.concatenate(parts)] if as_one else parts)
    x, y, _ = end_of(bodies, (0, 0, 1), (0, 0, -5))
    assert Kind.CLIP in fit.welded.level.kinds and abs(x) < 0.01 and 0.8 < y < 1.35


@pytest.mark.parametrize("spare", [0.08, 0.2])
def test_a_way_with_little_headroom_stays_open_between_two_kerbs(spare):
    kerbs = [((x, 0, -3), (x + 1, 0.25, 0)) for x in (-3, 2)]
    roof = (-3, METRIC.eye + spare, -2), (3, 2.5, 2)
    _, viewers, _ = staged(FLOOR, shapes.soup(roof, *kerbs, ((-3, 0, 1), (-2, 0.06, 2))))
    found = Level.of(box for _, box in barriers.clips(Level.of([Box.spanning(*roof)]), viewers))

    def is_clipped(x):
        head = np.array([x, METRIC.eye - 0.1, -0.2])
        return found.distances(np.arange(len(found)), head).min() < METRIC.radius

    assert [is_clipped(x) for x in (-2.1, 0, 2.1)] == [True, False, True]


def test_the_sky_is_a_shell_that_nothing_comes_near():
    def sky(radius):
        return site.sky_of(np.concatenate([FLOOR, levels.globe(radius, 12, 6, -1.5)]), METRIC)

    assert sky(50)[len(FLOOR) :].all() and not sky(50)[: len(FLOOR)].any()
    assert not sky(14).any()


def test_a_sky_that_is_fitted_alone_gets_nothing():
    fit = finish(auto_fit([Piece("Sky", levels.globe(90, 12, 6, -1.5))], CONFIG, 0.0, FLOOR))
    assert fit.boxes == [[]] and fit.is_good


def test_too_large_a_level_is_refused_before_the_survey():
    job = auto_fit([Piece("Town", town() * 40)], CONFIG)
    with pytest.raises(BadInput, match=r'times as large.*"Town".*scale'):
        assert max(job) < 0.01


def house(at=0.0):
    """At an angle to the town, with a door in its front and a slit in its back."""
    spans = [
        *(((x, 0, -2.5), (x + 0.4, 2.8, 2.5)) for x in (-3, 2.6)),
        *(((a, 0, 2.1), (b, 2.8, 2.5)) for a, b in ((-2.6, -0.4), (0.4, 2.6))),
        ((-0.4, 2.1, 2.1), (0.4, 2.8, 2.5)),
        *(((a, 0, -2.5), (b, 2.8, -2.1)) for a, b in ((-2.6, -0.6), (0.6, 2.6))),
        *(((-0.6, a, -2.5), (0.6, b, -2.1)) for a, b in ((0, 1.45), (1.7, 2.8))),
        ((-3, 2.8, -2.5), (3, 3.1, 2.5)),
    ]
    return shapes.placed(shapes.skin(*spans), 0.3 + at / 7, (at, 0, 0))


def town():
    tower = levels.globe(2.5, 14, 5, 0) + np.array([0, 0, 7])
    return np.concatenate(
        [shapes.soup(((-9, -0.2, -5), (9, 0, 11))), house(-4.5), house(4.5), tower]
    )


def town_fit(triangles, spawn=(0, 0, -4), **options):
    return finish(auto_fit([Piece("Town", triangles)], replace(CONFIG, **options), spawns=[spawn]))


def lines(fit):
    return level_text(fit.welded.level).splitlines()


@pytest.fixture(scope="module")
def usual():
    return town_fit(town())


def assert_open(fit):
    """The door and the slit of a house, to within 2 cm."""
    walls, yaw = World(fit.welded.level, METRIC).walls, 0.3 + 4.5 / 7
    for way, aims in ((1, [(-0.38, 1), (0.38, 1)]), (-1, [(-0.58, 1.47), (0.58, 1.68)])):
        origins = turn([(*aim, 0) for aim in aims], yaw) + np.array([4.5, 0, 0])
        assert (walls.cast(origins, turn((0, 0, way), yaw)).distances > 3).all()


def test_a_house_is_a_box_for_each_wall_and_each_is_named(usual):
    names = [
        name
        for box, name in zip(usual.boxes[0], usual.names[0])
        if abs(box.center[0] - 4.5) < 3.5 and box.center[2] < 3.5
    ]
    assert len(names) <= 11 and {"Wall", "Lintel", "Sill", "Roof"} <= set(names)
    assert usual.is_good
    assert_open(usual)


def test_the_foot_of_a_round_wall_gets_no_slab_in_the_floor(usual):
    walls = [box for box in usual.boxes[0] if box.kind == Kind.WALL and box.span()[1][1] < 0.1]
    assert not [box for box in walls if abs(math.remainder(box.yaw, math.pi / 2)) > 0.01]


def test_the_order_of_the_faces_does_not_show(usual):
    assert lines(town_fit(np.random.default_rng(0).permutation(town())[:, [1, 2, 0]])) == lines(
        usual
    )


def test_an_edit_changes_only_the_boxes_around_it(usual):
    moved = town()
    moved[(moved == moved[-20, 0]).all(axis=2)] += (0.01, 0, 0)  # on the tower
    after = set(lines(town_fit(moved)))
    houses = [row for row, line in enumerate(lines(usual)) if '"center"' in line]
    changed = [line for line in np.take(lines(usual), houses) if line not in after]
    assert all(json.loads(line.rstrip(","))["center"][2] > 4 for line in changed)


def test_a_budget_coarsens_and_keeps_the_openings(usual):
    budget = len(lines(usual)) - 2 - 10
    fit = town_fit(town(), budget=budget)
    assert len(lines(fit)) - 2 <= budget and not fit.warnings
    assert_open(fit)


def test_a_budget_that_cannot_be_met_says_so():
    fit = town_fit(town(), budget=5)
    assert f"takes {len(lines(fit)) - 2}." in fit.warnings[0] and fit.verdict.reach > 0.99
    assert_open(fit)
