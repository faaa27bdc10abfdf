"""What a designer would give no box, and what only looks like it."""

import numpy as np
import pytest

from addon.core.avatar import METRIC
from addon.core.jobs import finish
from addon.core.kinds import CARRIES, STOPS_SHOTS, Kind
from addon.core.level import Box
from addon.core.triangles import NO_TRIANGLES
from addon.fitting import local, underfoot
from addon.fitting.holes import holes_in
from addon.fitting.largest import grown
from addon.fitting.openings import with_slits
from addon.fitting.pipeline import Piece
from addon.fitting.regions import regions_of
from addon.simulation.bodies import UP
from addon.simulation.rays import BoxRays
from tests.fitting import levels, shapes
from tests.fitting.test_levels import fitted
from tests.fitting.test_structure import CONFIG, FLOOR, WALL, staged, town_fit, walls_of


@pytest.mark.parametrize(("z", "carries"), [(0.2, False), (2, True)])
def test_a_skirting_carries_nobody_but_a_batten_in_the_open_does(z, carries):
    regions, viewers, skin = staged(FLOOR, shapes.soup(WALL, ((-2, 0, z), (2, 0.1, z + 0.1))))
    skin = finish(underfoot.with_footing(skin, regions, viewers, CONFIG))
    on_top = np.isclose(skin.points[:, 1], 0.1) & (skin.normals[:, 1] > 0.9)
    assert on_top.any() and skin.carries[on_top].any() == carries


@pytest.mark.parametrize(("z", "is_hole"), [(0.22, False), (2, True)])
def test_a_hole_is_patched_only_where_a_player_gets_over_it(z, is_hole):
    regions, viewers, skin = staged(FLOOR, shapes.soup(WALL))
    spans = ((-6, -1, -6), (6, 0, z)), ((-6, -1, z + 0.1), (6, 0, 6))
    boxes = [Box.spanning(*span, kind=Kind.FLOOR) for span in spans]
    x, y, _ = skin.points.T
    rows = np.flatnonzero((skin.normals[:, 1] > 0.9) & (y < 0.1) & (np.abs(x) < 2))
    assert bool(len(finish(holes_in(skin, rows, boxes, regions, viewers, CONFIG)))) == is_hole


@pytest.mark.parametrize(("half", "is_slit"), [(2, True), (0.4, False)])
def test_a_loophole_in_a_wall_is_a_slit_but_a_chink_in_a_stack_is_not(half, is_slit):
    spans = np.clip(shapes.pierced(-0.15, 0.15, 1.45, 1.75, 0.9), (-half, 0, 0), (half, 3, 1))
    regions, viewers, skin = staged(FLOOR, shapes.placed(shapes.skin(*spans), np.radians(9)))
    closer = finish(with_slits(skin, regions, viewers, CONFIG))
    assert (closer.spacings.min() < skin.spacings.min() / 2) == is_slit


def test_a_loophole_at_the_end_of_a_wall_stays_open():
    hall = shapes.soup(((-12, -0.2, -12), (12, 0, 12)))
    wall = shapes.skin(*shapes.pierced(1.4, 1.7, 1.45, 1.75))
    walls = BoxRays(town_fit(np.concatenate([hall, wall])).welded.level, STOPS_SHOTS)
    clear = [(x, y, -3) for x in (1.44, 1.66) for y in (1.49, 1.71)]
    assert (walls.cast(clear, (0, 0, 1)).rows < 0).all()
    assert (walls.cast([(1.85, 1.6, -3), (1.25, 1.6, -3)], (0, 0, 1)).rows >= 0).all()


@pytest.mark.parametrize(("y", "z", "boxes"), [(0.5, 0.35, 1), (1.2, 0, 2)])
def test_a_scrap_beside_a_box_gets_none_but_a_rail_above_it_does(y, z, boxes):
    rail = (-0.2, y, z - 0.05), (0.2, y + 0.08, z + 0.05)
    regions, _, skin = staged(FLOOR, shapes.soup(((-2, 0, -0.2), (2, 1, 0.2)), rail))
    cover = walls_of(skin, regions)
    cover.leave(np.flatnonzero(skin.points[:, 1] < 0.01))
    assert len(finish(cover.boxes())) == boxes


