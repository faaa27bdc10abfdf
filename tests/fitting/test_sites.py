"""Houses, ditches and rocks, and the land that they stand on. In metres."""

import numpy as np
import pytest

from addon.checks.finding import CUT_OPENING
from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import CARRIES, STOPS_SHOTS, Kind
from addon.core.level import Level
from addon.core.triangles import normals_and_areas
from addon.fitting.config import Config
from addon.fitting.ledges import are_ledges
from addon.fitting.pipeline import Piece, auto_fit
from addon.fitting.terrain import terrain_of
from addon.simulation.bodies import UP
from addon.simulation.rays import BoxRays, MeshRays
from tests.benchmarks.sites import Site
from tests.checks.judge.buildings import SCALES
from tests.fitting import lands, levels, shapes
from tests.fitting.test_levels import end_of, fitted
from tests.fitting.test_together import GROUND

pytestmark = pytest.mark.once

THICK_LAND = shapes.soup(((-9, -3, -9), (9, 0, 9)))
FIELD = shapes.soup(((-22, -3, -22), (22, 0, 22)))


@pytest.mark.parametrize(("spawns", "kind"), [([(0, 0, 0)], Kind.FLOOR), ([], Kind.SOLID)])
def test_a_thick_slab_of_land_is_solid_only_if_players_may_walk_around_it(spawns, kind):
    pieces = [Piece("Land", THICK_LAND), Piece("Hut", lands.hut())]
    fit = finish(auto_fit(pieces, Config(METRIC), 0.0, spawns=spawns))
    assert [box.kind for box in fit.boxes[0]] == [kind] and fit.is_good


def test_the_flat_banks_of_a_ditch_are_no_holes_in_the_ground():
    def height(x, z):
        ditch = 1.3 * (3 - np.abs(z)).clip(0, 1) * (8 - np.abs(x)).clip(0, 4) / 4
        return lands.rolling(x, z) * (np.abs(np.abs(z) - 2.5) - 0.5).clip(0, 2) / 3 - ditch

    assert terrain_of(lands.field(height, 20, 20), METRIC).ground.all()


def soup_of(parts):
    corners = [
        loop.vert.co[:] for own in parts for three in own.calc_loop_triangles() for loop in three
    ]
    return np.reshape(corners, (-1, 3, 3))[..., [0, 2, 1]] * (1, 1, -1)


def house(seed):
    """The first of a site, as one mesh."""
    return soup_of(own for name, own in Site(seed).parts.items() if name.startswith("House 0"))


def test_no_floor_runs_on_over_a_hollow_between_two_yards():
    (site := Site(149)).land()
    land, scale = soup_of([site.parts.pop("Land")]) * SCALES[GAME], SCALES[GAME]
    built = soup_of(own for name, own in site.parts.items() if name not in site.cuts) * scale
    spawn = np.array([14, site.height(np.array([14, -14])), 14]) * scale
    pieces = [Piece("Land", land, takes_ground=True), Piece("Yards", built, takes_ground=True)]
    fit = finish(auto_fit(pieces, Config(GAME), None, spawns=[tuple(spawn)]))
    feet = land.mean(axis=1)
    feet = feet[MeshRays.of(built).is_clear(feet, 2 * GAME.eye)]
    drops = BoxRays(fit.welded.level, CARRIES).cast(feet + UP * GAME.eye, -UP).distances
    assert len(feet) > 1000 and drops.min() > GAME.eye - GAME.step


@pytest.mark.parametrize("seed", [15, 17])
def test_the_floor_beside_a_stairwell_does_not_hang_into_the_room_below(seed):
    fit, _ = fitted(soup := house(seed), plane=0.0)
    eyes = fit.played + UP * METRIC.eye
    faces, ceilings = MeshRays.of(soup).cast(eyes, UP, 2)
    is_level = (faces >= 0) & (np.ptp(soup[faces, :, 1], axis=1) < 0.01)
    walls = BoxRays(fit.welded.level, STOPS_SHOTS).cast(eyes[is_level], UP).distances
    assert is_level.sum() > 100 and np.mean(ceilings[is_level] - walls > METRIC.radius) < 0.02


@pytest.mark.parametrize(
    ("heights", "is_ledge"),
    [((0, 0, 0.5, 0.5), True), ((0, 0, 0.25, 0.25), False), ((0, 0.5, 1, 1), False)],
)
@pytest.mark.parametrize("lean", [0, 0.3])
def test_only_a_high_riser_that_is_alone_is_a_ledge(heights, is_ledge, lean):
    edges = -3, -0.5, 0, 0.5, 3
    treads = [((x, -1, -2), (edges[n + 1], heights[n], 2)) for n, x in enumerate(edges[:-1])]
    soup, edge = shapes.soup(*treads), np.array([(0, heights[2], 0)])
    soup[..., 0] += lean * (soup[..., 1] - heights[2])
    model = MeshRays.of(soup), normals_and_areas(soup)[0]
    assert are_ledges(edge, np.array([(1.0, 0, 0)]), *model, METRIC) == [is_ledge]


def test_only_the_top_of_a_table_carries():
    legs = [((x, 0, z), (x + 0.06, 0.72, z + 0.06)) for x in (0.05, 0.69) for z in (0.05, 1.29)]
    fit, _ = fitted(GROUND, shapes.soup(((0, 0.72, 0), (0.8, 0.77, 1.4)), *legs))
    assert sorted(box.kind for box in fit.boxes[1]) == sorted([Kind.SOLID] + [Kind.WALL] * 4)


@pytest.mark.parametrize("avatar", [METRIC, GAME])
def test_a_rock_that_is_nearly_buried_is_walked_over(avatar):
    rock, scale = levels.rock(2, 12) * (1, 0.7, 1) - (0, 0.7, 0), SCALES[avatar]
    fit, bodies = fitted(GROUND * scale, rock * scale, avatar=avatar)
    start, top = np.array([(0, 0, 4), (0, 0.7, 0)]) * scale
    assert end_of(bodies, start, top) == pytest.approx(top, abs=avatar.radius)
    assert not fit.by_structure[1]


def test_a_rock_whose_foot_can_be_climbed_is_not_raised_into_the_way():
    rock = soup_of([Site(170).parts["Rocks 2 rock 4"]])
    half_buried, on_top = (
        fitted(FIELD + UP * y, rock)[0].boxes[1] for y in (0, rock[..., 1].min())
    )
    tops = [Level.of(boxes).bounds[1][:, 1].max() for boxes in (half_buried, on_top)]
    assert tops[0] < tops[1] - 0.01


def test_a_small_way_over_a_rock_is_kept():
    rock = soup_of([Site(179).parts["Rocks 1 rock 1"]])
    fit, _ = fitted(FIELD * SCALES[GAME], rock * SCALES[GAME], avatar=GAME)
    assert Kind.STEP in {box.kind for box in fit.boxes[1]}


def test_nobody_is_told_to_cut_a_ramp_that_hangs_into_a_way():
    fit, _ = fitted(house(101) * SCALES[GAME], avatar=GAME, plane=0.0)
    sealed = [own for own in fit.verdict.reasons if own.code == "sealed-opening"]
    assert sealed and all("resize the Ramp" in own.message for own in sealed)
    assert CUT_OPENING not in [own.fix for own in sealed]
