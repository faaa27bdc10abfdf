"""Things with no planes get a few boxes, unless a way leads through them or up them."""

import math
from itertools import product

import numpy as np
import pytest

from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import STOPS_SHOTS
from addon.core.level import turn
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit
from addon.fitting.shapes import has_planes, is_rough
from addon.simulation.bodies import UP
from addon.simulation.rays import BoxRays, unit
from tests.benchmarks.courses import hull
from tests.checks.judge.buildings import SCALES
from tests.fitting import levels, shapes
from tests.fitting.score import score
from tests.fitting.test_levels import end_of, fitted

pytestmark = pytest.mark.once

BAG = 0.6, 0.24, 0.4


def fir():
    """Hollow, and made of loose branches with chinks between them."""
    branches = []
    for tier, (top, out) in enumerate(zip(np.linspace(1.4, 5, 7), np.linspace(1.9, 0.5, 7))):
        corners = np.array(
            [(out - 0.5, top, 0), (out, top - 1.4, -out / 4), (out, top - 1.4, out / 4)]
        )
        branches += [turn(corners, (n + tier / 2) * math.tau / 12) for n in range(12)]
    return np.array(branches)


def fern():
    """Its broad fronds cut through each other, and there is room to stand under them."""
    frond = levels.sheet(
        np.array([[(x, y, z) for z in (-1.8, 1.8)] for x, y in ((-0.6, 0), (1.2, 3.6), (3.8, 1))])
    )
    return np.concatenate(
        [shapes.placed(frond, n * math.tau / 12, (0, n % 3 / 4, 0)) for n in range(12)]
    )


def boulder():
    """Too large for a small piece, and too steep to climb."""
    soup = shapes.weathered(levels.globe(3.2, 24, 8, 0) * (1, 1.6, 1), 0.25)
    return soup - (0, soup[..., 1].min(), 0)


def statue():
    """Its foot lies in a low heap, which can be walked on."""
    heap = levels.globe(1.5, 12, 3, 0) * (1, 0.4, 1)
    return np.concatenate([heap, levels.rock(0.6, 16) * (1, 2.5, 1) + (0, 1.8, 0)])


def arch():
    around, along = np.meshgrid(np.linspace(0, math.tau, 13), np.linspace(0, math.pi, 13))
    out = 1.7 + 0.7 * np.cos(around)
    ring = out * np.cos(along), 2 * out * np.sin(along) ** 0.7, 0.7 * np.sin(around)
    return shapes.weathered(levels.sheet(np.stack(ring, axis=-1)), 0.15)


def mound():
    return levels.globe(2.5, 16, 5, 0.8) - (0, 2.5 * math.sin(0.8), 0)


@pytest.mark.parametrize(("make", "most"), [(fir, 12), (fern, 20), (statue, 12), (boulder, 20)])
def test_it_takes_a_few_boxes_and_still_stops_the_player(make, most):
    fit, bodies = fitted(soup := make(), plane=0.0)
    assert len(fit.boxes[0]) <= most and not fit.ramps[0]
    assert max(score(soup, fit.boxes[0], 2 * METRIC.radius)) < 0.05
    path = bodies.path(bodies.walk((6, 0, 0), (0, 0, 0), wait=0.5))
    assert np.hypot(*path[:, ::2].T).min() > 0.6


@pytest.mark.parametrize(
    ("own", "spawns"), [({"tolerance": 0.15}, []), ({"detail": 0.5}, []), ({}, [(5, 0, 0)])]
)
def test_a_boulder_is_fitted_closely_if_asked_or_near_a_spawn(own, spawns):
    fit = finish(auto_fit([Piece("", boulder(), **own)], Config(METRIC), 0.0, spawns=spawns))
    assert fit.by_structure == [True]
    assert score(boulder(), fit.boxes[0], METRIC.radius).leak < 0.05


@pytest.mark.parametrize(("make", "goal"), [(arch, (0, 0, -3)), (mound, (0, 0.7, 0))])
def test_a_way_through_it_or_up_it_is_kept(make, goal):
    soup = make()
    assert not has_planes(soup) and not is_rough(soup, METRIC)
    end = end_of(fitted(soup, plane=0.0)[1], (0, 0, 3), goal)
    assert end == pytest.approx(goal, abs=METRIC.radius)


