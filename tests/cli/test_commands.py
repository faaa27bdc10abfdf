import json
import subprocess
import sys

import bpy
import pytest

from addon import cli
from addon.core import glb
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
    assert "Plays well: 4 boxes" in run.err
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


def test_output_goes_over_no_model_and_no_input(run, tmp_path):
    shots = saved(tmp_path / "shots.json", [{"origin": [0, 0, 0], "direction": [1, 0, 0]}])
    eyes = saved(tmp_path / "eyes.json", [{"eye": [0, 0, 0]}])
    models = [saved(tmp_path / name, "precious") for name in ("a.glb", "a.blend1", "B.BLEND")]
    (tmp_path / "alias.json").hardlink_to(shots)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for model in models:
        run("export", LEVEL, "-o", model, status=2)
    run("shoot", LEVEL, shots, "-o", tmp_path / "alias.json", status=2)
    run("push", LEVEL, eyes, "-o", eyes, status=2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_model_is_not_written_without_its_colliders(run, tmp_path):
    bpy.ops.bunker.add_sample()
    bpy.ops.wm.save_as_mainfile(filepath=str(blend := tmp_path / "level.blend"))
    run("export", blend, "--model", tmp_path / "m.glb", "-o", tmp_path / "no/c.json", status=2)
    assert list(tmp_path.iterdir()) == [blend]


@pytest.mark.parametrize("arguments", [["export", LEVEL], ["--help"]])
def test_a_full_disk_ends_it_with_one_line(arguments):
    command = [sys.executable, "-c", "from addon.cli import standalone; standalone()", *arguments]
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, cwd=ROOT, stdout=full, stderr=subprocess.PIPE, timeout=120)
        assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
        assert (
            subprocess.run(command, cwd=ROOT, stdout=full, stderr=full, timeout=120).returncode == 2
        )


def test_any_failure_is_one_line(run, monkeypatch):
    monkeypatch.setattr("addon.cli.commands.level_text", lambda *_: 1 / 0)
    run("export", LEVEL, status=2)
    assert run.err.count("\n") == 1 and "ZeroDivisionError" in run.err


@pytest.mark.parametrize("name", ["~nobody-at-all/a.json", "x" * 300])
def test_a_path_that_cannot_exist(run, name):
    for arguments in (["export", name], ["fit", name], ["export", LEVEL, "-o", name]):
        run(*arguments, status=2)
        assert name[:20] in run.err and "failed" not in run.err


@pytest.fixture
def wall_file(tmp_path):
    def wall_file(name):
        making.block((0, 0, 0), (4, 0.5, 3))
        exporter = bpy.ops.wm.obj_export if name.endswith("obj") else bpy.ops.export_scene.gltf
        exporter(filepath=str(tmp_path / name))
        return tmp_path / name

    return wall_file


def test_fitting_a_folder_keeps_a_tuned_file_and_skips_macos_metadata(run, wall_file, tmp_path):
    wall_file("wall.glb")
    (tmp_path / "._wall.glb").write_bytes(b"\0\5\26\7")
    for thickness in (1, 2):
        run("fit", tmp_path, "-o", tmp_path, "--thickness", thickness)
        assert "is kept" not in run.err
    saved(tmp_path / "wall.colliders.json", "tuned")
    run("fit", tmp_path, "-o", tmp_path)
    assert (tmp_path / "wall.colliders.json.bak").read_text() == '"tuned"' and "is kept" in run.err


def test_up_axis_and_scale(run, tmp_path):
    making.block((0, 0, 0), (400, 50, 300))
    bpy.ops.wm.obj_export(filepath=str(tmp_path / "z.obj"), up_axis="Z", forward_axis="Y")
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "z.glb"), export_yup=False)
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "z.fbx"), axis_up="Z", axis_forward="Y")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "z.blend"))
    for suffix in ("obj", "glb", "fbx", "blend"):
        [wall] = run(
            "fit", tmp_path / f"z.{suffix}", "--up", "Z", "--scale", 0.01, "--avatar", "metric"
        )
        assert (wall["center"], wall["size"], wall["kind"]) == (
            [2, 1.5, -0.25],
            [4, 3, 0.5],
            "wall",
        )


def test_no_texture_stops_a_fit(run, wall_file):
    path = wall_file("wall.glb")
    document, rest = glb.unpack(path.read_bytes())
    document["extensionsUsed"] = document["extensionsRequired"] = ["KHR_texture_basisu"]
    document["images"] = [{"uri": "missing.ktx2", "mimeType": "image/ktx2"}]
    document["textures"] = [{"extensions": {"KHR_texture_basisu": {"source": 0}}}]
    document["materials"] = [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]
    document["meshes"][0]["primitives"][0]["material"] = 0
    path.write_bytes(glb.pack(document, rest))
    assert run("fit", path, "--single")[0]["size"] == [4, 3, 0.5]


@pytest.mark.parametrize("kind", ["glb", "pointer", "fbx"])
def test_an_animated_model_is_fitted_at_rest(run, tmp_path, scene, kind):
    wall, path = making.block((0, 0, 0), (4, 0.5, 3)), tmp_path / "wall.glb"
    for frame, x in ((1, 10), (9, 20), (20, 0)):
        wall.location.x = x
        wall.keyframe_insert("location", frame=frame)
    scene.frame_set(20)
    if kind == "fbx":
        bpy.ops.export_scene.fbx(filepath=str(path := path.with_suffix(".fbx")))
    else:
        bpy.ops.export_scene.gltf(filepath=str(path))
        document, rest = glb.unpack(path.read_bytes())
        document["nodes"][0]["translation"] = [0, 0, 0]
        if kind == "pointer":
            name = "KHR_animation_pointer"
            document["extensionsUsed"] = document["extensionsRequired"] = [name]
            target = {"path": "pointer", "extensions": {name: {"pointer": "/nodes/0/translation"}}}
            document["animations"][0]["channels"][0]["target"] = target
        path.write_bytes(glb.pack(document, rest))
    assert run("fit", path, "--single")[0]["center"] == [2, 1.5, -0.25]


def test_meshopt_is_read_or_named(run):
    """The fixture is a wall of 4 by 3 by 0.5, through `gltfpack -cc`."""
    path = ROOT / "tests/fixtures/meshopt.glb"
    if bpy.app.version >= (5, 3):
        assert run("fit", path, "--single")[0]["size"] == pytest.approx([4, 3, 0.5], abs=1e-3)
    else:
        run("fit", path, status=2)
        assert "meshopt" in run.err and "npx gltfpack -noq" in run.err
