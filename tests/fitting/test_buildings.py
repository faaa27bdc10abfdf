"""Buildings that are small enough for a lattice, and that one would not do for. In metres."""

import math

import numpy as np
import pytest

from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import STOPS_SHOTS
from addon.core.level import turn
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit
from addon.fitting.shapes import is_shelter
from addon.simulation.bodies import Bodies
from addon.simulation.rays import BoxRays
from addon.simulation.world import Ground, World
from tests.checks.judge.buildings import SCALES, WALLS
from tests.fitting import shapes
from tests.fitting.test_levels import end_of

pytestmark = pytest.mark.once


def walked(model, avatar, *stops, has_spawn=True):
    """The fit, and where a player ends who walks along the stops on it."""
    scale, stops = SCALES[avatar], np.array(stops) * SCALES[avatar]
    pieces, spawns = [Piece("Building", model * scale)], [(*stops[0],)] * has_spawn
    fit = finish(auto_fit(pieces, Config(avatar), spawns=spawns))
    return fit, end_of(Bodies(World(fit.welded.level, avatar, Ground(None))), *stops) / scale


def tilted(model, degrees):
    """What lies between z = 0 and z = -10 rises toward -Z."""
    rises = (-model[..., 2:]).clip(0, 10) * math.tan(math.radians(degrees))
    return model + rises * (0, 1, 0)


@pytest.mark.parametrize("has_spawn", [True, False])
@pytest.mark.parametrize("degrees", [2, 3.5, 6, 10])
def test_a_gentle_floor_is_walked_up(degrees, has_spawn):
    floor = shapes.skin(*(((-2, -0.3, a), (2, 0, b)) for a, b in ((-11, -10), (-10, 0), (0, 1))))
    stops = (0, 0, 0.5), (0, 0, -10.5)
    fit, end = walked(tilted(floor, degrees), GAME, *stops, has_spawn=has_spawn)
    assert fit.is_good
    assert end == pytest.approx((0, 10 * math.tan(math.radians(degrees)), -10.5), abs=0.06)


@pytest.mark.parametrize("has_spawn", [True, False])
def test_stairs_indoors_are_one_ramp(has_spawn):
    hall = [
        ((-2, -0.3, -5), (2, 0, 3)),
        ((-2, 4.2, -5), (2, 4.5, 3)),
        ((-2, 0, -5), (2, 4.5, -4.7)),
    ]
    hall += [((x, 0, -5), (x + 0.3, 4.5, 3)) for x in (-2, 1.7)]
    flight = *shapes.stairs(9, 0.17, 0.28, 1.6), ((-2, 1.3, -5), (2, 1.53, -2.52))
    # The post keeps it from being copied box by box.
    post = shapes.placed(shapes.soup(((0, 0, 0), (0.1, 0.5, 0.1))), 0.5, (1.4, 0, 2))
    model = np.concatenate([shapes.skin(*hall, *flight), post])
    fit, end = walked(model, GAME, (0, 0, 2), (0, 1.53, -3.6), has_spawn=has_spawn)
    assert len(fit.ramps[0]) == 1 and end == pytest.approx((0, 1.53, -3.6), abs=0.06)


@pytest.mark.parametrize("avatar", [GAME, METRIC])
@pytest.mark.parametrize("foundation", [0.01, 0.3, 0.8, 1.5, 4])
def test_a_pillbox_is_a_shelter_on_any_foundation(foundation, avatar):
    base = (-3, -foundation, -3), (3, 0, 3)
    assert is_shelter(shapes.skin(*WALLS.values(), base) * SCALES[avatar], avatar)
    assert not is_shelter(shapes.skin(base, ((-3, 0, -3), (3, 3, 3))) * SCALES[avatar], avatar)


@pytest.mark.parametrize("avatar", [GAME, METRIC])
def test_a_cube_with_a_spawn_in_it_is_a_room(avatar):
    fit, end = walked(shapes.soup(((-3, 0, -3), (3, 3, 3))), avatar, (0, 0, 0), (5, 0, 0))
    assert fit.is_good and len(fit.boxes[0]) == 6
    assert end == pytest.approx((3 - avatar.radius / SCALES[avatar], 0, 0), abs=0.03)


def test_a_cube_with_a_spawn_on_it_is_a_solid():
    fit, end = walked(shapes.soup(((-3, 0, -3), (3, 3, 3))), METRIC, (0, 3, 0), (2, 3, 0))
    assert len(fit.boxes[0]) == 1 and end == pytest.approx((2, 3, 0), abs=0.06)


@pytest.mark.parametrize("avatar", [GAME, METRIC])
@pytest.mark.parametrize("yaw", [0, math.pi])
def test_an_upright_splayed_loophole_keeps_its_field_of_fire(yaw, avatar):
    """It is 16 cm wide at z = 0, and 90 cm at z = 0.9."""
    cheeks = shapes.soup(((-3, 1.1, 0), (-0.08, 2.05, 0.9)), ((0.08, 1.1, 0), (3, 2.05, 0.9)))
    x, z = cheeks[..., 0], cheeks[..., 2]
    x += np.sign(x) * 0.37 * ((np.abs(x) < 1) & (z > 0.5))
    rest = ((-3, 0, 0), (3, 1.1, 0.9)), ((-3, 2.05, 0), (3, 3, 0.9)), ((-9, -0.3, -9), (9, 0, 9))
    model = shapes.placed(np.concatenate([cheeks, shapes.soup(*rest)]), yaw)
    level = walked(model, avatar, (5, 0, 5), (5, 0, 6))[0].welded.level
    ways = turn((0, 0, 1), yaw + np.radians(np.linspace(-21, 21, 15)))
    for aside in -0.05, 0.05:
        starts = (turn((aside, 1.6, 0), yaw) - ways) * SCALES[avatar]
        assert np.isinf(BoxRays(level, STOPS_SHOTS).cast(starts, ways).distances).all()
