"""Export, import, saving, undo, and files from released versions."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest

import addon
from addon.core.avatar import GAME, METRIC
from addon.core.writer import level_text
from addon.scene import acceptance, results
from addon.scene.editing import generated, records
from addon.scene.properties import FORMAT_VERSION, avatar_of
from addon.scene.reading import cache, markers
from addon.ui.listing import listed
from tests import reference
from tests.scene import making
from tests.scene.making import box

FIXTURES = Path(__file__).parents[2] / "fixtures"


def test_one_moved_box_changes_one_line(export, path):
    boxes = [box((x, 0, 0)) for x in range(5)]
    export()
    before = path.read_text().splitlines()
    boxes[0].name, boxes[2].location.y = "Zebra", 4
    export()
    assert [a != b for a, b in zip(before, path.read_text().splitlines())] == [0, 0, 0, 1, 0, 0, 0]


@pytest.mark.parametrize("offset", [0, 10_000])
def test_import_then_export(export, path, offset):
    entries = json.loads(level_text(reference.random_level(1, 60, offset)))
    entries += [
        {"center": [0, 0, 0], "size": [5432.1234, 0.01, 999.9999], "rotY": 90, "kind": "ramp"},
        {
            "center": [0, 0, 0],
            "size": [1, 1, 1],
            "rotY": -3.141593,
            "kind": "top",
            "name": '"a"</script>',
        },
    ]
    path.write_text(json.dumps(entries))
    rounds = []
    for _ in range(2):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.bunker.import_json(filepath=str(path))
        written = export()
        rounds.append(path.read_bytes())
    assert rounds[0] == rounds[1]
    assert len(written) == len(entries)
    for entry, wanted in zip(written, entries):
        assert entry == {name: pytest.approx(value, abs=1e-3) for name, value in wanted.items()}


def test_retagging_forgets_an_unknown_kind(export, path):
    path.write_text('[{"center": [0, 0, 0], "size": [1, 1, 1], "kind": "ramp", "id": 7}]')
    bpy.ops.bunker.import_json(filepath=str(path))
    making.select(*bpy.data.objects)
    bpy.ops.bunker.set_kind(kind="FLOOR")
    assert [(entry["kind"], entry["id"]) for entry in export()] == [("floor", 7)]


@pytest.mark.parametrize("text", ["[]", '[{"center": [0, 0, 0], "size": [1, 1, 1]}, {}]'])
def test_a_bad_import_changes_nothing(path, text):
    path.write_text(text)
    with pytest.raises(RuntimeError, match=r"colliders\.json"):
        bpy.ops.bunker.import_json(filepath=str(path))
    assert not (bpy.data.objects or bpy.data.collections or bpy.data.meshes)


def test_an_empty_scene_does_not_replace_a_good_file(export, path):
    path.write_text("good")
    with pytest.raises(RuntimeError, match="no enabled colliders"):
        export()
    assert path.read_text() == "good"


def test_a_relative_path_needs_a_saved_file(reopen, path):
    box()
    with pytest.raises(RuntimeError, match="Save it first"):
        bpy.ops.bunker.export_json(filepath="//colliders.json")
    reopen()
    bpy.ops.bunker.export_json(filepath="//colliders.json")
    reopen()
    path.unlink()
    bpy.ops.bunker.export_json()
    assert path.exists()


def test_selected_only(export):
    piece = making.empty()
    box(parent=piece)
    placed = making.instance(making.kit(2))
    box().rotation_euler.x = 1
    making.select(piece, placed)
    assert len(export(selected_only=True)) == 3
    assert not bpy.context.scene.bunker.export_path


def test_export_on_save(scene, reopen, path):
    box()
    scene.bunker.export_path, scene.bunker.export_on_save = "//colliders.json", True
    reopen()
    good = path.read_text()
    bpy.data.objects[0].rotation_euler.x = 1
    bpy.ops.wm.save_mainfile()
    assert path.read_text() == good and "tilted" in results.of(bpy.context.scene).save_error


def test_saving_with_the_add_on_disabled_loses_nothing(export, scene, reopen):
    box(kind="STEP")
    box().bunker_enabled = False
    scene.bunker.preset = "METRIC"
    before = export()
    reopen()
    addon.unregister()
    try:
        reopen()
        reopen()
    finally:
        addon.register()
    assert export() == before
    assert avatar_of(bpy.context.scene) == METRIC


def test_a_file_of_format_1_opens_whole(export):
    bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / "format-1.blend"))
    layer, scene = bpy.context.view_layer, bpy.context.scene
    assert bpy.data.version[:2] == (4, 2) and scene.bunker.format_version == 1
    assert export() == json.loads((FIXTURES / "format-1.json").read_text())
    assert (avatar_of(scene).radius, avatar_of(scene).body) == (1.25, "CAPSULE")
    snapshot = cache.current(layer)
    assert [len(markers.find(snapshot, role)) for role in ("SPAWN", "TARGET")] == [1, 2]
    assert len(markers.world_of(layer, snapshot).ground.terrain) == 12
    assert bpy.data.objects["Shooter"].bunker_aim.name == "Target at Slit"
    assert [len(bpy.data.objects[name].children) for name in ("Run A", "Run B")] == [1, 1]
    roof = bpy.data.objects["Roof"]
    own = generated.generated_of([roof.parent])[roof.parent]
    assert roof in own and not records.is_edited(roof.parent, own, None)
    assert acceptance.accepted(scene)


def test_the_format_version_is_stored_and_a_newer_one_refused(export, reopen):
    box()
    reopen()
    scene = bpy.context.scene
    assert scene.bunker.format_version == FORMAT_VERSION
    scene.bunker.format_version += 1
    with pytest.raises(RuntimeError, match="newer"):
        export()


def test_fit_undo_redo_fire():
    def distance():
        layer = bpy.context.view_layer
        return markers.world_of(layer, cache.current(layer)).walls.cast((-5, 1, -0.5), (1, 0, 0))[
            1
        ][0]

    making.select(making.block((0, 0, 0), (4, 1, 3)))
    bpy.ops.ed.undo_push()
    bpy.ops.bunker.fit("EXEC_DEFAULT", True)
    assert distance() == 5
    bpy.ops.ed.undo()
    assert distance() == np.inf
    making.bring_back(bpy.ops.ed.redo)
    assert distance() == 5


def test_presets(scene):
    assert (avatar_of(scene), scene.bunker.preset) == (GAME, "GAME")
    scene.bunker.radius = 1
    assert scene.bunker.preset == "CUSTOM"


def test_select_hide_and_filter_by_kind(export):
    wall, top = box(), box(kind="TOP")
    top.name = "Crate"
    bpy.ops.bunker.select_kind(kind="WALL")
    assert bpy.context.selected_objects == [wall]
    bpy.ops.bunker.show(kind="TOP", show=False)
    assert (wall.visible_get(), top.visible_get(), len(export())) == (True, False, 2)
    snapshot = cache.current(bpy.context.view_layer)
    assert [sorted(listed(snapshot, text, -1, [])) for text in ("", "top", "RAT")] == [
        [0, 1],
        [0],
        [0],
    ]


def test_reading_the_scene_adds_nothing_to_models(export):
    model = making.block((0, 0, 0), (1, 1, 1))
    box()
    export()
    assert not model.keys()


def test_a_box_of_no_size_is_refused():
    with pytest.raises(RuntimeError, match="Size"):
        box(size=(1, 0, 1))


def test_every_control_has_a_tooltip(scene):
    owners = [getattr(bpy.ops.bunker, name).get_rna_type() for name in dir(bpy.ops.bunker)]
    assert all(owner.description for owner in owners)
    properties = [prop for owner in (*owners, scene.bunker.bl_rna) for prop in owner.properties]
    properties += [p for p in bpy.types.Object.bl_rna.properties if "bunker" in p.identifier]
    own = [prop for prop in properties if prop.identifier not in ("rna_type", "name")]
    assert [prop.identifier for prop in own if not prop.description] == []
