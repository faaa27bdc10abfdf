import json
import math

import bpy
import numpy as np
import pytest

from addon import cli
from addon.core.reader import read_level
from build import ROOT
from tests.reference import corners, same_corners
from tests.scene import making
from tests.scene.gltf import glb_points
from tests.scene.making import block, box, instance


def fitted(obj):
    making.select(obj)
    bpy.ops.bunker.fit()
    return obj


def wall_kit(name="Kit"):
    kit = making.collection(name)
    fitted(block((0, 0, 0), (4, 1, 3), into=kit))
    bpy.context.view_layer.layer_collection.children[kit.name].exclude = True
    return kit


def counts():
    return [
        len(items)
        for items in (bpy.data.objects, bpy.data.meshes, bpy.data.collections, bpy.data.scenes)
    ]


def test_the_model_lines_up_and_holds_no_collider_or_marker(path):
    kit = wall_kit()
    instance(kit, (9, 2, 0), (0, 0, 30), (-1, 1, 1))
    making.scatter(kit, [(0, 20, 0)])
    arrayed = block((0, 0, 0), (1, 1, 2), "Fence")
    arrayed.modifiers.new("Array", "ARRAY")
    arrayed.data.materials.append(bpy.data.materials.new("Paint"))
    fitted(arrayed)
    block((50, 0, 0), (51, 1, 1), "Hidden").hide_set(True)
    bpy.ops.bunker.add_marker(role="TARGET")
    before = counts()
    bpy.ops.bunker.export_with_model(filepath=str(path))
    points, gltf = glb_points(path.with_suffix(".glb"))
    level = read_level(path)[0]
    assert sorted(node["name"] for node in gltf["nodes"] if "mesh" in node) == [
        "Fence",
        "Piece",
        "Piece",
    ]
    assert [material["name"] for material in gltf["materials"]] == ["Paint"]
    assert np.min([level.distances(row, points) for row in range(3)], axis=0).max() < 1e-3
    assert (
        np.linalg.norm(level.corners().reshape(-1, 1, 3) - points, axis=2).min(axis=1).max() < 1e-3
    )
    assert counts() == before


def test_each_piece_once_in_its_own_frame(tmp_path):
    kit = wall_kit("../Kit")
    for x in (5, 20):
        instance(kit, (x, 2, 0), (0, 0, 30), (-2, 2, 2))
    lying = block((0, 0, -100), (400, 300, 0), "Lying")
    lying.rotation_euler, lying.scale, lying.location = (math.pi / 2, 0, 1), [0.01] * 3, (7, 7, 7)
    fitted(lying)
    box((0, 0, 40))
    bpy.ops.bunker.export_pieces(directory=str(tmp_path / "out"))
    stems = ["Lying", "_Kit"]
    assert sorted(p.name for p in (tmp_path / "out").iterdir()) == [
        s + e for s in stems for e in (".colliders.json", ".glb")
    ]
    for stem in stems:
        [entry] = json.loads((tmp_path / f"out/{stem}.colliders.json").read_text())
        assert same_corners(corners(entry), corners({"center": [2, 1.5, -0.5], "size": [4, 3, 1]}))
        assert same_corners(corners(entry), glb_points(tmp_path / f"out/{stem}.glb")[0])


def test_joined_pieces_export_with_their_own_boxes(tmp_path):
    making.select(block((0, 0, 0), (4, 1, 3), "A"), block((4, 0, 0), (8, 1, 3), "B"))
    bpy.ops.bunker.auto_fit()
    bpy.ops.bunker.export_pieces(directory=str(tmp_path))
    for name in "AB":
        [entry] = json.loads((tmp_path / f"{name}.colliders.json").read_text())
        assert entry["size"] == [4, 3, 1]


def test_bounds_name_what_rotation_inflates(tmp_path, path, capfd):
    box((0, 0, 4), (20, 0.6, 8), 45).name = "Diagonal"
    box((0, 0, 0), (2, 4, 1), 90, "FLOOR")
    bpy.ops.bunker.export_bounds(filepath=str(path))
    first, second = json.loads(path.read_text())
    assert (first["type"], first["xMax"] - first["xMin"]) == (
        "collision",
        pytest.approx(14.57, abs=0.01),
    )
    assert second == {
        "type": "floor",
        "xMin": -2,
        "xMax": 2,
        "yMin": -0.5,
        "yMax": 0.5,
        "zMin": -1,
        "zMax": 1,
    }
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    capfd.readouterr()
    assert cli.main(["export", str(tmp_path / "level.blend"), "--bounds"]) == 0
    out, err = capfd.readouterr()
    assert out == path.read_text() and '"Diagonal"' in err and "Floor" not in err


def test_the_module_is_saved_beside_the_export(scene, path):
    scene.bunker.export_path = str(path)
    bpy.ops.bunker.save_module()
    assert (
        path.with_suffix(".js").read_bytes() == (ROOT / "addon/runtime/colliders.js").read_bytes()
    )


def test_from_the_command_line(tmp_path, capfd):
    instance(wall_kit())
    bpy.ops.wm.save_as_mainfile(filepath=(blend := str(tmp_path / "level.blend")))
    out = {name: str(tmp_path / name) for name in ("c.json", "m.glb", "pieces", "a.html", "b.html")}
    assert cli.main(["export", blend, "-o", out["c.json"], "--model", out["m.glb"]]) == 0
    assert cli.main(["export", blend, "--pieces", "-o", out["pieces"]]) == 0
    assert cli.main(["play", blend, "-o", out["a.html"]]) == 0
    assert cli.main(["play", out["c.json"], "--spawn", "7", "0", "-8", "-o", out["b.html"]]) == 0
    assert (
        len(glb_points(tmp_path / "m.glb")[0])
        == len(glb_points(tmp_path / "pieces/Kit.glb")[0])
        == 24
    )
    assert '"model": "Z2xURg' in (tmp_path / "a.html").read_text()
    assert '"eye": [7.0, 5.7, -8.0]' in (tmp_path / "b.html").read_text()
    assert cli.main(["play", blend, "--three", str(tmp_path)]) == 2
    assert "npm install" in capfd.readouterr().err