def tower(sides):
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    rim = np.column_stack([3 * np.cos(angles), 0 * angles, 3 * np.sin(angles)])
    return levels.sheet(np.stack([rim, rim + 3 * UP]))


@pytest.mark.parametrize(("sides", "is_facet"), [(8, False), (48, True)])
def test_the_sides_of_a_round_tower_are_facets(sides, is_facet):
    assert (regions_of(tower(sides), 1e-4).is_facet == is_facet).all()


def test_a_round_tower_is_one_ring_of_segments_on_its_floor():
    fit, _ = fitted(np.concatenate([FLOOR, tower(48)]))
    level = fit.welded.level
    is_wall = level.bounds[1][:, 1] > 0.1
    assert fit.is_good and is_wall.sum() <= 16
    assert (level.bounds[1][is_wall, 1] > 1).all()


@pytest.mark.parametrize(("size", "boxes"), [(0.05, 1), (0.4, 2)])
def test_a_speck_far_from_any_box_gets_none(size, boxes):
    thing = shapes.soup(((3, 1, 3), (3 + size, 1 + size, 3 + size)))[:2]
    regions, _, skin = staged(FLOOR, shapes.soup(((-2, 0, -0.2), (2, 1, 0.2))), thing)
    cover = walls_of(skin, regions)
    cover.leave(np.flatnonzero((skin.points[:, 1] < 0.01) | (skin.normals[:, 0] > 0.9)))
    assert len(finish(cover.boxes())) == boxes


def test_a_wall_does_not_grow_up_under_sloping_ground_into_a_climbers_way():
    slope = shapes.ramp(35, 5, closed=False) * (2, 1, 1)
    regions, viewers, skin = staged(FLOOR, slope)
    skin = finish(underfoot.with_footing(skin, regions, viewers, CONFIG))
    skin = underfoot.as_ground(skin, skin.normals[:, 1] > 0.7, viewers, CONFIG)
    cover = walls_of(skin, regions)
    rise = np.tan(np.radians(35))
    view = cover.view(np.array([0, 2.5 * rise - 1, -2.5]), 0.0, np.full(6, 2.0))
    above = view.air[:, view.air[4] > 0.5]  # less the air under the sheet
    top = grown(np.full(6, 0.2), above, view.limits, (4,))[4] + view.origin[1]
    assert top < (2.3 - METRIC.radius) * rise + METRIC.step


@pytest.mark.parametrize(("short", "is_hole"), [(0.15, False), (0.8, True)])
def test_a_floor_may_end_a_little_short_of_a_brink_and_no_more(short, is_hole):
    regions, viewers, skin = staged(FLOOR)
    x, _, z = skin.points.T
    rows = np.flatnonzero((skin.normals[:, 1] > 0.9) & (x > 5) & (np.abs(z) < 3))
    floor = Box.spanning((-6, -0.2, -6), (6 - short, 0, 6), kind=Kind.FLOOR)
    assert bool(len(finish(holes_in(skin, rows, [floor], regions, viewers, CONFIG)))) == is_hole


def test_a_speck_that_the_designer_points_at_gets_its_box():
    model = np.concatenate([FLOOR, shapes.soup(((1, 0, 1), (1.2, 0.8, 1.2)))])
    stage = local.stage_of(Piece("", model), NO_TRIANGLES, None, CONFIG)
    top = stage.regions.triangles[..., 1].min(axis=1).argmax()
    fit = finish(local.fitted(stage, local.behind(stage.regions, top, -UP, CONFIG), CONFIG))
    assert any(CARRIES[box.kind] for box in fit.proposal.boxes)
