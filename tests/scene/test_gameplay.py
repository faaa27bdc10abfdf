"""Groups, surfaces, fences, clips and triggers, from the scene to the files and back."""

import json

import bpy
import jsonschema
import numpy as np
import pytest

from addon import cli
from addon.core.avatar import METRIC, Marker
from addon.core.witness import Move, Walk
from addon.scene import results
from addon.scene.editing import freshness, new_markers
from addon.scene.properties import avatar_of, plane_of
from addon.scene.reading import markers
from addon.scene.reading.snapshot import collect
from addon.simulation.play import Play
from build import ROOT
from tests.scene import making
from tests.scene.gltf import glb_points
from tests.scene.making import block, box, empty, instance


def field(entries, name):
    return [entry.get(name) for entry in entries]


def world():
    return markers.world_of(bpy.context.view_layer, collect(bpy.context.view_layer))


def found():
    bpy.ops.bunker.check()
    return results.of(bpy.context.scene).report.found


def stale():
    layer = bpy.context.view_layer
    return [(item.name, item.is_edited) for item in freshness.find(layer, collect(layer))]


def fit(*objects):
    making.select(*objects)
    bpy.ops.bunker.auto_fit()


def reimport(path):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.bunker.import_json(filepath=str(path))


def test_the_nearest_label_wins_and_extra_comes_back_unchanged(export, path):
    piece = empty()
    piece.parent = empty()
    piece.bunker_group, piece.parent.bunker_surface = "door", '"wood"</script>'
    boxes = [box(parent=piece) for _ in range(4)]
    boxes[1].bunker_surface = "glass"
    boxes[2].bunker_extra = '{"surface": {"friction": 2}, "group": 7}'
    boxes[3].bunker_extra = '{"group": "old", "surface": ""}'
    entries = export()
    assert field(entries, "group") == ["door", "door", 7, "old"]
    assert field(entries, "surface") == ['"wood"</script>', "glass", {"friction": 2}, ""]
    reimport(path)
    assert export() == entries and bpy.data.objects["Box 1"].bunker_surface == "glass"


def test_each_instance_of_a_door_is_a_group_that_the_model_names_too(path):
    kit, house = making.collection("Door"), making.collection("House")
    leaf = block((0, 0, 0), (4, 1, 8), "Leaf", kit)
    leaf.parent = empty(name="Hinge", into=kit)
    leaf.parent.bunker_group, leaf["locked"] = "door", {"key": [1, 2]}
    fit(leaf)
    instance(kit, into=house).name = "Back"
    for own in bpy.context.view_layer.layer_collection.children:
        own.exclude = True
    for name, source, y in (("A", kit, 0), ("B", kit, 10), ("C", house, 20)):
        instance(source, (0, y, 0)).name = name
    making.scatter(kit, [(0, 30, 0), (0, 40, 0)])
    bpy.ops.bunker.export_with_model(filepath=str(path))
    groups = field(json.loads(path.read_text()), "group")
    assert groups[2:] == ["A/door", "B/door", "C/Back/door"] and len(set(groups)) == 5

    gltf = glb_points(path.with_suffix(".glb"))[1]
    nodes = gltf["nodes"]
    hinges = [node for node in nodes if "group" in node.get("extras", ())]
    assert sorted(node["extras"]["group"] for node in hinges) == sorted(groups)
    for hinge in hinges:
        [child] = [nodes[index] for index in hinge["children"]]
        assert (hinge["name"], child["name"]) == ("Hinge", "Leaf")
        assert child["extras"] == {"locked": {"key": [1, 2]}}
    assert [mesh["name"] for mesh in gltf["meshes"]] == ["Leaf"]
    bpy.ops.bunker.export_pieces(directory=str(path.parent))
    assert field(json.loads(path.with_name("Door.colliders.json").read_text()), "group") == ["door"]


