"""Ramps, judged by playing them. Places are given along, above and beside the foot."""

import json
import math
import os
import runpy
from dataclasses import replace
from functools import cache
from itertools import product

import bpy
import numpy as np
import pytest

from addon.core.avatar import GAME, METRIC, PRESETS
from addon.core.errors import BadInput
from addon.core.kinds import Kind
from addon.core.level import Box, Level, turn
from addon.core.mover import Input
from addon.core.ramps import MOST_TREADS, Ramp, expand
from addon.core.writer import level_text
from addon.simulation.world import Ground, World
from tests import reference
from tests.scene import making

FORMS = "solid", "slab", "stairs"
DEGREES = 5, 13, 21, 30, 38, 45, 49, 50


class Site:
    """A ramp at a random place and yaw, over a plane at its foot's height."""

    def __init__(self, avatar, form, degrees):
        self.rng = rng = np.random.default_rng([degrees, FORMS.index(form)])
        self.avatar, self.slope = avatar, math.tan(math.radians(degrees))
        self.height = avatar.eye * rng.uniform(1.8, 2.4)
        self.length, self.width = self.height / self.slope, avatar.radius * rng.uniform(4, 8)
        self.yaw, self.foot = rng.uniform(-math.pi, math.pi), rng.uniform(-99, 99, 3).round(3)
        self.thickness = avatar.eye * rng.uniform(0.02, 0.3) * (form == "slab")
        self.treads = 0
        if form == "stairs":
            self.treads = round(self.height / avatar.step / rng.uniform(0.4, 0.9))
        head = self.at(self.length, self.height, 0)
        self.boxes = expand(Ramp(self.foot, head, self.width, self.thickness, self.treads), avatar)
        self.alone = self.world()

    def at(self, *place):
        return self.foot + turn(np.stack(np.broadcast_arrays(*place), axis=-1), self.yaw)

    def block(self, start, end, bottom, top):
        box = Box.spanning((start, bottom, -self.width), (end, top, self.width), self.yaw)
        return box._replace(center=box.center + self.foot, kind=Kind.SOLID)

    def world(self, *others):
        level = Level.of([*self.boxes, *others]).rounded()
        return World(level, self.avatar, Ground(None if others else self.foot[1]))

    def surface(self, x):
        if self.treads:
            return np.ceil(x / self.length * self.treads) * self.height / self.treads
        return x * self.slope

    def go(self, world, start, way, distance, speed):
        """The feet's places, and the states."""
        wish = Input(tuple(turn((way[0], 0, way[1]), self.yaw)[::2] * speed / math.hypot(*way)))
        states = [world.mover.spawn(tuple(self.at(*start)))]
        for _ in range(math.ceil(distance / speed * self.avatar.rate)):
            states.append(world.mover.step(states[-1], wish))
        eyes = np.array([state.eye for state in states[1:]])
        return turn(eyes - self.foot, -self.yaw) - (0, self.avatar.eye, 0), states[1:]

    def wrong_feet(self):
        """The share of the ramp where the outside scorer's rule for feet fails."""
        x = np.linspace(0, self.length, 400)[1:-1]
        places, slack = self.at(x, self.surface(x), 0), self.avatar.radius / 2
        around = slack * np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])
        eyes = places + around[:, None] + (0, self.avatar.eye, 0)
        off = np.abs(self.alone.heights(eyes).reshape(5, -1) - places[:, 1])
        return np.mean((off.min(axis=0) > slack) | (off[0] > slack + self.avatar.step))


@cache
def site_of(preset, form, degrees):
    return Site(PRESETS[preset], form, degrees)


def sites(forms=FORMS):
    return pytest.mark.parametrize("case", list(product(PRESETS, forms, DEGREES)), ids=str)


