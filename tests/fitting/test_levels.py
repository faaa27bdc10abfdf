"""Whole levels, judged by playing them."""

import math
from dataclasses import replace

import numpy as np
import pytest

from addon.checks.probe import Probe
from addon.checks.run import check_level
from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import Kind
from addon.core.level import Box, Level, turn
from addon.core.witness import Ray
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit
from addon.simulation.bodies import Bodies
from addon.simulation.world import Ground, World
from tests.fitting import levels, shapes

pytestmark = pytest.mark.once

MUST_BE_CLEAN = {
    *("seam", "floor-gap", "snag", "steep-steps", "tunnel", "shoot-through", "low-wall", "cut-off")
}


def fitted(*soups, avatar=METRIC, plane=None, **options):
    pieces = [Piece(str(n), soup) for n, soup in enumerate(soups)]
    fit = finish(auto_fit(pieces, Config(avatar, **options), plane))
    return fit, Bodies(World(fit.welded.level, avatar, Ground(plane)))


def end_of(bodies, *stops):
    return bodies.path(bodies.walk(*stops, wait=0.5))[-1]


def only_nosings_leak(fit):
    """Where stairs are nearly all the cover there is, the shots over their sunk Walls count."""
    kinds = fit.welded.level.kinds
    return all(
        isinstance(own.witness, Ray) and kinds[list(own.rows)].tolist() == [Kind.STEP]
        for own in fit.verdict.reasons
    )


def codes(bodies, *soups, spawn=None):
    probe = Probe(bodies.world, spawn, models={str(n): soup for n, soup in enumerate(soups)})
    return {finding.code for finding in finish(check_level(probe))}


@pytest.mark.parametrize("flip", [1, -1])
@pytest.mark.parametrize("as_one", [True, False])
def test_stairs_above_the_step_height_lead_upstairs(as_one, flip):
    parts = [shapes.placed(part, 0.7)[:, ::flip] for part in levels.two_storeys().values()]
    parts = [np.concatenate(parts)] if as_one else parts
    fit, bodies = fitted(*parts)
    assert only_nosings_leak(fit) and fit.verdict.reach > 0.99
    assert end_of(bodies, *turn([(0, 0, 2), (0, 0, -6)], 0.7))[1] == pytest.approx(3, abs=0.01)
    # Not from the side, and not through the floor or the flight.
    assert end_of(bodies, *turn([(3, 0, -1.7), (0, 0, -1.7)], 0.7))[1] == pytest.approx(0, abs=0.01)
    for origin, way in (((3, 4, -6), (0, -1, 0)), ((3, 1, -1.7), (-1, 0, 0))):
        assert bodies.world.walls.cast(turn(origin, 0.7), turn(way, 0.7)).distances[0] < 2.1
    assert not codes(bodies, *parts) & MUST_BE_CLEAN


def test_the_same_level_in_centimetres_and_for_the_game():
    lengths = "radius", "eye", "step", "speed", "run", "jump", "gravity", "snap"
    tiny = replace(METRIC, **{name: 100 * getattr(METRIC, name) for name in lengths})
    for avatar, scale in ((tiny, 100), (GAME, 3.4)):
        parts = [*levels.two_storeys().values(), shapes.placed(shapes.ramp(), 0, (4, 0, 3.5))]
        fit, bodies = fitted(np.concatenate(parts) * scale, avatar=avatar)
        assert fit.verdict.reach > 0.99 and len(fit.welded.level) < 80
        for stops, height in (([(0, 0, 2), (0, 0, -6)], 3), ([(4, 0, 3.9), (4, 0, -0.3)], 2.2)):
            end = end_of(bodies, *np.multiply(stops, scale))
            assert end[1] / scale == pytest.approx(height, abs=0.2)


def test_two_ramps_and_a_spiral_in_one_mesh():
    ramps = [shapes.placed(shapes.ramp(closed=n), 2 * n, (9 * n - 4, 0, 9)) for n in (0, 1)]
    model = np.concatenate([levels.spiral(), *ramps])
    fit, bodies = fitted(model, plane=0.0)
    for n in (0, 1):
        stops = turn([(0, 0, 1), (0, 0, -3.8)], 2 * n) + np.array([9 * n - 4, 0, 9])
        assert end_of(bodies, *stops)[1] == pytest.approx(2.2, abs=0.2)
    assert end_of(bodies, *turn((1.8, 0, 0), 0.24 * np.arange(-2, 18)))[1] == pytest.approx(
        3.24, abs=0.1
    )
    assert fit.verdict.reach > 0.99 and not codes(bodies, model) & MUST_BE_CLEAN


@pytest.mark.parametrize("shift", [0.16, 0.34])
def test_the_way_under_open_stairs_keeps_its_headroom(shift):
    """The tenth tread clears the eye by 5 cm, and its Wall is sunk by more."""
    origin = np.array([shift, 0, 1.4 * shift])
    fit, bodies = fitted(levels.spiral() + origin, plane=0.0)
    assert bodies.is_free(origin + turn([(1.8, 0, 0), (2.4, 0, 0)], 2.65)).all()
    assert "cut-off" not in [finding.code for finding in fit.verdict.findings]