def test_fences_and_clips_are_tops_and_triggers_stay_out(export, path, capfd):
    for x, kind in enumerate(("FENCE", "TRIGGER", "CLIP", "TOP")):
        box((20 * x, 0, 4), (10, 1, 8), kind=kind)
    block((-5, -0.5, 0), (5, 0.5, 8))
    assert {(f.code, f.rows) for f in found()} == {
        ("shoot-through", (2,)),
        ("invisible-wall", (2,)),
    }
    entries = export()
    assert field(entries, "kind") == ["top"] * 3 and "Level File" in capfd.readouterr().out
    jsonschema.validate(entries, json.loads((ROOT / "addon/colliders.schema.json").read_text()))
    reimport(path)
    assert [obj.bunker_kind for obj in bpy.data.objects] == ["FENCE", "CLIP", "TOP"]
    assert export() == entries


def house(into=None):
    wall, door = (
        block((0, 0, 0), (9, 1, 8), "Wall", into),
        block((9, 0, 0), (13, 1, 8), "Door", into),
    )
    door.bunker_group, wall.bunker_surface = "door", "brick"
    return wall, door


@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize("whole", ["parent", "instance"])
def test_parts_keep_their_labels_when_the_whole_is_fitted(export, whole, is_late):
    kit = making.collection(excluded=True) if whole == "instance" else None
    wall, door = house(kit)
    piece = instance(kit) if kit else empty()
    wall.parent = door.parent = None if kit else piece
    if is_late:
        door.bunker_group = wall.bunker_surface = ""
        fit(piece)
        door.bunker_group, wall.bunker_surface = "door", "brick"
        assert stale() == [(piece.name, False)]
        bpy.ops.bunker.refit_changed()
    else:
        fit(piece)
    labels = {(entry["center"][0], entry.get("group"), entry.get("surface")) for entry in export()}
    assert labels == {(4.5, None, "brick"), (11, "Instance/door" if kit else "door", None)}
    assert not stale()


def test_one_box_cannot_be_in_two_groups():
    fit(*(parts := house()))
    for operator, options in (("merge", {}), ("fit", {"mode": "ALL"})):
        making.select(*parts)
        with pytest.raises(RuntimeError, match="different groups"):
            getattr(bpy.ops.bunker, operator)(**options)


def test_steps_keep_the_labels_of_their_ramp(export):
    making.select(ramp := box(size=(4, 12, 0.2)))
    ramp.rotation_euler.x, ramp.bunker_group, ramp.bunker_extra = 0.3, "lift", '{"id": 7}'
    bpy.ops.bunker.ramp_to_steps()
    assert {(entry["group"], entry["id"]) for entry in export()} == {("lift", 7)}


def test_a_command_on_a_piece_spares_its_trigger():
    fit(piece := block((0, 0, 0), (4, 1, 8)))
    box(kind="TRIGGER", parent=piece)
    making.select(piece)
    bpy.ops.bunker.split()
    assert sorted(obj.bunker_kind for obj in piece.children) == ["TRIGGER", "WALL", "WALL"]


@pytest.mark.parametrize("source", ["outside hinge", "extra", "box"])
def test_a_models_node_is_labelled_as_its_boxes_are(path, source):
    kit = making.collection()
    fit(leaf := block((0, 0, 0), (4, 1, 8), "Leaf", kit if source == "outside hinge" else None))
    bpy.context.view_layer.layer_collection.children[0].exclude = True
    leaf["type"], leaf["color"] = "oak", 3  # Blender's objects have properties of these names too
    if source == "outside hinge":
        leaf.parent = empty()
        leaf.parent.bunker_group, leaf.parent.bunker_surface = "door", "wood"
        instance(kit)
    elif source == "extra":
        leaf.children[0].bunker_extra = '{"group": "door", "surface": "wood"}'
    else:
        leaf.children[0].bunker_group, leaf.children[0].bunker_surface = "door", "wood"
    bpy.ops.bunker.export_with_model(filepath=str(path))
    [entry], nodes = json.loads(path.read_text()), glb_points(path.with_suffix(".glb"))[1]["nodes"]
    [extras] = [node["extras"] for node in nodes if "mesh" in node]
    assert extras == {"type": "oak", "color": 3, "group": entry["group"], "surface": "wood"}


def test_a_door_is_neither_welded_nor_fixed_into_its_frame(export):
    row = [block((8 * n + 0.05 * (n > 1), 0, 0), (8 * n + 8, 1, 9)) for n in range(3)]
    fit(*row)
    assert len(export()) == 1
    row[1].bunker_group = "door"
    assert [entry["size"][0] for entry in export()] == [8, 8, 7.95] and not stale()
    assert [(f.code, f.fix) for f in found()] == [("seam", None)]
    bpy.ops.bunker.fix_all()
    assert len(export()) == 3


