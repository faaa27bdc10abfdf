"""Slits that a fit and its verdict have to recognise, whatever is around them. In metres."""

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
from addon.simulation.rays import BoxRays
from addon.simulation.world import World
from tests.checks.judge.buildings import SCALES
from tests.fitting import shapes

EYE = 1.63


def post(height=3.0, has_roof=True, thick=0.6, size=(1.0, 0.22), half=2.5):
    """The spans of a square post. Its slit is in the wall at +Z, and its door at -Z."""
    (x, y), out = np.divide(size, 2), half + thick
    front, back = (half, out), (-out, -half)
    walls = [
        ((-out, -half), (0, height), (-out, out)),
        ((half, out), (0, height), (-out, out)),
        ((-half, -0.7), (0, height), back),
        ((0.7, half), (0, height), back),
        ((-half, -x), (0, height), front),
        ((x, half), (0, height), front),
        ((-x, x), (0, EYE - y), front),
        ((-x, x), (EYE + y, height), front),
        *[((-half, half), (height - 0.15, height), (-out, half))] * has_roof,
    ]
    return [tuple(zip(*own)) for own in walls]


def splayed(spans, by=0.3):
    """Wider at its mouth, so that no copy in boxes is exact."""
    model = shapes.skin(*spans)
    _, y, z = np.moveaxis(model, 2, 0)
    is_mouth = (z == z.max()) & (np.abs(y - EYE) < 0.2)
    y += np.sign(y - EYE) * by / 3 * is_mouth
    return model


def passed(model, avatar):
    """The share of straight shots from inside that get out, and the fit."""
    scale = SCALES[avatar]
    fit = finish(auto_fit([Piece("Post", model * scale)], Config(avatar), 0.0, spawns=[(0, 0, 0)]))
    starts = np.array([(x, EYE + y, 1) for x in (-0.45, 0, 0.45) for y in (-0.08, 0, 0.08)])
    hits = BoxRays(fit.welded.level, STOPS_SHOTS).cast(starts * scale, np.array([0.0, 0, 1]))
    return np.isinf(hits.distances).mean(), fit


FIELD = shapes.soup(((-9, -0.3, -9), (9, 0, 9)))


@pytest.mark.parametrize("avatar", [GAME, METRIC])
@pytest.mark.parametrize("has_roof", [True, False])
def test_a_slit_near_the_top_of_a_low_wall_stays_open(has_roof, avatar):
    model = np.concatenate([splayed(post(2.1, has_roof)), FIELD])
    share, fit = passed(model, avatar)
    assert share == 1 and fit.is_good


@pytest.mark.parametrize("avatar", [GAME, METRIC])
def test_so_does_one_from_corner_to_corner_under_a_thin_roof(avatar):
    model = np.concatenate([splayed(post(2.1, thick=0.25, size=(4.9, 0.22))), FIELD])
    share, fit = passed(model, avatar)
    assert share == 1 and fit.is_good


@pytest.mark.parametrize(
    ("height", "has_roof", "length"),
    [(2.1, True, 1), (2.1, False, 1), (1.9, False, 1), (2.1, True, 4.5)],
)
def test_the_verdict_finds_such_a_slit_sealed(height, has_roof, length):
    spans = np.array(post(height, has_roof, 0.25, (length, 0.22))) * SCALES[GAME]
    plug = np.array([(-2.5, 1.4, 2.5), (2.5, 1.9, 2.75)]) * SCALES[GAME]
    for boxes, codes in (spans, []), ([*spans, plug], ["sealed-opening"]):
        world = World(Level.of(Box.spanning(*own) for own in boxes), GAME)
        verdict = finish(judge(Probe(world, (0, 0, 0), models={"Post": shapes.skin(*spans)})))[0]
        assert [own.code for own in verdict.findings if "slit" in own.message] == codes


@pytest.mark.parametrize("has_roof", [True, False])
def test_a_small_post_with_a_slightly_splayed_slit_goes_by_its_structure(has_roof):
    share, fit = passed(splayed(post(2.7, has_roof, thick=1.2)), GAME)
    assert share == 1 and fit.by_structure == [True]


def test_a_slit_over_a_bank_is_shot_through_from_the_lower_floor_inside():
    bank = shapes.soup(((-2, 0, 2.7), (2, 1.0, 4.5)))
    way_up = shapes.ramp(20, 2.75, closed=False) + np.array([0, 0, 7.25])
    model = np.concatenate([splayed(post(thick=0.2), 0.1), bank, way_up, FIELD])
    assert passed(model, GAME)[0] == 1


@pytest.mark.parametrize("degrees", [0, 10, 20])
def test_a_deep_and_narrow_slit_stays_open_at_any_yaw(degrees):
    walls = turn(splayed(post(thick=1.8, size=(0.24, 0.24)), 0.06), yaw := np.radians(degrees))
    screens = shapes.soup(*(((x, 0, -30), (x + 1, 9, 30)) for x in (-13, 12)))  # which set the yaw
    scale = SCALES[GAME]
    pieces = [Piece("Post", np.concatenate([walls, screens, FIELD]) * scale)]
    level = finish(auto_fit(pieces, Config(GAME), 0.0, spawns=[(0, 0, 0)])).welded.level
    starts = turn([(x, EYE + y, 1) for x in (-0.08, 0.08) for y in (-0.08, 0.08)], yaw) * scale
    assert np.isinf(BoxRays(level, STOPS_SHOTS).cast(starts, turn((0, 0, 1), yaw)).distances).all()
