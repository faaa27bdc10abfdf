"""Heaps and mounds that players climb and take cover behind. In metres."""

import math
from dataclasses import replace

import numpy as np
import pytest

from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import STOPS_SHOTS
from addon.core.level import Box, Level, turn
from addon.fitting import underfoot
from addon.fitting.config import Config
from addon.fitting.cover import Found
from addon.fitting.crests import in_crests
from addon.fitting.pipeline import Piece, auto_fit
from addon.simulation.bodies import UP
from addon.simulation.rays import BoxRays, MeshRays, unit
from tests.checks.judge.buildings import SCALES
from tests.fitting import shapes
from tests.fitting.test_buildings import walked
from tests.fitting.test_levels import end_of, fitted
from tests.fitting.test_structure import CONFIG, FLOOR, staged

pytestmark = pytest.mark.once

FIELD = shapes.soup(((-12, -0.3, -12), (12, 0, 12)))


def mound(degrees, height, rough=0.0, sides=20, rings=2):
    shares, angles = np.linspace(0, 1, rings), np.arange(sides) * math.tau / sides
    radii = 1.2 + np.outer(1 - shares, 0 * angles + height / math.tan(math.radians(degrees)))
    radii *= 1 + np.random.default_rng(0).uniform(-rough, rough, radii.shape)
    points = radii[..., None] * turn((1, 0, 0), angles) + UP * height * shares[:, None, None]
    a, b = points, np.roll(points, -1, axis=1)
    top = np.stack([a[-1], b[-1], 0 * a[-1] + UP * height], axis=1)
    quads = np.stack([a[:-1], b[:-1], b[1:], a[:-1], b[1:], a[1:]], axis=2)
    return np.concatenate([quads.reshape(-1, 3, 3), top, FIELD])


def leaked(fit, model):
    """The share of the shots across the field, well within the model's cover, that pass."""
    rng, rays = np.random.default_rng(0), MeshRays.of(model)
    starts, ends = turn((10, 0, 0), rng.uniform(0, math.tau, (2, 20_000)))
    starts, ends = starts + UP * 1.65, ends + np.outer(rng.uniform(0.5, 1.65, len(ends)), UP)
    at = np.flatnonzero(rays.crosses(starts, ends))
    at = at[rays.goes_alike(starts[at], ends[at], at >= 0, 0.23)]
    boxes = BoxRays(fit.welded.level, STOPS_SHOTS)
    return np.isinf(boxes.cast(starts[at] * SCALES[GAME], unit(ends - starts)[at]).distances).mean()


def test_a_rough_heap_is_climbed_and_is_cover():
    model = mound(22, 1.8, rough=0.03, sides=14, rings=5)
    fit, end = walked(model, GAME, (9, 0, 0), (0, 1.8, 0))
    assert end == pytest.approx((0, 1.8, 0), abs=0.15) and leaked(fit, model) < 0.005


def test_a_gentle_round_mound_takes_no_ramp_for_each_facet():
    fit, end = walked(model := mound(20, 2), GAME, (9, 0, 0), (0, 2, 0))
    assert end == pytest.approx((0, 2, 0), abs=0.15) and leaked(fit, model) < 0.005
    assert len(fit.welded.level) < 200 and not fit.ramps[0]


def hipped(rise, eaves):
    a, b, c, d = np.array([(6, eaves, 4), (6, eaves, -4), (-6, eaves, -4), (-6, eaves, 4)])
    east, west = (np.array([x, eaves + rise, 0]) for x in (2, -2))
    faces = (a, b, east), (b, c, west), (b, west, east), (c, d, west), (d, a, east), (d, east, west)
    house = shapes.soup(((-5.6, -0.2, -3.6), (5.6, eaves - 0.01, 3.6)))
    return np.concatenate([faces, [(a, c, b), (a, d, c)], house, FIELD])


def test_a_gentle_hipped_bank_takes_few_boxes():
    fit, end = walked(hipped(1.2, 0), GAME, (9, 0, 6), (0, 1.2, 0))
    assert end == pytest.approx((0, 1.2, 0), abs=0.15) and len(fit.welded.level) < 30


def test_a_steeper_one_is_still_cover():
    fit, end = walked(model := hipped(1.6, 0), GAME, (9, 0, 6), (0, 1.6, 0))
    assert end == pytest.approx((0, 1.6, 0), abs=0.15) and leaked(fit, model) < 0.005


def test_a_steep_hipped_roof_takes_few_boxes_and_still_carries():
    fit, bodies = fitted(hipped(3, 3))
    assert len(fit.welded.level) < 45 and fit.is_good
    assert end_of(bodies, (5.5, 3.4, 3.5), (0, 6, 0)) == pytest.approx((0, 6, 0), abs=0.3)


@pytest.mark.parametrize(("drop", "inset"), [(0.2, 0), (0.4, 0.33)])
def test_the_wall_in_a_tread_stands_back_from_ground_over_a_step_below(drop, inset):
    regions, viewers, skin = staged(FLOOR, shapes.ramp(20))
    skin = finish(underfoot.with_footing(skin, regions, viewers, CONFIG))
    leaks = skin.take(np.flatnonzero(skin.carries & (skin.normals[:, 1] < 0.95))[:1])
    leaks = replace(leaks, points=np.array([(0, 1.0, 1)]))
    tread, far = (Box.spanning((x - 1, 0.8, -1), (x + 1, 1, 1)) for x in (0, 9))
    carriers = BoxRays(Level.of([tread, Box.spanning((-1, 0, -1), (1, 1 - drop, 3))]), STOPS_SHOTS)
    tops = [Found(box, *np.zeros((2, 1), int)) for box in (tread, far)]
    [wall] = in_crests(tops, leaks, carriers, METRIC)
    assert wall.box.span()[1] == pytest.approx((1, 1, 1 - inset), abs=0.03)


@pytest.mark.parametrize(
    ("height", "yaw", "foot", "half"),
    [(0.7333, 3.208, 7.016, 9.316), (1.2218, 3.034, 9.049, 9.883)],
)
def test_the_side_of_a_plain_ramp_is_no_climb_that_its_walls_stop(height, yaw, foot, half):
    run = 3 * height
    landing = shapes.soup(((-1.25, 0, -run - 1.5), (1.25, height, -run)))
    bank = np.concatenate([shapes.ramp(18.43, run) * (1.25, 1, 1), landing])
    floor = shapes.soup(((-half, -0.3, -half), (half, 0, half)))
    models = {"Bank": turn(bank + np.array([0, 0, foot]), yaw), "Floor": floor}
    pieces = [Piece(name, own * SCALES[GAME]) for name, own in models.items()]
    assert finish(auto_fit(pieces, Config(GAME), 0.0)).is_good