@sites()
def test_it_leads_from_a_floor_to_a_landing_and_back(case):
    site = site_of(*case)
    r, length, height = site.avatar.radius, site.length, site.height
    # The floor ends at the foot, and the landing starts at the head.
    floor = site.block(-9 * r, 0, -1, 0)._replace(kind=Kind.FLOOR)
    world = site.world(floor, site.block(length, length + 9 * r, 0, height))
    for speed in (site.avatar.speed, site.avatar.run):
        up, states = site.go(world, (-2 * r, 0, 0), (1, 0), length + 4 * r, speed)
        assert up[-1, 0] > length + r and up[-1, 1] == pytest.approx(height, abs=1e-3)
        assert all(state.grounded for state in states)
        # A frame may be cut short where the landing first comes within reach, and nowhere else.
        pushed = up[[bool(state.contacts) for state in states], 0]
        assert len(pushed) <= 1 and np.allclose(pushed, length - r, atol=1e-3)
        down, states = site.go(world, (length + r, height, 0), (-1, 0), length + 3 * r, speed)
        assert down[-1, 0] < 0 and not any(state.contacts for state in states)
        # Stairs have the designer's risers, of which one frame may clear more than the snap.
        cleared = math.ceil(speed / site.avatar.rate * site.treads / length)
        if cleared * height <= site.avatar.snap * site.treads:
            assert all(state.grounded for state in states)
            assert down[-1, 1] == pytest.approx(0, abs=1e-3)


@sites()
def test_the_feet_are_on_it(case):
    site = site_of(*case)
    avatar = site.avatar
    # A radius from a landing, the feet must be within a step of it, whatever the boxes. If that is
    # too high, a runner who is to keep to the ground sheds the excess only a little in each frame.
    excess = avatar.radius * site.slope - avatar.step - (avatar.radius / 2 + avatar.step)
    assert site.wrong_feet() * site.length <= (avatar.radius / 2 if excess > 0 else 0)


@sites()
def test_it_cannot_be_entered_from_the_side_or_the_back(case):
    site = site_of(*case)
    avatar, r = site.avatar, site.avatar.radius
    x = np.linspace(0, site.length, 200)
    grounds = site.alone.heights(site.at(x, 2 * site.height, 0)) - site.foot[1]
    # Past the toe, which can be stepped on, and short of any headroom.
    highest = avatar.eye if site.thickness else np.inf
    closed = x[(grounds > 3 * avatar.step) & (grounds < highest)]
    for along in (closed[0], *site.rng.choice(closed, 3)):
        side = site.rng.choice((-1, 1))
        start = along, 0, side * (site.width / 2 + 2 * r)
        path, _ = site.go(site.alone, start, (0, -side), 2.5 * r, avatar.run)
        assert (path[np.abs(path[:, 2]) < site.width / 2, 0] < closed[0]).all()
        assert path[:, 1].max() < 3 * avatar.step
    if not site.thickness:
        path, _ = site.go(site.alone, (site.length + 2 * r, 0, 0), (-1, 0), 4 * r, avatar.run)
        assert path[-1, :2] == pytest.approx((site.length + r, 0), abs=0.03)


@sites(["slab"])
def test_a_slab_is_walked_under_as_far_as_there_is_headroom(case):
    site = site_of(*case)
    avatar, r = site.avatar, site.avatar.radius
    pinch = (avatar.eye + site.thickness) / site.slope + r
    for speed, drift in product((avatar.speed, avatar.run), (0, r / site.length)):
        path, _ = site.go(site.alone, (site.length + 2 * r, 0, 0), (-1, drift), site.length, speed)
        assert np.abs(path[:, 1]).max() < 1e-3
        assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < speed / avatar.rate + 1e-3
        lost = (path[-1, 0] - pinch) * site.slope
        assert -avatar.step < lost < sink(site) + avatar.step


def sink(site):
    """How far below the surface the Walls may lie."""
    avatar = site.avatar
    return max(site.slope * (avatar.radius + avatar.run / avatar.rate), avatar.step)


