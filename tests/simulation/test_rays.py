import math

import numpy as np
import pytest

from addon.core.avatar import GAME, Marker
from addon.core.kinds import STOPS_SHOTS, Kind
from addon.core.level import Box, Level
from addon.core.reader import read_level
from addon.simulation.rays import BoxRays
from addon.simulation.world import Ground, World, cone, dummies, shoot
from tests import reference


@pytest.fixture(scope="module")
def world():
    return World(read_level(reference.VECTORS / "colliders.json")[0], ground=Ground(None))


def walls(*spans):
    return BoxRays(Level.of(Box.spanning(*span) for span in spans), STOPS_SHOTS)


def test_the_games_shots(world):
    shots = reference.vectors("shots")
    hits = world.walls.cast([s["origin"] for s in shots], [s["direction"] for s in shots])
    assert [None if row < 0 else row for row in hits.rows] == [s["index"] for s in shots]
    assert hits.distances == pytest.approx([s["distance"] or math.inf for s in shots], abs=1e-5)


def test_the_games_ground(world):
    rays = reference.vectors("ground")
    expected = [-math.inf if ray["height"] is None else ray["height"] for ray in rays]
    assert world.heights([ray["origin"] for ray in rays]) == pytest.approx(expected, abs=1e-6)
    assert [world.height(ray["origin"]) for ray in rays] == pytest.approx(expected, abs=1e-6)


def test_a_reach_changes_no_hit_within_it():
    level = reference.random_level(4, 150, 0)
    origins, directions = reference.random_rays(4, level, 3000)
    rays = BoxRays(level, STOPS_SHOTS)
    whole = rays.cast(origins, directions)
    reach = np.where(whole.rows < 0, 5, whole.distances) * np.resize([1, 0.5, 2], len(origins))
    short, near = rays.cast(origins, directions, reach), whole.distances <= reach
    assert near.sum() > 500 and short.rows[near].tolist() == whole.rows[near].tolist()
    assert (short.distances[~near] > reach[~near]).all()
    assert (short.rows < 0).sum() > (whole.rows < 0).sum() + 100


@pytest.mark.parametrize(("seed", "offset"), [(1, 0), (2, 0), (3, 10_000)])
def test_random_rays_agree_with_brute_force(seed, offset):
    level = reference.random_level(seed, 150, offset)
    origins, directions = reference.random_rays(seed, level, 9000)
    origins[:500] -= directions[:500] * 1e5
    hits = BoxRays(level, STOPS_SHOTS).cast(origins, directions)
    rows, distances = reference.shoot(level, origins, directions)
    assert 0.3 < (rows >= 0).mean() < 0.9
    assert hits.rows.tolist() == rows.tolist()
    assert hits.distances == pytest.approx(distances, abs=1e-7)
    hit = rows >= 0
    outside = level.distances(rows[hit], hits.points[hit] + hits.normals[hit])
    assert outside == pytest.approx(1, abs=1e-6)


def test_rays_at_edges_of_overlapping_boxes_in_a_level_with_far_parts():
    rng = np.random.default_rng(4)
    lows = rng.integers(0, 6, (40, 3)).astype(float)
    boxes = [Box.spanning(low, low + rng.integers(1, 4, 3)) for low in lows]
    giant = Box.spanning((-9000, -2, -9000), (9000, -1, 9000))
    level = Level.of([*boxes, giant, Box.spanning((2e4, 0, 0), (2e4 + 1, 1, 1))])
    origins = rng.uniform(-1, 9, (4000, 3))
    origins[:2000] = origins[:2000].round() + rng.normal(size=(2000, 3)) * 1e-5
    directions = rng.integers(0, 9, (4000, 3)) + rng.normal(size=(4000, 3)) * 1e-5 - origins
    hits = BoxRays(level, STOPS_SHOTS).cast(origins, directions)
    assert hits.rows.tolist() == reference.shoot(level, origins, directions)[0].tolist()


@pytest.mark.parametrize(
    ("origin", "direction", "row", "distance"),
    [
        ((1, 1, 1), (1, 0, 0), 1, 4),  # from inside the first box
        ((0, 1, 1), (1, 0, 0), 0, 0),  # on a face, inward
        ((0, 1, 1), (-1, 0, 0), -1, math.inf),  # on a face, outward
        ((-3, 2, 1), (9, 0, 0), 0, 3),  # along the top
    ],
)
def test_only_faces_seen_from_outside_count(origin, direction, row, distance):
    hits = walls(((0, 0, 0), (2, 2, 2)), ((5, 0, 0), (6, 2, 2))).cast(origin, direction)
    assert (hits.rows[0], hits.distances[0]) == (row, distance)


def test_a_gap_of_a_millionth_lets_a_shot_through():
    rays = walls(((-50, 0, 0), (0, 2, 1)), ((1e-6, 0, 0), (50, 2, 1)))
    assert rays.cast([(5e-7, 1, -9), (2e-6, 1, -9)], (0, 0, 1)).rows.tolist() == [-1, 1]


def test_no_boxes_and_no_rays():
    assert walls().cast((0, 0, 0), (1, 0, 0)).rows.tolist() == [-1]
    assert not len(walls(((0, 0, 0), (1, 1, 1))).cast(np.empty((0, 3)), np.empty((0, 3))).rows)


def test_moved_and_retagged_boxes_are_hit_where_they_are_now():
    level = reference.random_level(5, 100)
    boxes = level.boxes()
    for row in range(0, 100, 5):
        boxes[row] = boxes[row]._replace(center=boxes[row].center * 1.2, kind=Kind(1 + row % 2))
    edited = Level.of(boxes)
    origins, directions = reference.random_rays(5, level, 2000)
    hits = BoxRays(level, STOPS_SHOTS).updated(edited).cast(origins, directions)
    assert hits.rows.tolist() == reference.shoot(edited, origins, directions)[0].tolist()


def test_the_nearest_of_walls_and_targets_wins():
    cover = walls(((-5, 0, -11), (5, 4, -10)), ((-5, 0, -31), (5, 9, -30)))
    targets = BoxRays(dummies([Marker("Guard", (0, 0, -20))], GAME), STOPS_SHOTS)
    shots = shoot(cover, targets, (0, 5.7, 0), [(0, -0.25, -1), (0, 0, -1), (0, 1, 0)])
    assert [(s.outcome, s.name) for s in shots] == [
        ("blocked", "Wall 1"),
        ("hit", "Guard"),
        ("miss", ""),
    ]


def test_a_cone_is_seeded_and_fills_its_angle():
    ways = cone((0, 0, 3), 0.1, 500, seed=7)
    assert np.array_equal(ways, cone((0, 0, 3), 0.1, 500, seed=7))
    assert not np.array_equal(ways, cone((0, 0, 3), 0.1, 500, seed=8))
    assert 0.095 < np.arccos(ways[:, 2]).max() <= 0.1


def test_ground_is_the_highest_of_plane_terrain_and_boxes_below():
    terrain = np.array([[(0, 1, 0), (10, 6, 0), (0, 1, 10)]], float)
    level = Level.of([Box.spanning((0, 0, 0), (2, 3, 2), kind=Kind.FLOOR)])
    world = World(level, ground=Ground(-1.0, terrain))
    origins = [(1, 9, 1), (4, 9, 1), (-5, 9, 0), (-5, -2, 0)]
    assert world.heights(origins) == pytest.approx([3, 3, -1, -math.inf])
