"""Files that an export must not destroy, and paths from other systems."""

import os
import shutil
from pathlib import Path

import bpy
import pytest

from addon.core import files
from addon.core.errors import BadInput
from addon.scene import results
from addon.scene.files import ownership
from tests.scene import making
from tests.scene.making import block, box


@pytest.fixture
def wall():
    making.select(piece := block((0, 0, 0), (4, 1, 3), "Wall"))
    bpy.ops.bunker.fit()
    return piece


def listing(folder):
    return sorted(path.name for path in folder.iterdir())


def save_as(path, **more):
    bpy.ops.wm.save_as_mainfile(filepath=str(path), **more)


def test_a_source_model_is_kept_and_our_own_is_replaced_silently(wall, tmp_path, capfd):
    (tmp_path / "map.glb").write_text("source")
    (tmp_path / "map.glb.bak").write_text("older")
    bpy.ops.bunker.export_with_model(filepath=str(tmp_path / "map.json"))
    assert "map.glb.bak2" in capfd.readouterr().out
    assert [(tmp_path / f"map.glb.bak{n}").read_text() for n in ("", 2)] == ["older", "source"]
    before = listing(tmp_path)
    shutil.rmtree(os.environ["BLENDER_USER_CONFIG"])  # as on a teammate's machine
    wall.location.x = 3
    bpy.ops.bunker.export_with_model(filepath=str(tmp_path / "map.json"))
    assert listing(tmp_path) == before and "is kept" not in capfd.readouterr().out


def test_the_ledger_of_1_1_is_carried_over_and_left_as_it_is(wall, tmp_path):
    bpy.ops.bunker.export_pieces(directory=str(tmp_path))
    old = Path(os.environ["BLENDER_USER_CONFIG"], "bunker_colliders_written.json")
    was, before = ownership.ledger_path().rename(old).read_bytes(), listing(tmp_path)
    wall.children[0].scale.x *= 3
    bpy.ops.bunker.export_pieces(directory=str(tmp_path))
    assert listing(tmp_path) == before and old.read_bytes() == was
    assert ownership.ledger_path().read_bytes() != was


def test_an_export_that_was_tuned_since_is_kept(wall, tmp_path):
    bpy.ops.bunker.export_pieces(directory=str(tmp_path))
    wall.children[0].scale.x = 5
    bpy.ops.bunker.export_pieces(directory=str(tmp_path))
    assert listing(tmp_path) == ["Wall.colliders.json", "Wall.glb"]
    tuned = {}
    for path in list(tmp_path.iterdir()):
        path.write_bytes(tuned.setdefault(path, path.read_bytes().replace(b"all", b"ell")))
    bpy.ops.bunker.export_pieces(directory=str(tmp_path))
    assert {path: path.with_name(f"{path.name}.bak").read_bytes() for path in tuned} == tuned


@pytest.mark.parametrize("name", ["a.blend1", "a.BLEND", "a.blend12", "a.glb", "a.bin"])
def test_no_export_goes_over_a_model(wall, tmp_path, name):
    (tmp_path / name).write_text("precious")
    (tmp_path / "link.json").symlink_to(name)
    for chosen in (name, "link.json"):
        for operator in ("export_json", "export_bounds", "export_with_model", "save_module"):
            with pytest.raises(RuntimeError, match="model's name"):
                getattr(bpy.ops.bunker, operator)(filepath=str(tmp_path / chosen))
    assert (tmp_path / name).read_text() == "precious"


@pytest.mark.parametrize("locked", ["map.json", "map.glb"])
def test_one_read_only_file_stops_them_all(wall, tmp_path, locked):
    for name in ("map.json", "map.glb"):
        (tmp_path / name).write_text("old")
    (tmp_path / locked).chmod(0o444)
    with pytest.raises(RuntimeError, match=f"{locked} is read-only"):
        bpy.ops.bunker.export_with_model(filepath=str(tmp_path / "map.json"))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old", "old"]


def test_a_file_that_a_scanner_holds(tmp_path, monkeypatch):
    replace, refusals = os.replace, [2]

    def held(source, target):
        if target.name == "c" and refusals[0]:
            refusals[0] -= 1
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", held)
    monkeypatch.setattr(files.time, "sleep", lambda _: None)
    a, b, c = (tmp_path / name for name in "abc")
    files.write_all({a: b"old", c: b"old"})
    refusals[0] = 99
    with pytest.raises(BadInput, match="virus scanner"):
        files.write_all({a: b"new", b: b"new", c: b"new"}, precious=[a])
    assert (listing(tmp_path), a.read_text(), c.read_text()) == (["a", "c"], "old", "old")


def test_a_share_that_refuses_modes_and_times(tmp_path, monkeypatch):
    def refused(*_, **__):
        raise PermissionError(1, "Operation not permitted")

    a, b = (tmp_path / name for name in "ab")
    files.write_all({a: b"old", b: b"old"})
    b.chmod(0o640)
    files.write_all({b: b"old"})
    assert os.name == "nt" or b.stat().st_mode & 0o777 == 0o640
    for call in ("chmod", "utime"):
        monkeypatch.setattr(os, call, refused)
    files.write_all({a: b"new", b: b"new"}, precious=[a])
    found = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert found == {"a": "new", "a.bak": "old", "b": "new"}