@pytest.mark.parametrize("avatar", [GAME, METRIC])
def test_shots_do_not_pass_well_under_the_top_of_a_rock(avatar):
    scale, rng, shares = SCALES[avatar], np.random.default_rng(0), []
    for _ in range(4):
        rock = hull(unit(rng.normal(size=(30, 3))) * rng.uniform(1.4, 2, 3))
        fit, _ = fitted(rock * scale, avatar=avatar, plane=0.0)
        top = rock.reshape(-1, 3)[rock[..., 1].argmax()]
        ways = turn((1, 0, 0), np.arange(16) * np.pi / 8)
        starts = (top - 5 * ways) * scale - UP * avatar.radius / 2
        shares.append(np.isinf(BoxRays(fit.welded.level, STOPS_SHOTS).cast(starts, ways).distances))
    assert np.mean(shares) < 0.05


def test_a_ramp_of_loose_planks_is_no_foliage():
    plank = levels.sheet(np.array([[(x, z / 3, z) for x in (-1, 1)] for z in (0, 0.28)]))
    planks = [shapes.placed(plank, 0, (0, n / 10, 0.3 * n)) for n in range(14)]
    assert not is_rough(np.concatenate(planks), METRIC)


def test_a_dome_of_loose_panels_is_no_foliage():
    dome = levels.globe(9, 10, 3, 0)
    middles = dome.mean(axis=1, keepdims=True)
    assert not is_rough((middles + 0.99 * (dome - middles))[:, ::-1], METRIC)


@pytest.mark.parametrize(("sides", "is_built"), [(4, True), (16, False)])
def test_a_hipped_roof_has_planes_and_a_cone_has_none(sides, is_built):
    assert has_planes(turn(levels.globe(5, sides, 1, 0), 0.3)) == is_built


def test_a_coarser_boulder_takes_no_more_boxes_than_a_small_one():
    fit = finish(auto_fit([Piece("", boulder() * 1.4, detail=2)], Config(METRIC), 0.0))
    assert len(fit.boxes[0]) <= 12


def sandbags(gap, without=None):
    """Five courses of five, each 0.6 by 0.24 by 0.4. Their bevels leave chinks."""
    half, signs = np.array([0.3 - gap / 2, 0.125, 0.2]), product((-1, 1), repeat=3)
    bag = hull(np.array([(half - 0.08 * (1 - axis)) * own for own in signs for axis in np.eye(3)]))
    rows = [own for own in product(range(5), range(5)) if own != without]
    return np.concatenate([bag + np.multiply((n + up % 2 / 2, up + 0.5, 0), BAG) for n, up in rows])


def passed(fit, starts, scale):
    rays = BoxRays(fit.welded.level, STOPS_SHOTS)
    return np.isinf(rays.cast(starts * scale, np.array([0, 0, 1.0])).distances).mean()


@pytest.mark.parametrize(("avatar", "gap"), [(GAME, 0.02), (METRIC, 0.004), (METRIC, 0.012)])
def test_the_chinks_between_sandbags_neither_thin_nor_part_their_wall(avatar, gap):
    fit, _ = fitted(sandbags(gap) * SCALES[avatar], avatar=avatar, plane=0.0)
    assert len(fit.boxes[0]) <= 3 and not fit.warnings
    assert min(box.size.min() for box in fit.boxes[0]) > 0.24 * SCALES[avatar]
    starts = np.random.default_rng(0).uniform((0.1, 0.05, -1), (2.6, 0.95, -1), (500, 3))
    assert passed(fit, starts, SCALES[avatar]) == 0


@pytest.mark.parametrize("avatar", [GAME, METRIC])
def test_a_loophole_between_sandbags_stays_open(avatar):
    fit, _ = fitted(sandbags(0.01, without=(2, 3)) * SCALES[avatar], avatar=avatar, plane=0.0)
    assert passed(fit, np.array([(x, 0.84, -1) for x in (1.4, 1.5, 1.6)]), SCALES[avatar]) == 1