@sites()
def test_nothing_leaks_or_cracks(case):
    site = site_of(*case)
    level, ahead = site.alone.level, turn((1, 0, 0), site.yaw)
    # Aim at every joint, and to either side of it by about the file's rounding.
    corners = turn(level.corners() - site.foot, -site.yaw).reshape(-1, 3)
    x, y = (
        np.add.outer(np.unique(corners[:, axis].round(6)), (-5e-5, 0, 5e-5)).ravel()
        for axis in (0, 1)
    )
    toe = 0 if site.thickness else 1.5 * site.avatar.radius  # there the floor is the only cover
    x = np.append(x[(x > toe) & (x < site.length)], toe)
    above = site.at(x, 2 * site.height, site.width * site.rng.uniform(-0.49, 0.49, len(x)))
    assert (site.alone.floors.cast(above, (0, -1, 0)).rows >= 0).all()
    depths = site.surface(x) + site.foot[1] - site.alone.walls.cast(above, (0, -1, 0)).points[:, 1]
    assert depths.max() < sink(site) + (site.avatar.step if site.treads else 0)
    y = y[(y > 0) & (y < site.height - 1e-3)]
    for start, way in ((-site.length, ahead), (2 * site.length, -ahead)):
        assert (site.alone.walls.cast(site.at(start, y, 0), way).rows >= 0).all()


@pytest.mark.parametrize("avatar", [GAME, METRIC])
def test_one_ramp_leads_on_to_another(avatar):
    site = Site(avatar, "slab", 38)
    length, height = site.length, site.height
    ends = site.at(length, height, 0), site.at(2 * length, 1.5 * height, 0)
    world = site.world(*expand(Ramp(*ends, site.width, site.thickness), avatar))
    path, states = site.go(world, (0, 0, 0), (1, 0), 1.9 * length, avatar.speed)
    assert path[-1, 0] > 1.85 * length and all(state.grounded for state in states)


@pytest.mark.parametrize("step", [0, 0.01, 0.1, 1])
def test_any_step_height_climbs_it(step):
    site = Site(replace(METRIC, step=step), "solid", 30)
    path, states = site.go(site.alone, (-1, 0, 0), (1, 0), site.length + 0.9, METRIC.speed)
    assert path[-1, 1] == pytest.approx(site.height, abs=METRIC.snap)
    assert not any(state.contacts for state in states)


def ramp(length, height, *rest):
    return Ramp(np.zeros(3), np.array([length, height, 0.0]), *(rest or [2]))


def test_stairs_have_the_given_treads_even_above_the_step_height():
    world = World(Level.of(expand(ramp(4, 2, 2, 0, 4), METRIC)), METRIC)
    heights = world.heights([(x, 9, 0) for x in (0.05, 0.95, 1.05, 2.05, 3.05, 3.95)])
    assert heights == pytest.approx([0.5, 0.5, 1, 1.5, 2, 2])
    state = world.mover.spawn((-1, 0, 0))
    for _ in range(48):
        state = world.mover.step(state, Input((6, 0)))
    assert state.eye == pytest.approx((3.8, 2 + METRIC.eye, 0))


def test_a_level_ramp_is_one_solid():
    [box] = expand(ramp(5, 0, 2, 0.4, 7), METRIC)
    assert box.kind == Kind.SOLID
    assert np.array(box.span()) == pytest.approx(np.array([(0, -0.4, -1), (5, 0, 1)]), abs=0.021)


