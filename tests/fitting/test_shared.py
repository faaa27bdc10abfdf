"""The shared pillboxes, cases and levels, fitted and then played by the outside scorer."""

import json

import bpy
import numpy as np
import pytest

from addon import cli
from addon.core.jobs import finish
from addon.scene import level_check
from tests.benchmarks import stability
from tests.fitting.test_levels import MUST_BE_CLEAN
from tests.game import node
from tests.scene import making

pytestmark = pytest.mark.once

SCALE = 3.45  # the game's units to the metre
MOST_WRONG = {"blocked": 1, "feet": 0.5, "through": 0.5, "held": 1, "leak": 0.5, "phantom": 1}
MOST_WRONG |= {"thrown": 0.5}  # all in %


def spawns_of(model):
    return np.array(json.loads(model.with_suffix(".routes.json").read_text())["spawns"])


def entries(path):
    return len(json.loads(path.read_text()))


def objects(path):
    """A Solid's two entries are one object, and so are all of a Ramp's."""
    listed = [(own["center"], own["size"]) for own in json.loads(path.read_text())]
    ramps = json.loads(path.with_suffix(".level.json").read_text())["ramps"]
    for ramp in reversed(ramps):
        del listed[ramp["firstEntry"] : ramp["firstEntry"] + ramp["entryCount"]]
    return len(set(map(str, listed))) + len(ramps)


def assert_plays(scorer, model, colliders, avatar="metric", **more):
    faults = scorer["play"](model, colliders, avatar)
    shares = {name: 100 * len(at) / count for name, (at, count) in faults.items()}
    assert all(shares[name] <= most for name, most in (MOST_WRONG | more).items()), shares


def in_rapier(colliders, model, scale=1):
    if not node.is_ready():
        pytest.skip("install Node.js and npm")
    return node.run("rapier.js", node.level_of(colliders, model, scale))


@pytest.fixture
def fit(scene, tmp_path):
    """By the command, which must call it good."""

    def fit(model, avatar="metric", has_ground=False):
        out, scale = tmp_path / "colliders.json", SCALE if avatar == "game" else 1
        words = ["fit", model, "--avatar", avatar, "--scale", scale, "--strict", "-o", out]
        words += [word for spawn in spawns_of(model) * scale for word in ("--spawn", *spawn)]
        words += ["--level", out.with_suffix(".level.json")] * has_ground
        assert cli.main(list(map(str, words))) == 0
        return out

    return fit


@pytest.mark.parametrize("name", ["square", "battered", "pentagon", "hexagon", "octagon", "round"])
def test_a_pillbox_keeps_its_slits(fit, scorer, real_levels, name):
    model = real_levels.parent / f"bunkers/{name}.glb"
    assert_plays(scorer, model, out := fit(model, "game"), "game", slits=1)
    assert entries(out) <= 1.5 * entries(model.with_suffix(".reference.json"))


@pytest.mark.parametrize("name", ["leaning-block", "ramp", "bridge", "low-roof"])
def test_a_hard_case(fit, scorer, real_levels, name):
    model = real_levels.parent / f"cases/{name}.glb"
    assert_plays(scorer, model, out := fit(model))
    assert entries(out) <= 50


def test_a_sky_dome_gets_no_box_even_with_no_spawn(scene, real_levels, tmp_path):
    model, out = real_levels.parent / "cases/sky-dome.glb", tmp_path / "colliders.json"
    assert cli.main(["fit", str(model), "--avatar", "metric", "--strict", "-o", str(out)]) == 0
    assert entries(out) == 2


def test_the_beach(fit, scorer, real_levels):
    model = real_levels / "beach.glb"
    assert_plays(scorer, model, out := fit(model, "game", has_ground=True), "game", slits=10)
    assert entries(out) <= 400
    assert in_rapier(out, model, SCALE)["walked"] >= 0.99


@pytest.mark.parametrize(
    ("name", "most", "boxes"), [("dungeon", 1600, 1333), ("compound", 300, 250), ("inn", 450, 450)]
)
def test_a_level_by_the_command(fit, scorer, real_levels, name, most, boxes):
    model = real_levels / f"{name}.glb"
    assert_plays(scorer, model, out := fit(model))
    assert entries(out) <= most and len(scorer["read_boxes"](out)) <= boxes


def test_the_dungeon_in_another_place(scene, real_levels):
    pieces, spawns, avatar, _ = stability.level_of(real_levels / "dungeon.glb")
    moved = [own._replace(triangles=own.triangles + stability.SHIFT) for own in pieces]
    assert len(stability.fitted(moved, spawns + stability.SHIFT, avatar)[0]) <= 1600


def test_the_arena_from_its_spawns(fit, scorer, real_levels):
    model = real_levels / "arena.glb"
    assert_plays(scorer, model, out := fit(model, has_ground=True))
    assert entries(out) <= 550 and objects(out) <= 220
    shares = in_rapier(out, model)
    assert shares["walked"] >= 0.99 and shares["rolled"] >= 0.9 and shares["rolledOnSteps"] < 0.2


def test_the_arena_for_the_games_avatar(fit, scorer, real_levels):
    model = real_levels / "arena.glb"
    assert_plays(scorer, model, out := fit(model, "game", has_ground=True), "game")
    assert entries(out) <= 600 and objects(out) <= 220


def test_the_yard(fit, scorer, real_levels):
    model = real_levels / "yard.glb"
    assert_plays(scorer, model, out := fit(model, has_ground=True))
    assert entries(out) <= 600


@pytest.mark.parametrize(("name", "most"), [("arena", 600), ("compound", 250)])
def test_a_level_in_blender(scene, scorer, real_levels, tmp_path, name, most):
    model, out = real_levels / f"{name}.glb", tmp_path / "colliders.json"
    bpy.ops.import_scene.gltf(filepath=str(model))
    scene.bunker.preset, scene.bunker.use_plane = "METRIC", False
    making.select(*scene.objects)
    bpy.ops.bunker.auto_fit()
    assert scene.bunker.fit_report.startswith("Plays well")
    bpy.ops.bunker.export_json(filepath=str(out))
    found = {finding.code for finding in finish(level_check.check(bpy.context.view_layer)).found}
    assert not found & {*MUST_BE_CLEAN, "stale"}
    assert_plays(scorer, model, out)
    assert len(scorer["read_boxes"](out)) <= most
