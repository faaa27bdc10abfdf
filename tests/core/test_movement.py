import math
from dataclasses import replace

import numpy as np
import pytest

from addon.core.avatar import GAME, Marker
from addon.core.kinds import Kind
from addon.core.level import Box, Level
from addon.core.mover import Input
from addon.core.push import Walls
from addon.core.reader import read_level
from addon.simulation.play import Play
from addon.simulation.world import Ground, World
from tests import reference

span = Box.spanning
WALL = span((-10, 0, -6), (10, 8, -5))


def walk(boxes, velocity, frames=120, feet=(0, 0, 0), **avatar):
    mover = World(Level.of(boxes), replace(GAME, **avatar)).mover
    states = [mover.spawn(feet)]
    for _ in range(frames):
        states.append(mover.step(states[-1], Input(velocity)))
    return states


def test_the_games_push_outs():
    walls = Walls(read_level(reference.VECTORS / "colliders.json")[0], GAME)
    for case in reference.vectors("pushes"):
        assert walls.push(case["eye"], 1)[0] == pytest.approx(case["after1"], abs=1e-6)
        assert walls.push(case["eye"], 3)[0] == pytest.approx(case["after3"], abs=1e-6)


@pytest.mark.parametrize("offset", [0, 10_000])
def test_the_same_as_visiting_every_box_in_order(offset):
    slab = span((offset - 300, 7, offset), (offset + 300, 8, offset + 500))
    boxes = reference.random_level(1, 60, offset).boxes()
    level = Level.of([*boxes[:30], slab, *boxes[30:]])
    walls = Walls(level, GAME)
    for eye in np.random.default_rng(1).uniform((-35, 4, -35), (35, 9, 35), (300, 3)):
        eye += (offset, 0, offset)
        assert walls.push(tuple(eye))[0] == pytest.approx(reference.push(level, eye), abs=1e-8)


def test_a_low_ceiling_throws_the_player_out():
    walls = Walls(Level.of([Box(np.array([0, 5.5, 0]), np.array([20, 0.5, 20]))]), GAME)
    assert walls.push((0, 5.7, 1))[0] == pytest.approx((0, 5.7, 11.6))


def test_a_wall_stops_the_player_one_radius_away():
    last = walk([WALL], (0, -14))[-1]
    assert last.eye == pytest.approx((0, 5.7, -3.4))
    assert last.contacts[0].point[2] == pytest.approx(-5)
    assert not last.stuck


@pytest.mark.parametrize(("width", "passes"), [(3.2, True), (3.19, False)])
def test_door_width(width, passes):
    sides = [span((side * width / 2, 0, -6), (side * 9, 8, -5)) for side in (-1, 1)]
    last = walk(sides, (0, -14))[-1]
    assert (last.eye[2] < -10, last.stuck) == (passes, not passes)


@pytest.mark.parametrize(
    ("low", "high", "blocks"), [(0, 0.4, False), (0, 0.5, True), (5.7, 8, True)]
)
def test_heights_that_block(low, high, blocks):
    last = walk([span((-9, low, -6), (9, high, -5))], (0, -14))[-1]
    assert (last.eye[2] > -5) == blocks


@pytest.mark.parametrize(("kind", "height"), [(Kind.STEP, 4), (Kind.TOP, 0)])
def test_step_stairs_are_climbed_and_top_stairs_jam(kind, height):
    stairs = [span((-3, 0, -40), (3, 0.4 * n, -2 - 0.7 * n), kind=kind) for n in range(1, 11)]
    assert walk(stairs, (0, -14))[-1].eye[1] == pytest.approx(5.7 + height)


def test_falling_lands_on_a_solid_but_not_on_a_wall():
    for kind, height in ((Kind.SOLID, 8), (Kind.WALL, 0)):
        last = walk([span((-9, 7, -9), (9, 8, 9), kind=kind)], (0, 0), 200, (1, 60, 0))[-1]
        assert last.grounded and last.eye[1] == pytest.approx(5.7 + height)


def test_a_spawn_inside_walls_gets_free():
    boxes = [span((x, 0, -9), (x + 1.5, 8, 9)) for x in (-4, -2, 0, 2)]
    states = walk(boxes, (0, 0), 2, (0.5, 0, 0))
    assert Walls(Level.of(boxes), GAME).penetration(states[-1].eye) <= GAME.stuck


def test_a_true_capsule_gets_nearer_to_a_low_edge():
    kerb = [span((-9, 0, -6), (9, 0.9, -5))]
    assert walk(kerb, (0, -14))[-1].eye[2] == pytest.approx(-3.4)
    reach = math.sqrt(1.6**2 - 1.2**2)
    assert walk(kerb, (0, -14), body="CAPSULE")[-1].eye[2] == pytest.approx(-5 + reach)


def test_the_box_avatar_stops_and_is_nudged_from_inflated_bounds():
    wall = Box(np.array([0, 4, -20.0]), np.array([20, 8, 0.6]), math.pi / 4)
    states = walk([wall], (0, -14), 60, body="BOX")
    at = next(n for n, state in enumerate(states) if state.contacts)
    assert states[at - 1].eye[2] == pytest.approx(-20 + 14.57 / 2 + 1.6, abs=14 / 60)
    assert np.subtract(states[at].eye, states[at - 1].eye) == pytest.approx((1, 0, 1))


def test_the_box_avatar_frees_itself_and_never_steps_up():
    freed = walk([span((-3, 0, -3), (3, 8, 3))], (0, 0), 9, (-0.5, 0, 0), body="BOX")[-1]
    assert freed.eye == pytest.approx((-5.5, 5.7, 5))
    step = span((-9, 0, -40), (9, 0.3, -2), kind=Kind.STEP)
    assert walk([step], (0, -14), body="BOX")[-1].eye[1] == pytest.approx(5.7)


def test_the_frame_rate_of_the_viewport_changes_nothing():
    ends = []
    for fps in (5, 60, 144):
        play = Play(World(reference.random_level(2, 40)), Marker("", (0, 0, 0), 0.3), [])
        play.move, play.jumping = (1, 1), True
        for _ in range(3 * fps):
            play.advance(1 / fps)
        ends.append(play.state)
    assert ends[0] == ends[1] == ends[2]
    assert math.hypot(*ends[0].eye[::2]) > 5


def test_a_jump_reaches_its_height():
    play = Play(World(Level.of([])), Marker("", (0, 0, 0)), [])
    play.advance(0.1)
    play.jumping = True
    play.advance(1)
    assert max(feet[1] for feet in play.trail) == pytest.approx(GAME.jump_height)
    assert play.state.grounded


def test_falling_off_the_level_respawns():
    play = Play(World(Level.of([WALL]), ground=Ground(None)), Marker("", (0, 0, 0)), [])
    for _ in range(30):
        play.advance(1)
    assert play.feet[1] > -300