def room_with_a_door(width):
    box((0, 0, -0.5), (20, 20, 1), kind="FLOOR")
    for x, y, size in ((10, 0, (1, 21)), (-10, 0, (1, 21)), (0, 10, (21, 1))):
        box((x, y, 4.5), (*size, 9))
    for side in (-1, 1):
        box((side * (width + 20) / 4, -10, 4.5), (10 - width / 2, 1, 9))
    door = box((0, -10, 4.5), (width + 0.2, 0.6, 9))
    new_markers.create(bpy.context.scene.collection, "SPAWN", (0, -20, 0))
    return door


def test_reach_assumes_a_door_open():
    door = room_with_a_door(5)
    assert [finding.code for finding in found()] == ["unreachable"]
    door.bunker_group = "door"
    assert found() == []


def test_a_doorway_that_is_too_narrow_is_replayed_with_its_door_open():
    room_with_a_door(3).bunker_group = "door"
    [finding] = found()
    assert (finding.code, finding.witness.to_json()["open"]) == ("narrow-gap", ("door",))
    assert Play(world(), Marker("", (0, 0, 0)), [], finding.witness).opened == {"door"}


def test_the_sample_door_alarm_surfaces_and_stairs():
    bpy.ops.bunker.add_sample()
    play = Play(world(), markers.find(collect(bpy.context.view_layer), "SPAWN")[0], [])

    def walk():
        play.move = 0, 1
        for _ in range(3):
            play.advance(1)
        surface = play.world.level.surfaces[play.underfoot] if play.underfoot >= 0 else ""
        return surface, play.world.triggers_at(play.state.eye)

    assert play.use((3, 3, 20), (-9, 0, -29)) == ""  # a wall is in the way
    assert walk() == ("concrete", ["Alarm"]) and play.feet[2] == pytest.approx(-6.9)
    assert play.use(play.state.eye, play.ahead) == "door" and walk() == ("", [])
    assert play.use(play.state.eye, -play.ahead) == "door" and not play.opened
    for z in np.linspace(-8, 5, 14):
        assert Walk((25, 0, z), (Move((-24, 0), 60),)).path(play.world.mover)[:, 1].max() == 0
    for speed in (14, 24):
        climb = Walk((16, 0, 14), (Move((0, -speed), round(60 * 22 / speed)),))
        assert climb.path(play.world.mover)[-1] == pytest.approx([16, 9.8, -8], abs=0.2)


def test_surfaces_from_materials_follow_the_material_and_spare_an_edit(scene, export):
    scene.bunker.fit_surfaces = True
    floor, wall = block((0, 0, -1), (20, 20, 0), "Floor"), block((30, 0, 0), (31, 9, 9), "Wall")
    for obj, name in ((floor, "Brick"), (floor, "Grass"), (wall, "Brick")):
        obj.data.materials.append(bpy.data.materials.new(name))
    floor.data.polygons[5].material_index = 1
    fit(floor, wall)
    assert field(export(), "surface") == ["Grass", "Brick"] and not stale()
    bpy.data.materials["Grass"].name = "Snow"
    wall.bunker_surface = "stone"
    bpy.ops.bunker.refit_changed()
    assert field(export(), "surface") == ["Snow", "stone"]
    floor.children[0].bunker_surface = "ice"
    floor.scale.x = 2
    assert stale() == [("Floor", True)]


def test_a_trigger_does_not_pass_for_a_pieces_colliders():
    fit(block((0, 0, 0), (4, 1, 3)))
    box(kind="TRIGGER", parent=block((9, 0, 0), (12, 1, 3), "Bare"))
    assert stale() == [("Bare", False)]


@pytest.fixture
def level_path(scene, path):
    scene.bunker.preset, scene.bunker.use_plane, scene.bunker.export_level = "METRIC", False, True
    box()
    new_markers.create(scene.collection, "SPAWN", (1, 2, 3), 0.5).name = 'Start "A"'
    box((4, 5, 6), (1, 2, 3), 30, "TRIGGER", into=(kit := making.collection(excluded=True)))
    kit.objects[0].bunker_extra = '{"sound": "bell"}'
    instance(kit)
    bpy.ops.bunker.export_json(filepath=str(path))
    return path.with_suffix(".level.json")


