"""The three.js module gives the game's answers, and the preview's."""

import json
from dataclasses import replace

import bpy
import numpy as np
import pytest

from addon.core.avatar import SWITCHES
from addon.core.kinds import Kind
from addon.core.mover import Input
from addon.scene.editing import colliders
from addon.scene.reading import markers
from addon.scene.reading.snapshot import collect
from tests import reference
from tests.game import node
from tests.scene import making

pytestmark = [pytest.mark.once, pytest.mark.parametrize("version", node.VERSIONS)]


def test_the_games_vectors(version):
    shots, grounds, pushes = (reference.vectors(name) for name in ("shots", "ground", "pushes"))
    given = {
        "level": reference.vectors("colliders"),
        "shots": [(shot["origin"], shot["direction"]) for shot in shots],
        "grounds": [ray["origin"] for ray in grounds],
        "pushes": [case["eye"] for case in pushes],
    }
    got = node.run("answers.js", given, version)
    assert got["revision"] == {"current": "188", "r128": "128"}[version]
    for hit, shot in zip(got["shots"], shots, strict=True):
        assert (hit or [None, None])[:2] == pytest.approx(
            [shot["index"], shot["distance"]], abs=1e-5
        )
    assert got["grounds"] == pytest.approx([ray["height"] for ray in grounds], abs=1e-6)
    expected = [(case["after1"], case["after3"]) for case in pushes]
    assert np.array(got["pushes"])[:, ::2] == pytest.approx(np.array(expected), abs=1e-6)


@pytest.mark.parametrize(
    ("seed", "offset", "body", "on"),
    [
        (1, 0, "GAME", ()),
        (2, 10_000, "GAME", ()),
        (3, 0, "CAPSULE", ()),
        (4, 0, "GAME", SWITCHES),
        (3, 0, "CAPSULE", SWITCHES),
    ],
)
def test_an_exported_level_plays_as_in_the_preview(
    scene, tmp_path, version, seed, offset, body, on
):
    colliders.create(scene, reference.random_level(seed, 300, offset), [scene.collection])
    bpy.ops.bunker.export_json(filepath=str(tmp_path / "colliders.json"))
    layer = bpy.context.view_layer
    world = markers.world_of(layer, collect(layer))
    world = replace(world, avatar=replace(world.avatar, body=body, **dict.fromkeys(on, True)))
    origins, directions = reference.random_rays(seed, world.level, 10_000)

    rng, walks, paths = np.random.default_rng(seed), [], []
    for x, _, z in origins[:3].tolist():
        state = world.mover.spawn((x, 0.0, z))
        velocities = rng.uniform(-20, 20, (25, 2)).repeat(40, axis=0).tolist()
        inputs = [Input(velocity, bool(rng.random() < 0.02)) for velocity in velocities]
        walks.append({"eye": state.eye, "inputs": inputs})
        paths.append(
            [
                (*(state := world.mover.step(state, wish)).eye, state.stuck, state.view[1])
                for wish in inputs
            ]
        )

    given = {
        "level": json.loads((tmp_path / "colliders.json").read_text()),
        "settings": {"capsule": body == "CAPSULE"} | dict.fromkeys(on, True),
        "plane": 0,
        "shots": np.stack([origins, directions], axis=1).tolist(),
        "walks": walks,
    }
    got = node.run("answers.js", given, version)
    hits = world.walls.cast(origins, directions)
    assert [hit is not None for hit in got["shots"]] == (hits.rows >= 0).tolist()
    ours = np.column_stack([world.level.entries[hits.rows], *hits[1:]])[hits.rows >= 0]
    assert np.abs(np.array([hit for hit in got["shots"] if hit]) - ours).max() < 1e-3
    assert np.abs(np.array(got["walks"]) - paths).max() < 1e-3
    assert len(ours) > 3000 and np.ptp(np.array(paths)[..., 1]) > 2


def test_the_rest_of_the_module(version):
    assert "prototypes" in node.run("units.js", {}, version)


def test_what_players_feel(version):
    assert "riding" in node.run("playing.js", {}, version)


def test_open_and_moved_groups_play_as_the_same_level_in_the_preview(scene, path, version):
    scene.bunker.preset, scene.bunker.plane, scene.bunker.export_level = "METRIC", -1, True
    boxes = colliders.create(scene, reference.random_level(5, 300), [scene.collection])
    lift = making.empty()
    for number, obj in enumerate(boxes):
        obj.bunker_group = ("", "door", "lift")[number % 3]
        obj.parent = lift if obj.bunker_group == "lift" else None
    bpy.ops.bunker.export_json(filepath=str(path))
    lift.location, lift.rotation_euler.z = (9, 4, 1), 0.8
    layer = bpy.context.view_layer
    world = markers.world_of(layer, collect(layer)).opened({"door"})
    origins, directions = reference.random_rays(5, world.level, 3000)
    state, rng = world.mover.spawn((origins[0, 0], 0, origins[0, 2])), np.random.default_rng(0)
    inputs = [Input(way) for way in rng.uniform(-30, 30, (25, 2)).repeat(40, axis=0).tolist()]
    cos, sin = np.cos(0.8), np.sin(0.8)
    given = {
        "level": json.loads(path.read_text()),
        "levelFile": json.loads(path.with_suffix(".level.json").read_text()),
        "off": ["door"],
        "matrices": {"lift": [cos, 0, sin, 9, 0, 1, 0, 1, -sin, 0, cos, -4, 0, 0, 0, 1]},
        "shots": np.stack([origins, directions], axis=1).tolist(),
        "grounds": origins.tolist(),
        "pushes": origins[:500].tolist(),
        "walks": [{"eye": state.eye, "inputs": inputs}],
    }
    got = node.run("answers.js", given, version)
    # Opening a Solid must not shift the entries after it.
    entries, hits = collect(layer).level.entries, world.walls.cast(origins, directions)
    assert [hit and hit[0] for hit in got["shots"]] == [
        entries[row] if row >= 0 else None for row in hits.rows
    ]
    under = [world.row_under(tuple(origin)) for origin in origins]
    assert got["under"] == [
        entries[row] + (world.level.kinds[row] == Kind.SOLID) if row >= 0 else None for row in under
    ]
    pushed = [world.mover.walls.push(eye, 1)[0] for eye in given["pushes"]]
    assert np.abs(np.array(got["pushes"])[:, 0] - pushed).max() < 0.01
    walked = [(state := world.mover.step(state, wish)).eye for wish in inputs]
    assert np.abs(np.array(got["walks"])[0, :, :3] - walked).max() < 0.01


def test_triggers_hold_the_same_points_as_in_the_preview(scene, path, version):
    scene.bunker.export_level = True
    for obj in colliders.create(scene, reference.random_level(6, 60), [scene.collection])[1:]:
        obj.bunker_kind = "TRIGGER"
    bpy.ops.bunker.export_json(filepath=str(path))
    world = markers.world_of(bpy.context.view_layer, collect(bpy.context.view_layer))
    points = world.triggers.centers + np.random.default_rng(0).normal(size=(20, 59, 3))
    rest = json.loads(path.with_suffix(".level.json").read_text())
    given = {"level": [], "levelFile": rest, "grounds": points.reshape(-1, 3).tolist()}
    expected = [world.triggers_at(point) for point in given["grounds"]]
    assert node.run("answers.js", given, version)["triggers"] == expected
    assert 100 < sum(map(bool, expected)) < 1100
