import json
import subprocess
import sys

import bpy
import pytest

from addon import cli
from build import ROOT
from tests import reference
from tests.fitting.shapes import PLAIN, skin
from tests.scene import making

LEVEL = reference.VECTORS / "colliders.json"
ENTRY = {"center": [0, 1, 0], "size": [2, 2, 2], "rotY": 0}


@pytest.fixture
def run(scene, capfd):
    def run(*arguments, status=0):
        capfd.readouterr()
        assert cli.main([str(argument) for argument in arguments]) == status
        out, run.err = capfd.readouterr()
        return json.loads(out) if out else None

    return run


def saved(path, data):
    path.write_text(json.dumps(data))
    return path


def test_import_then_shoot_and_push_match_the_game(run, tmp_path):
    blend = tmp_path / "nivå.blend"
    assert run("import", LEVEL, "-o", blend) is None
    for level in (LEVEL, blend):
        hits = run("shoot", level, reference.VECTORS / "shots.json")
        for hit, shot in zip(hits, reference.vectors("shots"), strict=True):
            assert (hit["index"], hit["distance"]) == pytest.approx(
                (shot["index"], shot["distance"]), abs=1e-3
            )
        for passes in (1, 3):
            eyes = run("push", level, reference.VECTORS / "pushes.json", "--passes", passes)
            for eye, case in zip(eyes, reference.vectors("pushes"), strict=True):
                assert eye == pytest.approx(case[f"after{passes}"], abs=1e-6)
    assert run("export", blend) == run("export", LEVEL)


def test_shoot_counts_a_solid_as_two_entries(run, tmp_path):
    entries = [ENTRY, ENTRY | {"kind": "floor"}, ENTRY | {"center": [5, 1, 0]}]
    shots = [{"origin": [9, 1, 0], "direction": [x, 0, 0]} for x in (-2, 2)]
    hit, miss = run("shoot", saved(tmp_path / "l.json", entries), saved(tmp_path / "s.json", shots))
    assert hit == {"index": 2, "distance": 3, "point": [6, 1, 0], "normal": [1, 0, 0]}
    assert miss == dict.fromkeys(hit)


@pytest.mark.parametrize("suffix", ["glb", "gltf", "obj", "fbx", "blend"])
def test_fit_single_reads_every_format(run, tmp_path, suffix):
    making.block((0, 0, 0), (4, 1, 3)).location = 1, 2, 3
    path = str(tmp_path / f"wäll piece.{suffix}")
    {
        "glb": lambda: bpy.ops.export_scene.gltf(filepath=path),
        "gltf": lambda: bpy.ops.export_scene.gltf(filepath=path, export_format="GLTF_SEPARATE"),
        "obj": lambda: bpy.ops.wm.obj_export(filepath=path),
        "fbx": lambda: bpy.ops.export_scene.fbx(filepath=path),
        "blend": lambda: bpy.ops.wm.save_as_mainfile(filepath=path),
    }[suffix]()
    expected = {"center": [3, 4.5, -2.5], "size": [4, 3, 1], "rotY": 0, "kind": "wall"}
    assert run("fit", path, "--single") == [expected]


@pytest.mark.parametrize("suffix", ["glb", "gltf", "obj", "fbx", "blend", "txt"])
def test_a_broken_model_is_named(run, tmp_path, suffix):
    (tmp_path / f"bad.{suffix}").write_text("not a model")
    assert run("fit", tmp_path / f"bad.{suffix}", status=2) is None
    assert f"bad.{suffix}" in run.err and "Traceback" not in run.err


def test_bad_input_gives_status_2(run, tmp_path):
    zero = saved(tmp_path / "zero.json", [{"origin": [0, 0, 0], "direction": [0, 0, 0]}])
    for arguments, words in [
        (["export", tmp_path / "none.blend"], "none.blend"),
        (["export", tmp_path], str(tmp_path)),
        (["export", zero, "-o", zero], "replace the input"),
        (["export", LEVEL, "-o", tmp_path / "no/where.json"], "folder"),
        (["import", LEVEL], "-o"),
        (
            ["import", ROOT / "tests/fixtures/format-1.blend", "-o", tmp_path / "a.blend"],
            "not a text",
        ),
        (["export", tmp_path / "wall.glb"], "use `fit`"),
        (["shoot", LEVEL, zero], '"direction" is zero'),
        (["push", LEVEL, zero], '"eye" is missing'),
        (["push", LEVEL, zero, "--passes", "-1"], "--passes"),
        (["dance"], "invalid choice"),
    ]:
        assert run(*arguments, status=2) is None
        assert words in run.err


