"""Decks, tanks and towers with more than four sides, and the low walls of pits. In metres."""

import numpy as np
import pytest

from addon.core.avatar import GAME, METRIC
from addon.core.kinds import EVERY_KIND, Kind
from addon.core.level import Level, turn
from addon.core.triangles import sample
from addon.fitting.compact.prisms import as_prism
from addon.simulation.bodies import UP
from addon.simulation.rays import BoxRays, MeshRays
from tests.benchmarks.courses import hull
from tests.checks.judge.buildings import SCALES
from tests.fitting import shapes
from tests.fitting.test_levels import end_of, fitted

TOLERANCE = 0.13


def bevelled(soup, by):
    return hull((soup.reshape(-1, 1, 3) + np.vstack([np.eye(3), -np.eye(3)]) * by).reshape(-1, 3))


@pytest.mark.parametrize("avatar", [METRIC, GAME])
@pytest.mark.parametrize("apothem", [1.6, 8])
@pytest.mark.parametrize("sides", [6, 8])
def test_a_deck_takes_a_box_for_two_sides_and_has_no_notch(sides, apothem, avatar):
    deck = turn(shapes.prism(sides, apothem, 2.3, 2.5), 0.2) * SCALES[avatar]
    level = fitted(deck, avatar=avatar, plane=0.0)[0].welded.level
    points = sample(deck, np.inf).points
    assert level.kinds.tolist() == [Kind.SOLID] * (sides // 2)
    assert level.distances(np.arange(len(level)), points[:, None]).min(axis=1).max() < 0.01
    assert MeshRays.of(deck).clearances(level.corners().reshape(-1, 3), 1).max() < 0.01


@pytest.mark.parametrize(("apothem", "boxes"), [(2.9, 4), (8, 7)])
def test_a_round_tank_with_bevels_takes_a_few_boxes(apothem, boxes):
    fit, _ = fitted(bevelled(shapes.prism(32, apothem, 0.05, 4), 0.05), plane=0.0)
    assert len(fit.boxes[0]) == boxes and fit.is_good


def test_any_prism_that_gets_boxes_is_followed_and_has_no_hole():
    rng, followed = np.random.default_rng(0), 0
    for sides in rng.choice([5, 6, 7, 8, 12, 24], 60):
        yaws = (np.arange(sides) + rng.uniform(-0.4, 0.4, sides)) * 2 * np.pi / sides
        ring = turn((rng.uniform(0.5, 9), 0, 0), yaws) * (1, 1, rng.uniform(0.2, 1))
        soup = bevelled(np.vstack([ring, ring + UP]), rng.choice([0.002, 0.04]))
        if boxes := as_prism(soup, TOLERANCE):
            level, points, followed = Level.of(boxes), sample(soup, np.inf).points, followed + 1
            gaps = level.distances(np.arange(len(level)), points[:, None]).min(axis=1)
            out = MeshRays.of(soup).clearances(level.corners().reshape(-1, 3), 1)
            inland = points[points[:, 1] > 1] * (0.5, 2, 0.5)
            assert max(gaps.max(), out.max()) < TOLERANCE * 1.1
            assert (BoxRays(level, EVERY_KIND).cast(inland, -UP).rows >= 0).all()
    assert followed >= 10  # the rest are left to the lattice


def with_a_slit():
    """In one side, which is a sheet."""
    soup = shapes.subdivided(shapes.prism(6, 2, 0, 2.4), 4)
    x, y, z = soup.mean(axis=1).T
    return soup[~((np.abs(x) < 0.5) & (np.abs(y - 1.575) < 0.075) & (z > 1.9))]


@pytest.mark.parametrize(
    "soup",
    [
        with_a_slit(),
        shapes.prism(6, 2, 0, 2.4)[:12],  # with no lid
        np.concatenate([shapes.prism(8, 2, 0, 0.2), shapes.prism(8, 1.5, 0.2, 0.4)]),
        bevelled(shapes.soup(((-2, 0, -1), (2, 3, 1))), 0.05),
    ],
)
def test_what_has_an_opening_or_tiers_or_four_sides_is_no_prism(soup):
    assert as_prism(shapes.prism(6, 2, 0, 2.4), TOLERANCE) and not as_prism(soup, TOLERANCE)


def test_a_tower_in_a_level_with_no_spawn_is_a_solid():
    ground = shapes.soup(((-14, -0.3, -14), (14, 0, 14)))
    fit, _ = fitted(np.concatenate([ground, turn(shapes.prism(7, 4, 0, 4), 0.2)]))
    level = fit.welded.level
    assert level.distances(np.arange(len(level)), np.array([0, 2.0, 0])).min() == 0
    assert fit.is_good


@pytest.mark.parametrize("avatar", [METRIC, GAME])
@pytest.mark.parametrize(("thickness", "height"), [(0.3, 1.2), (0.6, 0.9), (0.7, 0.65)])
def test_the_low_wall_of_a_pit_is_no_floor(thickness, height, avatar):
    side, scale = shapes.soup(((-2.5, 0, 2.5 - thickness), (2.5, height, 2.5))), SCALES[avatar]
    pit = np.concatenate([turn(side, n * np.pi / 2) for n in range(4)])
    fit, bodies = fitted(pit * scale, avatar=avatar, plane=0.0)
    assert end_of(bodies, (0, 0, 0), (5 * scale, 0, 0))[0] < 2.5 * scale and fit.is_good
