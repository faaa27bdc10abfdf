"""Handrails on posts, in metres."""

import numpy as np
import pytest

from addon.core.avatar import GAME, METRIC
from addon.core.kinds import Kind
from addon.core.level import Box, Level, turn
from addon.fitting.railings import left_by
from addon.simulation.rays import MeshRays
from tests.benchmarks.courses import hull
from tests.checks.judge.buildings import SCALES
from tests.fitting import shapes
from tests.fitting.test_levels import end_of, fitted

GROUND = shapes.soup(((-8, -0.3, -8), (8, 0, 8)))


def railing(x, start, end):
    """Two bars along Z, on posts that a player would fit between."""
    bars = [((x, y - 0.05, start), (x + 0.05, y, end)) for y in (0.5, 1)]
    posts = [((x, 0, z), (x + 0.06, 1, z + 0.06)) for z in np.linspace(start, end - 0.06, 4)]
    return bars + posts


def kinds_of(boxes):
    return [box.kind for box in boxes]


@pytest.mark.parametrize("avatar", [METRIC, GAME])
@pytest.mark.parametrize("sides", [4, 6])
def test_each_side_of_a_pen_is_one_fence(avatar, sides):
    scale, half = SCALES[avatar], 3 * np.tan(np.pi / sides)
    side = shapes.soup(*railing(3, -half, half))
    pen = np.concatenate([turn(side, n * 2 * np.pi / sides + 0.2) for n in range(sides)])
    fit, bodies = fitted(GROUND * scale, pen * scale, avatar=avatar)
    assert kinds_of(fit.boxes[1]) == [Kind.FENCE] * sides
    assert fit.is_good
    for goal in turn((6 * scale, 0, 0), np.arange(24) * np.pi / 12):
        assert np.linalg.norm(end_of(bodies, (0, 0, 0), goal)) < np.hypot(3, half) * scale


@pytest.mark.parametrize("avatar", [METRIC, GAME])
def test_a_slanting_rail_keeps_a_player_on_a_ramp(avatar):
    scale, slope = SCALES[avatar], 0.35
    spans = ((-1, -0.2, -5), (1, 0, 0)), *railing(1, -5, 0)[1:], *railing(-1.06, -5, 0)[1:]
    deck = shapes.soup(((-3, 0, -8), (3, 5 * slope, -5)))
    model = np.concatenate([GROUND, shapes.sloping(slope, *spans), deck])
    _, bodies = fitted(model * scale, avatar=avatar)
    for z, side in np.ndindex(8, 2):
        start = bodies.grounded(np.array([0, 0.5 * z * slope, -0.75 - 0.5 * z]) * scale)[0]
        assert (
            abs(end_of(bodies, start, start + (2 * side - 1) * np.array([3 * scale, 0, 0]))[0])
            < scale
        )
    goal = np.array([0, 5 * slope, -7]) * scale
    assert end_of(bodies, (0, 0, 2 * scale), goal) == pytest.approx(goal, abs=0.3)


def test_a_rail_over_a_high_stringer_gets_its_fences():
    rail, stringer = ((1, 0.85, -5), (1.06, 0.9, 0)), ((1, -0.2, -5), (1.06, 0.42, 0))
    flight = shapes.sloping(0.5, ((-1, -0.2, -5), (1, 0, 0)), rail, stringer)
    fit, _ = fitted(np.concatenate([GROUND, flight, shapes.soup(((-3, 0, -8), (3, 2.5, -5)))]))
    lengths = [box.size[::2].max() for box in fit.boxes[0] if box.kind == Kind.FENCE]
    assert sum(lengths) == pytest.approx(5, abs=0.5)


def test_the_side_of_a_deck_does_not_rise_into_its_railing():
    fence = Box(np.array([0.05, 1.5, 0]), np.array([6, 1, 0.1]), np.pi / 2, Kind.FENCE)
    deck, side = ((-4, 0, -3), (0.1, 1, 3)), Box.spanning((0, 0, -3), (0.1, 1.6, 3))
    bars = np.add(railing(0, -3, 3), (0, 1, 0))
    for above, top in (bars, 1), ([((0, 1, -3), (0.1, 1.6, 3))], 1.6):  # the latter is a parapet
        model = MeshRays.of(shapes.soup(deck, *above))
        [left] = left_by(side, Level.of([fence]), model, METRIC.radius)
        assert np.array(left.span()) == pytest.approx(np.array([(0, 0, -3), (0.1, top, 3)]))


def test_a_newel_in_a_railing_still_stops_shots():
    newel = (-0.15, 0, -0.2), (0.2, 1, 0.2)
    _, bodies = fitted(GROUND, shapes.soup(*railing(0, -3, 3), newel))
    starts = np.array([(-2, 0.7, z) for z in (0, 0.6)])
    assert np.isfinite(bodies.stopped_at(starts, starts * (-1, 1, 1))).tolist() == [True, False]


@pytest.mark.parametrize(
    "model",
    [
        shapes.soup(((0, 0, -3), (0.08, 1, 3))),  # a thin wall
        shapes.sloping(0.6, ((0, -0.1, -2), (0.1, 0, 0))),  # a beam that leans on the ground
        shapes.soup(((0, 0.95, -2), (1.2, 1, 2)), ((0.5, 0, -0.1), (0.7, 1, 0.1))),  # a table
    ],
)
def test_other_thin_things_get_no_fence(model):
    assert Kind.FENCE not in kinds_of(fitted(GROUND, model)[0].boxes[1])


def test_each_length_of_a_railing_has_its_own_fence():
    lengths = [shapes.soup(*railing(0, start, start + 3)) for start in (-3, 0)]
    fit, _ = fitted(GROUND, *lengths)
    for (fence,), middle in zip(fit.boxes[1:], (-1.5, 1.5), strict=True):
        assert fence.center[2] == pytest.approx(middle, abs=0.1)


def test_a_very_long_railing_is_fenced_from_end_to_end():
    ground = shapes.soup(((-3, -0.3, -62), (3, 0, 62)))
    fit, bodies = fitted(ground, shapes.soup(*railing(0, -60, 60)))
    assert set(kinds_of(fit.boxes[1])) == {Kind.FENCE} and len(fit.boxes[1]) <= 4
    assert not bodies.is_free(np.linspace((0.25, 0, -60), (0.25, 0, 60), 400)).any()


def test_the_lip_of_a_trench_is_no_rail():
    """Along a slope down into it, a hand's height meets its wall just under the land."""
    lip = [(x, 0, z) for x in (-6, 6) for z in (1.2, 5)]
    bank = hull(np.array(lip + [(x, -3, z) for x in (-6, 6) for z in (0.7, 5)]))
    floor = hull(np.array([(x, y, z) for x, y in ((-6, 0), (-6, -3), (6, -3)) for z in (-2, 2)]))
    fit, _ = fitted(np.concatenate([bank, turn(bank, np.pi), floor]))
    assert Kind.WALL in kinds_of(fit.boxes[0]) and Kind.FENCE not in kinds_of(fit.boxes[0])
