"""Drawn walls, with their roofs and floors, as a player and a shot meet them."""

import math

import numpy as np
import pytest

from addon.core import outlines
from addon.core.avatar import GAME
from addon.core.kinds import Kind
from addon.core.level import Level, turn
from addon.core.mover import Input
from addon.core.outlines import Style
from addon.simulation.world import World

HOUSE = Style(1.0, 9.0, roof=True, floor=True)


def loop(*corners):
    return np.array([(x, 0, z) for x, z in (*corners, corners[0])], float)


def ring(sides, yaw=0.3):
    return outlines.ring(np.zeros(3), 15, sides, yaw, math.tau)


def built(corners, style=HOUSE):
    return Level.of(box for _, box in outlines.building(corners, style, GAME.radius)).rounded()


ELL = loop((-8, -8), (20, -8), (20, 4), (6, 4), (6, 20), (-8, 20))
# Each with the most slabs that its roof may take.
OUTLINES = {
    "square": (ring(4), 1),
    "hexagon": (ring(6), 3),
    "octagon": (ring(8), 4),
    "pentagon": (ring(5), 5),
    "round": (ring(24), 12),
    "ell": (ELL, 2),
    "ell, turned and clockwise": (turn(ELL[::-1], 1.1), 2),
    "slanted": (loop((-9, -7), (12, -10), (15, 9), (-6, 12)), 6),
}


@pytest.mark.parametrize("name", OUTLINES)
def test_no_shot_leaves_a_roofed_outline_and_the_roof_is_few_boxes(name):
    corners, most = OUTLINES[name]
    level, dice = built(corners), np.random.default_rng(0)
    assert 0 < (level.kinds == Kind.SOLID).sum() == (level.kinds == Kind.FLOOR).sum() <= most
    joints = np.repeat(corners, 100, axis=0) + dice.normal(size=(100 * len(corners), 3)) * 1e-3
    ways = np.vstack([joints * (1, 0, 1), dice.normal(size=(3000, 3))])
    ways[:, 1] = np.abs(ways[:, 1])
    assert (World(level).walls.cast((0, 2, 0), ways).rows >= 0).all()
    walls = level.take(np.flatnonzero(level.kinds == Kind.WALL))
    for corner in level.corners(level.kinds == Kind.SOLID).reshape(-1, 3) * (1, 0, 1):
        is_inside = World(walls).walls.cast(np.add(corner, (0, 2, 0)), corner).rows[0] >= 0
        assert is_inside or walls.distances(slice(None), corner).min() < 1e-2


@pytest.mark.parametrize("sides", [8, 24])
@pytest.mark.parametrize("start", [5, 25])
def test_a_player_slides_all_the_way_round_a_ring(sides, start):
    mover, turned = World(built(ring(sides), Style(1.0, 9.0))).mover, 0.0
    state = mover.spawn((start, 0, 0))
    for _ in range(1200):
        angle = math.atan2(state.eye[2], state.eye[0])
        heading = angle + math.pi / 2 + (0.5 if start > 15 else -0.5)
        state = mover.step(state, Input((14 * math.cos(heading), 14 * math.sin(heading))))
        turned += math.remainder(math.atan2(state.eye[2], state.eye[0]) - angle, math.tau)
        assert (math.hypot(*state.eye[::2]) > 15) == (start > 15)
    assert turned > 2 * math.tau


@pytest.mark.parametrize(("side", "faces"), [("MIDDLE", 4.5), ("OUTER", 4), ("INNER", 5)])
@pytest.mark.parametrize("way", [1, -1])
def test_the_line_is_the_face_that_was_asked_for(side, faces, way):
    level = built(loop((-5, -5), (5, -5), (5, 5), (-5, 5))[::way], Style(1.0, 3.0, side=side))
    hits = World(level).walls.cast((0, 1, 0), np.array([(1.0, 0, 0), (0, 0, -1)]))
    assert np.abs(hits.points[:, ::2]).max(axis=1) == pytest.approx([faces] * 2)
