"""Scripts from release 1.0's docs. A released script never changes: add another instead."""

import json
import math
import re
from pathlib import Path

import bpy

from .game import Game
from .models import blocks, colliders, crate, gate, new_file, put, ramp, save, select, wall
from .run import coarse, files_in, meshes_in, page_of, read, write

_KINDS = "WALL", "FLOOR", "STEP", "TOP", "SOLID"
_AVATAR = {"radius": 1.25, "eye": 4.5, "step": 0.75, "body": "CAPSULE"}
_LOOP = {"speed": 9.0, "run": 15.0, "jump": 8.0, "gravity": 20.0, "rate": 30, "passes": 2}
_LOOP |= {"stuck": 0.25, "snap": 0.125, "ray_drop": 0.5}
_SETTINGS = {
    **{"export_path": "//out.json", "export_on_save": True, "three_folder": "//node_modules"},
    **{"show_overlay": False, "xray": True, "opacity": 0.5},
    **{"fit_tolerance": 0.25, "fit_max_boxes": 12, "fit_thickness": 0.5, "fit_opening": 1.0},
    **{"fit_join": False, "show_handles": False, "increment": 0.5, "draw_mode": "WALLS"},
    **{"draw_kind": "TOP", "wall_height": 9.0, "wall_thickness": 0.75},
    **{"use_plane": False, "plane": -2.0, "burst_count": 7, "burst_angle": 0.25, "burst_seed": 3},
    **_AVATAR,
    **_LOOP,
}
_LEVEL = [
    {"center": [0, 4, -6], "size": [20, 8, 0.6], "rotY": 0.5, "kind": "wall", "name": "North"},
    {"center": [9, 1, 5], "size": [4, 2, 4], "kind": "wall"},
    {"center": [9, 1, 5], "size": [4, 2, 4], "kind": "floor"},
    {"center": [-9, 1.5, 5], "size": [4, 3, 4], "kind": "top", "health": 30},
    {"center": [0, 0.2, 9], "size": [4, 0.4, 2], "kind": "step"},
    {"center": [0, 0.1, 14], "size": [4, 0.2, 2], "kind": "ice"},
    {"center": [0, 4, 30], "size": [6, 8, 1]},
]


def _box(run, location=(0, 0, 4), size=(12, 1, 8), kind="WALL", yaw=0.0):
    run.bunker.add_box(kind=kind, location=location, size=size, yaw=yaw)
    return bpy.context.object


def _marker(run, role, at):
    bpy.context.scene.cursor.location = at
    run.bunker.add_marker(role=role)
    return bpy.context.object


def _set(**values):
    for name, value in values.items():
        setattr(bpy.context.scene.bunker, name, value)


def _settings(*names):
    return {name: getattr(bpy.context.scene.bunker, name) for name in names}


def _auto_fit(run, *pieces):
    select(*pieces)
    run.bunker.auto_fit()


def _two_walls():
    return blocks("Walls", *(((-6, 6), (y - 0.5, y + 0.5), (0, 12)) for y in (0, 20)))


def _seam(run, y=0):
    """Two walls in line, with a gap at x = 0 that a shot gets through."""
    _box(run, (-5.025, y, 4), (10, 1, 8))
    _box(run, (5.025, y, 4), (10, 1, 8))


def _three():
    """Stands for a node_modules folder."""
    for name in (
        "three/build/three.module.js",
        "three-mesh-bvh/build/index.module.js",
        "three/examples/jsm/controls/OrbitControls.js",
        "three/examples/jsm/loaders/GLTFLoader.js",
    ):
        Path("node_modules", name).parent.mkdir(parents=True, exist_ok=True)
        Path("node_modules", name).write_text("export {};\n")


def _kit(run):
    for piece in wall(at=(20, 5, 0)), crate(at=(-10, 0, 0)):
        select(piece)
        run.bunker.fit()


