"""Slits with wall on only three sides, and slits in the wall pieces of a kit. In metres."""

from itertools import product

import numpy as np
import pytest

from addon.checks.judge.verdict import judge
from addon.checks.probe import Probe
from addon.core.avatar import GAME, METRIC
from addon.core.jobs import finish
from addon.core.kinds import STOPS_SHOTS
from addon.core.level import Box, Level, turn
from addon.fitting.config import Config
from addon.fitting.pipeline import Piece, auto_fit
from addon.fitting.slits import has_a_slit
from addon.simulation.rays import BoxRays
from addon.simulation.world import World
from tests.benchmarks.loopholes import YARD, shot_through, spans_of, with_mouths
from tests.checks.judge.buildings import SCALES
from tests.fitting import shapes
from tests.fitting.test_slits import splayed

pytestmark = pytest.mark.once

THICK, YAW = 0.5, 0.5
# The height of a wall, its slits, and its other openings: each as its ends along X and along Y.
WALLS = {
    "crenels": (1.75, [((x, x + 0.25), (1.35, 1.75)) for x in (-2, -0.8, 0.4)], []),
    "by a door": (2.8, [((0, 0.2), (1.2, 1.9))], [((0.5, 1.7), (0, 2.1))]),
    "by the end": (2.8, [((3.5, 3.7), (1.2, 1.9))], []),
}


@pytest.mark.parametrize("avatar", [GAME, METRIC])
@pytest.mark.parametrize("name", WALLS)
def test_a_slit_with_three_walls_stays_open(name, avatar):
    (height, slits, others), scale = WALLS[name], SCALES[avatar]
    model = np.concatenate([YARD, turn(shapes.skin(*spans_of(height, slits + others, THICK)), YAW)])
    job = auto_fit([Piece("Yard", model * scale)], Config(avatar), 0.0, spawns=[(0, 0, 5 * scale)])
    fit, inset = finish(job), (0.04, -0.04)
    corners = [own for ends in slits for own in product(*np.add(ends, inset), [-1])]
    rays = BoxRays(fit.welded.level, STOPS_SHOTS)
    assert (rays.cast(turn(corners, YAW) * scale, turn((0, 0, 1), YAW)).distances > 3 * scale).all()
    assert fit.is_good


@pytest.mark.parametrize("name", WALLS)
def test_the_verdict_finds_it_sealed(name):
    (height, slits, others), scale = WALLS[name], SCALES[GAME]
    models = {"Wall": shapes.skin(*spans_of(height, slits + others, THICK)) * scale}
    for holes, codes in (slits + others, set()), (others, {"sealed-opening"}):
        level = Level.of(
            Box.spanning(*own) for own in np.multiply(spans_of(height, holes, THICK), scale)
        )
        verdict = finish(judge(Probe(World(level, GAME), (0, 0, 5 * scale), models=models)))[0]
        assert {own.code for own in verdict.findings if "slit" in own.message} == codes


SLIT = (-0.5, 0.5), (1.52, 1.74)
MODULE = splayed(spans_of(2.8, [SLIT], THICK, half=2), by=0.6)


@pytest.mark.parametrize("avatar", [GAME, METRIC])
@pytest.mark.parametrize(("bumps", "most"), [(0, 10), (0.01, 16)])
def test_a_kit_wall_keeps_the_field_of_fire_of_its_splayed_slit(avatar, bumps, most):
    wall = shapes.weathered(shapes.subdivided(MODULE, 3), bumps) if bumps else MODULE
    fit = finish(auto_fit([Piece("Wall", wall * SCALES[avatar])], Config(avatar), 0.0))
    is_stopped = shot_through(wall, fit.welded.level, SCALES[avatar], SLIT, THICK)
    assert len(is_stopped) > 100 and is_stopped.mean() < 0.01
    assert len(fit.boxes[0]) <= most


def test_a_piece_has_its_slit_on_any_foundation_and_bars_or_a_window_are_none():
    bars = [((x, x + 0.15), (1, 2.1)) for x in np.arange(-0.8, 0.8, 0.2)]
    window = [((-0.8, 0.8), (1, 2.1))]
    deep = np.concatenate([MODULE, shapes.soup(((-2, -2, 0), (2, 0, THICK)))])
    others = (shapes.skin(*spans_of(2.8, holes, THICK)) for holes in (bars, window))
    assert [has_a_slit(own, METRIC) for own in (deep, *others)] == [True, False, False]


def test_a_piece_of_blocks_keeps_the_piers_between_its_small_slits():
    holes = [((x, x + 0.14), (1.48, 1.62)) for x in (-2, -1, 0, 1)]
    wall = shapes.skin(*spans_of(2.8, holes, THICK))
    level = finish(auto_fit([Piece("Wall", wall)], Config(METRIC), 0.0)).welded.level
    starts = np.array([(x, 1.55, -1) for x in (-3, -1.93, -1.5, 0.07, 0.5)])
    hits = BoxRays(level, STOPS_SHOTS).cast(starts, np.array([0.0, 0, 1]))
    assert np.isfinite(hits.distances).tolist() == [True, False, True, False, True]


@pytest.mark.parametrize("avatar", [GAME, METRIC])
def test_a_slit_that_plunges_stays_open(avatar):
    wall = with_mouths(shapes.skin(*spans_of(2.8, [SLIT], THICK)), [SLIT], 0, plunge=0.25)
    scale = SCALES[avatar]
    fit = finish(auto_fit([Piece("Wall", wall * scale)], Config(avatar), 0.0))
    is_stopped = shot_through(wall, fit.welded.level, scale, SLIT, THICK)
    assert len(is_stopped) > 100 and is_stopped.mean() < 0.01


@pytest.mark.parametrize(("thick", "splay"), [(1.1, 0), (0.5, 0.06), (1.1, 0.06)])
def test_every_one_of_a_row_of_rifle_holes_stays_open(thick, splay):
    holes = [((x, x + 0.12), (1.55, 1.67)) for x in np.arange(-2, 2, 0.9)]
    wall, scale = with_mouths(shapes.skin(*spans_of(2.8, holes, thick)), holes, splay), SCALES[GAME]
    piece = Piece("Yard", np.concatenate([YARD, wall := turn(wall, YAW)]) * scale)
    level = finish(auto_fit([piece], Config(GAME), 0.0, spawns=[(0, 0, 9 * scale)])).welded.level
    shots = [shot_through(wall, level, scale, own, thick, YAW) for own in holes]
    assert all(len(is_stopped) and not is_stopped.any() for is_stopped in shots)