def test_terrain_carries_the_player_everywhere():
    fit, bodies = fitted(terrain := levels.hills())
    x, z = np.random.default_rng(0).uniform(-9.7, 9.7, (2, 40_000))
    feet = np.column_stack([x, levels.hill_height(x, z), z])
    errors = np.abs(bodies.grounded(feet)[:, 1] - feet[:, 1])
    assert errors.max() < 0.45 and np.mean(errors > 0.2) < 0.01
    assert fit.is_good and not codes(bodies, terrain) & MUST_BE_CLEAN


@pytest.mark.parametrize("side", [19, 21])
def test_boxed_hills_stop_shots_at_their_crests(side):
    assert fitted(levels.hills(side))[0].is_good


def test_a_dome_keeps_its_doorway_and_is_coarse_overhead():
    fit, bodies = fitted(levels.dome(), plane=0.0)
    assert end_of(bodies, (18, 0, 1.4), (0, 0, 1.4))[0] == pytest.approx(0, abs=0.01)
    assert end_of(bodies, (0, 0, 0), (-20, 0, 0))[0] == pytest.approx(-14.5, abs=0.25)
    ways = np.random.default_rng(0).normal(size=(5000, 3))
    ways = np.abs(ways) * (-1, 1, 1)
    assert np.mean(bodies.world.walls.cast((0, 1, 0), ways).rows < 0) < 0.01
    assert len(fit.welded.level) < 2000


@pytest.mark.parametrize("size", [(4, 3, 4), (14, 4, 9)])
def test_a_sealed_room_with_no_thickness_stays_hollow(size):
    _, bodies = fitted(shapes.soup(((0, 0, 0), size))[:, ::-1])
    assert end_of(bodies, (2, 0, 2), (2, 0, -5)) == pytest.approx((2, 0, 0.3), abs=0.06)
    assert len(fitted(shapes.soup(((0, 0, 0), size)))[0].welded.level) == 1


def test_a_vast_ground_does_not_coarsen_what_stands_on_it():
    parts = levels.two_storeys() | {"ground": shapes.soup(((-1000, -1, -1000), (1000, 0, 1000)))}
    fit, bodies = fitted(*parts.values())
    assert only_nosings_leak(fit) and end_of(bodies, (0, 0, 2), (0, 0, -6))[1] == pytest.approx(3)


def test_what_nobody_sees_gets_no_box():
    outer, inner = ((20, 0, 0), (21, 1, 1)), ((20.3, 0.3, 0.3), (20.7, 0.7, 0.7), 0.01)
    level = fitted(np.concatenate([levels.hills(14), shapes.soup(outer, inner)]))[0].welded.level
    assert np.sum(level.centers[:, 0] > 15) == 1


def test_a_bumpy_rock_takes_a_few_boxes():
    assert len(fitted(levels.rock(1.1, 60), plane=-1.1)[0].welded.level) <= 12


def test_extreme_settings_give_finite_boxes_in_bounded_numbers():
    for options in ({"tolerance": 1e-6}, {"avatar": replace(METRIC, step=0)}):
        level = fitted(shapes.ramp(length=2), **options)[0].welded.level
        assert np.isfinite(level.corners()).all() and level.sizes.min() > 0 and len(level) < 400


def test_most_boxes_that_cannot_be_met_says_so_and_drops_nothing():
    fit, _ = fitted(levels.hills(12), max_boxes=20)
    assert fit.verdict.reach > 0.99
    assert f"needs {len(fit.boxes[0])} boxes. Raise Most Boxes" in fit.warnings[0]


@pytest.mark.parametrize("fault", ["jam", "no stairs", "bare wall", "none"])
def test_check_level_finds_an_upper_storey_that_is_cut_off(fault):
    models = levels.two_storeys()
    treads = [
        Box.spanning(*span, kind=Kind.SOLID if fault == "jam" else Kind.STEP)
        for span in shapes.stairs(5, 0.5, 0.5)
    ]
    upper = Box.around(models["upper"], kind=Kind.WALL if fault == "bare wall" else Kind.STEP)
    boxes = [Box.around(models["ground"], kind=Kind.FLOOR), upper, *treads * (fault != "no stairs")]
    probe = Probe(World(Level.of(boxes), METRIC, Ground(None)), (3, 0, 2), models=models)
    found = [finding for finding in finish(check_level(probe)) if finding.code == "cut-off"]
    assert len(found) == (fault != "none")
    for finding in found:
        stop = (0, 2.5, -2.2) if fault == "bare wall" else (0, 0, 0.2)
        assert finding.severity == "error" and math.dist(finding.point, stop) < 1.6
        assert probe.path(finding.witness)[-1, 1] < 2.9
