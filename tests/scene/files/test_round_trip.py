"""What goes into a level file or onto a model comes out again."""

import json

import bpy
import jsonschema
import pytest

from addon import cli
from addon.core import glb
from addon.core.level_file import LevelFile
from addon.scene.editing import new_markers
from addon.scene.reading import markers
from addon.scene.reading.snapshot import collect
from build import ROOT
from tests.scene import making

SHAPE = {"center": [0, 1, 0], "size": [2, 2, 2], "rotY": 0}
NAMES = ["Zed", "Spawn", "Spawn", "Spawn.001", "Box 0", "é" * 300, "a\u00a0b", "a\nb", "", 7, "Al"]
LEVEL = LevelFile().to_json() | {
    "$schema": "level.schema.json",
    'a "key"': [1, {"size": None}],
    "size": [],
    "spawns": [
        {"name": name, "position": [n, 0, 0], "yaw": 0.5, "team": {"id": n}, "size": 2}
        for n, name in enumerate(NAMES)
    ],
    "triggers": [
        {"name": name, **SHAPE, "center": [n, 0, 0], "group": "a", "on": [n]}
        for n, name in enumerate(NAMES)
    ],
}
LEVEL["avatar"] |= {"model": "hero.glb", "crouch": {"eye": 3}}


def write(path, level):
    path.write_text(json.dumps([SHAPE]))
    path.with_suffix(".level.json").write_text(json.dumps(level))


def run(*arguments):
    assert cli.main([str(argument) for argument in arguments]) == 0


@pytest.mark.parametrize("way", ["panel", "twice", "json to json", "json to blend to json"])
def test_a_level_file_comes_back_whole(path, reopen, way):
    write(path, LEVEL)
    again, rest = path.with_name("again.json"), path.with_name("again.level.json")
    if way.startswith("json"):
        source = path.with_suffix(".blend") if "blend" in way else path
        if "blend" in way:
            run("import", path, "-o", source)
        run("export", source, "-o", again, "--level", rest)
    else:
        bpy.ops.bunker.import_json(filepath=str(path))
        if way == "twice":
            bpy.ops.bunker.import_json(filepath=str(path.with_suffix(".level.json")))
        reopen()
        bpy.ops.bunker.export_json(filepath=str(again))
    assert json.loads(rest.read_text()) == LEVEL


def test_imported_spawns_stay_first_and_the_active_one_is_the_start(scene, path, export):
    spawns = [{"name": "Red", "position": [x, 0, 0], "yaw": 0} for x in (1, 2)]
    write(path, {"version": 1, "spawns": spawns})
    bpy.ops.bunker.import_json(filepath=str(path))
    new_markers.create(scene.collection, "SPAWN", (3, 0, 0)).name = "Added"
    making.select(next(obj for obj in scene.objects if obj.location.x == 2))
    layer = bpy.context.view_layer
    assert markers.start(layer, collect(layer)).feet == (2, 0, 0)
    export()
    written = json.loads(path.with_suffix(".level.json").read_text())["spawns"]
    assert written == [*spawns, {"name": "Added", "position": [3, 0, 0], "yaw": 0}]


def test_null_stands_for_a_default(path, export):
    write(path, {"version": 1, "avatar": None, "spawns": None, "triggers": None})
    bpy.ops.bunker.import_json(filepath=str(path))
    export()
    assert path.with_suffix(".level.json").read_text() == LevelFile(plane=None).text()


@pytest.mark.parametrize(
    "fields",
    [
        {"odd": float("nan")},
        {"avatar": {"odd": [float("inf")]}},
        {"spawns": [{"position": [0, 0, 0], "odd": float("nan")}]},
    ],
)
def test_a_field_that_could_not_be_written_back_is_refused(path, fields):
    write(path, {"version": 1} | fields)
    with pytest.raises(RuntimeError, match=r"level.json.*odd.*NaN"):
        bpy.ops.bunker.import_json(filepath=str(path))
    assert not bpy.data.objects


@pytest.mark.parametrize("text", ["oops", "[1]", '{"a": NaN}', '{"yaw": 1, "version": 2}'])
def test_broken_extra_fields_are_named(scene, export, text):
    making.box()
    scene.bunker.export_level = True
    (spawn := new_markers.create(scene.collection, "SPAWN", (0, 0, 0))).bunker_extra = text
    with pytest.raises(RuntimeError, match='Extra of "Spawn"'):
        export()
    spawn.bunker_extra, scene["bunker_extra"] = "", text
    with pytest.raises(RuntimeError, match='custom property "bunker_extra"'):
        export()


