"""On Ground, the module and the preview agree frame by frame and shot by shot."""

import json

import bpy
import numpy as np
import pytest

from addon.core import level_file
from addon.core.mover import Input
from addon.scene.editing import colliders
from addon.scene.reading import markers
from addon.scene.reading.snapshot import collect
from addon.simulation.play import Play
from tests import reference
from tests.game import node
from tests.scene import making
from tests.terrain import hills

pytestmark = [pytest.mark.once, pytest.mark.parametrize("version", node.VERSIONS)]


def compare(path, starts, version):
    """The open scene's preview with the module on these files. Gives the walks' eyes."""
    layer, rng = bpy.context.view_layer, np.random.default_rng(0)
    world = markers.world_of(layer, collect(layer))
    walks, paths = [], []
    for feet in starts:
        state = world.mover.spawn(tuple(feet))
        velocities = rng.uniform(-14, 14, (10, 2)).repeat(60, axis=0).tolist()
        inputs = [Input(velocity, bool(rng.random() < 0.01)) for velocity in velocities]
        walks.append({"eye": state.eye, "inputs": inputs})
        paths.append(
            [
                (*(state := world.mover.step(state, w)).eye, state.stuck, state.view[1])
                for w in inputs
            ]
        )
    eyes = np.array(paths)[:, ::10, :3].reshape(-1, 3)
    ways = rng.normal(size=eyes.shape) * (1, 0.3, 1)
    given = {
        "level": json.loads(path.read_text()),
        "levelFile": json.loads(level_file.beside(path).read_text()),
        "shots": np.stack([eyes, ways], axis=1).tolist(),
        "grounds": eyes.tolist(),
        "walks": walks,
    }
    got = node.run("answers.js", given, version)
    assert np.abs(np.array(got["walks"]) - paths).max() < 1e-3
    play = Play(world, markers.start(layer, collect(layer)), [])
    for eye, way, hit in zip(eyes, ways, got["shots"], strict=True):
        play.fire(eye, way)
        [shot] = play.shots
        assert (hit is None) == (shot.outcome == "miss")
        if hit:
            assert hit[1:] == pytest.approx([shot.distance, *shot.end, *shot.normal], abs=1e-3)
            assert (hit[0] == -1) == (shot.box is None)
    assert sum(bool(hit) and hit[0] == -1 for hit in got["shots"]) > len(eyes) / 10
    on_terrain = [world.row_under(eye) < 0 <= world.ground.below(*eye)[0] for eye in eyes.tolist()]
    assert [name is not None for name in got["meshes"]] == on_terrain
    return np.array(paths)


@pytest.mark.parametrize("offset", [0, 10_000])
def test_exported_hills(scene, path, version, offset):
    scene.bunker.use_plane, scene.bunker.export_level = False, True
    colliders.create(scene, reference.random_level(1, 100, offset), [scene.collection])
    making.model(hills(80, 400) + np.array([offset, 0, offset])).bunker_role = "GROUND"
    bpy.ops.bunker.export_json(filepath=str(path))
    starts = [(offset + 5 * n, 4, offset) for n in range(6)]  # on the mesh's own edges
    assert compare(path, starts, version)[..., 1].min() > 0


def test_the_beach(scene, real_levels, version):
    bpy.ops.bunker.import_json(filepath=str(path := real_levels / "beach.reference.json"))
    places = json.loads((real_levels / "beach.routes.json").read_text())["places"]
    eyes = compare(path, (3.45 * np.array(places[:30])).tolist(), version)
    on_the_map = (np.maximum.accumulate(np.abs(eyes[..., ::2]), axis=1) < 110).all(axis=2)
    assert eyes[on_the_map, 1].min() > 0 and on_the_map.mean() > 0.7