def test_import_keeps_the_file_that_it_replaces(run, tmp_path):
    (tmp_path / "level.blend").write_text("precious")
    run("import", LEVEL, "-o", tmp_path / "level.blend")
    assert (tmp_path / "level.blend1").read_text() == "precious"


def test_no_python_in_a_blend_runs_and_driven_values_stay(run, tmp_path):
    proof, blend = tmp_path / "ran", tmp_path / "level.blend"
    obj = making.box((3, 0, 0))
    script = bpy.data.texts.new("script.py")
    script.write(f"open({str(proof)!r}, 'w')")
    script.use_module = True
    bpy.context.view_layer.update()
    obj.driver_add("location", 0).driver.expression = f"open({str(proof)!r}, 'w') and 3"
    bpy.data.libraries.write(str(blend), {bpy.context.scene, script}, fake_user=True)
    assert run("export", blend)[0]["center"] == [3, 0, 0]
    assert not proof.exists() and "driver" in run.err


def test_a_chosen_scene(run, tmp_path):
    making.box()
    bpy.data.scenes.new("Empty")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "two.blend"))
    assert len(run("export", tmp_path / "two.blend")) == 1
    run("export", tmp_path / "two.blend", "--scene", "Empty", status=2)
    assert "no enabled colliders" in run.err


def test_standard_output_holds_the_result_alone():
    code = "from addon.cli import standalone; standalone()"
    blend = ROOT / "tests/fixtures/format-1.blend"
    done = subprocess.run(
        [sys.executable, "-c", code, "export", blend], cwd=ROOT, capture_output=True
    )
    assert (done.returncode, done.stdout) == (0, blend.with_suffix(".json").read_bytes())


def test_fit_a_model_and_a_folder(run, tmp_path):
    kit = tmp_path / "kit"
    (kit / "walls").mkdir(parents=True)
    making.model(skin(*PLAIN["window"]))
    bpy.ops.wm.obj_export(filepath=str(kit / "walls/window.obj"))
    (kit / "broken.glb").write_text("not a model")
    assert len(boxes := run("fit", kit / "walls/window.obj")) == 4
    assert "Plays well: 0.0% of shots go wrong, 4 boxes" in run.err
    assert len(run("fit", kit / "walls/window.obj", "--max-boxes", 1)) == 1
    assert "seal" in run.err and "Plays badly" in run.err
    run("fit", kit, "-o", tmp_path / "out", status=2)
    assert "broken.glb" in run.err
    assert json.loads((tmp_path / "out/walls/window.colliders.json").read_text()) == boxes


def test_check(run, tmp_path):
    walls = [{"center": [x, 4, 0], "size": [10, 8, 1]} for x in (0, 10.1)]
    level = saved(tmp_path / "level.json", [ENTRY | {"center": [0, 1, 30]}, *walls])
    [finding] = run("check", level, "--json", "--spawn", 0, 0, -9, status=1)
    assert list(finding) == ["code", "severity", "message", "boxes", "point", "witness"]
    assert (finding["code"], finding["boxes"]) == ("seam", [1, 2])
    assert (
        run("shoot", level, saved(tmp_path / "shots.json", [finding["witness"]]))[0]["index"]
        is None
    )

    saved(level, [walls[0], walls[1] | {"center": [9, 4, 0]}])
    run("check", level, "-o", tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text().startswith("warning: snag")
    run("check", level, "--strict", "--json", status=1)
    assert run("check", saved(level, walls[:1]), "--json", "--strict") == []
    assert run("check", level, "--json", "--run", 200, status=1)[0]["code"] == "tunnel"


def test_check_lists_refusals(run, tmp_path):
    making.box().rotation_euler.x = 0.4
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "level.blend"))
    [finding] = run("check", tmp_path / "level.blend", "--json", status=1)
    assert finding["code"] == "refused" and "tilted" in finding["message"]