def test_a_head_below_the_foot_is_the_same_ramp():
    up = ramp(5, 2)
    down = up._replace(foot=up.head, head=up.foot)
    assert level_text(Level.of(expand(down, GAME))) == level_text(Level.of(expand(up, GAME)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "avatar",
    [GAME, replace(METRIC, step=0, snap=0), replace(METRIC, radius=0.001, step=1e6, ray_drop=9)],
)
def test_any_ramp_gives_a_bounded_number_of_sound_boxes(avatar):
    sizes = 0, 1e-9, 0.011, 1, 1e6
    for length, height, thickness, treads in product(sizes, sizes, (-1, 1e-9, 9), (-1, 1, 10**9)):
        level = Level.of(expand(ramp(length, height, 0, thickness, treads), avatar)).rounded()
        assert len(level) + (level.kinds == Kind.SOLID).sum() <= 2 * MOST_TREADS + 1
        assert level.sizes.min() > 0 and np.isfinite([level.sizes, level.centers]).all()
        assert level.bounds[1][:, 1].max() == pytest.approx(height, abs=1e-3)


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_a_ramp_that_is_not_a_number_is_refused(bad):
    with pytest.raises(BadInput):
        expand(ramp(bad, 1), GAME)


LIMITS = {"blocked": 1, "held": 1, "phantom": 1}  # percent. The other shares have 0.5
LANDING = Box.spanning((-2, 0, -9), (2, 4, -4), 0, Kind.SOLID)
CASES = {
    "ramp": (Ramp(np.array([0, 0, 4]), np.array([0, 4, -4]), 4), [LANDING]),
    "bridge": (Ramp(np.array([0, 0, 10]), np.array([0, 5, -9]), 3, 0.2), []),
}


FLOOR = Box.spanning((-12, -0.3, -12), (12, 0, 12), 0, Kind.FLOOR)


@pytest.fixture
def scorer(monkeypatch):
    if not (tools := os.environ.get("BUNKER_TOOLS")):
        pytest.skip("set BUNKER_TOOLS to the folder with score_level.py")
    monkeypatch.syspath_prepend(tools)
    return runpy.run_path(f"{tools}/score_level.py")


def over_limits(faults):
    shares = {fault: 100 * len(at) / tried for fault, (at, tried) in faults.items()}
    return {fault: share for fault, share in shares.items() if share > LIMITS.get(fault, 0.5)}


@pytest.mark.once
@pytest.mark.parametrize("name", CASES)
def test_the_outside_scorer_passes_one_ramp_over_a_model(name, path, scorer):
    boxes = [FLOOR, *expand(CASES[name][0], METRIC), *CASES[name][1]]
    path.write_text(level_text(Level.of(boxes).rounded()))
    assert len(json.loads(path.read_text())) <= 40
    assert not over_limits(scorer["play"](reference.VECTORS / f"{name}.glb", path))


@pytest.mark.once
@pytest.mark.parametrize(
    ("preset", "degrees", "yaw"),
    [("GAME", 5, 2.2), ("GAME", 45, 0), ("GAME", 50, 0.8), ("METRIC", 5, 4), ("METRIC", 50, 5.5)],
)
def test_the_outside_scorer_passes_the_flattest_and_the_steepest(
    preset, degrees, yaw, path, scorer, scene
):
    """The first case again, at another slope and yaw."""
    slope, scale = math.tan(math.radians(degrees)), scorer["PLAYERS"][preset.lower()].scale
    height = min(4, 14 * slope)
    foot = np.array([0, 0, height / slope - 4])
    landing = Box.spanning((-2, 0, -9), (2, height, -4), 0, Kind.SOLID)
    solids = Level.of([FLOOR, landing]).corners()
    wedge = [(x, y, z) for x in (-2, 2) for _, y, z in (foot, (0, 0, -4), (0, height, -4))]
    making.model(turn(np.vstack([*map(hull, (*solids, wedge))]), yaw))
    bpy.ops.export_scene.gltf(filepath=str(model := path.with_name("model.glb")))

    x, z = np.random.default_rng(0).uniform(-11.5, 11.5, (2, 1500))
    gaps = np.maximum(np.abs(x) - 2, -9 - z)
    y = np.where(gaps < 0, ((foot[2] - z) * slope).clip(0, height), 0)
    places = np.column_stack([x, y, z])[(np.abs(gaps) > 0.5) | (z > foot[2] + 0.5)]
    up = turn(np.array([(0, 0, 11.5), foot, (0, height, -4), (0, height, -7)]), yaw).tolist()
    routes = {"places": turn(places, yaw).tolist(), "routes": [up, up[::-1]]}
    model.with_suffix(".routes.json").write_text(json.dumps(routes))

    ends = turn(np.array([foot, (0, height, -4)]), yaw) * scale
    floor, landing = (
        box._replace(center=turn(box.center, yaw) * scale, size=box.size * scale, yaw=yaw)
        for box in (FLOOR, landing)
    )
    boxes = [floor, *expand(Ramp(*ends, 4 * scale), PRESETS[preset]), landing]
    path.write_text(level_text(Level.of(boxes).rounded()))
    assert not over_limits(scorer["play"](model, path, preset.lower()))


def hull(points):
    import bmesh  # it exists only once bpy is imported

    mesh = bmesh.new()
    bmesh.ops.convex_hull(mesh, input=[mesh.verts.new(point) for point in points])
    return np.array([[vertex.co for vertex in face.verts] for face in mesh.faces])