@pytest.mark.parametrize("value", ["1 2 3", [1, 2], [1, 2, "3"], {"x": 1}, None])
def test_the_schema_takes_only_three_numbers_for_a_vector(value):
    schema = json.loads((ROOT / "addon/level.schema.json").read_text())
    spawn, trigger = LEVEL["spawns"][0], LEVEL["triggers"][0]
    jsonschema.validate(LEVEL | {"spawns": [spawn], "triggers": [trigger]}, schema)
    # Draft 7, which many editors apply, ignores whatever stands beside a $ref.
    for validator in (jsonschema.Draft202012Validator, jsonschema.Draft7Validator):
        for fields in (
            {"spawns": [spawn | {"position": value}]},
            {"triggers": [trigger | {"center": value}]},
            {"triggers": [trigger | {"size": value}]},
            {"triggers": [trigger | {"size": [1, 0, 1]}]},
        ):
            assert not validator(schema).is_valid({"version": 1} | fields)


def document_of(path):
    bpy.ops.bunker.export_with_model(filepath=str(path))
    return glb.unpack(path.with_suffix(".glb").read_bytes())[0]


def marks(value):
    """The keys, at any depth, that the test below has planted."""
    if isinstance(value, dict):
        own = {key: item for key, item in value.items() if key.startswith("on ")}
        return own | marks(list(value.values()))
    return {k: v for item in value for k, v in marks(item).items()} if type(value) is list else {}


def test_the_model_keeps_the_custom_properties_that_blenders_exporter_keeps(scene, path):
    making.box()
    kit, room = making.collection(excluded=True), making.collection("Room")
    plain, bevelled, sheared = (making.block((0, 0, 0), (1, 2, 3), into=room) for _ in range(3))
    member = making.block((0, 0, 0), (1, 1, 1), into=kit)
    bevelled.modifiers.new("Bevel", "BEVEL")
    sheared.parent, sheared.rotation_euler.z = making.empty(scale=(2, 1, 1)), 0.7
    plain.data.materials.append(paint := bpy.data.materials.new("Paint"))
    text = making.link(bpy.data.objects.new("Text", bpy.data.curves.new("Text", "FONT")))
    text.data.body = "a"
    cut = making.block((0, 0, 0), (4, 4, 4))
    cut.modifiers.new("Cut", "BOOLEAN").object = making.block((1, 1, 1), (5, 5, 5))
    bpy.ops.object.armature_add()
    owners = {"scene": scene, "kit": kit, "room": room, "material": paint}
    owners |= {"bone": bpy.context.object.data.bones[0], "instance": making.instance(kit)}
    objects = {"plain": plain, "bevelled": bevelled, "sheared": sheared, "member": member}
    for name, obj in (objects | {"text": text, "cut": cut}).items():
        owners |= {name: obj, f"{name} data": obj.data}
    bpy.context.view_layer.update()  # Blender's evaluated copies do not hear of what follows
    for name, owner in owners.items():
        owner[f"on {name}"] = {"list": [1.5, 2], "text": name, "flag": True}
    ours = marks(document_of(path))
    assert ours.keys() == {f"on {name}" for name in owners}
    theirs = path.with_name("theirs.glb")
    bpy.ops.export_scene.gltf(
        filepath=str(theirs), export_extras=True, export_hierarchy_full_collections=True
    )
    kept = marks(glb.unpack(theirs.read_bytes())[0])
    assert len(kept) > 12 and kept == {key: ours[key] for key in kept}


def test_another_add_ons_properties_are_kept_as_blender_keeps_them_and_ours_are_not(scene, path):
    making.select(wall := making.block((0, 0, 0), (4, 1, 3), "Wall"))
    bpy.ops.bunker.auto_fit()
    scene["bunker_extra"], wall["bunker_number"] = '{"music": "a.ogg"}', 4
    bpy.types.Object.health = bpy.props.IntProperty()
    try:
        wall.health = 5
        document = document_of(path)
    finally:
        del bpy.types.Object.health
    # From Blender 5, such a property is no custom property.
    health = {"health": 5} if bpy.app.version < (5, 0) else {}
    assert document["nodes"][0]["extras"] == {"bunker_number": 4} | health
    assert "extras" not in document["scenes"][0]


def test_a_property_gives_way_to_a_label_without_being_lost(path):
    making.box()
    door = making.block((0, 0, 0), (4, 1, 3))
    door.bunker_group, door["group"], door["group_"] = "door", 1, 2
    assert document_of(path)["nodes"][0]["extras"] == {"group": "door", "group_": 2, "group__": 1}


def test_every_type_of_property_on_a_modified_mesh(path):
    making.box()
    wall = making.block((0, 0, 0), (4, 1, 3), "Wall")
    wall.modifiers.new("Bevel", "BEVEL")
    values = {"a": [True, False], "b": [], "c": ["x", "y"], "d": [{"e": 1}], "f": 0.5, "g": ""}
    for name, value in (values | {"nothing": None, "owner": wall}).items():
        wall.data[name] = value
    users = wall.users
    [mesh] = document_of(path)["meshes"]
    assert mesh["extras"] == values | {"owner": {"name": wall.name, "type": "Object"}}
    assert wall.users == users