def test_the_level_file(level_path):
    written = json.loads(level_path.read_text())
    jsonschema.validate(written, json.loads((ROOT / "addon/level.schema.json").read_text()))
    assert written["spawns"] == [{"name": 'Start "A"', "position": [1, 3, -2], "yaw": 0.5}]
    shape = {"center": [4, 6, -5], "size": [1, 3, 2], "rotY": 0.523599}
    assert written["triggers"] == [{"name": "Instance/Trigger", **shape, "sound": "bell"}]
    assert (written["avatar"]["eye"], written["groundPlane"]) == (1.65, None)


@pytest.mark.parametrize("which", [(0,), (1,), (0, 1)])
def test_import_reads_both_files_back_once(level_path, path, which):
    before = [own.read_bytes() for own in (path, level_path)]
    bpy.ops.wm.read_homefile(use_empty=True)
    for number in which:
        bpy.ops.bunker.import_json(filepath=str((path, level_path)[number]))
    assert (avatar_of(bpy.context.scene), plane_of(bpy.context.scene)) == (METRIC, None)
    bpy.ops.bunker.export_json(filepath=str(again := path.with_name("again.json")))
    assert [own.read_bytes() for own in (again, again.with_suffix(".level.json"))] == before


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 3}, "newer"),
        ({"avatar": {"radius": 0}}, '"radius" is 0'),
        ({"avatar": {"rate": 59.5}}, "whole number"),
        ({"avatar": {"body": "egg"}}, '"body"'),
        ({"spawns": [{"name": "A"}]}, '"spawns": entry 0.*"position"'),
        ({"triggers": [{"center": [0, 0, 0], "size": [1, 0, 1]}]}, '"triggers": entry 0.*"size"'),
    ],
)
def test_a_bad_level_file_changes_nothing(level_path, path, change, words):
    level_path.write_text(json.dumps(json.loads(level_path.read_text()) | change))
    with pytest.raises(RuntimeError, match=f"level.json.*{words}"):
        reimport(path)
    assert not bpy.data.objects and bpy.context.scene.bunker.preset == "GAME"


def test_the_level_file_on_the_command_line(level_path, tmp_path):
    def run(*arguments):
        return cli.main([str(argument) for argument in arguments])

    blend, first, second = (tmp_path / name for name in ("a.blend", "first.json", "second.json"))
    assert run("import", tmp_path / "colliders.json", "-o", blend) == 0
    assert run("export", blend, "-o", first, "--level", first) == 2
    assert run("export", blend, "-o", first, "--level", second) == 0
    assert second.read_bytes() == level_path.read_bytes()
    assert run("check", tmp_path / "colliders.json", "-o", level_path) == 2
    assert run("check", level_path, "-o", tmp_path / "colliders.json") == 2


def test_triggers_of_one_name_come_back_once_with_their_own_kind(level_path, path, capfd):
    data = json.loads(level_path.read_text())
    data["triggers"] = [
        {"name": "T", "center": [x, 0, 0], "size": [1, 1, 1], "rotY": 0, "kind": kind}
        for x, kind in enumerate(("lava", "wall"))
    ]
    level_path.write_text(json.dumps(data))
    reimport(path)
    bpy.ops.bunker.import_json(filepath=str(level_path))
    bpy.ops.bunker.export_json(filepath=str(path))
    assert json.loads(level_path.read_text()) == data and "as a floor" not in capfd.readouterr().out


def test_a_level_file_that_is_left_behind_is_named(level_path, scene, export, capfd):
    bpy.data.objects.remove(bpy.data.objects["Instance"])
    scene.bunker.export_level = False
    export()
    assert "colliders.level.json was not updated" in capfd.readouterr().out


def test_a_file_of_format_3_opens_whole(export, path):
    saved = ROOT / "tests/fixtures/format-3"
    bpy.ops.wm.open_mainfile(filepath=f"{saved}.blend")
    assert bpy.context.scene.bunker.format_version == 3
    export()
    for ending in (".json", ".level.json"):
        assert path.with_suffix(ending).read_bytes() == saved.with_suffix(ending).read_bytes()