def _obj(name, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.obj_export(filepath=str(Path(name).resolve()), export_materials=False, **options)


# Boxes, properties and settings


def the_first_example(run):
    save()
    run.bunker.add_box(kind="WALL", location=(0, 6, 4), size=(20, 0.6, 8), yaw=0.5)
    bpy.context.object.bunker_size.z = 5
    run.bunker.export_json(filepath="//colliders.json")
    run.note("file", read("colliders.json"))
    run.selection("after")


def add_boxes(run):
    bpy.context.scene.cursor.location = 1, 2, 3
    run.bunker.add_box()
    for n, kind in enumerate(_KINDS):
        _box(run, (5 * n, -3, 1), (1, 2, 3), kind, 0.7 * n)
    run.attempt("no size", "add_box", size=(1, 0, 1))
    run.scene("after")


def object_properties(run):
    moved, off, first = (_box(run, (0, 5 * n, 4)) for n in range(3))
    moved.bunker_position, moved.bunker_size, moved.bunker_yaw = (1, 2, 3), (4, 5, 6), -0.25
    moved.bunker_kind, moved.bunker_extra = "SOLID", '{"health": 30, "group": "a", "surface": 7}'
    off.bunker_enabled = False
    run.note("orders", [obj.bunker_order for obj in (moved, off, first)])
    first.bunker_order = -5
    run.scene("set")
    first.bunker_kind = "NONE"
    run.note("no longer a collider", run.entries())
    moved.bunker_extra = "{"
    run.attempt("broken extra", "export_json", filepath=str(Path("a.json").resolve()))


def boxes_follow_their_parents(run):
    parent = put("Parent", at=(10, 0, 1), yaw=0.5)
    parent.scale = 2, 2, 2
    _box(run, (1, 2, 3)).parent = parent
    kit = bpy.data.collections.new("Kit")
    inside = _box(run, kind="SOLID")
    kit.objects.link(inside)
    bpy.context.scene.collection.objects.unlink(inside)
    for n in (1, 2):
        copy = put(f"Copy {n}", at=(12 * n, 30, 0))
        copy.instance_type, copy.instance_collection = "COLLECTION", kit
    run.note("entries", run.entries())


def scene_settings(run):
    for name, value in _settings(*_SETTINGS, "preset").items():
        run.note(f"default {name}", value)
    _box(run)
    _set(**_SETTINGS)
    bpy.ops.wm.open_mainfile(filepath=save())
    run.note("reopened", _settings(*_SETTINGS, "preset"))
    for preset in ("METRIC", "GAME"):
        _set(preset=preset, body="BOX")
        run.note(preset, _settings("preset", *_AVATAR, *_LOOP))


def tag_select_and_show(run):
    boxes = [_box(run, (0, 5 * n, 4)) for n in range(3)]
    select(*boxes[:2])
    run.bunker.set_kind(kind="TOP")
    for kind in ("WALL", "TOP", "STEP", "ALL"):
        run.bunker.select_kind(kind=kind)
        run.selection(kind)
    run.bunker.show(kind="TOP", show=False)
    run.note("hidden", [obj.hide_get() for obj in boxes])
    run.bunker.select_kind(kind="ALL")
    run.scene("while hidden")
    run.bunker.show(kind="ALL", show=True)
    run.note("shown", [obj.hide_get() for obj in boxes])


def roles_and_markers(run):
    pieces = wall(), crate(at=(0, 20, 0)), crate("Bush", at=(0, 40, 0))
    for piece, role in zip(pieces, ("NONE", "GROUND", "DECORATION")):
        select(piece)
        run.bunker.set_role(role=role)
    run.attempt("fit decoration", "fit")
    select(*pieces)
    run.bunker.fit()
    run.scene("only the model is fitted")
    roles = "SPAWN", "TARGET", "SHOOTER"
    _, target, shooter = markers = [_marker(run, r, (n, -9, 0)) for n, r in enumerate(roles)]
    shooter.bunker_aim = target
    run.selection("markers")
    run.note("roles", [[o.bunker_role, coarse(o.location)] for o in (*pieces, *markers)])
    run.note("aim", shooter.bunker_aim)


def refusals_in_an_empty_scene(run):
    for operator in (
        *("auto_fit", "fit", "convert", "copy_to_duplicates", "set_kind", "set_role", "split"),
        *("merge", "cut_opening", "ramp_to_steps", "mend", "fix_finding", "accept_finding"),
        *("export_json", "export_with_model", "export_bounds", "import_json", "save_module"),
    ):
        run.attempt(operator, operator)


def the_sample(run):
    run.bunker.add_sample()
    run.note("active", bpy.context.object.bunker_role)
    game = run.game()
    run.note("front", [game.shot((4.5, -14, z), (4.5, 0, z)) for z in (3, 5.7, 8)])
    run.note("in at the door", game.walk((-6, -14), (-6, 0)))
    run.note("roof", [game.ground(0, 0)], "heights")
    run.note("entries", game.entries)
    run.command(f"check {save()}")


# Reshaping


def cut_split_and_merge(run):
    _box(run)
    run.bunker.cut_opening(start=(-2, -0.5, 0), end=(2, -0.5, 6.5))
    run.scene("door")
    run.bunker.merge()
    run.scene("merged")
    for axis in ("LONGEST", "X", "Y", "Z"):
        select(colliders()[0])
        run.bunker.split(axis=axis, share=0.25)
        run.scene(f"split {axis}")
    run.attempt("cut the air", "cut_opening", start=(50, 0, 0), end=(52, 0, 2))


def cut_a_slit_in_a_turned_solid(run):
    _box(run, kind="SOLID", yaw=math.pi / 2).bunker_extra = '{"health": 30}'
    run.bunker.cut_opening(start=(0.5, -2, 4), end=(0.5, 2, 5))
    run.scene("slit")


def convert_shapes(run):
    cube = put("Cube", at=(0, 9, 1), yaw=0.25)
    cube.empty_display_type, cube.scale = "CUBE", (1, 2, 3)
    select(wall(yaw=0.5), cube, ramp(at=(30, 0, 0)))
    run.bunker.convert(kind="TOP")
    run.scene("converted")
    select(crate(at=(0, -9, 0)))
    run.bunker.convert(kind="SOLID", keep=True)
    run.scene("kept")
    run.note("objects", sorted(obj.name for obj in bpy.context.scene.objects))


def mend_tilted_boxes(run):
    boxes = _box(run, yaw=0.5), _box(run, (0, 20, 4))
    for obj in boxes:
        obj.rotation_euler.x = 0.25
    run.attempt("tilted", "export_json", filepath=str(Path("a.json").resolve()))
    for obj, fix in zip(boxes, ("UPRIGHT", "ENCLOSE")):
        select(obj)
        run.bunker.mend(fix=fix)
    run.scene("mended")


def steps_on_slopes(run):
    select(ramp())
    run.bunker.ramp_to_steps()
    run.scene("default rise")
    run.bunker.ramp_to_steps(rise=1.0)
    run.note("again", run.entries())
    new_file()
    _box(run, (0, 0, 2), (4, 10, 0.2)).rotation_euler.x = 0.25
    run.bunker.ramp_to_steps(rise=1.0)
    run.scene("tilted collider")


def names_of_steps_made_again(run):
    select(ramp())
    run.bunker.ramp_to_steps()
    run.bunker.ramp_to_steps(rise=1.0)
    run.selection("after")


# One box


def fit_one_box(run):
    for label, options in {
        "default": {},
        "world": {"align": "WORLD", "padding": 0.25, "kind": "TOP"},
        "all": {"mode": "ALL", "align": "TIGHT", "kind": "SOLID"},
    }.items():
        new_file()
        slab = (-6, 6), (14, 26), (-0.5, 0)
        select(crate(at=(15, 0, 0)), gate(yaw=0.5), blocks("Slab", slab))
        run.bunker.fit(**options)
        run.scene(label)


def fit_pieces_made_out_of_name_order(run):
    select(wall(), crate(at=(15, 0, 0)))
    run.bunker.fit()
    run.scene("after")


def fit_twice(run):
    select(gate())
    run.bunker.fit(padding=0.5)
    run.bunker.fit(mode="EACH", kind="AUTO")
    run.scene("after")


def fit_after_an_edit(run):
    select(wall())
    run.bunker.fit()
    bpy.context.object.bunker_size.z = 5
    run.bunker.fit()
    run.note("entries", run.entries())


def fit_in_edit_mode(run):
    piece = gate()
    for item in (*piece.data.polygons, *piece.data.edges):
        item.select = False
    for vertex in piece.data.vertices:
        vertex.select = vertex.index < 8
    select(piece)
    bpy.ops.object.mode_set(mode="EDIT")
    run.bunker.fit()
    run.note("mode", bpy.context.mode)
    run.scene("one post")


def copy_one_box_to_duplicates(run):
    piece = crate()
    put("Second", piece.data, (10, 0, 0), 0.5)
    put("Third", piece.data, (20, 0, 0)).scale = 2, 2, 2
    select(piece)
    run.bunker.fit()
    run.bunker.copy_to_duplicates()
    run.scene("copied")
    colliders(piece)[0].bunker_size.z = 5
    run.bunker.copy_to_duplicates()
    run.note("copied after an edit", run.entries())


# Auto-Fit, whose boxes may improve


def auto_fit_a_yard(run):
    _auto_fit(run, gate(), crate(at=(20, 0, 0)), ramp(at=(40, 0, 0)))
    run.selection("after")
    game = run.game()
    run.note("gate", game.at_gate())
    run.note("crate", [game.shot((20, -5, z), (20, 5, z)) for z in (1, 3.5)])
    run.note("ground", [game.ground(20, 0), game.ground(26, 0)], "heights")
    run.note("up the ramp", game.walk((40, -3), (40, 11)))
    run.note("parents", {obj.parent.name for obj in colliders()})


def auto_fit_twice(run):
    _auto_fit(run, gate())
    first = run.entries()
    run.bunker.auto_fit()
    run.note("nothing changes", run.entries() == first)
    run.note("gate", run.game().at_gate())


def fit_then_auto_fit(run):
    select(gate())
    run.bunker.fit()
    run.note("one box", run.game().at_gate())
    run.bunker.auto_fit()
    run.note("gate", run.game().at_gate())


def auto_fit_then_fit(run):
    _auto_fit(run, gate())
    run.bunker.fit()
    run.note("entries", run.entries())


def ramp_to_steps_then_auto_fit(run):
    # Steps cover only the slope, so the wall tells them from Auto-Fit's boxes.
    select(ramp(), wall(at=(0, 20, 0)))
    bpy.ops.object.join()
    run.bunker.ramp_to_steps()
    run.note("steps", run.game().at_gate(y=20))
    run.bunker.auto_fit()
    game = run.game()
    run.note("wall", game.at_gate(y=20))
    run.note("up the ramp", game.walk((0, -3), (0, 11)))


def auto_fit_after_the_model_changed(run):
    piece = wall()
    _auto_fit(run, piece)
    piece.data = gate(at=(0, 50, 0)).data
    piece.location.y = 20
    _auto_fit(run, piece)
    run.note("old place", run.game().at_gate())
    run.note("new place", run.game().at_gate(y=20))


def auto_fit_after_a_box_was_edited(run):
    piece = wall()
    _auto_fit(run, piece)
    select(piece)
    run.bunker.set_kind(kind="TOP")
    _auto_fit(run, piece)
    run.note("wall", run.game().at_gate())


def auto_fit_after_a_cut(run):
    piece = wall()
    _auto_fit(run, piece)
    run.bunker.cut_opening(start=(-3, -0.5, 0), end=(3, -0.5, 8))
    run.note("cut", run.game().at_gate())
    _auto_fit(run, piece)
    run.note("fitted again", run.game().at_gate())


def auto_fit_after_some_boxes_were_deleted(run):
    piece = _two_walls()
    _auto_fit(run, piece)
    for obj in [obj for obj in colliders() if obj.bunker_position.y > 10]:
        bpy.data.objects.remove(obj)
    _auto_fit(run, piece)
    run.note("shots", {str(y): run.game().at_gate(y=y)["middle"] for y in (0, 20)})


def auto_fit_after_one_box_around_all(run):
    pieces = gate(), crate(at=(20, 0, 0))
    select(*pieces)
    run.bunker.fit(mode="ALL")
    _auto_fit(run, *pieces)
    run.note("gate", run.game().at_gate())


def auto_fit_after_both_were_edited(run):
    piece = _two_walls()
    _auto_fit(run, piece)
    for obj in colliders():
        if obj.bunker_position.y < 10:
            obj.bunker_extra = '{"health": 30}'
    for vertex in piece.data.vertices[8:]:
        vertex.co.y += 10
    piece.data.update()
    _auto_fit(run, piece)
    game = run.game()
    run.note("the edit is kept", any("health" in entry for entry in game.entries))
    run.note("shots", {str(y): game.at_gate(y=y)["middle"] for y in (0, 20, 30)})


def auto_fit_after_the_boxes_were_deleted(run):
    piece = gate()
    _auto_fit(run, piece)
    for obj in colliders():
        bpy.data.objects.remove(obj)
    _box(run, (0, 50, 4))
    _auto_fit(run, piece)
    run.note("gate", run.game().at_gate())


def auto_fit_beside_a_box_made_by_hand(run):
    piece = gate()
    _box(run, (0, 20, 6), (12, 1, 12)).parent = piece
    _auto_fit(run, piece)
    run.note("gate", run.game().at_gate())
    run.note("by hand", run.game().at_gate(y=20))


def auto_fit_then_copy_to_duplicates(run):
    piece = gate()
    copy = put("Copy", piece.data, (0, 20, 0))
    _auto_fit(run, piece)
    run.bunker.copy_to_duplicates()
    run.note("copy", run.game().at_gate(y=20))
    _auto_fit(run, piece, copy)
    run.note("both fitted again", [run.game().at_gate(y=y) for y in (0, 20)])


def auto_fit_neighbours(run):
    for join in (True, False):
        new_file()
        _set(fit_join=join)
        _auto_fit(run, wall(), wall("Next", at=(12, 0, 0)), gate(at=(24, 0, 0)))
        game = run.game()
        run.note(f"join {join}", [game.at_gate(x) for x in (0, 12, 24)])
        across = [e for e in game.entries if abs(e["center"][0] - 6) + 1 < max(e["size"][::2]) / 2]
        run.note(f"join {join}: one box spans the joint", bool(across))


def auto_fit_settings(run):
    for label, values in {
        "one box": {"fit_max_boxes": 1},
        "fine": {"fit_tolerance": 0.2},
        "only wide openings": {"fit_opening": 4.0},
        "metric": {"preset": "METRIC"},
    }.items():
        new_file()
        _set(**values)
        _auto_fit(run, gate())
        run.note(label, run.game().at_gate())
    new_file()
    _set(fit_thickness=3.0)
    _auto_fit(run, wall())
    run.note("thick", min(min(entry["size"]) for entry in run.entries()) >= 3)


# Check Level


def check_and_fix(run):
    _seam(run)
    _seam(run, 20)
    run.check(save("before.blend"))
    run.bunker.check()
    run.bunker.fix_finding(index=0)
    run.note("one is fixed", [run.game().shot((0, y - 3, 4), (0, y + 3, 4)) for y in (0, 20)])
    run.bunker.fix_finding(index=0)
    run.scene("both are fixed")
    run.attempt("past the list", "fix_finding", index=99)
    run.check(save("after.blend"))


def accept_a_finding(run):
    _seam(run)
    run.bunker.check()
    run.bunker.accept_finding(index=0)
    run.check(save("accepted.blend"))
    run.bunker.clear_accepted()
    run.check(save("cleared.blend"))


def floor_maps(run):
    _box(run)
    run.attempt("no spawn", "floor_map", mode="REACH")
    run.attempt("no shooter", "floor_map", mode="COVER")
    _marker(run, "SPAWN", (0, -5, 0))
    _marker(run, "SHOOTER", (0, 5, 0))
    for mode in ("REACH", "COVER", "NONE"):
        run.attempt(mode, "floor_map", mode=mode)


# Files


def export_colliders(run):
    save()
    near, _ = _box(run, yaw=0.5), _box(run, (0, 9, 1), kind="STEP")
    run.bunker.export_json(filepath="//whole.json")
    select(near)
    run.bunker.export_json(filepath="//part.json", selected_only=True)
    run.note("part", read("part.json"))
    run.note("remembered", _settings("export_path"))
    near.bunker_kind = "SOLID"
    run.bunker.export_json()
    run.note("whole", Path("whole.json").read_text())
    run.bunker.export_bounds(filepath="//bounds.json")
    run.note("bounds", read("bounds.json"))
    run.bunker.save_module()
    run.bunker.save_module(filepath="//other.js")
    for name in ("colliders.js", "other.js"):
        run.note(name, "export class ColliderWorld" in Path(name).read_text(encoding="utf-8"))


def export_when_saving(run):
    obj = _box(run)
    _set(export_path="//saved.json", export_on_save=True)
    save()
    run.note("first save", read("saved.json"))
    obj.bunker_size.z = 5
    save()
    run.note("second save", read("saved.json"))
    obj.bunker_size.z = 3
    save("level-2.blend")
    run.note("saved under a new name", read("saved.json"))


def export_models(run):
    _kit(run)
    save()
    run.bunker.export_with_model(filepath="//map.json")
    run.note("map", [read("map.json"), meshes_in("map.glb")])
    run.bunker.export_pieces(directory="//pieces")
    run.note("files", files_in("pieces"))
    for name in ("Wall", "Crate"):
        run.note(name, [read(f"pieces/{name}.colliders.json"), meshes_in(f"pieces/{name}.glb")])
    run.selection("after")


def write_the_page(run):
    _kit(run)
    _marker(run, "SPAWN", (1, -9, 0))
    _marker(run, "TARGET", (3, 9, 0))
    save()
    run.bunker.play_in_browser(launch=False)
    run.note("default", page_of("level.play.html"))
    _three()
    _set(three_folder="//node_modules", plane=-2.0, **_AVATAR, **_LOOP)
    run.bunker.play_in_browser(filepath="//own.html", launch=False)
    run.note("own settings", page_of("own.html"))


def import_colliders(run):
    save()
    run.bunker.import_json(filepath="//" + write("arena.json", _LEVEL))
    run.scene("imported")
    run.note("collections", {obj.users_collection[0].name for obj in colliders()})
    Path("loose.json").write_text(
        '{"colliders": [ // by hand\n{"Center": {"x": 1, "y": "2", "z": 3}, "size": [-1, 2, 3]},]}'
    )
    run.bunker.import_json(filepath="//loose.json")
    run.note("loose", run.entries()[len(_LEVEL) :])
    run.attempt("no size", "import_json", filepath="//" + write("a.json", [{"center": [0, 0, 0]}]))


# The command line


def command_export(run):
    _kit(run)
    other = bpy.data.scenes.new("Other")
    other.collection.objects.link(_box(run, (0, 30, 4), yaw=0.5))
    save()
    for arguments in ("", " --scene Other", " --bounds"):
        run.answer(f"export level.blend{arguments}")
    run.note("printed", run.command("export level.blend -o out.json --model out.glb"))
    run.note("written", [read("out.json"), meshes_in("out.glb")])
    run.command("export level.blend --pieces -o pieces")
    run.note("pieces", [files_in("pieces"), read("pieces/Wall.colliders.json")])


def command_import(run):
    write("colliders.json", _LEVEL)
    run.answer("export colliders.json")
    run.answer("export colliders.json --bounds")
    run.command("import colliders.json -o level.blend")
    run.answer("export level.blend")
    run.command(f"import {write('one.json', _LEVEL[:1])} -o level.blend")
    run.answer("export level.blend --scene Scene")
    run.note("the old one is kept", Path("level.blend1").is_file())


def command_fit(run):
    gate()
    _obj("gate.obj")
    bpy.ops.export_scene.gltf(filepath=str(Path("gate.glb").resolve()))
    bpy.ops.export_scene.gltf(
        filepath=str(Path("gate.gltf").resolve()), export_format="GLTF_SEPARATE"
    )
    bpy.ops.export_scene.fbx(filepath=str(Path("gate.fbx").resolve()))
    save("gate.blend")
    for arguments in (
        *(f"gate.{ending}" for ending in ("glb", "gltf", "obj", "fbx", "blend")),
        "gate.obj --max-boxes 1",
        "gate.obj --tolerance 0.2 --opening 4 --avatar game",
        "gate.obj --avatar metric --radius 1 --eye 4 --step 0.4",
    ):
        run.note(arguments, Game(json.loads(run.command(f"fit {arguments}"))).at_gate())
    thick = json.loads(run.command("fit gate.obj --thickness 2"))
    run.note("thick", min(min(entry["size"]) for entry in thick) >= 2)
    run.answer("fit gate.obj --single")


def command_fit_a_folder(run):
    gate()
    _obj("kit/gate.obj")
    _obj("kit/walls/gate.obj")
    Path("kit/broken.glb").write_text("no model")
    run.command("fit kit -o out")
    run.note("files", files_in("out"))
    run.note("gate", Game(read("out/walls/gate.colliders.json")).at_gate())


def command_shoot_and_push(run):
    write("level.json", _LEVEL)
    aims = [0, 0, -1], [9, -1, 5], [-9, 0, 5], [0, 0, 2], [0, 1, 0]
    write("shots.json", [{"origin": [0, 2, 0], "direction": aim} for aim in aims])
    run.answer("shoot level.json shots.json")
    eyes = [0, 5.7, -5], [7.5, 5.7, 5], [-9, 5.7, 6], [0, 5.7, 9], [1, 5.7, 29], [9, 7.4, 6]
    # A corner that takes several passes to leave, and an eye that is low enough for any avatar.
    wedge = [{"center": [40, 4, 3 * way], "size": [12, 8, 1], "rotY": 0.4 * way} for way in (-1, 1)]
    write("level.json", _LEVEL + wedge)
    write("eyes.json", [{"eye": eye} for eye in (*eyes, [44, 5.7, 0], [6.9, 1.65, 5])])
    for arguments in (
        *("", " --passes 0", " --passes 1", " --avatar metric"),
        " --radius 1 --eye 5 --step 0.1",
    ):
        run.answer(f"push level.json eyes.json{arguments}")


def command_check(run):
    def level(name, *boxes):
        return write(name, [{"center": c, "size": s, "kind": kind} for c, s, kind in boxes])

    halves = [([x, 4, 0], [10, 8, 1], "wall") for x in (-5.025, 5.025)]
    run.check(level("seam.json", *halves))
    run.command("check seam.json --json -o found.json")
    found = read("found.json")
    [seam] = [one for one in found if one["code"] == "seam"]
    keys = "code", "severity", "message", "boxes", "point", "witness"
    run.note("fields", [key for key in keys if key in seam])
    shots = run.command(f"shoot seam.json {write('witness.json', [seam['witness']])}")
    run.note("the witness", [seam["witness"]["type"], json.loads(shots)])
    lines = re.findall(r"^(\w+): ([\w-]+) at \[", run.command("check seam.json"), re.M)
    run.note("lines", lines, "faults")
    run.check("seam.json --opening 0.01")
    run.check(
        level("kerb.json", ([0, 4, 9], [9, 8, 1], "wall"), ([0, 0.2, 0], [9, 0.4, 1], "wall"))
    )
    for arguments in ("--strict", "--strict --step 0.1", "--avatar metric", "--radius 1 --eye 4"):
        run.check(f"kerb.json {arguments}")
    level("thin.json", ([0, 4, 0], [10, 8, 0.1], "wall"))
    run.check("thin.json --strict")
    [tunnel] = [one for one in run.check("thin.json --run 40 --rate 10") if one["code"] == "tunnel"]
    walk = tunnel["witness"]
    run.note("a walk", [walk["type"], len(walk["start"]), sorted(walk["moves"][0])])
    level("ledge.json", ([0, 0.75, 0], [8, 1.5, 8], "wall"), ([0, 1.4, 0], [8, 0.2, 8], "floor"))
    for arguments in ("--spawn 0 0 9", "--spawn 0 0 9 --jump 0"):
        run.check(f"ledge.json {arguments}")


def command_check_models(run):
    _box(run, (0, 20, 4))
    _box(run, (0, 40, 4)).rotation_euler.x = 0.25
    wall()
    run.check(save())


def command_play(run):
    write("level.json", _LEVEL[:1])
    run.command("play level.json -o page.html")
    run.note("default", page_of("page.html"))
    _three()
    options = "--three node_modules --spawn 1 0 9 --avatar metric --radius 0.5 --eye 2 --step 0.25"
    run.command(f"play level.json -o own.html {options}")
    run.note("options", page_of("own.html"))


def command_bad_input(run):
    write("level.json", _LEVEL)
    write("short.json", [{"center": [0, 0], "size": [1, 1, 1]}])
    save("empty.blend")
    for line in (
        *("export missing.json", "export short.json", "export empty.blend", "dance level.json"),
        *("export level.json -o level.json", "export level.json --pieces -o pieces"),
        *("export empty.blend --scene None", "import level.json", "fit empty.blend"),
        *("shoot level.json short.json", "push level.json short.json", "check missing.json"),
        "check level.json --radius -1",
    ):
        run.command(line)
    run.note("the input is whole", read("level.json") == _LEVEL)