@pytest.fixture
def first_level(scene, tmp_path, path):
    box()
    scene.bunker.export_path, scene.bunker.export_on_save = "//colliders.json", True
    save_as(tmp_path / "first.blend")
    box((9, 0, 0))
    return path.read_text()


@pytest.mark.parametrize("how", ["save as", "copy"])
def test_a_second_level_leaves_the_first_ones_export(first_level, tmp_path, path, how):
    if how == "save as":
        save_as(tmp_path / "second.blend")
    else:
        shutil.copy(tmp_path / "first.blend", tmp_path / "second.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "second.blend"))
    box((20, 0, 0))
    bpy.ops.wm.save_mainfile()
    assert (
        path.read_text() == first_level
        and "first.blend" in results.of(bpy.context.scene).save_error
    )

    bpy.ops.bunker.export_json()
    assert (tmp_path / "colliders.json.bak").read_text() == first_level
    box((30, 0, 0))
    bpy.ops.wm.save_mainfile()
    assert "[30, 0, 0]" in path.read_text() and not results.of(bpy.context.scene).save_error

    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "first.blend"))
    bpy.ops.wm.save_mainfile()
    assert "[30, 0, 0]" in path.read_text()
    assert "second.blend" in results.of(bpy.context.scene).save_error


def test_save_as_into_another_levels_folder(first_level, tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / "colliders.json").write_text("theirs")
    save_as(other / "first.blend")
    assert (other / "colliders.json").read_text() == "theirs"


def test_a_moved_project_a_new_path_and_save_copy_still_export(first_level, scene, tmp_path, path):
    (tmp_path / "copies").mkdir()
    save_as(tmp_path / "copies/copy.blend", copy=True)
    bpy.ops.wm.save_mainfile()
    assert not results.of(bpy.context.scene).save_error and path.read_text() != first_level
    save_as(tmp_path / "second.blend")
    scene.bunker.export_path = "//second.json"
    for _ in range(2):
        bpy.ops.wm.save_mainfile()
        assert not results.of(bpy.context.scene).save_error
    for name in ("second.json", "second.blend"):
        shutil.move(tmp_path / name, tmp_path / "copies")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "copies/second.blend"))
    bpy.ops.wm.save_mainfile()
    assert not results.of(bpy.context.scene).save_error


def test_paths_from_windows(scene, tmp_path, monkeypatch):
    for name in ("art", "game"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "game")
    box()
    save_as(tmp_path / "art/level.blend")
    bpy.ops.bunker.export_json(filepath=r"//..\game\colliders.json")
    for foreign in (r"C:\game\colliders.json", "d:/colliders.json", r"\\server\share\c.json"):
        with pytest.raises(RuntimeError, match="another system"):
            bpy.ops.bunker.export_json(filepath=foreign)
    assert (listing(tmp_path / "art"), listing(tmp_path / "game")) == (
        ["level.blend"],
        ["colliders.json"],
    )


@pytest.mark.parametrize("name", ["~nobody-at-all/a.json", "x" * 300 + ".json"])
def test_a_path_that_cannot_exist(name):
    box()
    for operator in (bpy.ops.bunker.export_json, bpy.ops.bunker.import_json):
        with pytest.raises(RuntimeError, match=r"unknown user|cannot be a file's name"):
            operator(filepath=name)


def test_unkeyed_edits_outlast_a_model_export(wall, path):
    wall.keyframe_insert("location", frame=1)
    bpy.context.view_layer.update()
    wall.location.x = 7
    bpy.ops.bunker.export_with_model(filepath=str(path))
    bpy.context.view_layer.update()
    assert wall.location.x == wall.matrix_world.translation.x == 7


def state():
    return [len(bpy.data.meshes), bpy.context.scene.bunker.next_order] + [
        (obj.name, obj.parent, obj.data, obj.bunker_kind, obj.bunker_stamp, obj.bunker_record,
         obj.hide_render, obj.matrix_basis.copy(), obj.matrix_parent_inverse.copy())
        for obj in bpy.data.objects
    ]  # fmt: skip


@pytest.mark.parametrize("operator", ["auto_fit", "fit", "merge", "split", "convert"])
def test_an_operator_that_fails_leaves_the_scene_as_it_was(monkeypatch, operator):
    bpy.ops.bunker.add_sample()
    bpy.data.objects["Wall Model"].rotation_euler.z = 1
    making.select(bpy.data.objects["Wall Model"], block((40, 0, 0), (44, 1, 3)))
    own = getattr(bpy.types, f"BUNKER_OT_{operator}")
    run = own.run

    def fails_at_the_end(self, context):
        run(self, context)
        assert state() != before
        raise ZeroDivisionError("planted")

    monkeypatch.setattr(own, "run", fails_at_the_end)
    before = state()
    with pytest.raises(RuntimeError, match=r"Bunker Colliders failed \(ZeroDivisionError: planted"):
        getattr(bpy.ops.bunker, operator)()
    assert state() == before
